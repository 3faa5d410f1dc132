//! Polynomials with integer coefficients.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

/// An unknown. A later atom may be defined by earlier ones. Its primed twin is its value in a second iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Atom {
    pub index: usize,
    pub is_primed: bool,
}

impl Atom {
    pub fn primed(self, is_primed: bool) -> Atom {
        Atom { is_primed, ..self }
    }
}

/// Each sorted product of atoms with its coefficient, which is never zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Poly(BTreeMap<Vec<Atom>, i128>);

impl From<i128> for Poly {
    fn from(value: i128) -> Poly {
        Poly::from_terms([(Vec::new(), value)])
    }
}

impl From<Atom> for Poly {
    fn from(atom: Atom) -> Poly {
        Poly::from_terms([(vec![atom], 1)])
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.saturating_abs() } else { gcd(b, a % b) }
}

impl Poly {
    pub fn from_terms(terms: impl IntoIterator<Item = (Vec<Atom>, i128)>) -> Poly {
        let mut sum = BTreeMap::new();
        for (mut product, coefficient) in terms {
            product.sort();
            let entry: &mut i128 = sum.entry(product).or_default();
            *entry = entry.saturating_add(coefficient);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Poly(sum)
    }

    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (&[Atom], i128)> {
        self.0.iter().map(|(product, &coefficient)| (product.as_slice(), coefficient))
    }

    fn owned_terms(&self) -> impl Iterator<Item = (Vec<Atom>, i128)> {
        self.0.iter().map(|(product, &coefficient)| (product.clone(), coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.keys().flatten().copied()
    }

    pub fn coefficient(&self, product: &[Atom]) -> i128 {
        self.0.get(product).copied().unwrap_or(0)
    }

    pub fn constant_term(&self) -> i128 {
        self.coefficient(&[])
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.atoms().next().is_none().then(|| self.constant_term())
    }

    pub fn as_atom(&self) -> Option<Atom> {
        self.atoms().next().filter(|&atom| *self == atom.into())
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn degree(&self) -> usize {
        self.0.keys().map(Vec::len).max().unwrap_or(0)
    }

    /// Small enough that the few products which an analysis forms of it stay far from saturating.
    pub fn is_modest(&self) -> bool {
        let limit = |product: &[Atom]| if product.is_empty() { 1 << 63 } else { 1 << 40 };
        self.0.len() <= 64 && self.degree() <= 6 && self.terms().all(|(product, c)| c.unsigned_abs() <= limit(product))
    }

    /// The greatest common divisor of all coefficients but the constant; zero if there are none.
    pub fn content(&self) -> i128 {
        self.terms().filter(|(product, _)| !product.is_empty()).fold(0, |divisor, (_, c)| gcd(divisor, c))
    }

    pub fn plus(&self, constant: i128) -> Poly {
        self + &constant.into()
    }

    pub fn times(&self, factor: i128) -> Poly {
        Poly::from_terms(self.owned_terms().map(|(product, c)| (product, c.saturating_mul(factor))))
    }

    /// Each coefficient divided, rounding down.
    pub fn shrunk(&self, divisor: i128) -> Poly {
        Poly::from_terms(self.owned_terms().map(|(product, c)| (product, c.div_euclid(divisor))))
    }

    /// The terms that pass `test`, and the others.
    pub fn partition(&self, test: impl Fn(&[Atom], i128) -> bool) -> (Poly, Poly) {
        let (passed, others) = self.owned_terms().partition(|(product, c)| test(product, *c));
        (Poly(passed), Poly(others))
    }

    /// The terms that are multiples of `coefficient * product`, divided by it.
    pub fn quotient(&self, product: &[Atom], coefficient: i128) -> Poly {
        Poly::from_terms(self.owned_terms().filter(|(_, c)| c % coefficient == 0).filter_map(|(mut left, c)| {
            for atom in product {
                left.remove(left.iter().position(|other| other == atom)?);
            }
            Some((left, c / coefficient))
        }))
    }

    /// `(factor, rest)` such that this is `factor * atom + rest`, if neither has the atom.
    pub fn linear_in(&self, atom: Atom) -> Option<(Poly, Poly)> {
        let factor = self.quotient(&[atom], 1);
        let is_linear = factor.atoms().all(|other| other != atom);
        is_linear.then(|| (factor, self.partition(|product, _| product.contains(&atom)).1))
    }

    pub fn substitute(&self, value: &mut dyn FnMut(Atom) -> Poly) -> Poly {
        self.terms().fold(Poly::default(), |sum, (product, c)| {
            &sum + &product.iter().fold(Poly::from(c), |term, &atom| &term * &value(atom))
        })
    }

    pub fn rename(&self, name: &dyn Fn(Atom) -> Atom) -> Poly {
        Poly::from_terms(self.terms().map(|(product, c)| (product.iter().map(|&atom| name(atom)).collect(), c)))
    }
}

impl Add for &Poly {
    type Output = Poly;

    fn add(self, other: &Poly) -> Poly {
        Poly::from_terms(self.owned_terms().chain(other.owned_terms()))
    }
}

impl Sub for &Poly {
    type Output = Poly;

    fn sub(self, other: &Poly) -> Poly {
        Poly::from_terms(
            self.owned_terms().chain(other.owned_terms().map(|(product, c)| (product, c.saturating_neg()))),
        )
    }
}

impl Neg for &Poly {
    type Output = Poly;

    fn neg(self) -> Poly {
        self.times(-1)
    }
}

impl Mul for &Poly {
    type Output = Poly;

    fn mul(self, other: &Poly) -> Poly {
        Poly::from_terms(
            self.terms().flat_map(|(left, a)| {
                other.terms().map(move |(right, b)| ([left, right].concat(), a.saturating_mul(b)))
            }),
        )
    }
}
