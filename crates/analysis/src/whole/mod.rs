//! Facts that need the whole program: where pointers point, what is read later, what calls do.

mod added;
mod constants;
mod counts;
mod environment;
mod extents;
mod fresh;
mod later;
mod lifetimes;
mod liveness;
mod members;
mod pointers;
mod purity;
mod sizes;
#[cfg(test)]
mod tests;
mod usage;
mod views;

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, OnceLock};

use hotloop_ir::{Expr, FieldId, FunctionId, LoopId, Place, Program, Region, VarId};
use hotloop_source::Span;

use added::Added;
use constants::Constants;
use pointers::Pointers;
pub use pointers::{
    Action, ActionKind, Activation, Content, Data, Member, Objects, Reach, Role, Shape, holds_pointers,
};
use sizes::Size;
use usage::Usage;

pub(crate) use usage::base;

pub struct WholeProgram<'p> {
    pub program: &'p Program,
    usage: Usage<'p>,
    pointers: Pointers<'p>,
    /// By the pointer, and whether it is known to be set.
    sizes: Mutex<HashMap<(Expr, bool), Option<Size>>>,
    /// The loops of a function after which a variable may be read by name.
    live_after: Mutex<HashMap<(FunctionId, VarId), HashSet<LoopId>>>,
    purities: OnceLock<Vec<Purity>>,
    exposed_fields: OnceLock<HashSet<FieldId>>,
    reads_errno: OnceLock<bool>,
    uses_fp_environment: OnceLock<bool>,
}

/// What a function does, with its callees, to memory that outlives the call.
#[derive(Clone, Debug, PartialEq)]
pub enum Purity {
    /// Reads nothing but its arguments' values and constants.
    Const,
    /// May read any memory, and writes none.
    ReadOnly,
    /// With the statement to blame.
    Impure(crate::Remark),
}

impl<'p> WholeProgram<'p> {
    pub fn new(program: &'p Program) -> WholeProgram<'p> {
        let usage = Usage::new(program);
        let pointers = Pointers::new(&usage);
        let (sizes, live_after, purities, exposed_fields, reads_errno, uses_fp_environment) = Default::default();
        WholeProgram {
            program,
            usage,
            pointers,
            sizes,
            live_after,
            purities,
            exposed_fields,
            reads_errno,
            uses_fp_environment,
        }
    }

    /// Whether two pointers can lead into one variable, allocation or vector's storage. They may be made of the
    /// program's variables and the region's, with any subscripts. Where there is no `main`, external functions and
    /// variables are taken to be used by unknown code.
    pub fn may_share_object(&self, region: &Region, a: &Expr, b: &Expr) -> bool {
        self.pointers.may_share_object(region, a, b)
    }

    /// What a pointer, which is made likewise, may lead into.
    pub fn objects_behind(&self, region: &Region, pointer: &Expr) -> Objects {
        self.pointers.objects_behind(region, pointer)
    }

    /// Whether types allow that `place` is, or is in, one of the elements that `pointer` leads to.
    pub fn may_be_element(&self, place: &Place, pointer: &Expr) -> bool {
        views::may_be_element(self, place, pointer)
    }

    /// What the statements of every function do to objects.
    pub fn activations(&self) -> Vec<Activation<'p>> {
        self.pointers.activations(&self.usage)
    }

    /// Whether code that is not among the sources may use their external names.
    pub fn is_open(&self) -> bool {
        self.usage.is_open
    }

    /// Whether the word is anywhere in the user's files, even where the typed form is opaque.
    pub fn has_word(&self, word: &str) -> bool {
        self.usage.words.contains(word.as_bytes())
    }

    /// Whether the pointers in the array that `table` points into each come straight from an allocation of their own,
    /// so that different slots lead to different objects.
    pub fn holds_distinct_allocations(&self, region: &Region, table: &Expr) -> bool {
        fresh::holds_distinct_allocations(self, region, table)
    }

    /// Whether anything can reach `var` other than by its name.
    pub fn is_address_taken(&self, var: VarId) -> bool {
        self.usage.var(var).is_none_or(|found| found.is_address_taken || self.usage.is_named_unseen(var))
    }

    /// Whether any statement writes `var` by its name.
    pub fn is_assigned(&self, var: VarId) -> bool {
        self.usage.var(var).is_none_or(|found| !found.writes.is_empty())
    }

    /// Whether only statements of its own function can use `var`, and only by its name.
    pub fn is_unshared(&self, var: VarId) -> bool {
        !self.is_address_taken(var) && self.usage.var(var).is_some_and(|found| !found.is_shared)
    }

    /// Whether the value that `var` has when the region's loop ends may be read.
    pub fn is_live_after(&self, region: &Region, var: VarId) -> bool {
        liveness::is_live_after(self, region, var)
    }

    /// Whether what `pointer` leads into may be read anywhere but inside the region's loop.
    pub fn is_read_elsewhere(&self, region: &Region, pointer: &Expr) -> bool {
        self.pointers.is_read_elsewhere(region, pointer)
    }

    /// The data that `roots` lead to, each with what it is to the statements of `function` within `span`.
    pub fn data_after(&self, function: FunctionId, span: Span, roots: &[VarId]) -> Data {
        pointers::data_after(self, function, span, roots)
    }

    /// The value of an integer variable that is sure to hold one constant whenever the region's loop runs.
    pub fn constant(&self, region: &Region, var: VarId) -> Option<i128> {
        Constants::new(self, Some(&Added::new(region))).var(var)
    }

    /// The number of elements, as a `long` valid just before the loop, of the allocation that `pointer` is sure to
    /// point at the start of.
    pub fn allocated_count(&self, region: &Region, pointer: &Expr) -> Option<Expr> {
        counts::allocated_count(self, region, pointer)
    }

    /// For calls that a region could not inline, such as recursive ones.
    pub fn purity(&self, function: FunctionId) -> Purity {
        self.purities.get_or_init(|| purity::purities(self))[function.0 as usize].clone()
    }

    /// Whether the program may read an `errno` that a math function set.
    pub fn reads_errno(&self) -> bool {
        *self.reads_errno.get_or_init(|| environment::reads_errno(&self.usage))
    }

    /// Whether the program reads floating-point flags, enables traps or sets the rounding mode.
    pub fn uses_fp_environment(&self) -> bool {
        *self.uses_fp_environment.get_or_init(|| environment::uses_fp_environment(&self.usage))
    }

    /// Whether the statements that name `var` are all that can change it.
    fn is_only_written_by_name(&self, var: VarId) -> bool {
        !self.usage.is_named_unseen(var) && !self.pointers.is_written_by_address(var)
    }
}
