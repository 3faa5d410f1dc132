//! Loads once what an iteration reads again after a store, which a compiler must assume to have changed it.
//!
//! ```text
//! h[a] += w[i];                               double w2 = w[i];
//! h[b] += w[i];                               h[a] += w2; h[b] += w2;
//! ```
//!
//! Legality: the data is read-only, its address stays the same, and the first load was sure to be made.

use hotloop_ir::{Expr, Node, NodeMut, Stmt, StmtKind};

use crate::dataflow::{any_node, assigned, bodies_mut, sure_loads, target};
use crate::kernel::Kernel;
use crate::make;

pub fn reuse_loads(kernel: &mut Kernel, body: &mut Vec<Stmt>) {
    let mut at = 0;
    while at < body.len() {
        let Some(load) = repeated_load(kernel, &body[at..]) else {
            bodies_mut(&mut body[at]).into_iter().for_each(|inner| reuse_loads(kernel, inner));
            at += 1;
            continue;
        };
        let (name, mut binding) = (make::value_hint(&kernel.region, &load), Vec::new());
        let read = make::bind(&mut kernel.region, &mut binding, &name, load.clone()).load();
        kernel.replace(&mut body[at..], &mut |node| match node {
            NodeMut::Expr(expr) if *expr == load => {
                *expr = read.clone();
                true
            }
            _ => false,
        });
        body.splice(at..at, binding);
        at += 2;
    }
}

/// A load of the first statement that is made again after a store to memory.
fn repeated_load(kernel: &Kernel, rest: &[Stmt]) -> Option<Expr> {
    let StmtKind::Assign(..) = rest.first()?.kind else { return None };
    let store = rest.iter().position(|stmt| target(stmt).is_some_and(|place| place.root_var().is_none()))?;
    let changing = assigned(rest);
    let is_repeated = |load: &&Expr| {
        kernel.stability.is_invariant(Node::Expr(load), &changing)
            && any_node(&rest[store + 1..], &mut |node| matches!(node, Node::Expr(expr) if expr == *load))
    };
    sure_loads(&rest[0]).into_iter().find(is_repeated).cloned()
}
