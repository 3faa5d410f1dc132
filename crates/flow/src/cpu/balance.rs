//! Whether a loop's iterations take equally long, which decides the schedules that are worth trying.

use hotloop_ir::{Expr, ExprKind, Loop, Node, StmtKind};
use hotloop_transform::dataflow::{any_node, changed_by, vars_in};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Balance {
    /// The loops inside have the same bounds in each iteration, and nothing costly is conditional.
    Even,
    /// It holds a loop that ends when the data say so.
    OpenEnded,
    Unknown,
}

impl Balance {
    pub fn of(outer: &Loop) -> Balance {
        let changed = changed_by(outer);
        let varies = |expr: &Expr| !vars_in(Node::Expr(expr)).is_disjoint(&changed);
        let is_uneven = &mut |node: Node| match node {
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::Loop(inner) => {
                    inner.counter().is_none_or(|it| [&it.start, &it.bound, &it.step].into_iter().any(varies))
                }
                StmtKind::If(condition, ..) => varies(condition) && node.any(&mut is_costly),
                StmtKind::Call(_) | StmtKind::Exit(_) | StmtKind::Opaque { .. } => true,
                _ => false,
            },
            _ => false,
        };
        if any_node(&outer.body, &mut is_open_ended) {
            Balance::OpenEnded
        } else if any_node(&outer.body, is_uneven) {
            Balance::Unknown
        } else {
            Balance::Even
        }
    }
}

fn is_open_ended(node: Node) -> bool {
    let is_exit = &mut |node: Node| matches!(node, Node::Stmt(stmt) if matches!(stmt.kind, StmtKind::Exit(_)));
    match node {
        Node::Stmt(stmt) => stmt.as_loop().is_some_and(|inner| inner.counter().is_none() || node.any(is_exit)),
        _ => false,
    }
}

fn is_costly(node: Node) -> bool {
    match node {
        Node::Stmt(stmt) => stmt.as_loop().is_some(),
        Node::Expr(expr) => matches!(expr.kind, ExprKind::Math(..)),
        Node::Place(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use hotloop_analysis::{Analyzer, FpMode};

    use super::*;

    fn balance(body: &str) -> Balance {
        let text = format!(
            "double exp(double); int size[2], start[99]; double a[99][99];
             void f(int n) {{ for (int i = 0; i < n; i++) {{ {body} }} }}"
        );
        let source = hotloop_source::Model::parse_text("a.c", &text, &[]).unwrap();
        let program = hotloop_ir::lower(&source);
        let outer = program.loop_ids().min_by_key(|&id| program[id].span.start).unwrap();
        Balance::of(&Analyzer::new(&program, FpMode::Reorder).analyze(outer).proofs[0].region.root)
    }

    #[test]
    fn only_the_same_work_in_each_iteration_is_even() {
        for (body, expected) in [
            ("for (int j = 1; j < size[1] - 1; j++) if (a[i][j] < 0) a[i][j] = 0;", Balance::Even),
            ("if (n > 9) for (int j = 0; j < n; j++) a[i][j] = exp(j);", Balance::Even),
            ("for (int j = 0; j < i; j++) a[i][j] = 0;", Balance::Unknown),
            ("for (int j = start[i]; j < start[i + 1]; j++) a[i][0] += j;", Balance::Unknown),
            ("if (a[i][0] > 0) a[i][1] = exp(a[i][0]);", Balance::Unknown),
            ("while (a[i][0] > 1) a[i][0] /= 2;", Balance::OpenEnded),
        ] {
            assert_eq!(balance(body), expected, "{body}");
        }
    }
}
