//! Whether an iteration has written what it reads.

use std::collections::HashMap;

use hotloop_isl::Set;

use super::Decision;
use crate::loops::symbolic::{Atom, Cond, Meaning, Poly, ScopeId, System};
use crate::loops::trace::{Access, Definition};

/// More stores than this to the bytes of one read are not worth isl's time.
const MAX_DEFINITIONS: usize = 48;

/// A record that is read whole may have been written in this many parts.
const MAX_PIECES: i128 = 16;

/// That an instance of a definition comes first and holds what is read, with the loops in which it is its own.
pub type Way = (Cond, Vec<usize>);

/// The instances of a read that no definition is known to precede.
pub struct Exposure<'s> {
    pub exposed: Set<'s>,
    /// All its instances.
    pub all: Set<'s>,
    /// The product of atoms that each dimension stands for.
    pub dimensions: Vec<Vec<Atom>>,
}

/// Why a read is not known to be covered.
pub enum Gap<'s> {
    /// No store comes before it.
    Total,
    /// `is_exact` if the subscripts and loops involved are all affine.
    Partial {
        exposure: Exposure<'s>,
        is_exact: bool,
    },
    Unknown,
}

/// Neighbours in one scope and on one side of access `at` as one definition, such as a block that is filled entry by entry.
fn joined(mut definitions: Vec<&Definition>, at: usize) -> Vec<Definition> {
    definitions.sort_by_key(|it| it.offset.constant_term());
    let mut runs: Vec<Definition> = Vec::new();
    for next in definitions {
        let mut alike =
            runs.iter_mut().filter(|run| run.scope == next.scope && (run.before <= at) == (next.before <= at));
        let found = alike
            .find_map(|run| Some(((&next.offset - &run.offset).as_constant().filter(|gap| *gap <= run.size)?, run)));
        match found {
            Some((gap, run)) => {
                run.size = run.size.max(gap + next.size);
                run.cells.retain(|cell| next.cells.contains(cell));
            }
            None => runs.push(next.clone()),
        }
    }
    runs
}

impl<'d> Decision<'d, '_, '_> {
    /// Whether the same iteration has surely written all of access `at` before, by definitions that pass `counts`.
    pub fn is_covered(&self, at: usize, counts: &dyn Fn(&Definition) -> bool) -> bool {
        let definitions: Vec<_> = self.definitions_of(self.access(at).base).filter(|it| counts(it)).collect();
        self.gap(&definitions, at, &Cond::TRUE).is_none()
    }

