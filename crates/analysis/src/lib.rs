//! Effects, dependences, reductions, private data, footprints and guards. No I/O.

mod dependence;
mod device;
mod facts;
mod intensity;
mod loops;
mod trips;
mod types;
pub mod whole;

pub use dependence::*;
pub use device::{is_exact_everywhere, unlike_on_a_device};
pub use facts::*;
pub use intensity::{Work, flops_of_math, work_of_call, work_of_iteration};
pub use loops::{Analyzer, assigned_in, early_exit};
pub use trips::constant_trip_count;
