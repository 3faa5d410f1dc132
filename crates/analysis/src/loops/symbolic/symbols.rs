//! What each atom stands for.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use hotloop_ir::{Expr, Type, VarId};

use super::scopes::Scope;
use super::{Atom, Cond, LoopShape, Poly};

/// The least and the greatest value.
pub type Range = (i128, i128);

pub const LONG_RANGE: Range = (i64::MIN as i128, i64::MAX as i128);

pub fn range_of(ty: &Type) -> Range {
    match ty {
        Type::Bool => (0, 1),
        Type::Int(int) if int.bits() <= 64 && int.signed => (-1 << (int.bits() - 1), (1 << (int.bits() - 1)) - 1),
        Type::Int(int) if int.bits() <= 64 => (0, (1 << int.bits()) - 1),
        _ => LONG_RANGE,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// How far the loop of this number has come, from zero.
    Counter(usize),
    /// The value of the symbol's expression, which reads nothing that the region changes.
    Term,
    /// A term that is at least zero and less than this divisor, where that is positive.
    Remainder(Poly),
    /// Any value, perhaps another each time.
    Opaque,
    Floor(Poly, i128),
    /// The value in this range that is congruent to the polynomial.
    Wrap(Poly, Range),
    Min(Poly, Poly),
    Max(Poly, Poly),
    Select(Cond, Poly, Poly),
    /// The address of a variable.
    Variable(VarId),
    /// The address of the elements of the vector at this address.
    Storage(Poly),
    /// The address of memory that the region allocates.
    Fresh,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub meaning: Meaning,
    /// Its value in terms of the state before the region and of the loops' walk variables.
    pub expr: Option<Expr>,
    /// The loops that it may change with. They are numbered as they are entered, so the root is 0.
    pub loops: BTreeSet<usize>,
    pub range: Range,
    pub is_pointer: bool,
    /// The address that this pointer was loaded from.
    pub slot: Option<Poly>,
    /// Evaluating `expr` may trap, unless the region would have evaluated it too.
    pub may_trap: bool,
}

impl Symbol {
    pub fn new(meaning: Meaning, range: Range) -> Symbol {
        Symbol { meaning, expr: None, loops: BTreeSet::new(), range, is_pointer: false, slot: None, may_trap: false }
    }

    pub fn pointer(meaning: Meaning) -> Symbol {
        Symbol { is_pointer: true, ..Symbol::new(meaning, LONG_RANGE) }
    }

    /// The polynomials that it is defined by.
    pub fn parts(&self) -> Vec<&Poly> {
        match &self.meaning {
            Meaning::Floor(value, _) | Meaning::Wrap(value, _) | Meaning::Storage(value) => vec![value],
            Meaning::Min(a, b) | Meaning::Max(a, b) => vec![a, b],
            Meaning::Select(cond, a, b) => cond.polys().into_iter().chain([a, b]).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether its parts alone decide its value.
    pub fn is_derived(&self) -> bool {
        !self.is_pointer && !self.parts().is_empty()
    }
}

/// What makes two symbols one.
type Identity = (Meaning, Range, Option<Expr>);

/// The atoms, scopes and loops of one region.
#[derive(Default)]
pub struct Symbols {
    list: RefCell<Vec<Rc<Symbol>>>,
    known: RefCell<HashMap<Identity, Atom>>,
    pub(super) scopes: Vec<Scope>,
    pub loops: Vec<LoopShape>,
}

impl Symbols {
    pub fn get(&self, atom: Atom) -> Rc<Symbol> {
        self.list.borrow()[atom.index].clone()
    }

    /// An atom that differs from all others.
    pub fn add(&self, symbol: Symbol) -> Atom {
        let mut list = self.list.borrow_mut();
        list.push(Rc::new(symbol));
        Atom { index: list.len() - 1, is_primed: false }
    }

    /// The one atom of this meaning.
    pub fn intern(&self, mut symbol: Symbol) -> Atom {
        let key = (symbol.meaning.clone(), symbol.range, symbol.expr.clone().filter(|_| symbol.parts().is_empty()));
        if let Some(&atom) = self.known.borrow().get(&key) {
            return atom;
        }
        let inherited: Vec<_> = symbol.parts().into_iter().flat_map(|part| self.loops_of(part)).collect();
        symbol.loops.extend(inherited);
        let atom = self.add(symbol);
        self.known.borrow_mut().insert(key, atom);
        atom
    }

    pub fn loops_of(&self, value: &Poly) -> BTreeSet<usize> {
        value.atoms().flat_map(|atom| self.get(atom).loops.clone()).collect()
    }

    /// Whether the atom may change while the loop of number `focus` runs.
    pub fn varies(&self, atom: Atom, focus: usize) -> bool {
        self.list.borrow()[atom.index].loops.last().is_some_and(|&innermost| innermost >= focus)
    }

    pub fn is_fixed(&self, value: &Poly, focus: usize) -> bool {
        !value.atoms().any(|atom| self.varies(atom, focus))
    }

    /// The atoms of `value`, and those that they are defined by.
    pub fn reachable(&self, value: &Poly) -> BTreeSet<Atom> {
        let mut found = BTreeSet::new();
        let mut pending: Vec<_> = value.atoms().collect();
        while let Some(atom) = pending.pop() {
            if found.insert(atom) {
                pending.extend(self.get(atom).parts().into_iter().flat_map(Poly::atoms));
            }
        }
        found
    }

    /// An address as the pointer that it starts from and an offset in bytes.
    pub fn split(&self, address: &Poly) -> Option<(Atom, Poly)> {
        let (pointer, offset) = address.partition(|product, _| product.iter().any(|&atom| self.get(atom).is_pointer));
        Some((pointer.as_atom()?, offset))
    }

    /// The range of a polynomial, from those of its atoms.
    pub fn interval(&self, value: &Poly) -> Range {
        // Far beyond any value of a program, and far enough from saturation that sums of terms stay exact.
        const HUGE: i128 = 1 << 100;
        let (mut low, mut high, list) = (Some(0), Some(0), self.list.borrow());
        for (product, coefficient) in value.terms() {
            let (least, most) = product.iter().fold((coefficient, coefficient), |(a, b), &atom| {
                let (c, d) = list[atom.index].range;
                let corners = [a.saturating_mul(c), a.saturating_mul(d), b.saturating_mul(c), b.saturating_mul(d)];
                corners.iter().fold((i128::MAX, i128::MIN), |(least, most), &x| (least.min(x), most.max(x)))
            });
            low = low.filter(|_| least > -HUGE).map(|sum| sum + least.min(HUGE));
            high = high.filter(|_| most < HUGE).map(|sum| sum + most.max(-HUGE));
        }
        (low.unwrap_or(i128::MIN), high.unwrap_or(i128::MAX))
    }

    /// `value / divisor` rounded down, for a positive divisor.
    pub fn floor(&self, value: &Poly, divisor: i128) -> Poly {
        let (whole, rest) = value.partition(|product, c| !product.is_empty() && c % divisor == 0);
        let carried = rest.constant_term().div_euclid(divisor);
        let (whole, rest) = (whole.shrunk(divisor).plus(carried), rest.plus(-carried * divisor));
        let (low, high) = self.interval(&rest);
        let range = (low.div_euclid(divisor), high.div_euclid(divisor));
        if range.0 == range.1 {
            whole.plus(range.0)
        } else if rest.terms().next_back().is_some_and(|(_, c)| c < 0) {
            // One spelling for both signs, so that the two arms of a `floord` macro come out equal.
            &whole - &self.floor(&(-&rest).plus(divisor - 1), divisor)
        } else {
            &whole + &self.intern(Symbol::new(Meaning::Floor(rest, divisor), widened(range))).into()
        }
    }

    pub fn min(&self, a: &Poly, b: &Poly) -> Poly {
        self.extreme(a, b, false)
    }

    pub fn max(&self, a: &Poly, b: &Poly) -> Poly {
        self.extreme(a, b, true)
    }

    fn extreme(&self, a: &Poly, b: &Poly, is_max: bool) -> Poly {
        let (low, high) = self.interval(&(a - b));
        if low >= 0 || high <= 0 {
            return if (low >= 0) == is_max { a.clone() } else { b.clone() };
        }
        let (first, second) = (self.interval(a), self.interval(b));
        let (a, b) = (a.min(b).clone(), a.max(b).clone());
        let symbol = if is_max {
            Symbol::new(Meaning::Max(a, b), (first.0.max(second.0), first.1.max(second.1)))
        } else {
            Symbol::new(Meaning::Min(a, b), (first.0.min(second.0), first.1.min(second.1)))
        };
        self.intern(symbol).into()
    }
}

/// Keeps an unbounded end unbounded after a division.
fn widened((low, high): Range) -> Range {
    (if low < -(1 << 64) { i128::MIN } else { low }, if high > 1 << 64 { i128::MAX } else { high })
}
