use std::collections::BTreeMap;

use hotloop_ir::LoopId;

use super::decision::{Candidate, Decision};
use super::load::Load;
use super::shape::Hotspot;
use super::*;
use crate::{DeviceOrigin, EstimateResult, Evidence, FpgaResult, Outcome, Prediction};

fn rates(price_per_hour: f64, watts: f64) -> Cost {
    Cost { price_per_hour: Some(price_per_hour), watts: Some(watts), ..Cost::default() }
}

/// The fast GPU is dear, and the FPGA draws least.
fn machines() -> Vec<Candidate> {
    let machine = |name: &str, target: Target, seconds: f64, rates: Cost| {
        let terms = Some(EstimateResult { host: seconds, kernels: 0.0, launches: 0.0, transfers: 0.0, start_up: 0.0 });
        let prediction =
            Prediction { device: name.into(), terms, cost: rates.of_run(Some(seconds)), ..Default::default() };
        Candidate { target, link_gb_per_second: (target != Target::Cpu).then_some(10.0), prediction }
    };
    vec![
        machine("cpu", Target::Cpu, 10.0, rates(36.0, 100.0)),
        machine("fast", Target::Gpu, 1.0, rates(3600.0, 800.0)),
        machine("slow", Target::Gpu, 2.0, rates(360.0, 300.0)),
        machine("board", Target::Fpga, 4.0, rates(360.0, 50.0)),
    ]
}

fn limited(limit: &str) -> Policy {
    Policy { limit: Some(limit.parse().unwrap()), ..Policy::default() }
}

fn struck(path: &str) -> BTreeMap<String, String> {
    [(path.into(), "it is dear".into())].into()
}

fn by_paper(change: impl Fn(&mut Hotspot, &mut Load), policy: &Policy, over_budget: &str) -> Decision {
    let mut hotspot = Hotspot { id: LoopId(0), is_parallel: true, dependent_trips: Vec::new() };
    let mut load = Load {
        place: "a.c:1".into(),
        seconds: 1.0,
        entries: 1.0,
        iterations: vec![1e6],
        flops: 1e9,
        bytes: 1e9,
        bytes_moved: 1e9,
        evidence_of_moved: Evidence::Measured,
    };
    change(&mut hotspot, &mut load);
    paper::choose((&hotspot, &load), &machines(), policy, &struck(over_budget))
}

#[test]
fn the_papers_strategy_reaches_each_leaf_of_its_figure() {
    let check = |change: fn(&mut Hotspot, &mut Load), answers: &str, taken: &[&str]| {
        let decision = by_paper(change, &Policy::default(), "");
        assert_eq!(Vec::from_iter(decision.questions.iter().map(|it| &*it.answer)).join(" "), answers);
        assert_eq!(decision.taken, taken);
        assert_eq!(decision.reasons.len(), machines().len());
    };
    check(|_, _| {}, "yes yes yes no", &["fast", "slow"]);
    check(|_, load| load.bytes_moved = 2e10, "no yes", &["cpu"]);
    check(|_, load| load.flops = 5e8, "yes no yes", &["cpu"]);
    check(|hotspot, load| (hotspot.is_parallel, load.flops) = (false, 0.0), "yes no no", &[]);
    check(|hotspot, _| hotspot.is_parallel = false, "yes yes no", &["board"]);
    check(|hotspot, _| hotspot.dependent_trips = vec![Some(10), Some(64)], "yes yes yes yes yes", &["board"]);
    check(|hotspot, _| hotspot.dependent_trips = vec![Some(65)], "yes yes yes yes no", &["fast", "slow"]);
    check(|hotspot, _| hotspot.dependent_trips = vec![Some(3), None], "yes yes yes yes no", &["fast", "slow"]);
}

#[test]
fn a_budget_feeds_back_into_the_papers_strategy() {
    assert_eq!(by_paper(|_, _| {}, &limited("money=0.5"), "").taken, ["slow"]);
    assert_eq!(by_paper(|_, _| {}, &limited("money=0.5"), "gpu").taken, ["board"]);
    assert_eq!(by_paper(|_, _| {}, &limited("money=0.15"), "").taken, ["cpu"]);
    assert_eq!(by_paper(|_, _| {}, &limited("time=0.5"), "").target, None);
}

#[test]
fn the_model_takes_the_least_cost_within_the_budget() {
    let taken = |policy: Policy, over_budget| model::choose(&machines(), &policy, &struck(over_budget)).taken;
    assert_eq!(taken(Policy::default(), ""), ["fast"]);
    assert_eq!(taken(Policy { objective: Objective::Money, ..Policy::default() }, ""), ["cpu"]);
    assert_eq!(taken(Policy { objective: Objective::Energy, ..Policy::default() }, ""), ["board"]);
    assert_eq!(taken(limited("money=0.5"), ""), ["slow"]);
    assert_eq!(taken(limited("money=0.5"), "gpu"), ["board"]);
    assert_eq!(taken(Policy { objective: Objective::Money, ..limited("time=5") }, ""), ["slow"]);
    assert!(taken(limited("energy=1"), "").is_empty());
}

fn outcome(choice: Choice) -> Outcome {
    let design = |name: &str, seconds: f64, rates: Cost, cycles: Option<Evidence>| {
        let mut design = DesignResult::new(name, if cycles.is_some() { "fpga" } else { "cpu" }, "", "");
        (design.seconds, design.speedup, design.cost) = (Some(seconds), Some(8.0 / seconds), Some(rates));
        if let Some(cycles) = cycles {
            (design.fpga, design.device) = (Some(FpgaResult::new(DeviceOrigin::Named)), Some("board".into()));
            design.evidence = [("cycles".into(), cycles), ("speedup".into(), Evidence::Estimated)].into();
        }
        design
    };
    let designs = vec![
        design("original", 8.0, rates(1.0, 100.0), None),
        design("threads", 4.0, rates(1.0, 100.0), None),
        design("rtl", 2.0, rates(3.0, 150.0), Some(Evidence::Simulated)),
        design("vendor", 1.0, rates(3.0, 150.0), Some(Evidence::Estimated)),
    ];
    let (best, recommended, fp, program, function, loops, notes) = Default::default();
    let mut outcome = Outcome {
        format: 1,
        best,
        recommended,
        interrupted: false,
        fp,
        program,
        function,
        loops,
        designs,
        notes,
        choice,
    };
    outcome.rank();
    outcome
}

#[test]
fn the_recommendation_follows_the_objective_and_the_best_stays_the_fastest_here() {
    let ranked = |choice| {
        let Outcome { best, recommended, .. } = outcome(choice);
        assert_eq!(best, "threads");
        recommended
    };
    assert_eq!(ranked(Choice::default()), "rtl");
    assert_eq!(ranked(Choice { objective: Objective::Money, ..Choice::default() }), "threads");
    assert_eq!(ranked(Choice { objective: Objective::Energy, ..Choice::default() }), "rtl");
    let limit = |most| Choice { cost_limit: Some(most), limited: Some(Objective::Money), ..Choice::default() };
    assert_eq!(ranked(limit(5.0 / 3600.0)), "threads");
    assert_eq!(ranked(limit(1e-9)), "threads");
}

#[test]
fn a_design_that_is_twice_as_fast_breaks_even_at_twice_the_price() {
    let [found] = &outcome(Choice::default()).choice.break_even[..] else { panic!("there is not one pair") };
    assert_eq!((&*found.design, &*found.other, found.price_ratio), ("rtl", "threads", 2.0));
    assert_eq!((found.actual_ratio, found.evidence), (Some(3.0), Some(Evidence::Estimated)));
}
