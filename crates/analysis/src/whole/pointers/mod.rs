//! Where pointers point: inclusion-based, field-sensitive, and context-sensitive as far as a budget allows.

mod activations;
mod build;
mod cloning;
mod data;
mod graph;
mod library;
mod objects;
mod query;
mod uses;

use std::collections::{HashMap, HashSet};

use hotloop_ir::{FunctionId, LoopId, Place, Stmt, Type, VarId};
use hotloop_source::Span;

pub use activations::{Action, ActionKind, Activation};
pub use cloning::callees_first;
pub use data::{Content, Data, Member, Reach, Shape, data_after};
pub use graph::holds_pointers;
use graph::{Graph, ObjectId, PartId, SetId};
pub use objects::Objects;
pub use uses::Role;

use super::usage::Site;

/// A function, as some of its calls run it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Context(u32);

/// A loop that is running, and the one that it or its function's call is in.
struct Nest {
    context: Context,
    site: LoopId,
    outer: Option<usize>,
}

struct Access {
    pointer: SetId,
    is_write: bool,
    /// The statement names the variable.
    is_by_name: bool,
    nest: Option<usize>,
}

/// One thing that a statement does.
#[derive(Clone, Copy)]
enum Step {
    /// By its position in `accesses`.
    Access(usize),
    Call(Context),
}

pub struct Pointers<'p> {
    graph: Graph<'p>,
    contexts: HashMap<FunctionId, Vec<Context>>,
    /// Shared variables have no context.
    vars: HashMap<VarId, HashMap<Option<Context>, PartId>>,
    /// The keys of `vars`, by where they are declared.
    declared_at: HashMap<Span, Vec<VarId>>,
    allocations: HashMap<Option<Span>, Vec<PartId>>,
    nests: Vec<Nest>,
    accesses: Vec<Access>,
    accesses_of: HashMap<ObjectId, Vec<usize>>,
    /// In the order of the statements.
    steps: HashMap<Context, Vec<(&'p Stmt, Step)>>,
    /// What a statement frees, or allocates for the rest of the call.
    releases: HashMap<Context, Vec<(&'p Stmt, SetId)>>,
    /// Those of the accesses that have one, by their positions.
    places: HashMap<usize, &'p Place>,
    /// The accesses to the elements of vectors that only change hands.
    swapped: HashSet<usize>,
    /// The types that `memcpy` copies, perhaps in part.
    byte_copied: Vec<Type>,
    /// Where pointers are stored, with the statement unless it copies them in bulk.
    stores: Vec<(SetId, Option<Site<'p>>)>,
}
