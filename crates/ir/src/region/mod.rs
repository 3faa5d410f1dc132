//! One loop with its callees: the form that analyses and targets share.

use crate::{Expr, ExprKind, FunctionId, Loop, LoopId, Node, Place, Program, StmtKind, Storage, Type, Var, VarId};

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

    /// What a variable that lowering made before the loop still equals, as the length of `double a[n]` equals `n`.
    pub(crate) fn copied_from(&self, id: VarId) -> Option<Expr> {
        let (mut values, mut changed) = (Vec::new(), Vec::new());
        crate::walk(&self.program[self.function].body, &mut |node| match node {
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::Assign(place, value) if place.as_var() == Some(id) => values.push(value),
                StmtKind::Assign(place, _) => changed.extend(place.root_var()),
                StmtKind::Call(call) => changed.extend(call.result.as_ref().and_then(Place::root_var)),
                StmtKind::Loop(inner) => changed.extend(inner.counter().map(|counter| counter.var)),
                StmtKind::Opaque { mentions, .. } => changed.extend(mentions),
                _ => {}
            },
            Node::Expr(Expr { kind: ExprKind::Address(place), .. }) => changed.extend(place.root_var()),
            _ => {}
        });
        let is_fixed = |var: VarId| {
            self.var(var).is_const || (self.var(var).storage == Storage::Parameter && !changed.contains(&var))
        };
        let varies = &mut |node| matches!(node, Node::Place(place) if !place.as_var().is_some_and(is_fixed));
        match values[..] {
            [value] if !changed.contains(&id) && !Node::Expr(value).any(varies) => Some(value.clone()),
            _ => None,
        }
    }

    pub fn place(&self, id: VarId) -> Place {
        Place::var(id, self.var(id).ty.clone())
    }

    pub fn read(&self, id: VarId) -> Expr {
        self.place(id).load()
    }
}
