//! Tables of pointers in which no allocation is stored twice.

use std::collections::HashSet;

use hotloop_ir::{Callee, Effects, Expr, FunctionId, Place, Region, StmtKind, VarId};

use super::WholeProgram;
use super::later::{Event, Point, Search};
use super::usage::{Site, each_stmt, is_null, library_name, target, uncast};

/// An allocation reaches a slot along a chain of copies. No chain forks if each copy is the last from its variable.
pub fn holds_distinct_allocations<'p>(whole: &WholeProgram<'p>, region: &Region, table: &Expr) -> bool {
    let mut chains = Chains { whole, vars: HashSet::new(), functions: HashSet::new() };
    whole.pointers.stores_into(region, table).is_some_and(|stores| stores.into_iter().all(|site| chains.is_fresh(site)))
}

/// One failure fails the whole proof, so what has been visited may be taken as proved.
struct Chains<'a, 'p> {
    whole: &'a WholeProgram<'p>,
    vars: HashSet<VarId>,
    functions: HashSet<FunctionId>,
}

impl<'p> Chains<'_, 'p> {
    /// Whether the pointer that the statement stores or returns is one that no other chain delivers.
    fn is_fresh(&mut self, site: Site<'p>) -> bool {
        match &site.stmt.kind {
            StmtKind::Assign(_, value) | StmtKind::Return(Some(value)) => {
                is_null(value) || uncast(value).as_var().is_some_and(|var| self.is_last_copy(site, var))
            }
            StmtKind::Call(call) => match &call.callee {
                Callee::Function(callee) => self.returns_fresh(*callee),
                Callee::External { effects, .. } => {
                    *effects == Effects::Allocates || matches!(library_name(call), Some("realloc" | "reallocarray"))
                }
            },
            _ => false,
        }
    }

    fn returns_fresh(&mut self, function: FunctionId) -> bool {
        let mut all = true;
        if self.functions.insert(function) {
            each_stmt(&self.whole.program[function].body, &mut |stmt| {
                if matches!(stmt.kind, StmtKind::Return(_) | StmtKind::Opaque { .. }) {
                    all = all && self.is_fresh(Site { function, stmt });
                }
            });
        }
        all
    }

    fn is_last_copy(&mut self, site: Site<'p>, var: VarId) -> bool {
        let usage = &self.whole.usage;
        let Some(found) = usage.var(var).filter(|found| !found.is_shared) else { return false };
        let event = |point| {
            let Point::Run(stmt) = point else { return Event::Nothing };
            match &stmt.kind {
                StmtKind::Assign(_, value) | StmtKind::Return(Some(value)) if uncast(value).as_var() == Some(var) => {
                    Event::Hit
                }
                kind if *kind == StmtKind::Declare(var) || target(stmt).and_then(Place::as_var) == Some(var) => {
                    Event::Reset
                }
                _ => Event::Nothing,
            }
        };
        usage.parameter(var).is_none()
            && self.whole.is_only_written_by_name(var)
            && !Search::of_variable(usage, var, &event).hits_after_stmt(site)
            && (!self.vars.insert(var) || found.writes.iter().all(|write| self.is_fresh(*write)))
    }
}
