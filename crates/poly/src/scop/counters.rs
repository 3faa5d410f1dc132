//! Finds the counters of inner loops whose test is more than `i < n`.
//!
//! ```text
//! for (i = 0; i + k <= n && i < m; i++)           for (i = 0; i < min(n - k + 1, m); i++)
//! ```
//!
//! Legality: the new bound is a `long` made of `int`s, and reads no memory that the user's test might not have.

use hotloop_ir::simplify::for_each_list;
use hotloop_ir::{BinaryOp, Counter, Expr, ExprKind, Header, Node, Region, Stmt, StmtKind, Type, VarId};

pub fn count(region: &Region, body: &mut Vec<Stmt>) {
    for_each_list(body, &mut |list| {
        for at in (1..list.len()).rev().filter(|_| !region.program.signed_wraps) {
            if let Some(counter) = counter(&list[at - 1], &list[at])
                && let StmtKind::Loop(repeated) = &mut list[at].kind
            {
                repeated.header = Header::Counted(counter);
                repeated.body.pop();
                list.remove(at - 1);
            }
        }
    });
}

fn counter(first: &Stmt, repeated: &Stmt) -> Option<Counter> {
    let (StmtKind::Assign(place, start), repeated) = (&first.kind, repeated.as_loop()?) else { return None };
    let (Header::While(test), StmtKind::Assign(target, next)) = (&repeated.header, &repeated.body.last()?.kind) else {
        return None;
    };
    let ExprKind::Binary(BinaryOp::Add, old, step) = &next.kind else { return None };
    let var = place.as_var().filter(|&var| target == place && old.as_var() == Some(var) && place.ty == Type::INT)?;
    let step = Some((**step).clone()).filter(|step| step.as_int() > Some(0))?;
    Some(Counter { var, declares: false, start: start.clone(), test: BinaryOp::Lt, bound: end(test, var)?, step })
}

/// The first value of `var` for which `test` fails.
fn end(test: &Expr, var: VarId) -> Option<Expr> {
    let ExprKind::Binary(op, left, right) = &test.kind else { return None };
    let (mut low, high) = match op {
        BinaryOp::And => {
            let may_fault = Node::Expr(right).any(&mut |node| match node {
                Node::Place(place) => place.as_var().is_none(),
                _ => matches!(node, Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..), .. })),
            });
            let (a, b) = (end(left, var)?, end(right, var).filter(|_| !may_fault)?);
            return Some(Expr::select(Expr::binary(BinaryOp::Lt, a.clone(), b.clone()), a, b));
        }
        BinaryOp::Lt | BinaryOp::Le if left.ty == Type::INT => (left, right),
        BinaryOp::Gt | BinaryOp::Ge if left.ty == Type::INT => (right, left),
        _ => return None,
    };
    let has_counter = |expr: &Expr| Node::Expr(expr).mentions(&|found| found == var);
    let mut end = high.clone().cast(Type::LONG);
    if matches!(op, BinaryOp::Le | BinaryOp::Ge) {
        end = Expr::binary(BinaryOp::Add, end, Expr::int(1, Type::LONG));
    }
    while low.as_var() != Some(var) {
        let (inner, undo, other) = match &low.kind {
            ExprKind::Binary(BinaryOp::Add, a, b) if has_counter(b) => (b, BinaryOp::Sub, a),
            ExprKind::Binary(BinaryOp::Add, a, b) => (a, BinaryOp::Sub, b),
            ExprKind::Binary(BinaryOp::Sub, a, b) => (a, BinaryOp::Add, b),
            _ => return None,
        };
        (low, end) = (inner, Expr::binary(undo, end, other.clone().cast(Type::LONG)));
    }
    (!has_counter(&end)).then_some(end)
}
