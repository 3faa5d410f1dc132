//! Turns a band, whose loops may be permuted, into tiles, threads, jammed iterations and a vector loop.

use super::cost::{Carried, Stride, directions, extent, stride};
use super::group::{Group, Item, Row};
use super::{Planning, Position};
use crate::Refusal;
use crate::index::{Atom, Condition};
use crate::tree::{Kind, Tree};

/// Operations that take as long as waking a team and joining it again, a few times over.
pub const WORTH_THREADS: f64 = 60_000.0;
/// More than this fills the registers without jamming.
const MOST_JAMMED_ACCESSES: usize = 10;

/// What is known of a band's rows.
pub struct Band {
    pub rows: Vec<Row>,
    pub is_parallel: Vec<bool>,
    pub extents: Vec<f64>,
    /// The one to go innermost, if no loop is inside the band.
    pub vector: Option<(usize, Carried)>,
}

fn nest(kinds: Vec<Kind>, body: Tree) -> Tree {
    kinds.into_iter().rev().fold(body, |body, kind| Tree::repeat(kind, body))
}

impl Planning<'_> {
    pub fn can_thread(&self, group: &Group, at: Position) -> bool {
        self.style.uses_threads && !at.is_in_threads && group.work() >= WORTH_THREADS
    }

    /// Threads get equal stretches of a loop unless its iterations differ in size.
    pub fn threads(&self, group: &Group, row: &Row) -> Kind {
        let item = &group.items[group.heaviest()];
        let moves = |part: &Condition, inside: bool| {
            let is_own = |at: usize| row[group.heaviest()].has(&Atom::Dim(at));
            part.mentions(&|atom| matches!(atom, Atom::Dim(at) if item.free.contains(at) && is_own(*at) != inside))
        };
        let is_uneven = match &self.scop.statements[item.piece.statement].domain {
            Condition::All(parts) => parts.iter().any(|part| moves(part, true) && moves(part, false)),
            _ => false,
        };
        Kind::Threads { chunk: is_uneven.then_some(4) }
    }

    fn survey(&self, group: &Group, rows: Vec<Row>, is_innermost: bool) -> Result<Band, Refusal> {
        let seed = group.heaviest();
        let length = |row: &Row| {
            let own = (0..group.items[seed].extents.len()).rfind(|&at| row[seed].has(&Atom::Dim(at)));
            own.map_or(1.0, |at| group.items[seed].extents[at])
        };
        let vector = is_innermost.then(|| self.innermost_row(group, &rows)).transpose()?;
        Ok(Band {
            is_parallel: rows.iter().map(|row| group.is_parallel(row)).collect::<Result<_, _>>()?,
            extents: rows.iter().map(length).collect(),
            vector: vector.map(|(own, carried, _)| (own, carried)),
            rows,
        })
    }

    /// A band with loops inside it, which `inside` plans.
    pub fn outer_band(
        &mut self,
        mut group: Group,
        rows: Vec<Row>,
        mut at: Position,
        inside: impl FnOnce(&mut Self, Group, Position) -> Result<Tree, Refusal>,
    ) -> Result<Tree, Refusal> {
        let band = self.survey(&group, rows, false)?;
        let (mut kinds, order) = self.open(&mut group, &band, false, &mut at)?;
        for own in order {
            group.enter(&band.rows[own])?;
            kinds.push(Kind::Serial);
        }
        Ok(nest(kinds, inside(self, group, at)?))
    }

    pub fn innermost_band(&mut self, mut group: Group, rows: Vec<Row>, mut at: Position) -> Result<Tree, Refusal> {
        let band = self.survey(&group, rows, true)?;
        let jammed = self.row_to_jam(&group, &band)?;
        let (mut kinds, mut order) = self.open(&mut group, &band, jammed.is_some(), &mut at)?;
        let Some((vector, carried)) = band.vector.filter(|_| !order.is_empty()) else {
            return Ok(nest(kinds, group.leaves()));
        };
        order.sort_by_key(|&own| (own == vector, Some(own) == jammed));
        let mut rows: Vec<Row> = order.into_iter().map(|own| band.rows[own].clone()).collect();
        if let ([.., outer, inner], true) =
            (&mut rows[..], self.style.skews && carried == Carried::Order && !band.is_parallel.contains(&true))
        {
            let diagonal = outer.iter().zip(&*inner).map(|(a, b)| a + b).collect();
            *inner = std::mem::replace(outer, diagonal);
            self.did("tiles run by diagonals");
            self.traits.has_skew = true;
        }
        let last = rows.pop().unwrap_or_default();
        for row in &rows {
            group.enter(row)?;
            kinds.push(Kind::Serial);
        }
        let innermost = self.innermost(group, &last)?;
        if let (Some(kind), Tree::Loop(..), Some(_)) = (kinds.last_mut(), &innermost, jammed) {
            *kind = Kind::Jam(self.style.jam);
            self.did(format!("{} iterations unrolled and jammed", self.style.jam));
            self.traits.has_jam = true;
        }
        Ok(nest(kinds, innermost))
    }

    /// One loop for the whole group, or one for each component if that gives vectors or the user had it so.
    fn innermost(&mut self, mut group: Group, row: &Row) -> Result<Tree, Refusal> {
        let (carried, components) = (self.carried(&group, std::slice::from_ref(row), 0, false)?, group.components());
        let own_loop = |item: &Item| self.scop.statements[item.piece.statement].loops.last().map(|it| it.id);
        let is_one_loop = group.items.iter().all(|item| own_loop(item) == own_loop(&group.items[0]));
        if components.len() > 1 && (carried == Carried::Order || !is_one_loop) {
            let part = |members: &Vec<usize>| {
                self.innermost(group.select(members), &members.iter().map(|&at| row[at].clone()).collect())
            };
            return Ok(Tree::sequence(components.iter().map(part).collect::<Result<_, _>>()?));
        }
        let seed = group.heaviest();
        let is_scattered = directions(&group, std::slice::from_ref(row), 0)[seed].as_ref().is_some_and(|by| {
            self.accesses(&group.items[seed])
                .iter()
                .any(|it| it.is_write && stride(self.scop, it, by) == Stride::Scattered)
        });
        // Only slow arithmetic pays for gathering and scattering.
        let is_vector = carried != Carried::Order && (!is_scattered || group.items[seed].operations > 40.0);
        group.enter(row)?;
        Ok(Tree::repeat(if is_vector { Kind::Vector } else { Kind::Serial }, group.leaves()))
    }

    /// A row whose iterations read or update the same vectors, or have sums of their own that can overlap in time.
    fn row_to_jam(&self, group: &Group, band: &Band) -> Result<Option<usize>, Refusal> {
        let Some((vector, carried)) = band.vector else { return Ok(None) };
        let item = &group.items[group.heaviest()];
        let along = |own| directions(group, &band.rows, own).swap_remove(group.heaviest());
        let accesses: usize = group
            .items
            .iter()
            .map(|item| self.accesses(item).iter().filter(|it| it.place.as_var().is_none()).count())
            .sum();
        let Some(inner) = along(vector).filter(|_| self.style.jam > 1 && accesses <= MOST_JAMMED_ACCESSES) else {
            return Ok(None);
        };
        let mut best = (0, None);
        for own in (0..band.rows.len()).rev().filter(|&own| own != vector) {
            let Some(outer) = along(own).filter(|outer| extent(item, outer) >= f64::from(self.style.jam)) else {
                continue;
            };
            let is_reused = |it: &&_| {
                stride(self.scop, it, &inner) != Stride::None && stride(self.scop, it, &outer) == Stride::None
            };
            let reused =
                self.accesses(item).iter().filter(is_reused).count() + usize::from(carried != Carried::Nothing);
            let others = band.rows.iter().enumerate().filter(|(at, _)| *at != own).map(|(_, row)| row.clone());
            let position = vector - usize::from(vector > own);
            let is_as_good = self.carried(group, &others.collect::<Vec<_>>(), position, true)? <= carried;
            if reused > best.0 && is_as_good && (carried != Carried::Order || band.is_parallel[own]) {
                best = (reused, Some(own));
            }
        }
        Ok(best.1)
    }

    /// Enters the band's loops over tiles, and any that threads share. Returns those, and the rows that are left.
    fn open(
        &mut self,
        group: &mut Group,
        band: &Band,
        is_jammed: bool,
        at: &mut Position,
    ) -> Result<(Vec<Kind>, Vec<usize>), Refusal> {
        let mut order: Vec<usize> = (0..band.rows.len()).collect();
        let can_thread = self.can_thread(group, *at);
        let is_vector = |own| band.vector.is_some_and(|(vector, _)| vector == own);
        let is_shareable =
            |own: &usize| band.is_parallel[*own] && band.extents[*own] >= f64::from(self.machine.threads);
        let is_short = |own: usize| band.extents[own] < f64::from(8 * self.machine.threads);
        let shared = order
            .iter()
            .copied()
            .filter(is_shareable)
            .min_by_key(|&own| (is_short(own), is_vector(own)))
            .filter(|_| can_thread);
        let wants_wavefront = can_thread && shared.is_none() && band.rows.len() > 1;
        let levels = self.tile_sizes(group, band, shared, wants_wavefront, is_jammed, *at);
        let tiles = |own: usize, size: i128| -> Row { band.rows[own].iter().map(|value| value.floor(size)).collect() };
        for sizes in levels.iter().filter(|sizes| sizes.iter().flatten().count() > 1) {
            let sizes: Vec<String> = sizes.iter().flatten().map(i128::to_string).collect();
            self.did(format!("tiles of {}", sizes.join(" x ")));
            self.traits.has_tiles = true;
        }

        let mut kinds = Vec::new();
        for (level, sizes) in levels.iter().enumerate() {
            let mut tiled: Vec<(usize, i128)> = order.iter().filter_map(|&own| Some((own, sizes[own]?))).collect();
            tiled.sort_by_key(|&(own, _)| (Some(own) != shared, is_vector(own) && !wants_wavefront));
            let mut rows: Vec<(Kind, Row)> =
                tiled.iter().map(|&(own, size)| (Kind::Serial, tiles(own, size))).collect();
            let waves: f64 = tiled.iter().take(2).map(|&(own, size)| band.extents[own] / size as f64).sum();
            match &mut rows[..] {
                [first, ..] if level == 0 && Some(tiled[0].0) == shared => {
                    let count = band.extents[tiled[0].0] / tiled[0].1 as f64;
                    let is_even = self.threads(group, &band.rows[tiled[0].0]) == Kind::Threads { chunk: None };
                    first.0 =
                        Kind::Threads { chunk: (!is_even || count < f64::from(8 * self.machine.threads)).then_some(1) };
                }
                [first, second, ..] if level == 0 && wants_wavefront && group.work() / waves >= WORTH_THREADS => {
                    first.1 = first.1.iter().zip(&second.1).map(|(a, b)| a + b).collect();
                    second.0 = Kind::Threads { chunk: Some(1) };
                    self.did("wavefronts of tiles");
                    self.traits.has_wavefront = true;
                }
                _ => {}
            }
            for (kind, row) in rows {
                group.enter_tiles(&row)?;
                kinds.push(kind);
            }
        }
        if let Some(own) = shared.filter(|&own| levels.first().is_none_or(|sizes| sizes[own].is_none())) {
            kinds.push(self.threads(group, &band.rows[own]));
            group.enter(&band.rows[own])?;
            order.retain(|&other| other != own);
        }
        at.is_in_threads |= kinds.iter().any(|kind| matches!(kind, Kind::Threads { .. }));
        Ok((kinds, order))
    }
}
