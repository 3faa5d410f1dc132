//! Generated C, built and run with both compilers.

mod guard;
mod math;
mod scratch;
mod support;
