//! The guards that stand in for proofs.

use std::collections::BTreeSet;

use hotloop_ir::{Counter, Expr, Node, Type};

use super::footprint::{Bounds, Extent, Walked};
use super::overlap::{Meeting, Order};
use super::{Decision, Trust};
use crate::loops::explain::Refusal;
use crate::loops::symbolic::{Atom, Cond, Level, Meaning, Poly, Side, System, long};
use crate::loops::trace::Access;
use crate::{Guard, Walk};

/// A guard on parameters is of use only if it can pass for a loop this long, with inner loops of [`LONG_INNER`].
const LONG_LOOP: i128 = 1 << 20;
pub const LONG_INNER: i128 = 16;

const MAX_PIECES: usize = 6;

impl<'a> Decision<'_, 'a, '_> {
    /// Adds tests of conditions that matter only if both accesses are made.
    pub fn add_conditions(&mut self, conds: &[Cond], a: &Access, b: &Access) -> bool {
        let test = |cond: &Cond| self.guard_test(cond, a.scope).or_else(|| self.guard_test(cond, b.scope));
        let Some(tests) = conds.iter().map(test).collect::<Option<Vec<_>>>() else { return false };
        tests.into_iter().for_each(|test| self.add_test(test));
        true
    }

    /// Guards against the values of the loop's parameters for which the two meet, as `k` in `a[i] = a[i + k]`.
    pub fn guard_parameters(&mut self, a: &Access<'a>, b: &Access<'a>, meeting: &Meeting) -> bool {
        let Meeting::Where { cond, is_exact: true } = meeting else { return false };
        let is_worth_trying =
            self.is_root() && self.trust != Trust::User && !self.sweeps_over(a, b) && !self.sweeps_over(b, a);
        let guard = is_worth_trying.then(|| self.harmless_parameters(a, b, cond)).flatten();
        guard.is_some_and(|guard| self.add_conditions(&[guard], a, b))
    }

    /// One access moves, and the other stays where the counter of a loop around the region puts it: they will meet.
    fn sweeps_over(&self, moving: &Access, resting: &Access) -> bool {
        let (region, counter) = (&self.trace.region, self.symbols.loops[0].counter);
        let moves =
            |access: &Access| access.steps().any(|(offset, _)| self.symbols.reachable(offset).contains(&counter));
        let around = region.program.way_to(region.site, region.function).filter_map(|(_, stmt)| stmt.as_loop());
        let outer =
            Vec::from_iter(around.filter(|it| it.site != Some(region.site)).filter_map(|it| Some(it.counter()?.var)));
        let is_outer =
            |atom| self.symbols.get(atom).expr.as_ref().and_then(Expr::as_var).is_some_and(|var| outer.contains(&var));
        moves(moving) && !moves(resting) && resting.steps().any(|(offset, _)| offset.atoms().any(is_outer))
    }

    pub fn harmless_parameters(&self, a: &Access, b: &Access, meeting: &Cond) -> Option<Cond> {
        let symbols = self.symbols;
        let instances = self.instances(a, b, Order::Different);
        let is_parameter = |&atom: &Atom| !symbols.varies(atom, 0) && symbols.is_expressible(atom);
        let loops: BTreeSet<_> = [a, b].iter().flat_map(|access| symbols.loops_around(access.scope)).collect();
        let are_long = loops.into_iter().filter_map(|number| {
            let end = symbols.loops[number].end.as_ref().filter(|end| symbols.is_fixed(end, 0))?;
            let length = if number == 0 { LONG_LOOP } else { LONG_INNER }.min(symbols.interval(end).1);
            Some(Cond::at_most(&length.into(), end))
        });
        let prime = |atom| self.prime(atom);
        let mut system = System::new(symbols, &prime);
        let formulas = [
            Cond::all([instances.clone(), meeting.clone()]),
            Cond::all(are_long.chain([instances.clone()])),
            instances,
        ]
        .map(|cond| system.formula(&cond));
        let is_shown = |product: &[Atom]| !product.is_empty() && product.iter().all(is_parameter);
        let parameters: Vec<_> = system.unknowns.iter().filter(|product| is_shown(product)).collect();
        if !meeting.atoms().any(|atom| is_parameter(&atom)) && symbols.loops.len() == 1 || parameters.is_empty() {
            return None;
        }
        let [harmful, long, possible] = formulas.map(|formula| self.solver.projection(&system, formula, &is_shown));
        let harmful = harmful?.remove_divs().ok()?;
        if long?.is_subset(&harmful).ok()? {
            return None;
        }
        let pieces = harmful.coalesce().ok()?.gist(&possible?).ok()?.pieces().ok()?;
        let constraint = |constraint: &hotloop_isl::Constraint| {
            let terms = parameters.iter().zip(&constraint.coefficients).map(|(&product, &c)| (product.clone(), c));
            let value = Poly::from_terms(terms).plus(constraint.constant);
            if constraint.is_equality { Cond::between(0, &value, 0) } else { Cond::non_negative(&value) }
        };
        let guard = Cond::any(pieces.iter().map(|piece| Cond::all(piece.iter().map(constraint)))).negated();
        (pieces.len() <= MAX_PIECES && guard != Cond::FALSE && guard.polys().into_iter().all(Poly::is_modest))
            .then_some(guard)
    }

