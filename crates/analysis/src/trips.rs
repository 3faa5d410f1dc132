//! The loops that run the same number of iterations on every input.

use hotloop_ir::simplify::fold;
use hotloop_ir::{
    BinaryOp, Counter, Expr, ExprKind, Loop, LoopId, Node, NodeMut, Place, Program, StmtKind, VarId, walk,
};

/// `None` unless the loop's header fixes it, the same in each instantiation, and the body cannot cut it short.
pub fn constant_trip_count(program: &Program, site: LoopId) -> Option<u64> {
    let counts: Vec<u64> =
        copies(program, site).into_iter().map(|copy| exact_trips(program, copy)).collect::<Option<_>>()?;
    counts.first().copied().filter(|first| counts.iter().all(|count| count == first))
}

/// The loop in each function that has it.
pub(crate) fn copies(program: &Program, site: LoopId) -> Vec<&Loop> {
    let mut found = Vec::new();
    for &function in &program[site].functions {
        walk(&program[function].body, &mut |node| {
            if let Node::Stmt(stmt) = node {
                found.extend(stmt.as_loop().filter(|inner| inner.site == Some(site)));
            }
        });
    }
    found
}

pub(crate) fn exact_trips(program: &Program, repeated: &Loop) -> Option<u64> {
    let written = repeated.counter().filter(|counter| runs_to_its_end(repeated, counter.var))?;
    let [start, bound, step] = [&written.start, &written.bound, &written.step].map(|part| folded(program, part));
    let (distance, stride) = (bound.as_int()? - start.as_int()?, step.as_int().filter(|&stride| stride != 0)?);
    let meets_bound = match written.test {
        BinaryOp::Lt | BinaryOp::Le => stride > 0,
        BinaryOp::Gt | BinaryOp::Ge => stride < 0,
        _ => distance % stride == 0 && distance / stride >= 0,
    };
    let trips = Counter { start: start.clone(), bound, step, ..written.clone() }.constant_trips()?;
    // The counter may wrap before it gets there, as an unsigned one that counts down to zero does.
    let last = start.as_int()? + trips.checked_mul(stride)?;
    let fits = fold(Expr::int(last, hotloop_ir::Type::LONG).cast(start.ty)).as_int() == Some(last);
    u64::try_from(trips).ok().filter(|_| meets_bound && fits)
}

/// `expr` with the values of the constants that it names, worked out as far as possible.
pub(crate) fn folded(program: &Program, expr: &Expr) -> Expr {
    let mut expr = expr.clone();
    NodeMut::Expr(&mut expr).rewrite(&mut |node| {
        if let NodeMut::Expr(read) = node
            && let Some(constant) = read.as_var().and_then(|var| program[var].constant.as_ref())
        {
            *read = constant.clone().cast(read.ty.clone());
        }
    });
    fold(expr)
}

fn runs_to_its_end(repeated: &Loop, counter: VarId) -> bool {
    let is_counter = |place: &Place| place.as_var() == Some(counter);
    let (mut own_blocks, mut is_disturbed) = (Vec::new(), false);
    walk(&repeated.body, &mut |node| match node {
        Node::Stmt(stmt) => match &stmt.kind {
            StmtKind::Block(label, _) => own_blocks.push(*label),
            StmtKind::Exit(label) => is_disturbed |= !own_blocks.contains(label),
            StmtKind::Return(_) | StmtKind::Opaque { .. } => is_disturbed = true,
            StmtKind::Assign(place, _) => is_disturbed |= is_counter(place),
            StmtKind::Call(call) => is_disturbed |= call.result.as_ref().is_some_and(is_counter),
            StmtKind::Loop(inner) => is_disturbed |= inner.counter().is_some_and(|inner| inner.var == counter),
            _ => {}
        },
        Node::Expr(Expr { kind: ExprKind::Address(place), .. }) => is_disturbed |= is_counter(place),
        _ => {}
    });
    !is_disturbed
}
