//! Conditions on polynomials.

use super::{Atom, Poly};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    NonNegative(Poly),
    All(Vec<Cond>),
    Any(Vec<Cond>),
}

impl Cond {
    pub const TRUE: Cond = Cond::All(Vec::new());
    pub const FALSE: Cond = Cond::Any(Vec::new());

    pub fn non_negative(value: &Poly) -> Cond {
        match value.as_constant() {
            Some(0..) => Cond::TRUE,
            Some(_) => Cond::FALSE,
            None => Cond::NonNegative(value.shrunk(value.content())),
        }
    }

    pub fn at_most(left: &Poly, right: &Poly) -> Cond {
        Cond::non_negative(&(right - left))
    }

    pub fn less(left: &Poly, right: &Poly) -> Cond {
        Cond::non_negative(&(right - left).plus(-1))
    }

    pub fn between(low: i128, value: &Poly, high: i128) -> Cond {
        Cond::all([Cond::at_most(&low.into(), value), Cond::at_most(value, &high.into())])
    }

    pub fn all(parts: impl IntoIterator<Item = Cond>) -> Cond {
        let parts = parts.into_iter().flat_map(|part| if let Cond::All(inner) = part { inner } else { vec![part] });
        Cond::joined(parts, Cond::FALSE, Cond::All)
    }

    pub fn any(parts: impl IntoIterator<Item = Cond>) -> Cond {
        let parts = parts.into_iter().flat_map(|part| if let Cond::Any(inner) = part { inner } else { vec![part] });
        Cond::joined(parts, Cond::TRUE, Cond::Any)
    }

    fn joined(parts: impl Iterator<Item = Cond>, decisive: Cond, join: fn(Vec<Cond>) -> Cond) -> Cond {
        let mut distinct = Vec::new();
        for part in parts {
            if part == decisive {
                return decisive;
            } else if !distinct.contains(&part) {
                distinct.push(part);
            }
        }
        if distinct.len() == 1 { distinct.remove(0) } else { join(distinct) }
    }

    pub fn negated(&self) -> Cond {
        match self {
            Cond::NonNegative(value) => Cond::NonNegative((-value).plus(-1)),
            Cond::All(parts) => Cond::any(parts.iter().map(Cond::negated)),
            Cond::Any(parts) => Cond::all(parts.iter().map(Cond::negated)),
        }
    }

    pub fn map(&self, replace: &dyn Fn(&Poly) -> Cond) -> Cond {
        match self {
            Cond::NonNegative(value) => replace(value),
            Cond::All(parts) => Cond::all(parts.iter().map(|part| part.map(replace))),
            Cond::Any(parts) => Cond::any(parts.iter().map(|part| part.map(replace))),
        }
    }

    pub fn rename(&self, name: &dyn Fn(Atom) -> Atom) -> Cond {
        self.map(&|value| Cond::NonNegative(value.rename(name)))
    }

    pub fn polys(&self) -> Vec<&Poly> {
        match self {
            Cond::NonNegative(value) => vec![value],
            Cond::All(parts) | Cond::Any(parts) => parts.iter().flat_map(Cond::polys).collect(),
        }
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.polys().into_iter().flat_map(Poly::atoms)
    }

    /// Values that are at least zero whenever this holds.
    pub fn facts(&self) -> Vec<Poly> {
        match self {
            Cond::NonNegative(value) => vec![value.clone()],
            Cond::All(parts) => parts.iter().flat_map(Cond::facts).collect(),
            Cond::Any(_) => Vec::new(),
        }
    }
}
