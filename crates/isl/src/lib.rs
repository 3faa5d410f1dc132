//! A thin safe wrapper over the integer set library: one module for each of its types.

#![allow(unsafe_code)]

mod context;
mod ffi;
mod set;

pub use context::{Context, Error};
pub use set::{Constraint, Set};
