//! Random programs: whatever candidates their loops get must print what the original prints.
//!
//! `HOTLOOP_SEEDS=100..200` runs other seeds than the usual few. A seed also chooses the language and the compiler.
//! `HOTLOOP_SOURCE=file` stands in for the seed's program, so that a failure can be cut down.

mod schedules;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use hotloop_analysis::{Analyzer, FpMode};
use hotloop_ir::LoopId;
use hotloop_source::Model;
use hotloop_targets::cpu::{Candidate, Guidance, Machine, candidates};

use crate::generated::{batch, for_seeds, nests, standalone};
use crate::{
    COMPILERS, Marked, both_kinds, build, differences, first_line, first_schedules, guidance, run, write_variants,
};

const NESTS: usize = 10;
pub const SANITIZERS: &str = "-O0 -fsanitize=address,undefined -fno-sanitize-recover=all";
const RACES: &str = "-O0 -fsanitize=thread";
/// By seed: the index of a compiler, and its flags.
const BUILDS: [(usize, &str); 6] = [(0, SANITIZERS), (1, RACES), (0, "-O2"), (1, RACES), (0, SANITIZERS), (1, "-O2")];
/// Of a nest that has no candidates as a whole.
const MOST_INNER_LOOPS: usize = 2;

/// A program, and where the candidates of its marked loops come from.
struct Trial {
    name: &'static str,
    text: String,
    is_cpp: bool,
    fp: FpMode,
    candidates: for<'p> fn(&Analyzer<'p>, LoopId, u64) -> Option<Vec<Candidate<'p>>>,
}

/// Those builds run on large sizes, where threads for each entry of an inner loop would take too long.
fn is_optimised(seed: u64) -> bool {
    BUILDS[seed as usize % BUILDS.len()].1 == "-O2"
}

/// The marked loop if it has candidates, or else the outermost loops in its text that do.
fn rewritten<'p>(analyzer: &Analyzer<'p>, nest: LoopId, seed: u64, trial: &Trial) -> Vec<Marked<'p>> {
    let (program, mut chosen) = (analyzer.whole.program, Vec::<Marked>::new());
    let takes_inner = !is_optimised(seed);
    let holds = |outer: LoopId, inner: LoopId| program[outer].span.contains(program[inner].span);
    let mut sites: Vec<LoopId> = program.loop_ids().filter(|site| holds(nest, *site)).collect();
    sites.sort_by_key(|site| program[*site].span.start);
    for site in sites {
        if (site == nest || (takes_inner && chosen.len() < MOST_INNER_LOOPS))
            && !chosen.iter().any(|outer| holds(outer.site, site))
        {
            chosen.extend((trial.candidates)(analyzer, site, seed).map(|candidates| Marked { site, candidates }));
        }
    }
    chosen
}

/// Returns how many nests took a rewritten path.
fn check(seed: u64, mut trial: Trial) -> usize {
    if let Ok(path) = std::env::var("HOTLOOP_SOURCE") {
        (trial.is_cpp, trial.text) = (path.ends_with(".cpp"), std::fs::read_to_string(path).unwrap());
    }
    let is_cpp = trial.is_cpp;
    let (name, standard) = if is_cpp { ("random.cpp", "c++17") } else { ("random.c", "c11") };
    // Kept after a failure, so that it can be read.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}-{seed}", trial.name));
    let source = folder.join("source").join(name);
    std::fs::create_dir_all(folder.join("source")).unwrap();
    std::fs::write(&source, standalone(&trial.text)).unwrap();
    let flags = [format!("-std={standard}"), "-w".into()];
    let program = hotloop_ir::lower(&Model::parse(std::slice::from_ref(&source), &flags).unwrap());

    let analyzer = Analyzer::new(&program, trial.fp);
    let nests = program.loop_ids().filter(|site| first_line(&program, *site).contains("// random"));
    let (nests, loops): (Vec<LoopId>, Vec<Marked>) =
        nests.flat_map(|nest| rewritten(&analyzer, nest, seed, &trial).into_iter().map(move |it| (nest, it))).unzip();
    write_variants(&program, &loops, &folder, name);

    let (family, tuning) = BUILDS[seed as usize % BUILDS.len()];
    let (c, cpp) = COMPILERS[family];
    let with = |more: &str| flags.iter().cloned().chain(more.split(' ').map(String::from)).collect::<Vec<_>>();
    let (compiler, original, rewritten) =
        (if is_cpp { cpp } else { c }, folder.join("original"), folder.join("rewritten"));
    build(compiler, &source, &with(SANITIZERS), &original);
    build(compiler, &folder.join(name), &with(tuning), &rewritten);
    let mut ran = BTreeSet::new();
    let large: &[u32] = if is_optimised(seed) { &[32, 75, 131] } else { &[23] };
    for &size in [0, 1, 2, 9].iter().chain(if batch(NESTS) > NESTS { large.get(1..2).unwrap_or(large) } else { large })
    {
        let (expected, _) = run(&original, size, 0);
        for variant in 0..loops.iter().map(|marked| marked.candidates.len()).max().unwrap_or(0) {
            let (found, markers) = run(&rewritten, size, variant);
            let context = format!("{}, size {size}, variant {variant}", rewritten.display());
            assert_eq!(differences(&expected, &found, FpMode::Exact), "", "{context}");
            ran.extend(markers.split(['<', '>']).filter_map(|number| Some(nests[number.parse::<usize>().ok()?])));
        }
    }
    std::fs::remove_dir_all(folder).unwrap();
    ran.len()
}

