//! The questions that a rewrite asks before it changes the order of a loop's work.

use hotloop_ir::simplify::for_each_list;
use hotloop_ir::{Call, Callee, Effects, LoopId, Place, Region, Stmt, StmtKind, Type};

use super::Analyzer;
use super::decide::{Decision, HIDDEN_STATE, Trust};
use super::explain::Refusal;
use super::trace::Trace;
use crate::{Accumulation, Dependence, FpMode, Licence, Reordering};

impl<'p> Analyzer<'p> {
    /// Those that the loop, or a loop inside it, carries in any of a template's instantiations.
    pub fn dependences(&self, site: LoopId) -> Vec<Dependence> {
        let program = self.whole.program;
        let regions = program[site].functions.iter().map(|&function| Region::close(program, site, function));
        let Some(regions) = regions.collect::<Option<Vec<_>>>().filter(|regions| !regions.is_empty()) else {
            return vec![Refusal::unreached().into_dependence(&program.files, program[site].span)];
        };
        let mut found: Vec<Dependence> = Vec::new();
        for region in regions.into_iter().map(|region| self.with_hidden_state(region)) {
            let trace = Trace::new(&self.whole, &region);
            let mut passes: Vec<_> = trace.passes.iter().collect();
            passes.sort_by_key(|pass| pass.number);
            for pass in passes {
                for dependence in Decision::new(&trace, pass, &self.solver, FpMode::Reorder, Trust::Nothing).carried() {
                    if !found.contains(&dependence) {
                        found.push(dependence);
                    }
                }
            }
        }
        found
    }

    /// Whether the region's root and `inner`, the loops that are perfectly nested in it, may run in another order.
    /// Nothing but their own counters may change what their headers read. The error is the dependence in the way.
    pub fn licence(
        &self,
        region: Region<'p>,
        inner: &[LoopId],
        reordering: Reordering,
        fp: FpMode,
    ) -> Result<Licence<'p>, Box<Dependence>> {
        self.ask(region, fp, |decision| decision.licence(inner, reordering))
    }

    /// The scalars in memory that a variable could stand in for while the loop runs, among those that pass `is_wanted`.
    pub fn accumulations(
        &self,
        region: Region<'p>,
        fp: FpMode,
        is_wanted: &dyn Fn(&Accumulation) -> bool,
    ) -> Result<(Vec<Accumulation>, Licence<'p>), Box<Dependence>> {
        self.ask(region, fp, |decision| decision.accumulations(is_wanted))
    }

    fn ask<T>(
        &self,
        region: Region<'p>,
        fp: FpMode,
        question: impl FnOnce(Decision<'_, '_, 'p>) -> Result<T, Box<Dependence>>,
    ) -> Result<T, Box<Dependence>> {
        let (program, region) = (self.whole.program, self.with_hidden_state(region));
        let mut trace = Trace::new(&self.whole, &region);
        // The rewritten code evaluates the root's start again, so what that reads counts too.
        trace.passes.last_mut().into_iter().for_each(|root| root.accesses.start = 0);
        let unreached = || Refusal::unreached().into_dependence(&program.files, program[region.site].span);
        let root = trace.passes.last().ok_or_else(unreached)?;
        self.solver.renew();
        question(Decision::new(&trace, root, &self.solver, fp, Trust::Nothing))
    }

    /// Makes each call that uses a stream, a clock or a generator update one variable instead, so that such calls keep
    /// their order while other work may move past them.
    fn with_hidden_state(&self, mut region: Region<'p>) -> Region<'p> {
        if self.whole.reads_errno() {
            return region;
        }
        let state = Place::var(region.temporary(HIDDEN_STATE, Type::DOUBLE), Type::DOUBLE);
        for_each_list(&mut region.root.body, &mut |list| {
            for mut stmt in std::mem::take(list) {
                if let StmtKind::Call(Call { callee: Callee::External { effects, .. }, .. }) = &mut stmt.kind
                    && let Effects::Ordered(uses) = effects
                {
                    *effects = Effects::Arguments(std::mem::take(uses));
                    list.push(Stmt {
                        origin: stmt.origin.clone(),
                        ..Stmt::assign(state.clone(), state.clone().load())
                    });
                }
                list.push(stmt);
            }
        });
        region
    }
}
