//! Puts a proof together: the trip count, what a check must compare, and what the loop only reads.

use std::collections::HashSet;

use hotloop_ir::{BinaryOp, Counter, Expr, ExprKind, Node, Place, Type, UnaryOp, simplify};

use super::footprint::{Bounds, Extent};
use super::{Decision, Trust};
use crate::loops::dormant;
use crate::loops::explain::Refusal;
use crate::loops::symbolic::{Meaning, long};
use crate::loops::trace::Access;
use crate::{Footprint, Guard, Independence, Rehearsal, Remark, Scratch};

impl<'p> Decision<'_, '_, 'p> {
    pub fn into_proof(mut self) -> Result<(Independence<'p>, Vec<Remark>), Refusal> {
        let mut region = self.trace.region.clone();
        let uncounted = || Refusal::uncounted(&self.trace.region, self.pass.source.counter(), true, self.span());
        let is_unknown = |node: Node| matches!(node, Node::Expr(Expr { kind: ExprKind::Unknown, .. }));
        let counter = self
            .pass
            .source
            .counter()
            .filter(|counter| !Node::Expr(&counter.start).any(&mut { is_unknown }))
            .ok_or_else(uncounted)?;
        let counter_is_live = !counter.declares && self.is_live(counter.var);
        if !counter_is_live {
            self.settle(&self.shared_where(|access| self.is_counter(access)), true);
        }
        let results = if self.is_root() { self.results()? } else { Vec::new() };
        if !self.is_root() {
            (region.root, region.prelude) = (self.pass.source.clone(), Vec::new());
        }
        for (name, span) in &self.trace.pure_calls {
            self.assume(*span, format!("`{name}` writes nothing"));
        }
        let read_only = if self.is_root() { self.read_only() } else { Vec::new() };
        let mut found = self.found;
        for (at, body) in found.rehearsals {
            let Scratch { buffer, workspace, .. } = &mut found.scratch[at];
            let count = region.temporary(format!("{}_count", buffer.name), Type::LONG);
            workspace.iter_mut().for_each(|workspace| workspace.count = region.read(count));
            let (name, first, body) =
                (buffer.name.clone(), buffer.first.clone(), simplify::fresh_copy(&mut region, &body));
            found.guards.push(Guard::Rehearsed(Rehearsal { name, first, body, count }));
        }
        let omits_branches = !self.trace.dormant.is_empty();
        if omits_branches {
            dormant::remove_marks(&mut region);
        }
        let proof = Independence {
            trip_count: trip_count(counter),
            region,
            counter_is_live,
            privates: found.privates,
            inductions: found.inductions,
            reductions: found.reductions,
            selections: found.selections,
            scratch: found.scratch,
            guards: in_order(found.tests, found.guards),
            may_coincide: found.may_coincide,
            omits_branches,
            results,
            read_only,
        };
        Ok((proof, found.assumptions))
    }

    fn results(&mut self) -> Result<Vec<Footprint>, Refusal> {
        let mut extents = Vec::new();
        for &at in &self.distinct {
            let access = self.access(at);
            let is_dead_variable = || self.trace.variable(access.base).is_some_and(|var| !self.is_live(var));
            // A vector that is resized is compared whole, through its own store.
            let is_moved = self.trace.is_storage(access.base) && self.symbols.get(access.base).expr.is_none();
            if !access.is_write
                || self.dead.contains(&at)
                || is_dead_variable()
                || (is_moved && self.is_resized(access))
            {
                continue;
            }
            match self.scalar_extent(access).or_else(|| self.quick_extent(access)).or_else(|| self.whole_extent(access))
            {
                Some(extent) => extents.push(extent),
                None if self.trust == Trust::User => {}
                None => return Err(Refusal::uncheckable(&self.culprit(access))),
            }
        }
        let merged = self.merged(extents);
        let footprint = |extent: Extent| {
            self.footprint(extent.clone()).or_else(|| self.footprint(Extent { bounds: Bounds::Whole, ..extent }))
        };
        Ok(merged.into_iter().filter_map(footprint).collect())
    }

    fn is_resized(&self, access: &Access) -> bool {
        let is_header = |other: &Access| {
            other.is_write && access.slots.iter().any(|slot| slot.0 == other.base) && !other.ty.is_scalar()
        };
        self.shared.iter().any(|&at| is_header(self.access(at)))
    }

