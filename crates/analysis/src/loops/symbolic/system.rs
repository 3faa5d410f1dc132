//! Conditions as isl's sets. A product of atoms becomes an unknown of its own, which only adds points.

use std::cell::RefCell;
use std::collections::HashMap;

use hotloop_isl::{Context, Set};

use super::{Atom, Cond, Meaning, Poly, Symbols};

const MAX_OPERATIONS: u64 = 30_000;

/// Ranges wider than this are left out: they slow isl down and rarely decide anything.
const NARROW: i128 = 1 << 16;

pub struct Solver {
    context: Context,
    answers: RefCell<HashMap<String, bool>>,
}

impl Solver {
    pub fn new() -> Solver {
        Solver { context: Context::new(MAX_OPERATIONS), answers: RefCell::default() }
    }

    pub fn parse(&self, text: &str) -> Option<Set<'_>> {
        Set::parse(&self.context, text).ok()
    }

    /// Whether `cond` is sure never to hold. `prime` names the atoms of its second iteration.
    pub fn refutes(&self, symbols: &Symbols, cond: &Cond, prime: &dyn Fn(Atom) -> Atom) -> bool {
        if *cond == Cond::FALSE {
            return true;
        }
        let text = |is_exact| {
            let mut system = System::new(symbols, prime, is_exact);
            let formula = system.formula(cond);
            system.set(&formula, &|_| true)
        };
        let relaxed = text(false);
        self.is_empty(&relaxed) || Some(text(true)).is_some_and(|exact| exact != relaxed && self.is_empty(&exact))
    }

    fn is_empty(&self, text: &str) -> bool {
        let known = self.answers.borrow().get(text).copied();
        known.unwrap_or_else(|| {
            let answer = self.parse(text).is_some_and(|set| set.is_empty() == Ok(true));
            self.answers.borrow_mut().insert(text.to_owned(), answer);
            answer
        })
    }
}

/// Gathers the unknowns of some formulas, and what defines them.
pub struct System<'s> {
    symbols: &'s Symbols,
    prime: &'s dyn Fn(Atom) -> Atom,
    /// Otherwise definitions by cases are left out, which keeps the sets convex.
    is_exact: bool,
    pub unknowns: Vec<Vec<Atom>>,

    definitions: Vec<String>,
}

impl<'s> System<'s> {
    pub fn new(symbols: &'s Symbols, prime: &'s dyn Fn(Atom) -> Atom, is_exact: bool) -> System<'s> {
        System { symbols, prime, is_exact, unknowns: Vec::new(), definitions: Vec::new() }
    }

    pub fn mention(&mut self, products: &[Vec<Atom>]) {
        for product in products {
            self.unknown(product);
        }
    }

    pub fn formula(&mut self, cond: &Cond) -> String {
        let (parts, joint, empty) = match cond {
            Cond::NonNegative(value) => return format!("{} >= 0", self.linear(value)),
            Cond::All(parts) => (parts, " and ", "0 = 0"),
            Cond::Any(parts) => (parts, " or ", "0 = 1"),
        };
        let parts: Vec<_> = parts.iter().map(|part| self.formula(part)).collect();
        if parts.is_empty() { empty.to_owned() } else { format!("({})", parts.join(joint)) }
    }

    /// The values of the unknowns that pass `is_shown` for which some values of the others satisfy `formula`.
    pub fn set(&self, formula: &str, is_shown: &dyn Fn(&[Atom]) -> bool) -> String {
        let names = |shown: bool| {
            let chosen = self.unknowns.iter().enumerate().filter(|(_, product)| is_shown(product) == shown);
            chosen.map(|(number, _)| format!("x{number}")).collect::<Vec<_>>().join(", ")
        };
        let mut body = formula.to_owned();
        for definition in &self.definitions {
            body += " and ";
            body += definition;
        }
        match names(false) {
            hidden if hidden.is_empty() => format!("{{ [{}] : {body} }}", names(true)),
            hidden => format!("{{ [{}] : exists ({hidden} : {body}) }}", names(true)),
        }
    }

    fn linear(&mut self, value: &Poly) -> String {
        let mut text = value.constant_term().to_string();
        for (product, c) in value.terms().filter(|(product, _)| !product.is_empty()) {
            text += &format!(" {} {}*x{}", if c < 0 { '-' } else { '+' }, c.unsigned_abs(), self.unknown(product));
        }
        text
    }

    fn unknown(&mut self, product: &[Atom]) -> usize {
        if let Some(number) = self.unknowns.iter().position(|known| known == product) {
            return number;
        }
        let number = self.unknowns.len();
        self.unknowns.push(product.to_vec());
        let (low, high) = self.symbols.interval(&Poly::from_terms([(product.to_vec(), 1)]));
        if low >= -NARROW {
            self.definitions.push(format!("x{number} >= {low}"));
        }
        if high <= NARROW {
            self.definitions.push(format!("x{number} <= {high}"));
        }
        if let [atom] = *product
            && let Some(definition) = self.define(atom, number)
        {
            self.definitions.push(definition);
        }
        number
    }

    /// Every definition can be met whatever the other unknowns are, so that it is true even where its atom is not used.
    fn define(&mut self, atom: Atom, number: usize) -> Option<String> {
        let prime = self.prime;
        let name = |other: Atom| if atom.is_primed { prime(other) } else { other };
        let this = Poly::from(atom);
        let minus = |value: &Poly| &this - &value.rename(&name);
        let equals = |value: &Poly| Cond::between(0, &minus(value), 0);
        let exactly = |cond: Cond| if self.is_exact { cond } else { Cond::TRUE };
        let cond = match &self.symbols.get(atom).meaning {
            Meaning::Floor(dividend, divisor) => {
                Cond::between(0, &(&dividend.rename(&name) - &this.times(*divisor)), divisor - 1)
            }
            Meaning::Min(a, b) => {
                let below = [a, b].map(|arm| Cond::non_negative(&-&minus(arm)));
                Cond::all(below.into_iter().chain([exactly(Cond::any([equals(a), equals(b)]))]))
            }
            Meaning::Max(a, b) => {
                let above = [a, b].map(|arm| Cond::non_negative(&minus(arm)));
                Cond::all(above.into_iter().chain([exactly(Cond::any([equals(a), equals(b)]))]))
            }
            Meaning::Select(cond, a, b) => {
                let cond = cond.rename(&name);
                exactly(Cond::any([Cond::all([cond.negated(), equals(b)]), Cond::all([cond, equals(a)])]))
            }
            Meaning::Remainder(divisor) => {
                let divisor = divisor.rename(&name);
                Cond::any([Cond::less(&this, &divisor), Cond::non_negative(&-&divisor)])
            }
            Meaning::Wrap(value, (low, high)) if self.is_exact => {
                let (difference, modulus) = (self.linear(&minus(value)), high - low + 1);
                return Some(format!("{low} <= x{number} <= {high} and ({difference}) mod {modulus} = 0"));
            }
            _ => return None,
        };
        (cond != Cond::TRUE).then(|| self.formula(&cond))
    }
}
