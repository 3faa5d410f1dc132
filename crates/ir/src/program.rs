//! A whole program: its functions, variables, records and the places where its loops stand.

use std::collections::HashMap;
use std::ops::Index;

pub use hotloop_source::Language;
use hotloop_source::{FileId, Files, Pragma, Span};

use crate::{Expr, Field, FieldId, Record, RecordId, Stmt, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VarId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnitId(pub u32);

/// All translation units, linked: an external function, variable or record appears once.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub files: Files,
    pub units: Vec<Unit>,
    pub records: Vec<Record>,
    pub vars: Vec<Var>,
    /// One for each definition, and for each instantiation of a template.
    pub functions: Vec<Function>,
    /// One for each loop as written, in source order.
    pub loops: Vec<LoopSite>,
    /// The model's, and those behind an `#if` that another compiler or `-fopenmp` may turn on.
    pub pragmas: Vec<Pragma>,
    /// Those for the vendors' FPGA compilers that no `#if` leaves out, with their macros expanded.
    pub hls_pragmas: Vec<Pragma>,
    /// The initialisers of static variables, but for those of arrays of numbers.
    pub startup: Vec<Stmt>,
    /// The initialisers of the small static arrays of numbers that are `const`.
    pub tables: HashMap<VarId, Vec<Stmt>>,
    /// The size that a parameter is written with, as in `double a[64]`. Nothing holds a caller to it.
    pub declared_bytes: HashMap<VarId, u64>,
    /// It uses a function or variable that the user's files declare and no source defines.
    pub is_partial: bool,
    /// The flags leave C's rule in force that objects of different types do not overlap.
    pub strict_aliasing: bool,
    /// The flags define signed overflow, as `-fwrapv` does.
    pub signed_wraps: bool,
    /// It is for a machine whose pointers have 32 bits. A `long` of that machine is an `int` here.
    pub has_short_pointers: bool,
    /// What the names of code that is generated among its own start with.
    pub prefix: hotloop_source::Prefix,
    pub(crate) lookups: crate::region::Lookups,
}

#[derive(Clone, Debug)]
pub struct Unit {
    pub main_file: FileId,
    /// Every user's file that it includes, itself too.
    pub files: Vec<FileId>,
    pub language: Language,
    /// They come before the flags that all units share.
    pub own_flags: Vec<String>,
    /// Every macro defined in it, the system's too, whose names generated code must avoid.
    pub macros: std::collections::HashSet<String>,
}

#[derive(Clone, Debug)]
pub struct Var {
    /// Unqualified. For a temporary, a hint.
    pub name: String,
    /// The namespaces and classes around a static variable, as `sim::Grid::`.
    pub qualifier: String,
    pub ty: Type,
    pub storage: Storage,
    pub span: Option<Span>,
    /// Where its name is in scope, for a local variable or a parameter.
    pub scope: Option<Span>,
    /// A reference, whose `ty` is a pointer.
    pub is_reference: bool,
    pub is_const: bool,
    pub is_restrict: bool,
    pub disguise: Option<crate::Disguise>,
    /// The value of a `const` or `constexpr` scalar whose initialiser is a constant.
    pub constant: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Local,
    /// `this` is a parameter of that name.
    Parameter,
    /// Made by lowering or by a rewrite, so that the user's source has no name for it.
    Temporary,
    /// A global, a static member or a static local. `is_external` if code outside the sources could name it.
    Static {
        is_external: bool,
    },
    ThreadLocal,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Unqualified.
    pub name: String,
    /// The namespaces and classes around it, as `sim::Grid::`.
    pub qualifier: String,
    pub kind: FunctionKind,
    pub params: Vec<VarId>,
    /// A reference is returned as a pointer.
    pub result: Type,
    pub body: Vec<Stmt>,
    pub span: Span,
    /// The start of the file-level declaration that holds it, before which `#include` lines may go.
    pub top_level: Span,
    /// The first unit that defines it.
    pub unit: UnitId,
    pub is_external: bool,
    /// It may be called where no `Call` shows it: through its address, virtually, or by a library's template.
    pub has_hidden_callers: bool,
    /// The user asserted that it writes nothing, with this pragma.
    pub asserted_pure: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Free,
    /// Also constructors, destructors and static methods.
    Method(RecordId),
    /// Its body names the variables of the function around it directly, as it captures them.
    Lambda(FunctionId),
}

