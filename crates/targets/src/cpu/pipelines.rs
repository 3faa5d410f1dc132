//! The rewrite worth measuring for a serial loop whose inner loops may follow each other in blocks.

use hotloop_analysis::Analyzer;
use hotloop_ir::LoopId;
use hotloop_transform::{Knobs, refuse_fixed_text};

use super::candidate::{Candidate, Guidance, Writer};

/// A step shorter than this does not pay for the wait between two threads.
const LEAST_STEP_SECONDS: f64 = 2e-6;

pub fn pipeline<'p>(analyzer: &Analyzer<'p>, site: LoopId, guidance: &Guidance) -> Option<Candidate<'p>> {
    let step = guidance.seconds_per_entry.zip(guidance.trip_count).map(|(seconds, trips)| seconds / trips.max(1.0));
    if guidance.machine.threads < 2 || step.is_some_and(|seconds| seconds < LEAST_STEP_SECONDS) {
        return None;
    }
    refuse_fixed_text(&analyzer.whole.program[site]).ok()?;
    let writer = Writer::Pipeline(analyzer.pipeline(site)?.into());
    let plain = writer.render(&Knobs::default()).ok()?;
    Some(Candidate::new("threads+pipeline".into(), writer, plain))
}
