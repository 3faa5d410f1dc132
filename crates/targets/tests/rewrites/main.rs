//! Every candidate of every marked loop, built by both compilers, must print what the original prints.
//!
//! A loop is marked by `// shows: phrase; phrase` on its first line. Each phrase must be a step of one of its candidates.
//! Each program takes a size, and is run on sizes that leave blocks empty, partly filled and full.

#[path = "../generated/mod.rs"]
mod generated;
mod grids;
mod random;
mod tiles;

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use hotloop_analysis::{Analyzer, FpMode};
use hotloop_ir::{LoopId, Program};
use hotloop_source::{Edit, Model, apply_edits};
use hotloop_targets::cpu::{Candidate, Guidance, Knobs, Machine, candidates, schedules};
use hotloop_transform::support::gather;

const SIZES: [u32; 7] = [0, 1, 2, 9, 32, 75, 301];
/// Later ones differ only in their sizes, which the random nests vary.
const MOST_SCHEDULES: usize = 2;
const COMPILERS: [(&str, &str); 2] = [("gcc", "g++"), ("clang-19", "clang++-19")];

static ARCHER: LazyLock<String> = LazyLock::new(|| {
    let found = Command::new(COMPILERS[1].0).arg("-print-file-name=libarcher.so").output().unwrap();
    found.stdout.trim().to_str_lossy().into()
});

struct Marked<'p> {
    site: LoopId,
    candidates: Vec<Candidate<'p>>,
}

fn first_line(program: &Program, site: LoopId) -> &str {
    let span = program[site].span;
    program.files[span.file].bytes()[span.start as usize..].lines().next().unwrap().to_str().unwrap()
}

fn guidance(fp: FpMode) -> Guidance<'static> {
    static UNKNOWN: BTreeMap<LoopId, f64> = BTreeMap::new();
    let machine = Machine::new(2, 32, [32 << 10, 512 << 10]);
    Guidance { fp, machine, trip_count: Some(100.0), trip_counts: &UNKNOWN, seconds_per_entry: Some(1e-5) }
}

/// What a loop's candidates come from.
#[derive(Clone, Copy)]
enum Kind {
    Independence,
    Schedules,
    Both,
}

type Candidates<'p> = Result<Vec<Candidate<'p>>, String>;

fn first_schedules<'p>(analyzer: &Analyzer<'p>, site: LoopId, guidance: &Guidance) -> Candidates<'p> {
    schedules(analyzer, site, guidance, false).map(|all| all.into_iter().take(MOST_SCHEDULES).collect())
}

fn both_kinds<'p>(analyzer: &Analyzer<'p>, site: LoopId, guidance: &Guidance) -> Candidates<'p> {
    let mut scheduled = first_schedules(analyzer, site, guidance).unwrap_or_default();
    scheduled.extend(pipelined(analyzer, site, guidance).into_iter().flatten());
    match candidates(analyzer, site, &analyzer.analyze(site), guidance) {
        Err(why) if scheduled.is_empty() => Err(why),
        independent => Ok(independent.into_iter().flatten().chain(scheduled).collect()),
    }
}

/// However brief its steps are.
fn pipelined<'p>(analyzer: &Analyzer<'p>, site: LoopId, guidance: &Guidance) -> Option<Vec<Candidate<'p>>> {
    Some(vec![hotloop_targets::cpu::pipeline(analyzer, site, &Guidance { seconds_per_entry: None, ..*guidance })?])
}

