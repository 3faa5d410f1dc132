//! How often loops are entered, and how many iterations they run.

use std::collections::BTreeMap;

use hotloop_analysis::constant_trip_count;
use hotloop_runner::Bench;
use hotloop_source::{NodeId, Span};
use serde::Serialize;

use crate::guard::{begin_statement, guard};
use crate::target::{Target, site_at};
use crate::trial::Trial;
use crate::wraps::Wraps;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TripCount {
    #[serde(skip)]
    pub node: NodeId,
    #[serde(skip)]
    pub span: Span,
    pub place: String,
    pub entries: u64,
    /// The times that its body began.
    pub total: u64,
    /// Of one entry. `None` if there was none, like `most` and `mean`.
    pub least: Option<u64>,
    pub most: Option<u64>,
    pub mean: Option<f64>,
    /// What the source fixes for every input.
    pub constant: Option<u64>,
    /// Why a loop under a target could not be counted, which leaves its counts at zero.
    pub uncounted: Option<String>,
}

/// Each loop that is or is written in one of `targets`, in source order, from one run.
pub fn trip_counts(bench: &Bench, targets: &[NodeId]) -> Result<Vec<TripCount>> {
    let model = bench.model;
    let targets: Vec<Target> = targets.iter().map(|&node| Target::new(model, node)).collect::<Result<_>>()?;
    let mut loops = BTreeMap::new();
    for target in &targets {
        for node in model.descendants(target.node).filter(|&node| model[node].kind.is_loop()) {
            let is_listed = |span: &Span| node == target.node || site_at(bench.program, *span).is_some();
            if let Some(span) = model[node].span.filter(is_listed) {
                loops.entry(span).or_insert(node);
            }
        }
    }

    let mut wraps = Wraps::default();
    let mut counts = Vec::new();
    for (index, (&span, &node)) in loops.iter().enumerate() {
        let counted = Target::new(model, node).and_then(|repeated| {
            guard(&repeated, &format!("HOTLOOP_LOOP({index})"), &mut wraps)?;
            begin_statement(model, repeated.body, &format!("HOTLOOP_TRIP({index})"), &mut wraps);
            Ok(())
        });
        let uncounted = match counted {
            Ok(()) => None,
            Err(Error::Unmeasurable { reason, .. }) if targets.iter().all(|target| target.span != span) => Some(reason),
            Err(error) => return Err(error),
        };
        let constant = site_at(bench.program, span).and_then(|site| constant_trip_count(bench.program, site));
        let (place, least, most, mean) = (model.files().describe(span), None, None, None);
        counts.push(TripCount { node, span, place, entries: 0, total: 0, least, most, mean, constant, uncounted });
    }
    if counts.is_empty() {
        return Ok(counts);
    }

    let runtime = format!("#define LOOPS {}\n{}", counts.len(), include_str!("runtime/trips.c"));
    let trial = Trial { edits: wraps.into_edits(), runtime, keeps_openmp: false, slowdown: 20 };
    let report = trial.run(bench).map_err(|error| targets.iter().fold(error, |error, target| target.blame(error)))?;
    for (count, [entries, total, least, most]) in counts.iter_mut().zip(report.rows("loop")) {
        if entries > 0 {
            (count.entries, count.total, count.least, count.most) = (entries, total, Some(least), Some(most));
            count.mean = Some(total as f64 / entries as f64);
        }
    }
    Ok(counts)
}
