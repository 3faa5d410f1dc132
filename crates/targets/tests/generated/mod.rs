//! The random programs that the tests of the CPU's rewrites and of GPU designs share. Their loops are marked `// random`.

pub mod affine;
pub mod nests;
mod values;

use std::ops::Range;
use std::panic::RefUnwindSafe;

/// The loops that other tools get wrong, each with `mark` at the end of its line.
pub fn pitfalls(mark: &str) -> String {
    include_str!("../pitfalls.c").replace("// everywhere", mark)
}

/// With the text of its header in the place of the directive.
pub fn standalone(text: &str) -> String {
    text.replace("#include \"random.h\"", include_str!("../rewrites/cases/random.h"))
        .replace("#include \"affine.h\"", include_str!("../rewrites/cases/affine.h"))
}

/// How many nests go in one program. `HOTLOOP_NESTS` stands in for `usual`, as a long run compiles less in large batches.
pub fn batch(usual: usize) -> usize {
    std::env::var("HOTLOOP_NESTS").map_or(usual, |count| count.parse().expect("HOTLOOP_NESTS is a number"))
}

/// `check` returns how many loops ran rewritten, which must be `least` on average. `HOTLOOP_SEEDS` stands in for `usual`.
pub fn for_seeds(usual: Range<u64>, least: usize, check: impl Fn(u64) -> usize + RefUnwindSafe) {
    let seeds = hotloop_random::seeds(usual);
    let (mut rewritten, mut failed) = (0, Vec::new());
    for seed in seeds.clone() {
        match std::panic::catch_unwind(|| check(seed)) {
            Ok(count) => {
                println!("seed {seed}: {count} ran rewritten");
                rewritten += count;
            }
            Err(_) => failed.push(seed),
        }
    }
    println!("{rewritten} loops ran rewritten");
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    assert!(rewritten >= seeds.count() * least, "only {rewritten} loops ran rewritten");
}
