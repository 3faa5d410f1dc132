//! Closing and mapping: the programs in `cases/`.

use hotloop_analysis::FpMode;
use hotloop_targets::gpu::{Model, Settings};

use crate::harness::Design;

/// Runs a case on sizes around a block's, and requires each kernel to have run.
fn run(name: &str, text: &str, fp: FpMode) {
    let design = Design::new(name, text, &Settings::full(fp));
    for size in ["0", "1", "37"] {
        design.grind(&[size]);
    }
    let report = design.check(&["300"]);
    assert_eq!(report.lines("kernel").iter().filter(|line| line[1] != "0").count(), design.launches.len());
}

#[test]
fn each_kind_of_copy_gives_the_originals_results() {
    run("copies.c", include_str!("cases/copies.c"), FpMode::Reorder);
}

#[test]
fn the_pitfalls_of_other_tools() {
    let design = Design::new("pitfalls.c", &crate::generated::pitfalls("// gpu:"), &Settings::full(FpMode::Reorder));
    design.grind(&["0"]);
    design.grind(&["9"]);
    let report = design.check(&["37"]);
    assert_eq!(report.lines("kernel").iter().filter(|line| line[1] != "0").count(), design.launches.len());
}

#[test]
fn pointers_tables_and_records_reach_the_device() {
    run("pointers.c", include_str!("cases/pointers.c"), FpMode::Exact);
}

#[test]
fn classes_and_vectors_are_lowered() {
    run("classes.cpp", include_str!("cases/classes.cpp"), FpMode::Exact);
}

#[test]
fn nests_get_their_axes_and_schedules() {
    run("nests.c", include_str!("cases/nests.c"), FpMode::Exact);
}

#[test]
fn what_a_device_cannot_run_is_refused_with_its_reason() {
    let text = include_str!("cases/refusals.cpp");
    let design = Design::written("refusals.cpp", text, Model::Cuda, &Settings::full(FpMode::Exact));
    assert!(design.launches.is_empty());
}

#[test]
fn overlapping_or_misaligned_data_falls_back_to_the_cpu() {
    let design = Design::new("overlap.c", include_str!("cases/overlap.c"), &Settings::full(FpMode::Exact));
    assert!(design.check(&["100"]).lines("refused").is_empty());
    let report = design.run(&[], &["1"], &[]);
    assert_eq!((report.lines("refused").len(), &report.lines("site")[0][1..3]), (2, &["3".to_owned(), "0".into()][..]));
    assert!(report.lines("refused")[1][1].contains("not aligned"));
}

#[test]
fn an_assertion_that_fails_on_the_device_ends_the_program_as_the_originals_does() {
    let design = Design::new("assertions.cpp", include_str!("cases/assertions.cpp"), &Settings::full(FpMode::Exact));
    design.grind(&["9", "-1"]);
    let failed = design.command("./program").args(["9", "70"]).output().unwrap();
    let said = String::from_utf8_lossy(&failed.stderr);
    assert!(said.contains("failed on the device") && said.contains("a.values[i] > 0"), "{said}");
    assert!(!failed.status.success() && failed.stdout.is_empty());
}
