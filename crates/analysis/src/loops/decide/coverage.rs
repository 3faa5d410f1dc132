//! Whether an iteration writes an array before it reads it, and the guards on sizes under which it does.
//!
//! In `for (j = 0; j < n; j++) w[j] = ...; for (j = lo; j < hi; j++) ... = w[j + 1];` the reads that no store precedes
//! exist only if `lo < -1` or `hi >= n`. The guard rules those sizes out.

use hotloop_ir::Expr;
use hotloop_isl::{Constraint, Set};

use super::cover::{Exposure, Gap};
use super::guards::LONG_INNER;
use super::{Decision, Trust};
use crate::loops::symbolic::{Atom, Cond, Poly};

/// How many conditions one array may take, before those that follow from others are dropped.
const MOST_CONDITIONS: usize = 64;
/// How often one read is asked about again, with the conditions that it has led to.
const MOST_ROUNDS: usize = 8;

pub enum Coverage {
    /// Each read is covered, where the conditions hold before the region.
    Proved(Sizes),
    /// Some read gets a value from before its iteration, at the sizes that matter.
    Broken,
    /// The subscripts or the loops are too irregular to tell.
    Unknown,
}

#[derive(Default)]
pub struct Sizes {
    conds: Vec<Cond>,
    /// The tests that make those safe to evaluate.
    premises: Vec<Expr>,
}

impl Sizes {
    pub fn is_unconditional(&self) -> bool {
        self.conds.is_empty()
    }
}

fn is_convex(cond: &Cond) -> bool {
    matches!(cond, Cond::NonNegative(_))
}

