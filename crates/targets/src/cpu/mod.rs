//! Multi-core CPUs with vector units, through OpenMP.

mod candidates;
pub mod project;

pub use candidates::*;
