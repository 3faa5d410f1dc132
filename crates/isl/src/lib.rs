//! A thin safe wrapper over the integer set library: one module for each of its types.

#![allow(unsafe_code)]

mod ast;
mod constraint;
mod context;
mod ffi;
mod schedule;
mod set;
mod value;

pub use ast::{Ast, AstExpr, Operator};
pub use constraint::Constraint;
pub use context::{Context, Error};
pub use schedule::{Fusion, Problem, Row, Schedule};
pub use set::Set;