/// A loop in the user's source.
#[derive(Clone, Debug)]
pub struct LoopSite {
    /// The whole statement, with its last `;` or `}`.
    pub span: Span,
    /// The body, likewise.
    pub body: Span,
    pub form: LoopForm,
    /// A `for`'s first clause with its `;`, when that does more than start the counter. Its statements stand before the
    /// `Loop`, so whatever replaces `span` must begin with this text, and leave it out of any copy of the loop.
    pub setup: Option<Span>,
    /// The functions in whose bodies it is: several for a template, none for one that is never instantiated.
    pub functions: Vec<FunctionId>,
    /// Why its text can't be replaced or copied, as a clause: "it is written inside a macro".
    pub frozen: Option<String>,
    /// It is in, holds, or is the subject of the user's own OpenMP directive.
    pub has_openmp: bool,
    /// Likewise, or of one that an `#if` leaves out.
    pub may_have_openmp: bool,
    /// Other pragmas that apply to it, such as `GCC unroll`, which must stay next to it.
    pub pragmas: Vec<Span>,
    /// `#pragma hotloop parallel`
    pub asserted_parallel: Option<Span>,
    pub asserted_extents: Vec<AssertedExtent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopForm {
    /// `is_canonical` if OpenMP takes its header as written.
    For {
        is_canonical: bool,
    },
    RangeFor,
    While,
    Do,
}

/// `#pragma hotloop extent(pointer[start:count])`
#[derive(Clone, Debug)]
pub struct AssertedExtent {
    pub pointer: Expr,
    pub start: Expr,
    pub count: Expr,
    pub span: Span,
}

impl Var {
    pub fn temporary(name: impl Into<String>, ty: Type) -> Var {
        Var {
            name: name.into(),
            qualifier: String::new(),
            ty,
            storage: Storage::Temporary,
            span: None,
            scope: None,
            is_reference: false,
            is_const: false,
            is_restrict: false,
            disguise: None,
            constant: None,
        }
    }
}

impl Program {
    pub fn loop_ids(&self) -> impl Iterator<Item = LoopId> + use<> {
        (0..self.loops.len() as u32).map(LoopId)
    }

    /// In bytes; `None` where it is not a constant.
    pub fn size_of(&self, ty: &Type) -> Option<u64> {
        match ty {
            Type::Void => None,
            Type::Bool => Some(1),
            Type::Int(int) => Some(u64::from(int.bits() / 8)),
            Type::Float(crate::FloatType::Float) => Some(4),
            Type::Pointer(_) if self.has_short_pointers => Some(4),
            Type::Vector(_) if self.has_short_pointers => Some(12),
            Type::Float(crate::FloatType::Double) | Type::Pointer(_) => Some(8),
            Type::Float(crate::FloatType::LongDouble) => Some(16),
            Type::Array(array) => {
                self.size_of(&array.element)?.checked_mul(array.length.as_ref()?.as_int()?.try_into().ok()?)
            }
            Type::Record(record) => Some(self[*record].size),
            Type::Vector(_) => Some(24),
            Type::Opaque(opaque) => opaque.size,
        }
    }
}

macro_rules! index_by {
    ($($id:ty => $list:ident: $item:ty),*) => {$(
        impl Index<$id> for Program {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0 as usize]
            }
        }
    )*};
}

index_by!(VarId => vars: Var, FunctionId => functions: Function, LoopId => loops: LoopSite);
index_by!(RecordId => records: Record, UnitId => units: Unit);

impl Index<FieldId> for Program {
    type Output = Field;

    fn index(&self, id: FieldId) -> &Field {
        &self[id.record].fields[id.index as usize]
    }
}
