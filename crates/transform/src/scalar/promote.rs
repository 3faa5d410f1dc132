//! Keeps in a variable the element that a loop keeps updating.
//!
//! ```text
//! for (k = 0; k < n; k++)                 double c_sum = c[i];
//!     c[i] += a[k] * b[k];                for (k = 0; k < n; k++) c_sum += a[k] * b[k];
//!                                         c[i] = c_sum;
//! ```
//!
//! Legality: nothing else in the loop touches the element, by the loop's proof or by [`is_alone`], and the loop is sure
//! to touch it. A sum that it may not touch is gathered from zero, and added only if there is something to add.

use hotloop_analysis::ReductionOp;
use hotloop_ir::{Loop, Node, Place, PlaceKind, Stmt, StmtKind};

use crate::dataflow::{any_node, any_stmt, changed_by, declared, each_stmt, may_leave, target};
use crate::kernel::{Kernel, certain, key, outer_loops_first};
use crate::make::{self, bind};

pub fn promote_accumulators(kernel: &mut Kernel, code: &mut Vec<Stmt>) {
    outer_loops_first(code, &mut |stmt| promote(kernel, stmt));
}

/// Only for the loop that threads share.
pub fn promote_shared(kernel: &mut Kernel, code: &mut Vec<Stmt>) {
    for stmt in std::mem::take(code) {
        let is_shared = stmt.as_loop().is_some_and(|repeated| kernel.is_shared(repeated));
        code.extend(if is_shared { promote(kernel, stmt) } else { vec![stmt] });
    }
}

fn promote(kernel: &mut Kernel, stmt: Stmt) -> Vec<Stmt> {
    let Some(repeated) = stmt.as_loop().cloned() else { return vec![stmt] };
    let Some(counter) =
        repeated.counter().filter(|counter| counter.declares && (kernel.is_shared(&repeated) || !may_leave(&stmt)))
    else {
        return vec![stmt];
    };
    let is_shared = kernel.is_shared(&repeated);
    let facts = kernel.facts_of(&repeated).cloned().unwrap_or_default();
    let mut places: Vec<Place> = facts.accumulators().filter(|place| place.as_var().is_none()).cloned().collect();
    each_stmt(&repeated.body, &mut |inner| {
        if let Some(place) = target(inner).filter(|place| !places.contains(place) && is_alone(kernel, &repeated, place))
        {
            places.extend((!is_shared).then(|| place.clone()));
        }
    });

    let reached = certain(kernel, &repeated);
    let mut code = [stmt];
    let (mut before, mut after, mut needs_a_run) = (Vec::new(), Vec::new(), false);
    for place in places {
        let found = reached.iter().find(|it| matches!(it.node, Node::Place(touched) if *touched == place));
        let name = format!("{}_acc", make::hint(&kernel.region, &place));
        let own = if found.is_some() || is_shared {
            found.into_iter().flat_map(|it| &it.provided).for_each(|condition| kernel.assume(condition.clone()));
            needs_a_run = true;
            let own = bind(&mut kernel.region, &mut before, &name, place.clone().load());
            after.push(Stmt::assign(place.clone(), own.clone().load()));
            own
        } else if facts.reductions.contains(&(place.clone(), ReductionOp::Sum))
            && (kernel.may_round || !place.ty.is_float())
        {
            kernel.is_exact &= !place.ty.is_float();
            let own = bind(&mut kernel.region, &mut before, &name, make::number(0, &place.ty));
            let add = make::combine(ReductionOp::Sum, place.clone(), own.clone().load());
            after.push(Stmt::when(make::is_set(own.clone().load()), vec![add]));
            own
        } else {
            key(&repeated).and_then(|key| kernel.facts.remove(&key));
            continue;
        };
        own.as_var().into_iter().for_each(|var| kernel.redirect(&mut code, &place, var));
        kernel.did("accumulators kept in variables");
    }
    let whole = [before, code.into(), after].concat();
    if needs_a_run && !is_shared && !kernel.assume_runs(counter) {
        return vec![Stmt::when(make::continues(counter, counter.start.clone()), whole)];
    }
    whole
}

/// Whether `place` is a scalar at a fixed address that no other access in the loop can overlap.
fn is_alone(kernel: &Kernel, repeated: &Loop, place: &Place) -> bool {
    let inside = declared(&repeated.body);
    let is_register = |other: &Place| {
        other
            .root_var()
            .is_some_and(|var| !kernel.stability.is_escaped(var) && (other.as_var().is_some() || inside.contains(&var)))
    };
    let is_harmless = |other: &Place| other == place || is_register(other) || are_other_fields(kernel, place, other);
    let address = place.clone().address();
    place.ty.is_scalar()
        && place.as_var().is_none()
        && !matches!(place.kind, PlaceKind::Field(_, field) if kernel.region.program[field].is_bit_field)
        && kernel.stability.is_invariant(Node::Expr(&address), &changed_by(repeated))
        && !any_stmt(&repeated.body, &|stmt| match &stmt.kind {
            StmtKind::Call(_) | StmtKind::Opaque { .. } => true,
            _ => target(stmt).is_some_and(|other| !is_harmless(other)),
        })
        && !any_node(&repeated.body, &mut |node| match node {
            Node::Expr(expr) => expr.as_place().is_some_and(|other| {
                let is_fixed = other.as_var().is_some() && kernel.stability.is_fixed(expr);
                !is_harmless(other) && !is_fixed && !kernel.stability.is_read_only(other)
            }),
            _ => false,
        })
}

/// Whether the two are different members of one struct, or different constant elements of one array.
fn are_other_fields(kernel: &Kernel, a: &Place, b: &Place) -> bool {
    match (&a.kind, &b.kind) {
        (PlaceKind::Field(whole, field), PlaceKind::Field(other_whole, other)) if whole == other_whole => {
            field != other && !kernel.region.program[field.record].is_union
        }
        (PlaceKind::Index(array, index), PlaceKind::Index(other_array, other)) if array == other_array => {
            index.as_int().zip(other.as_int()).is_some_and(|(index, other)| index != other)
        }
        _ => false,
    }
}