/// On average, at least `least` nests of each program must take a rewritten path.
fn check_seeds(usual: Range<u64>, least: usize, trial: fn(u64) -> Trial) {
    for_seeds(usual, least, |seed| check(seed, trial(seed)));
}

fn fp_mode(seed: u64) -> FpMode {
    if seed % 7 == 6 { FpMode::Exact } else { FpMode::Reorder }
}

#[test]
fn random_nests() {
    check_seeds(0..3, NESTS.div_ceil(4), |seed| Trial {
        name: "random",
        text: nests::program(seed, batch(NESTS), seed % 5 == 4),
        is_cpp: seed % 5 == 4,
        fp: fp_mode(seed),
        candidates: |analyzer, site, seed| {
            let machine = Machine::new(2, 16 << (seed % 3), [32 << 10, 512 << 10]);
            let guidance = Guidance { machine, ..guidance(fp_mode(seed)) };
            if batch(NESTS) <= NESTS {
                return both_kinds(analyzer, site, &guidance).ok();
            }
            // A large batch spends its time on more nests, with two candidates for each.
            let mut dice = fastrand::Rng::with_seed(seed << 16 | u64::from(site.0));
            let independent = || candidates(analyzer, site, &analyzer.analyze(site), &guidance).ok();
            let scheduled = || first_schedules(analyzer, site, &guidance).ok().filter(|all| !all.is_empty());
            let all =
                if dice.u8(..4) == 0 { scheduled().or_else(independent) } else { independent().or_else(scheduled) };
            Some(dice.choose_multiple(all?, 2))
        },
    });
}

/// With all candidates of a written program, built with `flags`.
fn check_written(name: &'static str, text: &str, flags: &str) -> usize {
    let trial = Trial {
        name,
        text: text.into(),
        is_cpp: false,
        fp: FpMode::Reorder,
        candidates: |analyzer, site, _| both_kinds(analyzer, site, &guidance(FpMode::Reorder)).ok(),
    };
    check(BUILDS.iter().position(|build| build.1 == flags).unwrap() as u64, trial)
}

#[test]
fn an_inner_loops_cursor_stays_private() {
    assert_eq!(check_written("cursors", include_str!("../cases/cursors.c"), RACES), 1);
}

#[test]
fn small_types_stay_free_of_undefined_behaviour() {
    assert_eq!(check_written("small_types", include_str!("../cases/small_types.c"), SANITIZERS), 4);
}

#[test]
fn the_build_for_races_finds_one_and_knows_barriers() {
    let folder = tempfile::tempdir().unwrap();
    let (source, executable) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rewrites/cases/race.c"), folder.path().join("race"));
    build(COMPILERS[1].0, &source, &RACES.split(' ').map(String::from).collect::<Vec<_>>(), &executable);
    assert_eq!(run(&executable, 0, 0).0, "3\n");
    let failure = std::panic::catch_unwind(|| run(&executable, 4, 0)).unwrap_err();
    assert!(failure.downcast_ref::<String>().unwrap().contains("data race"));
}
