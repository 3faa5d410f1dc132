//! What the compilers say about vectorising.

use std::path::{Path, PathBuf};

use crate::{Family, paths};

/// Asks for the remarks, and changes no code.
pub fn flag(family: Family) -> &'static str {
    match family {
        Family::Gcc => "-fopt-info-vec-optimized",
        Family::Clang => "-Rpass=loop-vectorize",
    }
}

/// The file and line of each loop that was vectorised.
pub fn vectorised_loops(log: &str) -> Vec<(PathBuf, u32)> {
    let place = |line: &str| {
        let (place, _) =
            line.split_once(": optimized: loop vectorized").or_else(|| line.split_once(": remark: vectorized "))?;
        let mut parts = place.rsplitn(3, ':').skip(1);
        let number = parts.next()?.parse().ok()?;
        Some((paths::resolve(Path::new(""), Path::new(parts.next()?)), number))
    };
    log.lines().filter_map(place).collect()
}

/// The log without its remarks.
pub fn without_remarks(log: &str) -> String {
    let lines = log.lines().filter(|line| !line.contains(": optimized: ") && !line.contains(": remark: "));
    lines.collect::<Vec<_>>().join("\n")
}
