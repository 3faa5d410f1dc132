//! Removes the variables that only name a value, and wraps up the statements that share one of the rest.
//!
//! ```text
//! double *row = a + i * n;
//! double scale = b[i];
//! for (j ...) row[j] += scale * c[j];             for (j ...) (a + i * n)[j] += b[i] * c[j];
//! ```
//!
//! Legality: nothing between a variable's only assignment and its last use writes what the value reads. Places that are
//! reached from different variables, or differ in type, become different arrays, which the guards keep apart.

use std::ops::Range;

use hotloop_ir::simplify::{for_each_list, substitute};
use hotloop_ir::{BinaryOp, Expr, ExprKind, Node, Place, PlaceKind, Region, Stmt, StmtKind, Type, VarId, walk};

use super::locals::{mentions, stored};

/// A value with more operations is computed once, where the user computes it.
const MOST_OPERATIONS: usize = 3;
/// Chains of variables that are each used twice would double in size at every link.
const MOST_NODES: usize = 200;

pub fn tidy(region: &mut Region, body: &mut Vec<Stmt>) {
    for_each_list(body, &mut |list| list.iter_mut().for_each(select_extreme));
    // A store through a pointer shows where it goes only once that pointer is replaced.
    for is_pointer in [true, false] {
        forward(body, is_pointer);
    }
    for_each_list(body, &mut |list| group(region, list));
}

pub fn has_loop(stmt: &Stmt) -> bool {
    Node::Stmt(stmt).any(&mut |node| matches!(node, Node::Stmt(inner) if inner.as_loop().is_some()))
}

/// `if (e < x) x = e;` becomes `x = e < x ? e : x;`
fn select_extreme(stmt: &mut Stmt) {
    if let StmtKind::If(condition, then, otherwise) = &stmt.kind
        && let ([Stmt { kind: StmtKind::Assign(place, value), .. }], []) = (&then[..], &otherwise[..])
        && let ExprKind::Binary(op, a, b) = &condition.kind
        && op.is_comparison()
        && [(a, b), (b, a)].into_iter().any(|(old, new)| old.as_place() == Some(place) && **new == *value)
    {
        *stmt = Stmt::assign(place.clone(), Expr::select(condition.clone(), value.clone(), place.clone().load()));
    }
}

fn forward(list: &mut Vec<Stmt>, is_pointer: bool) {
    let mut at = 0;
    while at < list.len() {
        match &mut list[at].kind {
            StmtKind::Declare(var) => {
                if let Some((var, value)) = Some(*var).and_then(|var| named_value(&list[at + 1..], var, is_pointer)) {
                    list.drain(at..at + 2);
                    substitute(&mut list[at..], var, &value);
                    continue;
                }
            }
            StmtKind::Loop(inner) => forward(&mut inner.body, is_pointer),
            StmtKind::Block(_, inner) => forward(inner, is_pointer),
            StmtKind::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(|arm| forward(arm, is_pointer)),
            _ => {}
        }
        at += 1;
    }
}

/// The value to put in the place of `var`, which the first of `list` assigns.
fn named_value(list: &[Stmt], var: VarId, is_pointer: bool) -> Option<(VarId, Expr)> {
    let (Stmt { kind: StmtKind::Assign(place, value), .. }, rest) = list.split_first()? else { return None };
    let users = &rest[..rest.iter().rposition(|stmt| mentions(stmt, var)).map_or(0, |last| last + 1)];
    let is_candidate = place.as_var() == Some(var) && value.ty.is_pointer() == is_pointer;
    let is_addressed = &mut |node: Node| matches!(node, Node::Expr(Expr { kind: ExprKind::Address(place), .. }) if place.as_var() == Some(var));
    let is_candidate = is_candidate && !users.iter().any(|stmt| Node::Stmt(stmt).any(is_addressed));
    let is_short = count(value, |_| true) <= MOST_NODES;
    (is_candidate && is_short && is_stable(var, value, users) && is_worth_replacing(value, users))
        .then(|| (var, value.clone()))
}

fn count(value: &Expr, test: impl Fn(&Expr) -> bool) -> usize {
    let mut found = 0;
    Node::Expr(value).walk(&mut |node| found += usize::from(matches!(node, Node::Expr(expr) if test(expr))));
    found
}

