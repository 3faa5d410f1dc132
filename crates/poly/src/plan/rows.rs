//! Finds a loop for a group: one coordinate of each item, in whose order no dependence runs backward.

use std::collections::HashMap;

use super::group::{Group, Row};
use crate::Refusal;
use crate::index::dim;
use crate::scop::Scop;

/// Groups of many statements could take exponential time.
const MOST_TRIES: usize = 300;

pub struct Search<'a, 'c> {
    scop: &'a Scop<'a>,
    group: &'a Group<'c>,
    must_be_parallel: bool,
    /// By the edge and the coordinates at its ends.
    known: HashMap<[usize; 3], bool>,
    tries: usize,
}

pub fn as_row(dims: &[usize]) -> Row {
    dims.iter().copied().map(dim).collect()
}

impl<'a, 'c> Search<'a, 'c> {
    pub fn new(scop: &'a Scop, group: &'a Group<'c>, must_be_parallel: bool) -> Self {
        Search { scop, group, must_be_parallel, known: HashMap::new(), tries: 0 }
    }

    /// A coordinate for each item, which for `seed` is `own`, and which none of `taken` has for that item.
    pub fn find(&mut self, seed: usize, own: usize, taken: &[Vec<usize>]) -> Result<Option<Vec<usize>>, Refusal> {
        let id = |item: usize, at: usize| self.scop.statements[self.group.items[item].piece.statement].loops[at].id;
        let options = |item: usize| {
            let mut free = if item == seed { vec![own] } else { self.group.items[item].free.clone() };
            free.retain(|&at| taken.iter().all(|row| row[item] != at));
            free.sort_by_key(|&at| (id(item, at) != id(seed, own), at != own));
            (item, free)
        };
        let mut options: Vec<_> = (0..self.group.items.len()).map(options).collect();
        options.sort_by_key(|(_, free)| free.len());
        let mut chosen = vec![None; options.len()];
        self.tries = 0;
        Ok(self.extend(&options, &mut chosen)?.then(|| chosen.into_iter().flatten().collect()))
    }

    fn extend(&mut self, options: &[(usize, Vec<usize>)], chosen: &mut [Option<usize>]) -> Result<bool, Refusal> {
        let Some(((item, free), rest)) = options.split_first() else { return Ok(true) };
        for &own in free {
            self.tries += 1;
            chosen[*item] = Some(own);
            if self.tries <= MOST_TRIES && self.is_legal(chosen)? && self.extend(rest, chosen)? {
                return Ok(true);
            }
        }
        chosen[*item] = None;
        Ok(false)
    }

    fn is_legal(&mut self, chosen: &[Option<usize>]) -> Result<bool, Refusal> {
        for (number, edge) in self.group.edges.iter().enumerate() {
            let (Some(first), Some(second)) = (chosen[edge.from], chosen[edge.to]) else { continue };
            let key = [number, first, second];
            if !self.known.contains_key(&key) {
                let distance = edge.pairs.distance(&dim(first), &dim(second));
                let breaks = match self.must_be_parallel {
                    true => edge.pairs.any(&distance.equals(0).negated())?,
                    false => !self.group.may_swap(edge.link) && edge.pairs.any(&distance.below(0))?,
                };
                self.known.insert(key, !breaks);
            }
            if !self.known[&key] {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
