//! Tells the compiler that an innermost loop may run on vector units.
//!
//! ```text
//!                                         #pragma omp simd reduction(+:s)
//! for (j = 0; j < n; j++) s += a[j];      for (j = 0; j < n; j++) s += a[j];
//! ```
//!
//! Legality: the loop's iterations are independent, and share nothing but reductions that have a clause.

use hotloop_ir::print::placeholder;
use hotloop_ir::{Loop, Stmt};

use crate::dataflow::{address_taken, declared, has_loop};
use crate::kernel::{Facts, Kernel};
use crate::make;

/// The clauses for the reductions that OpenMP can make itself, each with a leading blank.
pub fn reduction_clauses(facts: &Facts) -> String {
    let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
    for (place, op) in &facts.reductions {
        let Some((var, operator)) = place.as_var().zip(make::clause_operator(*op, &place.ty)) else { continue };
        match groups.iter_mut().find(|(known, _)| *known == operator) {
            Some((_, names)) => names.push(placeholder(var)),
            None => groups.push((operator, vec![placeholder(var)])),
        }
    }
    groups.iter().map(|(operator, names)| format!(" reduction({operator}:{})", names.join(", "))).collect()
}

pub fn has_only_clauses(facts: &Facts) -> bool {
    facts.selections.is_empty()
        && facts.histograms.is_empty()
        && facts.scratch.is_empty()
        && facts.reductions.iter().all(|(place, op)| make::clause_operator(*op, &place.ty).is_some())
}

/// Clang lets all lanes share whatever private data it leaves in memory: an array declared in the loop, or the
/// accumulator of a `parallel for simd`, whose address goes to the OpenMP library. Such loops need lanes of their own.
pub fn suits_simd(kernel: &Kernel, repeated: &Loop, facts: &Facts) -> bool {
    let private = declared(&repeated.body);
    !has_loop(&repeated.body)
        && has_only_clauses(facts)
        && (facts.reductions.is_empty() || !kernel.is_shared(repeated))
        && private.iter().all(|var| kernel.region.var(*var).ty.is_scalar())
        && address_taken(&repeated.body).is_disjoint(&private)
}

pub fn mark_simd(kernel: &mut Kernel, repeated: Loop, facts: &Facts) -> Vec<Stmt> {
    kernel.is_exact &= !facts.rounds();
    kernel.did("vector loop");
    if kernel.is_shared(&repeated) {
        kernel.is_shared_simd = true;
        return vec![make::as_stmt(repeated)];
    }
    let doubtful = repeated.counter().filter(|counter| make::bound_may_wrap(counter));
    let runs = doubtful.map(|counter| make::continues(counter, counter.start.clone()));
    let mut repeated = make::as_stmt(repeated);
    make::suit_directive(&mut repeated);
    let code = vec![Stmt::verbatim(format!("#pragma omp simd{}", reduction_clauses(facts))), repeated];
    match runs {
        Some(runs) => vec![Stmt::when(runs, code)],
        None => code,
    }
}
