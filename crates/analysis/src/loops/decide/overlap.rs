//! Whether the subscripts of two related accesses can be equal.
//!
//! A product with a symbolic stride `s` is removed by writing the difference of two offsets as `s * q + r`. If
//! `|r| < |s|`, by proof or by guard, then the difference is zero only where both `q` and `r` are.

use std::collections::BTreeMap;

use super::{Decision, Trust};
use crate::loops::symbolic::{Atom, Cond, Meaning, Poly, Side};
use crate::loops::trace::{Access, reduced};

/// Of the iteration of the first access, compared with that of the second.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Earlier,
    Different,
    Any,
}

pub enum Meeting {
    Never,
    /// Never, if these hold before the region.
    Unless(Vec<Cond>),
    /// At most where `cond` holds, and exactly there if `is_exact`.
    Where {
        cond: Cond,
        is_exact: bool,
    },
}

struct Equation<'e, 'd, 'a, 'p> {
    decision: &'e Decision<'d, 'a, 'p>,
    first: &'e Access<'a>,
    second: &'e Access<'a>,
    instances: &'e Cond,
    /// `Some` if guards are allowed.
    guards: Option<Vec<Cond>>,
    is_linear: bool,
}

impl<'a> Decision<'_, 'a, '_> {
    pub fn prime(&self, atom: Atom) -> Atom {
        atom.primed(self.symbols.varies(atom, self.focus))
    }

    pub fn refutes(&self, cond: &Cond) -> bool {
        self.is_possible(cond) == Some(false)
    }

    pub fn is_possible(&self, cond: &Cond) -> Option<bool> {
        self.solver.is_possible(self.symbols, cond, &|atom| self.prime(atom))
    }

    pub fn domain(&self, access: &Access) -> Cond {
        Cond::all(access.facts.iter().map(Cond::non_negative).chain([self.symbols.domain(access.scope)]))
    }

    /// Both accesses are made, the second with primed atoms.
    pub fn instances(&self, first: &Access, second: &Access, order: Order) -> Cond {
        let shape = &self.symbols.loops[self.focus];
        let lead = &Poly::from(shape.counter.primed(true)) - &shape.counter.into();
        let is_ahead = |lead: &Poly| Cond::all([Cond::less(&0.into(), lead), Cond::at_most(&shape.stride, lead)]);
        let order = match order {
            Order::Earlier => is_ahead(&lead),
            Order::Different if std::ptr::eq(first, second) => is_ahead(&lead),
            Order::Different => Cond::any([is_ahead(&lead), is_ahead(&-&lead)]),
            Order::Any => Cond::TRUE,
        };
        Cond::all([self.domain(first), self.domain(second).rename(&|atom| self.prime(atom)), order])
    }

    pub fn meeting(&self, first: &Access<'a>, second: &Access<'a>, order: Order) -> Meeting {
        self.meeting_where(first, second, order, &Cond::TRUE)
    }

    /// Among the pairs of instances that satisfy `cond`.
    pub fn meeting_where(&self, first: &Access<'a>, second: &Access<'a>, order: Order, cond: &Cond) -> Meeting {
        if order != Order::Any && self.move_in_step(first, second) {
            return Meeting::Never;
        }
        let instances = Cond::all([self.instances(first, second, order), cond.clone()]);
        self.solve(first, second, instances, first.slots.len() + 1)
    }

    /// Whether the two may go through the same slot of a table, in any iterations.
    pub fn may_share_slot(&self, first: &Access<'a>, second: &Access<'a>) -> bool {
        !matches!(
            self.solve(first, second, self.instances(first, second, Order::Any), first.slots.len()),
            Meeting::Never
        )
    }

    /// The common case: both stay within one part of the data, which each iteration moves on by at least its size.
    fn move_in_step(&self, first: &Access, second: &Access) -> bool {
        let counter = self.symbols.loops[self.focus].counter;
        let are_in_step = |(a, a_size): (&Poly, i128), (b, b_size): (&Poly, i128)| {
            let (Some((pace, rest)), Some(gap)) = (a.linear_in(counter), (a - b).as_constant()) else { return false };
            let extent = (gap + a_size).max(b_size - gap);
            pace.as_constant().is_some_and(|pace| pace.abs() >= extent) && self.symbols.is_fixed(&rest, self.focus)
        };
        first.steps().zip(second.steps()).any(|(a, b)| are_in_step(a, b))
            || first.enclosures().any(|a| second.enclosures().any(|b| are_in_step(a, b)))
    }

