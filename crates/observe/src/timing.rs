//! The wall time inside a loop or a function.

use hotloop_runner::Bench;
use hotloop_source::{NodeId, NodeKind};
use serde::Serialize;

use crate::Result;
use crate::guard::{guard, loop_directives};
use crate::target::Target;
use crate::trial::Trial;
use crate::wraps::Wraps;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct KernelTime {
    /// While at least one thread was inside.
    pub seconds: f64,
    /// Recursive ones too. A team that shares a loop's iterations makes one.
    pub calls: u64,
    /// Of the same run, from start to exit.
    pub program_seconds: f64,
}

pub fn kernel_time(bench: &Bench, target: NodeId) -> Result<KernelTime> {
    let target = Target::new(bench.model, target)?;
    if let Some(outer) = collapsed_into(&target) {
        return Err(target.refusal(format!("OpenMP merges it with the loop at {outer}; measure that one")));
    }
    let directive = loop_directives(bench.model, target.span).next();
    let is_shared_by_team = directive.is_some_and(|pragma| pragma.words().nth(1) == Some("for"));
    let mut wraps = Wraps::default();
    guard(&target, &format!("HOTLOOP_TIMER({})", u8::from(is_shared_by_team)), &mut wraps)?;
    let runtime = include_str!("runtime/timer.c").into();
    let trial = Trial { edits: wraps.into_edits(), runtime, keeps_openmp: true, slowdown: 4 };
    let report = trial.run(bench).map_err(|error| target.blame(error))?;
    let [nanoseconds, calls] = report.row("time")?;
    Ok(KernelTime { seconds: nanoseconds as f64 * 1e-9, calls, program_seconds: report.elapsed.as_secs_f64() })
}

/// The place of the loop whose `collapse` or `ordered` clause takes in the target.
fn collapsed_into(target: &Target) -> Option<String> {
    let model = target.model;
    let has_openmp = model.has_openmp();
    let around = model.ancestors(target.node).take_while(|&outer| model[outer].kind != NodeKind::Function);
    let loops = around.filter(|&outer| model[outer].kind.is_loop()).filter_map(|outer| model[outer].span);
    let (_, outer) = loops.enumerate().filter(|_| has_openmp && target.is_loop()).find(|&(between, outer)| {
        loop_directives(model, outer).any(|pragma| {
            let text = pragma.text.replace(' ', "");
            let depth = |clause| text.split_once(clause)?.1.split_once(')')?.0.parse::<usize>().ok();
            ["collapse(", "ordered("].into_iter().filter_map(depth).any(|depth| depth > between + 1)
        })
    })?;
    Some(model.files().describe(outer))
}