fn marked<'p>(program: &'p Program, analyzer: &Analyzer<'p>, fp: FpMode, kind: Kind) -> Vec<Marked<'p>> {
    let guidance = guidance(fp);
    let mut found = Vec::new();
    for site in program.loop_ids() {
        let span = program[site].span;
        let Some((_, phrases)) = first_line(program, site).split_once("// shows:") else { continue };
        let (place, facts) = (program.files.describe(span), analyzer.analyze(site));
        let candidates = match kind {
            Kind::Independence => candidates(analyzer, site, &facts, &guidance)
                .or_else(|why| pipelined(analyzer, site, &guidance).ok_or(why)),
            Kind::Schedules => first_schedules(analyzer, site, &guidance),
            Kind::Both => both_kinds(analyzer, site, &guidance),
        };
        if fp == FpMode::Exact {
            found.extend(candidates.ok().map(|candidates| Marked { site, candidates }));
            continue;
        }
        let candidates = candidates.unwrap_or_else(|why| panic!("{place} has no candidate: {why} ({})", facts.reason));
        let steps: Vec<&String> = candidates.iter().flat_map(|candidate| &candidate.steps).collect();
        for phrase in phrases.split(';').map(str::trim) {
            assert!(steps.iter().any(|step| step.contains(phrase)), "{place} does not show `{phrase}` in {steps:?}");
        }
        found.push(Marked { site, candidates });
    }
    found
}

/// Writes the program with each marked loop as a switch over its candidates, by the variable `VARIANT`.
fn write_variants(program: &Program, loops: &[Marked], folder: &Path, name: &str) {
    let (mut edits, mut supports) = (Vec::new(), Vec::new());
    for (number, Marked { site, candidates }) in loops.iter().enumerate() {
        let mut text = BString::from(format!("switch (atoi(getenv(\"VARIANT\")) % {}) {{\n", candidates.len()));
        for (case, candidate) in candidates.iter().enumerate() {
            let marker = Some(format!("fputs(\"<{number}>\", stderr);"));
            let schedule = (case % 2 == 1).then(|| "dynamic, 3".into());
            let rewrite =
                candidate.render(&Knobs { marker, schedule, forces_threads: Some("1".into()), ..Knobs::default() });
            text.extend(format!("case {case}: {{ /* {} */\n{}\n}} break;\n", candidate.name, rewrite.text).bytes());
            supports.push((*site, rewrite.support));
        }
        text.push(b'}');
        edits.push(Edit::new(program[*site].span, text));
    }
    let (includes, headers) =
        gather(program, &supports.iter().map(|(site, support)| (*site, support)).collect::<Vec<_>>());
    for text in apply_edits(&program.files, &[includes, edits].concat()).unwrap().values() {
        std::fs::write(folder.join(name), text).unwrap();
    }
    headers.iter().for_each(|header| std::fs::write(folder.join(&header.name), &header.text).unwrap());
}

fn build(compiler: &str, source: &Path, flags: &[String], executable: &Path) {
    let fixed =
        "-O2 -march=native -fopenmp -ffp-contract=off -fno-math-errno -fno-trapping-math -Werror -Wno-pass-failed -lm";
    let mut command = Command::new(compiler);
    let output = command.arg(source).args(fixed.split(' ')).args(flags).arg("-o").arg(executable).output().unwrap();
    assert!(output.status.success(), "{compiler} {}:\n{}", source.display(), output.stderr.as_bstr());
}

