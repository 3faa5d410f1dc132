//! The sizes of tiles and strips, from those of the caches.

use std::collections::BTreeSet;

use super::bands::Band;
use super::cost::{Carried, Stride, directions, stride};
use super::group::Group;
use super::{Order, Planning, Position, Tiles};
use crate::index::Atom;

/// For each row of a band; `None` where it is not tiled.
pub type Sizes = Vec<Option<i128>>;

/// A tile that is read across its rows has this many of them, and as many columns.
const SQUARE: f64 = 32.0;
const MOST_TIME_STEPS: f64 = 64.0;
/// Each thread should have about this many tiles to take, so that they end together.
const TILES_EACH: f64 = 4.0;

/// Down to a multiple of `unit`, but not to zero.
fn rounded(size: f64, unit: f64) -> i128 {
    ((size / unit).floor().max(1.0) * unit) as i128
}

/// The bounds of tiles that are skewed against each other stay simple for such sizes.
fn power_of_two(size: f64, least: i128) -> i128 {
    least.max(1 << (1.25 * size).max(1.0).log2() as u32)
}

impl Planning<'_> {
    /// What the arrays of the highest rank have for one instance.
    fn bytes_each(&self, group: &Group) -> f64 {
        let accesses = || group.items.iter().flat_map(|item| self.accesses(item));
        let rank = |access: &crate::scop::Access| access.subscripts.iter().flatten().filter(|it| it.has_dims()).count();
        let highest = accesses().map(rank).max().unwrap_or(0);
        let arrays: BTreeSet<usize> =
            accesses().filter(|access| rank(access) == highest).map(|access| access.array).collect();
        let size = |array: usize| self.scop.region.program.size_of(&self.scop.arrays[array].ty).unwrap_or(8) as f64;
        arrays.into_iter().map(size).sum::<f64>().max(1.0)
    }

    fn share(&self, extent: f64) -> f64 {
        extent / (TILES_EACH * f64::from(self.machine.threads))
    }

    pub fn strip_size(
        &self,
        group: &Group,
        dims: &[usize],
        is_vector: bool,
        is_for_cache: bool,
        has_threads: bool,
    ) -> i128 {
        let (item, own) = (&group.items[group.heaviest()], dims[group.heaviest()]);
        let mut size = if has_threads { self.share(item.extents[own]) } else { item.extents[own] };
        if is_for_cache {
            let each = self.bytes_each(group) * item.instances() / item.extents[own];
            size = size.min(f64::from(self.machine.second_cache) / 2.0 / each);
        }
        match is_vector {
            true => rounded(size.max(32.0).min(item.extents[own] / 2.0), 16.0),
            false if self.share(item.extents[own]) < 4.0 => 1,
            false => rounded(size.min(if is_for_cache { 32.0 } else { 256.0 }), 4.0),
        }
    }

    /// For each level of tiles, outermost first. Threads share the row `shared`, or else perhaps a wavefront.
    pub fn tile_sizes(
        &self,
        group: &Group,
        band: &Band,
        shared: Option<usize>,
        wants_wavefront: bool,
        is_jammed: bool,
        at: Position,
    ) -> Vec<Sizes> {
        let (count, vector) = (band.rows.len(), band.vector.map(|(own, _)| own));
        let is_scattered = vector.is_some_and(|own| self.is_transposed(group, band, own));
        let is_serial =
            band.vector.is_some_and(|(_, carried)| carried == Carried::Order) && !band.is_parallel.contains(&true);
        let has_reuse = self.style.order != Order::Permuted || count > 2 && self.has_reuse(group, band);
        let mut levels = match &self.style.tiles {
            // What is left of a block beside its products is small.
            _ if at.blocks > 0 => Vec::new(),
            Tiles::Sizes(sizes) => vec![(0..count).map(|own| sizes.get(own).map(|&size| size.into())).collect()],
            Tiles::Filling(caches) if count > 1 && (has_reuse || is_scattered || is_serial || wants_wavefront) => {
                let level =
                    |&bytes: &u32| self.filling(group, band, bytes.into(), is_scattered, is_serial && self.style.skews);
                caches.iter().map(level).collect()
            }
            _ => Vec::new(),
        };
        if matches!(self.style.tiles, Tiles::Filling(_)) && !levels.is_empty() {
            let spread = shared.into_iter().chain((0..2).filter(|_| wants_wavefront));
            for own in spread {
                let most = power_of_two(self.share(band.extents[own]), if Some(own) == vector { 16 } else { 4 });
                levels[0][own] = Some(levels[0][own].map_or(most, |size: i128| size.min(most)));
            }
            if let [outer, inner] = &mut levels[..] {
                inner
                    .iter_mut()
                    .zip(outer)
                    .for_each(|(inner, outer)| *inner = inner.filter(|&size| outer.is_none_or(|outer| size < outer)));
            }
        }
        // A loop that is jammed or has vectors is shared in strips.
        if let Some(own) = shared.filter(|&own| is_jammed || Some(own) == vector || !levels.is_empty()) {
            levels.resize(levels.len().max(1), vec![None; count]);
            let share = self.share(band.extents[own]);
            let size = if Some(own) == vector { rounded(2.0 * share, 16.0) } else { rounded(share.min(32.0), 4.0) };
            levels[0][own].get_or_insert(if share < 4.0 && Some(own) != vector { 1 } else { size });
        }
        levels
    }

    /// An access is scattered along the row `own`, and contiguous along another.
    fn is_transposed(&self, group: &Group, band: &Band, own: usize) -> bool {
        let seed = group.heaviest();
        let along: Vec<_> =
            (0..band.rows.len()).map(|row| directions(group, &band.rows, row).swap_remove(seed)).collect();
        self.accesses(&group.items[seed]).iter().any(|access| {
            let strides: Vec<_> = along.iter().map(|by| by.as_ref().map(|by| stride(self.scop, access, by))).collect();
            strides[own] == Some(Stride::Scattered) && strides.contains(&Some(Stride::Unit))
        })
    }

    /// Data of two or more dimensions are used again along some row.
    fn has_reuse(&self, group: &Group, band: &Band) -> bool {
        let seed = group.heaviest();
        let along: Vec<_> =
            (0..band.rows.len()).filter_map(|row| directions(group, &band.rows, row).swap_remove(seed)).collect();
        self.accesses(&group.items[seed]).iter().any(|access| {
            let moving = along.iter().filter(|by| stride(self.scop, access, by) != Stride::None).count();
            (2..along.len()).contains(&moving)
        })
    }

    fn filling(&self, group: &Group, band: &Band, bytes: f64, is_scattered: bool, is_by_diagonals: bool) -> Sizes {
        let (seed, count) = (group.heaviest(), band.rows.len());
        let elements = bytes / self.bytes_each(group);
        // Each step of such a loop goes over the same data, so that more of them take no more room.
        let is_time = |own: usize| {
            let moves = |subscript: &crate::index::Index| {
                subscript.terms().any(|(atom, _)| matches!(atom, Atom::Dim(_)) && band.rows[own][seed].has(atom))
            };
            own == 0
                && !self.accesses(&group.items[seed]).iter().flat_map(|it| it.subscripts.iter().flatten()).any(moves)
        };
        let vector = band.vector.map_or(count - 1, |(own, _)| own);
        let others = (0..count).filter(|&own| own != vector && !is_time(own)).count();
        let widest = match others {
            _ if is_scattered => SQUARE,
            0 => elements,
            _ => (elements / 16f64.powi(others as i32).min(64.0)).max(64.0),
        };
        let width = if band.extents[vector] <= widest && others > 0 { band.extents[vector] } else { widest };
        let side = match () {
            _ if is_scattered => SQUARE,
            // Each element of a diagonal has a cache line, and a page, of its own.
            _ if is_by_diagonals => 16.0,
            _ => (elements / width).powf(1.0 / others.max(1) as f64),
        };
        let size = |own: usize| match () {
            _ if own == vector => (width < band.extents[own] || others == 0).then(|| power_of_two(width, 16)),
            _ if is_time(own) => {
                Some(power_of_two(if others == 0 { width / 16.0 } else { side }.min(MOST_TIME_STEPS), 8))
            }
            _ => (side < band.extents[own] || !band.is_parallel[own]).then(|| power_of_two(side, 4)),
        };
        (0..count).map(size).collect()
    }
}
