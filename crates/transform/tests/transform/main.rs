//! Generated C, built and run with both compilers.

mod functions;
mod guard;
mod math;
mod scratch;
mod support;
