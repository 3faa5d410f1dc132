//! One loop with its callees: the form that analyses and targets share.

mod inline;
mod lookups;
mod surroundings;

use std::sync::Arc;

use hotloop_source::Span;
pub use inline::replace_returns;
pub(crate) use lookups::Lookups;
use surroundings::Surroundings;
pub(crate) use surroundings::copied_from;

use crate::{
    Expr, FunctionId, Label, Loop, LoopId, LoopSite, Place, Program, Stmt, StmtKind, Storage, Type, Var, VarId,
    simplify,
};

/// A loop in which calls are inlined, references and `this` are replaced by what they refer to, and records and
/// short arrays declared inside are split into scalars, each as far as possible.
#[derive(Clone, Debug)]
pub struct Region<'p> {
    pub program: &'p Program,
    /// For a whole function, none of the program's.
    pub site: LoopId,
    /// The text that it stands for, where its code is printed.
    pub span: Span,
    /// Which of the site's functions it was taken from.
    pub function: FunctionId,
    /// The text of the site's `setup` as a `Verbatim` line, which must run before `root` and declares variables that
    /// `root` may use. Empty if there is none, or if `root` has taken it in so that running it makes no difference.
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
        let (before, last) = program.locate(site, function)?;
        let root = as_loop(site, last)?.clone();
        let surroundings = program.surroundings(function);
        let (prelude, added, next_label) = (Vec::new(), Vec::new(), surroundings.free_label);
        let span = program[site].span;
        let mut region = Region { program, site, span, function, prelude, root, added, next_label, surroundings };

        if let Some(setup) = program[site].setup {
            let is_inside = |stmt: &&Stmt| stmt.origin.span.is_some_and(|span| program[site].span.contains(span));
            let own = &before[before.len() - before.iter().rev().take_while(is_inside).count()..];
            if !own.is_empty() && region.close_root(own.iter().chain([last]).cloned().collect()) {
                return Some(region);
            }
            region.prelude.push(Stmt::verbatim(program.files.text(setup).to_string()));
        }
        region.close_root(vec![last.clone()]);
        let mut root = region.root.clone();
        simplify::copy_start(&region, before, &mut root);
        Some(Region { root, ..region })
    }

    /// An empty loop at the only site of a program that has no variables of its own.
    pub(crate) fn detached(program: &'p Program, added: Vec<Var>, next_label: u32) -> Region<'p> {
        let root = Loop { site: None, header: crate::Header::While(Expr::truth(false)), body: Vec::new() };
        let (site, function, prelude, surroundings) = (LoopId(0), FunctionId(0), Vec::new(), Arc::default());
        Region { program, site, span: program[site].span, function, prelude, root, added, next_label, surroundings }
    }

    /// A whole function, whose statements are the root's body as they were lowered. It is for closing and printing:
    /// the analyses of loops can't take it.
    pub fn of_function(program: &'p Program, function: FunctionId) -> Region<'p> {
        let header = crate::Header::While(Expr::truth(true));
        let root = Loop { site: None, header, body: program[function].body.clone() };
        let surroundings = program.surroundings(function);
        let (site, span, next_label) = (LoopId(u32::MAX), program[function].span, surroundings.free_label);
        Region { program, site, span, function, prelude: Vec::new(), root, added: Vec::new(), next_label, surroundings }
    }

    /// The user's loop, unless this is a whole function.
    pub fn written(&self) -> Option<&'p LoopSite> {
        self.program.loops.get(self.site.0 as usize)
    }

    /// Inlines far larger callees than [`Region::close`] does, for a device that can't call.
    pub fn inline_all(&mut self, body: &mut Vec<Stmt>) {
        inline::inline_all(self, body);
    }

    pub(crate) fn into_added(self) -> (Vec<Var>, u32) {
        (self.added, self.next_label)
    }

    /// The loop as it was lowered, before calls were inlined.
    pub fn as_lowered(&self) -> Option<&'p Loop> {
        as_loop(self.site, self.program.locate(self.site, self.function)?.1)
    }

    /// The same header around other lowered statements of the function.
    pub fn with_body(&self, body: Vec<Stmt>) -> Option<Region<'p>> {
        let root = Loop { site: Some(self.site), header: self.as_lowered()?.header.clone(), body };
        let mut region = self.clone();
        region.close_root(vec![Stmt::new(StmtKind::Loop(Box::new(root)))]).then_some(region)
    }

    /// Takes `body` for the root if it comes down to just the loop.
    fn close_root(&mut self, mut body: Vec<Stmt>) -> bool {
        inline::inline_calls(self, &mut body);
        simplify::simplify(self, &mut body);
        let [only] = &body[..] else { return false };
        as_loop(self.site, only).map(|root| self.root = root.clone()).is_some()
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

    /// What a variable that lowering made still equals, as the length of `double a[n]` equals `n`.
    pub fn unnamed_value(&self, id: VarId) -> Option<&'p Expr> {
        self.program.vars.get(id.0 as usize).filter(|var| var.storage == Storage::Temporary)?;
        copied_from(self.program, self.function, id)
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

fn as_loop(site: LoopId, stmt: &Stmt) -> Option<&Loop> {
    loop_in(stmt).filter(|found| found.site == Some(site))
}

/// The loop that `stmt` is, with or without the block of its `break`.
fn loop_in(stmt: &Stmt) -> Option<&Loop> {
    match &stmt.kind {
        StmtKind::Block(_, inner) if inner.len() == 1 => inner[0].as_loop(),
        _ => stmt.as_loop(),
    }
}
