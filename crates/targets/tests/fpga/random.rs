//! Random programs with each loop on the device that can be. Entries may fall back, as their arrays overlap.
//!
//! `HOTLOOP_SEEDS=100..200` runs other seeds than the usual one.

use crate::generated::{affine, batch, for_seeds, nests, standalone};
use crate::harness::{Design, Hardware};

/// Returns how many loops ran on the device.
fn check(seed: u64, nests: usize, hardware: Hardware, sizes: [&str; 3]) -> usize {
    let is_cpp = seed % 4 == 2;
    let text = if seed % 4 == 3 { affine::program(seed, nests) } else { nests::program(seed, nests, is_cpp) };
    let design = Design::new(if is_cpp { "nests.cpp" } else { "nests.c" }, &standalone(&text), &[], hardware);
    design.run(&sizes[..1], &[]);
    let compared = design.run(&sizes[1..2], &[("HOTLOOP_FPGA_CHECK", "exact")]);
    let plain = design.run(&sizes[2..], &[]);
    for kernel in compared.iter().chain(&plain) {
        let is_expected =
            |why: &str| ["overlap", "outside the range", "where it was expected"].iter().any(|it| why.contains(it));
        assert!(kernel.mismatches.is_empty() && kernel.fallbacks.iter().all(|it| is_expected(&it.1)), "{kernel:#?}");
    }
    plain.iter().filter(|kernel| kernel.on_device > 0).count()
}

#[test]
fn random_nests_keep_their_results_and_stay_in_their_proved_windows() {
    for_seeds(0..1, 4, |seed| check(seed, batch(12), Hardware::Twin, ["1", "5", "13"]));
}

#[test]
#[ignore = "takes a few seconds for each loop"]
fn random_nests_in_verilog() {
    for_seeds(0..1, 1, |seed| {
        let hardware = Hardware::VerilatorAtOnce { unroll: [1, 1, 2, 1, 4][seed as usize % 5] };
        check(seed, batch(12), hardware, ["1", "3", "6"])
    });
}
