//! Chooses the statements after which the two versions' data are compared.

use std::collections::BTreeSet;

use hotloop_source::Span;

use super::changes::{Changes, FunctionPair, Row};
use super::schema::Schema;
use super::version::{Deed, Version};

/// Each costs a few copies of the program's data.
const MOST_SITES: usize = 32;

pub struct Site {
    pub spans: [Span; 2],
    pub schema: Schema,
    /// The changes that it runs, by their position in [`Survey::changes`].
    pub changes: BTreeSet<usize>,
    /// No change elsewhere can make up for a difference here.
    pub is_decisive: bool,
}

pub struct Change {
    /// In the original.
    pub span: Span,
    /// It only adds or removes statements, whose writes later statements may overwrite.
    is_one_sided: bool,
}

#[derive(Default)]
pub struct Survey {
    /// Without those that add code which touches none of the original's data, such as timers.
    pub changes: Vec<Change>,
    /// Inner sites come before those around them.
    pub sites: Vec<Site>,
}

impl Survey {
    pub fn new(versions: &[Version; 2], all: &Changes) -> Survey {
        let mut rows = all.changed_rows();
        rows.retain(|(pair, row)| {
            !row.statements[0].is_empty()
                || Schema::at(versions, pair.spans, row.spans).is_none_or(|schema| schema.is_written)
        });
        let of_row = |row: &Row| Change { span: row.spans[0], is_one_sided: row.statements.iter().any(Vec::is_empty) };
        let lost = all.lost.iter().map(|span| Change { span: *span, is_one_sided: false });
        let changes: Vec<Change> = rows.iter().map(|(_, row)| of_row(row)).chain(lost).collect();
        let chooser = Chooser { original: &versions[0], changes: &changes };

        // Changed code may call a function at other times, or with other arguments.
        let callees = [0, 1].map(|side| {
            let reaches = rows.iter().map(|(_, row)| versions[side].reach(row.spans[side]));
            reaches.flatten().collect::<BTreeSet<Span>>()
        });
        let is_steady = |pair: &&FunctionPair| (0..2).all(|side| !callees[side].contains(&pair.spans[side]));
        let (mut wide, mut narrow) = (Vec::new(), Vec::new());
        for pair in all.functions.iter().filter(is_steady).filter(|pair| chooser.is_affected(pair.spans[0])) {
            let is_main = versions[0].function_at(pair.spans[0]).is_some_and(|id| versions[0].is_main(id));
            let cover = chooser.cover(&pair.rows).filter(|spans| is_main || chooser.loops(spans[0]));
            wide.extend(cover.map(|spans| (pair, spans, true)));
            let mut near = Vec::new();
            chooser.near(&pair.rows, None, &mut near);
            near.retain(|spans| Some(*spans) != cover);
            near.sort();
            near.dedup();
            narrow.extend(near.into_iter().map(|spans| (pair, spans, false)));
        }

        // If there are too many, those come first that see all changes, or that are nearest to one.
        let is_changed = |pair: &FunctionPair| changes.iter().any(|change| pair.spans[0].contains(change.span));
        wide.sort_by_cached_key(|(pair, ..)| {
            (chooser.changes_in(pair.spans[0]).len() < changes.len(), !is_changed(pair))
        });
        let site = |(pair, spans, is_cover): (&FunctionPair, [Span; 2], bool)| {
            let schema = Schema::at(versions, pair.spans, spans).filter(|schema| !schema.roots.is_empty())?;
            let own = chooser.changes_in(spans[0]);
            let is_settled = is_cover || own.iter().all(|at| !changes[*at].is_one_sided);
            Some(Site { spans, schema, changes: own, is_decisive: is_settled })
        };
        let mut sites: Vec<Site> = wide.into_iter().chain(narrow).filter_map(site).take(MOST_SITES).collect();
        let covered: BTreeSet<usize> = sites.iter().flat_map(|site| site.changes.clone()).collect();
        sites.iter_mut().for_each(|site| site.is_decisive &= site.changes == covered);
        let size = |site: &Site| versions[0].reach(site.spans[0]).iter().map(|span| span.range().len()).sum::<usize>();
        sites.sort_by_cached_key(size);
        Survey { changes, sites }
    }
}

struct Chooser<'c, 'b> {
    original: &'c Version<'b>,
    changes: &'c [Change],
}

impl Chooser<'_, '_> {
    fn changes_in(&self, span: Span) -> BTreeSet<usize> {
        let reach = self.original.reach(span);
        (0..self.changes.len()).filter(|at| reach.iter().any(|span| span.contains(self.changes[*at].span))).collect()
    }

    fn is_affected(&self, span: Span) -> bool {
        !self.changes_in(span).is_empty()
    }

    fn affects(&self, row: &Row) -> bool {
        // An insertion lies at the ends of its neighbours too.
        let is_beside = |span: Span| !row.is_changed && [row.spans[0].before(), row.spans[0].after()].contains(&span);
        self.changes_in(row.spans[0]).into_iter().any(|at| !is_beside(self.changes[at].span))
    }

    fn loops(&self, span: Span) -> bool {
        self.original.deeds(span).contains(&Deed::Loops)
    }

    /// The fewest statements, outside all loops, that run every change that `rows` run.
    fn cover(&self, rows: &[Row]) -> Option<[Span; 2]> {
        let first = rows.iter().position(|row| self.affects(row))?;
        let mut last = rows.iter().rposition(|row| self.affects(row))?;
        let own = self.changes_in(Span { end: rows[last].spans[0].end, ..rows[first].spans[0] });
        if own.iter().any(|at| self.changes[*at].is_one_sided) {
            last = last.max(rows.iter().rposition(|row| self.loops(row.spans[0])).unwrap_or(0));
        }
        let mut blocks = rows[first].blocks.iter().filter(|block| block.iter().any(|row| self.affects(row)));
        match (blocks.next(), blocks.next()) {
            (Some(only), None) if first == last && !rows[first].is_loop => self.cover(only),
            _ => Some([0, 1].map(|side| Span { end: rows[last].spans[side].end, ..rows[first].spans[side] })),
        }
    }

    /// For each change, and each call that leads to one: the statement itself if it loops, or else the loop around it.
    fn near(&self, rows: &[Row], around: Option<&Row>, out: &mut Vec<[Span; 2]>) {
        for row in rows.iter().filter(|row| self.affects(row)) {
            if row.blocks.iter().flatten().any(|inner| self.affects(inner)) {
                let around = if row.is_loop { Some(row) } else { around };
                row.blocks.iter().for_each(|block| self.near(block, around, out));
            } else if self.loops(row.spans[0]) {
                out.push(row.spans);
            } else {
                out.extend(around.map(|outer| outer.spans));
            }
        }
    }
}
