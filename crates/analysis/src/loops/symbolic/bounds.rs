//! Symbolic bounds of polynomials, and the quick proofs that follow from them.

use std::cell::Cell;

use super::{Atom, Cond, Meaning, Poly, Range, ScopeId, Symbols};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Lower,
    Upper,
}

impl Side {
    fn flipped_if(self, flip: bool) -> Side {
        if (self == Side::Lower) == flip { Side::Upper } else { Side::Lower }
    }
}

/// How many eliminations one question may take.
const FUEL: u32 = 64;

/// An atom's own range is a useful bound only when it is about as small as that of a `short`.
const SMALL: i128 = 1 << 16;

struct Bounder<'s> {
    symbols: &'s Symbols,
    keep: &'s dyn Fn(Atom) -> bool,
    /// Values that are at least zero by the tests around.
    tests: Vec<Poly>,
    /// The same by the loops around.
    loops: &'s [Poly],
    fuel: &'s Cell<u32>,
}

impl Symbols {
    /// A bound of `value` over all runs of `scope`, in atoms that pass `keep`. `facts` are known to be at least zero.
    pub fn bound(
        &self,
        value: &Poly,
        side: Side,
        scope: ScopeId,
        facts: &[Poly],
        keep: &dyn Fn(Atom) -> bool,
    ) -> Option<Poly> {
        if value.atoms().all(keep) {
            return Some(value.clone());
        }
        let known = self.facts(scope);
        let tests = [facts, &known.tests].concat();
        Bounder { symbols: self, keep, tests, loops: &known.loops, fuel: &Cell::new(FUEL) }.bound(value, side)
    }

    /// Whether `value >= 0` is quickly seen to hold wherever `scope` runs.
    pub fn is_non_negative(&self, value: &Poly, scope: ScopeId) -> bool {
        if value.as_constant().is_some() || self.interval(value).0 >= 0 {
            return self.interval(value).0 >= 0;
        }
        let facts = &self.facts(scope).all;
        let is_given = |atom| {
            let symbol = self.get(atom);
            !symbol.is_derived() && !matches!(symbol.meaning, Meaning::Counter(_) | Meaning::Remainder(_))
        };
        self.follows(value, facts)
            || self.bound(value, Side::Lower, scope, &[], &is_given).is_some_and(|low| self.follows(&low, facts))
    }

    pub fn is_within(&self, value: &Poly, (low, high): Range, scope: ScopeId) -> bool {
        self.is_non_negative(&value.plus(-low), scope) && self.is_non_negative(&(-value).plus(high), scope)
    }

    fn exceeds(&self, value: &Poly, fact: &Poly) -> bool {
        let is_shared =
            |(product, c): (&[Atom], i128)| !product.is_empty() && value.coefficient(product).signum() == c.signum();
        fact.terms().any(is_shared) && self.interval(&(value - fact)).0 >= 0
    }

    /// Whether `value >= 0` follows from one of `facts`, or from one for each of its atoms.
    fn follows(&self, value: &Poly, facts: &[Poly]) -> bool {
        let directly = |value: &Poly| self.interval(value).0 >= 0 || facts.iter().any(|fact| self.exceeds(value, fact));
        // A fact with further atoms keeps the factor that the value is about to lose.
        if value.content() > 1 && directly(value) {
            return true;
        }
        let value = value.shrunk(value.content().max(1));
        let by_factors = || value.terms().all(|(_, c)| c > 0) && value.atoms().all(|atom| directly(&atom.into()));
        let by_cases = || {
            value.atoms().any(|atom| match &self.get(atom).meaning {
                Meaning::Min(a, b) if value.coefficient(&[atom]) == 1 => {
                    let rest = &value - &atom.into();
                    directly(&(a + &rest)) && directly(&(b + &rest))
                }
                _ => false,
            })
        };
        directly(&value) || by_factors() || by_cases()
    }
}

