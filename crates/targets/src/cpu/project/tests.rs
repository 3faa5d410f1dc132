use std::fs;
use std::process::Command;

use super::*;

fn run(folder: &Path, program: &str, args: &[&str]) -> BString {
    let output = Command::new(program).args(args).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{program}: {}{}", BStr::new(&output.stdout), BStr::new(&output.stderr));
    output.stdout.into()
}

fn check_patch(name: &str, old: Option<&[u8]>, new: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    old.inspect(|old| fs::write(folder.path().join(name), old).unwrap());
    fs::write(folder.path().join("changes.patch"), unified_diff(Path::new(name), old, new)).unwrap();
    run(folder.path(), "patch", &["-p1", "-i", "changes.patch"]);
    assert_eq!(BStr::new(&fs::read(folder.path().join(name)).unwrap()), BStr::new(new));
}

#[test]
fn a_patch_gives_the_same_bytes() {
    check_patch("a.c", Some(b"one\ntwo\n"), b"one\nnew\ntwo\n");
    check_patch("a.c", Some(b"\xef\xbb\xbfone\r\n\xe9\r\ntwo\r\n"), b"\xef\xbb\xbfzero\r\none\r\n\xe9\r\n2\r\n");
    check_patch("a.c", Some(b"one\rtwo\r"), b"one\rnew\rtwo\r");
    check_patch("a.c", Some(b"one\ntwo"), b"one\nnew\ntwo!");
    check_patch("my \"caf\u{e9}\".c", Some(b"one\n"), b"two\n");
    check_patch("new.h", None, b"one\r\n");
}

#[test]
fn a_makefile_keeps_paths_and_flags_as_text() {
    let sources = [
        ("-it's $(a) #1.c", "#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\nconst char *text = TEXT(WORDS);\n"),
        (
            "b;c.cpp",
            "#include <cstdio>\nextern \"C\" const char *text;\nint main() { std::puts(text); std::puts(OWN); }\n",
        ),
    ];
    let words = r##""$(HOME) `a` 'b' #c \\#d""##;
    let tool = |command: &str, flag: String, source: &str| {
        Some(Tool { command: command.into(), flags: vec![flag], sources: vec![source.into()] })
    };
    let build = Build {
        c: tool("cc", format!("-DWORDS={words}"), sources[0].0),
        own_flags: [(sources[1].0.into(), vec![format!("-DOWN={words}")])].into(),
        cpp: tool("c++", "-std=c++11".into(), sources[1].0),
        link_flags: vec!["-lm".into()],
    };
    let files = sources.map(|(path, text)| ProjectFile { path: Path::new(path), original: None, text: text.into() });
    let (folder, own) = (tempfile::tempdir().unwrap(), r"$(HOME) `a` 'b' #c \#d");
    project(&files, &build).iter().for_each(|(path, text)| fs::write(folder.path().join(path), text).unwrap());
    run(folder.path(), "make", &[]);
    assert_eq!(run(folder.path(), folder.path().join("program").to_str().unwrap(), &[]), format!("{words}\n{own}\n"));
}
