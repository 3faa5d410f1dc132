//! Each loop of the examples keeps its verdict in a function of its own, and can then be shared among threads.

use hotloop_analysis::Verdict;
use hotloop_source::NodeId;
use hotloop_transform::rewrite::{Subject, loop_to_function, parallelize};

use super::{Project, loops};

fn verdict(subject: Subject, node: NodeId) -> Verdict {
    subject.site(node).map_or(Verdict::Unknown, |site| subject.analyzer.analyze(site).verdict)
}

fn check(name: &str, arguments: &str) {
    check_project(Project::from_folder("../../examples", &[name], ""), arguments);
}

fn check_project(project: Project, arguments: &str) {
    let (expected, mut verdicts) = (project.output(arguments), Vec::new());
    project.edit(|subject| {
        let mut chosen: Vec<NodeId> = Vec::new();
        for node in loops(subject.model) {
            let is_nested = subject.model.ancestors(node).any(|outer| chosen.contains(&outer));
            if !is_nested && verdict(subject, node) <= Verdict::Guarded {
                verdicts.push((format!("kernel{}", chosen.len()), verdict(subject, node)));
                chosen.push(node);
            }
        }
        chosen
            .iter()
            .zip(&verdicts)
            .flat_map(|(&node, (name, _))| loop_to_function(subject, node, name).unwrap())
            .collect()
    });
    let text = project.edit(|subject| {
        let model = subject.model;
        let share = |(kernel, before): &(String, Verdict)| {
            let node =
                loops(model).into_iter().find(|&it| model.ancestors(it).any(|outer| model[outer].name == *kernel));
            assert!(verdict(subject, node.unwrap()) <= *before, "{kernel} of {:?}", project.sources);
            parallelize(subject, node.unwrap(), None, None).unwrap()
        };
        verdicts.iter().flat_map(share).collect()
    });
    assert!(!verdicts.is_empty());
    assert_eq!(project.output(arguments), expected, "{text}");
}

#[test]
fn loops_of_c() {
    check("kmeans.c", "503 5 7 4");
    check("rush_larsen.c", "37 200");
    check("blur.c", "61 47 3 2");
    check("monte_carlo.c", "203 12");
    check("mandelbrot.c", "67 45 50");
    check("heat.c", "35 10");
    check_project(
        Project::from_folder("../../examples/cg", &["main.c", "solver.c", "sparse.c", "sparse.h"], ""),
        "7 2 20",
    );
}

#[test]
fn loops_of_cpp() {
    check("nbody.cpp", "101 3");
    check("adpredictor.cpp", "1003 300 2");
    check("bezier.cpp", "4 21");
    check("molecules.cpp", "5 3");
}
