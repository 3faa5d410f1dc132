//! One loop with its callees: the form that analyses and targets share.

mod inline;
mod surroundings;

use std::sync::Arc;

use surroundings::Surroundings;
pub(crate) use surroundings::copied_from;

use crate::{
    Expr, FunctionId, Label, Loop, LoopForm, LoopId, Place, Program, Stmt, StmtKind, Type, Var, VarId, simplify,
};

/// A loop in which calls are inlined, references and `this` are replaced by what they refer to, and records and
/// short arrays declared inside are split into scalars, each as far as possible.
#[derive(Clone, Debug)]
pub struct Region<'p> {
    pub program: &'p Program,
    pub site: LoopId,
    /// Which of the site's functions it was taken from.
    pub function: FunctionId,
    /// What the loop's text does before `root` starts, as `k = 0` in `for (i = 0, k = 0; ...)`. Mostly empty. Code that
    /// replaces the loop's text starts with these statements, in a block of its own.
    pub prelude: Vec<Stmt>,
    /// An `Exit` whose block is not inside it, or a `Return`, leaves the loop early.
    pub root: Loop,
    /// The variables that the region adds. Their ids follow the program's.
    added: Vec<Var>,
    next_label: u32,
    surroundings: Arc<Surroundings>,
}

impl<'p> Region<'p> {
    /// `None` if lowering left the loop out of `function`, inside an opaque statement.
    pub fn close(program: &'p Program, site: LoopId, function: FunctionId) -> Option<Region<'p>> {
        let (before, text) = locate(program, site, &program[function].body)?;
        let (prelude, root) = take_apart(site, text.to_vec())?;
        let surroundings = Arc::new(Surroundings::of(program, function));
        let next_label = surroundings.free_label;
        let mut region = Region { program, site, function, prelude, root, added: Vec::new(), next_label, surroundings };

        let mut body = text.to_vec();
        inline::inline_calls(&mut region, &mut body);
        simplify::simplify(&mut region, &mut body);
        if let Some((prelude, mut root)) = take_apart(site, body) {
            if prelude.is_empty() && program[site].form != LoopForm::Do {
                simplify::count_while(&region, before, &mut root);
            }
            (region.prelude, region.root) = (prelude, root);
        }
        Some(region)
    }

    pub fn var(&self, id: VarId) -> &Var {
        let index = id.0 as usize;
        self.program.vars.get(index).unwrap_or_else(|| &self.added[index - self.program.vars.len()])
    }

    pub fn add_var(&mut self, var: Var) -> VarId {
        let id = self.next_var();
        self.added.push(var);
        id
    }

    pub(crate) fn next_var(&self) -> VarId {
        VarId((self.program.vars.len() + self.added.len()) as u32)
    }

    /// A new variable, printed as `name` or as near to it as is free.
    pub fn temporary(&mut self, name: impl Into<String>, ty: Type) -> VarId {
        self.add_var(Var::temporary(name, ty))
    }

    /// A label that neither the region nor its function has.
    pub fn label(&mut self) -> Label {
        self.next_label += 1;
        Label(self.next_label - 1)
    }

    pub fn place(&self, id: VarId) -> Place {
        Place::var(id, self.var(id).ty.clone())
    }

    pub fn read(&self, id: VarId) -> Expr {
        self.place(id).load()
    }

    /// The prelude and the root: what the loop's text does.
    pub fn stmts(&self) -> Vec<Stmt> {
        self.prelude.iter().cloned().chain([Stmt::new(StmtKind::Loop(Box::new(self.root.clone())))]).collect()
    }

    /// It is a local variable of the loop's function whose address is never taken.
    pub(crate) fn is_unexposed(&self, var: VarId) -> bool {
        self.surroundings.unexposed.contains(&var)
    }

    /// The variables that a call may use by way of a lambda.
    pub(crate) fn captured(&self) -> impl Iterator<Item = &VarId> {
        self.surroundings.captured.iter()
    }
}

/// The statements that the text of a loop was lowered to, after those that come before them in their list.
fn locate<'p>(program: &Program, site: LoopId, body: &'p [Stmt]) -> Option<(&'p [Stmt], &'p [Stmt])> {
    if let Some(at) = body.iter().position(|stmt| is_loop(site, stmt)) {
        let is_inside = |stmt: &&Stmt| stmt.origin.span.is_some_and(|span| program[site].span.contains(span));
        let own =
            if program[site].frozen.is_some() { 0 } else { body[..at].iter().rev().take_while(is_inside).count() };
        return Some((&body[..at - own], &body[at - own..=at]));
    }
    body.iter().find_map(|stmt| match &stmt.kind {
        StmtKind::If(_, then, otherwise) => locate(program, site, then).or_else(|| locate(program, site, otherwise)),
        StmtKind::Loop(inner) => locate(program, site, &inner.body),
        StmtKind::Block(_, inner) => locate(program, site, inner),
        _ => None,
    })
}

/// Whether `stmt` is the loop, with or without the block of its `break`.
fn is_loop(site: LoopId, stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Block(_, inner) => matches!(&inner[..], [only] if only.as_loop().is_some() && is_loop(site, only)),
        _ => stmt.as_loop().is_some_and(|found| found.site == Some(site)),
    }
}

fn take_apart(site: LoopId, mut body: Vec<Stmt>) -> Option<(Vec<Stmt>, Loop)> {
    match body.pop().filter(|last| is_loop(site, last))?.kind {
        StmtKind::Block(_, inner) => Some((body, take_apart(site, inner)?.1)),
        StmtKind::Loop(root) => Some((body, *root)),
        _ => None,
    }
}
