//! Arithmetic intensity from the source alone.

use hotloop_analysis::{work_of_call, work_of_iteration};
use hotloop_ir::{FunctionId, Program};
use hotloop_source::{Model, NodeId, with_deep_stack};
use serde::Serialize;

use crate::Result;
use crate::target::{Target, site_at};

/// A default for the iterations of an inner loop whose trip count is no constant.
pub const ASSUMED_TRIPS: u64 = 100;

/// For one iteration of a loop, or one call of a function.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StaticIntensity {
    pub flops: f64,
    pub math_calls: f64,
    /// Of every load and store as written.
    pub bytes: f64,
    /// `flops / bytes`; `None` without bytes.
    pub intensity: Option<f64>,
    pub assumed_trips: u64,
    /// The places of the inner loops that were taken to run `assumed_trips` times.
    pub assumed_loops: Vec<String>,
    /// The calls and constructs whose work is left out.
    pub unseen: Vec<String>,
    /// Always `estimated`.
    pub evidence: &'static str,
}

/// Runs nothing. `program` is the lowered `model`.
pub fn static_intensity(
    model: &Model,
    program: &Program,
    target: NodeId,
    assumed_trips: u64,
) -> Result<StaticIntensity> {
    let target = Target::new(model, target)?;
    let work = with_deep_stack(|| {
        if target.is_loop() {
            return work_of_iteration(program, site_at(program, target.span)?, assumed_trips as f64);
        }
        let spans: Vec<_> = target.copies().into_iter().filter_map(|copy| model[copy].span).collect();
        let functions = (0..program.functions.len() as u32).map(FunctionId);
        let copies: Vec<FunctionId> = functions.filter(|&id| spans.contains(&program[id].span)).collect();
        (!copies.is_empty()).then(|| work_of_call(program, &copies, assumed_trips as f64))
    });
    let work = work.ok_or_else(|| match target.copies().is_empty() {
        true => target.refusal("its template is never instantiated"),
        false => target.refusal("the analysis does not model it"),
    })?;
    let bytes = work.bytes_read + work.bytes_written;
    Ok(StaticIntensity {
        flops: work.flops,
        math_calls: work.math_calls,
        bytes,
        intensity: (bytes > 0.0).then(|| work.flops / bytes),
        assumed_trips,
        assumed_loops: work.assumed_loops.iter().map(|&site| program.files.describe(program[site].span)).collect(),
        unseen: work.unseen.into_iter().collect(),
        evidence: "estimated",
    })
}