    /// Compares the first `depth` steps of the two.
    fn solve(&self, first: &Access<'a>, second: &Access<'a>, instances: Cond, depth: usize) -> Meeting {
        let differences: Vec<_> = (first.steps().zip(second.steps()).take(depth))
            .map(|((a, a_size), (b, b_size))| (a - &b.rename(&|atom| self.prime(atom)), 1 - a_size, b_size - 1))
            .collect();
        let attempt = |guards| {
            let mut equation =
                Equation { decision: self, first, second, instances: &instances, guards, is_linear: true };
            let cond = Cond::all(
                differences.iter().map(|(value, low, high)| equation.within(value, *low, *high)).collect::<Vec<_>>(),
            );
            (self.is_possible(&Cond::all([cond.clone(), instances.clone()])), cond, equation.is_linear, equation.guards)
        };
        // Two iterations that load or compute a pointer may well get different ones, at any distance.
        if first.slots.is_empty() && self.symbols.varies(first.base, self.focus) {
            return Meeting::Where { cond: Cond::TRUE, is_exact: false };
        }
        let (is_possible, mut cond, mut is_linear, _) = attempt(None);
        if is_possible == Some(false) {
            return Meeting::Never;
        }
        if !is_linear && self.trust != Trust::User {
            match attempt(Some(Vec::new())) {
                (Some(false), _, _, Some(guards)) => return Meeting::Unless(guards),
                // With rows that do not overlap, as they were surely meant, there is a dependence.
                (Some(true), guarded, true, Some(guards)) => {
                    is_linear = true;
                    let unguarded = Cond::all([Cond::all(guards).negated(), cond]);
                    cond = Cond::any([guarded, unguarded]);
                }
                _ => {}
            }
        }
        let is_known = |atom: Atom| {
            let symbol = self.symbols.get(atom);
            symbol.is_derived()
                || matches!(symbol.meaning, Meaning::Counter(_))
                || !self.symbols.varies(atom, self.focus)
        };
        let are_known = |value: &Poly| self.symbols.reachable(value).into_iter().all(is_known);
        Meeting::Where {
            cond,
            is_exact: is_linear && is_possible.is_some() && differences.iter().all(|(value, ..)| are_known(value)),
        }
    }
}

/// The term of the highest degree.
fn leading(value: &Poly) -> Option<(&[Atom], i128)> {
    value.terms().max_by_key(|(product, _)| product.len())
}

impl Equation<'_, '_, '_, '_> {
    fn varies(&self, atom: Atom) -> bool {
        self.decision.symbols.varies(atom, self.decision.focus)
    }

    /// A condition that holds wherever `low <= value <= high` does, linear if possible.
    fn within(&mut self, value: &Poly, low: i128, high: i128) -> Cond {
        let (value, low, high) = reduced(value, low, high);
        if low > high {
            return Cond::FALSE;
        }
        let splits: Vec<_> =
            self.strides(&value).into_iter().filter_map(|stride| self.divide(&value, stride)).collect();
        for rows in 1..=2 {
            for (stride, quotient, rest) in &splits {
                let window = stride.times(rows);
                let outside =
                    Cond::any([Cond::at_most(&window, &rest.plus(-low)), Cond::at_most(&rest.plus(-high), &-&window)]);
                if self.decision.refutes(&Cond::all([outside, self.instances.clone()])) {
                    let cases: Vec<_> = (1 - rows..rows)
                        .map(|row| {
                            Cond::all([
                                self.within(quotient, row, row),
                                self.within(&(rest + &stride.times(row)), low, high),
                            ])
                        })
                        .collect();
                    return Cond::any(cases);
                }
            }
        }
        if self.guards.is_some() {
            // A stride that divides all others is that of the rows. Failing that, the loop's own must span the rest.
            let counter = self.decision.symbols.loops[self.decision.focus].counter;
            let finest = splits.iter().find(|(_, _, rest)| self.strides(rest).is_empty());
            let own =
                || splits.iter().find(|(_, quotient, _)| quotient.atoms().any(|atom| atom.index == counter.index));
            if let Some((stride, quotient, rest)) = finest.or_else(own)
                && let Some(guard) = self.spans(stride, rest, low, high)
            {
                self.guards.iter_mut().for_each(|guards| guards.push(guard.clone()));
                return Cond::all([self.within(quotient, 0, 0), self.within(rest, low, high)]);
            }
        }
        self.is_linear &=
            value.terms().all(|(product, _)| product.len() == 1 || !product.iter().any(|&atom| self.varies(atom)));
        Cond::between(low, &value, high)
    }

