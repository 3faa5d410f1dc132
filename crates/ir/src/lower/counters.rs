//! Finds the counter in a lowered loop's test, steps and first clause.

use super::arithmetic::*;
use crate::*;

fn uncast(value: &Expr) -> &Expr {
    match &value.kind {
        ExprKind::Cast(inner) if !value.ty.is_pointer() => inner,
        _ => value,
    }
}

fn mentions(value: &Expr, var: VarId) -> bool {
    Node::Expr(value).mentions(&|used| used == var)
}

fn reads_memory(value: &Expr) -> bool {
    Node::Expr(value).any(&mut |node| node_load(node).is_some_and(|place| place.as_var().is_none()))
}

/// The step by which `stmt` advances `var`.
fn step_of(stmt: &Stmt, var: VarId) -> Option<Expr> {
    let StmtKind::Assign(place, value) = &stmt.kind else { return None };
    let sum = uncast(value);
    let ExprKind::Binary(op, left, right) = &sum.kind else { return None };
    let is_wide_enough = match (&place.ty, &sum.ty) {
        (Type::Int(own), Type::Int(wide)) => own.bits() <= wide.bits() && wide.bits() <= 64,
        (own, wide) => own.is_pointer() && own == wide,
    };
    let is_var = |value: &Expr| uncast(value).as_var() == Some(var);
    let signed = |step: &Expr| {
        let step = as_index(step.clone());
        match constant_of(&step).and_then(|number| i32::try_from(number).ok()) {
            Some(number) if step.origin.spelling.is_none() || step.ty != Type::INT => {
                Expr::int(number.into(), Type::INT)
            }
            _ if matches!(step.ty, Type::Int(int) if int.signed) => step,
            _ => convert(step, &Type::LONG),
        }
    };
    let step = match op {
        _ if place.as_var() != Some(var) || !is_wide_enough => return None,
        BinaryOp::Add | BinaryOp::Offset if is_var(left) => signed(right),
        BinaryOp::Add if is_var(right) => signed(left),
        BinaryOp::Sub if is_var(left) => backwards(signed(right)),
        _ => return None,
    };
    (!mentions(&step, var)).then_some(step)
}

/// The ways to read `condition` as `var test bound`.
fn comparisons(condition: &Expr) -> Vec<(VarId, BinaryOp, Expr)> {
    let ExprKind::Binary(op, left, right) = &condition.kind else { return Vec::new() };
    let mirrored = match op {
        BinaryOp::Lt => BinaryOp::Gt,
        BinaryOp::Le => BinaryOp::Ge,
        BinaryOp::Gt => BinaryOp::Lt,
        BinaryOp::Ge => BinaryOp::Le,
        BinaryOp::Ne => BinaryOp::Ne,
        _ => return Vec::new(),
    };
    let read = |(side, test, bound): (&Expr, BinaryOp, &Expr)| {
        let (var, bound) = match uncast(side).as_var() {
            Some(var) if bound.ty.is_float() => (var, whole_bound(bound, &uncast(side).ty)?),
            Some(var) => (var, bound.clone()),
            None => without_margin(side, test, bound)?,
        };
        (!mentions(&bound, var)).then_some((var, test, bound))
    };
    [(&**left, *op, &**right), (right, mirrored, left)].into_iter().filter_map(read).collect()
}

/// The `1e6` of `i < 1e6`, as an integer.
fn whole_bound(bound: &Expr, counter: &Type) -> Option<Expr> {
    let ExprKind::Float(bits) = bound.kind else { return None };
    let number = f64::from_bits(bits);
    let is_exact = number.fract() == 0.0 && number >= 0.0 && number < if bound.ty == Type::FLOAT { 16e6 } else { 2e9 };
    (is_exact && counter.is_int()).then(|| Expr::int(number as i128, promoted(counter)))
}

/// `i + 1 < n` as a bound on `i` alone.
fn without_margin(side: &Expr, test: BinaryOp, bound: &Expr) -> Option<(VarId, Expr)> {
    let ExprKind::Binary(BinaryOp::Add, counter, margin) = &side.kind else { return None };
    let (var, margin) = (counter.as_var()?, constant_of(margin).filter(|margin| (0..1 << 20).contains(margin))?);
    let Type::Int(int) = side.ty else { return None };
    let less = |bound: Expr, margin| {
        let margin = Expr::int(margin, bound.ty.clone());
        Expr::binary(BinaryOp::Sub, bound, margin)
    };
    // An unsigned sum is taken not to pass 2^64: no loop counts that far.
    match (test, int.signed, int.bits()) {
        (BinaryOp::Lt | BinaryOp::Le, true, 32) => Some((var, less(convert(bound.clone(), &Type::LONG), margin))),
        (BinaryOp::Lt, _, 64) => {
            let is_large = Expr::binary(BinaryOp::Gt, bound.clone(), Expr::int(margin, bound.ty.clone()));
            (!int.signed).then(|| (var, Expr::select(is_large, less(bound.clone(), margin), zero(&bound.ty))))
        }
        _ => None,
    }
}

/// Takes the step of a counter out of the last `movable` statements.
pub(super) fn take_counter(condition: &Expr, statements: &mut Vec<Stmt>, movable: usize) -> Option<Counter> {
    for (var, test, bound) in comparisons(condition) {
        let mut tail = statements.iter().enumerate().rev().take(movable);
        let Some((position, step)) = tail.find_map(|(position, stmt)| Some((position, step_of(stmt, var)?))) else {
            continue;
        };
        let commutes = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Assign(place, value) => {
                place.as_var().is_some_and(|other| other != var && !mentions(&step, other))
                    && !mentions(value, var)
                    && !reads_memory(value)
                    && !reads_memory(&step)
            }
            _ => false,
        };
        let is_local =
            statements.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare(local) if mentions(&step, local)));
        if !is_local && statements[position + 1..].iter().all(commutes) {
            let StmtKind::Assign(place, _) = statements.remove(position).kind else { return None };
            return Some(Counter { var, declares: false, start: place.load(), test, bound, step });
        }
    }
    None
}

/// Moves the counter's start from `setup` into the header, or copies it if `setup` does more.
pub(super) fn take_start(counter: &mut Counter, setup: &mut Vec<Stmt>) {
    let start_in = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Assign(place, value) if place.as_var() == Some(counter.var) => Some(value.clone()),
        _ => None,
    };
    let Some((position, start)) =
        setup.iter().enumerate().rev().find_map(|(position, stmt)| Some((position, start_in(stmt)?)))
    else {
        return;
    };
    let declares = position == 1 && setup[0].kind == StmtKind::Declare(counter.var);
    let leaves_start = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Declare(_) => true,
        StmtKind::Assign(place, _) => place.as_var().is_some_and(|other| !mentions(&start, other)),
        _ => false,
    };
    if setup.len() == 1 || (declares && setup.len() == 2) {
        (counter.start, counter.declares) = (start, declares);
        setup.clear();
    } else if !mentions(&start, counter.var) && !reads_memory(&start) && setup[position + 1..].iter().all(leaves_start)
    {
        counter.start = start;
    }
}
