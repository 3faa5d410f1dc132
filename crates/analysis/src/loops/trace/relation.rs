//! Quick tests of whether two accesses are to the same data.

use super::{Access, Trace};
use crate::loops::symbolic::{Atom, Meaning, Poly};

/// Slots are compared as pointers, which is also right for vectors: those never overlap in part.
const SLOT: i128 = 8;

impl Access<'_> {
    /// Where its chain of pointers starts.
    pub fn root(&self) -> Atom {
        self.slots.first().map_or(self.base, |slot| slot.0)
    }

    /// The offset and size of each slot on its way, and then its own.
    pub fn steps(&self) -> impl Iterator<Item = (&Poly, i128)> {
        self.slots.iter().map(|slot| (&slot.1, SLOT)).chain([(&self.offset, self.size)])
    }

    /// The pointers that are loaded from its slots.
    pub fn loaded(&self) -> impl Iterator<Item = Atom> {
        self.slots.iter().map(|slot| slot.0).chain([self.base]).skip(1)
    }

    /// The arrays that it stays within, and then itself.
    pub fn enclosures(&self) -> impl Iterator<Item = (&Poly, i128)> {
        self.cells.iter().map(|(offset, size)| (offset, *size)).chain([(&self.offset, self.size)])
    }
}

/// `low <= value <= high` with no constant and no common factor in `value`.
pub fn reduced(value: &Poly, low: i128, high: i128) -> (Poly, i128, i128) {
    let (constant, divisor) = (value.constant_term(), value.content().max(1));
    (
        value.plus(-constant).shrunk(divisor),
        -(constant - low).div_euclid(divisor),
        (high - constant).div_euclid(divisor),
    )
}

impl Trace<'_, '_> {
    pub fn is_storage(&self, base: Atom) -> bool {
        matches!(self.symbols.get(base).meaning, Meaning::Storage(_))
    }

    /// Whether subscripts are what tells the two apart. Otherwise it is a question of where pointers point.
    pub fn are_related(&self, a: &Access, b: &Access) -> bool {
        let is_fixed_pointer = |base| !self.symbols.varies(base, 0) && !self.is_storage(base);
        a.base == b.base
            || (a.root() == b.root()
                && a.slots.len() == b.slots.len()
                && !(is_fixed_pointer(a.base) && is_fixed_pointer(b.base))
                && !a.slots.iter().zip(&b.slots).any(|(a, b)| self.never_overlap((&a.1, SLOT), (&b.1, SLOT))))
    }

    /// Whether they are related, and not plainly at different offsets in all iterations.
    pub fn may_meet(&self, a: &Access, b: &Access) -> bool {
        self.are_related(a, b) && !a.enclosures().any(|a| b.enclosures().any(|b| self.never_overlap(a, b)))
    }

    pub fn never_overlap(&self, (a, a_size): (&Poly, i128), (b, b_size): (&Poly, i128)) -> bool {
        let difference = a - &b.rename(&|atom| atom.primed(self.symbols.varies(atom, 0)));
        let (value, low, high) = reduced(&difference, 1 - a_size, b_size - 1);
        let (least, most) = self.symbols.interval(&value);
        low > high || most < low || least > high
    }

    /// Whether the memory comes to life in an iteration of the loop `focus`.
    pub fn is_local(&self, access: &Access, focus: usize) -> bool {
        let is_own = matches!(self.symbols.get(access.root()).meaning, Meaning::Variable(_) | Meaning::Fresh);
        is_own && self.symbols.varies(access.root(), focus) && access.loaded().all(|base| self.is_storage(base))
    }

    /// The variable that holds the accessed bytes itself.
    pub fn variable(&self, base: Atom) -> Option<hotloop_ir::VarId> {
        if let Meaning::Variable(var) = self.symbols.get(base).meaning { Some(var) } else { None }
    }
}
