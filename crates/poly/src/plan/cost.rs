//! A rough model of what an innermost loop costs, in cycles for each instance.

use super::Planning;
use super::group::{Group, Item, Row};
use crate::Refusal;
use crate::index::{Atom, Index};
use crate::scop::{Access, Scop};

/// An access that has a cache line to itself.
const SCATTERED: f64 = 4.0;
/// Starting and ending a vector loop, without and with a sum across its lanes.
const SET_UP: [f64; 2] = [8.0, 24.0];
const LATENCY: f64 = 3.0;

/// How an access moves from one iteration of a loop to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stride {
    None,
    Unit,
    Scattered,
}

/// What a loop would carry if it were innermost, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Carried {
    Nothing,
    Sums,
    Order,
}

/// How an item's coordinates change when `row` grows by one and `others` stay.
pub fn direction(item: &Item, row: &Index, others: &[&Index]) -> Option<Vec<i128>> {
    let dims = item.extents.len();
    let moved =
        |index: &Index, by: &[i128]| (0..dims).map(|at| index.coefficient(&Atom::Dim(at)) * by[at]).sum::<i128>();
    let fits = |by: &Vec<i128>| {
        moved(row, by) == 1 && item.points.iter().chain(others.iter().copied()).all(|other| moved(other, by) == 0)
    };
    let unit = |at: usize, sign: i128| (0..dims).map(|other| i128::from(other == at) * sign).collect();
    let units = (0..dims).rev().flat_map(|at| [unit(at, 1), unit(at, -1)]);
    let digits = |number: i128| (0..dims as u32).map(|at| number / 7i128.pow(at) % 7 - 3).collect();
    units.chain((0..if dims <= 4 { 7i128.pow(dims as u32) } else { 0 }).map(digits)).find(fits)
}

pub fn stride(scop: &Scop, access: &Access, direction: &[i128]) -> Stride {
    let Some(subscripts) = &access.subscripts else { return Stride::Scattered };
    let moving = || direction.iter().enumerate().filter(|(_, by)| **by != 0);
    let moved =
        |subscript: &Index| moving().map(|(at, by)| Some(subscript.slope(&Atom::Dim(at))? * by)).sum::<Option<i128>>();
    match subscripts.iter().map(moved).skip_while(|by| *by == Some(0)).collect::<Vec<_>>()[..] {
        [] => Stride::None,
        [Some(1 | -1)] if scop.arrays[access.array].is_dense() => Stride::Unit,
        _ => Stride::Scattered,
    }
}

/// The iterations of a loop that moves in `direction`.
pub fn extent(item: &Item, direction: &[i128]) -> f64 {
    item.extents
        .iter()
        .zip(direction)
        .filter(|(_, by)| **by != 0)
        .map(|(extent, _)| *extent)
        .reduce(f64::min)
        .unwrap_or(1.0)
}

/// The direction of each item along `rows[own]`, with the other rows fixed.
pub fn directions(group: &Group, rows: &[Row], own: usize) -> Vec<Option<Vec<i128>>> {
    let each = |(at, item)| {
        let others: Vec<&Index> =
            rows.iter().enumerate().filter(|(other, _)| *other != own).map(|(_, row)| &row[at]).collect();
        direction(item, &rows[own][at], &others)
    };
    group.items.iter().enumerate().map(each).collect()
}

impl Planning<'_> {
    pub fn accesses(&self, item: &Item) -> &[Access] {
        &self.scop.statements[item.piece.statement].accesses
    }

    /// With `may_distribute`, each component of what the other rows leave gets a loop of its own.
    pub fn carried(&self, group: &Group, rows: &[Row], own: usize, may_distribute: bool) -> Result<Carried, Refusal> {
        let (mut worst, directions) = (Carried::Nothing, directions(group, rows, own));
        let has_fixed_target = |at: usize| {
            let mut writes = self.accesses(&group.items[at]).iter().filter(|access| access.is_write);
            directions[at].as_ref().is_some_and(|by| writes.all(|write| stride(self.scop, write, by) == Stride::None))
        };
        let mut inside = group.clone();
        rows.iter().enumerate().filter(|(at, _)| *at != own).try_for_each(|(_, row)| inside.enter_tiles(row))?;
        let loops = if may_distribute { inside.components() } else { vec![(0..group.items.len()).collect()] };
        for edge in inside
            .edges
            .iter()
            .filter(|edge| loops.iter().any(|all| all.contains(&edge.from) && all.contains(&edge.to)))
        {
            if edge.pairs.any(&edge.pairs.distance(&rows[own][edge.from], &rows[own][edge.to]).equals(0).negated())? {
                if !(group.may_swap(edge.link) && has_fixed_target(edge.from) && has_fixed_target(edge.to)) {
                    return Ok(Carried::Order);
                }
                worst = Carried::Sums;
            }
        }
        Ok(worst)
    }

    /// Of all the item's instances, with a loop in `direction` innermost.
    pub fn cost(&self, item: &Item, direction: Option<&[i128]>, carried: Carried) -> f64 {
        let Some(direction) = direction else { return item.work() };
        let count =
            |kind| self.accesses(item).iter().filter(|it| stride(self.scop, it, direction) == kind).count() as f64;
        let lanes = f64::from(self.machine.vector_bytes / 8).max(2.0);
        let own = match carried {
            Carried::Order => LATENCY + item.operations + count(Stride::Unit) / 2.0,
            _ => {
                (item.operations + count(Stride::Unit)) / lanes
                    + SET_UP[usize::from(carried == Carried::Sums)] / extent(item, direction)
            }
        };
        (own + SCATTERED * count(Stride::Scattered)) * item.instances()
    }

    /// The row of a band to put innermost, with what it carries and its cost.
    pub fn innermost_row(&self, group: &Group, rows: &[Row]) -> Result<(usize, Carried, f64), Refusal> {
        let mut best = (0, Carried::Order, f64::INFINITY);
        for own in (0..rows.len()).rev() {
            let carried = self.carried(group, rows, own, true)?;
            let each = group.items.iter().zip(directions(group, rows, own));
            let cost = each.map(|(item, by)| self.cost(item, by.as_deref(), carried)).sum();
            if cost < best.2 {
                best = (own, carried, cost);
            }
        }
        Ok(best)
    }

    /// The coordinate that the item by itself would have innermost.
    pub fn favourite(&self, group: &Group, item: usize) -> Result<Option<usize>, Refusal> {
        let (alone, free) = (group.select(&[item]), &group.items[item].free);
        let rows: Vec<Row> = free.iter().map(|&at| super::rows::as_row(&[at])).collect();
        Ok(free.get(self.innermost_row(&alone, &rows)?.0).copied())
    }
}
