//! How large a loop may be. The work on one loop grows faster than its size, so these bound it.

use hotloop_ir::{Node, Stmt, StmtKind};

const MOST_LOOPS: usize = 24;
/// A `switch` has a level for each case.
const MOST_LEVELS: usize = 1000;
const MOST_STATEMENTS: usize = 10_000;

#[derive(Default)]
struct Size {
    loops: usize,
    levels: usize,
    statements: usize,
}

impl Size {
    fn of(node: Node) -> Size {
        let mut size = Size::default();
        node.children(&mut |child| {
            let Size { loops, levels, statements } = Size::of(child);
            (size.loops, size.levels) = (size.loops.max(loops), size.levels.max(levels));
            size.statements += statements;
        });
        if let Node::Stmt(stmt) = node {
            size.loops += usize::from(stmt.as_loop().is_some());
            size.statements += usize::from(!matches!(stmt.kind, StmtKind::Declare(_)));
        }
        Size { levels: size.levels + 1, ..size }
    }
}

/// What the loop has too much of, as a noun phrase.
pub fn excess(repeated: &Stmt) -> Option<String> {
    let size = Size::of(Node::Stmt(repeated));
    let limits = [
        (size.loops, MOST_LOOPS, "levels of loops"),
        (size.levels, MOST_LEVELS, "levels of branches, cases and operators"),
        (size.statements, MOST_STATEMENTS, "statements"),
    ];
    limits.iter().find(|(own, most, _)| own > most).map(|(_, most, what)| format!("over {most} {what}"))
}
