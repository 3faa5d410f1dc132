//! What a loop is sure to evaluate, and so may be evaluated ahead of it without a new way to fault.

use hotloop_ir::{BinaryOp, Counter, Expr, ExprKind, Header, Loop, Node, Region, Stmt, StmtKind, Type};

use super::Kernel;
use crate::dataflow::{assigned, changed_by, may_leave};
use crate::make;

/// A node that is evaluated at least once, if the loop runs and these conditions, valid before the nest, hold.
pub struct Reached<'a> {
    pub node: Node<'a>,
    pub provided: Vec<Expr>,
    /// It is skipped in the iteration of an inner loop whose counter equals something.
    pub skips_one: bool,
}

pub fn evaluate(region: &Region, expr: &Expr) -> Option<i128> {
    let value = match &expr.kind {
        ExprKind::Int(value) => *value,
        ExprKind::Load(place) => evaluate(region, region.var(place.as_var()?).constant.as_ref()?)?,
        ExprKind::Cast(operand) if expr.ty.is_int() => evaluate(region, operand)?,
        ExprKind::Unary(hotloop_ir::UnaryOp::Negate, operand) => -evaluate(region, operand)?,
        ExprKind::Binary(op, left, right) => {
            let (left, right) = (evaluate(region, left)?, evaluate(region, right)?);
            match op {
                BinaryOp::Add => left.checked_add(right)?,
                BinaryOp::Sub => left.checked_sub(right)?,
                BinaryOp::Mul => left.checked_mul(right)?,
                BinaryOp::Div => left.checked_div(right)?,
                BinaryOp::Lt => (left < right).into(),
                BinaryOp::Le => (left <= right).into(),
                BinaryOp::Gt => (left > right).into(),
                BinaryOp::Ge => (left >= right).into(),
                BinaryOp::Eq => (left == right).into(),
                BinaryOp::Ne => (left != right).into(),
                _ => return None,
            }
        }
        _ => return None,
    };
    let fits = match &expr.ty {
        Type::Int(int) => {
            let limit = 1i128 << (int.bits().min(64) - u32::from(int.signed));
            value < limit && value >= if int.signed { -limit } else { 0 }
        }
        _ => expr.ty == Type::Bool,
    };
    fits.then_some(value)
}

/// The condition, valid before the nest, on which a loop has one or two iterations at least.
pub fn runs(kernel: &Kernel, counter: &Counter, at_least: i128) -> Option<Expr> {
    [&counter.start, &counter.bound].iter().all(|part| kernel.stability.is_fixed(part)).then_some(())?;
    if at_least == 1 {
        return Some(make::continues(counter, counter.start.clone()));
    }
    let span = make::apply(make::long(make::unit_end(counter)?), BinaryOp::Sub, counter.start.clone());
    Some(make::apply(span, BinaryOp::Ge, make::int(at_least)))
}

struct Search<'a, 'k> {
    kernel: &'k Kernel<'k>,
    found: Vec<Reached<'a>>,
    provided: Vec<Expr>,
    skips_one: bool,
}

/// What `repeated` evaluates for sure, outer nodes first.
pub fn certain<'a>(kernel: &Kernel, repeated: &'a Loop) -> Vec<Reached<'a>> {
    let mut search = Search { kernel, found: Vec::new(), provided: Vec::new(), skips_one: false };
    search.header(repeated);
    search.body(&repeated.body, repeated);
    search.found
}

impl<'a> Search<'a, '_> {
    fn header(&mut self, repeated: &'a Loop) {
        match &repeated.header {
            Header::Counted(counter) => {
                self.node(Node::Expr(&counter.start));
                self.node(Node::Expr(&counter.bound));
            }
            Header::While(condition) => self.node(Node::Expr(condition)),
        }
    }

    fn body(&mut self, body: &'a [Stmt], around: &'a Loop) {
        for stmt in body {
            match &stmt.kind {
                StmtKind::Assign(..) | StmtKind::Call(_) => Node::Stmt(stmt).children(&mut |child| self.node(child)),
                StmtKind::Block(_, inner) => self.body(inner, around),
                StmtKind::If(condition, then, otherwise) => {
                    self.node(Node::Expr(condition));
                    if let Some((op, twice)) = self.excludes_one(condition, around) {
                        let skipped = std::mem::replace(&mut self.skips_one, true);
                        self.provided.push(twice);
                        self.body(if op == BinaryOp::Ne { then } else { otherwise }, around);
                        self.provided.pop();
                        self.skips_one = skipped;
                    }
                }
                StmtKind::Loop(inner) => {
                    self.header(inner);
                    if let Some(condition) = inner.counter().and_then(|counter| runs(self.kernel, counter, 1)) {
                        self.provided.push(condition);
                        self.body(&inner.body, inner);
                        self.provided.pop();
                    }
                }
                _ => {}
            }
            if may_leave(stmt) {
                return;
            }
        }
    }

    /// For `if (j != i)` in a loop over `j`: the test, and the condition on which some `j` passes it.
    fn excludes_one(&self, condition: &Expr, around: &Loop) -> Option<(BinaryOp, Expr)> {
        let ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), left, right) = &condition.kind else { return None };
        let counter = around.counter()?;
        let is_counter = |side: &Expr| side.as_var() == Some(counter.var);
        let other = if is_counter(left) { right } else { Some(left).filter(|_| is_counter(right))? };
        let is_plain = !assigned(&around.body).contains(&counter.var) && !around.body.iter().any(may_leave);
        (is_plain && !self.skips_one && self.kernel.stability.is_invariant(Node::Expr(other), &changed_by(around)))
            .then_some((*op, runs(self.kernel, counter, 2)?))
    }

    fn node(&mut self, node: Node<'a>) {
        self.found.push(Reached { node, provided: self.provided.clone(), skips_one: self.skips_one });
        match node {
            Node::Expr(Expr { kind: ExprKind::Select(first, ..), .. })
            | Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _), .. }) => {
                self.node(Node::Expr(first));
            }
            // Taking an address touches nothing.
            Node::Expr(Expr { kind: ExprKind::Address(place), .. }) => self.parts(place),
            Node::Place(place) => self.parts(place),
            _ => node.children(&mut |child| self.node(child)),
        }
    }

    fn parts(&mut self, place: &'a hotloop_ir::Place) {
        Node::Place(place).children(&mut |child| match child {
            Node::Place(whole) => self.parts(whole),
            _ => self.node(child),
        });
    }
}
