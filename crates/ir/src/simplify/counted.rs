//! Finds the counters of `while` loops.

use super::alias::Aliasing;
use super::census::{Census, names};
use super::fold::{fold, is_unknown};
use super::{any_holds, declared, for_each_list};
use crate::{
    BinaryOp, Counter, Expr, ExprKind, Header, Loop, Node, Rank, Region, Stmt, StmtKind, Type, UnaryOp, VarId,
};

/// Turns `i = start; while (i < n) { ...; i++; }` into a counted loop.
pub(crate) fn count_loops(region: &Region, body: &mut Vec<Stmt>) {
    let census = Census::of(region, body);
    let aliasing = Aliasing { region, census: &census };
    for_each_list(body, &mut |list| {
        let mut rest = std::collections::VecDeque::from(std::mem::take(list));
        while let Some(mut stmt) = rest.pop_front() {
            if let Some(repeated) = as_loop(&mut stmt)
                && let Some((first, mut counter)) = counter(aliasing, list, repeated)
            {
                list.remove(first);
                let is_named = |stmt: &Stmt| names(Node::Stmt(stmt), counter.var);
                let mut earlier = (0..list.len()).filter(|&at| is_named(&list[at]));
                if let (Some(at), None) = (earlier.next(), earlier.next())
                    && list[at].kind == StmtKind::Declare(counter.var)
                    && census.is_local(counter.var)
                    && !rest.iter().any(is_named)
                {
                    list.remove(at);
                    counter.declares = true;
                }
                set_counter(repeated, counter);
            }
            list.push(stmt);
        }
    });
}

/// Counts a loop whose start is set by `before`, the statements ahead of it, which stay: setting it again does no harm.
pub(crate) fn count_while(region: &Region, before: &[Stmt], repeated: &mut Loop) {
    let census = Census::default();
    if let Some((_, counter)) = counter(Aliasing { region, census: &census }, before, repeated) {
        set_counter(repeated, counter);
    }
}

fn set_counter(repeated: &mut Loop, counter: Counter) {
    repeated.body.pop();
    repeated.header = Header::Counted(counter);
}

/// The loop that `stmt` is, with or without the block of its `break`.
fn as_loop(stmt: &mut Stmt) -> Option<&mut Loop> {
    match &mut stmt.kind {
        StmtKind::Loop(repeated) => Some(repeated),
        StmtKind::Block(_, inner) if inner.len() == 1 => as_loop(&mut inner[0]),
        _ => None,
    }
}

/// The loop's counter, and which of the statements `before` it sets the start.
fn counter(aliasing: Aliasing, before: &[Stmt], repeated: &Loop) -> Option<(usize, Counter)> {
    let Header::While(condition) = &repeated.header else { return None };
    let (last, body) = repeated.body.split_last()?;
    let (var, step) = advance(last)?;
    let (test, bound) = test(condition, var)?;
    let inner = declared(body);
    let sets_counter = |kind: &StmtKind| match kind {
        StmtKind::Assign(place, _) => place.as_var() == Some(var),
        StmtKind::Loop(nested) => nested.counter().is_some_and(|counter| counter.var == var),
        _ => false,
    };
    if Node::Expr(&step).mentions(&|found| found == var || inner.contains(&found)) || any_holds(body, &sets_counter) {
        return None;
    }

    let first = before.iter().rposition(|stmt| names(Node::Stmt(stmt), var))?;
    let StmtKind::Assign(place, start) = &before[first].kind else { return None };
    let is_passed = |stmt: &Stmt| {
        matches!(stmt.kind, StmtKind::Declare(_) | StmtKind::Assign(..))
            && aliasing.census.is_private(aliasing.region, var)
            && !aliasing.changes(stmt, start)
    };
    let is_start = place.as_var() == Some(var) && !is_unknown(start) && !aliasing.store_changes(place, start);
    let counter = Counter { var, declares: false, start: start.clone(), test, bound: bound.clone(), step };
    (is_start && before[first + 1..].iter().all(is_passed)).then_some((first, counter))
}

/// The variable that `stmt` adds to, and what it adds, in a signed type.
fn advance(stmt: &Stmt) -> Option<(VarId, Expr)> {
    let StmtKind::Assign(place, Expr { kind: ExprKind::Binary(op, left, right), .. }) = &stmt.kind else { return None };
    let var = place.as_var().filter(|var| left.as_var() == Some(*var))?;
    let is_signed = |ty: &Type| matches!(ty, Type::Int(int) if int.signed && int.rank >= Rank::Int);
    let step = match &right.kind {
        _ if is_signed(&right.ty) => (**right).clone(),
        ExprKind::Int(0..=0x7fff_ffff) if right.ty.is_int() => fold((**right).clone().cast(Type::INT)),
        ExprKind::Cast(inner) if right.ty.is_int() && place.ty.is_int() && is_signed(&inner.ty) => (**inner).clone(),
        _ => return None,
    };
    match op {
        BinaryOp::Add | BinaryOp::Offset => Some((var, step)),
        BinaryOp::Sub => Some((var, fold(Expr::unary(UnaryOp::Negate, step)))),
        _ => None,
    }
}

/// `condition` as `var test bound`.
fn test(condition: &Expr, var: VarId) -> Option<(BinaryOp, &Expr)> {
    use BinaryOp::*;
    let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
    let mirrored = match op {
        Lt => Gt,
        Le => Ge,
        Gt => Lt,
        Ge => Le,
        Ne => Ne,
        _ => return None,
    };
    let is_counter = |side: &Expr| match &side.kind {
        ExprKind::Cast(inner) => inner.as_var() == Some(var) && inner.ty.is_int() && side.ty.is_int(),
        _ => side.as_var() == Some(var),
    };
    let (test, bound) = if is_counter(left) { (*op, right) } else { is_counter(right).then_some((mirrored, left))? };
    (!names(Node::Expr(bound), var)).then_some((test, &**bound))
}
