//! Whether a serial loop's inner loops may be cut into blocks that follow each other a step apart.

use std::collections::BTreeMap;

use hotloop_ir::{Loop, Node, Stmt, StmtKind, Type};

use super::Decision;
use super::overlap::{Meeting, Order};
use crate::loops::symbolic::{Atom, Cond, Poly};
use crate::loops::trace::Pass;
use crate::{LastValue, Pipeline};

/// A loop in the root's body whose counter goes through the rows one by one.
struct Stage<'d, 'a> {
    position: usize,
    pass: &'d Pass<'a>,
    /// The counter's value.
    row: Poly,
    /// The least, and the one after the greatest.
    rows: (Poly, Poly),
    is_downward: bool,
}

impl<'d, 'a, 'p> Decision<'d, 'a, 'p> {
    pub fn into_pipeline(mut self) -> Option<Pipeline<'p>> {
        self.solver.renew();
        self.check_obstacles().and_then(|()| self.test_requirements()).ok()?;
        let is_call = |node: Node| matches!(node, Node::Stmt(Stmt { kind: StmtKind::Call(_), .. }));
        if self.pass.source.body.iter().any(|stmt| Node::Stmt(stmt).any(&mut { is_call })) || self.declares_static() {
            return None;
        }
        let stages = self.stages();
        let (low, high) = &stages.first()?.rows;
        self.walk(&[low, high], self.pass.scope, Default::default()).filter(Vec::is_empty)?;
        let rows = (self.symbols.expr(low)?, self.symbols.expr(high)?);

