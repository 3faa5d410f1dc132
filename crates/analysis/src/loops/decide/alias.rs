//! Accesses through different pointers: shown to be apart, or guarded.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use hotloop_ir::{Expr, PlaceKind, Storage, Type};
use hotloop_source::Span;

use super::overlap::{Meeting, Order};
use super::types::{cannot_lie_in, differ_by_type};
use super::{Decision, Trust};
use crate::loops::explain::Refusal;
use crate::loops::symbolic::{Atom, Meaning};
use crate::loops::trace::{Access, is_integral};

impl<'a> Decision<'_, 'a, '_> {
    pub fn separate_pointers(&mut self) -> Result<(), Refusal> {
        let mut apart: BTreeMap<Atom, Vec<(usize, usize)>> = BTreeMap::new();
        let mut rows = BTreeSet::new();
        let mut known = HashMap::new();
        let exposed: Vec<_> = self.distinct.iter().copied().filter(|&at| !self.is_hidden(self.access(at))).collect();
        for (write, other) in self.pairs(&exposed) {
            let (a, b) = (self.access(write), self.access(other));
            let is_related = self.trace.are_related(a, b);
            let is_checked = self.trust == Trust::Outer && !self.trace.is_local(a, 0) && !self.trace.is_local(b, 0);
            let key = [a, b].map(|access| (access.base, &access.ty, &access.object));
            let is_clear = is_checked
                || *known.entry(key).or_insert_with(|| {
                    if is_related { self.are_rows_exclusive(a, b) } else { self.are_separate(a, b) }
                });
            if is_clear {
                continue;
            } else if let Some((name, span)) = self.restriction(a, b).filter(|_| !is_related) {
                self.assume(span, format!("`{name}` is `restrict`, so nothing else reaches its data"));
            } else if self.trust == Trust::User {
                self.waived.extend([write, other]);
            } else if !self.is_root() {
                return Err(Refusal::possible_overlap(&self.culprit(a), &self.culprit(b)));
            } else if is_related && (a.base == b.base || self.may_share_slot(a, b)) {
                rows.extend([write, other]);
            } else {
                apart.entry(a.base).or_default().push((write, other));
            }
        }
        apart.values().try_for_each(|pairs| self.guard_apart(pairs))?;
        self.guarded_pairs = apart.into_values().flatten().collect();
        self.guard_distinct_rows(rows)
    }

    /// Finds the pointers among those that guards keep apart with which the iterations stay independent if they are equal.
    pub fn allow_equal_pointers(&mut self) {
        let mut by_bases: BTreeMap<_, Vec<(usize, usize)>> = BTreeMap::new();
        for &(write, other) in &self.guarded_pairs {
            let (a, b) = (self.access(write).base, self.access(other).base);
            by_bases.entry((a.min(b), a.max(b))).or_default().push((write, other));
        }
        // What a subscript or a guard loads was taken to be left alone.
        let is_data = |access: &Access| {
            let is_relied_on =
                access.place.is_none_or(|place| self.trace.relied_on.contains(&std::ptr::from_ref(place)));
            let may_be_rehearsed = is_integral(&access.ty) && !self.found.rehearsals.is_empty();
            access.slots.is_empty() && !is_relied_on && !may_be_rehearsed
        };
        let is_plain = |base: Atom| {
            let uses = self.shared_where(|access| access.base == base);
            !self.symbols.varies(base, 0)
                && uses.iter().all(|at| is_data(self.access(*at)) && !self.settled.contains(at))
        };
        let stay_apart = |&(write, other): &(usize, usize)| {
            let (a, b) = (self.access(write), self.access(other));
            let is_tested = |cond| self.guard_test(cond, a.scope).is_some_and(|test| self.found.tests.contains(&test));
            match &self.meeting(a, b, Order::Different) {
                Meeting::Never => true,
                Meeting::Unless(conds) => conds.iter().all(is_tested),
                Meeting::Where { .. } => false,
            }
        };
        self.solver.renew();
        let harmless =
            by_bases.iter().filter(|((a, b), pairs)| is_plain(*a) && is_plain(*b) && pairs.iter().all(stay_apart));
        let pointers = harmless.filter_map(|(_, pairs)| {
            self.base_expr(self.access(pairs[0].0)).zip(self.base_expr(self.access(pairs[0].1)))
        });
        self.found.may_coincide = pointers.filter(|(a, b)| a.ty == b.ty).collect();
    }

    /// Whether the two may touch the same bytes in a way that their subscripts do not show.
    pub fn may_alias(&self, a: &Access, b: &Access) -> bool {
        match self.trace.are_related(a, b) {
            true => !self.are_rows_exclusive(a, b),
            false => !self.are_separate(a, b) && self.restriction(a, b).is_none(),
        }
    }

    /// Whether related accesses can meet only by going through the same slots.
    fn are_rows_exclusive(&self, a: &Access, b: &Access) -> bool {
        let tables = a.slots.iter().map(|slot| slot.0);
        tables.zip(a.loaded().zip(b.loaded())).all(|(table, (first, second))| {
            let holds_allocations = || {
                let pointer = self.symbols.get(table).expr.clone();
                let is_table = |pointer: &Expr| pointer.ty.element().is_some_and(Type::is_pointer);
                pointer
                    .filter(is_table)
                    .is_some_and(|pointer| self.trace.whole.holds_distinct_allocations(&self.trace.region, &pointer))
            };
            (first == second && !self.symbols.varies(first, self.focus))
                || (self.trace.is_storage(first) && self.trace.is_storage(second))
                || holds_allocations()
        })
    }

