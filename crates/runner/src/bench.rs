//! One version of a program, with all that it takes to build and run it.

use std::time::Duration;

use hotloop_ir::Program;
use hotloop_source::Model;

use crate::{Builder, Recipe, Sandbox};

#[derive(Clone)]
pub struct Bench<'b> {
    pub model: &'b Model,
    pub program: &'b Program,
    /// Its tree is that of `program`, with no edits.
    pub recipe: Recipe<'b>,
    pub builder: &'b Builder,
    pub sandbox: &'b Sandbox,
    /// For one run without instrumentation.
    pub limit: Duration,
}
