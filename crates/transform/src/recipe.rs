//! Applies the rewrites in their order.

use hotloop_analysis::ReductionOp;
use hotloop_ir::{Expr, Loop, Stmt, StmtKind, VarId};

use crate::dataflow::bodies_mut;
use crate::in_place::{self, Renaming};
use crate::kernel::{Kernel, Nest, flag_stores, narrow_scopes, outer_loops_first, privatise};
use crate::threads::{self, Team};
use crate::vector::{self, Vectorised, Vectors};
use crate::{layout, make, scalar};

/// One way to rewrite a nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// Directives around the loop's own text.
    InPlace { collapses: bool },
    /// Threads that update shared arrays atomically.
    Atomic,
    /// The loop written anew, with its callees inlined.
    Kernel { threads: bool, vectors: Option<Vectors>, may_round: bool },
}

/// A rewritten nest, not yet guarded or printed.
pub struct Draft<'p> {
    pub kernel: Kernel<'p>,
    pub before: Vec<Stmt>,
    /// The loop that threads share, or a line that stands for its text.
    pub shared: Stmt,
    pub after: Vec<Stmt>,
    pub team: Option<Team>,
    pub renamings: Vec<Renaming>,
    /// As [`in_place::InPlace::pointers`].
    pub pointers: Vec<(VarId, Expr)>,
    pub is_collapsed: bool,
    /// The code is right only for a loop that runs at least once.
    pub must_run: bool,
    pub vectorised: Vectorised,
    pub uses_vector_math: bool,
}

/// `root` is the nest's loop, perhaps with an earlier end. The error is a clause that says why the recipe does not apply.
pub fn apply<'p>(nest: &Nest<'p>, root: Loop, recipe: Recipe, thread_count: Option<u32>) -> Result<Draft<'p>, String> {
    let mut kernel = Kernel::new(nest);
    kernel.thread_count = thread_count;
    threads::limit_private_arrays(&mut kernel);
    nest.root_facts().undecided_flags(&root.body).into_iter().for_each(|condition| kernel.assume(condition));
    let counter = root.counter().unwrap_or(&nest.counter).clone();
    let (threads, vectors, may_round) = match recipe {
        Recipe::InPlace { collapses } => {
            kernel.did("threads");
            let mut plan = in_place::plan(&mut kernel, nest, &counter, collapses)?;
            plan.team.needs_order |= threads::needs_static_schedule(&nest.counter);
            return Ok(Draft {
                kernel,
                before: Vec::new(),
                shared: Stmt::verbatim(layout::EDITED),
                after: Vec::new(),
                team: Some(plan.team),
                renamings: plan.renamings,
                pointers: plan.pointers,
                is_collapsed: collapses,
                must_run: plan.must_run,
                vectorised: Vectorised::default(),
                uses_vector_math: false,
            });
        }
        Recipe::Atomic => (true, None, false),
        Recipe::Kernel { threads, vectors, may_round } => (threads, vectors, may_round),
    };

    kernel.may_round = may_round;
    let mut code =
        privatise(&mut kernel, Box::new(root)).map_err(|_| "the last value of a variable can't be traced")?;
    let mut team = threads.then(Team::default);
    if let Some(team) = &mut team {
        kernel.did("threads");
        share_data(&mut kernel, &mut code, team, recipe == Recipe::Atomic)?;
        let mut before = Vec::new();
        let last = threads::last_counter(&mut kernel, &nest.root_facts().scratch, &counter, &mut before);
        let at = shared_position(&kernel, &code)?;
        threads::use_workspaces(&mut kernel, &mut code[at..=at], last.as_ref()).ok_or(threads::NO_WORKSPACE)?;
        code.splice(0..0, before);
    }
    if recipe == Recipe::Atomic {
        scalar::promote_shared(&mut kernel, &mut code);
    } else {
        simplify(&mut kernel, &mut code);
    }
    if let Some(team) = &mut team {
        let facts = kernel.shared_facts();
        facts
            .accumulators()
            .all(|place| place.as_var().is_some())
            .then_some(())
            .ok_or("an accumulator can't be kept in a variable")?;
        team.combine(&mut kernel, &facts);
    }
    let mut vectorised = Vectorised::default();
    if let Some(vectors) = vectors {
        vectorised = vector::vectorise(&mut kernel, &mut code, vectors);
    }

    let at = shared_position(&kernel, &code)?;
    let after = code.split_off(at + 1);
    let mut shared = code.remove(at);
    make::suit_directive(&mut shared);
    if let (Some(team), Some(counter)) = (&mut team, shared.as_loop().and_then(Loop::counter)) {
        team.needs_order |= threads::needs_static_schedule(counter);
    }
    let uses_vector_math = may_round && vectorised.loops() > 0;
    Ok(Draft {
        kernel,
        before: code,
        shared,
        after,
        team,
        renamings: Vec::new(),
        pointers: Vec::new(),
        is_collapsed: false,
        must_run: true,
        vectorised,
        uses_vector_math,
    })
}

