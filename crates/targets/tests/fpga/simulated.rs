//! A whole design in Verilator.

use crate::harness::{Design, Hardware};

#[test]
fn the_pitfalls_of_other_tools() {
    let text = crate::generated::pitfalls("// fpga:");
    let design = Design::new("pitfalls.c", &text, &[], Hardware::VerilatorAtOnce { unroll: 1 });
    assert_eq!(design.kernels, text.matches("// fpga:").count());
    design.run(&["0"], &[]);
    design.check(&["4"]);
    design.check(&["11"]);
}

#[test]
fn a_long_run_is_checked_in_part_and_a_hang_is_stopped() {
    let design = Design::new("simulated.c", include_str!("cases/simulated.c"), &[], Hardware::Verilator);
    let whole = design.check(&["300", "1"]).remove(0);
    assert!(!whole.is_bounded() && whole.cycles > 300 * 40 && whole.transfer_cycles > 0, "{whole:#?}");

    let budgeted = |args: &[&str]| {
        design.run(args, &[("HOTLOOP_FPGA_CHECK", "exact"), ("HOTLOOP_FPGA_BUDGET", "30000")]).remove(0)
    };
    let long = budgeted(&["30000", "2"]);
    let part = long.part.unwrap();
    assert!(long.is_verified() && (long.on_device, long.skipped, part.of) == (0, 2, 30000), "{long:#?}");
    assert!(part.trips > 2 && part.cycles < 30000, "{long:#?}");
    assert!((long.all_cycles() / (200 * whole.cycles) as f64 - 1.0).abs() < 0.1, "{long:#?} {whole:#?}");
    let many = budgeted(&["20", "500"]);
    assert!(
        many.is_verified() && many.on_device > 1 && many.on_device + many.skipped == 500 && many.is_bounded(),
        "{many:#?}"
    );

    let stopped = design.run(&["300", "2"], &[("HOTLOOP_FPGA_CYCLE_LIMIT", "5000")]).remove(0);
    assert!(matches!(&stopped.fallbacks[..], [(2, why)] if why.contains("stopped after 5000 cycles")), "{stopped:#?}");
}
