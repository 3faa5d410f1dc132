use serde_json::Value;

use crate::{Folder, Ran, assert_mentions};

const LOOPS: &str = "double a[100], total;
void scale(void) { for (int i = 0; i < 100; i++) a[i] *= 2; }
void shift(void) {
    for (int i = 1; i < 100; i++) /* note */
        a[i] = a[i - 1] + 1;
}
void sum(void) { for (int i = 0; i < 100; i++) total += a[i]; }
";

#[track_caller]
fn check(folder: &Folder, arguments: &str, expected: &[&str]) {
    let json: Value = serde_json::from_str(&folder.hotloop(&format!("analyze --json {arguments}")).result()).unwrap();
    let brief = |site: &Value| ["file", "line", "function", "verdict"].map(|key| site[key].to_string()).join(" ");
    let found: Vec<_> = json["loops"].as_array().unwrap().iter().map(|site| brief(site).replace('"', "")).collect();
    assert_eq!(found, expected);
}

#[test]
fn json_has_each_chosen_loops_verdict() {
    let folder = Folder::with(&[("a.c", LOOPS.as_bytes())]);
    check(&folder, "a.c", &["a.c 2 scale parallel", "a.c 4 shift serial", "a.c 7 sum parallel"]);
    check(&folder, "a.c --function sum --fp exact", &["a.c 7 sum serial"]);
}

#[test]
fn flags_are_spelled_as_compilers_spell_them() {
    let text = b"#include <n.h>\nint a[N], restrict;\nvoid f(void) { int i; for (i = 0; i < N; i++) a[i] = X; }";
    let folder = Folder::with(&[("a.c", text), ("my headers/n.h", b"#define N 50")]);
    for flags in [
        "'-Imy headers' -DX=1 -std=c89 -lm -Llib -O2 -Wall -march=native",
        "-I 'my headers' -D X --std c89",
        "--cflags \"-std=c89 -I'my headers' -DX\"",
    ] {
        check(&folder, &format!("{flags} a.c"), &["a.c 3 f parallel"]);
    }
}

#[test]
fn a_serial_loop_is_shown_with_its_accesses_however_the_file_was_saved() {
    let shown = |bytes: &[u8]| Folder::with(&[("a.c", bytes)]).hotloop("analyze a.c").result();
    let clean = shown(LOOPS.replace("note", "n?te").as_bytes());
    assert_mentions(
        &clean,
        &["serial: ", "--> a.c:4:5", "a[i] = a[i - 1] + 1;", "3 loops: 2 parallel, 0 guarded, 1 serial"],
    );
    let mut saved = format!("\u{feff}{}", LOOPS.replace('\n', "\r\n")).into_bytes();
    let letter = saved.windows(4).position(|word| word == b"note").unwrap() + 1;
    saved[letter] = 0xf6;
    assert_eq!(shown(&saved), clean);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = Ran::of(Folder::with(&[("a.c", LOOPS.as_bytes())]).command("analyze a.c").stdout(writer));
    assert_eq!((ran.status, ran.stderr.as_str()), (Some(0), ""));
}
