//! Multi-core CPUs with vector units, through OpenMP.

mod candidates;

pub use candidates::*;
