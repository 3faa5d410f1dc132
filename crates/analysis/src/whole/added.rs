//! The variables that a region adds, which only its own statements define.

use std::collections::{HashMap, HashSet};

use hotloop_ir::{ExprKind, Node, Region, Stmt, StmtKind, VarId, walk};

use super::usage::each_written_var;

pub struct Added<'a> {
    pub region: &'a Region<'a>,
    writes: HashMap<VarId, Vec<&'a Stmt>>,
    exposed: HashSet<VarId>,
}

impl<'a> Added<'a> {
    pub fn new(region: &'a Region<'a>) -> Added<'a> {
        let mut added = Added { region, writes: HashMap::new(), exposed: HashSet::new() };
        added.exposed.extend(region.root.counter().map(|counter| counter.var));
        let mut note = |node: Node<'a>| match node {
            Node::Stmt(Stmt { kind: StmtKind::Opaque { mentions, .. }, .. }) => added.exposed.extend(mentions),
            Node::Stmt(stmt) => each_written_var(stmt, &mut |var| added.writes.entry(var).or_default().push(stmt)),
            Node::Expr(expr) => {
                if let ExprKind::Address(place) = &expr.kind {
                    added.exposed.extend(place.root_var());
                }
            }
            Node::Place(_) => {}
        };
        walk(&region.prelude, &mut note);
        walk(&region.root.body, &mut note);
        added
    }

    pub fn contains(&self, var: VarId) -> bool {
        var.0 as usize >= self.region.program.vars.len()
    }

    /// All the statements that set `var`, where there are some and nothing else can.
    pub fn writes(&self, var: VarId) -> Option<&[&'a Stmt]> {
        self.writes.get(&var).filter(|_| !self.exposed.contains(&var)).map(Vec::as_slice)
    }
}
