//! Effects, dependences, reductions, private data, footprints and guards. No I/O.

mod dependence;
mod facts;
mod loops;
pub mod whole;

pub use dependence::*;
pub use facts::*;
pub use loops::Analyzer;
