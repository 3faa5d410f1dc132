//! Leaves out the branches that print, time or quit under a flag, so that a guard on the flag can stand in for them.
//!
//! ```text
//! if (verbose && i % 100 == 0) printf(...);       if (verbose) MARK;
//! ```
//!
//! The choice of branches is only a guess. The trace proves that each marked test has one value throughout the loop.

use std::collections::BTreeSet;

use hotloop_ir::simplify::{for_each_list, negation, remove_dead_code};
use hotloop_ir::{BinaryOp, Call, Callee, Expr, ExprKind, Node, Place, PlaceKind, Region, Stmt, StmtKind, VarId, walk};

use super::trace::{barrier, early_exit};
use crate::whole::{Purity, WholeProgram};

const MARK: &str = "never reached";

pub fn is_marked(arm: &[Stmt]) -> bool {
    matches!(arm, [Stmt { kind: StmtKind::Verbatim(line), .. }] if line == MARK)
}

/// `None` unless that removes all the calls that keep the loop in order.
pub fn marked<'p>(whole: &WholeProgram, region: &Region<'p>) -> Option<Region<'p>> {
    let is_ordered = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Call(Call { callee: Callee::Function(callee), .. }) => {
            region.program[*callee].asserted_pure.is_none() && matches!(whole.purity(*callee), Purity::Impure(_))
        }
        _ => barrier(stmt, None).is_some(),
    };
    // An opaque statement may hold a label that a jump from elsewhere leads to.
    let is_opaque = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Opaque { .. });
    if !holds(&region.root.body, &is_ordered) || holds(&region.root.body, &is_opaque) {
        return None;
    }
    let varying = varying(region)?;
    let is_steady = |test: &Expr| !Node::Expr(test).mentions(&|var| varying.contains(&var));
    let mut region = region.clone();
    for_each_list(&mut region.root.body, &mut |list| {
        for stmt in std::mem::take(list) {
            let StmtKind::If(test, then, otherwise) = &stmt.kind else {
                list.push(stmt);
                continue;
            };
            let is_dormant = |arm: &[Stmt]| holds(arm, &is_ordered) && early_exit(arm).is_none();
            let found = match (is_dormant(then), is_dormant(otherwise)) {
                (true, false) => {
                    necessary_parts(test).into_iter().find(|it| is_steady(it)).cloned().zip(Some(otherwise))
                }
                (false, true) if is_steady(test) => Some((negation(test.clone()), then)),
                _ => None,
            };
            match found {
                Some((flag, rest)) => {
                    list.push(Stmt { origin: stmt.origin.clone(), ..Stmt::when(flag, vec![Stmt::verbatim(MARK)]) });
                    list.extend(rest.iter().cloned());
                }
                None => list.push(stmt),
            }
        }
    });
    (!holds(&region.root.body, &is_ordered)).then_some(region)
}

/// What is left to run where the guards hold.
pub fn remove_marks(region: &mut Region) {
    let mut body = std::mem::take(&mut region.root.body);
    for_each_list(&mut body, &mut |list| {
        list.retain(|stmt| !matches!(&stmt.kind, StmtKind::If(_, then, _) if is_marked(then)))
    });
    remove_dead_code(region, &mut body);
    region.root.body = body;
}

fn holds(body: &[Stmt], test: &dyn Fn(&Stmt) -> bool) -> bool {
    body.iter().any(|stmt| Node::Stmt(stmt).any(&mut |node| matches!(node, Node::Stmt(stmt) if test(stmt))))
}

/// The operands of `&&` that are safe to evaluate without those before them.
fn necessary_parts(test: &Expr) -> Vec<&Expr> {
    let ExprKind::Binary(BinaryOp::And, first, second) = &test.kind else { return vec![test] };
    let may_trap = |part: &Expr| {
        Node::Expr(part).any(&mut |node| match node {
            Node::Place(place) => matches!(place.kind, PlaceKind::Deref(_) | PlaceKind::Index(..)),
            node => matches!(node, Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..), .. })),
        })
    };
    necessary_parts(first).into_iter().chain(necessary_parts(second).into_iter().filter(|it| !may_trap(it))).collect()
}

/// The counters, and the variables that are assigned twice or from one of these.
fn varying(region: &Region) -> Option<BTreeSet<VarId>> {
    let (mut varying, mut assignments) = (BTreeSet::from([region.root.counter()?.var]), Vec::<(VarId, &Expr)>::new());
    let mut assigned = BTreeSet::new();
    walk(&region.root.body, &mut |node| match node {
        Node::Stmt(Stmt { kind: StmtKind::Assign(place, value), .. }) => {
            varying.extend(place.as_var().filter(|&var| !assigned.insert(var)));
            assignments.extend(place.as_var().zip(Some(value)));
        }
        Node::Stmt(Stmt { kind: StmtKind::Call(call), .. }) => {
            varying.extend(call.result.as_ref().and_then(Place::root_var))
        }
        Node::Stmt(stmt) => varying.extend(stmt.as_loop().and_then(|inner| Some(inner.counter()?.var))),
        _ => {}
    });
    for (var, value) in assignments {
        if Node::Expr(value).mentions(&|used| used == var || varying.contains(&used)) {
            varying.insert(var);
        }
    }
    Some(varying)
}
