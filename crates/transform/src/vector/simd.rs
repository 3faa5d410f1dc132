//! Tells the compiler that an innermost loop may run on vector units.
//!
//! ```text
//!                                         #pragma omp simd reduction(+:s)
//! for (j = 0; j < n; j++) s += a[j];      for (j = 0; j < n; j++) s += a[j];
//! ```
//!
//! Legality: the loop's iterations are independent, and share nothing but reductions that have a clause.

use hotloop_ir::print::placeholder;
use hotloop_ir::{BinaryOp, Expr, ExprKind, Loop, Node, Stmt, StmtKind};

use crate::dataflow::{address_taken, any_node, changed_by, counter_of, declared, each_stmt, has_loop};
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

/// Whether a test on the counter decides if an integer is divided that is the same in all iterations. Clang 19 works that
/// out in the first lane alone, and by 1 where that lane's test fails.
pub fn divides_alike_under_a_test(repeated: &Loop) -> bool {
    let mut varying = changed_by(repeated);
    each_stmt(&repeated.body, &mut |stmt| counter_of(stmt).into_iter().for_each(|var| _ = varying.remove(&var)));
    let varies = |expr: &Expr| Node::Expr(expr).mentions(&|var| varying.contains(&var));
    let divides = |part: Node| {
        part.any(&mut |node| match node {
            Node::Expr(whole @ Expr { kind: ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor), .. }) => {
                whole.ty.is_int() && Node::Expr(divisor).mentions(&|_| true) && !varies(whole)
            }
            _ => false,
        })
    };
    any_node(&repeated.body, &mut |node| match node {
        Node::Stmt(Stmt { kind: StmtKind::If(test, then, otherwise), .. }) => {
            varies(test) && then.iter().chain(otherwise).any(|stmt| divides(Node::Stmt(stmt)))
        }
        Node::Expr(expr) => match &expr.kind {
            ExprKind::Select(test, a, b) => varies(test) && (divides(Node::Expr(a)) || divides(Node::Expr(b))),
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, test, rest) => varies(test) && divides(Node::Expr(rest)),
            _ => false,
        },
        _ => false,
    })
}
