//! Where a run's time goes, loop by loop.

use std::collections::BTreeMap;
use std::time::Duration;

use hotloop_ir::{LoopId, Program};

use crate::{Builder, Compiler, Result, Sandbox, Tree};

#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// Of the whole run.
    pub elapsed: Duration,
    /// The loops that were seen to run.
    pub loops: BTreeMap<LoopId, LoopProfile>,
}

#[derive(Clone, Debug, Default)]
pub struct LoopProfile {
    /// Of the run's processor time, inner loops and callees included.
    pub share: f64,
    /// `None` for a loop too small to count without slowing the program.
    pub entries: Option<u64>,
    /// Iterations for each entry, on average.
    pub trip_count: Option<f64>,
    /// `share`, split by the nearest loop around it, in its own function or a caller. `None` stands for no loop.
    pub under: BTreeMap<Option<LoopId>, f64>,
}

impl Profile {
    /// The loops entered directly under `parent`, or under no loop, with their shares there, the largest first.
    pub fn children(&self, parent: Option<LoopId>) -> Vec<(LoopId, f64)> {
        let mut children: Vec<(LoopId, f64)> =
            self.loops.iter().filter_map(|(id, facts)| Some((*id, *facts.under.get(&parent)?))).collect();
        children.sort_by(|a, b| b.1.total_cmp(&a.1));
        children
    }
}

/// Builds `tree`, which has no edits, with the profiler and runs it. A crash, a failure and a run too short to sample
/// are errors.
pub fn profile(
    _program: &Program,
    _tree: &Tree,
    _compiler: &Compiler,
    _builder: &Builder,
    _sandbox: &Sandbox,
    _limit: Duration,
) -> Result<Profile> {
    todo!()
}
