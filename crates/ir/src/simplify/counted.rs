//! Finds the counters of `while` loops.

use std::collections::VecDeque;

use super::alias::Aliasing;
use super::census::{Census, names};
use super::fold::{fold, is_unknown};
use super::{any_holds, declared, for_each_list, is_barrier};
use crate::{
    BinaryOp, Counter, Expr, ExprKind, Header, Loop, Node, Rank, Region, Stmt, StmtKind, Type, UnaryOp, VarId,
};

/// Turns `int i = start; while (i < n) { ...; i++; }` into `for (int i = start; i < n; i++)`.
pub(crate) fn count_loops(region: &Region, body: &mut Vec<Stmt>) {
    let census = Census::of(region, body);
    let aliasing = Aliasing { region, census: &census };
    for_each_list(body, &mut |list| {
        let mut rest = VecDeque::from(std::mem::take(list));
        while let Some(mut stmt) = rest.pop_front() {
            if let Some(repeated) = as_loop(&mut stmt)
                && let Some(counter) = counter(repeated)
            {
                if let Some(at) = take_start(aliasing, list, counter) {
                    list.remove(at);
                }
                let var = counter.var;
                let is_named = |stmt: &Stmt| names(Node::Stmt(stmt), var);
                if let Some(at) = list.iter().rposition(is_named)
                    && list[at].kind == StmtKind::Declare(var)
                    && census.is_local(var)
                    && !names(Node::Expr(&counter.start), var)
                    && !rest.iter().any(is_named)
                    && !any_holds(&list[at..], &is_barrier)
                {
                    list.remove(at);
                    counter.declares = true;
                }
            }
            list.push(stmt);
        }
    });
}

/// Gives a loop the start that the statements `before` it set. They stay, as setting it again does no harm.
pub(crate) fn copy_start(region: &Region, before: &[Stmt], repeated: &mut Loop) {
    if let Some(counter) = counter(repeated) {
        take_start(Aliasing { region, census: &Census::default() }, before, counter);
    }
}

/// The loop that `stmt` is, with or without the block of its `break`.
fn as_loop(stmt: &mut Stmt) -> Option<&mut Loop> {
    match &mut stmt.kind {
        StmtKind::Loop(repeated) => Some(repeated),
        StmtKind::Block(_, inner) if inner.len() == 1 => as_loop(&mut inner[0]),
        _ => None,
    }
}

/// The counter of a loop that does not declare it. A `while` loop that has one starts it from its present value.
fn counter(repeated: &mut Loop) -> Option<&mut Counter> {
    if let Some(counter) = hidden_counter(repeated) {
        repeated.body.pop();
        repeated.header = Header::Counted(counter);
    }
    match &mut repeated.header {
        Header::Counted(counter) if !counter.declares => Some(counter),
        _ => None,
    }
}

fn hidden_counter(repeated: &Loop) -> Option<Counter> {
    let Header::While(condition) = &repeated.header else { return None };
    let (last, body) = repeated.body.split_last()?;
    let (start, step) = advance(last)?;
    let var = start.as_var()?;
    let (test, bound) = test(condition, var)?;
    let inner = declared(body);
    let sets_counter = |kind: &StmtKind| match kind {
        StmtKind::Assign(place, _) => place.as_var() == Some(var),
        StmtKind::Loop(nested) => nested.counter().is_some_and(|counter| counter.var == var),
        _ => is_barrier(kind),
    };
    let is_steady = !Node::Expr(&step).mentions(&|found| found == var || inner.contains(&found));
    (is_steady && !any_holds(body, &sets_counter)).then(|| Counter {
        var,
        declares: false,
        start: start.clone(),
        test,
        bound: bound.clone(),
        step,
    })
}

/// Which of the statements `before` a loop only does what its header now does too.
fn take_start(aliasing: Aliasing, before: &[Stmt], counter: &mut Counter) -> Option<usize> {
    let is_simple = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Declare(_) | StmtKind::Assign(..));
    let at = before.iter().rposition(|stmt| !is_simple(stmt) || names(Node::Stmt(stmt), counter.var))?;
    let StmtKind::Assign(place, start) = &before[at].kind else { return None };
    let is_passed =
        |stmt: &Stmt| aliasing.census.is_private(aliasing.region, counter.var) && !aliasing.changes(stmt, start);
    let is_start = place.as_var() == Some(counter.var)
        && (counter.start.as_var() == Some(counter.var) || counter.start == *start)
        && !is_unknown(start)
        && !aliasing.store_changes(place, start);
    (is_start && before[at + 1..].iter().all(is_passed)).then(|| {
        counter.start = start.clone();
        at
    })
}

/// The read of the variable that `stmt` adds to, and what it adds, in a signed type.
fn advance(stmt: &Stmt) -> Option<(&Expr, Expr)> {
    let StmtKind::Assign(place, Expr { kind: ExprKind::Binary(op, left, right), .. }) = &stmt.kind else { return None };
    place.as_var().filter(|var| left.as_var() == Some(*var))?;
    let is_signed = |ty: &Type| matches!(ty, Type::Int(int) if int.signed && int.rank >= Rank::Int);
    let step = match &right.kind {
        _ if is_signed(&right.ty) => (**right).clone(),
        ExprKind::Int(0..=0x7fff_ffff) if right.ty.is_int() => fold((**right).clone().cast(Type::INT)),
        ExprKind::Cast(inner) if right.ty.is_int() && place.ty.is_int() && is_signed(&inner.ty) => (**inner).clone(),
        _ => return None,
    };
    match op {
        BinaryOp::Add | BinaryOp::Offset => Some((left, step)),
        BinaryOp::Sub => Some((left, fold(Expr::unary(UnaryOp::Negate, step)))),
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
