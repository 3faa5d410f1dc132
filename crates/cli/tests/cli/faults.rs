//! Candidates that misbehave are rejected, and Ctrl-C leaves a result and no process.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{Folder, Ran, assert_mentions};

/// The first argument says where it misbehaves: on OpenMP's threads, or in the finished design. The second says how.
const PROGRAM: &[u8] = br#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int omp_get_level(void) __attribute__((weak)), hl_replay_wants(int) __attribute__((weak));
static char place, fault, block[1 << 20], *volatile kept;
static double a[4000];

static void misbehave(void) {
    FILE *file = fault == 'w' ? fopen("flood", "w") : stdout;
    if (fault == 'c') abort();
    for (;;)
        if (fault == 'm') memset(kept = malloc(1 << 20), 1, 1 << 20);
        else fwrite(block, 1, sizeof block, file);
}

#pragma hotloop pure
__attribute__((noinline)) double cell(int i) {
    __asm__ volatile("");
    if (place == 't' && omp_get_level && omp_get_level()) misbehave();
    return i * 0.5;
}

void work(int n) {
    for (int i = 0; i < n; i++) a[i] = cell(i);
}

int main(int argc, char **argv) {
    place = argv[1][0], fault = argv[2][0];
    work(4000);
    if (place == 'd' && omp_get_level && !hl_replay_wants) misbehave();
    printf("%g\n", a[77]);
}
"#;

/// The result, as text.
fn optimize(arguments: &str) -> String {
    let folder = Folder::with(&[("a.c", PROGRAM)]);
    let line = format!("optimize a.c --function work --cc gcc --fp exact --budget 0 -o out -- {arguments}");
    Ran::of(folder.command(&line).env("HOTLOOP_MEMORY_LIMIT", "300MB").env("OMP_NUM_THREADS", "2")).result();
    let result = folder.read("out/result.json");
    assert_mentions(&result, &[r#""best": "original""#]);
    result
}

#[test]
fn a_candidate_that_exhausts_memory_or_floods_its_output_is_rejected() {
    assert_mentions(&optimize("threads memory"), &["there was no memory left"]);
    assert_mentions(&optimize("threads print"), &["it ran for too long"]);
}

#[test]
fn a_design_that_crashes_exhausts_memory_or_floods_is_rejected() {
    for (fault, reason) in [
        ("crash", "SIGABRT"),
        ("memory", "ran out of the 300.0 MB of memory"),
        ("print", "printed more than 256 MB"),
        ("write", "wrote more than 300.0 MB to files"),
    ] {
        assert_mentions(&optimize(&format!("design {fault}")), &[reason]);
    }
}

/// Its harness starts a child and waits for ever, after it has said so in the file of its argument.
const WAITING: &[u8] = br#"#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int hl_replay_wants(int) __attribute__((weak));
static double a[4000];
int main(void) {
    if (hl_replay_wants && getenv("WITNESS")) {
        int child = fork();
        if (child) dprintf(openat(AT_FDCWD, getenv("WITNESS"), O_WRONLY), "%d\n", child);
        pause();
    }
    for (int i = 0; i < 4000; i++) a[i] = i * 0.5;
    printf("%g\n", a[77]);
}
"#;
const LINE: &str = "optimize a.c --function main --cc gcc --budget 0 -o out";

fn interrupt(folder: &Folder) -> Ran {
    let witness = folder.0.path().join(".witness");
    let _ = Command::new("mkfifo").arg(&witness).output().unwrap();
    let mut command = folder.command(LINE);
    let hotloop = command.env("WITNESS", &witness).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let grandchild = BufReader::new(std::fs::File::open(&witness).unwrap()).lines().next().unwrap().unwrap();
    Command::new("sh").arg("-c").arg(format!("kill -INT {}", hotloop.id())).status().unwrap();
    let ran = Ran::from(hotloop.wait_with_output().unwrap());
    assert_eq!(ran.status, Some(130), "{}", ran.stderr);
    let state = std::fs::read_to_string(format!("/proc/{grandchild}/stat")).unwrap_or_default();
    assert!(state.is_empty() || state.contains(") Z"), "{state}");
    ran
}

#[test]
fn an_interrupt_leaves_a_result_and_no_process_and_spares_an_earlier_result() {
    let folder = Folder::with(&[("a.c", WAITING)]);
    assert_mentions(&interrupt(&folder).stdout, &["a.c:13", "parallel", "the search was interrupted"]);
    let result: Value = serde_json::from_str(&folder.read("out/result.json")).unwrap();
    assert_eq!((&result["best"], &result["interrupted"]), (&"original".into(), &true.into()));
    assert_eq!(folder.read("out/best/a.c").as_bytes(), WAITING);
    assert_mentions(&folder.read("out/report.html"), &["interrupted"]);

    folder.hotloop(LINE).result();
    let whole = folder.read("out/result.json");
    assert_mentions(&interrupt(&folder).stderr, &["the earlier result stays"]);
    assert_eq!(folder.read("out/result.json"), whole);
}

/// Each run that reaches the end says in a file outside the sandbox whether it is a harness, a profile, or neither.
#[test]
fn a_program_that_is_long_beside_the_budget_has_its_profile_as_the_reference() {
    let text = br#"#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int hl_replay_wants(int) __attribute__((weak));
static unsigned a[4000];
int main(void) {
    for (int step = 0; step < 300; step++)
        for (int i = 0; i < 4000; i++)
            for (int k = 0; k < 50; k++) a[i] = (a[i] ^ a[i] >> 7) * 69069 + i;
    printf("%u\n", a[77]);
    const char *kind = hl_replay_wants ? "h" : getenv("HOTLOOP_PROFILE") ? "p" : ".";
    return write(openat(AT_FDCWD, getenv("WITNESS"), O_WRONLY | O_APPEND), kind, 1) != 1;
}
"#;
    let folder = Folder::with(&[("a.c", text), (".witness", b"")]);
    let mut command = folder.command("optimize a.c --cc gcc --cflags -O1 --budget 0 -o out");
    Ran::of(command.env("WITNESS", folder.0.path().join(".witness"))).result();
    assert_eq!(folder.design("cpu-openmp")["status"], "verified");
    assert_eq!(folder.read(".witness").replace('.', ""), "p");
}