    /// One scalar by its own name, so that the rest of its record is not compared.
    fn scalar_extent(&self, access: &Access) -> Option<Extent> {
        let is_plain =
            |place: &&Place| place.ty.is_scalar() && access.ty != Type::Void && self.is_nameable(Node::Place(place));
        let place =
            access.place.filter(is_plain).filter(|_| self.is_fixed(access) && access.offset.as_constant().is_some())?;
        let bounds = Bounds::Elements(long(0), long(1), None);
        Some(Extent {
            name: self.culprit(access).text,
            base: place.clone().address(),
            bounds,
            ..self.whole_extent(access)?
        })
    }

    pub(super) fn read_only(&self) -> Vec<Place> {
        if self.trust == Trust::User && !self.trace.obstacles.is_empty() {
            return Vec::new();
        }
        let all = || self.pass.accesses.clone().map(|at| (at, self.access(at)));
        let writes: Vec<_> = all().map(|(_, access)| access).filter(|access| access.is_write).collect();
        let may_change = |read: &Access| {
            let is_adrift = self.symbols.get(read.root()).meaning == Meaning::Opaque;
            let is_waived = self.waived.iter().any(|&at| self.access(at).base == read.base);
            is_waived
                || writes
                    .iter()
                    .any(|write| self.trace.may_meet(write, read) || (is_adrift && !self.are_separate(write, read)))
        };
        let changing: HashSet<_> = all()
            .filter(|(_, access)| access.is_write || may_change(access))
            .filter_map(|(_, access)| access.place)
            .collect();
        let mut seen = HashSet::new();
        all()
            .filter_map(|(_, access)| access.place)
            .filter(|place| !changing.contains(place) && seen.insert(*place))
            .cloned()
            .collect()
    }
}

/// Cheap guards first, so that a walk follows no pointer that a store could have changed.
pub fn in_order(tests: Vec<Expr>, mut guards: Vec<Guard>) -> Vec<Guard> {
    guards.sort_by_key(|guard| match guard {
        Guard::Holds(_) => 0,
        Guard::Apart { written, others } => {
            others.iter().chain([written]).map(|footprint| footprint.walk.len()).max().unwrap_or(0)
        }
        Guard::Distinct(_) => usize::MAX - 1,
        Guard::Rehearsed(_) => usize::MAX,
    });
    tests.into_iter().map(Guard::Holds).chain(guards).collect()
}

fn trip_count(counter: &Counter) -> Expr {
    let is_downward = match counter.test {
        BinaryOp::Ne => simplify::fold(counter.step.clone()).as_int().is_some_and(|step| step < 0),
        test => matches!(test, BinaryOp::Gt | BinaryOp::Ge),
    };
    let start = counter.start.clone().cast(counter.bound.ty.clone());
    let (low, high) =
        if is_downward { (counter.bound.clone(), start.clone()) } else { (start.clone(), counter.bound.clone()) };
    let mut span = match low.as_int() {
        _ if low.ty.is_pointer() => Expr::binary(BinaryOp::Distance, high, low),
        Some(0) => high.cast(Type::LONG),
        _ => Expr::binary(BinaryOp::Sub, high.cast(Type::LONG), low.cast(Type::LONG)),
    };
    let pace = counter.step.clone().cast(Type::LONG);
    let pace = simplify::fold(if is_downward { Expr::unary(UnaryOp::Negate, pace) } else { pace });
    let is_inclusive = matches!(counter.test, BinaryOp::Le | BinaryOp::Ge);
    let is_unit = pace.as_int() == Some(1);
    if !is_unit {
        // The step is only tested to be positive after the count is.
        let divisor = if pace.as_int().is_some() {
            pace
        } else {
            Expr::select(Expr::binary(BinaryOp::Gt, pace.clone(), long(0)), pace, long(1))
        };
        let whole = if is_inclusive { span } else { Expr::binary(BinaryOp::Sub, span, long(1)) };
        span = Expr::binary(BinaryOp::Div, whole, divisor);
    }
    let count = if is_inclusive || !is_unit { Expr::binary(BinaryOp::Add, span, long(1)) } else { span };
    let is_huge = matches!(start.ty, Type::Int(int) if !int.signed && int.bits() == 64)
        && simplify::fold(start.clone()).as_int().is_none();
    let needs_test = !is_unit || is_huge;
    simplify::fold(if needs_test {
        Expr::select(Expr::binary(counter.test, start, counter.bound.clone()), count, long(0))
    } else {
        count
    })
}
