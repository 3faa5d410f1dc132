//! The typed form as C or C++ that is valid where a region's loop stands.

use std::collections::BTreeSet;

use crate::{Expr, FieldId, Place, Program, Region, Stmt, Type, VarId};

/// Why something can't be written at the loop, as a clause: "`table` is static in another file".
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unprintable(pub String);

/// What printed code needs beside itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// System headers, as `math.h`.
    pub headers: BTreeSet<&'static str>,
    /// Fields that are not public, each reached through a method that must be added to its class.
    pub accessors: BTreeSet<FieldId>,
    /// Calls printed as `hl_exp`, `hl_expf` and so on, by their C names.
    pub vector_math: BTreeSet<String>,
}

pub struct Printer<'r> {
    region: &'r Region<'r>,
    needs: Needs,
}

impl<'r> Printer<'r> {
    pub fn new(region: &'r Region<'r>) -> Printer<'r> {
        Printer { region, needs: Needs::default() }
    }

    /// Prints calls of the math functions with these C names as `hl_NAME`.
    pub fn use_vector_math(&mut self, _names: &'static [&'static str]) {
        todo!()
    }

    /// The name that `var` is printed by. One that is declared in printed code gets a name that hides nothing in use.
    pub fn name(&mut self, _var: VarId) -> Result<String, Unprintable> {
        todo!()
    }

    /// A name like `hint` that is free at the loop, for code that is written as text.
    pub fn fresh_name(&mut self, _hint: &str) -> String {
        todo!()
    }

    pub fn expr(&mut self, _expr: &Expr) -> Result<String, Unprintable> {
        todo!()
    }

    pub fn place(&mut self, _place: &Place) -> Result<String, Unprintable> {
        todo!()
    }

    /// `double (*name)[4]`; with an empty name, the type alone.
    pub fn declarator(&mut self, _ty: &Type, _name: &str) -> Result<String, Unprintable> {
        todo!()
    }

    /// Lines that end in `\n`, with one leading tab for each level of nesting. In a `Verbatim` line, a
    /// [`placeholder`] becomes its variable's name.
    pub fn stmts(&mut self, _body: &[Stmt]) -> Result<String, Unprintable> {
        todo!("{:?}", self.region.site)
    }

    pub fn finish(self) -> Needs {
        self.needs
    }
}

/// Stands for the name of `var` in a `Verbatim` line.
pub fn placeholder(var: VarId) -> String {
    format!("\u{1}{}\u{1}", var.0)
}

/// The edit that adds to a class the method through which printed code reaches `field`.
pub fn accessor(_program: &Program, _field: FieldId) -> hotloop_source::Edit {
    todo!()
}

/// `expr` as C for a message, whether or not it is valid at the loop.
pub fn describe(_region: &Region, _expr: &Expr) -> String {
    todo!()
}
