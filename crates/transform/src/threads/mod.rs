//! Shares a loop's iterations among OpenMP threads.
//!
//! ```text
//!                                         #pragma omp parallel for schedule(static) reduction(+:s) if(n >= 5000)
//! for (i = 0; i < n; i++) s += a[i];      for (i = 0; i < n; i++) s += a[i];
//! ```
//!
//! What no clause can combine exactly, each thread does on a copy, and the copies are merged in the threads' order.
//!
//! Legality: the loop has a proof of independence, whose guards hold.

mod buffers;
mod threshold;
mod workspaces;

use hotloop_analysis::Selection;
use hotloop_ir::print::placeholder;
use hotloop_ir::{BinaryOp, Counter, Expr, Place, Stmt, Type, VarId};

pub use buffers::{Copy, copy_buffers, limit_private_arrays, make_atomic, use_copies};
pub use threshold::{Threshold, threshold};
pub use workspaces::{NO_WORKSPACE, last_counter, own_pointer, use_workspaces, workspaces};

use hotloop_source::Prefix;

use crate::kernel::{Facts, Kernel};
use crate::make::{self, bind};
use crate::vector::reduction_clauses;

/// What a team of threads does beside the loop itself.
#[derive(Clone, Default)]
pub struct Team {
    /// Clauses of the `parallel` directive, each with a leading blank.
    pub clauses: String,
    /// Clauses of the `for` directive.
    pub loop_clauses: String,
    pub before: Vec<Stmt>,
    /// Run by one thread after another, in order.
    pub merge: Vec<Stmt>,
    pub after: Vec<Stmt>,
    /// The merge relies on each thread having one stretch of iterations, in the threads' order.
    pub needs_order: bool,
}

/// The choices that are tuned by measurement, as C text.
#[derive(Default)]
pub struct Settings {
    pub schedule: Option<String>,
    pub thread_limit: Option<String>,
    /// Whether there is enough work for threads.
    pub condition: Option<String>,
}

/// The number of threads, as a primary expression of C.
pub fn team_size(prefix: &Prefix, limit: Option<&str>) -> String {
    let all = prefix.apply("hl_max_threads()");
    limit.map_or(all.clone(), |limit| format!("({all} < ({limit}) ? {all} : ({limit}))"))
}

pub fn clause(name: &str, vars: &[VarId]) -> String {
    let names: Vec<String> = vars.iter().map(|var| placeholder(*var)).collect();
    if vars.is_empty() { String::new() } else { format!(" {name}{})", names.join(", ")) }
}

/// Where the last of equal values wins, a thread that found nothing can't be told from one that found an equal.
pub fn needs_found_flag(selection: &Selection) -> bool {
    matches!(selection.test, BinaryOp::Le | BinaryOp::Ge) && !selection.companions.is_empty()
}

/// GCC's other schedules run no iteration of a loop that counts down in an unsigned type narrower than `long`.
pub fn needs_static_schedule(counter: &Counter) -> bool {
    make::counts_down(counter) && matches!(counter.start.ty, Type::Int(int) if !int.signed && int.bits() < 64)
}

