//! Whether a nest's iterations may run in one particular other order.

use std::collections::HashSet;

use hotloop_ir::{LoopId, Region, StmtKind, VarId};

use super::Decision;
use super::carried::Evidence;
use super::overlap::{Meeting, Order};
use super::proof::in_order;
use crate::loops::explain::Refusal;
use crate::loops::symbolic::{Cond, Poly};
use crate::loops::trace::{Access, Definition, Pass};
use crate::{Dependence, LastValue, Licence, Private, Reordering};

pub type Answer<T = ()> = Result<T, Box<Dependence>>;

impl<'d, 'a, 'p> Decision<'d, 'a, 'p> {
    pub fn licence(mut self, inner: &[LoopId], reordering: Reordering) -> Answer<Licence<'p>> {
        let band = self.band(inner)?;
        let keeps_order = reordering == Reordering::None;
        let needs_apartness = !keeps_order || !self.is_header_out_of_reach();
        let obstacle = self.trace.obstacles.first().filter(|_| needs_apartness).map(|obstacle| &obstacle.refusal);
        if let Some(refusal) = obstacle.or_else(|| band.iter().find_map(|pass| pass.flaw.as_ref())) {
            return Err(self.effect(refusal.clone()).into());
        }
        self.check_headers(&band)?;
        self.test_requirements().map_err(|refusal| self.effect(refusal))?;
        match reordering {
            Reordering::None => {}
            Reordering::Interchange | Reordering::Tiling => self.check_nest(&band, reordering)?,
            Reordering::Distribution | Reordering::Fusion(_) => self.check_parts(reordering)?,
        }
        if needs_apartness {
            self.guard_pointers()?;
        }
        Ok(self.into_licence())
    }

    pub fn guard_pointers(&mut self) -> Answer {
        self.solver.renew();
        Ok(self.separate_pointers().map_err(|refusal| self.effect(refusal))?)
    }

    pub fn into_licence(self) -> Licence<'p> {
        Licence { region: self.trace.region.clone(), guards: in_order(self.found.tests, self.found.guards) }
    }

    /// The root and the loops of `inner`.
    fn band(&self, inner: &[LoopId]) -> Answer<Vec<&'d Pass<'a>>> {
        let mut band = vec![self.pass];
        for &site in inner {
            let found: Vec<_> = self.trace.passes.iter().filter(|pass| pass.source.site == Some(site)).collect();
            let [pass] = found[..] else { return Err(self.effect(Refusal::unreached()).into()) };
            band.push(pass);
        }
        Ok(band)
    }

    fn counts(&self, band: &[&Pass], access: &Access) -> bool {
        let mut counters = band.iter().filter_map(|pass| pass.source.counter());
        counters.any(|counter| self.trace.variable(access.base) == Some(counter.var))
    }

    /// Whether neither a pointer nor an unknown call can change the root's counter, or what its header reads.
    fn is_header_out_of_reach(&self) -> bool {
        let (region, whole) = (&self.trace.region, self.trace.whole);
        let writes = self.shared_where(|access| access.is_write);
        self.trace.accesses.iter().filter(|access| !self.is_inside(access.scope)).all(|access| {
            let is_own = |var| whole.is_unshared(var) || region.var(var).constant.is_some();
            self.trace.variable(access.base).is_some_and(is_own)
                || (self.trace.obstacles.is_empty()
                    && !writes.iter().any(|&at| self.may_alias(self.access(at), access)))
        })
    }

    fn check_headers(&self, band: &[&Pass]) -> Answer {
        let body = band[band.len() - 1].scope;
        let reads = self.shared_where(|read| !self.symbols.encloses(body, read.scope) && !self.counts(band, read));
        for write in self.shared_where(|access| access.is_write) {
            if let Some(&read) = reads.iter().find(|&&read| self.trace.may_meet(self.access(write), self.access(read)))
            {
                return Err(self.header_dependence(write, read).into());
            }
        }
        Ok(())
    }

    fn header_dependence(&self, write: usize, read: usize) -> Dependence {
        let [write, read] = [write, read].map(|at| self.culprit(self.access(at)));
        self.effect(Refusal::changes_header(&write, &read))
    }

    /// The pairs among `accesses` that may meet and whose order matters, without those that are just like another.
    fn conflicts(&self, accesses: impl Iterator<Item = usize>) -> Vec<(usize, usize)> {
        let mut seen = HashSet::new();
        let is_new = |&at: &usize| {
            let Access { base, offset, size, ty, scope, is_write, facts, .. } = self.access(at);
            // Updates are all kept, as each may have another operator.
            self.operator(at).is_some() || seen.insert((base, offset, size, ty, scope, facts, is_write, self.part(at)))
        };
        let mut pairs = self.ordered_pairs(&accesses.filter(is_new).collect::<Vec<_>>());
        pairs.retain(|&(first, second)| {
            let (a, b) = (self.access(first), self.access(second));
            self.trace.may_meet(a, b) && !(self.may_reorder(&a.ty) && self.are_one_reduction(first, second))
        });
        pairs
    }

    /// Rules out, by proof or guard, that `first` meets `second` in a later iteration of `level` where `cond` holds.
    fn rules_out(&mut self, level: &Decision<'d, 'a, 'p>, (first, second): (usize, usize), cond: &Cond) -> bool {
        let (a, b) = (self.access(first), self.access(second));
        self.solver.renew();
        match level.meeting_where(a, b, Order::Earlier, cond) {
            Meeting::Never => true,
            Meeting::Unless(conds) => self.add_conditions(&conds, a, b),
            // As in `a[i * 100 + j]`, whose rows stay apart while `j` stays below 100.
            Meeting::Where { cond: meeting, is_exact: true } if level.have_one_pace(a, b) => {
                let harmful = Cond::all([meeting, cond.clone(), level.instances(a, b, Order::Earlier)]);
                level.harmless_parameters(a, b, &harmful).is_some_and(|guard| self.add_conditions(&[guard], a, b))
            }
            Meeting::Where { .. } => false,
        }
    }

    /// Whether each iteration moves both accesses on by the same amount.
    fn have_one_pace(&self, a: &Access, b: &Access) -> bool {
        let pace = |access: &Access| Some(access.offset.linear_in(self.symbols.loops[self.focus].counter)?.0);
        pace(a).is_some_and(|own| !own.is_zero() && Some(own) == pace(b))
    }

    fn check_nest(&mut self, band: &[&'d Pass<'a>], reordering: Reordering) -> Answer {
        let last = band.len() - 1;
        let mut body = self.within(band[last]);
        // The last iteration of a rectangular nest stays the last, and so leaves the same value.
        let is_rectangular = band.iter().all(|pass| {
            let end = self.symbols.loops[pass.number].end.as_ref();
            end.is_some_and(|end| self.symbols.is_fixed(end, 0))
                && pass
                    .progress
                    .0
                    .atoms()
                    .all(|atom| atom == self.symbols.loops[pass.number].counter || !self.symbols.varies(atom, 0))
        });
        body.settle_privates(|Private { place, last_value }| match last_value {
            LastValue::Dead => true,
            LastValue::Final => is_rectangular && place.ty.is_scalar(),
            LastValue::Conditional => false,
        });
        let is_open = |at: &usize| !body.settled.contains(at) && !self.counts(band, self.access(*at));
        let conflicts = self.conflicts(body.shared.iter().copied().filter(is_open));
        for depth in 0..last {
            let level = self.within(band[depth]);
            let leads: Vec<_> = band.iter().map(|pass| level.lead(pass)).collect();
            for cond in reversals(&leads, depth, reordering) {
                if let Some(&(first, second)) = conflicts.iter().find(|&&pair| !self.rules_out(&level, pair, &cond)) {
                    return Err(level.dependence(first, second, Evidence::Subscripts(&cond)).into());
                }
            }
        }
        Ok(())
    }

    /// How many `Verbatim` lines come before the access.
    fn part(&self, at: usize) -> usize {
        self.trace.marks.partition_point(|&mark| mark <= at)
    }

    fn check_parts(&mut self, reordering: Reordering) -> Answer {
        let cuts = self.pass.source.body.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Verbatim(_)));
        if self.trace.marks.is_empty() || cuts.count() != self.trace.marks.len() {
            return Err(self.effect(Refusal::too_complex(self.span())).into());
        }
        let last_loop = if let Reordering::Fusion(site) = reordering { site } else { self.trace.region.site };
        let mut accesses = self.shared_where(|access| self.is_inside(access.scope) && !self.is_counter(access));
        let variable = |at: usize| self.trace.variable(self.access(at).base);
        let mut private: HashSet<_> = accesses.iter().filter_map(|&at| variable(at)).collect();
        private.retain(|&var| self.is_private_to_parts(var, last_loop));
        accesses.retain(|&at| !variable(at).is_some_and(|var| private.contains(&var)));

        let level = self.within(self.pass);
        for (first, second) in self.conflicts(accesses.into_iter()) {
            if self.part(first) > self.part(second) && !self.rules_out(&level, (first, second), &Cond::TRUE) {
                let evidence = Evidence::Subscripts(&Cond::TRUE);
                return Err(Box::new(match reordering {
                    Reordering::Fusion(_) => self.reversed_dependence(first, second, evidence),
                    _ => self.dependence(first, second, evidence),
                }));
            }
        }
        Ok(())
    }

    /// Whether each part writes the variable before it reads it, and no other order can leave another value to be read.
    fn is_private_to_parts(&self, var: VarId, last_loop: LoopId) -> bool {
        let uses = self.shared_where(|access| self.trace.variable(access.base) == Some(var));
        let is_in = |definition: &Definition, part| self.part(definition.before.saturating_sub(1)) == part;
        let is_written_first = uses
            .iter()
            .all(|&at| self.access(at).is_write || self.is_covered(at, &|definition| is_in(definition, self.part(at))));
        let last = uses[uses.len() - 1];
        let is_always_written_last = self.trace.region.var(var).ty.is_scalar()
            && self.trace.definitions.iter().any(|definition| {
                (definition.base, definition.scope) == (self.access(last).base, self.pass.scope)
                    && Some(definition.size as u64) == self.trace.region.program.size_of(&self.trace.region.var(var).ty)
                    && is_in(definition, self.part(last))
            });
        let is_live = || {
            let mut after_all: Region = self.trace.region.clone();
            after_all.site = last_loop;
            self.is_live(var) || self.trace.whole.is_live_after(&after_all, var)
        };
        !self.trace.addressed.contains(&var) && is_written_first && (is_always_written_last || !is_live())
    }
}

/// The ways in which the new order runs the sink first, of a dependence that the loop at `depth` carries.
fn reversals(leads: &[Poly], depth: usize, reordering: Reordering) -> Vec<Cond> {
    let is_behind = |at: usize| Cond::less(&leads[at], &0.into());
    if reordering == Reordering::Tiling {
        return (depth + 1..leads.len()).map(is_behind).collect();
    }
    let mut order: Vec<_> = (0..leads.len()).collect();
    order.swap(0, leads.len() - 1);
    let deciding: Vec<_> = order.into_iter().take_while(|&at| at != depth).filter(|&at| at > depth).collect();
    let are_level = |count: usize| deciding[..count].iter().map(|&at| Cond::between(0, &leads[at], 0));
    (0..deciding.len()).map(|count| Cond::all(are_level(count).chain([is_behind(deciding[count])]))).collect()
}
