//! Multi-core CPUs with vector units, through OpenMP.

mod candidate;
mod independent;
mod pipelines;
pub mod project;
mod schedules;

pub use candidate::{Candidate, Guidance, Rewrite};
pub use hotloop_poly::Machine;
pub use hotloop_transform::Knobs;
pub use independent::candidates;
pub use pipelines::pipeline;
pub use schedules::{Schedules, best_guess, schedules, scop_of, with_schedules};
