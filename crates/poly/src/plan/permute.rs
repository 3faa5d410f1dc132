//! Plans from the user's own loops: distributes them as far as dependences allow, fuses again what shares data, and
//! orders the loops of each part.

use super::group::{Group, Item};
use super::rows::{Search, as_row};
use super::{Planning, Position};
use crate::Refusal;
use crate::index::dim;
use crate::tree::{Kind, Tree};

impl Planning<'_> {
    pub fn permute(&mut self, group: Group, at: Position) -> Result<Tree, Refusal> {
        if group.items.iter().all(|item| item.free.is_empty()) {
            return Ok(group.leaves());
        }
        let clusters = self.clusters(&group)?;
        if clusters.len() == 1 {
            return self.cluster(group, at);
        }
        let is_deep = |cluster: &&Vec<usize>| cluster.iter().any(|&item| group.items[item].free.len() > 1);
        let has_product = group.items.iter().any(|item| self.axes(item).is_some());
        if !has_product
            && (self.can_thread(&group, at) || clusters.iter().filter(is_deep).count() > 1)
            && let Some(dims) = self.shared_loop(&group)?
        {
            return self.strip(group, &dims, true, at);
        }
        // Neighbours from one of the user's loops may share strips of it.
        let next_loop = |cluster: &Vec<usize>| {
            let item = &group.items[cluster[0]];
            item.free.first().map(|&own| self.scop.statements[item.piece.statement].loops[own].id)
        };
        let mut runs: Vec<&[Vec<usize>]> =
            clusters.chunk_by(|a, b| !has_product && next_loop(a) == next_loop(b)).collect();
        if runs.len() == 1 {
            runs = clusters.chunks(1).collect();
        }
        let parts = runs.into_iter().map(|run| match run {
            [cluster] => self.cluster(group.select(cluster), at),
            _ => self.permute(
                group.select(&std::collections::BTreeSet::from_iter(run.concat()).into_iter().collect::<Vec<_>>()),
                at,
            ),
        });
        Ok(Tree::sequence(parts.collect::<Result<_, _>>()?))
    }

    /// The components, with neighbours from one innermost loop joined where that costs no vectors.
    fn clusters(&self, group: &Group) -> Result<Vec<Vec<usize>>, Refusal> {
        let key = |item: &Item| {
            let innermost = self.scop.statements[item.piece.statement].loops.last().map(|it| it.id);
            (innermost, item.free.clone(), item.piece.part.clone(), item.points.clone())
        };
        let cost = |members: &[usize]| {
            let part = group.select(members);
            let rows: Vec<_> = part.items[0].free.iter().map(|&at| as_row(&vec![at; members.len()])).collect();
            self.innermost_row(&part, &rows).map(|(_, _, cost)| cost)
        };
        let mut clusters: Vec<Vec<usize>> = Vec::new();
        for next in group.components() {
            if let Some(last) = clusters.last_mut() {
                let mut joined = [&last[..], &next].concat();
                joined.sort_unstable();
                let first = &group.items[joined[0]];
                let is_alike =
                    |&item: &usize| key(&group.items[item]) == key(first) && self.axes(&group.items[item]).is_none();
                if !first.free.is_empty()
                    && joined.iter().all(is_alike)
                    && cost(&joined)? <= 1.01 * (cost(last)? + cost(&next)?)
                {
                    *last = joined;
                    continue;
                }
            }
            clusters.push(next);
        }
        Ok(clusters)
    }

    /// The outermost of the user's loops that is around the whole group, is parallel, and is not in strips yet.
    fn shared_loop(&self, group: &Group) -> Result<Option<Vec<usize>>, Refusal> {
        let statement = |item: &Item| &self.scop.statements[item.piece.statement];
        let shared = group.items.iter().map(|item| statement(item).shared_loops(statement(&group.items[0]))).min();
        for at in 0..shared.unwrap_or(0) {
            let dims = vec![at; group.items.len()];
            let is_whole = |item: &Item| item.free.contains(&at) && !item.is_in_strips && item.extents[at] >= 2.0;
            if group.items.iter().all(is_whole) && group.is_parallel(&as_row(&dims))? {
                return Ok(Some(dims));
            }
        }
        Ok(None)
    }

    /// Runs the group in strips of a parallel loop, which threads share. With `is_for_cache`, a strip's data stay in the
    /// cache from one of its loops to the next.
    pub fn strip(
        &mut self,
        mut group: Group,
        dims: &[usize],
        is_for_cache: bool,
        at: Position,
    ) -> Result<Tree, Refusal> {
        let has_threads = self.can_thread(&group, at);
        let mut is_vector = false;
        for (item, own) in dims.iter().enumerate().filter(|(item, _)| group.items[*item].free.len() > 1) {
            is_vector |= self.favourite(&group, item)? == Some(*own);
        }
        let size = self.strip_size(&group, dims, is_vector, is_for_cache, has_threads);
        group.enter_tiles(&dims.iter().map(|&own| dim(own).floor(size)).collect())?;
        for (item, &own) in group.items.iter_mut().zip(dims) {
            item.extents[own] = item.extents[own].min(size as f64);
            item.is_in_strips = true;
        }
        if is_for_cache {
            self.did(format!("loops fused in strips of {size}"));
        }
        let kind = if has_threads { Kind::Threads { chunk: Some(1) } } else { Kind::Serial };
        Ok(Tree::repeat(kind, self.permute(group, Position { is_in_threads: at.is_in_threads || has_threads, ..at })?))
    }

    /// Plans items that stay in one loop.
    fn cluster(&mut self, mut group: Group, at: Position) -> Result<Tree, Refusal> {
        let seed = group.heaviest();
        let free = group.items[seed].free.clone();
        if free.is_empty() {
            return Ok(group.leaves());
        } else if let Some(tree) = self.around_product(&group, at)? {
            return Ok(tree);
        }
        let axes = self.axes(&group.items[seed]);
        let mut legal = Search::new(self.scop, &group, false);
        if group.items.iter().all(|item| item.free.len() == free.len())
            && axes.as_ref().is_none_or(|axes| free.iter().all(|&it| axes.has(it)))
        {
            let mut band = Vec::new();
            for &own in &free {
                band.extend(legal.find(seed, own, &band)?);
            }
            if band.len() == free.len() {
                return self.innermost_band(group, band.iter().map(|dims| as_row(dims)).collect(), at);
            }
        }

        // One loop, and then the rest anew. What would be a good vector loop, or a product's axis, is kept for later.
        let favourite = self.favourite(&group, seed)?;
        let is_wanted_later = |own: usize| axes.as_ref().map_or(Some(own) == favourite, |axes| axes.has(own));
        let mut order = free.clone();
        order.sort_by_key(|&own| (is_wanted_later(own), Some(own) == favourite));
        if self.can_thread(&group, at) {
            let mut parallel = Search::new(self.scop, &group, true);
            for &own in order.iter().filter(|&&own| group.items[seed].extents[own] >= f64::from(self.machine.threads)) {
                let Some(dims) = parallel.find(seed, own, &[])? else { continue };
                if is_wanted_later(own) && axes.is_some() && !is_wanted_later(order[0]) {
                    break;
                } else if is_wanted_later(own) {
                    return self.strip(group, &dims, false, at);
                }
                let kind = self.threads(&group, &as_row(&dims));
                group.enter(&as_row(&dims))?;
                return Ok(Tree::repeat(kind, self.permute(group, Position { is_in_threads: true, ..at })?));
            }
        }
        for own in order {
            if let Some(dims) = legal.find(seed, own, &[])? {
                group.enter(&as_row(&dims))?;
                self.split_at_pivot(&mut group, &dims)?;
                return Ok(Tree::repeat(Kind::Serial, self.permute(group, at)?));
            }
        }
        Err(Refusal::Illegal)
    }
}