    /// The symbolic factors of varying atoms, the simplest first.
    fn strides(&self, value: &Poly) -> Vec<Poly> {
        let mut factors: BTreeMap<Vec<Atom>, Poly> = BTreeMap::new();
        for (product, c) in value.terms() {
            let (varying, fixed): (Vec<_>, Vec<_>) = product.iter().partition(|&&atom| self.varies(atom));
            if !varying.is_empty() {
                let factor = factors.entry(varying).or_default();
                *factor = &*factor + &Poly::from_terms([(fixed, c)]);
            }
        }
        let upright = |factor: Poly| Some(factor.times(leading(&factor)?.1.signum()));
        let mut strides: Vec<_> =
            factors.into_values().filter(|factor| factor.degree() > 0).filter_map(upright).collect();
        strides.sort_by_key(|stride| (stride.degree(), stride.content(), stride.clone()));
        strides.dedup();
        // Between the rows `2 * i` and `2 * i + 1` there is half of the counter's stride.
        let finer = strides.iter().filter_map(|stride| {
            let (product, c) = leading(stride).filter(|_| stride.terms().count() == 1)?;
            (value.quotient(product, 1).terms().any(|(_, other)| other % c != 0)).then(|| stride.shrunk(c))
        });
        strides.extend(finer.collect::<Vec<_>>());
        strides
    }

    /// `(stride, quotient, rest)`, with the rest as close to zero as may be.
    fn divide(&self, value: &Poly, stride: Poly) -> Option<(Poly, Poly, Poly)> {
        let (product, c) = leading(&stride)?;
        let quotient = value.quotient(product, c);
        let rest = value - &(&stride * &quotient);
        let keep = |atom| !self.varies(atom);
        let ends = self.bound(&rest, Side::Lower, &keep).zip(self.bound(&rest, Side::Upper, &keep));
        let twice_centre = ends.map_or(0, |(low, high)| (&low + &high).coefficient(product));
        let shift = twice_centre.signum() * ((twice_centre.abs() + c - 1) / (2 * c));
        let rest = &rest - &stride.times(shift);
        Some((stride, quotient.plus(shift), rest))
    }

    fn bound(&self, value: &Poly, side: Side, keep: &dyn Fn(Atom) -> bool) -> Option<Poly> {
        let (of_second, of_first) = value.partition(|product, _| product.iter().any(|atom| atom.is_primed));
        let of_second = of_second.rename(&|atom| atom.primed(false));
        let symbols = self.decision.symbols;
        Some(
            &symbols.bound(&of_first, side, self.first.scope, &[], keep)?
                + &symbols.bound(&of_second, side, self.second.scope, &[], keep)?,
        )
    }

    /// A guard under which `rest` is less than one stride away from all of `low..=high`.
    fn spans(&self, stride: &Poly, rest: &Poly, low: i128, high: i128) -> Option<Cond> {
        let symbols = self.decision.symbols;
        let keep = |atom| !symbols.varies(atom, 0) && symbols.is_expressible(atom);
        let above = self.bound(rest, Side::Upper, &keep)?.plus(-low);
        let below = (-&self.bound(rest, Side::Lower, &keep)?).plus(high);
        let exceeds = |stride: &Poly| Cond::all([Cond::less(&above, stride), Cond::less(&below, stride)]);
        let guard = if rest.is_zero() { Cond::any([exceeds(stride), exceeds(&-stride)]) } else { exceeds(stride) };
        let is_hopeless = self.decision.refutes(&Cond::all([guard.clone(), self.instances.clone()]));
        (stride.atoms().all(keep) && !is_hopeless).then_some(guard)
    }
}
