//! The verdicts of loops.

mod annotated;
