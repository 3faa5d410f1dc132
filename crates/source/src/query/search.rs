//! Matches a pattern against an outline.

use std::ops::Range;

use wildmatch::WildMatch;

use super::pattern::Step;
use super::{Entity, ItemId, Outline, Pattern};

const MOST_ROWS: usize = 1_000_000;

/// A row for each match, in source order, and a column for each label.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub labels: Vec<String>,
    pub rows: Vec<Vec<ItemId>>,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("the pattern has over {MOST_ROWS} matches; narrow it with names, closer edges or more specific entities")]
pub struct TooManyRows;

impl Outline {
    /// Searches the whole program, or `start` and what is below it.
    pub fn query(&self, pattern: &Pattern, start: Option<ItemId>) -> Result<Table, TooManyRows> {
        let range = start.map_or(0..self.items.len(), |start| start.0..self[start].end);
        let starts = self.chain_starts(&pattern.steps, range);
        let mut rows: Vec<Vec<ItemId>> = starts[0].iter().map(|position| vec![ItemId(*position)]).collect();
        for (column, (step, candidates)) in pattern.steps.iter().zip(&starts).enumerate().skip(1) {
            let longer = rows.iter().flat_map(|row| {
                self.followers(row[column - 1].0, step, candidates).map(move |next| [row, &[ItemId(next)][..]].concat())
            });
            rows = longer.take(MOST_ROWS + 1).collect();
            if rows.len() > MOST_ROWS {
                return Err(TooManyRows);
            }
        }
        Ok(Table { labels: pattern.steps.iter().map(|step| step.label.clone()).collect(), rows })
    }

    /// For each step, the items from which the rest of the pattern matches, so that no row is a dead end.
    fn chain_starts(&self, steps: &[Step], range: Range<usize>) -> Vec<Vec<usize>> {
        let mut starts = vec![Vec::new(); steps.len()];
        for (column, step) in steps.iter().enumerate().rev() {
            let globs: Vec<WildMatch> = step.names.iter().map(|name| WildMatch::new(name)).collect();
            let is_start = |position: &usize| {
                let item = &self.items[*position];
                // In an operator, `*` is itself.
                let is_literal = item.entity.is(Entity::BinaryOp) || item.entity == Entity::UnaryOp;
                let is_named = || {
                    step.names.contains(&item.name)
                        || (!is_literal && globs.iter().any(|glob| glob.matches(&item.name)))
                };
                let continues = |next| self.followers(*position, next, &starts[column + 1]).next().is_some();
                item.entity.is(step.entity)
                    && (globs.is_empty() || is_named())
                    && steps.get(column + 1).is_none_or(continues)
            };
            starts[column] = range.clone().filter(is_start).collect();
        }
        starts
    }

    /// Those of the sorted `candidates` that are as far below `outer` as `step` asks.
    fn followers(&self, outer: usize, step: &Step, candidates: &[usize]) -> impl Iterator<Item = usize> {
        let below = self.below(outer);
        let first = candidates.partition_point(|position| *position < below.start);
        // Counted from the first child, which is on the level of a body's braces and one below anything else.
        let child_level = self.items.get(below.start).map_or(0, |child| child.level);
        let inside = candidates[first..].iter().copied().take_while(move |position| *position < below.end);
        inside.filter(move |position| step.levels.contains(&(self.items[*position].level + 1 - child_level)))
    }
}
