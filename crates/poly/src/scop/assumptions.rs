//! Chooses the sizes for which the nest is rewritten. For all others the user's loop runs.

use hotloop_ir::LoopId;
use hotloop_isl::Set;

use super::scan::Needs;
use super::{LARGEST_PARAM, Scop};
use crate::Refusal;
use crate::index::{Atom, Condition, Index, param};
use crate::notation::{Sets, extremes};

/// Values to try for a size that is not known, in order.
const LIKELY_SIZES: [i128; 7] = [1000, 100, 2000, 16, 3, 1, 0];
const GUESSED_EXTENT: f64 = 1000.0;

fn known_values(scop: &Scop) -> Condition {
    let known = scop.params.iter().enumerate().filter_map(|(number, it)| Some(param(number).equals(it.value?)));
    Condition::all(known)
}

/// Assumes what `needs` asks for, that `strides` are positive, and that sizes are large enough for every loop to run.
pub fn assume(sets: &Sets, scop: &mut Scop, needs: &Needs, strides: &[Atom]) -> Result<(), Refusal> {
    let limits =
        (0..scop.params.len()).map(|it| param(it).at_most(LARGEST_PARAM).and(param(it).at_least(-LARGEST_PARAM)));
    let possible = sets.params(&scop.context().and(Condition::all(limits)))?;
    let mut required =
        vec![sets.params(&Condition::all(strides.iter().map(|it| Index::from(it.clone()).at_least(1))))?];
    for points in &needs.reached {
        required.push(sets.points(points.dims, &points.condition)?.params()?);
    }
    for points in &needs.avoided {
        let bad = sets.points(points.dims, &points.condition)?.params()?.intersect(&possible)?;
        if !bad.is_empty()? {
            required.push(possible.subtract(&bad.remove_divs()?)?);
        }
    }
    let mut likely = possible.intersect(&sets.params(&known_values(scop))?)?;
    likely = required.iter().try_fold(likely, |likely, each| likely.intersect(each)?.coalesce())?;
    if likely.is_empty()? {
        return Err(Refusal::NotAffine("a subscript leaves its row, or its arithmetic wraps round".into()));
    }

    let mut assumptions = Vec::new();
    let mut narrow = |condition: &Condition| -> Result<bool, Refusal> {
        let narrower = likely.intersect(&sets.params(condition)?)?;
        let is_possible = !narrower.is_empty()?;
        if is_possible {
            likely = narrower;
        }
        Ok(is_possible)
    };
    for statement in scop.statements.iter().filter(|statement| !statement.is_conditional) {
        let runs = sets.points(statement.depth(), &statement.domain)?.params()?.coalesce()?;
        if let [piece] = &sets.pieces(&runs)?[..] {
            for condition in piece.iter().filter(|condition| holds_for_large_sizes(condition)) {
                assumptions.extend(narrow(condition)?.then(|| condition.clone()));
            }
        }
    }
    for number in 0..scop.params.len() {
        for size in LIKELY_SIZES {
            if narrow(&param(number).equals(size))? {
                break;
            }
        }
    }
    let reached = 1 + needs.reached.len();
    for (number, each) in required.iter().enumerate() {
        // What makes an evaluation safe must not lean on the tests that come after it.
        let given = if number < reached {
            possible.clone()
        } else {
            possible.intersect(&sets.params(&Condition::all(assumptions.clone()))?)?
        };
        assumptions.extend(convex_part(sets, each, &given, &mut likely)?);
    }
    scop.assumptions = without_redundancy(sets, assumptions, &scop.context())?;
    Ok(())
}

fn holds_for_large_sizes(condition: &Condition) -> bool {
    matches!(condition, Condition::NotNegative(value) if value.terms().all(|(_, factor)| factor > 0))
}

/// Constraints that imply `set` where `given` holds, and that some of `likely` meets. That is narrowed to them.
fn convex_part<'c>(
    sets: &'c Sets,
    set: &Set<'c>,
    given: &Set<'c>,
    likely: &mut Set<'c>,
) -> Result<Vec<Condition>, Refusal> {
    for piece in sets.pieces(&set.intersect(given)?.coalesce()?.gist(given)?)? {
        let part = sets.params(&Condition::all(piece.clone()))?;
        let narrower = likely.intersect(&part)?;
        if !narrower.is_empty()? && part.intersect(given)?.is_subset(set)? {
            *likely = narrower;
            return Ok(piece);
        }
    }
    Err(Refusal::TooComplex)
}

pub fn last_param(condition: &Condition, params: usize) -> Option<usize> {
    (0..params).rev().find(|&number| condition.mentions(&|atom| *atom == Atom::Param(number)))
}

/// Sorted by their last parameter, without those that the ones tested as early imply.
fn without_redundancy(sets: &Sets, mut all: Vec<Condition>, given: &Condition) -> Result<Vec<Condition>, Refusal> {
    let stage = |condition: &Condition| last_param(condition, sets.param_count());
    all.sort_by_key(stage);
    all.dedup();
    for at in (0..all.len()).rev() {
        let own = all.remove(at);
        let others = Condition::all(all.iter().filter(|other| stage(other) <= stage(&own)).cloned());
        if !sets.params(&Condition::all([given.clone(), others, own.negated()]))?.is_empty()? {
            all.insert(at, own);
        }
    }
    Ok(all)
}

/// Drops the statements that never run, and works out the bounds and likely extents of the others.
pub fn measure(sets: &Sets, scop: &mut Scop, trips: &dyn Fn(LoopId) -> Option<f64>) -> Result<(), Refusal> {
    let (given, context) = (scop.context(), sets.params(&scop.context())?);
    let values: Vec<_> = scop.params.iter().map(|it| it.value).collect();
    let known = |atom: &Atom| if let Atom::Param(number) = atom { values[*number].map(Index::from) } else { None };
    for mut statement in std::mem::take(&mut scop.statements) {
        let points = sets.points(statement.depth(), &statement.domain.and(given.clone()))?;
        if points.is_empty()? {
            continue;
        }
        for (depth, dimension) in statement.loops.iter_mut().enumerate() {
            let [least, greatest] = extremes(&points, depth, &context)?;
            let span = (&greatest - &least + 1).substitute(&known).as_constant().map(|span| span as f64);
            dimension.extent = dimension.site.and_then(trips).or(span).unwrap_or(GUESSED_EXTENT).max(1.0);
            statement.bounds.push([least, greatest]);
        }
        scop.statements.push(statement);
    }
    if scop.statements.is_empty() { Err(Refusal::NotAffine("it does nothing".into())) } else { Ok(()) }
}
