//! Whether an iteration has written what it reads.

use super::Decision;
use crate::loops::symbolic::{Atom, Cond, Meaning, Poly, System};
use crate::loops::trace::Definition;

/// More stores than this are not worth isl's time.
const MAX_DEFINITIONS: usize = 48;

/// A record that is read whole may have been written in this many parts.
const MAX_PIECES: i128 = 16;

impl Decision<'_, '_, '_> {
    /// Whether the same iteration has surely written all of access `at` before, by definitions that pass `counts`.
    pub fn is_covered(&self, at: usize, counts: &dyn Fn(&Definition) -> bool) -> bool {
        let access = self.access(at);
        let is_candidate = |definition: &&Definition| {
            definition.base == access.base && self.is_inside(definition.scope) && counts(definition)
        };
        let definitions: Vec<_> = self.trace.definitions.iter().filter(is_candidate).collect();
        definitions.iter().any(|definition| self.dominates(definition, at))
            || (!definitions.is_empty()
                && definitions.len() <= MAX_DEFINITIONS
                && self.tile(&definitions, at).unwrap_or(false))
    }

    /// The definition holds all of the access, and runs before it whenever it is made.
    pub fn dominates(&self, definition: &Definition, at: usize) -> bool {
        let access = self.access(at);
        let holds = |(offset, size): (&Poly, i128)| {
            (offset - &definition.offset).as_constant().is_some_and(|gap| gap >= 0 && gap + size <= definition.size)
        };
        definition.before <= at
            && self.symbols.encloses(definition.scope, access.scope)
            && access.enclosures().any(holds)
    }

    /// Whether the definitions together hold each byte of each instance of the access.
    fn tile(&self, definitions: &[&Definition], at: usize) -> Option<bool> {
        let access = self.access(at);
        let piece = definitions.iter().map(|definition| definition.size).min()?.min(access.size);
        if access.size % piece != 0 || access.size / piece > MAX_PIECES {
            return None;
        }
        for number in 0..access.size / piece {
            let offset = access.offset.plus(number * piece);
            let mut ways = Vec::new();
            for definition in
                definitions.iter().filter(|it| !self.trace.never_overlap((&it.offset, it.size), (&offset, piece)))
            {
                for (own_loops, order) in self.ways_to_precede(definition, at) {
                    let holds = self.instance(definition, &offset, piece, &own_loops);
                    ways.extend(holds.map(|holds| (Cond::all([holds, order]), own_loops)));
                }
            }
            if ways.is_empty() || !self.is_within(&self.domain(access), &ways)? {
                return Some(false);
            }
        }
        Some(true)
    }

    /// Whether one of `ways` holds for some values of its primed atoms, wherever `domain` does.
    fn is_within(&self, domain: &Cond, ways: &[(Cond, Vec<usize>)]) -> Option<bool> {
        let is_shown = |product: &[Atom]| !product.is_empty() && !product.iter().any(|atom| atom.is_primed);
        // All the sets must have the same dimensions, so a first round only gathers those.
        let mut shown: Vec<Vec<Atom>> = Vec::new();
        let mut sets = Vec::new();
        for is_gathering in [true, false] {
            for (cond, own_loops) in
                [(domain, &Vec::new())].into_iter().chain(ways.iter().map(|(cond, loops)| (cond, loops)))
            {
                let prime = |atom| self.primed_in(atom, own_loops);
                let mut system = System::new(self.symbols, &prime);
                for product in &shown {
                    system.unknown(product);
                }
                let formula = system.formula(cond);
                if is_gathering {
                    shown = system.unknowns.into_iter().filter(|product| is_shown(product)).collect();
                } else {
                    sets.push(self.solver.projection(&system, formula, &is_shown)?);
                }
            }
        }
        let mut sets = sets.into_iter();
        let all = sets.next()?;
        let exposed = sets.try_fold(all, |exposed, covered| exposed.subtract(&covered).ok())?;
        exposed.is_empty().ok()
    }

    fn primed_in(&self, atom: Atom, loops: &[usize]) -> Atom {
        atom.primed(loops.iter().any(|number| self.symbols.get(atom).loops.contains(number)))
    }

    /// For each way, the loops in which the definition's iteration is its own, and what makes it the earlier one.
    fn ways_to_precede(&self, definition: &Definition, at: usize) -> Vec<(Vec<usize>, Cond)> {
        let (own, other) =
            (self.symbols.loops_around(definition.scope), self.symbols.loops_around(self.access(at).scope));
        let common = own.iter().zip(&other).take_while(|(a, b)| a == b).count();
        let earlier = (0..common).filter(|&depth| own[depth] > self.focus).map(|depth| {
            let counter = self.symbols.loops[own[depth]].counter;
            (own[depth..].to_vec(), Cond::less(&counter.primed(true).into(), &counter.into()))
        });
        earlier.chain((definition.before <= at).then(|| (own[common..].to_vec(), Cond::TRUE))).collect()
    }

    /// That an instance of the definition holds `size` bytes at `offset`, if that can be said exactly.
    fn instance(&self, definition: &Definition, offset: &Poly, size: i128, own_loops: &[usize]) -> Option<Cond> {
        let prime = |atom| self.primed_in(atom, own_loops);
        let domain = self.symbols.domain(definition.scope);
        let is_exact = |value: &Poly| {
            let is_linear = |value: &Poly| {
                value
                    .terms()
                    .all(|(product, _)| product.len() == 1 || product.iter().all(|&atom| !prime(atom).is_primed))
            };
            is_linear(value)
                && self.symbols.reachable(value).into_iter().filter(|&atom| prime(atom).is_primed).all(|atom| {
                    let symbol = self.symbols.get(atom);
                    matches!(symbol.meaning, Meaning::Counter(_))
                        || (symbol.is_derived() && symbol.parts().into_iter().all(is_linear))
                })
        };
        let are_counted = own_loops
            .iter()
            .map(|&number| &self.symbols.loops[number])
            .all(|shape| shape.is_dense() && shape.end.is_some());
        (are_counted && domain.polys().into_iter().chain([&definition.offset]).all(is_exact)).then(|| {
            let holds = Cond::between(0, &(offset - &definition.offset.rename(&prime)), definition.size - size);
            Cond::all([domain.rename(&prime), holds])
        })
    }
}
