//! Lets a variable take over the temporary that it is copied from, so that the user's name is the one that stays.

use super::census::{Census, names};
use super::{for_each_list, holds, is_barrier};
use crate::{Node, NodeMut, PlaceKind, Region, Stmt, StmtKind, Storage, VarId, rewrite};

/// Turns `T t; ...; T v = t;` into `T v; ...` where `t` is not used again.
pub(super) fn coalesce(region: &Region, body: &mut Vec<Stmt>) {
    let census = Census::of(region, body);
    for_each_list(body, &mut |list| {
        let mut at = 0;
        while at < list.len() {
            let Some((from, to, [first, second])) = last_copy(region, &census, list, at) else {
                at += 1;
                continue;
            };
            list.remove(at);
            list[first].kind = StmtKind::Declare(to);
            list.remove(second);
            at -= 1;
            rewrite(&mut list[first..at], &mut |node| match node {
                NodeMut::Place(place) if place.as_var() == Some(from) => place.kind = PlaceKind::Var(to),
                _ => {}
            });
        }
    });
}

/// The temporary and the new variable of the copy at `at`, and where the two are declared, in order.
fn last_copy(region: &Region, census: &Census, list: &[Stmt], at: usize) -> Option<(VarId, VarId, [usize; 2])> {
    let StmtKind::Assign(place, value) = &list[at].kind else { return None };
    let (from, to) = (value.as_var()?, place.as_var()?);
    let is_temporary = |var: VarId| region.var(var).storage == Storage::Temporary;
    if !is_temporary(from) || is_temporary(to) || !census.is_local(from) || !census.is_local(to) || place.ty != value.ty
    {
        return None;
    }
    let declaration = |var| list[..at].iter().rposition(|stmt| stmt.kind == StmtKind::Declare(var));
    let (old, new) = (declaration(from)?, declaration(to)?);
    let is_named = |stmts: &[Stmt], var| stmts.iter().any(|stmt| names(Node::Stmt(stmt), var));
    let is_obstacle = |kind: &StmtKind| match kind {
        StmtKind::Loop(inner) => inner.counter().is_some_and(|counter| counter.var == from),
        _ => is_barrier(kind),
    };
    let is_free = !is_named(&list[new + 1..at], to)
        && !is_named(&list[at + 1..], from)
        && !list[old.min(new)..at].iter().any(|stmt| holds(stmt, is_obstacle));
    is_free.then_some((from, to, [old.min(new), old.max(new)]))
}