impl Bounder<'_> {
    fn bound(&self, value: &Poly, side: Side) -> Option<Poly> {
        let Some(atom) = value.atoms().filter(|&atom| !(self.keep)(atom)).max() else { return Some(value.clone()) };
        self.fuel.set(self.fuel.get().checked_sub(1)?);
        let (factor, rest) = value.linear_in(atom)?;
        if let (Meaning::Floor(dividend, divisor), Some(factor)) =
            (&self.symbols.get(atom).meaning, factor.as_constant())
            && factor % divisor == 0
        {
            // Keeping the dividend lets it cancel, as in a remainder.
            let slack = if side.flipped_if(factor < 0) == Side::Lower { 1 - divisor } else { 0 };
            return self.bound(&(&dividend.plus(slack).times(factor / divisor) + &rest), side);
        }
        let at =
            |end: Side| self.limits(atom, end).iter().find_map(|limit| self.bound(&(&(&factor * limit) + &rest), side));
        if self.is_non_negative(&factor) {
            at(side)
        } else if self.is_non_negative(&-&factor) {
            at(side.flipped_if(true))
        } else {
            Some(self.looser(&at(Side::Lower)?, &at(Side::Upper)?, side))
        }
    }

    fn is_non_negative(&self, value: &Poly) -> bool {
        match value.as_constant() {
            Some(constant) => constant >= 0,
            None => self.symbols.follows(value, self.loops) || self.symbols.follows(value, &self.tests),
        }
    }

    /// Whether `a` is at least as close a bound as `b`.
    fn is_tighter(&self, a: &Poly, b: &Poly, side: Side) -> bool {
        self.is_non_negative(&if side == Side::Lower { a - b } else { b - a })
    }

    fn looser(&self, a: &Poly, b: &Poly, side: Side) -> Poly {
        match side {
            _ if self.is_tighter(a, b, side) => b.clone(),
            _ if self.is_tighter(b, a, side) => a.clone(),
            Side::Lower => self.symbols.min(a, b),
            Side::Upper => self.symbols.max(a, b),
        }
    }

    /// Bounds of one atom in earlier or kept atoms, the most promising first.
    fn limits(&self, atom: Atom, side: Side) -> Vec<Poly> {
        let own = self.own_limit(atom, side);
        let sign = if side == Side::Lower { 1 } else { -1 };
        let tested = self.tests.iter().filter(|test| test.coefficient(&[atom]) == sign).filter_map(|test| {
            let (factor, rest) = test.linear_in(atom)?;
            let is_simpler = rest.atoms().all(|other| other < atom || (self.keep)(other));
            (factor.as_constant() == Some(sign) && is_simpler).then(|| rest.times(-sign))
        });
        let mut limits: Vec<_> =
            tested.filter(|limit| !own.as_ref().is_some_and(|own| self.is_tighter(own, limit, side))).collect();
        limits.extend(own);
        limits
    }

    fn own_limit(&self, atom: Atom, side: Side) -> Option<Poly> {
        let symbol = self.symbols.get(atom);
        let by_range = || {
            let end = if side == Side::Lower { symbol.range.0 } else { symbol.range.1 };
            (end.saturating_abs() <= SMALL).then(|| end.into())
        };
        match (&symbol.meaning, side) {
            (Meaning::Counter(number), Side::Upper) => Some(self.symbols.loops[*number].end.as_ref()?.plus(-1)),
            (Meaning::Remainder(divisor), Side::Upper) => Some(divisor.plus(-1)),
            (Meaning::Floor(dividend, divisor), _) => Some(self.symbols.floor(&self.bound(dividend, side)?, *divisor)),
            (Meaning::Min(a, b), Side::Lower) | (Meaning::Max(a, b), Side::Upper) => {
                Some(self.looser(&self.bound(a, side)?, &self.bound(b, side)?, side))
            }
            (Meaning::Min(a, b) | Meaning::Max(a, b), _) => {
                // Either will do, and a clamp's fixed end is the one that was meant as the limit.
                let kept = [a, b].into_iter().find(|arm| arm.atoms().all(self.keep)).cloned();
                kept.or_else(|| self.bound(a, side)).or_else(|| self.bound(b, side))
            }
            (Meaning::Select(cond, a, b), _) => {
                let arms = self.bound_if(cond, a, side).zip(self.bound_if(&cond.negated(), b, side));
                arms.map(|(a, b)| self.looser(&a, &b, side)).or_else(by_range)
            }
            _ => by_range(),
        }
    }

    fn bound_if(&self, cond: &Cond, value: &Poly, side: Side) -> Option<Poly> {
        let tests = cond.facts().into_iter().chain(self.tests.iter().cloned()).collect();
        Bounder { tests, ..*self }.bound(value, side)
    }
}