    /// The atoms of a subscript that are neither fixed nor counters.
    fn indirections(&self, access: &Access) -> BTreeSet<Atom> {
        let is_indirect = |&atom: &Atom| {
            self.symbols.varies(atom, 0) && !matches!(self.symbols.get(atom).meaning, Meaning::Counter(_))
        };
        access.offset.atoms().filter(is_indirect).collect()
    }

    /// An inner loop walks from a start that is loaded to an end that is loaded, as over a row of a sparse matrix.
    pub fn is_segmented(&self, access: &Access) -> bool {
        let starts = self.indirections(access);
        let ends = self
            .symbols
            .loops_around(access.scope)
            .into_iter()
            .filter_map(|number| self.symbols.loops[number].end.as_ref());
        let ends: BTreeSet<_> = ends.flat_map(|end| self.symbols.reachable(end)).collect();
        !starts.is_empty() && starts.is_subset(&ends) && starts.iter().all(|&atom| !self.symbols.get(atom).is_derived())
    }

    /// Guards that no two iterations use the same elements, where subscripts are loaded or not affine.
    pub fn guard_distinct_elements(&mut self, write: usize) -> bool {
        let access = self.access(write);
        let indirections = self.indirections(access);
        let is_affine = |&atom: &Atom| {
            let symbol = self.symbols.get(atom);
            matches!(symbol.meaning, Meaning::Counter(_))
                || (symbol.is_derived() && symbol.parts().iter().all(|part| part.degree() <= 1))
        };
        let varying = self.symbols.reachable(&access.offset).into_iter().filter(|&atom| self.symbols.varies(atom, 0));
        let is_squared = access
            .offset
            .terms()
            .any(|(product, _)| product.iter().filter(|&&atom| self.symbols.varies(atom, 0)).count() > 1);
        let is_irregular = is_squared || !varying.into_iter().all(|atom| is_affine(&atom));
        let group = self.shared_where(|other| self.trace.are_related(access, other));
        let is_alike = |&at: &usize| {
            let other = self.access(at);
            other.base == access.base && self.indirections(other) == indirections && !self.settled.contains(&at)
        };
        let is_possible = self.is_root() && self.trust != Trust::User && is_irregular && group.iter().all(is_alike);
        let is_guarded = is_possible && self.guard_distinct(&group, [0].into());
        if is_guarded {
            self.settle(&group, false);
        }
        is_guarded
    }

    /// Guards that the accesses, which have one base, touch other bytes at each step of a walk over `walked`.
    fn guard_distinct(&mut self, accesses: &[usize], walked: Walked) -> bool {
        let extents: Option<Vec<_>> =
            accesses.iter().map(|&at| self.fine_extent(self.access(at), walked.clone())).collect();
        extents.is_some_and(|extents| self.guard_one_walk(extents))
    }

    fn guard_one_walk(&mut self, mut extents: Vec<Extent>) -> bool {
        // Tests that do not vary become guards of their own, so that the walks come out alike.
        let mut tests = Vec::new();
        let is_walker = |var| self.symbols.loops.iter().any(|shape| shape.walker == var);
        if extents.iter().any(|extent| extent.walk != extents[0].walk) {
            for extent in &mut extents {
                let is_fixed =
                    |step: &mut Walk| matches!(step, Walk::When(test) if !Node::Expr(test).mentions(&is_walker));
                tests.extend(extent.walk.extract_if(.., is_fixed));
            }
        }
        let tests = self.as_tests(&tests).unwrap_or_default();
        let may_trap = |test: &Expr| {
            Node::Expr(test).any(&mut |node| matches!(node, Node::Place(place) if place.root_var().is_none()))
        };
        let is_safe = !tests.iter().any(may_trap)
            || extents.iter().all(|extent| extent.walk.iter().all(|step| matches!(step, Walk::For(_))));
        let footprint = <[Extent; 1]>::try_from(self.merged(extents)).ok().and_then(|[extent]| self.footprint(extent));
        let Some(footprint) = footprint.filter(|_| is_safe) else { return false };
        tests.into_iter().for_each(|test| self.add_test(test));
        self.found.guards.push(Guard::Distinct(footprint));
        true
    }

