//! Which variables differ between lanes. The others are worked out once for a whole block.

use hotloop_ir::{Expr, ExprKind, Header, Node, Stmt, StmtKind, VarId};

use super::exits::leaving_loop;
use super::partial::InOrder;
use crate::dataflow::{Vars, assigned, bodies, declared, one};
use crate::kernel::Kernel;

pub fn varying(kernel: &Kernel, body: &[Stmt], counter: VarId, in_order: &InOrder) -> Vars {
    let private = declared(body);
    let mut vars: Vars = assigned(body).difference(&private).copied().collect();
    vars.extend(private.iter().filter(|var| !kernel.region.var(**var).ty.is_scalar()));
    vars.insert(counter);
    for (stmt, _) in body.iter().zip(in_order.marks(body)).filter(|(_, is_in_order)| *is_in_order) {
        vars.extend(assigned(one(stmt)).into_iter().chain(declared(one(stmt))));
    }
    loop {
        let known = vars.len();
        mark(kernel, body, &private, &mut vars);
        if vars.len() == known {
            return vars;
        }
    }
}

pub fn is_varying(kernel: &Kernel, node: Node, varying: &Vars) -> bool {
    node.any(&mut |node| match node {
        Node::Place(place) => place.as_var().is_some_and(|var| varying.contains(&var)),
        Node::Expr(Expr { kind: ExprKind::Load(place), .. }) => {
            place.as_var().is_none() && !kernel.stability.is_read_only(place)
        }
        Node::Expr(expr) => expr.kind == ExprKind::Unknown,
        Node::Stmt(stmt) => match &stmt.kind {
            StmtKind::Declare(var) => varying.contains(var),
            StmtKind::Assign(place, _) => place.as_var().is_none(),
            StmtKind::Loop(inner) => inner.counter().is_some_and(|counter| varying.contains(&counter.var)),
            _ => false,
        },
    })
}

/// `together` are the variables that every lane in which they exist assigns at this point.
fn mark(kernel: &Kernel, body: &[Stmt], together: &Vars, vars: &mut Vars) {
    for stmt in body {
        let differs = |expr: &Expr, vars: &Vars| is_varying(kernel, Node::Expr(expr), vars);
        let parts_ways = match &stmt.kind {
            StmtKind::Assign(place, value) => {
                vars.extend(place.root_var().filter(|var| !together.contains(var) || differs(value, vars)));
                false
            }
            StmtKind::If(condition, ..) => differs(condition, vars),
            StmtKind::Block(..) => leaving_loop(stmt).is_some_and(|(_, _, leave, _)| differs(leave, vars)),
            StmtKind::Loop(inner) => match &inner.header {
                Header::Counted(counter) => {
                    let differs = [&counter.start, &counter.bound, &counter.step].iter().any(|it| differs(it, vars));
                    vars.extend(differs.then_some(counter.var));
                    differs
                }
                Header::While(condition) => differs(condition, vars),
            },
            _ => false,
        };
        for inner in bodies(stmt) {
            mark(kernel, inner, &if parts_ways { declared(inner) } else { together.clone() }, vars);
        }
    }
}
