//! A proved loop on its way to faster code: what each rewrite needs to know, kept true as the code changes.

mod certain;
mod facts;
mod privates;
mod scopes;
mod stability;

use std::collections::BTreeMap;

use hotloop_analysis::Independence;
use hotloop_ir::{Counter, Expr, ExprKind, Loop, NodeMut, Place, Region, Stmt, StmtKind, Type, Var, VarId};
use hotloop_poly::Allocation;

pub use certain::{certain, evaluate};
pub use facts::{Facts, Key, Nest, key};
pub use privates::{flag_stores, forget_sites, privatise};
pub use scopes::narrow_scopes;
pub use stability::{Stability, shape};

use crate::dataflow::{bodies_mut, each_stmt};
use crate::make;

#[derive(Clone)]
pub struct Kernel<'p> {
    /// For its variables. The code under rewrite is kept apart from it.
    pub region: Region<'p>,
    /// Of the loops whose iterations are independent.
    pub facts: BTreeMap<Key, Facts>,
    /// The counter of the top-level loop that threads share.
    pub shared_counter: VarId,
    /// What the code relies on beyond the proof's guards; tested after them, in order.
    pub assumptions: Vec<Expr>,
    pub allocations: Vec<Allocation>,
    /// What each thread runs before and after its share of the shared loop.
    pub thread_setup: Vec<Stmt>,
    pub thread_finish: Vec<Stmt>,
    /// `None` leaves it to OpenMP.
    pub thread_count: Option<u32>,
    /// The shared loop is itself a vector loop.
    pub is_shared_simd: bool,
    /// What was done, as phrases.
    pub steps: Vec<String>,
    /// Rewrites may change how results are rounded.
    pub may_round: bool,
    /// Results keep their bits.
    pub is_exact: bool,
    pub stability: Stability,
    /// The values of the variables that were bound before the nest.
    bound: BTreeMap<VarId, Expr>,
}

