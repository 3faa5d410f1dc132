//! How long the rest of the CPU tasks will take, by the original's time.

use std::time::Duration;

use super::Session;
use super::tune::{TIMING_SHARE, refining_time};
use crate::Event;

/// The work that takes time, in its order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Step {
    Profile,
    Reference,
    Tuning,
    Check,
    Timing,
}

impl Session<'_> {
    /// Tells the user how long it takes from the start of `next`.
    pub(super) fn forecast(&self, next: Step) {
        let Some(original) = &self.original else { return };
        let (build, run, budget) = (original.build_time, original.outcome.elapsed, self.time_left());
        let run_whole = self.hot.iter().filter(|hot| hot.needs_whole_check());
        let whole_loops = Duration::from_secs_f64(run_whole.flat_map(|hot| hot.heat?.seconds_per_entry()).sum());
        let faster = self.expected_part();
        let refining = refining_time(run) * self.lab.compilers.len() as u32;
        let steps = [
            (Step::Profile, build + run),
            (Step::Reference, build + whole_loops + if self.is_long() { Duration::ZERO } else { run }),
            (Step::Tuning, 4 * build + budget.mul_f64(1.0 - TIMING_SHARE).min(refining) + whole_loops.mul_f64(faster)),
            (Step::Check, 2 * build + run.mul_f64(faster)),
            (Step::Timing, budget.mul_f64(TIMING_SHARE).min(run.mul_f64(3.0 * (1.0 + faster)))),
        ];
        let left = steps.iter().filter(|(step, _)| *step >= next).map(|(_, time)| *time).sum();
        (self.listener)(Event::TimeLeft(Some(left)));
    }

    /// The part of the original's time that a design should take. Until it is tuned, a loop is taken to halve.
    fn expected_part(&self) -> f64 {
        let saving = |(index, hot): (usize, &super::HotLoop)| {
            let speedup = self.tunings.first().map_or(Some(2.0), |it| Some(it.searches[index].best(false)?.speedup))?;
            Some(hot.heat.filter(|_| hot.rival.is_none())?.share * (1.0 - speedup.max(1.0).recip()))
        };
        let saved = if self.is_profiled { self.hot.iter().enumerate().filter_map(saving).sum() } else { 0.5 };
        (1.0 - saved).clamp(0.0, 1.0)
    }
}
