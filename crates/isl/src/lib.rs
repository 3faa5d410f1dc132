//! A thin safe wrapper over the integer set library: one module for each of its types.

#![allow(unsafe_code)]

mod constraint;
mod context;
mod ffi;
mod set;
mod value;

pub use constraint::Constraint;
pub use context::{Context, Error};
pub use set::Set;
