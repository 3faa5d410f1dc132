//! Each line `before // after` must come out as it says, and every other line must stay.

use hotloop_analysis::FpMode;
use hotloop_transform::rewrite::{Refusal, Subject, single_precision_functions, single_precision_literals};

use super::Project;

fn check(name: &str) {
    let project = Project { fp: FpMode::Fast, ..Project::from_files(&[name], "") };
    let numbers = || project.output("").split_whitespace().map(|it| it.parse().unwrap()).collect::<Vec<f64>>();
    let (expected, source) = (numbers(), std::fs::read_to_string(project.scratch.path(name)).unwrap());
    let narrow = |subject: Subject| {
        let declarations = &subject.model[subject.model.units()[0].root].children;
        let both = |&node| [single_precision_functions(subject, node), single_precision_literals(subject, node)];
        declarations.iter().flat_map(both).flat_map(Result::unwrap).collect()
    };
    let text = project.edit(narrow).to_string();
    for (before, after) in source.lines().zip(text.lines()) {
        let wanted = before.rsplit("// ").next().unwrap().trim();
        assert_eq!(after.split("// ").next().unwrap().trim(), wanted);
    }
    for (found, expected) in numbers().into_iter().zip(expected) {
        assert!((found - expected).abs() <= 1e-5 * expected.abs(), "{found} should be near {expected}");
    }
    assert_eq!(project.edit(narrow), "", "nothing is left to change");
}

#[test]
fn narrows_c() {
    check("single.c");
}

#[test]
fn narrows_cpp() {
    check("single.cpp");
}

#[test]
fn needs_fast_arithmetic() {
    Project::from_files(&["single.c"], "").edit(|subject| {
        for rewrite in [single_precision_functions, single_precision_literals] {
            let outcome = rewrite(subject, subject.model.units()[0].root);
            assert!(matches!(outcome, Err(Refusal::Illegal(why)) if why.contains("fp=\"fast\"")));
        }
        Vec::new()
    });
}