        let pairs = self.pairs_across_blocks(&stages)?;
        let is_downward = [false, true].into_iter().find(|&is_downward| {
            let tests = self.found.tests.len();
            let is_legal = pairs.iter().all(|&pair| self.never_goes_back(pair, &stages, is_downward));
            self.found.tests.truncate(if is_legal { usize::MAX } else { tests });
            is_legal
        })?;
        self.solver.renew();
        self.separate_pointers().ok()?;
        let stages = stages.iter().map(|stage| stage.position).collect();
        let (proof, assumptions) = self.into_proof().ok()?;
        (!proof.counter_is_live).then_some(Pipeline { proof, assumptions, stages, rows, is_downward })
    }

    /// Those with the rows of the one that does most.
    fn stages(&self) -> Vec<Stage<'d, 'a>> {
        let stage = |(position, inner): (usize, &Loop)| {
            let pass = self.trace.passes.iter().find(|pass| std::ptr::eq(inner, pass.source))?;
            let (counter, shape) = (pass.source.counter()?, &self.symbols.loops[pass.number]);
            let step = counter.step.as_int().filter(|step| step.abs() == 1 && pass.flaw.is_none())?;
            let row = pass.progress.0.times(step);
            let (start, count) = (&row - &Poly::from(shape.counter).times(step), shape.end.as_ref()?);
            let rows =
                if step > 0 { (start.clone(), &start + count) } else { ((&start - count).plus(1), start.plus(1)) };
            let is_plain = [Type::INT, Type::LONG].contains(&counter.start.ty) && counter.bound.ty == counter.start.ty;
            (is_plain && self.symbols.is_fixed(&start, 0) && self.symbols.is_fixed(count, 0)).then_some(Stage {
                position,
                pass,
                row,
                rows,
                is_downward: step < 0,
            })
        };
        let loops = self.pass.source.body.iter().filter_map(Stmt::as_loop);
        let mut stages: Vec<_> = loops.enumerate().filter_map(stage).collect();
        let rows = stages.iter().max_by_key(|stage| stage.pass.accesses.len()).map(|stage| stage.rows.clone());
        stages.retain(|stage| Some(&stage.rows) == rows.as_ref());
        stages
    }

    fn stage_of(&self, at: usize, stages: &[Stage]) -> Option<usize> {
        stages.iter().position(|stage| self.symbols.encloses(stage.pass.scope, self.access(at).scope))
    }

    /// Gives each block its own variables, and lists the ordered pairs of accesses to the rest, which are all in stages.
    fn pairs_across_blocks(&mut self, stages: &[Stage<'d, 'a>]) -> Option<Vec<(usize, usize)>> {
        let mut groups: BTreeMap<Atom, Vec<usize>> = BTreeMap::new();
        for at in self.pass.accesses.clone().filter(|&at| !self.is_counter(self.access(at))) {
            groups.entry(self.access(at).root()).or_default().push(at);
        }
        let mut pairs = Vec::new();
        for group in groups.into_values() {
            let Some(&write) = group.iter().find(|&&at| self.access(at).is_write) else { continue };
            let is_in_variable = group.iter().all(|&at| self.trace.variable(self.access(at).base).is_some());
            let is_local = group.iter().any(|&at| self.trace.is_local(self.access(at), 0));
            if is_in_variable && self.stays_in_its_row(&group, stages) && (is_local || self.privatize_if_dead(write)) {
                continue;
            } else if is_local {
                return None;
            }
            let distinct: Vec<_> = group.into_iter().filter(|at| self.distinct.binary_search(at).is_ok()).collect();
            for (first, second) in self.ordered_pairs(&distinct) {
                if self.trace.may_meet(self.access(first), self.access(second)) {
                    self.stage_of(first, stages).and(self.stage_of(second, stages))?;
                    pairs.push((first, second));
                }
            }
        }
        Some(pairs)
    }

    /// Whether no value that a stage writes is read by another row, or outside the stage.
    fn stays_in_its_row(&self, group: &[usize], stages: &[Stage<'d, 'a>]) -> bool {
        let is_staged = |&at: &usize| self.stage_of(at, stages).is_some();
        let is_written_first = |(number, stage): (usize, &Stage<'d, 'a>)| {
            let own: Vec<_> = group.iter().copied().filter(|&at| self.stage_of(at, stages) == Some(number)).collect();
            self.within(stage.pass).is_written_first(&own)
        };
        let (writes, reads): (Vec<usize>, Vec<usize>) = group.iter().partition(|&&at| self.access(at).is_write);
        !writes.iter().any(is_staged)
            || (reads.iter().all(is_staged) && stages.iter().enumerate().all(is_written_first))
    }

    fn privatize_if_dead(&mut self, write: usize) -> bool {
        let (settled, count) = (self.settled.clone(), self.found.privates.len());
        let is_dead = self.privatize_variable(write, false) && self.found.privates[count].last_value == LastValue::Dead;
        if !is_dead {
            self.settled = settled;
            self.found.privates.truncate(count);
        }
        is_dead
    }

    /// Whether `second`, where it follows `first` on the same data, is never in a row whose block comes earlier.
    fn never_goes_back(&mut self, (first, second): (usize, usize), stages: &[Stage], is_downward: bool) -> bool {
        let (Some(from), Some(to)) = (self.stage_of(first, stages), self.stage_of(second, stages)) else {
            return false;
        };
        let advance = &stages[to].row.rename(&|atom| self.prime(atom)) - &stages[from].row;
        let goes_back = Cond::less(&advance.times(if is_downward { -1 } else { 1 }), &0.into());
        let is_same_step = Cond::between(0, &self.lead(self.pass), 0);
        let follows_in_step = from < to || (from == to && stages[to].is_downward != is_downward);
        let in_step = follows_in_step.then(|| (Order::Any, Cond::all([goes_back.clone(), is_same_step])));
        let (a, b) = (self.access(first), self.access(second));
        [(Order::Earlier, goes_back)].into_iter().chain(in_step).all(|(order, cond)| {
            self.solver.grant();
            match self.meeting_where(a, b, order, &cond) {
                Meeting::Never => true,
                Meeting::Unless(conds) => self.add_conditions(&conds, a, b),
                Meeting::Where { .. } => false,
            }
        })
    }
}
