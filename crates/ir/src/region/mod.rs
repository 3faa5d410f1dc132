//! One loop with its callees: the form that analyses and targets share.

use crate::{Expr, FunctionId, Loop, LoopId, Place, Program, Type, Var, VarId};

/// A loop in which calls are inlined, references and `this` are replaced by what they refer to, and records and
/// short arrays declared inside are split into scalars, each as far as possible.
#[derive(Clone, Debug)]
pub struct Region<'p> {
    pub program: &'p Program,
    pub site: LoopId,
    /// Which of the site's functions it was taken from.
    pub function: FunctionId,
    /// An `Exit` whose block is not inside it, or a `Return`, leaves the loop early.
    pub root: Loop,
    /// The variables that the region adds. Their ids follow the program's.
    added: Vec<Var>,
}

impl<'p> Region<'p> {
    /// `None` if lowering left the loop out of `function`, inside an opaque statement.
    pub fn close(program: &'p Program, site: LoopId, function: FunctionId) -> Option<Region<'p>> {
        let mut root = None;
        crate::walk(&program[function].body, &mut |node| {
            if let crate::Node::Stmt(stmt) = node {
                root = root.or(stmt.as_loop().filter(|found| found.site == Some(site)));
            }
        });
        Some(Region { program, site, function, root: root?.clone(), added: Vec::new() })
    }

    pub fn var(&self, id: VarId) -> &Var {
        let index = id.0 as usize;
        self.program.vars.get(index).unwrap_or_else(|| &self.added[index - self.program.vars.len()])
    }

    pub fn add_var(&mut self, var: Var) -> VarId {
        self.added.push(var);
        VarId((self.program.vars.len() + self.added.len() - 1) as u32)
    }

    /// A new variable, printed as `name` or as near to it as is free.
    pub fn temporary(&mut self, name: impl Into<String>, ty: Type) -> VarId {
        self.add_var(Var::temporary(name, ty))
    }

    pub fn place(&self, id: VarId) -> Place {
        Place::var(id, self.var(id).ty.clone())
    }

    pub fn read(&self, id: VarId) -> Expr {
        self.place(id).load()
    }
}
