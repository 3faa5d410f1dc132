//! Turns jumps into nested branches, and branches that only choose a value into expressions.

use super::census::names;
use super::fold::{fold, negation};
use super::{any_holds, for_each_list, is_barrier, is_plain};
use crate::{Expr, Header, Label, Node, NodeMut, Region, Stmt, StmtKind, Storage, Type, UnaryOp, VarId};

/// Removes the jumps that nested `if`s can stand for without repeating code, and the branches that are never taken.
pub fn structure(region: &Region, body: &mut Vec<Stmt>) {
    for_each_list(body, &mut |list| {
        for stmt in std::mem::take(list) {
            push(region, list, stmt);
        }
        let end = list.iter().position(|stmt| leaves(std::slice::from_ref(stmt)));
        if let Some(end) = end.filter(|_| !any_holds(list, &is_barrier)) {
            list.truncate(end + 1);
        }
    });
}

fn push(region: &Region, list: &mut Vec<Stmt>, stmt: Stmt) {
    let origin = stmt.origin;
    let follows_text = list.last().is_some_and(|last| is_barrier(&last.kind));
    let kind = match stmt.kind {
        kind if follows_text => kind,
        StmtKind::Block(label, mut inner) => {
            remove_exits(label, &mut inner);
            lift_test(label, &mut inner);
            if !exits(label, &inner) {
                return inner.into_iter().for_each(|stmt| push(region, list, stmt));
            }
            // What comes before the first exit need not be in the block.
            let first = inner.iter().position(|stmt| exits(label, std::slice::from_ref(stmt))).unwrap_or(0);
            if inner[first].as_loop().is_some() && !any_holds(&inner[..first], &is_barrier) {
                list.extend(inner.drain(..first));
            }
            StmtKind::Block(label, inner)
        }
        StmtKind::If(condition, then, otherwise) if condition.as_int().is_some() && is_plain(&condition) => {
            return list.extend(if condition.as_int() != Some(0) { then } else { otherwise });
        }
        StmtKind::If(condition, then, otherwise) if then.is_empty() && !otherwise.is_empty() => {
            StmtKind::If(negation(condition), otherwise, then)
        }
        StmtKind::If(condition, then, otherwise) => {
            choice(region, list, &condition, &then, &otherwise).unwrap_or(StmtKind::If(condition, then, otherwise))
        }
        kind => kind,
    };
    list.push(Stmt { kind, origin });
}

fn exits(label: Label, body: &[Stmt]) -> bool {
    any_holds(body, &|kind| *kind == StmtKind::Exit(label))
}

/// Control never reaches the end of `body`.
fn leaves(body: &[Stmt]) -> bool {
    match body.last().map(|last| &last.kind) {
        Some(StmtKind::Exit(_) | StmtKind::Return(_)) => true,
        Some(StmtKind::If(_, then, otherwise)) => leaves(then) && leaves(otherwise),
        _ => false,
    }
}

/// Removes exits from a list whose end is that of the block `label`.
fn remove_exits(label: Label, body: &mut Vec<Stmt>) {
    if body.iter().any(|stmt| is_barrier(&stmt.kind)) {
        return;
    }
    let can_take_rest = |stmt: &Stmt| match &stmt.kind {
        StmtKind::If(_, then, otherwise) => {
            leaves(then) != leaves(otherwise) && (exits(label, then) || exits(label, otherwise))
        }
        _ => false,
    };
    if let Some(at) = body.iter().position(can_take_rest) {
        let rest = body.split_off(at + 1);
        if let StmtKind::If(_, then, otherwise) = &mut body[at].kind {
            if leaves(then) { otherwise } else { then }.extend(rest);
        }
    }
    match body.last_mut().map(|last| &mut last.kind) {
        Some(StmtKind::Exit(target)) if *target == label => _ = body.pop(),
        Some(StmtKind::If(_, then, otherwise)) => {
            remove_exits(label, then);
            remove_exits(label, otherwise);
        }
        Some(StmtKind::Block(_, inner)) => remove_exits(label, inner),
        _ => {}
    }
}

/// `for (;;) { if (done) break; ... }` is `while (!done) { ... }`.
fn lift_test(label: Label, block: &mut [Stmt]) {
    let Some(Stmt { kind: StmtKind::Loop(repeated), .. }) = block.last_mut() else { return };
    let Some(Stmt { kind: StmtKind::If(condition, then, otherwise), .. }) = repeated.body.first_mut() else { return };
    if matches!(&repeated.header, Header::While(always) if always.as_int() == Some(1))
        && matches!(then[..], [Stmt { kind: StmtKind::Exit(target), .. }] if target == label)
    {
        repeated.header = Header::While(negation(condition.clone()));
        let otherwise = std::mem::take(otherwise);
        repeated.body.splice(..1, otherwise);
    }
}

/// The one assignment that a branch amounts to if it only sets a temporary. It takes over the temporary's earlier
/// value from the end of `list`.
fn choice(
    region: &Region,
    list: &mut Vec<Stmt>,
    condition: &Expr,
    then: &[Stmt],
    otherwise: &[Stmt],
) -> Option<StmtKind> {
    let (var, chosen) = only_assignment(then)?;
    if region.var(var).storage != Storage::Temporary || !chosen.ty.is_scalar() {
        return None;
    }
    let value = match only_assignment(otherwise) {
        Some((other, value)) if other == var => Expr::select(condition.clone(), chosen.clone(), value.clone()),
        None if otherwise.is_empty() && chosen.ty == Type::Bool && !names(Node::Expr(chosen), var) => {
            let (_, earlier) =
                only_assignment(list.last().map(std::slice::from_ref)?).filter(|(other, _)| *other == var)?;
            let read = region.read(var);
            let value = if *condition == read {
                Expr::select(earlier.clone(), chosen.clone(), Expr::truth(false))
            } else if *condition == Expr::unary(UnaryOp::Not, read) {
                Expr::select(earlier.clone(), Expr::truth(true), chosen.clone())
            } else if earlier.as_int().is_some() {
                let mut condition = condition.clone();
                NodeMut::Expr(&mut condition).rewrite(&mut |node| match node {
                    NodeMut::Expr(expr) if expr.as_var() == Some(var) => *expr = earlier.clone(),
                    _ => {}
                });
                Expr::select(condition, chosen.clone(), earlier.clone())
            } else {
                return None;
            };
            list.pop();
            value
        }
        _ => return None,
    };
    Some(StmtKind::Assign(region.place(var), fold(value)))
}

fn only_assignment(body: &[Stmt]) -> Option<(VarId, &Expr)> {
    match body {
        [Stmt { kind: StmtKind::Assign(place, value), .. }] => Some((place.as_var()?, value)),
        _ => None,
    }
}
