//! Random programs under the sanitizer, with each loop on the device that can be. Guards may fail, as their arrays overlap.
//!
//! `HOTLOOP_SEEDS=100..200` runs other seeds than the usual one. A seed also chooses the blocks' shapes.

use std::path::Path;

use hotloop_analysis::FpMode;
use hotloop_targets::gpu::Settings;

use crate::generated::{affine, batch, for_seeds, nests, standalone};
use crate::harness::Design;

/// Oclgrind lacks some of the operations that its optimiser makes, such as `llvm.abs`.
const UNOPTIMISED: (&str, &str) = ("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable");

/// Returns how many loops ran on the device.
fn check(seed: u64, name: &str, text: &str, fp: FpMode) -> usize {
    let text = standalone(text);
    // Kept after a failure, so that it can be read.
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("gpu-{seed}-{name}"));
    std::fs::write(&kept, &text).unwrap();
    println!("{}", kept.display());

    let design = Design::new(name, &text, &Settings::full(fp));
    if seed % 2 == 1 {
        design.reshape(seed as usize / 2);
    }
    design.grind_with(&["1"], &[UNOPTIMISED]);
    let compared = design.grind_with(&["5"], &[UNOPTIMISED, ("HOTLOOP_GPU_CHECK", "exact")]);
    assert_eq!(compared.lines("mismatch"), Vec::<&[String]>::new());
    let report = design.grind_with(&["13"], &[UNOPTIMISED]);
    let refusals = report.lines("refused");
    assert!(refusals.iter().all(|line| line[1].contains("a guard failed")), "{refusals:?}");
    std::fs::remove_file(kept).unwrap();
    report.lines("site").iter().filter(|line| line[2] != "0").count()
}

#[test]
fn random_nests() {
    for_seeds(0..1, 1, |seed| {
        let is_cpp = seed % 5 == 4;
        // Their sums are exact in any order.
        let fp = if seed % 7 == 6 { FpMode::Exact } else { FpMode::Reorder };
        check(seed, if is_cpp { "nests.cpp" } else { "nests.c" }, &nests::program(seed, batch(10), is_cpp), fp)
    });
}

#[test]
fn random_affine_nests() {
    for_seeds(0..1, 1, |seed| check(seed, "affine.c", &affine::program(seed, 6), FpMode::Exact));
}
