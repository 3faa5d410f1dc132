//! Run-time guards as C.

use hotloop_analysis::Guard;
use hotloop_ir::print::{Printer, Unprintable};

/// The code that tests a proof's guards.
pub struct GuardCode {
    /// Lines in the form of [`Printer::stmts`], to run first, in a block of their own with the loop. Often empty.
    pub setup: String,
    /// A C expression.
    pub condition: String,
    /// It calls functions of `hotloop_guard.h`.
    pub needs_header: bool,
}

/// Tests `guards` in order, and only if the C expression `precondition` holds.
pub fn print(_printer: &mut Printer, _precondition: &str, _guards: &[Guard]) -> Result<GuardCode, Unprintable> {
    todo!()
}
