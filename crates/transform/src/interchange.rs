//! Swaps a serial loop with the independent loop that is its whole body, so that threads start once.
//!
//! ```text
//! for (t = 0; t < steps; t++)                 for (i = 0; i < n; i++)
//!     for (i = 0; i < n; i++)                     for (t = 0; t < steps; t++)
//!         x[i] = f(x[i], t);                          x[i] = f(x[i], t);
//! ```
//!
//! Legality: the nest is rectangular and its counters are dead afterwards; the swapped nest's outer loop is independent,
//! so that every dependence stays within one of its iterations and keeps its order; and no value passes through a
//! private variable from one run of the body to another.

use hotloop_analysis::{Analyzer, Independence, LastValue};
use hotloop_ir::{Counter, FunctionId, LoopId, Node, Region, StmtKind};

use crate::dataflow::{Fate, address_taken, assigned, changed_by, fate, may_leave};
use crate::kernel::{Kernel, Nest};
use crate::scalar::may_fault;

pub fn interchanged<'p>(analyzer: &Analyzer<'p>, site: LoopId, function: FunctionId) -> Option<Nest<'p>> {
    let mut region = Region::close(analyzer.whole.program, site, function).filter(|it| it.prelude.is_empty())?;
    let (outer, changing) = (region.root.counter()?.clone(), changed_by(&region.root));
    let [only] = region.root.body.as_slice() else { return None };
    let (inner, body) = (only.as_loop()?.counter()?.clone(), only.as_loop()?.body.clone());
    let is_own = |counter: &Counter| {
        !assigned(&body).contains(&counter.var)
            && !address_taken(&body).contains(&counter.var)
            && (counter.declares
                || !(analyzer.whole.is_live_after(&region, counter.var)
                    || analyzer.whole.is_address_taken(counter.var)))
    };
    (is_own(&outer) && is_own(&inner) && outer.var != inner.var && !body.iter().any(may_leave)).then_some(())?;

    let StmtKind::Loop(nested) = &mut region.root.body.first_mut()?.kind else { return None };
    std::mem::swap(&mut region.root.header, &mut nested.header);
    let proof: Independence = analyzer.analyze_region(region).proofs.pop()?;
    let passes_nothing = |private: &hotloop_analysis::Private| {
        let is_local = |var| var == outer.var || (private.place.ty.is_scalar() && fate(&body, var) != Fate::MayBeRead);
        private.last_value == LastValue::Dead && private.place.as_var().is_some_and(is_local)
    };
    let is_plain = proof.inductions.is_empty() && proof.selections.is_empty() && proof.scratch.is_empty();
    (is_plain && proof.privates.iter().all(passes_nothing)).then_some(())?;

    let mut nest = Nest::new(analyzer, proof)?;
    nest.is_interchanged = true;
    let kernel = Kernel::new(&nest);
    [&outer, &inner]
        .iter()
        .flat_map(|counter| [&counter.start, &counter.bound, &counter.step])
        .all(|part| kernel.stability.is_invariant(Node::Expr(part), &changing) && !may_fault(&kernel, part))
        .then_some(nest)
}
