//! Turns a branch that only chooses a variable's value into one assignment, which can then be hoisted or folded.
//!
//! ```text
//! if (y < 0) row = 0; else row = y;           row = y < 0 ? 0 : y;
//! ```
//!
//! Legality: `?:` evaluates just the arm that the branch ran.

use hotloop_ir::{Expr, NodeMut, Stmt, StmtKind};

pub fn select_values(code: &mut [Stmt]) {
    hotloop_ir::rewrite(code, &mut |node| {
        if let NodeMut::Stmt(stmt) = node
            && let StmtKind::If(condition, then, otherwise) = &stmt.kind
            && let ([then], [otherwise]) = (then.as_slice(), otherwise.as_slice())
            && let (StmtKind::Assign(place, first), StmtKind::Assign(other, second)) = (&then.kind, &otherwise.kind)
            && place == other
            && place.as_var().is_some()
            // A load in an arm may be shared by lanes, which only a branch can make room for.
            && (place.ty.is_int() && ![first, second].iter().any(|value| loads_memory(value)))
        {
            *stmt = Stmt::assign(place.clone(), Expr::select(condition.clone(), first.clone(), second.clone()));
        }
    });
}

fn loads_memory(value: &Expr) -> bool {
    hotloop_ir::Node::Expr(value)
        .any(&mut |node| matches!(node, hotloop_ir::Node::Place(place) if place.as_var().is_none()))
}
