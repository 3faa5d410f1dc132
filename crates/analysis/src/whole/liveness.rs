//! Whether a variable's value may still be read.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::PoisonError;

use hotloop_ir::{ArgumentUse, Expr, ExprKind, FunctionId, Header, LoopId, Node, Place, Region, Stmt, StmtKind, VarId};
use hotloop_source::Span;

use super::WholeProgram;
use super::later::{Event, Point, Search};
use super::usage::{addressed_var, argument_use, as_call, each_own_node, is_read, is_within, target};

pub fn is_live_after(whole: &WholeProgram, region: &Region, var: VarId) -> bool {
    let usage = &whole.usage;
    // The variables that a region adds all end with an iteration.
    let Some(found) = usage.var(var) else { return false };
    let is_static = usage.is_static(var);
    if (found.is_shared && !is_static) || usage.is_named_unseen(var) {
        return true;
    }
    if found.is_address_taken || !whole.program[var].ty.is_scalar() {
        let again = |point| match point {
            Point::Run(stmt) if left(Point::Leave(stmt)) == Some(region.site) => Event::Hit,
            Point::Run(stmt) if stmt.kind == StmtKind::Declare(var) => Event::Reset,
            _ => Event::Nothing,
        };
        // In a recursive function, another call's loop may read this call's variable.
        let runs_once = || {
            !is_static
                && !usage.is_recursive(region.function)
                && !Search::new(usage, false, &again)
                    .hits_after(region.function, &|point| left(point) == Some(region.site))
        };
        let is_read = |ignored| whole.pointers.is_read_by_address(var, ignored);
        if is_read(None) && (is_read(Some(region)) || !runs_once()) {
            return true;
        }
    }
    let mut known = whole.live_after.lock().unwrap_or_else(PoisonError::into_inner);
    let loops = known.entry((region.function, var)).or_insert_with(|| loops_before_reads(whole, region.function, var));
    loops.contains(&region.site) || region.as_lowered().is_none()
}

/// The loop that ends at `point`.
fn left(point: Point) -> Option<LoopId> {
    let Point::Leave(stmt) = point else { return None };
    stmt.as_loop()?.site
}

fn loops_before_reads(whole: &WholeProgram, function: FunctionId, var: VarId) -> HashSet<LoopId> {
    let (usage, is_static, found) = (&whole.usage, whole.usage.is_static(var), RefCell::new(HashSet::new()));
    let is_named_by = |stmt| usage.var(var).is_some_and(|found| found.is_named_by(stmt));
    let event = |point| match point {
        Point::Run(stmt) | Point::Repeat(stmt) if is_named_by(stmt) => reading(point, var, is_static),
        _ => Event::Nothing,
    };
    Search::of_variable(usage, var, &event)
        .each_before_a_hit(function, &|point| found.borrow_mut().extend(left(point)));
    found.into_inner()
}

/// Whether a statement outside `span` may read by name what those of `function` within it leave in the scalar `var`.
pub fn is_named_after(whole: &WholeProgram, function: FunctionId, span: Span, var: VarId) -> bool {
    let is_static = whole.usage.is_static(var);
    let is_inside = |point| {
        let (Point::Run(stmt) | Point::Repeat(stmt) | Point::Arm(stmt, _) | Point::Leave(stmt)) = point;
        is_within(stmt, span)
    };
    let event = |point| if is_inside(point) { Event::Nothing } else { reading(point, var, is_static) };
    Search::new(&whole.usage, is_static, &event).hits_after(function, &is_inside)
}

/// A read of `var` by name is a hit, and a write of all of it is a reset.
pub fn reading(point: Point, var: VarId, is_static: bool) -> Event {
    let (is_read, is_set) = match point {
        Point::Run(stmt) => match (&stmt.kind, stmt.as_loop().map(|repeated| &repeated.header)) {
            (_, Some(Header::Counted(counter))) => (reads(&counter.start, var), counter.var == var),
            (StmtKind::Declare(declared), _) => (false, *declared == var && !is_static),
            _ => (stmt_reads(stmt, var), target(stmt).and_then(Place::as_var) == Some(var)),
        },
        Point::Repeat(stmt) => match stmt.as_loop().and_then(|repeated| repeated.counter()) {
            Some(counter) => (counter.var == var || reads(&counter.bound, var) || reads(&counter.step, var), false),
            None => (stmt_reads(stmt, var), false),
        },
        Point::Arm(..) | Point::Leave(_) => (false, false),
    };
    match (is_read, is_set) {
        (true, _) => Event::Hit,
        (_, true) => Event::Reset,
        _ => Event::Nothing,
    }
}

fn is_load_of(node: Node, var: VarId) -> bool {
    let Node::Expr(expr) = node else { return false };
    matches!(&expr.kind, ExprKind::Load(place) | ExprKind::VectorData(place) | ExprKind::VectorSize(place)
        if place.root_var() == Some(var))
}

fn reads(expr: &Expr, var: VarId) -> bool {
    Node::Expr(expr).any(&mut |node| is_load_of(node, var))
}

fn stmt_reads(stmt: &Stmt, var: VarId) -> bool {
    let mut found = matches!(&stmt.kind, StmtKind::Opaque { mentions, .. } if mentions.contains(&var));
    each_own_node(stmt, &mut |node| found |= is_load_of(node, var));
    found
        || as_call(stmt).is_some_and(|call| {
            let uses = |position| argument_use(call, position).unwrap_or(ArgumentUse::Value);
            call.args
                .iter()
                .enumerate()
                .any(|(position, arg)| is_read(uses(position)) && addressed_var(arg) == Some(var))
        })
}
