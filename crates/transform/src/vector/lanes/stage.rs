//! Keeps indirect accesses in runs of their own. A compiler that can't gather then gives up on those runs alone, and
//! not on the costly arithmetic beside them.
//!
//! ```text
//! y[i] = exp(t[k[i]]);                        double t2 = t[k[i]];
//!                                             y[i] = exp(t2);
//! ```
//!
//! Legality: a load moves only to just before the assignment that was sure to make it.

use hotloop_ir::{Expr, Node, NodeMut, Place, Stmt, StmtKind};

use crate::dataflow::{Vars, any_node, each_stmt, one, sure_loads, target};
use crate::kernel::Kernel;
use crate::{cost, make};

/// The cost, in simple operations, of a statement that is worth keeping apart from gathers.
const COSTLY: f64 = 30.0;

/// The variables that hold something read from memory at an address that varies.
pub struct Indices(Vars);

impl Indices {
    pub fn of(body: &[Stmt], varying: &Vars) -> Indices {
        let mut indices = Indices(Vars::new());
        each_stmt(body, &mut |stmt| {
            if let StmtKind::Assign(place, value) = &stmt.kind
                && !place.ty.is_float()
                && indices.is_data(Node::Expr(value))
            {
                indices.0.extend(place.as_var().filter(|var| varying.contains(var)));
            }
        });
        indices
    }

    fn is_data(&self, node: Node) -> bool {
        node.any(&mut |node| match node {
            Node::Expr(expr) => {
                expr.ty.is_float()
                    || expr.as_place().is_some_and(|it| it.as_var().is_none_or(|var| self.0.contains(&var)))
            }
            _ => false,
        })
    }

    fn is_indirect(&self, place: &Place) -> bool {
        self.is_data(Node::Place(place))
    }

    /// Whether `stmt` belongs in a run of gathers.
    pub fn gathers(&self, stmt: &Stmt) -> bool {
        cost::of_straight_code(one(stmt)) < COSTLY
            && any_node(one(stmt), &mut |node| matches!(node, Node::Place(place) if self.is_indirect(place)))
    }

    /// Takes the indirect loads and stores out of the costly assignments of `body`.
    pub fn separate(&self, kernel: &mut Kernel, body: &mut Vec<Stmt>) {
        for mut stmt in std::mem::take(body) {
            if !matches!(stmt.kind, StmtKind::Assign(..)) || cost::of_straight_code(one(&stmt)) < COSTLY {
                body.push(stmt);
                continue;
            }
            let is_gathered = |load: &&Expr| load.as_place().is_some_and(|place| self.is_indirect(place));
            while let Some(load) = sure_loads(&stmt).into_iter().find(is_gathered).cloned() {
                let name = make::value_hint(&kernel.region, &load);
                let read = make::bind(&mut kernel.region, body, &name, load.clone()).load();
                make::descend(NodeMut::Stmt(&mut stmt), &mut |node| match node {
                    NodeMut::Expr(expr) if *expr == load => {
                        *expr = read.clone();
                        true
                    }
                    _ => false,
                });
            }
            if target(&stmt).is_some_and(|place| self.is_indirect(place))
                && let StmtKind::Assign(_, value) = &mut stmt.kind
            {
                *value = make::bind(&mut kernel.region, body, "value", value.clone()).load();
            }
            body.push(stmt);
        }
    }
}