impl Decision<'_, '_, '_> {
    pub fn is_written_first(&self, accesses: &[usize]) -> bool {
        matches!(self.coverage(accesses, false), Coverage::Proved(_))
    }

    /// Whether guards may stand in for the proof that the data of `write` is scratch space. Data that moves with the
    /// counter is better kept apart by its subscripts.
    pub fn may_guard_coverage(&self, write: usize) -> bool {
        let moves = self.symbols.reachable(&self.access(write).offset).contains(&self.symbols.loops[0].counter);
        self.is_root() && self.trust == Trust::Nothing && !moves
    }

    /// `accesses` are in order and have one base.
    pub fn coverage(&self, accesses: &[usize], may_guard: bool) -> Coverage {
        // A function that names a variable itself would not see the copy.
        let is_by_name = |at: &usize| {
            let access = self.access(*at);
            !access.is_write && access.place.is_none() && access.pointer.is_none()
        };
        if accesses.iter().any(is_by_name) {
            return Coverage::Broken;
        }
        let (reads, definitions) = self.first_uses(accesses);
        let (mut sizes, mut is_unknown) = (Sizes::default(), false);
        for at in reads {
            for round in 0.. {
                let given = Cond::all(sizes.conds.iter().filter(|cond| is_convex(cond)).cloned());
                let (exposure, is_exact) = match self.gap(&definitions, at, &given) {
                    None => break,
                    Some(Gap::Partial { exposure, is_exact }) if may_guard => (Some(exposure), is_exact),
                    Some(Gap::Unknown) if may_guard => (None, false),
                    Some(_) => return Coverage::Broken,
                };
                let is_modest = round < MOST_ROUNDS && sizes.conds.len() < MOST_CONDITIONS && is_exact;
                match exposure.filter(|_| is_modest).and_then(|it| self.rule_out(&it, at, &mut sizes)) {
                    // A record is asked about member by member, and this was only the first with a gap.
                    Some(true) => continue,
                    Some(false) if definitions.iter().all(|it| it.size >= self.access(at).size) => break,
                    None if is_exact => return Coverage::Broken,
                    _ => is_unknown = true,
                }
                break;
            }
        }
        if is_unknown { Coverage::Unknown } else { Coverage::Proved(sizes) }
    }

    /// Adds conditions under which nothing is exposed. Returns whether they are all convex.
    fn rule_out(&self, exposure: &Exposure, at: usize, sizes: &mut Sizes) -> Option<bool> {
        let symbols = self.symbols;
        let is_parameter = |&atom: &Atom| !symbols.varies(atom, 0) && symbols.is_expressible(atom);
        let is_kept = |product: &&Vec<Atom>| product.iter().all(is_parameter);
        let parameters: Vec<_> = exposure.dimensions.iter().filter(is_kept).collect();
        let hidden = exposure.dimensions.iter().enumerate().rev().filter(|(_, product)| !is_kept(product));
        let hidden: Vec<usize> = hidden.map(|(number, _)| number).collect();
        let [harmful, possible] = [&exposure.exposed, &exposure.all].map(|set| -> Option<Set> {
            hidden.iter().try_fold(set.project_out(0..0).ok()?, |set, &at| set.project_out(at..at + 1).ok())
        });
        let harmful = harmful?.remove_divs().ok()?.coalesce().ok()?.gist(&possible?).ok()?.remove_divs().ok()?;
        let sides = |constraint: &Constraint| {
            let terms = parameters.iter().zip(&constraint.coefficients).map(|(&product, &c)| (product.clone(), c));
            let value = Poly::from_terms(terms).plus(constraint.constant);
            let other = constraint.is_equality.then(|| Cond::less(&0.into(), &value));
            [Cond::less(&value, &0.into())].into_iter().chain(other)
        };
        let mut are_convex = true;
        for piece in harmful.pieces().ok()? {
            let escapes: Vec<Cond> = piece.iter().flat_map(sides).collect();
            let cond = self.likely_escapes(&escapes, &sizes.conds)?;
            let premises = self.as_tests(&self.walk(&cond.polys(), self.access(at).scope, Default::default())?)?;
            symbols.test(&cond).filter(|_| cond.polys().into_iter().all(Poly::is_modest))?;
            are_convex &= is_convex(&cond);
            sizes.premises.extend(premises);
            if !sizes.conds.contains(&cond) {
                sizes.conds.push(cond);
            }
        }
        Some(are_convex)
    }

    /// Any of those `escapes` that long loops allow, and if possible with no negative size.
    fn likely_escapes(&self, escapes: &[Cond], known: &[Cond]) -> Option<Cond> {
        let symbols = self.symbols;
        let ends = symbols.loops.iter().filter_map(|shape| shape.end.as_ref()).filter(|end| symbols.is_fixed(end, 0));
        let long = ends.map(|end| Cond::at_most(&LONG_INNER.min(symbols.interval(end).1).into(), end));
        let usual = Cond::all(long.chain(known.iter().filter(|cond| is_convex(cond)).cloned()));
        let atoms = escapes.iter().flat_map(Cond::atoms).chain(usual.atoms());
        let natural = Cond::all(atoms.map(|atom| Cond::non_negative(&atom.into())).chain([usual.clone()]));
        [natural, usual].into_iter().find_map(|context| {
            let is_viable = |escape: &&Cond| {
                self.solver.grant();
                self.is_possible(&Cond::all([(*escape).clone(), context.clone()])) == Some(true)
            };
            Some(Cond::any(escapes.iter().filter(is_viable).cloned())).filter(|cond| *cond != Cond::FALSE)
        })
    }

    /// Makes guards of the conditions, but for those that follow from the others.
    pub fn guard_sizes(&mut self, sizes: Sizes) {
        let mut conds = sizes.conds;
        for at in (0..conds.len()).rev() {
            let others = conds.iter().enumerate().filter(|(other, _)| *other != at).map(|(_, cond)| cond);
            let others = others.chain(&self.found.sizes).filter(|cond| is_convex(cond)).cloned();
            self.solver.grant();
            if self.refutes(&Cond::all(others.chain([conds[at].negated()]))) {
                conds.remove(at);
            }
        }
        let tests: Vec<_> = conds.iter().map(|cond| self.symbols.test(cond).unwrap_or(Expr::truth(false))).collect();
        sizes.premises.into_iter().chain(tests).for_each(|test| self.add_test(test));
        self.found.sizes.extend(conds);
    }
}
