//! Each loop in `cases/` that ends in `// => VERDICT DETAILS` must get exactly that.
//!
//! The details name all that its proof lists but the counters of inner loops, or the kind of its dependence. After
//! `nested` they are those of the loop within the outermost one. After `pipeline` comes the order of
//! its blocks, and after `equal` two pointers that may be. A file with `--fp exact` in it is analysed so.

use std::path::Path;

use hotloop_analysis::{Accumulator, Analyzer, FpMode, Guard, Independence, LastValue, LoopFacts, Verdict};
use hotloop_ir::print::describe;
use hotloop_ir::{LoopId, Node, Place, Program, walk};

fn details(proof: &Independence) -> Vec<String> {
    let name = |place: &Place| describe(&proof.region, &place.clone().load()).replace(' ', "");
    let copied = |last_value| match last_value {
        LastValue::Dead => "private",
        LastValue::Final => "last",
        LastValue::Conditional => "conditional",
    };
    let mut counters = Vec::new();
    walk(&proof.region.root.body, &mut |node| {
        if let Node::Stmt(stmt) = node {
            counters.extend(stmt.as_loop().and_then(|inner| inner.counter()).map(|counter| Some(counter.var)));
        }
    });
    let privates = proof.privates.iter().filter(|private| !counters.contains(&private.place.as_var()));
    let mut words: Vec<_> = privates.map(|it| format!("{}({})", copied(it.last_value), name(&it.place))).collect();
    words.extend(proof.scratch.iter().map(|it| format!("{}({}[])", copied(it.last_value), it.buffer.name)));
    words.extend(proof.inductions.iter().map(|it| format!("induction({})", proof.region.var(it.var).name)));
    words.extend(proof.reductions.iter().map(|it| {
        let target = match &it.target {
            Accumulator::Scalar(place) => name(place),
            Accumulator::Elements(buffer) => {
                format!("{}[{}]", buffer.name, if buffer.count.is_some() { "" } else { "?" })
            }
        };
        format!("{}({target})", format!("{:?}", it.op).to_lowercase())
    }));
    words.extend(proof.selections.iter().map(|it| {
        let places: Vec<_> = [&it.key].into_iter().chain(&it.companions).map(name).collect();
        format!("select{}({})", it.test.symbol(), places.join(","))
    }));
    words.extend(proof.guards.iter().map(|guard| match guard {
        Guard::Holds(test) => format!("if({})", describe(&proof.region, test).replace("(long)", "").replace(' ', "")),
        Guard::Apart { written, .. } => format!("apart({})", written.name),
        Guard::Rehearsed(rehearsal) => format!("rehearsed({})", rehearsal.name),
        Guard::Distinct(footprint) => format!("distinct({})", footprint.name),
    }));
    words.extend(proof.counter_is_live.then(|| "counter".to_owned()));
    words.dedup();
    words
}

fn summary(facts: &LoopFacts) -> String {
    let mut words = vec![format!("{:?}", facts.verdict).to_lowercase()];
    words.extend(facts.proofs.first().map(details).unwrap_or_default());
    words.extend(
        facts
            .reason
            .split_once(" dependence:")
            .filter(|_| facts.verdict == Verdict::Serial)
            .map(|(kind, _)| kind.to_lowercase()),
    );
    words.extend((!facts.assumptions.is_empty()).then(|| "assumed".to_owned()));
    words.join(" ")
}

fn nested(program: &Program, analyzer: &Analyzer, site: LoopId) -> String {
    let outermost = program.loop_ids().find(|&outer| program[outer].span.contains(program[site].span)).unwrap();
    let facts = analyzer.analyze(outermost);
    let Some(outer) = facts.proofs.first() else { return facts.reason };
    let mut found = "nested serial".to_owned();
    walk(&outer.region.root.body, &mut |node| {
        if let Node::Stmt(stmt) = node
            && let Some(proof) =
                stmt.as_loop().filter(|it| it.site == Some(site)).and_then(|it| analyzer.nested(outer, it))
        {
            found = [vec!["nested parallel".to_owned()], details(&proof)].concat().join(" ");
        }
    });
    found
}

fn pipeline(analyzer: &Analyzer, site: LoopId) -> String {
    let order = analyzer.pipeline(site).map_or("none", |found| if found.is_downward { "downward" } else { "upward" });
    format!("pipeline {order}")
}

fn equal_pointers(proof: &Independence) -> String {
    let name = |pointer| describe(&proof.region, pointer);
    format!("equal {}", proof.may_coincide.first().map_or("none".into(), |(a, b)| format!("{} {}", name(a), name(b))))
}

fn check(file: &str) {
    let text =
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/loops/cases").join(file)).unwrap();
    let program = hotloop_ir::lower_text(file, &text).unwrap();
    let analyzer = Analyzer::new(&program, if text.contains("--fp exact") { FpMode::Exact } else { FpMode::Reorder });
    let mut failures = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let Some((_, expected)) = line.split_once("// => ") else { continue };
        let is_here = |&site: &LoopId| program.files.position(program[site].span).line as usize == index + 1;
        let site = program.loop_ids().find(is_here).expect("an expectation stands on a loop's line");
        let facts = analyzer.analyze(site);
        assert_eq!(facts.advice.is_some(), facts.proofs.is_empty());
        let found = match expected.split(' ').next() {
            Some("nested") => nested(&program, &analyzer, site),
            Some("pipeline") => pipeline(&analyzer, site),
            Some("equal") => equal_pointers(&facts.proofs[0]),
            _ => summary(&facts),
        };
        if found != expected {
            failures.push(format!("{file}:{}: {}\n    found: {found}: {}", index + 1, line.trim(), facts.reason));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

macro_rules! cases {
    ($($name:ident $extension:literal),*) => {$(
        #[test]
        fn $name() {
            check(concat!(stringify!($name), ".", $extension));
        }
    )*};
}

cases!(affine "c", flat "c", pointers "c", privates "c", reductions "c", exact "c", control "c", nests "c", scratch "c", sweeps "c", classes "cpp");

#[test]
fn the_advice_for_a_histogram_behind_a_conditional_pointer_works() {
    let facts = |bins: &str| {
        let text = format!(
            "struct state {{ double *bins; }};
             void f(int n, int *key, float *x, struct state *s, double *copy) {{
                 for (int i = 0; i < n; i++) {{ float d = x[i] - x[key[i]]; if (d > 1) continue; {bins}[i] += d; {bins}[key[i]] -= d; }}
             }}"
        );
        let program = hotloop_ir::lower_text("a.c", &text).unwrap();
        let facts = Analyzer::new(&program, FpMode::Reorder).analyze(program.loop_ids().next().unwrap());
        (facts.verdict, facts.advice)
    };
    let advice = facts("s->bins").1.unwrap();
    assert!(advice.contains("`s->bins`") && advice.contains("copy it to a variable"), "{advice}");
    assert_eq!(facts("copy"), (Verdict::Parallel, None));
}
