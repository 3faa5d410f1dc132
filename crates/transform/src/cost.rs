//! A rough count of a loop's work, in simple operations. It guides choices and proves nothing.

use hotloop_ir::{BinaryOp, ExprKind, MathFn, Node, Stmt, walk};

/// The work of `body`, taking each branch and each loop's body once.
pub fn of_straight_code(body: &[Stmt]) -> f64 {
    let mut cost = 0.0;
    walk(body, &mut |node| {
        cost += match node {
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Math(MathFn::Fabs | MathFn::Fmin | MathFn::Fmax | MathFn::Fma | MathFn::Copysign, _) => 1.0,
                ExprKind::Math(MathFn::Floor | MathFn::Ceil | MathFn::Trunc | MathFn::Round | MathFn::Rint, _) => 2.0,
                ExprKind::Math(MathFn::Sqrt, _) | ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => 10.0,
                ExprKind::Math(..) => 40.0,
                ExprKind::Binary(BinaryOp::Offset, ..) => 0.0,
                ExprKind::Binary(..) | ExprKind::Select(..) => 1.0,
                _ => 0.0,
            },
            Node::Stmt(Stmt { kind: hotloop_ir::StmtKind::Call(_), .. }) => 100.0,
            Node::Place(place) => f64::from(u8::from(place.root_var().is_none())),
            Node::Stmt(_) => 0.0,
        };
    });
    cost
}
