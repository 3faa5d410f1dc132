//! Programs and loop regions as one small typed form: conversions explicit, C++ lowered, the unknown opaque.
//!
//! Expressions have no effects, control flow is structured, and every node points back at its source.

pub mod closed;
mod divisions;
mod dump;
mod expr;
mod lower;
mod math;
pub mod print;
mod program;
mod region;
pub mod simplify;
mod stmt;
mod types;
mod visit;

pub use expr::*;
pub use lower::{Tree, lower, lower_text, math_named};
pub use math::*;
pub use program::*;
pub use region::*;
pub use stmt::*;
pub use types::*;
pub use visit::*;
