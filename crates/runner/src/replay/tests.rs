use std::time::Duration;

use hotloop_ir::{Language, Program, Unit};
use hotloop_source::{File, Span};

use super::*;
use crate::{Builder, Compiler, Error, Outcome, Sandbox, Tree, Workload};

const LOOP: &str = "for (i = 0; i < n; i++) { cells[i].value += 1; counts[i % 4]++; sum += i; }";
/// The range of `cells` is far too long, and that of `counts` is not given.
const WATCH: &str = r#"
    hl_replay_result("cells", 16);
    hl_replay_scalars(".value", 8, 'f', 8, 1);
    hl_replay_range(cells, cells - 5, cells + 1000000);
    hl_replay_result("counts", 4);
    hl_replay_scalars("", 0, 'i', 4, 1);
    hl_replay_object(counts + 1);
    hl_replay_result("sum", 8);
    hl_replay_scalars("", 0, 'f', 8, 1);
    hl_replay_variable(&sum_copy, 8);
    hl_replay_object(&sum_copy);
    hl_replay_result("i", 4);
    hl_replay_range(&i, &i, &i + 1);"#;

/// Each variant is the loop and then this statement, with the start of what its trial should report.
const CASES: [(&str, &str); 13] = [
    ("hl_replay_marker = 1;", "rewritten, error 0e0"),
    ("", "fallback, error 0e0"),
    ("_Pragma(\"omp parallel\") hl_replay_marker = 1;", "rewritten"),
    ("cells[3].tag = 1; ((char *)cells)[1] = 1; beside_cells[0].value = beside_counts = 1;", "fallback, error 0e0"),
    ("cells[1].value = -NAN;", "fallback, error 0e0"),
    ("cells[0].value += 9e-8;", "fallback, error 1e-10"),
    ("cells[0].value += 9e-6;", "`cells[0].value` is "),
    ("cells[2].value = 1e308;", "`cells[2].value` is 1e+308 and should be inf"),
    ("cells[999].value = NAN;", "`cells[999].value` is nan"),
    ("counts[0] = -1;", "`counts[0]` is -1 and should be "),
    ("sum = 7;", "`sum` is 7 and should be "),
    ("abort();", "it crashed"),
    // Repeats must start from the restored results.
    ("if (sum != 499500.0 * (round + 1) || counts[3] != 250 * (round + 1)) abort();", "fallback"),
];

const TRIAL: Trial = Trial {
    role: Role::Expect,
    variant: 0,
    uses_threads: true,
    forces_threads: false,
    schedule: Schedule::Static,
    thread_limit: None,
    iterations: None,
    repeat_for: Duration::from_millis(5),
    time_limit: Duration::from_secs(60),
    tolerances: [1e-4, 1e-9],
};

fn replay(compiler: &Compiler, endings: &[&str], visit: &mut dyn FnMut(&mut Entry) -> Next) -> crate::Result<Outcome> {
    let folder = tempfile::tempdir().unwrap();
    let text = include_str!("subject.c").replace("LOOP", LOOP);
    let start = text.find(LOOP).unwrap() as u32;
    let mut program = Program::default();
    let file = program.files.add(File::new(folder.path().join("subject.c"), text.into()));
    let language = Language::C(2017);
    program.units.push(Unit {
        own_flags: Vec::new(),
        main_file: file,
        files: vec![file],
        language,
        macros: Default::default(),
    });
    let site = Site {
        number: 3,
        span: Span { file, start, end: start + LOOP.len() as u32 },
        setup: Some(Span { file, start: start + 5, end: start + 11 }),
        copies: vec![("sum".into(), "sum_copy".into())],
        watch: WATCH.into(),
        variants: (1..).zip(endings.iter().map(|ending| format!("{LOOP}\n{ending}").into())).collect(),
    };
    let tree = Tree::new(&program, &["-O2".into(), "-fopenmp".into()], &[])?.edited(&[site.edit(&program.files)])?;
    let built = Builder::new(folder.path())?.build(&harness(Recipe::new(compiler, &tree), folder.path())?)?;
    let workload = Workload { folder: folder.path().join("empty"), ..Workload::default() };
    run(&Sandbox::new(&folder.path().join("runs"), &workload)?, &built, Duration::from_secs(300), visit)
}

fn summary(entry: &mut Entry, trial: Trial) -> String {
    entry.run(&trial).map_or_else(
        |failure| failure,
        |found| {
            let path = if found.was_rewritten { "rewritten" } else { "fallback" };
            found.mismatch.unwrap_or(format!("{path}, error {:.0e}", found.error))
        },
    )
}

#[test]
fn results_are_compared_by_type_and_trials_leave_the_program_alone() {
    for compiler in Compiler::find_all().unwrap() {
        let (mut visited, mut reports) = (Vec::new(), Vec::new());
        let outcome = replay(&compiler, &CASES.map(|case| case.0), &mut |entry| {
            visited.push((entry.site, entry.count));
            summary(entry, TRIAL);
            for (variant, case) in (1..).zip(CASES) {
                reports.push((summary(entry, Trial { role: Role::Compare, variant, ..TRIAL }), case));
            }
            Next::Resume { entry: (entry.count == 1).then_some(3), variant: 0 }
        });
        assert_eq!(outcome.unwrap().stdout, "12 1.4985e+06 750 0\n");
        assert_eq!(visited, [(3, 1), (3, 3)]);
        for (report, (ending, expected)) in reports {
            assert!(report.starts_with(expected), "{}: `{ending}` gives: {report}", compiler.name);
        }
    }
}

#[test]
fn an_error_is_measured_against_the_magnitude_that_was_saved() {
    let mut reports = Vec::new();
    let outcome = replay(&Compiler::find_all().unwrap()[0], &["sum = 1e15;", "sum += 100;"], &mut |entry| {
        summary(entry, TRIAL);
        reports.push(summary(entry, Trial { role: Role::Compare, variant: 2, ..TRIAL }));
        summary(entry, Trial { role: Role::SaveMagnitudes, variant: 1, ..TRIAL });
        Next::Resume { entry: (entry.count == 1).then_some(2), variant: 0 }
    });
    outcome.unwrap();
    assert_eq!(reports, ["`sum` is 499600 and should be 499500", "fallback, error 1e-13"]);
}

#[test]
fn a_hang_ends_only_its_trial_and_the_program_can_be_stopped() {
    let mut reports = Vec::new();
    let outcome = replay(&Compiler::find_all().unwrap()[0], &["for (;;) continue;"], &mut |entry| {
        reports.push(summary(entry, Trial { variant: 1, time_limit: Duration::ZERO, ..TRIAL }));
        reports.push(summary(entry, TRIAL));
        Next::Quit
    });
    assert_eq!(outcome.unwrap().stdout, "");
    assert_eq!(reports, [TOO_LONG, "fallback, error 0e0"]);
}

#[test]
fn a_compilers_error_names_its_variant() {
    for compiler in Compiler::find_all().unwrap() {
        let result = replay(&compiler, &["", "undeclared = 1;", ""], &mut |_| Next::Quit);
        let Err(Error::DoesNotBuild { log, .. }) = result else { panic!("it was built") };
        assert_eq!(Vec::from_iter(blamed_variants(&log)), [(3, 2)], "{log}");
    }
}
