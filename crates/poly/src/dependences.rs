//! Every pair of instances that touch one element, at least one of them to write it.

use hotloop_isl::Set;

use crate::Refusal;
use crate::index::{Condition, Index, dim};
use crate::notation::Sets;
use crate::scop::{Access, Scop, Statement};

/// Why one instance comes before another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Order,
    /// Both assign the element, and use it in no other way than as the target.
    Update,
    /// Both accumulate into the element in one way, so that they may swap if they don't run at once.
    Accumulation {
        rounds: bool,
    },
}

/// The coordinates of each pair are those of the earlier instance, then those of the later.
#[derive(Clone)]
pub struct Dependence<'c> {
    pub from: usize,
    pub to: usize,
    pub link: Link,
    pub pairs: Pairs<'c>,
}

#[derive(Clone)]
pub struct Pairs<'c> {
    sets: &'c Sets,
    set: Set<'c>,
    depths: [usize; 2],
}

fn later_point(depths: [usize; 2]) -> Vec<Index> {
    (depths[0]..depths[0] + depths[1]).map(dim).collect()
}

impl<'c> Pairs<'c> {
    /// The coordinates of the later instance.
    pub fn later(&self) -> Vec<Index> {
        later_point(self.depths)
    }

    /// How much `second`, at the later instance, exceeds `first` at the earlier.
    pub fn distance(&self, first: &Index, second: &Index) -> Index {
        second.at(&self.later()) - first
    }

    /// `None` if no pair meets `condition`.
    pub fn meeting(&self, condition: &Condition) -> Result<Option<Pairs<'c>>, Refusal> {
        if [Condition::ALWAYS, Condition::NEVER].contains(condition) {
            return Ok((*condition == Condition::ALWAYS).then(|| self.clone()));
        }
        let set = self.set.intersect(&self.sets.flat(self.depths[0] + self.depths[1], condition)?)?;
        Ok((!set.is_empty()?).then_some(Pairs { set, ..*self }))
    }

    pub fn any(&self, condition: &Condition) -> Result<bool, Refusal> {
        Ok(self.meeting(condition)?.is_some())
    }

    /// Those whose earlier instance meets `first`, and whose later one meets `second`.
    pub fn between(&self, first: &Condition, second: &Condition) -> Result<Option<Pairs<'c>>, Refusal> {
        self.meeting(&first.and(second.at(&self.later())))
    }
}

pub fn dependences<'c>(sets: &'c Sets, scop: &Scop) -> Result<Vec<Dependence<'c>>, Refusal> {
    let mut found = Vec::new();
    for (from, first) in scop.statements.iter().enumerate() {
        for (to, second) in scop.statements.iter().enumerate() {
            let depths = [first.depth(), second.depth()];
            let (later, dims) = (later_point(depths), depths[0] + depths[1]);
            let conflicts = conflicts(first, second, &later);
            if conflicts.is_empty() {
                continue;
            }
            let order = precedes(first.shared_loops(second), from < to, &later);
            let ordered = Condition::all([scop.context(), first.domain.clone(), second.domain.at(&later), order]);
            let ordered = sets.flat(dims, &ordered)?;
            for (link, conflicts) in conflicts {
                let set = ordered.intersect(&sets.flat(dims, &Condition::any(conflicts))?)?.coalesce()?;
                if !set.is_empty()? {
                    found.push(Dependence { from, to, link, pairs: Pairs { sets, set, depths } });
                }
            }
        }
    }
    Ok(found)
}

/// The user's order of two instances that share some loops.
fn precedes(shared: usize, is_first_in_text: bool, later: &[Index]) -> Condition {
    (0..shared).rev().fold(is_first_in_text.into(), |inner, depth| {
        Condition::any([dim(depth).below(&later[depth]), dim(depth).equals(&later[depth]).and(inner)])
    })
}

fn conflicts(first: &Statement, second: &Statement, later: &[Index]) -> Vec<(Link, Vec<Condition>)> {
    let mut found: Vec<(Link, Vec<Condition>)> = Vec::new();
    for a in &first.accesses {
        for b in second.accesses.iter().filter(|b| a.array == b.array && (a.is_write || b.is_write)) {
            let subscripts = a.subscripts.iter().flatten().zip(b.subscripts.iter().flatten());
            let same = subscripts.map(|(a, b)| a.equals(b.at(later)));
            let conflict = Condition::all(same.chain([a.when.clone(), b.when.at(later)]));
            let link = link((first, a), (second, b));
            match found.iter_mut().find(|(known, _)| *known == link) {
                Some((_, conflicts)) => conflicts.push(conflict),
                None => found.push((link, vec![conflict])),
            }
        }
    }
    found
}

fn link((first, a): (&Statement, &Access), (second, b): (&Statement, &Access)) -> Link {
    if !first.is_target(a) || !second.is_target(b) {
        Link::Order
    } else if first.accumulation.is_some() && first.accumulation == second.accumulation {
        Link::Accumulation { rounds: a.place.ty.is_float() }
    } else {
        Link::Update
    }
}