    /// Whether unrelated accesses are sure to be to different bytes.
    pub fn are_separate(&self, a: &Access, b: &Access) -> bool {
        let (region, whole) = (&self.trace.region, self.trace.whole);
        let is_out_of_reach = |own: &Access, other: &Access| {
            // A pointer that the region has not changed can't lead to what the region makes.
            let is_new = self.trace.is_local(own, 0) && self.symbols.get(other.root()).meaning != Meaning::Opaque;
            self.is_hidden(own)
                || is_new
                || self.declared_type(own).is_some_and(|ty| cannot_lie_in(region.program, &ty, other))
        };
        let by_points_to = || match (self.pointer_of(a), self.pointer_of(b)) {
            (Some(first), Some(second)) => {
                let mut known = self.sharing.borrow_mut();
                !*known.entry((first, second)).or_insert_with_key(|(a, b)| whole.may_share_object(region, a, b))
            }
            _ => false,
        };
        self.are_different_objects(a.base, b.base)
            || is_out_of_reach(a, b)
            || is_out_of_reach(b, a)
            || differ_by_type(region.program, a, b)
            || (a.root() == b.root()
                && a.slots.len() == b.slots.len()
                && self.take_other_slots(a, b)
                && self.are_rows_exclusive(a, b))
            || by_points_to()
    }

    /// Only its name reaches the variable.
    fn is_hidden(&self, access: &Access) -> bool {
        self.trace.variable(access.base).is_some_and(|var| {
            let is_of_program =
                (var.0 as usize) < self.trace.region.program.vars.len() && !self.symbols.varies(access.base, 0);
            !(self.trace.addressed.contains(&var) || (is_of_program && self.trace.whole.is_address_taken(var)))
        })
    }

    fn take_other_slots(&self, a: &Access, b: &Access) -> bool {
        a.steps().zip(b.steps()).take(a.slots.len()).any(|(a, b)| self.trace.never_overlap(a, b))
    }

    fn are_different_objects(&self, a: Atom, b: Atom) -> bool {
        match (&self.symbols.get(a).meaning, &self.symbols.get(b).meaning) {
            (Meaning::Storage(first), Meaning::Storage(second)) => {
                match (self.symbols.split(first), self.symbols.split(second)) {
                    (Some((first, _)), Some((second, _))) => self.are_different_objects(first, second),
                    _ => false,
                }
            }
            (Meaning::Variable(first), Meaning::Variable(second)) => first != second,
            (
                Meaning::Variable(_) | Meaning::Storage(_) | Meaning::Fresh,
                Meaning::Variable(_) | Meaning::Storage(_) | Meaning::Fresh,
            ) => a != b,
            _ => false,
        }
    }

    /// The type of all that the variable or vector holds.
    fn declared_type(&self, access: &Access) -> Option<Type> {
        let symbol = self.symbols.get(access.base);
        match symbol.meaning {
            Meaning::Variable(var) => Some(self.trace.region.var(var).ty.clone()),
            Meaning::Storage(_) => symbol.expr.as_ref()?.ty.element().cloned(),
            _ => None,
        }
    }

    /// A pointer into the object that is accessed.
    pub fn pointer_of(&self, access: &Access) -> Option<Expr> {
        let own = self.symbols.get(access.base).expr.clone();
        own.or_else(|| {
            access.pointer.filter(|_| !self.trace.is_storage(access.base) || access.place.is_some()).cloned()
        })
    }

    /// The `restrict` pointer that keeps the two apart, given that the other is not derived from it.
    fn restriction(&self, a: &Access, b: &Access) -> Option<(String, Option<Span>)> {
        let region = &self.trace.region;
        let pointer = |access: &Access| {
            self.symbols
                .get(access.base)
                .expr
                .as_ref()?
                .as_place()
                .cloned()
                .filter(|_| !self.symbols.varies(access.base, 0))
        };
        let restricted = |access: &Access| match pointer(access)?.kind {
            PlaceKind::Var(var) => {
                Some(region.var(var)).filter(|var| var.is_restrict).map(|var| (var.name.clone(), var.span))
            }
            PlaceKind::Field(_, field) => Some(&region.program[field])
                .filter(|field| field.is_restrict)
                .map(|field| (field.name.clone(), access.span)),
            _ => None,
        };
        let is_parameter = |access: &Access| {
            pointer(access).and_then(|place| place.as_var()).is_some_and(|var| {
                let is_changed = || self.trace.whole.is_assigned(var) || self.trace.whole.is_address_taken(var);
                region.var(var).storage == Storage::Parameter && !is_changed()
            })
        };
        [(a, b), (b, a)].into_iter().find_map(|(own, other)| {
            let found = restricted(own)?;
            let is_field = |access: &Access| !access.slots.is_empty();
            // Two records may hold the same restricted member.
            let is_twin = is_field(own) && is_field(other) && own.root() != other.root();
            let is_underived = self.declared_type(other).is_some()
                || (restricted(other).is_some() && !is_twin)
                || (!is_field(own) && is_parameter(other));
            is_underived.then_some(found)
        })
    }
}
