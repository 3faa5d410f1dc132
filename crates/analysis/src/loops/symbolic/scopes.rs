//! The loops and conditions under which code runs.

use std::cell::OnceCell;

use hotloop_ir::{Expr, VarId};

use super::{Atom, Cond, Poly, Symbols};

/// Code of one scope runs whenever any code of it, or of a scope inside it, does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(usize);

#[derive(Clone, Debug)]
pub enum Level {
    Loop(usize),
    /// With the test as an expression, where one can be written before the region.
    If(Cond, Option<Expr>),
}

pub(super) struct Scope {
    parent: Option<ScopeId>,
    level: Level,
    /// The atoms that may trap and that the region evaluates here.
    evaluated: Vec<Atom>,
    facts: OnceCell<Facts>,
}

/// Values that are at least zero in a scope.
#[derive(Default)]
pub(super) struct Facts {
    pub all: Vec<Poly>,
    /// By the tests around it.
    pub tests: Vec<Poly>,
    /// Because the loops around it run at all.
    pub loops: Vec<Poly>,
}

#[derive(Clone, Debug)]
pub struct LoopShape {
    pub counter: Atom,
    /// Stands for the counter in expressions.
    pub walker: VarId,
    /// The counter stays below this.
    pub end: Option<Poly>,
    /// What the counter advances by: one, unless the loop's own step is not a constant.
    pub stride: Poly,
    /// Holds for the counter in every iteration.
    pub domain: Cond,
}

impl LoopShape {
    pub fn is_dense(&self) -> bool {
        self.stride.as_constant() == Some(1)
    }
}

impl Symbols {
    pub fn enter(&mut self, parent: Option<ScopeId>, level: Level) -> ScopeId {
        self.scopes.push(Scope { parent, level, evaluated: Vec::new(), facts: OnceCell::new() });
        ScopeId(self.scopes.len() - 1)
    }

    pub fn level(&self, scope: ScopeId) -> &Level {
        &self.scopes[scope.0].level
    }

    /// The scope and those around it, from the inside out.
    pub fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |inner| self.scopes[inner.0].parent)
    }

    /// The same from the outside in.
    pub fn chain(&self, scope: ScopeId) -> Vec<ScopeId> {
        let mut chain: Vec<_> = self.ancestors(scope).collect();
        chain.reverse();
        chain
    }

    pub fn encloses(&self, outer: ScopeId, inner: ScopeId) -> bool {
        self.ancestors(inner).any(|scope| scope == outer)
    }

    /// From the outside in.
    pub fn loops_around(&self, scope: ScopeId) -> Vec<usize> {
        let number = |scope| if let Level::Loop(number) = self.level(scope) { Some(*number) } else { None };
        self.chain(scope).into_iter().filter_map(number).collect()
    }

    pub fn condition(&self, scope: ScopeId) -> &Cond {
        match self.level(scope) {
            Level::Loop(number) => &self.loops[*number].domain,
            Level::If(cond, _) => cond,
        }
    }

    /// What holds wherever the scope's code runs.
    pub fn domain(&self, scope: ScopeId) -> Cond {
        Cond::all(self.chain(scope).into_iter().map(|scope| self.condition(scope).clone()))
    }

    pub(super) fn facts(&self, scope: ScopeId) -> &Facts {
        self.scopes[scope.0].facts.get_or_init(|| {
            let mut known = Facts::default();
            for scope in self.ancestors(scope) {
                let facts = self.condition(scope).facts();
                known.all.extend(facts.iter().cloned());
                match self.level(scope) {
                    Level::If(..) => known.tests.extend(facts),
                    Level::Loop(number) => {
                        let counter = self.loops[*number].counter;
                        known.loops.extend(
                            facts.iter().map(|fact| fact.partition(|product, c| c < 0 && product == [counter]).1),
                        );
                    }
                }
            }
            known
        })
    }

    pub fn note_evaluated(&mut self, scope: ScopeId, atom: Atom) {
        if self.get(atom).may_trap && !self.evaluated(scope).contains(&atom) {
            self.scopes[scope.0].evaluated.push(atom);
        }
    }

    pub fn evaluated(&self, scope: ScopeId) -> &[Atom] {
        &self.scopes[scope.0].evaluated
    }

    /// The outermost scope around `scope` in which the atom's own expression is safe to evaluate.
    pub fn evaluation(&self, atom: Atom, scope: ScopeId) -> Option<ScopeId> {
        let may_trap = self.get(atom).may_trap;
        self.ancestors(scope).filter(|&outer| !may_trap || self.evaluated(outer).contains(&atom)).last()
    }
}
