//! Assignments that combine a value into their target, in an order that does not matter.

use hotloop_ir::{BinaryOp, Expr, ExprKind, Node, Place, Stmt, StmtKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accumulation {
    Sum,
    /// Of integers. With NaN, the order of floats matters.
    Min,
    Max,
}

pub fn accumulation(stmt: &Stmt) -> Option<Accumulation> {
    let StmtKind::Assign(place, value) = &stmt.kind else { return None };
    let is_target = |expr: &Expr| expr.as_place() == Some(place);
    if let Some((kind, a, b)) = extreme(value) {
        let is_update = [(a, b), (b, a)].into_iter().any(|(old, new)| is_target(old) && !reads(new, place));
        return is_update.then_some(kind);
    }
    let all = terms(value);
    let mut own = all.iter().filter(|(term, _)| reads(term, place));
    let is_sum = own.next().is_some_and(|&(term, is_added)| is_added && is_target(term)) && own.next().is_none();
    (is_sum && all.len() > 1).then_some(Accumulation::Sum)
}

pub fn reads(expr: &Expr, place: &Place) -> bool {
    Node::Expr(expr).any(&mut |node| matches!(node, Node::Place(found) if found == place))
}

/// The terms of a sum, each with whether it is added or subtracted.
pub fn terms(value: &Expr) -> Vec<(&Expr, bool)> {
    match &value.kind {
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) => {
            let right = terms(right).into_iter().map(|(term, is_added)| (term, is_added == (*op == BinaryOp::Add)));
            terms(left).into_iter().chain(right).collect()
        }
        _ => vec![(value, true)],
    }
}

/// The operands of `a < b ? a : b` and its like, for integers.
pub fn extreme(value: &Expr) -> Option<(Accumulation, &Expr, &Expr)> {
    let ExprKind::Select(condition, then, otherwise) = &value.kind else { return None };
    let (less, more) = match &condition.kind {
        ExprKind::Binary(BinaryOp::Lt | BinaryOp::Le, less, more) => (less, more),
        ExprKind::Binary(BinaryOp::Gt | BinaryOp::Ge, more, less) => (less, more),
        _ => return None,
    };
    let kind = [((less, more), Accumulation::Min), ((more, less), Accumulation::Max)];
    let (_, kind) = kind.into_iter().find(|(arms, _)| *arms == (then, otherwise) && value.ty.is_int())?;
    Some((kind, then, otherwise))
}
