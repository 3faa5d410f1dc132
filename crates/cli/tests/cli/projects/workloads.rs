//! `hotloop.toml`, and a result folder that is written twice.

use crate::{Folder, assert_mentions};

/// With a shift, GCC's -fopenmp changes its result. A race would do so only by chance.
const PROGRAM: &[u8] = br#"#include <stdio.h>
#include <stdlib.h>
static int a[400064];
static void work(int n) {
    for (int i = 0; i < n; i++) a[i] += 1;
}
int main(int argc, char **argv) {
    int n = 0;
    if (argc < 2 || scanf("%d", &n) != 1) return 2;
    work(n);
#ifdef _REENTRANT
    a[n - 1] += atoi(argv[1]);
#endif
    fprintf(fopen(getenv("RESULT"), "w"), "%d\n", a[n - 1]);
    fprintf(fopen("log.txt", "w"), "%s\n", __TIME__);
    puts("done");
}
"#;
const CONFIG: &str = r#"format = 1
sources = ["a.c"]
stdin = "n.txt"
environment = { RESULT = "my result.txt" }
outputs = ["runs/*result.txt"]

[[workload]]
run = "cd runs && ../a 0"
check = "grep -q done && grep -qx 1 'my result.txt'"

[[workload]]
name = "shifted"
run = "cd runs && ../a 1"
"#;

#[test]
fn a_design_that_is_wrong_on_any_workload_is_rejected() {
    let folder = Folder::with(&[("a.c", PROGRAM), ("n.txt", b"400000"), ("runs/log.txt", b"mine")]);
    let line = "optimize --function work --cc gcc --budget 1 -o out";
    folder.write("hotloop.toml", CONFIG.replace("-qx 1", "-qx 2"));
    assert_mentions(&folder.hotloop(line).refusal(), &["the original itself is not accepted", "exit status 1"]);

    // Someone has worked in an earlier result's folder.
    folder.write("out/.hotloop", "");
    folder.write("out/best/notes.txt", "keep me");
    folder.write("hotloop.toml", CONFIG);
    let before = folder.contents();
    folder.hotloop(line).result();
    let design = folder.design("cpu-openmp");
    assert_eq!(design["status"], "rejected", "{design}");
    assert_mentions(design["reason"].as_str().unwrap(), &["on the workload `shifted`", "my result.txt"]);
    assert_mentions(&folder.hotloop("apply out --design cpu-openmp").refusal(), &["not verified"]);
    assert_mentions(&folder.hotloop("apply out").result(), &["stay as they are"]);
    assert_mentions(&folder.hotloop("apply out --undo").result(), &["have no design"]);
    assert!(folder.contents() == before, "the user's folder was written to");
    assert_eq!(folder.read("out/kept-1/best/notes.txt"), "keep me");
}

/// What the user asserts of the first loop holds only without a shift, and its vectors then give another result.
const TWO_LOOPS: &[u8] = br#"#include <stdio.h>
#include <stdlib.h>
static int a[4064], b[4064];
static void work(int n, int shift) {
#pragma hotloop parallel
    for (int i = 0; i < n; i++) a[i + shift] = a[i] + 1;
    for (int i = 0; i < n; i++) b[i] += i;
}
int main(int argc, char **argv) {
    work(atoi(argv[1]), atoi(argv[2]));
    printf("%d %d\n", a[3999], b[3999]);
}
"#;

#[test]
fn only_the_loop_that_goes_wrong_on_a_later_workload_is_dropped() {
    let config = b"format = 1\nsources = ['a.c']\n[[workload]]\nrun = './a 4000 0'\n[[workload]]\nrun = './a 4000 1'\n";
    let folder = Folder::with(&[("a.c", TWO_LOOPS), ("hotloop.toml", config)]);
    let summary = folder.hotloop("optimize --function work --cc gcc --fp exact --budget 0 -o out").result();
    let design = folder.design("cpu-openmp");
    let lines = Vec::from_iter(design["rewrites"].as_array().unwrap().iter().map(|rewrite| &rewrite["line"]));
    assert!(design["status"] == "verified" && lines == [7], "{design:#}");
    assert_mentions(&summary, &["with it rewritten, on the workload `4000 1`"]);
}