fn shared_position(kernel: &Kernel, code: &[Stmt]) -> Result<usize, String> {
    let is_shared = |stmt: &Stmt| stmt.as_loop().is_some_and(|repeated| kernel.is_shared(repeated));
    code.iter().position(is_shared).ok_or_else(|| "its outer loop was lost in rewriting".into())
}

fn share_data(kernel: &mut Kernel, code: &mut Vec<Stmt>, team: &mut Team, is_atomic: bool) -> Result<(), String> {
    let key = (kernel.region.site, kernel.shared_counter);
    let mut facts = kernel.shared_facts();
    let mut flags = Vec::new();
    let at = shared_position(kernel, code)?;
    for selection in facts.selections.iter_mut().filter(|selection| threads::needs_found_flag(selection)) {
        let found = make::bind(&mut kernel.region, &mut flags, "found", make::int(0));
        for body in bodies_mut(&mut code[at]) {
            selection.companions.first().into_iter().for_each(|companion| flag_stores(body, companion, &found));
        }
        selection.companions.push(found);
    }
    if is_atomic {
        let is_update = |op: &ReductionOp| make::identity(*op, &hotloop_ir::Type::INT).is_some();
        let histograms = std::mem::take(&mut facts.histograms);
        kernel.is_exact &= !kernel.shared_facts().rounds();
        (bodies_mut(&mut code[at]).into_iter())
            .try_for_each(|body| threads::make_atomic(body, &histograms))
            .filter(|()| !histograms.is_empty() && histograms.iter().all(|(_, op)| is_update(op)))
            .ok_or("its updates can't be made atomic")?;
        kernel.did("atomic updates");
    }
    kernel.facts.insert(key, facts.clone());

    let copies = threads::copy_buffers(kernel, team, &facts)
        .ok_or("the extent of an array that it accumulates into is unknown")?;
    threads::use_copies(kernel, &mut code[at..=at], &copies)?;
    code.splice(at..at, flags);
    Ok(())
}

fn simplify(kernel: &mut Kernel, code: &mut Vec<Stmt>) {
    let Ok(at) = shared_position(kernel, code) else { return };
    let mut nest = vec![code.remove(at)];
    scalar::promote_shared(kernel, &mut nest);
    for stmt in nest.iter_mut().filter(|stmt| stmt.as_loop().is_some()) {
        for body in bodies_mut(stmt) {
            outer_loops_first(body, &mut |stmt| match stmt.kind {
                StmtKind::Loop(inner) => privatise(kernel, inner).unwrap_or_else(|inner| vec![make::as_stmt(*inner)]),
                _ => vec![stmt],
            });
            narrow_scopes(kernel, body);
        }
    }
    scalar::unroll_short_loops(kernel, &mut nest);
    if kernel.may_round {
        scalar::expand_powers(kernel, &mut nest);
        scalar::use_reciprocals(kernel, &mut nest);
    }
    scalar::hoist_invariants(kernel, &mut nest);
    scalar::select_values(&mut nest);
    scalar::hoist_invariants(kernel, &mut nest);
    scalar::promote_accumulators(kernel, &mut nest);
    nest.iter_mut().flat_map(bodies_mut).for_each(|body| scalar::reuse_loads(kernel, body));
    code.splice(at..at, nest);
}
