//! Puts variables' values in the place of their reads.

use super::alias::{Aliasing, reads};
use super::census::Census;
use super::clone::has_variable_length;
use super::fold::{fold_node, is_unknown};
use crate::{BinaryOp, Expr, ExprKind, Header, Node, NodeMut, Region, Stmt, StmtKind, VarId};

/// The most nodes of an address that is repeated at each use.
const LARGEST_ADDRESS: usize = 48;
/// The most nodes of an integer that is repeated at each use: `i + j - 1`.
const LARGEST_INDEX: usize = 7;
/// The most nodes of a value that is moved to its one use, so that lines stay readable.
const LARGEST_MOVED: usize = 96;

/// Replaces reads of constants, copies, references and temporaries that are read once, while their values hold.
pub fn propagate(region: &Region, body: &mut [Stmt]) {
    let census = Census::of(region, body);
    Propagation { aliasing: Aliasing { region, census: &census } }.list(body, Vec::new());
}

#[derive(Clone)]
struct Known {
    var: VarId,
    value: Expr,
    /// It is cheap enough to be evaluated more often than it was.
    repeats: bool,
}

struct Propagation<'a> {
    aliasing: Aliasing<'a>,
}

impl Propagation<'_> {
    fn list(&self, body: &mut [Stmt], mut known: Vec<Known>) {
        for stmt in body {
            if matches!(stmt.kind, StmtKind::Loop(_)) {
                self.repeat(stmt, &mut known);
                continue;
            }
            match &mut stmt.kind {
                StmtKind::If(condition, then, otherwise) => {
                    replace(NodeMut::Expr(condition), &mut known);
                    self.list(then, known.clone());
                    self.list(otherwise, known.clone());
                }
                StmtKind::Block(_, inner) => self.list(inner, known.clone()),
                _ => replace(NodeMut::Stmt(stmt), &mut known),
            }
            self.forget(stmt, &mut known);
            known.extend(self.learn(stmt));
        }
    }

    fn repeat(&self, stmt: &mut Stmt, known: &mut Vec<Known>) {
        if let StmtKind::Loop(inner) = &mut stmt.kind
            && let Header::Counted(counter) = &mut inner.header
        {
            replace(NodeMut::Expr(&mut counter.start), known);
        }
        self.forget(stmt, known);
        let StmtKind::Loop(inner) = &mut stmt.kind else { return };
        let mut inside: Vec<_> =
            known.iter().filter(|known| known.repeats || is_bound(&known.value)).cloned().collect();
        match &mut inner.header {
            Header::Counted(counter) => {
                replace(NodeMut::Expr(&mut counter.bound), &mut inside);
                replace(NodeMut::Expr(&mut counter.step), &mut inside);
            }
            Header::While(condition) => replace(NodeMut::Expr(condition), &mut inside),
        }
        inside.retain(|known| known.repeats);
        self.list(&mut inner.body, inside);
    }

    fn forget(&self, stmt: &Stmt, known: &mut Vec<Known>) {
        let Aliasing { region, .. } = self.aliasing;
        known.retain(|known| {
            !self.aliasing.changes(stmt, &region.read(known.var)) && !self.aliasing.changes(stmt, &known.value)
        });
    }

    fn learn(&self, stmt: &Stmt) -> Option<Known> {
        let Aliasing { region, census } = self.aliasing;
        let StmtKind::Assign(place, value) = &stmt.kind else { return None };
        let var = place.as_var().filter(|&var| census.is_local(var) && !region.var(var).is_restrict)?;
        if !place.ty.is_scalar()
            || value.ty != place.ty
            || is_unknown(value)
            || self.aliasing.store_changes(place, value)
        {
            return None;
        }
        let is_anonymous = census.is_anonymous(region, var);
        let size = size(value);
        let repeats = match &value.kind {
            ExprKind::Int(_) | ExprKind::Float(_) => is_anonymous || value.ty.is_int(),
            ExprKind::Load(source) if source.as_var().is_some() => {
                is_anonymous || source.as_var().is_some_and(|source| census.is_anonymous(region, source))
            }
            ExprKind::Address(target)
                if target.root_var().is_some_and(|root| !has_variable_length(&region.var(root).ty))
                    && !is_anonymous =>
            {
                !reads(value, |_| true) && size <= LARGEST_INDEX
            }
            _ if !is_anonymous => false,
            ExprKind::Select(..) => false,
            _ if value.ty.is_pointer() => size <= LARGEST_ADDRESS,
            _ => size <= LARGEST_INDEX && (is_index(value) || !reads(value, |_| true)),
        };
        let moves = is_anonymous && census.is_read_once(var) && size <= LARGEST_MOVED;
        (repeats || moves).then(|| Known { var, value: value.clone(), repeats })
    }
}

fn replace(node: NodeMut, known: &mut Vec<Known>) {
    if known.is_empty() {
        return;
    }
    node.rewrite(&mut |node| match node {
        NodeMut::Expr(expr) if expr.as_var().is_some() => {
            if let Some(at) = known.iter().position(|known| expr.as_var() == Some(known.var)) {
                *expr = if known[at].repeats { known[at].value.clone() } else { known.swap_remove(at).value };
            }
        }
        node => fold_node(node),
    });
}

fn size(value: &Expr) -> usize {
    let mut nodes = 0;
    Node::Expr(value).walk(&mut |_| nodes += 1);
    nodes
}

/// A sum of integer variables and constants.
fn is_index(value: &Expr) -> bool {
    value.ty.is_int()
        && match &value.kind {
            ExprKind::Cast(inner) => is_index(inner),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, left, right) => is_index(left) && is_index(right),
            _ => value.as_int().is_some() || value.as_var().is_some(),
        }
}

/// Integer arithmetic, which a compiler moves out of a loop's test again.
fn is_bound(value: &Expr) -> bool {
    !Node::Expr(value).any(&mut |node| matches!(node, Node::Expr(expr) if expr.ty.is_float()))
}
