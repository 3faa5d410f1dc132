//! What the function around a loop does with its variables.

use std::collections::HashSet;

use crate::simplify::declared;
use crate::{Expr, ExprKind, FunctionId, Node, Place, Program, StmtKind, Storage, VarId, walk};

#[derive(Debug, Default)]
pub(super) struct Surroundings {
    /// Local variables that no pointer and no callee can reach.
    pub unexposed: HashSet<VarId>,
    /// Variables that a lambda shares with the function around it.
    pub captured: HashSet<VarId>,
    /// No label of the function is as high.
    pub free_label: u32,
}

impl Surroundings {
    /// `members` are the function `top` and its lambdas.
    pub fn of(program: &Program, top: FunctionId, members: &[FunctionId]) -> Surroundings {
        let mut found = Surroundings::default();
        let mut exposed = HashSet::new();
        for &id in members {
            let member = &program[id];
            let own: HashSet<_> = declared(&member.body).into_iter().chain(member.params.iter().copied()).collect();
            let is_foreign = |var: &VarId| {
                id != top && !own.contains(var) && !matches!(program[*var].storage, Storage::Static { .. })
            };
            walk(&member.body, &mut |node| match node {
                Node::Expr(Expr { kind: ExprKind::Address(place), .. }) => exposed.extend(place.root_var()),
                Node::Place(place) => found.captured.extend(place.as_var().filter(is_foreign)),
                Node::Stmt(stmt) => match &stmt.kind {
                    StmtKind::Opaque { mentions, .. } => exposed.extend(mentions),
                    StmtKind::Block(label, _) => found.free_label = found.free_label.max(label.0 + 1),
                    StmtKind::Loop(inner) => {
                        found.captured.extend(inner.counter().map(|counter| counter.var).filter(is_foreign))
                    }
                    _ => {}
                },
                Node::Expr(_) => {}
            });
            found.unexposed.extend(own);
        }
        let is_automatic =
            |var: &VarId| !matches!(program[*var].storage, Storage::Static { .. } | Storage::ThreadLocal);
        found.unexposed.retain(|var| !exposed.contains(var) && is_automatic(var));
        found
    }
}

/// What a variable that is set once still equals, as the length of `double a[n]` equals `n`.
pub(crate) fn copied_from(program: &Program, function: FunctionId, id: VarId) -> Option<&Expr> {
    let (mut values, mut changed) = (Vec::new(), Vec::new());
    walk(&program[function].body, &mut |node| match node {
        Node::Stmt(stmt) => match &stmt.kind {
            StmtKind::Assign(place, value) if place.as_var() == Some(id) => values.push(value),
            StmtKind::Assign(place, _) => changed.extend(place.root_var()),
            StmtKind::Call(call) => changed.extend(call.result.as_ref().and_then(Place::root_var)),
            StmtKind::Loop(inner) => changed.extend(inner.counter().map(|counter| counter.var)),
            StmtKind::Opaque { mentions, .. } => changed.extend(mentions),
            _ => {}
        },
        Node::Expr(Expr { kind: ExprKind::Address(place), .. }) => changed.extend(place.root_var()),
        _ => {}
    });
    let is_fixed =
        |var: VarId| program[var].is_const || (program[var].storage == Storage::Parameter && !changed.contains(&var));
    let varies = &mut |node| matches!(node, Node::Place(place) if !place.as_var().is_some_and(is_fixed));
    match values[..] {
        [value] if !changed.contains(&id) && !Node::Expr(value).any(varies) => Some(value),
        _ => None,
    }
}
