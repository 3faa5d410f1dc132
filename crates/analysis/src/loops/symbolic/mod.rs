//! Integers and addresses as polynomials, and what can be told about them where they are used.

mod bounds;
mod cond;
mod emit;
mod poly;
mod scopes;
mod solver;
mod symbols;
mod system;

pub use bounds::Side;
pub use cond::Cond;
pub use emit::long;
pub use poly::{Atom, Poly};
pub use scopes::{Level, LoopShape, ScopeId};
pub use solver::Solver;
pub use symbols::{LONG_RANGE, Meaning, Range, Symbol, Symbols, range_of};
pub use system::System;
