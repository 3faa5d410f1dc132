//! Dependences as data.

use hotloop_analysis::FpMode;
use hotloop_transform::rewrite::{Dependence, dependences};

use crate::programs::{Dialect, program, with_loops};

fn of(body: &str) -> Vec<Dependence> {
    with_loops(&program(body), Dialect::C99, FpMode::Reorder, |subject, loops| dependences(subject, loops[0]))
}

/// Each as its kind, variable and levels, where the carrier's has a `!`. `?` is uncertain, and `+` a reduction.
#[track_caller]
fn check(body: &str, expected: &[&str]) {
    let summary = |found: &Dependence| {
        let levels = found.levels.iter().map(|level| {
            let gap = level.distance.map_or(level.direction.symbol().into(), |distance| distance.to_string());
            format!(" {gap}{}", if level.span == found.carrier { "!" } else { "" })
        });
        let marks = [if found.is_certain { "" } else { "?" }, if found.is_reduction { "+" } else { "" }].concat();
        format!("{}{marks} {}{}", found.kind.name(), found.variable, levels.collect::<String>())
    };
    assert_eq!(of(body).iter().map(summary).collect::<Vec<_>>(), expected);
}

#[test]
fn distances_and_directions() {
    let nest = "for (int i = 1; i < n; i++) for (int j = 1; j < m; j++)";
    check(&format!("{nest} A[i][j] = A[i - 1][j + 1] + A[i][j + 3];"), &["flow A 1! -1", "anti A 0 3!"]);
    check(&format!("{nest} x[j] = A[i][j];"), &["output x <! 0"]);
    check("for (int i = n; i > 3; i -= 2) x[i] = x[i + 4];", &["flow x 2!"]);
    check("for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) p[i * m + j] = p[i * m + j + m];", &["anti p 1! 0"]);
}

#[test]
fn privates_and_counters_are_left_out() {
    check(
        "int i, j; unsigned t; for (i = 0; i < n; i++) for (j = 0; j < m; j++) { t = x[j]; A[i][j] = t; } s = t;",
        &[],
    );
}

#[test]
fn reductions_and_doubts() {
    check("for (int i = 0; i < n; i++) total += d[i];", &["flow+ total <!", "anti+ total <!", "output+ total <!"]);
    check("for (int i = 0; i < n; i++) x[order[i]] = i;", &["output? x <!"]);
    check("for (int i = 0; i < n; i++) p[i] = r[i] + q[i];", &["flow? p <!", "anti? p <!"]);
    check("for (int i = 0; i < n; i++) printf(\"%u\", x[i]);", &["unknown printf <!"]);
    check("for (int i = 0; i < n; i++) x[i] = depth(i);", &["unknown? depth"]);
}

#[test]
fn the_text_stands_alone() {
    assert_eq!(
        of("for (int i = 1; i < n; i++)\n x[i] = x[i - 1];")[0].text,
        "Flow dependence on `x`: `x[i]` is written at k.c:47, then `x[i - 1]` is read at k.c:47, with distance (1) in (i)."
    );
}
