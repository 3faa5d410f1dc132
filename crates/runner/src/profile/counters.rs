//! Edits that count each loop's entries and iterations, and move no line.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use hotloop_ir::{Counter, LoopId, Node, Program, walk};
use hotloop_source::Edit;

/// Compilers unroll such a loop away and vectorise around it, which a counter could prevent.
const MOST_UNROLLED_TRIPS: i128 = 16;

/// The loops that have a small, constant number of iterations and no loop inside, with that number.
pub fn tiny_loops(program: &Program) -> BTreeMap<LoopId, f64> {
    let mut tiny = BTreeMap::new();
    let mut others = BTreeSet::new();
    for function in &program.functions {
        walk(&function.body, &mut |node| {
            let Some((site, found)) = as_loop(node).and_then(|found| Some((found.site?, found))) else { return };
            let is_innermost = !found.body.iter().any(|stmt| Node::Stmt(stmt).any(&mut |node| as_loop(node).is_some()));
            match found
                .counter()
                .and_then(Counter::constant_trips)
                .filter(|&trips| is_innermost && trips <= MOST_UNROLLED_TRIPS)
            {
                Some(trips) => drop(tiny.insert(site, trips as f64)),
                None => drop(others.insert(site)),
            }
        });
    }
    tiny.retain(|site, _| !others.contains(site));
    tiny
}

fn as_loop(node: Node<'_>) -> Option<&hotloop_ir::Loop> {
    if let Node::Stmt(stmt) = node { stmt.as_loop() } else { None }
}

pub fn edits(program: &Program, tiny: &BTreeMap<LoopId, f64>) -> Vec<Edit> {
    let counted: Vec<LoopId> =
        program.loop_ids().filter(|id| !tiny.contains_key(id) && can_count(program, *id)).collect();
    let holds = |outer: LoopId, inner: LoopId| {
        program[outer].body.contains(program[inner].span) && program[outer].functions == program[inner].functions
    };
    let mut edits = Vec::new();
    for &id in &counted {
        let site = &program[id];
        let is_outermost = !counted.iter().any(|&outer| holds(outer, id));
        let nest = counted.iter().filter(|&&inner| is_outermost && (inner == id || holds(id, inner)));
        let tallies: String = nest.map(|inner| format!("HOTLOOP_TALLY({}) ", inner.0)).collect();
        edits.extend([
            Edit::new(site.span.before(), format!("{{ {tallies}HOTLOOP_ENTRY({}) ", id.0)),
            Edit::new(site.body.before(), format!("{{ HOTLOOP_TRIP({}) ", id.0)),
            Edit::new(site.body.after(), " }"),
            Edit::new(site.span.after(), " }"),
        ]);
    }
    edits
}

fn can_count(program: &Program, id: LoopId) -> bool {
    let site = &program[id];
    let has_pragma = |other: &hotloop_ir::LoopSite| other.may_have_openmp || !other.pragmas.is_empty();
    let body_has_pragma =
        program.loops.iter().any(|inner| inner.span.before() == site.body.before() && has_pragma(inner));
    let is_constexpr = site.functions.iter().map(|function| program[*function].span).any(|function| {
        let head = program.files.text(function).split_str("{").next().unwrap_or_default();
        head.contains_str("constexpr") || head.contains_str("consteval")
    });
    site.frozen.is_none() && !site.functions.is_empty() && !has_pragma(site) && !body_has_pragma && !is_constexpr
}
