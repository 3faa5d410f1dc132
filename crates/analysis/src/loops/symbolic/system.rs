//! Conditions as linear formulas. A product of atoms becomes an unknown of its own, which only adds solutions.

use hotloop_isl::Constraint;

use super::{Atom, Cond, Meaning, Poly, Symbols};

/// Ranges wider than this are left out: they slow isl down and rarely decide anything.
const NARROW: i128 = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Holds(Constraint),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

/// Gathers the unknowns of some formulas, and what defines them.
pub struct System<'s> {
    symbols: &'s Symbols,
    /// Names the atoms that a primed one is defined by.
    prime: &'s dyn Fn(Atom) -> Atom,
    /// Each is a product of atoms. An empty one only serves a definition.
    pub unknowns: Vec<Vec<Atom>>,
    definitions: Vec<Formula>,
}

impl<'s> System<'s> {
    pub fn new(symbols: &'s Symbols, prime: &'s dyn Fn(Atom) -> Atom) -> System<'s> {
        System { symbols, prime, unknowns: Vec::new(), definitions: Vec::new() }
    }

    pub fn formula(&mut self, cond: &Cond) -> Formula {
        match cond {
            Cond::NonNegative(value) => Formula::Holds(self.constraint(value)),
            Cond::All(parts) => Formula::All(parts.iter().map(|part| self.formula(part)).collect()),
            Cond::Any(parts) => Formula::Any(parts.iter().map(|part| self.formula(part)).collect()),
        }
    }

    /// The formula with the definitions of all the unknowns so far.
    pub fn defined(&self, formula: Formula) -> Formula {
        Formula::All([formula].into_iter().chain(self.definitions.iter().cloned()).collect())
    }

    fn constraint(&mut self, value: &Poly) -> Constraint {
        let mut coefficients = Vec::new();
        for (product, c) in value.terms().filter(|(product, _)| !product.is_empty()) {
            let number = self.unknown(product);
            coefficients.resize(coefficients.len().max(number + 1), 0);
            coefficients[number] = c;
        }
        Constraint { coefficients, constant: value.constant_term(), is_equality: false }
    }

    pub fn unknown(&mut self, product: &[Atom]) -> usize {
        if let Some(number) = self.unknowns.iter().position(|known| known == product) {
            return number;
        }
        let number = self.unknowns.len();
        self.unknowns.push(product.to_vec());
        let this = Poly::from_terms([(product.to_vec(), 1)]);
        let (low, high) = self.symbols.interval(&this);
        let above = (low >= -NARROW).then(|| Cond::at_most(&low.into(), &this));
        let below = (high <= NARROW).then(|| Cond::at_most(&this, &high.into()));
        let definition = if let [atom] = *product { self.define(atom) } else { Cond::TRUE };
        let definition = self.formula(&Cond::all(above.into_iter().chain(below).chain([definition])));
        self.definitions.push(definition);
        number
    }

    /// Every definition can be met whatever the other unknowns are, so that it is true even where its atom is not used.
    fn define(&mut self, atom: Atom) -> Cond {
        let prime = self.prime;
        let name = |other: Atom| if atom.is_primed { prime(other) } else { other };
        let this = Poly::from(atom);
        let minus = |value: &Poly| &this - &value.rename(&name);
        let equals = |value: &Poly| Cond::between(0, &minus(value), 0);
        let extreme = |a: Poly, b: Poly| {
            let is_one = Cond::any([Cond::non_negative(&-&a), Cond::non_negative(&-&b)]);
            Cond::all([Cond::non_negative(&a), Cond::non_negative(&b), is_one])
        };
        match &self.symbols.get(atom).meaning {
            Meaning::Floor(dividend, divisor) => {
                Cond::between(0, &(&dividend.rename(&name) - &this.times(*divisor)), divisor - 1)
            }
            Meaning::Min(a, b) => extreme(-&minus(a), -&minus(b)),
            Meaning::Max(a, b) => extreme(minus(a), minus(b)),
            Meaning::Select(cond, a, b) => {
                let cond = cond.rename(&name);
                Cond::any([Cond::all([cond.negated(), equals(b)]), Cond::all([cond, equals(a)])])
            }
            Meaning::Remainder(divisor) => {
                let divisor = divisor.rename(&name);
                Cond::any([Cond::less(&this, &divisor), Cond::non_negative(&-&divisor)])
            }
            Meaning::Wrap(value, (low, high)) => {
                let mut congruence = Constraint { is_equality: true, ..self.constraint(&minus(value)) };
                congruence.coefficients.resize(self.unknowns.len(), 0);
                congruence.coefficients.push(high - low + 1);
                self.unknowns.push(Vec::new());
                self.definitions.push(Formula::Holds(congruence));
                Cond::between(*low, &this, *high)
            }
            _ => Cond::TRUE,
        }
    }
}