    fn definitions_of(&self, base: Atom) -> impl Iterator<Item = &'d Definition> {
        let is_own = move |it: &&Definition| it.base == base && self.symbols.encloses(self.pass.scope, it.scope);
        self.trace.definitions.iter().filter(is_own)
    }

    /// The reads among `accesses`, which are in order and have one base, and the definitions that must cover them. What
    /// repeats an earlier read is left out, since it is covered if that is, and so is an update, which covers nothing new.
    pub fn first_uses(&self, accesses: &[usize]) -> (Vec<usize>, Vec<&'d Definition>) {
        type Seen<'k> = HashMap<(&'k Poly, i128), Vec<(ScopeId, usize)>>;
        let is_repeat = |seen: &Seen, key, scope, at: usize| {
            let is_before = |&(outer, earlier): &(ScopeId, usize)| earlier < at && self.symbols.encloses(outer, scope);
            seen.get(&key).is_some_and(|all| all.iter().any(is_before))
        };
        let (mut seen, mut reads, mut definitions) = (Seen::new(), Vec::new(), Vec::new());
        for (at, read) in accesses.iter().map(|&at| (at, self.access(at))).filter(|(_, it)| !it.is_write) {
            if !is_repeat(&seen, (&read.offset, read.size), read.scope, at) {
                seen.entry((&read.offset, read.size)).or_default().push((read.scope, at));
                reads.push(at);
            }
        }
        for definition in accesses.first().into_iter().flat_map(|&at| self.definitions_of(self.access(at).base)) {
            let key = (&definition.offset, definition.size);
            if !is_repeat(&seen, key, definition.scope, definition.before) {
                seen.entry(key).or_default().push((definition.scope, definition.before));
                definitions.push(definition);
            }
        }
        (reads, definitions)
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

    /// `None` if the definitions together hold each byte of each instance of the access, where `given` holds.
    pub fn gap(&self, definitions: &[&Definition], at: usize, given: &Cond) -> Option<Gap<'d>> {
        let access = self.access(at);
        if definitions.iter().any(|definition| self.dominates(definition, at)) {
            return None;
        }
        let overlaps = |it: &Definition, part| !self.trace.never_overlap((&it.offset, it.size), part);
        let near: Vec<_> =
            definitions.iter().copied().filter(|it| overlaps(it, (&access.offset, access.size))).collect();
        let smallest = near.iter().map(|it| it.size.min(access.size)).min();
        let near = joined(near, at);
        let Some(piece) = smallest else { return Some(Gap::Total) };
        let is_preceded = near.iter().any(|it| it.before <= at);
        let unknown = || if is_preceded { Gap::Unknown } else { Gap::Total };
        if piece < 1 || access.size % piece != 0 || access.size / piece > MAX_PIECES {
            return Some(unknown());
        }
        let domain = Cond::all([self.domain(access), given.clone()]);
        for number in 0..access.size / piece {
            let offset = access.offset.plus(number * piece);
            let sources: Vec<_> =
                near.iter().filter(|it| !self.trace.never_overlap((&it.offset, it.size), (&offset, piece))).collect();
            if sources.len() > MAX_DEFINITIONS {
                return Some(unknown());
            }
            let (mut ways, mut is_exact) = (Vec::new(), self.is_affine(&offset));
            for definition in sources {
                for (own_loops, order) in self.ways_to_precede(definition, at) {
                    let holds = self.instance(definition, access, &offset, piece, &own_loops);
                    is_exact &= holds.is_some();
                    ways.extend(holds.map(|holds| (Cond::all([holds, order]), own_loops)));
                }
            }
            if ways.is_empty() {
                return Some(if is_exact { Gap::Total } else { unknown() });
            }
            // The members of a record or a short row mostly ask the same question.
            let question = (domain.clone(), ways);
            if !self.covered.borrow().contains(&question) {
                self.solver.grant();
                let Some(exposure) = self.exposure(&question.0, &question.1) else { return Some(unknown()) };
                if exposure.exposed.is_empty() != Ok(true) {
                    is_exact &= domain.polys().into_iter().all(|value| self.is_affine(value));
                    return Some(Gap::Partial { exposure, is_exact: is_exact || !is_preceded });
                }
                self.covered.borrow_mut().insert(question);
            }
        }
        None
    }

    /// Whether it is linear in the counters, and has nothing else that varies.
    fn is_affine(&self, value: &Poly) -> bool {
        let is_plain = |value: &Poly| {
            value
                .terms()
                .all(|(product, _)| product.len() == 1 || !product.iter().any(|&it| self.symbols.varies(it, 0)))
        };
        is_plain(value)
            && self.symbols.reachable(value).into_iter().filter(|&atom| self.symbols.varies(atom, 0)).all(|atom| {
                let symbol = self.symbols.get(atom);
                matches!(symbol.meaning, Meaning::Counter(_))
                    || (symbol.is_derived() && symbol.parts().into_iter().all(is_plain))
            })
    }

    /// Where `domain` holds, and none of `ways` does for any values of its primed atoms.
    fn exposure(&self, domain: &Cond, ways: &[Way]) -> Option<Exposure<'d>> {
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
        let first = all.subtract(&sets.next()?).ok()?;
        let exposed = sets.try_fold(first, |exposed, covered| exposed.subtract(&covered).ok())?;
        Some(Exposure { exposed, all, dimensions: shown })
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
    fn instance(
        &self,
        definition: &Definition,
        read: &Access,
        offset: &Poly,
        size: i128,
        own_loops: &[usize],
    ) -> Option<Cond> {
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
            // To ask for the same row too spares isl the divisions that would take the offset apart.
            let same_rows = definition.cells.iter().filter(|(start, _)| is_exact(start)).filter_map(|(start, size)| {
                let (own, _) = read.cells.iter().find(|cell| cell.1 == *size)?;
                Some(Cond::between(0, &(own - &start.rename(&prime)), 0))
            });
            Cond::all([domain.rename(&prime), holds].into_iter().chain(same_rows))
        })
    }
}
