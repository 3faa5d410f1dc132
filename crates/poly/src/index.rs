//! Integer expressions and conditions on them: subscripts, bounds, domains and the rows of schedules.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

use hotloop_ir::VarId;

/// A sum of multiples of atoms, and a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Index {
    terms: BTreeMap<Atom, i128>,
    pub constant: i128,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    /// A variable of generated code.
    Var(VarId),
    /// A coordinate of a statement's instance, or the iterator of a generated loop, by its depth.
    Dim(usize),
    Param(usize),
    /// The quotient by a constant above one, rounded down.
    Floor(Index, i128),
    Min(Vec<Index>),
    Max(Vec<Index>),
    /// Of two or more sorted atoms. isl takes neither this nor the kinds below.
    Product(Vec<Atom>),
    /// Of a number that is not negative, by a positive one.
    Quotient(Index, Index),
    Select(Condition, Index, Index),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Condition {
    NotNegative(Index),
    Zero(Index),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl From<i128> for Index {
    fn from(constant: i128) -> Index {
        Index { terms: BTreeMap::new(), constant }
    }
}

impl From<Atom> for Index {
    fn from(atom: Atom) -> Index {
        Index { terms: BTreeMap::from([(atom, 1)]), constant: 0 }
    }
}

impl From<VarId> for Index {
    fn from(var: VarId) -> Index {
        Atom::Var(var).into()
    }
}

impl From<&Index> for Index {
    fn from(index: &Index) -> Index {
        index.clone()
    }
}

pub fn dim(depth: usize) -> Index {
    Atom::Dim(depth).into()
}

pub fn param(number: usize) -> Index {
    Atom::Param(number).into()
}

pub fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Atom {
    pub fn factors(&self) -> &[Atom] {
        match self {
            Atom::Product(factors) => factors,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn mentions(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        test(self)
            || match self {
                Atom::Var(_) | Atom::Dim(_) | Atom::Param(_) => false,
                Atom::Floor(inner, _) => inner.mentions(test),
                Atom::Min(all) | Atom::Max(all) => all.iter().any(|each| each.mentions(test)),
                Atom::Product(factors) => factors.iter().any(|factor| factor.mentions(test)),
                Atom::Quotient(a, b) => a.mentions(test) || b.mentions(test),
                Atom::Select(condition, a, b) => condition.mentions(test) || a.mentions(test) || b.mentions(test),
            }
    }

    fn substitute(&self, value: &dyn Fn(&Atom) -> Option<Index>) -> Index {
        let each = |all: &[Index]| all.iter().map(|each| each.substitute(value)).collect::<Vec<_>>();
        value(self).unwrap_or_else(|| match self {
            Atom::Var(_) | Atom::Dim(_) | Atom::Param(_) => self.clone().into(),
            Atom::Floor(inner, divisor) => inner.substitute(value).floor(*divisor),
            Atom::Min(all) => Index::least(each(all)),
            Atom::Max(all) => Index::greatest(each(all)),
            Atom::Product(factors) => factors.iter().fold(1.into(), |all, factor| all * factor.substitute(value)),
            Atom::Quotient(a, b) => a.substitute(value).quotient(b.substitute(value)),
            Atom::Select(condition, a, b) => {
                condition.substitute(value).select(a.substitute(value), b.substitute(value))
            }
        })
    }
}

impl Index {
    pub fn terms(&self) -> impl Iterator<Item = (&Atom, i128)> + Clone {
        self.terms.iter().map(|(atom, &coefficient)| (atom, coefficient))
    }

    pub fn coefficient(&self, atom: &Atom) -> i128 {
        self.terms.get(atom).copied().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn as_atom(&self) -> Option<&Atom> {
        self.terms.keys().next().filter(|&atom| *self == atom.clone().into())
    }

    pub fn mentions(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        self.terms.keys().any(|atom| atom.mentions(test))
    }

    pub fn has(&self, atom: &Atom) -> bool {
        self.mentions(&|other| other == atom)
    }

    pub fn has_dims(&self) -> bool {
        self.mentions(&|atom| matches!(atom, Atom::Dim(_)))
    }

    pub fn is_affine(&self) -> bool {
        !self.mentions(&|atom| matches!(atom, Atom::Product(_) | Atom::Quotient(..) | Atom::Select(..)))
    }

    /// How much it grows with `atom`, if that is constant.
    pub fn slope(&self, atom: &Atom) -> Option<i128> {
        let is_nested = self.terms.keys().any(|other| other != atom && other.mentions(&|inner| inner == atom));
        (!is_nested).then(|| self.coefficient(atom))
    }

    /// `value` gives what stands for an atom, or `None` to keep it.
    pub fn substitute(&self, value: &dyn Fn(&Atom) -> Option<Index>) -> Index {
        self.terms().fold(self.constant.into(), |sum: Index, (atom, factor)| sum + atom.substitute(value) * factor)
    }

    pub fn at(&self, point: &[Index]) -> Index {
        self.substitute(&coordinates(point))
    }

    pub fn floor(&self, divisor: i128) -> Index {
        let (mut whole, mut rest) = (Index::default(), Index::default());
        for (atom, factor) in self.terms() {
            match factor % divisor {
                0 => whole.terms.insert(atom.clone(), factor / divisor),
                _ => rest.terms.insert(atom.clone(), factor),
            };
        }
        if rest.terms.is_empty() {
            whole + self.constant.div_euclid(divisor)
        } else {
            whole + Atom::Floor(rest + self.constant, divisor)
        }
    }

    /// See [`Atom::Quotient`].
    pub fn quotient(&self, divisor: impl Into<Index>) -> Index {
        let divisor = divisor.into();
        match (self.as_constant(), divisor.as_constant()) {
            (_, Some(1)) => self.clone(),
            (Some(a), Some(b @ 1..)) => (a / b).into(),
            _ => Atom::Quotient(self.clone(), divisor).into(),
        }
    }

    pub fn least(all: impl IntoIterator<Item = Index>) -> Index {
        Index::extreme(all, -1)
    }

    pub fn greatest(all: impl IntoIterator<Item = Index>) -> Index {
        Index::extreme(all, 1)
    }

    /// The values that this is the greatest of if `sign` is 1, or the least of if it is -1.
    pub fn alternatives(&self, sign: i128) -> Vec<Index> {
        let spread = self.terms().find_map(|(atom, factor)| match atom {
            Atom::Max(all) if factor.signum() == sign => Some((atom, factor, all)),
            Atom::Min(all) if factor.signum() == -sign => Some((atom, factor, all)),
            _ => None,
        });
        let Some((atom, factor, all)) = spread else { return vec![self.clone()] };
        let rest = self - Index::from(atom.clone()) * factor;
        all.iter().flat_map(|each| (each * factor + &rest).alternatives(sign)).collect()
    }

    fn extreme(all: impl IntoIterator<Item = Index>, sign: i128) -> Index {
        let mut kept: Vec<Index> = Vec::new();
        for next in all.into_iter().flat_map(|each| each.alternatives(sign)) {
            match kept.iter_mut().find(|known| known.terms == next.terms) {
                Some(known) => known.constant = (known.constant * sign).max(next.constant * sign) * sign,
                None => kept.push(next),
            }
        }
        kept.sort();
        match &kept[..] {
            [only] => only.clone(),
            _ if sign > 0 => Atom::Max(kept).into(),
            _ => Atom::Min(kept).into(),
        }
    }

    pub fn at_least(&self, other: impl Into<Index>) -> Condition {
        let difference = self - other;
        match difference.alternatives(-1) {
            all if all.len() > 1 => Condition::all(all.iter().map(|each| each.at_least(0))),
            _ => difference.as_constant().map_or(Condition::NotNegative(difference), |value| (value >= 0).into()),
        }
    }

    pub fn at_most(&self, other: impl Into<Index>) -> Condition {
        other.into().at_least(self)
    }

    pub fn below(&self, other: impl Into<Index>) -> Condition {
        (self + 1).at_most(other)
    }

    pub fn equals(&self, other: impl Into<Index>) -> Condition {
        let difference = self - other;
        difference.as_constant().map_or(Condition::Zero(difference), |value| (value == 0).into())
    }

    fn scaled(&self, factor: i128) -> Index {
        let terms = self.terms().filter(|_| factor != 0).map(|(atom, own)| (atom.clone(), own.saturating_mul(factor)));
        Index { terms: terms.collect(), constant: self.constant.saturating_mul(factor) }
    }

    fn plus(mut self, other: Index) -> Index {
        for (atom, factor) in other.terms {
            let entry = self.terms.entry(atom).or_default();
            *entry = entry.saturating_add(factor);
        }
        self.terms.retain(|_, factor| *factor != 0);
        Index { constant: self.constant.saturating_add(other.constant), ..self }
    }

    fn times(self, other: Index) -> Index {
        let mut all = self.scaled(other.constant).plus((&other - other.constant).scaled(self.constant));
        for (a, left) in self.terms() {
            for (b, right) in other.terms() {
                all = all.plus(monomial([a.factors(), b.factors()].concat()).scaled(left.saturating_mul(right)));
            }
        }
        all
    }
}

pub fn monomial(mut factors: Vec<Atom>) -> Index {
    factors.sort();
    match &factors[..] {
        [] => 1.into(),
        [only] => only.clone().into(),
        _ => Atom::Product(factors).into(),
    }
}

fn coordinates(point: &[Index]) -> impl Fn(&Atom) -> Option<Index> {
    move |atom| match atom {
        Atom::Dim(depth) => point.get(*depth).cloned(),
        _ => None,
    }
}

macro_rules! operators {
    ($($left:ty),*) => {$(
        impl<T: Into<Index>> Add<T> for $left {
            type Output = Index;

            fn add(self, other: T) -> Index {
                Index::from(self).plus(other.into())
            }
        }

        impl<T: Into<Index>> Sub<T> for $left {
            type Output = Index;

            fn sub(self, other: T) -> Index {
                Index::from(self).plus(other.into().scaled(-1))
            }
        }

        impl<T: Into<Index>> Mul<T> for $left {
            type Output = Index;

            fn mul(self, other: T) -> Index {
                Index::from(self).times(other.into())
            }
        }

        impl Neg for $left {
            type Output = Index;

            fn neg(self) -> Index {
                self.scaled(-1)
            }
        }
    )*};
}

operators!(Index, &Index);

impl From<bool> for Condition {
    fn from(truth: bool) -> Condition {
        if truth { Condition::ALWAYS } else { Condition::NEVER }
    }
}

impl Condition {
    pub const ALWAYS: Condition = Condition::All(Vec::new());
    pub const NEVER: Condition = Condition::Any(Vec::new());

    pub fn all(parts: impl IntoIterator<Item = Condition>) -> Condition {
        let flat = parts.into_iter().flat_map(|part| if let Condition::All(inner) = part { inner } else { vec![part] });
        Condition::join(flat, Condition::NEVER, Condition::All)
    }

    pub fn any(parts: impl IntoIterator<Item = Condition>) -> Condition {
        let flat = parts.into_iter().flat_map(|part| if let Condition::Any(inner) = part { inner } else { vec![part] });
        Condition::join(flat, Condition::ALWAYS, Condition::Any)
    }

    fn join(
        parts: impl Iterator<Item = Condition>,
        decisive: Condition,
        join: fn(Vec<Condition>) -> Condition,
    ) -> Condition {
        let mut kept = Vec::new();
        for part in parts {
            if part == decisive {
                return part;
            } else if !kept.contains(&part) {
                kept.push(part);
            }
        }
        if kept.len() == 1 { kept.remove(0) } else { join(kept) }
    }

    pub fn and(&self, other: Condition) -> Condition {
        Condition::all([self.clone(), other])
    }

    pub fn negated(&self) -> Condition {
        match self {
            Condition::NotNegative(value) => value.below(0),
            Condition::Zero(value) => Condition::any([value.below(0), value.at_least(1)]),
            Condition::All(parts) => Condition::any(parts.iter().map(Condition::negated)),
            Condition::Any(parts) => Condition::all(parts.iter().map(Condition::negated)),
        }
    }

    pub fn select(self, then: Index, otherwise: Index) -> Index {
        if self == Condition::ALWAYS || then == otherwise {
            then
        } else if self == Condition::NEVER {
            otherwise
        } else {
            Atom::Select(self, then, otherwise).into()
        }
    }

    pub fn mentions(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        match self {
            Condition::NotNegative(value) | Condition::Zero(value) => value.mentions(test),
            Condition::All(parts) | Condition::Any(parts) => parts.iter().any(|part| part.mentions(test)),
        }
    }

    pub fn substitute(&self, value: &dyn Fn(&Atom) -> Option<Index>) -> Condition {
        match self {
            Condition::NotNegative(inner) => inner.substitute(value).at_least(0),
            Condition::Zero(inner) => inner.substitute(value).equals(0),
            Condition::All(parts) => Condition::all(parts.iter().map(|part| part.substitute(value))),
            Condition::Any(parts) => Condition::any(parts.iter().map(|part| part.substitute(value))),
        }
    }

    pub fn at(&self, point: &[Index]) -> Condition {
        self.substitute(&coordinates(point))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floors_round_down_for_negative_numbers_too() {
        let half = (dim(0) + dim(1) * 4 - 1).floor(2);
        for (i, expected) in [(-4, -1), (-3, 0), (0, 1), (1, 2)] {
            assert_eq!(half.at(&[i.into(), 1.into()]).as_constant(), Some(expected));
        }
    }

    #[test]
    fn a_negated_least_is_a_greatest() {
        let least = Index::least([dim(0), param(0) + 2, param(0)]);
        assert_eq!(Index::greatest([-least + 1]), Index::greatest([-dim(0) + 1, -param(0) + 1]));
    }

    #[test]
    fn products_are_multiplied_out() {
        let product = (dim(0) + 2) * (param(0) - 3);
        assert_eq!(product, dim(0) * param(0) - dim(0) * 3 + param(0) * 2 - 6);
    }
}
