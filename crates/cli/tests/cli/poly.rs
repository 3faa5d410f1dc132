use std::process::Command;

use crate::{Folder, Ran, assert_mentions};

const SOURCE: &[u8] = b"\xef\xbb\xbf#include <stdio.h>\r
#include <stdlib.h>\r
#define CELL(a, i, j) a[(i) * n + (j)]\r
/* caf\xe9 */\r
void sweep(int steps, int n, double *a, double *b) {\r
    int t, i, j;\r
    for (t = 0; t < steps; t++)\r
        for (i = 1; i < n - 1; i++)\r
            for (j = 1; j < n - 1; j++)\r
                CELL(a, i, j) = 0.25 * (CELL(a, i-1, j) + CELL(a, i, j+1)) + CELL(b, i, j);\r
}\r
void chase(int n, int *next) { for (int i = 0; i < n; i++) next[next[i]] = i; }\r
int main(int argc, char **argv) {\r
    int n = atoi(argv[1]);\r
    double *a = calloc(2 * n * n + 1, sizeof *a), sum = 0;\r
    for (int at = 0; at < 2 * n * n; at++) a[at] = at % 17;\r
    sweep(n / 2, n, a, a + n * n);\r
    for (int at = 0; at < n * n; at++) sum = 0.99 * sum + a[at];\r
    printf(\"%a\\n\", sum);\r
}\r
";

#[test]
fn the_whole_file_is_plain_c_with_the_users_text_and_results() {
    let folder = Folder::with(&[("my sweep.c", SOURCE)]);
    let ran = folder.hotloop("poly 'my sweep.c' --function sweep --style cpu --tile 5,20,20 --fp exact -o tiled.c");
    assert_mentions(&ran.stderr, &["my sweep.c:7", "tiles of 5 x 20 x 20"]);
    let tiled = std::fs::read(folder.0.path().join("tiled.c")).unwrap();
    let text = String::from_utf8_lossy(&tiled);
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    assert!(tiled.starts_with(&SOURCE[..20]) && tiled.windows(4).any(|bytes| bytes == b"caf\xe9"));

    folder.hotloop("poly 'my sweep.c' --function sweep --tile 4 --fp exact -o strips.c").result();
    let statement = "CELL(a, i, j) = 0.25 * (CELL(a, i-1, j) + CELL(a, i, j+1)) + CELL(b, i, j);";
    assert!(text.matches(statement).count() > 1, "only the fallback has the user's text:\n{text}");

    let outputs = |source: &str, flags: &[&str]| {
        let run =
            |command: &mut Command| Ran::of(command.current_dir(&folder.0).env("OMP_WAIT_POLICY", "passive")).result();
        run(Command::new("cc").args([source, "-O1", "-Werror", "-o", "program"]).args(flags));
        ["0", "1", "3", "47", "130"].map(|size| run(Command::new(folder.0.path().join("program")).arg(size)))
    };
    let expected = outputs("my sweep.c", &[]);
    for (source, flags) in [("tiled.c", &["-fopenmp"][..]), ("tiled.c", &[]), ("strips.c", &["-fopenmp"])] {
        assert_eq!(outputs(source, flags), expected, "{source}");
    }
}

#[test]
fn refusals_name_their_cause_and_write_nothing() {
    let folder = Folder::with(&[("a.c", SOURCE)]);
    for (arguments, status, words) in [
        ("--function chase -o out.c", 1, "a.c:12: `next[next[i]]` is not affine"),
        ("--function swep -o out.c", 1, "the nearest name is `sweep`"),
        ("--function sweep -o ./a.c", 1, "is one of the sources"),
        ("--function chase --style hls -o out.c", 1, "a.c:12: `next[next[i]]` is not affine"),
        ("--function sweep --tile 4,0 -o out.c", 2, "--tile: tile size 2 is 0"),
        ("--function sweep --style hls --tile -3 -o out.c", 2, "--tile: tile size 1 is -3"),
        ("--function sweep --with narrow -o out.c", 2, "techniques are for the styles"),
        ("--function sweep --style hls --with narrow --without narrow -o out.c", 2, "both on and off"),
    ] {
        let ran = folder.hotloop(&format!("poly a.c {arguments}"));
        assert_eq!(ran.status, Some(status), "{arguments}");
        assert_mentions(&ran.stderr, &[words]);
    }
    assert!(!folder.0.path().join("out.c").exists());
    assert_eq!(std::fs::read(folder.0.path().join("a.c")).unwrap(), SOURCE);
}

#[test]
fn each_style_for_hardware_gives_the_same_results_with_its_own_bounds() {
    let folder = Folder::with(&[("a.c", SOURCE)]);
    let outputs = |source: &str| {
        let run = |command: &mut Command| Ran::of(command.current_dir(&folder.0)).result();
        run(Command::new("cc").args([
            source,
            "-O1",
            "-Wall",
            "-Wno-unknown-pragmas",
            "-Werror",
            "-lm",
            "-o",
            "program",
        ]));
        ["0", "3", "47"].map(|size| run(Command::new(folder.0.path().join("program")).arg(size)))
    };
    let expected = outputs("a.c");
    for (style, has, lacks) in [
        ("default", "floor(", "_end = "),
        ("nosep --with int-div", "HL_MAX(", "floor("),
        ("hls", "_x20 += 20", "floor("),
        ("hls --without incremental", "_end = ", "_x20"),
        ("hls --with buffers,diagonals", "a_buffer[2]", "floor("),
    ] {
        let ran = folder.hotloop(&format!("poly a.c --function sweep --style {style} --tile 5,20,20 -o tiled.c"));
        assert_mentions(&ran.stderr, &["a.c:7", "tiles of 5 x 20 x 20", "bound operations"]);
        let text = String::from_utf8_lossy(&std::fs::read(folder.0.path().join("tiled.c")).unwrap()).into_owned();
        assert_mentions(&text, &[has, "#pragma HLS pipeline II=1\r\n"]);
        assert!(!text.contains(lacks), "{style}:\n{text}");
        assert_eq!(outputs("tiled.c"), expected, "{style}");
    }
}

#[test]
fn only_proved_independence_is_claimed_and_known_sizes_narrow_the_iterators() {
    let source = b"double a[99][99], b[99][99];
void sweep(void) {
    for (int i = 1; i < 99; i++)
        for (int j = 1; j < 99; j++) a[i][j] = a[i - 1][j] + a[i][j - 1] + b[i][j];
}
void knot(int n, double *x) {
    for (int t = 0; t < n; t++)
        for (int i = 0; i < n; i++) x[i] += x[n - 1 - i];
}";
    let folder = Folder::with(&[("a.c", source)]);
    for (with, is_free) in [("hoist", false), ("diagonals", true)] {
        folder.hotloop(&format!("poly a.c --function sweep --style hls --with {with} -o tiled.c")).result();
        let text = std::fs::read_to_string(folder.0.path().join("tiled.c")).unwrap();
        assert!(text.contains("for (unsigned char i_tile") && !text.contains("direction=RAW"), "{text}");
        assert_eq!(text.contains("variable=a type=inter dependent=false"), is_free, "{text}");
    }
    let ran = folder.hotloop("poly a.c --function knot --style hls --tile 4,4 -o out.c");
    assert_eq!(ran.status, Some(1));
    assert_mentions(&ran.stderr, &["a.c:7: it can't be tiled: at a.c:8, one iteration of `t`", "`x[n - 1 - i]`"]);
}

#[test]
fn a_nest_with_only_literal_sizes_runs_in_the_order_of_its_schedule() {
    let source = b"#include <stdio.h>
double u[400][400];
void sweep(void) {
    for (int t = 0; t < 30; t++)
        for (int i = 1; i < 399; i++)
            for (int j = 1; j < 399; j++) u[i][j] = (u[i - 1][j + 1] + u[i][j - 1] + u[i + 1][j] + i) / 3;
}
int main(void) {
    sweep();
    for (int i = 0; i < 400; i++) printf(\"%a\\n\", u[i][i]);
}";
    let folder = Folder::with(&[("a.c", source)]);
    let output = |source: &str| {
        let run = |command: &mut Command| Ran::of(command.current_dir(&folder.0).env("OMP_NUM_THREADS", "3")).result();
        run(Command::new("cc").args([source, "-O1", "-fopenmp", "-lm", "-o", "program"]));
        run(Command::new(folder.0.path().join("program")).env("OMP_WAIT_POLICY", "passive"))
    };
    for style in ["cpu", "default", "nosep"] {
        folder.hotloop(&format!("poly a.c --function sweep --style {style} --tile 4,32,32 --fp exact -o b.c")).result();
        let text = std::fs::read_to_string(folder.0.path().join("b.c")).unwrap();
        assert!(text.matches("for (").count() >= 7, "{text}");
        assert_eq!(output("b.c"), output("a.c"), "{style}");
    }
}

#[test]
fn the_guard_of_a_flat_array_of_records_spans_every_named_offset() {
    let text = b"enum { A, B, C, D, E, F, WIDTH };
void mix(int n, double *s, const double *t) {
    for (int i = 0; i < n; i++)
        s[i * WIDTH + C] = t[i] + s[i * WIDTH + A] + s[i * WIDTH + B] + s[i * WIDTH + D] + s[i * WIDTH + E]
            + s[i * WIDTH + F];
}
";
    let folder = Folder::with(&[("a.c", text)]);
    folder.hotloop("poly a.c --function mix --style cpu -o b.c").result();
    let text = folder.read("b.c");
    assert_mentions(
        &text,
        &["A <= B", "B <= C", "C <= D", "D <= E", "E <= F", "F < (long)WIDTH + A", "HL_RANGE(s, (long)A, "],
    );
    assert!(text.lines().all(|line| line.len() < 160), "{text}");
}
