//! Replacing loops by their printed regions changes no output and draws no warning.
//!
//! Every loop must be printable, unless its first line ends in `// unprintable: PART OF THE REASON`.

use std::path::{Path, PathBuf};
use std::process::Command;

use hotloop_ir::{LoopId, Program};

use super::reprint::{build, levels, lowered, printed, write_reprinted};

/// Printed code leaves these unused, having copied their values or bodies.
const WARNINGS: &str = "-Wall -Werror -Wno-unused-function -Wno-unused-variable -Wno-unused-but-set-variable";

#[track_caller]
fn check(names: &[&str], flags: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/regions/programs");
    let sources: Vec<PathBuf> = names.iter().map(|name| folder.join(name)).collect();
    let mut flags: Vec<String> = flags.split_whitespace().map(String::from).collect();
    let program = lowered(&sources, &flags);
    program.loop_ids().for_each(|site| check_printability(&program, site));

    flags.extend(WARNINGS.split(' ').map(String::from));
    for compiler in if names[0].ends_with(".c") { ["gcc", "clang-19"] } else { ["g++", "clang++-19"] } {
        let output = |sites: &[LoopId]| {
            let scratch = tempfile::tempdir().unwrap();
            write_reprinted(&program, sites, scratch.path());
            let built = build(compiler, &sources, &flags, scratch.path()).unwrap_or_else(|errors| panic!("{errors}"));
            let run = Command::new(built).output().unwrap();
            assert!(run.status.success() && !run.stdout.is_empty(), "{compiler}: {run:?}");
            String::from_utf8(run.stdout).unwrap()
        };
        let expected = output(&[]);
        for (depth, sites) in levels(&program).iter().enumerate() {
            assert_eq!(output(sites), expected, "{compiler}, loops at depth {depth}");
        }
    }
}

fn check_printability(program: &Program, site: LoopId) {
    let span = program[site].span;
    let rest = program.files[span.file].bytes()[span.start as usize..].to_string();
    let expected = rest.lines().next().unwrap().split_once("// unprintable: ").map(|(_, reason)| reason);
    match (printed(program, site), expected) {
        (Ok(_), None) => {}
        (Err(found), Some(reason)) if found.0.contains(reason) => {}
        (found, _) => panic!("{}: expected {expected:?}, found {found:?}", program.files.describe(span)),
    }
}

#[test]
fn arithmetic() {
    check(&["arithmetic.c"], "");
}

#[test]
fn control() {
    check(&["control.c"], "");
}

#[test]
fn memory() {
    check(&["memory.c"], "");
}

#[test]
fn c89() {
    check(&["c89.c"], "-std=c89 -Wdeclaration-after-statement");
}

#[test]
fn names_across_files() {
    check(&["linked/main.c", "linked/other.c"], "");
}

#[test]
fn classes() {
    check(&["classes.cpp"], "-std=c++17");
}

#[test]
fn effects_in_expressions() {
    check(&["effects.c"], "-w");
}

#[test]
fn objects_and_the_library() {
    check(&["objects.cpp"], "-std=c++20 -w");
}
