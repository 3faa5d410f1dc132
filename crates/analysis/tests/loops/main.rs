//! The verdicts of loops.

mod annotated;
mod random;
