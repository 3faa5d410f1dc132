//! The divisions that Clang 19 gets wrong in a vector loop.
//!
//! It works out an integer division that is the same in all lanes in the first lane alone, and divides by 1 if that lane
//! does not reach it.

use std::collections::BTreeSet;

use crate::{BinaryOp, Expr, ExprKind, Loop, Node, Stmt, StmtKind, walk};

impl Loop {
    /// Whether only some iterations reach a division that may be the same in all that do. Under `i == m`, so is `i % n`.
    pub fn may_divide_alike_in_some_lanes(&self) -> bool {
        let mut varying = BTreeSet::from_iter(self.counter().map(|counter| counter.var));
        walk(&self.body, &mut |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::Assign(place, _), .. }) => varying.extend(place.root_var()),
            Node::Stmt(Stmt { kind: StmtKind::Declare(var), .. }) => varying.extend([*var]),
            _ => {}
        });
        let varies = |expr: &Expr| Node::Expr(expr).mentions(&|var| varying.contains(&var));
        let divides_under = |test: &Expr, part: Node| {
            let is_alike = |division: &Expr| !varies(division) || may_pin_a_value(test);
            varies(test) && part.any(&mut |node| as_division(node).is_some_and(is_alike))
        };
        let is_at_risk = &mut |node: Node| match node {
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::If(test, then, otherwise) => {
                    then.iter().chain(otherwise).any(|stmt| divides_under(test, Node::Stmt(stmt)))
                }
                StmtKind::Loop(inner) => inner
                    .counter()
                    .is_some_and(|counter| divides_under(&counter.start, node) || divides_under(&counter.bound, node)),
                _ => false,
            },
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Select(test, a, b) => {
                    divides_under(test, Node::Expr(a)) || divides_under(test, Node::Expr(b))
                }
                ExprKind::Binary(BinaryOp::And | BinaryOp::Or, test, rest) => divides_under(test, Node::Expr(rest)),
                _ => false,
            },
            Node::Place(_) => false,
        };
        self.body.iter().any(|stmt| Node::Stmt(stmt).any(is_at_risk))
    }
}

/// One of integers, by a divisor that is no literal.
fn as_division<'a>(node: Node<'a>) -> Option<&'a Expr> {
    let Node::Expr(whole @ Expr { kind: ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor), .. }) = node
    else {
        return None;
    };
    (whole.ty.is_int() && Node::Expr(divisor).mentions(&|_| true)).then_some(whole)
}

/// Whether an outcome of the test may leave an integer just one value, as those of `i == m` and `i > 0` do.
fn may_pin_a_value(test: &Expr) -> bool {
    use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
    let is_least = |side: &Expr| matches!(side.as_int(), Some(0 | 1));
    Node::Expr(test).any(&mut |node| match node {
        Node::Expr(Expr { kind: ExprKind::Binary(op, a, b), .. }) if a.ty.is_int() => {
            matches!(op, Eq | Ne) || (matches!(op, Lt | Le | Gt | Ge) && (is_least(a) || is_least(b)))
        }
        _ => false,
    })
}
