//! Rewrites that a user asks for by name. Each keeps the user's own text where it can, and checks its legality.
//!
//! A rewrite returns edits. The statements that it rearranges are replaced whole, by one edit, so that any other
//! edit inside them, which the legality check has not seen, overlaps it.

mod accumulation;
mod copies;
mod dependences;
mod distribute;
mod fuse;
mod header;
mod interchange;
mod licensed;
mod macros;
mod outline;
mod parallelize;
mod precision;
mod sheet;
mod target;
mod tile;
mod unroll;
mod uses;
mod written;

pub use accumulation::remove_array_accumulation;
pub use dependences::{CommonLoop, Dependence, DependenceKind, Direction, dependences};
pub use distribute::distribute;
pub use fuse::fuse;
pub use interchange::interchange;
pub use outline::loop_to_function;
pub use parallelize::parallelize;
pub use precision::{single_precision_functions, single_precision_literals};
pub use tile::tile;
pub use unroll::unroll;

use hotloop_analysis::{Analyzer, FpMode};
use hotloop_ir::{LoopId, Program};
use hotloop_source::{Edit, Model, NodeId};

/// One version of a program.
#[derive(Clone, Copy)]
pub struct Subject<'s, 'p> {
    pub model: &'p Model,
    pub analyzer: &'s Analyzer<'p>,
    pub fp: FpMode,
}

/// Its text is the whole message for the user, and starts with a place.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// The rewrite would, or might, change what the program computes.
    #[error("{0}")]
    Illegal(String),
    /// The code does not have the shape that the rewrite works on.
    #[error("{0}")]
    Unsuitable(String),
}

pub type Rewritten = Result<Vec<Edit>, Refusal>;

impl<'p> Subject<'_, 'p> {
    pub fn program(&self) -> &'p Program {
        self.analyzer.whole.program
    }

    /// The loop that `node` is.
    pub fn site(&self, node: NodeId) -> Option<LoopId> {
        let span = self.model[node].span.filter(|_| self.model[node].kind.is_loop())?;
        self.program().loop_ids().find(|&id| self.program()[id].span == span)
    }
}