fn is_worth_replacing(value: &Expr, users: &[Stmt]) -> bool {
    let is_element = |expr: &Expr| {
        let pointer = expr.as_place().map(|place| &place.kind);
        matches!(pointer, Some(PlaceKind::Index(..)))
            || matches!(pointer, Some(PlaceKind::Deref(Expr { kind: ExprKind::Binary(..), .. })))
    };
    let is_offset =
        value.ty.is_pointer() || (value.ty.is_int() && count(value, |it| it.ty.is_float() || is_element(it)) == 0);
    let is_slow = |expr: &Expr| matches!(expr.kind, ExprKind::Math(..) | ExprKind::Binary(BinaryOp::Div, ..));
    let is_operation = |expr: &Expr| expr.ty.is_float() && matches!(expr.kind, ExprKind::Binary(..));
    let is_cheap = count(value, is_slow) == 0 && count(value, is_operation) <= MOST_OPERATIONS;
    is_offset || (is_cheap && (users.len() == 1 || users.iter().any(has_loop)))
}

fn is_stable(var: VarId, value: &Expr, users: &[Stmt]) -> bool {
    let mut written: Vec<(Option<VarId>, Option<&Type>)> = Vec::new();
    walk(users, &mut |node| {
        let Node::Stmt(stmt) = node else { return };
        // An assignment writes after it has read.
        let is_last = users.last().is_some_and(|last| std::ptr::eq(last, stmt));
        let place = stored(stmt).filter(|place| !is_last || place.as_var() == Some(var));
        written.extend(place.map(|place| (root(place), Some(&place.ty))));
        written.extend(stmt.as_loop().and_then(|inner| inner.counter()).map(|counter| (Some(counter.var), None)));
    });
    let is_changed = |place: &Place| {
        let may_be = |other: Option<VarId>| other.zip(root(place)).is_none_or(|(a, b)| a == b);
        written.iter().any(|&(other, ty)| may_be(other) && ty.is_none_or(|ty| *ty == place.ty))
    };
    let is_reassigned = written.iter().any(|&(other, ty)| other == Some(var) && ty == Some(&value.ty));
    !is_reassigned
        && !Node::Expr(value)
            .any(&mut |node| matches!(node, Node::Expr(expr) if expr.as_place().is_some_and(is_changed)))
}

/// The variable from which `place` is reached.
fn root(place: &Place) -> Option<VarId> {
    let mut pointer = match &place.kind {
        PlaceKind::Var(var) => return Some(*var),
        PlaceKind::Field(whole, _) | PlaceKind::Index(whole, _) => return root(whole),
        PlaceKind::Deref(pointer) => pointer,
    };
    while let ExprKind::Binary(BinaryOp::Offset, base, _) = &pointer.kind {
        pointer = base;
    }
    match &pointer.kind {
        ExprKind::Load(place) | ExprKind::Address(place) | ExprKind::VectorData(place) => root(place),
        _ => None,
    }
}

/// Makes one block of each stretch without loops that holds all the uses of a variable.
fn group(region: &mut Region, list: &mut Vec<Stmt>) {
    let life = |list: &[Stmt], at: usize| match list[at].kind {
        StmtKind::Declare(var) => Some(at..list.iter().rposition(|stmt| mentions(stmt, var)).unwrap_or(at).max(at) + 1),
        _ => None,
    };
    let is_long = |list: &[Stmt], at| life(list, at).is_some_and(|life| list[life].iter().any(has_loop));
    let long_lived: Vec<usize> = (0..list.len()).filter(|&at| is_long(list, at)).collect();
    long_lived.iter().enumerate().for_each(|(to, &from)| list[to..=from].rotate_right(1));

    let mut stretches: Vec<Range<usize>> = Vec::new();
    for life in (long_lived.len()..list.len()).filter_map(|at| life(list, at)) {
        match stretches.last_mut().filter(|last| last.end > life.start) {
            Some(last) => last.end = last.end.max(life.end),
            None => stretches.push(life),
        }
    }
    for stretch in stretches.into_iter().rev() {
        let inner = list.drain(stretch.clone()).collect();
        list.insert(stretch.start, Stmt::new(StmtKind::Block(region.label(), inner)));
    }
}
