//! General clean-ups of statement lists. None changes a result, not even in the last bit of a float.

use crate::{Expr, IntType, Node, Stmt, StmtKind, VarId, walk};

/// The variables that `body` declares at any depth, counters too.
pub fn declared(body: &[Stmt]) -> Vec<VarId> {
    let mut vars = Vec::new();
    walk(body, &mut |node| match node {
        Node::Stmt(Stmt { kind: StmtKind::Declare(var), .. }) => vars.push(*var),
        Node::Stmt(Stmt { kind: StmtKind::Loop(inner), .. }) => {
            vars.extend(inner.counter().filter(|counter| counter.declares).map(|counter| counter.var));
        }
        _ => {}
    });
    vars
}

pub(crate) fn is_literal(spelling: &str) -> bool {
    spelling.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit() || matches!(first, '.' | '\''))
}

/// The constant has no name of the user's that would be lost by computing with it.
pub(crate) fn is_plain(constant: &Expr) -> bool {
    constant.origin.spelling.as_deref().is_none_or(is_literal)
}

/// Every value of `inner` is one of `outer`.
pub(crate) fn holds_all(outer: IntType, inner: IntType) -> bool {
    if outer.signed == inner.signed {
        outer.bits() >= inner.bits()
    } else {
        outer.signed && outer.bits() > inner.bits()
    }
}