impl<'p> Kernel<'p> {
    pub fn new(nest: &Nest<'p>) -> Kernel<'p> {
        let Independence { region, .. } = &nest.proof;
        Kernel {
            region: region.clone(),
            facts: nest.facts.clone(),
            shared_counter: nest.counter.var,
            assumptions: Vec::new(),
            allocations: Vec::new(),
            thread_setup: Vec::new(),
            thread_finish: Vec::new(),
            thread_count: None,
            is_shared_simd: false,
            steps: nest.is_interchanged.then(|| "loops interchanged".into()).into_iter().collect(),
            may_round: false,
            is_exact: true,
            stability: nest.stability.clone(),
            bound: BTreeMap::new(),
        }
    }

    pub fn did(&mut self, step: impl Into<String>) {
        let step = step.into();
        if !self.steps.contains(&step) {
            self.steps.push(step);
        }
    }

    pub fn facts_of(&self, repeated: &Loop) -> Option<&Facts> {
        self.facts.get(&key(repeated)?)
    }

    pub fn shared_facts(&self) -> Facts {
        self.facts.get(&(self.region.site, self.shared_counter)).cloned().unwrap_or_default()
    }

    pub fn is_shared(&self, repeated: &Loop) -> bool {
        repeated.site == Some(self.region.site) && repeated.counter().is_some_and(|it| it.var == self.shared_counter)
    }

    pub fn name(&self, var: VarId) -> &str {
        &self.region.var(var).name
    }

    /// A new variable with the name and type of `var`.
    pub fn twin(&mut self, var: VarId) -> VarId {
        let Var { name, ty, .. } = self.region.var(var).clone();
        let twin = self.region.temporary(name, ty);
        self.stability.inherit(var, twin);
        twin
    }

    /// Records that `var` is set to `value` before the nest and never again.
    pub fn bind_outside(&mut self, var: VarId, value: Expr) {
        let value = self.at_entry(value);
        self.bound.insert(var, value);
        self.stability.fix(var);
    }

    /// `expr` in terms of the user's own variables.
    pub fn at_entry(&self, mut expr: Expr) -> Expr {
        for (var, value) in &self.bound {
            make::substitute(NodeMut::Expr(&mut expr), *var, value);
        }
        expr
    }

    /// Leaves to the original loop any input for which `condition`, made of fixed variables, is false.
    pub fn assume(&mut self, condition: Expr) {
        let condition = self.at_entry(condition);
        if certain::evaluate(&self.region, &condition) != Some(1) && !self.assumptions.contains(&condition) {
            self.assumptions.push(condition);
        }
    }

    /// Makes sure that a loop with this counter runs at least once, if its bounds allow that to be tested up front.
    pub fn assume_runs(&mut self, counter: &Counter) -> bool {
        let condition = certain::runs(self, counter, 1);
        condition.map(|condition| self.assume(condition)).is_some()
    }

    /// The value of an integer expression that is made of constants.
    pub fn constant(&self, expr: &Expr) -> Option<i128> {
        certain::evaluate(&self.region, &self.at_entry(expr.clone()))
    }

    pub fn allocate(&mut self, name: &str, element: Type, count: Expr) -> VarId {
        let pointer = self.region.temporary(name, element.pointer_to());
        self.allocations.push(Allocation { pointer, count: self.at_entry(count) });
        self.stability.fix(pointer);
        pointer
    }

    /// Applies `replace` to `body` from the top down, and to what is known of the loops and loads in it.
    pub fn replace(&mut self, body: &mut [Stmt], replace: &mut dyn FnMut(NodeMut) -> bool) {
        self.stability.follow(body, replace);
        self.facts.values_mut().for_each(|facts| facts.follow(body, replace));
        each_stmt(body, &mut |stmt| {
            if let Some(facts) = stmt.as_loop().and_then(key).and_then(|key| self.facts.get_mut(&key)) {
                facts.nodes(&mut |node| make::descend(node, replace));
            }
        });
        body.iter_mut().for_each(|stmt| make::descend(NodeMut::Stmt(stmt), replace));
    }

    /// Makes `body` use the variable `to` wherever it used the place `from`, as a counter too.
    pub fn redirect(&mut self, body: &mut [Stmt], from: &Place, to: VarId) {
        let place = self.region.place(to);
        self.replace(body, &mut |node| match node {
            // An element's address may lead to its neighbours, which stay where they are.
            NodeMut::Expr(Expr { kind: ExprKind::Address(found), .. }) => **found == *from && from.as_var().is_none(),
            // The facts name an induction's variable without its type.
            NodeMut::Place(found) if found.kind == from.kind && (found.ty == from.ty || from.as_var().is_some()) => {
                *found = place.clone();
                true
            }
            _ => false,
        });
        if let Some(var) = from.as_var() {
            self.rename_binders(body, var, to);
        }
    }

    fn rename_binders(&mut self, body: &mut [Stmt], from: VarId, to: VarId) {
        for stmt in body {
            match &mut stmt.kind {
                StmtKind::Declare(var) if *var == from => *var = to,
                StmtKind::Loop(inner) => {
                    if let hotloop_ir::Header::Counted(counter) = &mut inner.header
                        && counter.var == from
                    {
                        counter.var = to;
                        if let Some(site) = inner.site
                            && let Some(facts) = self.facts.get(&(site, from)).cloned()
                        {
                            self.facts.insert((site, to), facts);
                        }
                    }
                }
                _ => {}
            }
            bodies_mut(stmt).into_iter().for_each(|inner| self.rename_binders(inner, from, to));
        }
    }

    /// Gives each declaration in `body` a variable of its own.
    pub fn freshen(&mut self, body: &mut [Stmt]) {
        for at in 0..body.len() {
            let (var, end) = match &body[at].kind {
                StmtKind::Declare(var) => (Some(*var), body.len()),
                StmtKind::Loop(inner) => (inner.counter().filter(|it| it.declares).map(|it| it.var), at + 1),
                _ => (None, at),
            };
            // The type of a variable-length array names the variable that holds its length.
            if let Some(var) = var.filter(|var| !self.stability.is_a_length(*var)) {
                let (place, twin) = (self.region.place(var), self.twin(var));
                self.redirect(&mut body[at..end], &place, twin);
            }
            bodies_mut(&mut body[at]).into_iter().for_each(|inner| self.freshen(inner));
        }
    }
}

/// Replaces each loop in `code` by what `rewrite` makes of it, the outer ones first.
pub fn outer_loops_first(code: &mut Vec<Stmt>, rewrite: &mut dyn FnMut(Stmt) -> Vec<Stmt>) {
    fn inside(stmt: &mut Stmt, rewrite: &mut dyn FnMut(Stmt) -> Vec<Stmt>) {
        match &mut stmt.kind {
            StmtKind::Loop(inner) => outer_loops_first(&mut inner.body, rewrite),
            _ => bodies_mut(stmt).into_iter().flatten().for_each(|wrapped| inside(wrapped, rewrite)),
        }
    }
    for mut stmt in std::mem::take(code) {
        if stmt.as_loop().is_some() {
            let mut made = rewrite(stmt);
            made.iter_mut().for_each(|stmt| inside(stmt, rewrite));
            code.extend(made);
        } else {
            bodies_mut(&mut stmt).into_iter().for_each(|inner| outer_loops_first(inner, rewrite));
            code.push(stmt);
        }
    }
}

/// Likewise, the inner ones first.
pub fn inner_loops_first(code: &mut Vec<Stmt>, rewrite: &mut dyn FnMut(Loop) -> Vec<Stmt>) {
    for mut stmt in std::mem::take(code) {
        bodies_mut(&mut stmt).into_iter().for_each(|inner| inner_loops_first(inner, rewrite));
        match stmt.kind {
            StmtKind::Loop(inner) => code.extend(rewrite(*inner)),
            _ => code.push(stmt),
        }
    }
}
