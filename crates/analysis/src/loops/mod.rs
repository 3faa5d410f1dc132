//! Decides whether a loop's iterations are independent.
//!
//! [`trace`] lists a region's accesses with [`symbolic`] addresses, and [`decide`] settles each pair of them.

mod decide;
mod dormant;
mod explain;
mod limits;
mod order;
mod symbolic;
mod trace;

use std::sync::Arc;

use hotloop_ir::{Loop, LoopId, Node, Place, Program, Region, walk};

use self::decide::{Decision, Trust};
use self::explain::Refusal;
use self::symbolic::Solver;
use self::trace::{Trace, barrier};
pub use self::trace::{assigned_in, early_exit};
use crate::whole::WholeProgram;
use crate::{FpMode, Guard, Independence, LoopFacts, Memory, Pipeline, Remark, Survey, Verdict};

pub struct Analyzer<'p> {
    pub whole: Arc<WholeProgram<'p>>,
    fp: FpMode,
    solver: Solver,
}

impl<'p> Analyzer<'p> {
    /// Under [`FpMode::Exact`] a floating-point sum or product is a dependence.
    pub fn new(program: &'p Program, fp: FpMode) -> Analyzer<'p> {
        Analyzer::sharing(Arc::new(WholeProgram::new(program)), fp)
    }

    /// An analyzer belongs to one thread, but what is known of the whole program need not.
    pub fn sharing(whole: Arc<WholeProgram<'p>>, fp: FpMode) -> Analyzer<'p> {
        Analyzer { whole, fp, solver: Solver::new() }
    }

    /// The facts of a loop as written: the worst over a template's instantiations.
    pub fn analyze(&self, site: LoopId) -> LoopFacts<'p> {
        let program = self.whole.program;
        let unreached = || Refusal::unreached().into_facts();
        let each = program[site].functions.iter().map(|&function| {
            if let Some(excess) = program.locate(site, function).and_then(|(_, stmt)| limits::excess(stmt)) {
                return Refusal::too_large(&excess).into_facts();
            }
            Region::close(program, site, function).map_or_else(unreached, |region| self.analyze_region(region))
        });
        each.reduce(worse).unwrap_or_else(unreached)
    }

    /// The facts of a region that may have been rearranged, as by an interchange.
    pub fn analyze_region(&self, region: Region<'p>) -> LoopFacts<'p> {
        let quiet = dormant::marked(&self.whole, &region).filter(|_| assertion(&region).is_none());
        let is_telling = |facts: &LoopFacts| {
            facts.verdict == Verdict::Serial || facts.proofs.iter().any(|proof| !proof.results.is_empty())
        };
        quiet.map(|quiet| self.decide(quiet)).filter(is_telling).unwrap_or_else(|| self.decide(region))
    }

    /// For a serial loop in one function.
    pub fn pipeline(&self, site: LoopId) -> Option<Pipeline<'p>> {
        let [function] = self.whole.program[site].functions[..] else { return None };
        let region = Region::close(self.whole.program, site, function)?;
        let region = dormant::marked(&self.whole, &region).unwrap_or(region);
        if evident_refusal(&region).is_some() || !region.root.body.iter().any(|stmt| stmt.as_loop().is_some()) {
            return None;
        }
        let trace = Trace::new(&self.whole, &region);
        Decision::new(&trace, trace.passes.last()?, &self.solver, self.fp, Trust::Nothing).into_pipeline()
    }

    fn decide(&self, region: Region<'p>) -> LoopFacts<'p> {
        if let Some(refusal) = evident_refusal(&region).filter(|_| assertion(&region).is_none()) {
            return refusal.into_facts();
        }
        let trace = Trace::new(&self.whole, &region);
        let Some(root) = trace.passes.last() else { return Refusal::unreached().into_facts() };
        let decide = |trust| Decision::new(&trace, root, &self.solver, self.fp, trust).run();
        let proved = decide(Trust::Nothing);
        let assertion = assertion(&region).filter(|_| !proved.as_ref().is_ok_and(|(proof, _)| proof.guards.is_empty()));
        match if assertion.is_some() { decide(Trust::User) } else { proved } {
            Ok((proof, mut assumptions)) => {
                assumptions
                    .extend(assertion.map(|span| Remark { span, text: "the iterations are independent".into() }));
                LoopFacts {
                    verdict: if proof.guards.is_empty() { Verdict::Parallel } else { Verdict::Guarded },
                    reason: explain::summary(&proof, assertion.is_some()),
                    blame: Vec::new(),
                    advice: None,
                    assumptions,
                    proofs: vec![proof],
                }
            }
            Err(refusal) => refusal.into_facts(),
        }
    }

    /// The memory that the region uses, but for the places in `skipped`. The error names what has no bound.
    pub fn memory(&self, region: &Region<'p>, skipped: &[Place]) -> Result<Memory<'p>, Remark> {
        let trace = Trace::new(&self.whole, region);
        let span = region.program[region.site].span;
        let root = trace.passes.last().ok_or(Remark { span, text: "the loop is never reached".into() })?;
        Decision::new(&trace, root, &self.solver, self.fp, Trust::Nothing).into_memory(skipped)
    }

    /// What can be proved of closed code, whose pointers from outside lead to separate arrays. `None` if nothing can.
    pub fn survey(&self, region: &Region<'p>) -> Option<Survey<'p>> {
        let trace = Trace::new(&self.whole, region);
        let decide = |pass| Decision::new(&trace, pass, &self.solver, self.fp, Trust::Nothing);
        let mut survey = decide(trace.passes.last()?).into_survey()?;
        survey.loops =
            trace.passes.iter().filter_map(|pass| Some((pass.source.site?, decide(pass).carriers()))).collect();
        Some(survey)
    }

    /// The independence of `inner`, a loop somewhere inside `outer.region.root`, if it follows from the guards of
    /// `outer` with none of its own. Its `results` and `read_only` are left empty, and it needs no buffers.
    pub fn nested(&self, outer: &Independence<'p>, inner: &Loop) -> Option<Independence<'p>> {
        self.nested_in(&Trace::new(&self.whole, &outer.region), outer, inner)
    }

    /// [`Analyzer::nested`] for each of several loops.
    pub fn each_nested<'l>(
        &self,
        outer: &Independence<'p>,
        loops: &[&'l Loop],
        each: &mut dyn FnMut(&'l Loop, Option<Independence<'p>>),
    ) {
        if !loops.is_empty() {
            let trace = Trace::new(&self.whole, &outer.region);
            loops.iter().for_each(|inner| each(inner, self.nested_in(&trace, outer, inner)));
        }
    }

    fn nested_in(&self, trace: &Trace<'_, 'p>, outer: &Independence<'p>, inner: &Loop) -> Option<Independence<'p>> {
        let mut passes: Vec<_> = trace.passes.iter().filter(|pass| std::ptr::eq(pass.source, inner)).collect();
        if passes.is_empty() {
            passes.extend(trace.passes.iter().filter(|pass| pass.source == inner));
        }
        let [pass] = passes[..] else { return None };
        let trust = if assertion(&outer.region).is_some() { Trust::Nothing } else { Trust::Outer };
        let (mut proof, _) = Decision::new(trace, pass, &self.solver, self.fp, trust).run().ok()?;
        let is_tested = |guard: &Guard| {
            outer.guards.iter().any(|tested| matches!((tested, guard), (Guard::Holds(a), Guard::Holds(b)) if a == b))
        };
        std::mem::take(&mut proof.guards).iter().all(is_tested).then_some(proof)
    }
}

/// What rules a loop out without tracing it. Time-step loops are the largest regions, and mostly end here.
fn evident_refusal(region: &Region) -> Option<Refusal> {
    let span = Some(region.program[region.site].span);
    let mut found = vec![match (region.root.counter(), early_exit(&region.root.body)) {
        (None, _) => Some(Refusal::uncounted(region, None, false, span)),
        (Some(_), exit) => exit.map(|exit| Refusal::early_exit(exit.or(span))),
    }];
    walk(&region.root.body, &mut |node| {
        if let Node::Stmt(stmt) = node {
            found.push(barrier(stmt, stmt.origin.span.or(span)));
        }
    });
    found.into_iter().flatten().min_by_key(|refusal| !refusal.is_serial())
}

fn assertion(region: &Region) -> Option<hotloop_source::Span> {
    region.program[region.root.site?].asserted_parallel
}

fn worse<'p>(a: LoopFacts<'p>, b: LoopFacts<'p>) -> LoopFacts<'p> {
    let is_second = b.verdict > a.verdict;
    let (mut worse, other) = if is_second { (b, a) } else { (a, b) };
    if worse.verdict <= Verdict::Guarded {
        let at = if is_second { 0 } else { worse.proofs.len() };
        worse.proofs.splice(at..at, other.proofs);
        let new: Vec<_> = other.assumptions.into_iter().filter(|remark| !worse.assumptions.contains(remark)).collect();
        worse.assumptions.extend(new);
    }
    worse
}
