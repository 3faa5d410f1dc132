//! Checks a schedule against the dependences, and trusts nothing that its planner worked out.

use std::cmp::Ordering;

use crate::Refusal;
use crate::dependences::{Dependence, Link, Pairs};
use crate::index::{Condition, Index, dim};
use crate::notation::Sets;
use crate::scop::Scop;
use crate::tree::{Kind, Piece, Tree};

/// A piece, with the loops around it, each by its address.
struct Placed<'t> {
    piece: &'t Piece,
    loops: Vec<(*const Tree, Kind)>,
}

/// The loops around both of two pieces, with how much later each runs the second of a pair of instances.
#[derive(Clone, PartialEq)]
struct Meeting {
    shared: Vec<Kind>,
    distances: Vec<Index>,
}

impl Meeting {
    fn of(pairs: &Pairs, first: &Placed, second: &Placed) -> Meeting {
        let shared: Vec<Kind> =
            first.loops.iter().zip(&second.loops).take_while(|(a, b)| a == b).map(|(a, _)| a.1).collect();
        let distances = (0..shared.len()).map(|at| pairs.distance(&first.piece.rows[at], &second.piece.rows[at]));
        Meeting { distances: distances.collect(), shared }
    }
}

/// Returns whether the schedule reorders a sum of floats.
pub fn check(sets: &Sets, scop: &Scop, dependences: &[Dependence], tree: &Tree) -> Result<bool, Refusal> {
    let mut placed = Vec::new();
    place(tree, &mut Vec::new(), &mut placed)?;
    (0..scop.statements.len()).try_for_each(|statement| runs_once(sets, scop, statement, &placed))?;
    let mut check = Check { sets, scop, rounds: false };
    for dependence in dependences {
        let of = |statement| placed.iter().enumerate().filter(move |(_, each)| each.piece.statement == statement);
        // Many pairs of pieces meet in the same loops, where the dependence may be kept whatever their parts are.
        let mut wholes: Vec<(Meeting, bool)> = Vec::new();
        for (earlier, first) in of(dependence.from) {
            let Some(from_first) = dependence.pairs.meeting(&first.piece.part)? else { continue };
            for (later, second) in of(dependence.to) {
                let meeting = Meeting::of(&dependence.pairs, first, second);
                if earlier < later && !wholes.iter().any(|(known, _)| *known == meeting) {
                    let is_kept =
                        check.keeps(dependence.pairs.clone(), Link::Order, [first, second], Ordering::Less).is_ok();
                    wholes.push((meeting.clone(), is_kept));
                }
                if (earlier >= later || !wholes.contains(&(meeting, true)))
                    && let Some(pairs) = from_first.between(&Condition::ALWAYS, &second.piece.part)?
                {
                    check.keeps(pairs, dependence.link, [first, second], earlier.cmp(&later))?;
                }
            }
        }
    }
    Ok(check.rounds)
}

fn demand(holds: bool) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal::Illegal) }
}

fn place<'t>(tree: &'t Tree, loops: &mut Vec<(*const Tree, Kind)>, all: &mut Vec<Placed<'t>>) -> Result<(), Refusal> {
    match tree {
        Tree::Loop(kind, body) => {
            demand(match kind {
                Kind::Vector => body.is_straight(),
                Kind::Jam(_) => {
                    matches!(&**body, Tree::Loop(Kind::Serial | Kind::Vector, inner) if inner.is_straight())
                }
                Kind::Serial | Kind::Threads { .. } => true,
            })?;
            loops.push((tree, *kind));
            place(body, loops, all)?;
            loops.pop();
            Ok(())
        }
        Tree::Sequence(parts) => parts.iter().try_for_each(|part| place(part, loops, all)),
        Tree::Leaf(piece) => {
            all.push(Placed { piece, loops: loops.clone() });
            demand(piece.rows.len() == loops.len())
        }
    }
}

/// The pieces of a statement hold each of its instances once.
fn runs_once(sets: &Sets, scop: &Scop, number: usize, placed: &[Placed]) -> Result<(), Refusal> {
    let statement = &scop.statements[number];
    let mut left = sets.points(statement.depth(), &scop.context().and(statement.domain.clone()))?;
    let all = left.clone();
    for Placed { piece, .. } in placed.iter().filter(|each| each.piece.statement == number) {
        let own = all.intersect(&sets.points(statement.depth(), &piece.part)?)?;
        demand(own.is_subset(&left)?)?;
        left = left.subtract(&own)?.coalesce()?;
    }
    demand(left.is_empty()?)
}

struct Check<'a> {
    sets: &'a Sets,
    scop: &'a Scop<'a>,
    rounds: bool,
}

impl Check<'_> {
    /// Two instances may swap only if both accumulate.
    fn swap(&mut self, link: Link) -> Result<(), Refusal> {
        let Link::Accumulation { rounds } = link else { return Err(Refusal::Illegal) };
        self.rounds |= rounds;
        Ok(())
    }

    fn keeps(
        &mut self,
        mut pairs: Pairs,
        link: Link,
        [first, second]: [&Placed; 2],
        order: Ordering,
    ) -> Result<(), Refusal> {
        let Meeting { shared, distances } = Meeting::of(&pairs, first, second);
        for (depth, kind) in shared.iter().enumerate() {
            // The loop inside a jammed one sees the pairs of all its iterations.
            let seen = if matches!(kind, Kind::Jam(_)) { depth..depth + 2 } else { depth..depth + 1 };
            for at in seen {
                let differs = distances[at].equals(0).negated();
                match shared[at] {
                    Kind::Threads { .. } => demand(!pairs.any(&differs)?)?,
                    Kind::Vector if pairs.any(&differs)? => {
                        self.swap(link)?;
                        demand(self.has_fixed_target(first.piece)? && self.has_fixed_target(second.piece)?)?;
                    }
                    Kind::Serial | Kind::Jam(_) if pairs.any(&distances[at].below(0))? => self.swap(link)?,
                    _ => {}
                }
            }
            let Some(rest) = pairs.meeting(&distances[depth].equals(0))? else { return Ok(()) };
            pairs = rest;
        }
        match (order, &first.piece.product) {
            (Ordering::Less, _) => Ok(()),
            (Ordering::Greater, _) | (_, None) => self.swap(link),
            // A product reads its operands ahead, and runs the updates of each element in their order.
            (_, Some(product)) => {
                let depth = self.scop.statements[first.piece.statement].depth();
                let others = (0..depth).filter(|at| !product.axes.depth.contains(at));
                let same = Condition::all(others.map(|at| pairs.distance(&dim(at), &dim(at)).equals(0)));
                demand(link != Link::Order && !pairs.any(&same.negated())?)
            }
        }
    }

    /// The piece writes one element throughout each run of its innermost loop.
    fn has_fixed_target(&self, piece: &Piece) -> Result<bool, Refusal> {
        let statement = &self.scop.statements[piece.statement];
        let other: Vec<Index> = (statement.depth()..2 * statement.depth()).map(dim).collect();
        let same = |values: &[Index]| Condition::all(values.iter().map(|value| value.equals(value.at(&other))));
        let written = statement.accesses.iter().filter(|access| access.is_write);
        let subscripts: Vec<Index> = written.flat_map(|access| access.subscripts.clone().unwrap_or_default()).collect();
        let own = statement.domain.and(piece.part.clone());
        let moves = [own.at(&other), own, same(&piece.rows[..piece.rows.len() - 1]), same(&subscripts).negated()];
        Ok(!self.sets.is_possible(2 * statement.depth(), &Condition::all(moves))?)
    }
}

#[cfg(test)]
mod tests;
