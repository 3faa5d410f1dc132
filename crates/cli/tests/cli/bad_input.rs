//! Each mistake gets a message that says what to try, and leaves the user's folder as it was.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::{Folder, Ran, assert_mentions};

fn program(body: &str) -> String {
    format!("#include <stdio.h>\n#include <stdlib.h>\nint main(int argc, char **argv) {{ {body} }}\n")
}

#[track_caller]
fn check(body: &str, line: &str, status: i32, phrases: &[&str]) {
    let folder = Folder::with(&[("a.c", program(body).as_bytes())]);
    let ran = folder.hotloop(line);
    assert_mentions(&ran.stderr, phrases);
    assert_eq!((ran.status, ran.stdout.as_str()), (Some(status), ""), "{}", ran.stderr);
    assert_eq!(folder.read("a.c"), program(body));
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 1);
}

#[test]
fn source_that_does_not_compile() {
    check("return x;", "optimize a.c", 1, &["a.c:3:", "undeclared identifier 'x'"]);
    check("return x;", "analyze a.c", 1, &["a.c:3:", "undeclared identifier 'x'"]);
}

#[test]
fn a_program_that_crashes() {
    check(
        r#"puts("about to"); fflush(stdout); return atoi(argv[1]);"#,
        "optimize a.c",
        1,
        &["SIGSEGV", "about to", "`--`"],
    );
}

#[test]
fn a_program_that_fails() {
    check(r#"fputs("usage: a N", stderr); return 2;"#, "optimize a.c", 1, &["exit status 2", "usage: a N", "`--`"]);
}

#[test]
fn a_program_that_hangs() {
    check("for (;;) {}", "optimize a.c --time-limit 300ms", 1, &["did not end", "--time-limit"]);
}

#[test]
fn a_program_that_waits_on_stdin() {
    check(r#"return scanf("%d", &argc);"#, "optimize a.c", 1, &["waits for input", "--stdin"]);
}

#[test]
fn a_program_that_ends_too_quickly() {
    check(r#"fputs("gone", fopen("a.c", "w")); return 0;"#, "optimize a.c", 1, &["too quickly", "--function"]);
}

#[test]
fn names_of_things_that_do_not_exist() {
    check("", "optimize b.c", 1, &["cannot read b.c"]);
    check("", "optimize a.c --stdin numbers", 1, &["cannot read", "numbers"]);
    check("", "optimize a.c --input data", 1, &["cannot read", "data"]);
    check("", "optimize a.c --cc no-such-cc", 1, &["no-such-cc", "--cc"]);
    check("", "analyze a.c --function solve", 1, &["no function `solve`"]);
}

#[test]
fn slips_on_the_command_line() {
    check("", "optimize a.c 4096", 1, &["`4096` was taken for a source", "after `--`"]);
    check("void f(void); f();", "optimize a.c", 1, &["undefined", "each library with -l"]);
    check("return 3;", "optimize a.c --run 'env ./a'", 1, &["`env` is taken for your program's name"]);
    check("", "optimize a.c -isystem x", 2, &["go in --cflags"]);
    check("", "apply", 1, &["hotloop-out/result.json", "`hotloop optimize` wrote"]);
}

#[test]
fn headers_and_flags_from_a_compilers_command_line_are_taken() {
    let source = b"#include \"a.h\"\nint main(void) { return STATUS; }\n";
    let folder = Folder::with(&[("a.c", source), ("a.h", b"#ifdef _REENTRANT\n#define STATUS 7\n#endif\n")]);
    assert_mentions(&folder.hotloop("optimize a.c a.h -g -pthread --cc gcc").stderr, &["exit status 7"]);
}

#[test]
fn wrong_usage() {
    check("", "optimize", 2, &["SOURCES", "-p BUILD_DIR"]);
    check("", "optimize a.c --fp sloppy", 2, &["exact, reorder, fast"]);
    check("", "optimize a.c --target abacus", 2, &["auto, cpu"]);
    check("", "optimize a.c --budget soon", 2, &["such as 30s"]);
    check("", "optimize a.c --loop a.c", 2, &["a file and a line"]);
    check("", "optimize a.c --tolerance nan", 2, &["such as 1e-6"]);
    check("", "optimize a.c --cflags \"'-O2\"", 2, &["quote"]);
}

#[test]
fn a_missing_compiler_is_named_with_its_install_line() {
    let folder = Folder::with(&[("a.c", b"int main(void) { return 0; }")]);
    let ran = Ran::of(folder.command("optimize a.c").env("PATH", folder.0.path()));
    assert_eq!(ran.status, Some(1));
    assert_mentions(&ran.stderr, &["GCC was not found", "sudo apt install g++"]);
}

#[test]
fn an_interrupt_stops_the_program_and_removes_the_scratch_folder() {
    let (folder, scratch) = (Folder::with(&[("a.c", program("for (;;) {}").as_bytes())]), Folder::with(&[]));
    let mut command = folder.command("optimize a.c");
    let mut hotloop = command.env("TMPDIR", scratch.0.path()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(hotloop.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap().contains("running the original")));
    Command::new("sh").arg("-c").arg(format!("kill -INT {}", hotloop.id())).status().unwrap();
    assert_eq!(hotloop.wait().unwrap().code(), Some(130));
    assert_eq!(std::fs::read_dir(&scratch.0).unwrap().count(), 0);
}
