//! Cuts an iteration down to the subscripts that it gives a buffer, for a guard to run.
//!
//! Those of a butterfly or a tree are beyond the solver. But if they come only from what the loop leaves alone, they are
//! the same in all iterations, so that one shows whether each writes an element before it reads it.

use std::collections::{BTreeSet, HashSet};

use hotloop_ir::simplify::{declared, for_each_list};
use hotloop_ir::{
    BinaryOp, Call, Callee, Effects, Expr, ExprKind, Header, Loop, Node, Place, Stmt, StmtKind, Type, VarId, mentioned,
    walk,
};

use super::Decision;
use crate::Rehearsal;
use crate::loops::symbolic::long;
use crate::loops::trace::{assigned_in, is_integral};

impl Decision<'_, '_, '_> {
    /// The [`Rehearsal::body`] for `accesses`, still on the region's own variables.
    pub fn rehearsal(&self, accesses: &[usize]) -> Option<Vec<Stmt>> {
        let place = |&at: &usize| self.access(at).place.map(|place| (std::ptr::from_ref(place), self.access(at).size));
        let uses = accesses.iter().map(place).collect::<Option<_>>()?;
        let mut slicer =
            Slicer { uses, prefix: &self.trace.whole.program.prefix, needed: BTreeSet::new(), changed: &self.assigned };
        let mut body = loop {
            let body = slicer.slice(&self.pass.source.body)?;
            let needed = &mentioned(&body) | &counters(&body);
            if needed.is_subset(&slicer.needed) {
                break body;
            }
            slicer.needed.extend(needed);
        };

        let read_only: HashSet<Place> = self.read_only().into_iter().collect();
        let is_own = |var| self.assigned.contains(&var) && !self.trace.addressed.contains(&var);
        let is_repeatable = |node: Node| match node {
            Node::Expr(expr) => {
                let is_steady = match &expr.kind {
                    ExprKind::Load(place) => place.as_var().is_some_and(is_own) || read_only.contains(&**place),
                    kind => !matches!(kind, ExprKind::Unknown | ExprKind::VectorData(_) | ExprKind::VectorSize(_)),
                };
                is_steady && is_integral(&expr.ty)
            }
            Node::Place(place) => place.as_var().is_none_or(|var| !self.assigned.contains(&var) || is_own(var)),
            Node::Stmt(_) => true,
        };
        let is_alike = !self.declares_static()
            && !body.iter().any(|stmt| Node::Stmt(stmt).any(&mut |node| !is_repeatable(node)))
            && sets_before_use(&body, &self.assigned, BTreeSet::new());
        if !is_alike {
            return None;
        }
        skip_repeats(&mut body);
        let outer = &assigned_in(&body) - &declared(&body).into_iter().collect();
        Some(outer.into_iter().map(|var| Stmt::new(StmtKind::Declare(var))).chain(body).collect())
    }
}

struct Slicer<'s> {
    /// The size of each.
    uses: std::collections::HashMap<*const Place, i128>,
    prefix: &'s hotloop_source::Prefix,
    needed: BTreeSet<VarId>,
    changed: &'s BTreeSet<VarId>,
}

