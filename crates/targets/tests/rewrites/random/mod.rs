//! Random programs: whatever candidates their loops get must print what the original prints.
//!
//! `HOTLOOP_SEEDS=100..200` runs other seeds than the usual few. A seed also chooses the language and the compiler.
//! `HOTLOOP_SOURCE=file` stands in for the seed's program, so that a failure can be cut down.

mod nests;
mod values;

use std::ops::Range;
use std::path::Path;

use hotloop_analysis::{Analyzer, FpMode};
use hotloop_source::Model;
use hotloop_targets::cpu::{Guidance, candidates};

use crate::{COMPILERS, Marked, SIZES, build, differences, first_line, run, write_variants};

const NESTS: usize = 10;
const SANITIZERS: &str = "-O0 -fsanitize=address,undefined -fno-sanitize-recover=all";

fn seeds() -> Range<u64> {
    let Ok(seeds) = std::env::var("HOTLOOP_SEEDS") else { return 0..3 };
    let (first, end) = seeds.split_once("..").expect("HOTLOOP_SEEDS is a range, such as 7..8");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Returns how many loops had candidates.
fn check(seed: u64) -> usize {
    let given = std::env::var("HOTLOOP_SOURCE").ok();
    let is_cpp = given.as_ref().map_or(seed % 5 == 4, |path| path.ends_with(".cpp"));
    let (name, standard) = if is_cpp { ("random.cpp", "c++17") } else { ("random.c", "c11") };
    // Kept after a failure, so that it can be read.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{seed}"));
    let source = folder.join("source").join(name);
    std::fs::create_dir_all(folder.join("source")).unwrap();
    let text = given.map_or_else(|| nests::program(seed, NESTS, is_cpp), |path| std::fs::read_to_string(path).unwrap());
    std::fs::write(&source, text).unwrap();
    let flags =
        [format!("-std={standard}"), format!("-I{}/tests/rewrites/cases", env!("CARGO_MANIFEST_DIR")), "-w".into()];
    let program = hotloop_ir::lower(&Model::parse(std::slice::from_ref(&source), &flags).unwrap());

    let fp = if seed % 7 == 6 { FpMode::Exact } else { FpMode::Reorder };
    let analyzer = Analyzer::new(&program, fp);
    let guidance =
        Guidance { fp, vector_bytes: 16 << (seed % 3), trip_count: Some(100.0), seconds_per_entry: Some(1e-5) };
    let loops: Vec<Marked> = (program.loop_ids())
        .filter(|site| first_line(&program, *site).contains("// random"))
        .filter_map(|site| {
            Some(Marked { site, candidates: candidates(&analyzer, site, &analyzer.analyze(site), &guidance).ok()? })
        })
        .collect();
    write_variants(&program, &loops, &folder, name);

    let (family, tuning) = [(0, SANITIZERS), (0, "-O2"), (1, "-O2"), (0, "-O0")][seed as usize % 4];
    let (c, cpp) = COMPILERS[family];
    let with = |more: &str| flags.iter().cloned().chain(more.split(' ').map(String::from)).collect::<Vec<_>>();
    let (compiler, original, rewritten) =
        (if is_cpp { cpp } else { c }, folder.join("original"), folder.join("rewritten"));
    build(compiler, &source, &with(if tuning == SANITIZERS { tuning } else { "-O0" }), &original);
    build(compiler, &folder.join(name), &with(tuning), &rewritten);
    for size in SIZES.map(|size| size.min(131)) {
        let (expected, _) = run(&original, size, 0);
        for variant in 0..loops.iter().map(|marked| marked.candidates.len()).max().unwrap_or(0) {
            let (found, _) = run(&rewritten, size, variant);
            let context = format!("{}, size {size}, variant {variant}", rewritten.display());
            assert_eq!(differences(&expected, &found, FpMode::Exact), "", "{context}");
        }
    }
    std::fs::remove_dir_all(folder).unwrap();
    loops.len()
}

#[test]
fn random_nests() {
    let (mut rewritten, mut failed) = (0, Vec::new());
    for seed in seeds() {
        match std::panic::catch_unwind(|| check(seed)) {
            Ok(count) => rewritten += count,
            Err(_) => failed.push(seed),
        }
    }
    println!("{rewritten} loops had candidates");
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    assert!(rewritten * 4 >= seeds().count() * NESTS, "only {rewritten} loops had candidates");
}
