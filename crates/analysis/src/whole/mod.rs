//! Facts that need the whole program: where pointers point, what is read later, what calls do.

use hotloop_ir::{Expr, FunctionId, Program, Region, VarId};

pub struct WholeProgram<'p> {
    pub program: &'p Program,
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
        WholeProgram { program }
    }

    /// Whether two pointers can lead into one variable, allocation or vector's storage. They may be made of the
    /// program's variables and the region's, with any subscripts. Where there is no `main`, external functions and
    /// variables are taken to be used by unknown code.
    pub fn may_share_object(&self, _region: &Region, _a: &Expr, _b: &Expr) -> bool {
        true
    }

    /// Whether the pointers in the array that `table` points into each come straight from an allocation of their own,
    /// so that different slots lead to different objects.
    pub fn holds_distinct_allocations(&self, _region: &Region, _table: &Expr) -> bool {
        false
    }

    /// Whether anything can reach `var` other than by its name.
    pub fn is_address_taken(&self, _var: VarId) -> bool {
        true
    }

    /// Whether the value that `var` has when the region's loop ends may be read.
    pub fn is_live_after(&self, _region: &Region, _var: VarId) -> bool {
        true
    }

    /// Whether what `pointer` leads into may be read anywhere but inside the region's loop.
    pub fn is_read_elsewhere(&self, _region: &Region, _pointer: &Expr) -> bool {
        true
    }

    /// The value of an integer variable that is sure to hold one constant whenever the region's loop runs.
    pub fn constant(&self, _region: &Region, _var: VarId) -> Option<i128> {
        None
    }

    /// The number of elements, as a `long` valid just before the loop, of the allocation that `pointer` is sure to
    /// point at the start of.
    pub fn allocated_count(&self, _region: &Region, _pointer: &Expr) -> Option<Expr> {
        None
    }

    /// For calls that a region could not inline, such as recursive ones.
    pub fn purity(&self, _function: FunctionId) -> Purity {
        Purity::Impure(crate::Remark { span: self.program[_function].span, text: "it may have effects".into() })
    }

    /// Whether the program may read an `errno` that a math function set.
    pub fn reads_errno(&self) -> bool {
        false
    }

    /// Whether the program reads floating-point flags, enables traps or sets the rounding mode.
    pub fn uses_fp_environment(&self) -> bool {
        false
    }
}
