//! The verdicts of loops.

mod annotated;
mod limits;
mod memory;
mod random;
