//! The stretch of its function outside which a local variable is never named.

use std::collections::HashMap;

use hotloop_ir::{Callee, Effects, Node, Stmt, StmtKind, VarId};

use super::usage::{each_own_node, each_written_var};

/// Each variable's statements, from its declaration to the last that names it. `None` if it is named outside them.
#[derive(Default)]
pub struct Lifetimes<'p> {
    found: HashMap<VarId, Option<Lifetime<'p>>>,
    /// The lists around the statement at hand, each with its position in it.
    path: Vec<(&'p [Stmt], usize)>,
    /// It has an opaque statement, or a call that does not return.
    may_jump: bool,
}

struct Lifetime<'p> {
    depth: usize,
    list: &'p [Stmt],
    first: usize,
    last: usize,
}

impl<'p> Lifetimes<'p> {
    /// With `has_landings`, which are labels and handlers, a jump may lead back into any lifetime.
    pub fn in_function(body: &'p [Stmt], has_landings: bool) -> HashMap<VarId, &'p [Stmt]> {
        let mut lifetimes = Lifetimes::default();
        lifetimes.list(body);
        if has_landings && lifetimes.may_jump {
            return HashMap::new();
        }
        lifetimes.found.into_iter().filter_map(|(var, it)| it.map(|it| (var, &it.list[it.first..=it.last]))).collect()
    }

    fn list(&mut self, list: &'p [Stmt]) {
        for (at, stmt) in list.iter().enumerate() {
            let own = Lifetime { depth: self.path.len(), list, first: at, last: at };
            self.path.push((list, at));
            let counter = stmt.as_loop().and_then(|it| it.counter()).filter(|it| it.declares);
            match (&stmt.kind, counter.map(|it| it.var)) {
                (&StmtKind::Declare(var), _) | (_, Some(var)) => {
                    self.found.entry(var).and_modify(|it| *it = None).or_insert(Some(own));
                }
                (StmtKind::Opaque { mentions, .. }, _) => {
                    self.may_jump = true;
                    mentions.iter().for_each(|var| self.name(*var));
                }
                (StmtKind::Call(call), _) => {
                    self.may_jump |= matches!(call.callee, Callee::External { effects: Effects::Terminates, .. })
                }
                _ => {}
            }
            each_written_var(stmt, &mut |var| self.name(var));
            each_own_node(stmt, &mut |node| {
                if let Node::Place(place) = node {
                    place.as_var().into_iter().for_each(|var| self.name(var));
                }
            });
            stmt.lists().into_iter().for_each(|inner| self.list(inner));
            self.path.pop();
        }
    }

    fn name(&mut self, var: VarId) {
        let found = self.found.entry(var).or_default();
        *found = found.take().and_then(|it| {
            let &(_, last) = self.path.get(it.depth).filter(|(list, _)| std::ptr::eq(*list, it.list))?;
            Some(Lifetime { last, ..it })
        });
    }
}