impl Team {
    /// Arranges for the accumulators of `facts`, which are all variables, to be combined. A selection that
    /// [`needs_found_flag`] has that flag as its last companion.
    pub fn combine(&mut self, kernel: &mut Kernel, facts: &Facts) {
        kernel.is_exact &= !facts.rounds();
        self.clauses += &reduction_clauses(facts);
        let mut own = Vec::new();
        let mut total = |team: &mut Team, part: &Place| {
            own.extend(part.as_var());
            let name = format!("{}_all", make::hint(&kernel.region, part));
            let total = bind(&mut kernel.region, &mut team.before, &name, part.clone().load());
            team.after.push(Stmt::assign(part.clone(), total.clone().load()));
            total
        };
        for (part, op) in facts.reductions.iter().filter(|(part, op)| make::clause_operator(*op, &part.ty).is_none()) {
            let total = total(self, part);
            self.before.extend(make::identity(*op, &part.ty).map(|start| Stmt::assign(part.clone(), start)));
            self.merge.push(make::combine(*op, total, part.clone().load()));
        }
        for selection in &facts.selections {
            let parts: Vec<&Place> = std::iter::once(&selection.key).chain(&selection.companions).collect();
            let totals: Vec<Place> = parts.iter().map(|part| total(self, part)).collect();
            let mut wins = Expr::binary(selection.test, selection.key.clone().load(), totals[0].clone().load());
            if let Some(found) = selection.companions.last().filter(|_| needs_found_flag(selection)) {
                // Peeled iterations may have set it.
                self.before.push(Stmt::assign(found.clone(), make::int(0)));
                wins = Expr::binary(BinaryOp::And, make::is_set(found.clone().load()), wins);
            }
            let keep = totals.into_iter().zip(parts).map(|(total, part)| Stmt::assign(total, part.clone().load()));
            self.merge.push(Stmt::when(wins, keep.collect()));
            self.needs_order |= !selection.companions.is_empty() || selection.key.ty.is_float();
        }
        self.clauses += &clause("firstprivate(", &own);
    }

    /// Whether the code calls OpenMP's functions.
    pub fn needs_header(&self, settings: &Settings) -> bool {
        !self.merge.is_empty() || settings.thread_limit.is_some()
    }

    /// The directives around `repeated`, which is the loop or a line that stands for its text.
    pub fn around(&self, kernel: &mut Kernel, repeated: Stmt, settings: &Settings) -> Vec<Stmt> {
        let schedule = settings.schedule.as_deref().filter(|_| !self.needs_order).unwrap_or("static");
        let mut team = self.clauses.clone();
        if let Some(condition) = &settings.condition {
            // With `simd`, a bare `if` would switch off the vectors too.
            team += &format!(" if({}{condition})", if kernel.is_shared_simd { "parallel: " } else { "" });
        }
        if let Some(limit) = &settings.thread_limit {
            team += &format!(" num_threads{}", team_size(&kernel.region.program.prefix, Some(limit)));
        }
        team.extend(kernel.thread_count.map(|count| format!(" num_threads({count})")));
        let simd = if kernel.is_shared_simd { " simd" } else { "" };
        // Otherwise LLVM's runtime loses the last values if the thread that ran the last iteration goes on to steal
        // earlier ones, and Clang vectorises one thread's iterations as if they shared none of its own memory.
        let order = if schedule.starts_with("static") { "" } else { "monotonic: " };
        let share = format!("for{simd} schedule({order}{schedule}){}", self.loop_clauses);
        if kernel.thread_setup.is_empty() && self.merge.is_empty() {
            let directive = Stmt::verbatim(format!("#pragma omp parallel {share}{team}"));
            return [self.before.clone(), vec![directive, repeated], self.after.clone()].concat();
        }

        let mut code = self.before.clone();
        code.extend([Stmt::verbatim(format!("#pragma omp parallel{team}")), Stmt::verbatim("{")]);
        code.extend(kernel.thread_setup.clone());
        code.extend([Stmt::verbatim(format!("#pragma omp {share}")), repeated]);
        code.extend(kernel.thread_finish.clone());
        if !self.merge.is_empty() {
            let turn = kernel.region.temporary("turn", Type::INT);
            let threads = kernel.region.program.prefix.apply("hl_num_threads()");
            let open = [Stmt::verbatim("#pragma omp ordered"), Stmt::verbatim("{")];
            let body = [open.into(), self.merge.clone(), vec![Stmt::verbatim("}")]].concat();
            code.extend([
                Stmt::verbatim("/* Each thread adds its results in turn. */"),
                Stmt::verbatim("#pragma omp for ordered schedule(static, 1) nowait"),
                make::repeat(turn, make::text(&kernel.region, &threads, Type::INT), body),
            ]);
        }
        code.push(Stmt::verbatim("}"));
        [code, self.after.clone()].concat()
    }
}