fn run(executable: &Path, size: u32, variant: usize) -> (String, String) {
    let threads = [3, 2, 3, 5][size as usize % 4];
    let settings = [
        ("VARIANT", variant.to_string()),
        ("OMP_NUM_THREADS", threads.to_string()),
        ("OMP_WAIT_POLICY", "passive".into()),
        // Clang's OpenMP library is not instrumented, and tells ThreadSanitizer of its barriers through Archer.
        ("OMP_TOOL_LIBRARIES", ARCHER.clone()),
        ("TSAN_OPTIONS", "ignore_noninstrumented_modules=1 halt_on_error=1 atexit_sleep_ms=0".into()),
    ];
    let output = Command::new(executable).arg(size.to_string()).envs(settings).output().unwrap();
    let (name, errors) = (executable.display(), output.stderr.as_bstr());
    assert!(output.status.success(), "{name} {size}, variant {variant}: {}\n{errors}", output.status);
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn differences(expected: &str, found: &str, fp: FpMode) -> String {
    let is_close = |(expected, found): (&str, &str)| match (expected.parse::<f64>(), found.parse::<f64>()) {
        (Ok(a), Ok(b)) if fp != FpMode::Exact && expected.contains('.') => (a - b).abs() <= 1e-10 * a.abs().max(1.0),
        _ => expected == found,
    };
    assert_eq!(expected.lines().count(), found.lines().count());
    let mut report = String::new();
    for (expected, found) in expected.lines().zip(found.lines()) {
        if !expected.split(' ').zip(found.split(' ')).all(is_close) {
            writeln!(report, "expected `{expected}`, found `{found}`").unwrap();
        }
    }
    report
}

fn check(name: &str, standard: &str) {
    check_kind(name, standard, Kind::Independence);
}

fn check_kind(name: &str, standard: &str, kind: Kind) {
    check_file(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/rewrites/cases").join(name), standard, kind);
}

fn check_file(source: PathBuf, standard: &str, kind: Kind) {
    let name = source.file_name().unwrap().to_str().unwrap();
    let flags = [format!("-std={standard}"), format!("-I{}", source.parent().unwrap().display())];
    let program = hotloop_ir::lower(&Model::parse(std::slice::from_ref(&source), &flags).unwrap());
    for (fp, compilers) in [(FpMode::Reorder, &COMPILERS[..]), (FpMode::Exact, &COMPILERS[..1])] {
        // Kept, so that a failure can be read.
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{fp:?}"));
        std::fs::create_dir_all(&folder).unwrap();
        let analyzer = Analyzer::new(&program, fp);
        let loops = marked(&program, &analyzer, fp, kind);
        let is_exact = |marked: &Marked| marked.candidates.iter().all(|candidate| candidate.is_exact);
        assert!(fp != FpMode::Exact || loops.iter().all(is_exact));
        if loops.is_empty() {
            assert_eq!(fp, FpMode::Exact);
            continue;
        }
        write_variants(&program, &loops, &folder, name);
        for (c, cpp) in compilers {
            let compiler = if name.ends_with(".c") { c } else { cpp };
            let (original, rewritten) = (folder.join("original"), folder.join(compiler));
            build(compiler, &source, &flags, &original);
            build(compiler, &folder.join(name), &flags, &rewritten);
            for size in SIZES {
                let (expected, _) = run(&original, size, 0);
                for variant in 0..loops.iter().map(|marked| marked.candidates.len()).max().unwrap() {
                    let (found, markers) = run(&rewritten, size, variant);
                    let context = format!("{}, size {size}, variant {variant}", rewritten.display());
                    assert_eq!(differences(&expected, &found, fp), "", "{context}");
                    for (number, marked) in
                        loops.iter().enumerate().filter(|_| fp != FpMode::Exact && size == SIZES[SIZES.len() - 1])
                    {
                        let place = program.files.describe(program[marked.site].span);
                        assert!(markers.contains(&format!("<{number}>")), "{place} fell back: {context}");
                    }
                }
            }
        }
    }
}

#[test]
fn shared_data() {
    check("shared_data.c", "c11");
}

#[test]
fn workspaces() {
    check("workspaces.c", "c11");
}

#[test]
fn lanes() {
    check("lanes.c", "c11");
}

#[test]
fn borders() {
    check("borders.c", "c11");
}

#[test]
fn old_style() {
    check("old_style.c", "gnu89");
}

#[test]
fn classes() {
    check("classes.cpp", "c++17");
}

#[test]
fn edges() {
    check("edges.c", "c11");
}

#[test]
fn the_pitfalls_of_other_tools() {
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pitfalls.c");
    std::fs::write(&source, generated::pitfalls("// shows:")).unwrap();
    check_file(source, "c11", Kind::Both);
}

#[test]
fn affine_nests() {
    check_kind("nests.c", "c11", Kind::Schedules);
}

#[test]
fn affine_nests_in_old_style() {
    check_kind("old_nests.c", "gnu89", Kind::Schedules);
}

#[test]
fn affine_nests_in_classes() {
    check_kind("nests.cpp", "c++17", Kind::Schedules);
}
