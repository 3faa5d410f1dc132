//! Which loops run inside which, by their text or through calls.

use std::collections::BTreeSet;

use hotloop_ir::{Callee, FunctionId, LoopId, Node, Program, Stmt, StmtKind, walk};

/// The loops that may run during an iteration of `outer`.
pub fn loops_inside(program: &Program, outer: LoopId) -> BTreeSet<LoopId> {
    let mut called = BTreeSet::new();
    for &function in &program[outer].functions {
        walk(&program[function].body, &mut |node| {
            if let Node::Stmt(stmt) = node
                && let Some(found) = stmt.as_loop().filter(|found| found.site == Some(outer))
            {
                add_callees(program, &found.body, &mut called);
            }
        });
    }
    let mut inside = loops_of(program, &called);
    inside.extend(program.loop_ids().filter(|&inner| program[outer].span.contains(program[inner].span)));
    inside.remove(&outer);
    inside
}

/// The loops that may run during a call of `function`.
pub fn loops_under(program: &Program, function: FunctionId) -> BTreeSet<LoopId> {
    loops_of(program, &functions_under(program, function))
}

/// `function`, and those that it may call.
pub fn functions_under(program: &Program, function: FunctionId) -> BTreeSet<FunctionId> {
    let mut called = BTreeSet::from([function]);
    add_callees(program, &program[function].body, &mut called);
    called
}

fn loops_of(program: &Program, functions: &BTreeSet<FunctionId>) -> BTreeSet<LoopId> {
    program.loop_ids().filter(|&site| program[site].functions.iter().any(|owner| functions.contains(owner))).collect()
}

fn add_callees(program: &Program, body: &[Stmt], called: &mut BTreeSet<FunctionId>) {
    let mut pending = vec![body];
    while let Some(body) = pending.pop() {
        walk(body, &mut |node| {
            if let Node::Stmt(Stmt { kind: StmtKind::Call(call), .. }) = node
                && let Callee::Function(callee) = call.callee
                && called.insert(callee)
            {
                pending.push(&program[callee].body);
            }
        });
    }
}