    /// Guards that the rows which these accesses go through, from different slots of a table, do not overlap.
    pub fn guard_distinct_rows(&mut self, mut accesses: BTreeSet<usize>) -> Result<(), Refusal> {
        while let Some(&first) = accesses.first() {
            let mut group = vec![first];
            accesses.remove(&first);
            while let Some(&next) = accesses
                .iter()
                .find(|&&at| group.iter().any(|&own| self.trace.are_related(self.access(own), self.access(at))))
            {
                accesses.remove(&next);
                group.push(next);
            }
            let base = self.access(first).base;
            let is_guarded = match group.iter().all(|&at| self.access(at).base == base) {
                true => self.guard_distinct(&group, Walked::new()),
                false => self.table_extents(&group).is_some_and(|extents| self.guard_one_walk(extents)),
            };
            if !is_guarded {
                let write = group
                    .iter()
                    .map(|&at| self.access(at))
                    .find(|access| access.is_write)
                    .unwrap_or(self.access(first));
                let other =
                    group.iter().map(|&at| self.access(at)).find(|access| access.base != write.base).unwrap_or(write);
                let refusal = Refusal::possible_overlap(&self.culprit(write), &self.culprit(other));
                return Err(refusal.advise("Keep the matrix in one array, or put `#pragma hotloop parallel` before the loop if its rows are distinct."));
            }
        }
        Ok(())
    }

    /// Guards pairs whose stores all have one base.
    pub fn guard_apart(&mut self, pairs: &[(usize, usize)]) -> Result<(), Refusal> {
        let refusal = |this: &Self, at: usize| {
            let &(write, other) = pairs.iter().find(|pair| pair.0 == at || pair.1 == at).unwrap_or(&pairs[0]);
            Refusal::possible_overlap(&this.culprit(this.access(write)), &this.culprit(this.access(other)))
        };
        let mut footprints = |accesses: BTreeSet<usize>| {
            let extents = accesses.into_iter().map(|at| self.extent(self.access(at)).ok_or_else(|| refusal(self, at)));
            let merged = self.merged(extents.collect::<Result<Vec<_>, _>>()?);
            merged
                .into_iter()
                .map(|extent| self.footprint(extent).ok_or_else(|| refusal(self, pairs[0].0)))
                .collect::<Result<Vec<_>, _>>()
        };
        let written = footprints(pairs.iter().map(|pair| pair.0).collect())?;
        let others = footprints(pairs.iter().map(|pair| pair.1).collect())?;
        self.found.guards.extend(written.into_iter().map(|written| Guard::Apart { written, others: others.clone() }));
        Ok(())
    }

    /// For accesses through one table of rows, a walk over all its slots from the first that is used to the last.
    fn table_extents(&mut self, accesses: &[usize]) -> Option<Vec<Extent>> {
        let symbols = self.symbols;
        let first = self.access(accesses[0]);
        let table = first.slots.last()?.0;
        let pointer =
            symbols.get(table).expr.clone().filter(|pointer| pointer.ty.element().is_some_and(Type::is_pointer))?;
        let (mut slots, mut columns, mut tests) = (Vec::new(), Vec::new(), Vec::new());
        for access in accesses.iter().map(|&at| self.access(at)) {
            let (own, slot) = access.slots.last()?;
            let keep = |atom| !symbols.varies(atom, 0) && self.is_safe(atom, access.scope);
            let ends = |value| {
                symbols.bound(value, Side::Lower, access.scope, &[], &keep).zip(symbols.bound(
                    value,
                    Side::Upper,
                    access.scope,
                    &[],
                    &keep,
                ))
            };
            let ((low, high), (start, end)) = (ends(slot)?, ends(&access.offset)?);
            // Only where both ends are sure to be loaded, so that every slot between them exists.
            let is_counter = |atom| {
                keep(atom)
                    || matches!(symbols.get(atom).meaning, Meaning::Counter(number) if symbols.loops[number].is_dense())
            };
            let loaded = symbols.evaluation(access.base, access.scope)?;
            for scope in symbols.chain(loaded).into_iter().skip(2) {
                let Level::Loop(number) = symbols.level(scope) else { return None };
                let count = symbols.loops[*number].end.as_ref().filter(|end| end.atoms().all(keep))?;
                tests.push(symbols.test(&Cond::less(&0.into(), count))?);
            }
            if *own != table || !keep(table) || slot.degree() > 1 || !slot.atoms().all(is_counter) {
                return None;
            }
            tests.extend(self.as_tests(&self.walk(&[&start, &end], access.scope, Walked::new())?)?);
            slots.push((symbols.floor(&low, 8), symbols.floor(&high, 8).plus(1)));
            columns.push((start, end.plus(access.size)));
        }
        let (start, end) = slots.into_iter().reduce(|a, b| (symbols.min(&a.0, &b.0), symbols.max(&a.1, &b.1)))?;
        let walker = symbols.loops[0].walker;
        let walk = vec![Walk::For(Counter::upward(walker, long(0), symbols.expr(&(&end - &start))?))];
        let base = pointer.at(symbols.expr(&(&start + &symbols.loops[0].counter.into()))?).load();
        base.ty.element().filter(|element| !matches!(element, Type::Array(_) | Type::Void))?;
        tests.into_iter().for_each(|test| self.add_test(test));
        let extent = |(start, end)| Extent {
            name: self.name(first),
            base: base.clone(),
            walk: walk.clone(),
            bounds: Bounds::Bytes(start, end),
        };
        Some(columns.into_iter().map(extent).collect())
    }
}