impl Slicer<'_> {
    /// The uses, the jumps, what sets a needed variable, and the statements around those.
    fn slice(&self, body: &[Stmt]) -> Option<Vec<Stmt>> {
        let mut kept = Vec::new();
        let is_needed = |var: VarId| self.needed.contains(&var) && self.changed.contains(&var);
        for stmt in body {
            let kind = match &stmt.kind {
                StmtKind::Declare(var) => is_needed(*var).then(|| stmt.kind.clone()),
                StmtKind::Assign(place, value) => {
                    self.note_reads(Node::Expr(value), &mut kept)?;
                    self.note_reads(Node::Place(place), &mut kept)?;
                    kept.extend(self.note(Rehearsal::WRITE, place));
                    place.root_var().is_some_and(is_needed).then(|| stmt.kind.clone())
                }
                StmtKind::If(test, then, otherwise) => {
                    self.note_reads(Node::Expr(test), &mut kept)?;
                    let (then, otherwise) = (self.slice(then)?, self.slice(otherwise)?);
                    (!then.is_empty() || !otherwise.is_empty()).then(|| StmtKind::If(test.clone(), then, otherwise))
                }
                StmtKind::Loop(inner) => {
                    let header = Loop { site: None, header: inner.header.clone(), body: Vec::new() };
                    let mut has_use = false;
                    Node::Stmt(stmt)
                        .children(&mut |part| has_use |= !matches!(part, Node::Stmt(_)) && self.has_use(part));
                    let body = self.slice(&inner.body).filter(|_| !has_use)?;
                    let is_kept = !body.is_empty() || inner.counter().is_some_and(|counter| is_needed(counter.var));
                    is_kept.then(|| StmtKind::Loop(Box::new(Loop { body, ..header })))
                }
                StmtKind::Block(label, inner) => {
                    let body = self.slice(inner)?;
                    let is_work = |node: Node| {
                        matches!(node, Node::Stmt(it) if matches!(it.kind, StmtKind::Assign(..) | StmtKind::Call(_)))
                            || matches!(node, Node::Stmt(Stmt { kind: StmtKind::Exit(other), .. }) if other != label)
                    };
                    let matters = body.iter().any(|stmt| Node::Stmt(stmt).any(&mut { is_work }))
                        || counters(&body).into_iter().any(is_needed);
                    matters.then_some(StmtKind::Block(*label, body))
                }
                StmtKind::Exit(_) => Some(stmt.kind.clone()),
                StmtKind::Call(call) => {
                    let sets_needed = call.result.as_ref().and_then(Place::root_var).is_some_and(is_needed);
                    (!sets_needed && !self.has_use(Node::Stmt(stmt))).then_some(None)?
                }
                StmtKind::Verbatim(_) => None,
                StmtKind::Return(_) | StmtKind::Opaque { .. } => return None,
            };
            kept.extend(kind.map(Stmt::new));
        }
        Some(kept)
    }

    fn has_use(&self, node: Node) -> bool {
        node.any(&mut |node| matches!(node, Node::Place(place) if self.uses.contains_key(&std::ptr::from_ref(place))))
    }

    /// `None` if one is made only under a test inside the expression.
    fn note_reads(&self, node: Node, out: &mut Vec<Stmt>) -> Option<()> {
        let mut is_sure = true;
        node.walk(&mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Load(place), .. }) => {
                let read = self.note(Rehearsal::READ, place);
                out.extend(read.filter(|read| out.last() != Some(read)));
            }
            Node::Expr(Expr { kind: ExprKind::Select(_, then, otherwise), .. }) => {
                is_sure &= !self.has_use(Node::Expr(then)) && !self.has_use(Node::Expr(otherwise));
            }
            Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::And | BinaryOp::Or, _, second), .. }) => {
                is_sure &= !self.has_use(Node::Expr(second));
            }
            _ => {}
        });
        is_sure.then_some(())
    }

    fn note(&self, name: &str, place: &Place) -> Option<Stmt> {
        let args = vec![place.clone().address(), long(*self.uses.get(&std::ptr::from_ref(place))?)];
        let callee = Callee::External { name: self.prefix.apply(name), is_plain: true, effects: Effects::Unknown };
        Some(Stmt::new(StmtKind::Call(Call { result: None, callee, args })))
    }
}

fn counters(body: &[Stmt]) -> BTreeSet<VarId> {
    let mut found = BTreeSet::new();
    walk(body, &mut |node| {
        if let Node::Stmt(stmt) = node {
            found.extend(stmt.as_loop().and_then(Loop::counter).map(|counter| counter.var));
        }
    });
    found
}

/// Whether `body` gives each of `watched` that is not among `set` a value before it reads it.
fn sets_before_use(body: &[Stmt], watched: &BTreeSet<VarId>, mut set: BTreeSet<VarId>) -> bool {
    body.iter().all(|stmt| {
        let is_ready =
            |set: &BTreeSet<_>, expr| !Node::Expr(expr).mentions(&|var| watched.contains(&var) && !set.contains(&var));
        match &stmt.kind {
            // To read it before it is set would be undefined.
            StmtKind::Declare(var) => {
                set.insert(*var);
                true
            }
            StmtKind::Assign(place, value) => {
                let is_ready = is_ready(&set, value);
                set.extend(place.as_var());
                is_ready
            }
            StmtKind::Call(call) => call.args.iter().all(|arg| is_ready(&set, arg)),
            StmtKind::If(test, then, otherwise) => {
                is_ready(&set, test) && [then, otherwise].iter().all(|arm| sets_before_use(arm, watched, set.clone()))
            }
            StmtKind::Loop(inner) => {
                let is_header_ready = match &inner.header {
                    Header::While(test) => is_ready(&set, test),
                    Header::Counted(counter) => {
                        let has_start = is_ready(&set, &counter.start);
                        set.insert(counter.var);
                        has_start && is_ready(&set, &counter.bound) && is_ready(&set, &counter.step)
                    }
                };
                is_header_ready && sets_before_use(&inner.body, watched, set.clone())
            }
            StmtKind::Block(_, inner) => sets_before_use(inner, watched, set.clone()),
            _ => true,
        }
    })
}

/// Runs once each loop whose iterations all do the same.
fn skip_repeats(body: &mut Vec<Stmt>) {
    let named = mentioned(body);
    for_each_list(body, &mut |list| {
        for stmt in list {
            let Some((inner, counter)) = stmt.as_loop().and_then(|inner| Some((inner, inner.counter()?))) else {
                continue;
            };
            if !named.contains(&counter.var) && sets_before_use(&inner.body, &assigned_in(&inner.body), BTreeSet::new())
            {
                let start = counter.start.clone().cast(counter.bound.ty.clone());
                let runs = Expr::binary(counter.test, start, counter.bound.clone()).cast(Type::Bool);
                *stmt = Stmt::when(runs, inner.body.clone());
            }
        }
    });
}
