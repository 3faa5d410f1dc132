//! Turns jumps into flags, since lanes can't jump apart.
//!
//! Afterwards the only jump is the first statement of a loop that may end early:
//! `Block(l, [Loop { if (done) exit l; ... }])`. Every `while` loop has that form.

use std::collections::BTreeMap;

use hotloop_ir::{BinaryOp, Expr, Header, Label, Loop, Node, Place, Stmt, StmtKind, VarId};

use crate::dataflow::{any_node, assigned, bodies_mut};
use crate::kernel::Kernel;
use crate::make::{self, declare};

pub fn flatten(kernel: &mut Kernel, body: Vec<Stmt>) -> Vec<Stmt> {
    let mut pass = Pass { kernel, flags: BTreeMap::new(), made: Vec::new() };
    let (mut body, _) = pass.body(body);
    for flag in pass.made {
        if !any_node(&body, &mut |node| matches!(node, Node::Expr(expr) if expr.as_var() == Some(flag))) {
            remove(&mut body, flag);
        }
    }
    body
}

/// The parts of a loop in the form that [`flatten`] gives to one that may end early.
pub fn leaving_loop(stmt: &Stmt) -> Option<(Label, &Loop, &Expr, &[Stmt])> {
    let StmtKind::Block(label, body) = &stmt.kind else { return None };
    let repeated = body.first()?.as_loop()?;
    let (StmtKind::If(leave, ..), rest) = repeated.body.split_first().map(|(first, rest)| (&first.kind, rest))? else {
        return None;
    };
    Some((*label, repeated, leave, rest))
}

/// `loop { if (leave) break; body }`
pub fn with_leave(kernel: &mut Kernel, header: Header, leave: Expr, body: Vec<Stmt>) -> Stmt {
    let label = kernel.region.label();
    let test = Stmt::when(leave, vec![Stmt::new(StmtKind::Exit(label))]);
    let repeated = Loop { site: None, header, body: [vec![test], body].concat() };
    Stmt::new(StmtKind::Block(label, vec![make::as_stmt(repeated)]))
}

/// A counted loop as a `while` loop, whose counter lanes can each have their own value of.
pub fn uncount(
    kernel: &mut Kernel,
    counter: &hotloop_ir::Counter,
    left: Option<Expr>,
    mut body: Vec<Stmt>,
) -> Vec<Stmt> {
    let place = kernel.region.place(counter.var);
    let step = Stmt::assign(place.clone(), make::advance(place.clone().load(), counter.step.clone()));
    let ended = make::not(make::continues(counter, place.clone().load()));
    body.push(match &left {
        Some(left) => Stmt::when(make::not(left.clone()), vec![step]),
        None => step,
    });
    let leave = left.map_or(ended.clone(), |left| Expr::binary(BinaryOp::Or, left, ended));
    let repeated = with_leave(kernel, Header::While(Expr::truth(true)), leave, body);
    let start = [Stmt::assign(place, counter.start.clone()), repeated];
    counter.declares.then(|| declare(counter.var)).into_iter().chain(start).collect()
}

struct Pass<'k, 'p> {
    kernel: &'k mut Kernel<'p>,
    flags: BTreeMap<Label, Place>,
    made: Vec<VarId>,
}

fn always_exits(body: &[Stmt]) -> bool {
    body.last().is_some_and(|last| match &last.kind {
        StmtKind::If(_, then, otherwise) => always_exits(then) && always_exits(otherwise),
        kind => matches!(kind, StmtKind::Exit(_)),
    })
}

impl Pass<'_, '_> {
    fn any_of(&self, labels: &[Label]) -> Option<Expr> {
        let flags = self.flags.iter().filter(|(label, _)| labels.contains(label));
        flags.map(|(_, flag)| make::is_set(flag.clone().load())).reduce(|a, b| Expr::binary(BinaryOp::Or, a, b))
    }

    /// The new body, and the blocks around it that it may leave.
    fn body(&mut self, body: Vec<Stmt>) -> (Vec<Stmt>, Vec<Label>) {
        let mut out = Vec::new();
        let mut rest = body.into_iter();
        while let Some(stmt) = rest.next() {
            let mut left = match stmt.kind {
                StmtKind::Exit(label) => {
                    out.extend(self.flags.get(&label).map(|flag| Stmt::assign(flag.clone(), make::int(1))));
                    return (out, vec![label]);
                }
                StmtKind::Block(label, inner) => {
                    let flag = make::bind(&mut self.kernel.region, &mut out, "done", make::int(0));
                    self.made.extend(flag.as_var());
                    self.flags.insert(label, flag);
                    let (inner, mut left) = self.body(inner);
                    out.extend(inner);
                    left.retain(|other| *other != label);
                    left
                }
                StmtKind::If(condition, mut then, mut otherwise) => {
                    if always_exits(&then) {
                        otherwise.extend(rest.by_ref());
                    } else if always_exits(&otherwise) {
                        then.extend(rest.by_ref());
                    }
                    let ((then, left), (otherwise, more)) = (self.body(then), self.body(otherwise));
                    out.push(Stmt::new(StmtKind::If(condition, then, otherwise)));
                    [left, more].concat()
                }
                StmtKind::Loop(repeated) => self.repeat(*repeated, &mut out),
                StmtKind::Verbatim(_) => Vec::new(),
                _ => {
                    out.push(stmt);
                    Vec::new()
                }
            };
            if let Some(has_left) = self.any_of(&left) {
                let (rest, more) = self.body(rest.collect());
                out.extend((!rest.is_empty()).then(|| Stmt::when(make::not(has_left), rest)));
                left.extend(more);
                return (out, left);
            }
        }
        (out, Vec::new())
    }

    fn repeat(&mut self, repeated: Loop, out: &mut Vec<Stmt>) -> Vec<Label> {
        let (body, left) = self.body(repeated.body);
        let has_left = self.any_of(&left);
        match (repeated.header, has_left) {
            (Header::While(condition), has_left) => {
                let ended = Some(make::not(condition)).filter(|ended| ended.as_int() != Some(0));
                let leave = has_left.into_iter().chain(ended).reduce(|a, b| Expr::binary(BinaryOp::Or, a, b));
                let forever = Header::While(Expr::truth(true));
                out.push(with_leave(self.kernel, forever, leave.unwrap_or(Expr::truth(false)), body));
            }
            (Header::Counted(counter), has_left) => {
                let changed = assigned(&body);
                let limits_change = [&counter.bound, &counter.step]
                    .iter()
                    .any(|part| !self.kernel.stability.is_invariant(Node::Expr(part), &changed));
                match has_left {
                    _ if !counter.declares || changed.contains(&counter.var) || limits_change => {
                        out.extend(uncount(self.kernel, &counter, has_left, body));
                    }
                    Some(leave) => out.push(with_leave(self.kernel, Header::Counted(counter), leave, body)),
                    None => out.push(Stmt::counted(counter, body)),
                }
            }
        }
        left
    }
}

fn remove(body: &mut Vec<Stmt>, flag: VarId) {
    body.retain(|stmt| match &stmt.kind {
        StmtKind::Declare(var) => *var != flag,
        StmtKind::Assign(place, _) => place.as_var() != Some(flag),
        _ => true,
    });
    for stmt in body {
        bodies_mut(stmt).into_iter().for_each(|inner| remove(inner, flag));
        if let StmtKind::If(condition, then, otherwise) = &mut stmt.kind
            && then.is_empty()
        {
            *condition = make::not(condition.clone());
            std::mem::swap(then, otherwise);
        }
    }
}
