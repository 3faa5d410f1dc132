//! Unrolls the loops over the coordinates of a small vector, so that the vector can be split.

use super::census::Census;
use super::split::scalars;
use super::{any_holds, for_each_list, fresh_copy, is_barrier, is_plain, substitute};
use crate::{BinaryOp, Expr, Node, PlaceKind, Region, Stmt, StmtKind};

const MOST_ITERATIONS: i128 = 4;
const MOST_STATEMENTS: usize = 12;

/// Unrolls the innermost loops with a few iterations, by literal bounds, that index a short array declared in `body`.
pub(super) fn unroll_over_short_arrays(region: &mut Region, body: &mut Vec<Stmt>) {
    let census = Census::of(region, body);
    for_each_list(body, &mut |list| {
        for stmt in std::mem::take(list) {
            let follows_text = list.last().is_some_and(|last| is_barrier(&last.kind));
            match unrolled(region, &census, &stmt).filter(|_| !follows_text) {
                Some(copies) => list.extend(copies),
                None => list.push(stmt),
            }
        }
    });
}

fn unrolled(region: &mut Region, census: &Census, stmt: &Stmt) -> Option<Vec<Stmt>> {
    let repeated = stmt.as_loop().filter(|repeated| repeated.site != Some(region.site))?;
    let counter =
        repeated.counter().filter(|counter| counter.test == BinaryOp::Lt && census.is_private(region, counter.var))?;
    let literal = |expr: &Expr| expr.as_int().filter(|_| is_plain(expr) && expr.ty.is_int());
    let (start, end) = (literal(&counter.start)?, literal(&counter.bound)?);
    let is_simple = !any_holds(&repeated.body, &|kind| match kind {
        StmtKind::Assign(place, _) => place.as_var() == Some(counter.var),
        _ => !matches!(kind, StmtKind::Declare(_) | StmtKind::If(..)),
    });
    let indexes_array = Node::Stmt(stmt).any(&mut |node| match node {
        Node::Place(place) => {
            matches!(&place.kind, PlaceKind::Index(_, index) if Node::Expr(index).mentions(&|var| var == counter.var))
                && place
                    .root_var()
                    .is_some_and(|var| census.is_local(var) && scalars(region.program, region.place(var)).is_some())
        }
        _ => false,
    });
    let is_short = 0 <= start && start < end && end <= MOST_ITERATIONS && repeated.body.len() <= MOST_STATEMENTS;
    if literal(&counter.step) != Some(1) || !is_short || !is_simple || !indexes_array {
        return None;
    }
    let value = |index| Expr::int(index, counter.start.ty.clone());
    let mut copies = Vec::new();
    for index in start..end {
        let mut copy = fresh_copy(region, &repeated.body);
        substitute(&mut copy, counter.var, &value(index));
        copies.append(&mut copy);
    }
    if !counter.declares {
        copies.push(Stmt { origin: stmt.origin.clone(), ..Stmt::assign(region.place(counter.var), value(end)) });
    }
    Some(copies)
}
