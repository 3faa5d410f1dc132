//! Rewrites that take work out of loops, or make it cheaper, before any of it is spread over lanes.

mod hoist;
mod powers;
mod promote;
mod reciprocal;
mod reuse;
mod select;
mod unroll;

pub use hoist::{hoist_from, hoist_invariants, may_fault, may_fault_in};
pub use powers::expand_powers;
pub use promote::{promote_accumulators, promote_shared};
pub use reciprocal::use_reciprocals;
pub use reuse::reuse_loads;
pub use select::select_values;
pub use unroll::unroll_short_loops;
