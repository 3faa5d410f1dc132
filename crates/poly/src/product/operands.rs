//! Cuts a product's update into the parts that are packed ahead and the part that its innermost loop computes.

use hotloop_ir::{BinaryOp, Expr, ExprKind, FloatType, MathFn, Node, Place, StmtKind, Type, UnaryOp};

use super::Axes;
use crate::index::{Atom, Condition};
use crate::scop::{Scop, Statement, reads, terms};

/// Each takes registers and room in the caches.
const MOST_OPERANDS: usize = 3;

pub struct Operands {
    /// The largest subexpressions that don't vary with the column, with the row, and with anything.
    pub left: Vec<Expr>,
    pub right: Vec<Expr>,
    pub fixed: Vec<Expr>,
    pub target: Place,
    pub update: Expr,
    pub element_bytes: i128,
}

impl Operands {
    pub fn of(scop: &Scop, statement: &Statement, axes: &Axes) -> Option<Operands> {
        let StmtKind::Assign(target, update) = &statement.stmt.kind else { return None };
        let element_bytes = match target.ty {
            Type::Float(FloatType::Float) => 4,
            Type::Float(FloatType::Double) => 8,
            Type::Int(int) if matches!(int.bits(), 32 | 64) => i128::from(int.bits() / 8),
            _ => return None,
        };
        // Packing reads every operand, whichever way the conditions in the update go.
        let is_always_read = |place: &Place| {
            let mut twins = statement.accesses.iter().filter(|it| it.place == *place && !it.is_write);
            twins.any(|it| it.is_certain && it.when == Condition::ALWAYS)
        };
        let is_safe = is_always_read(target) && statement.accesses.iter().all(|it| is_always_read(&it.place));
        let (target, update) = (target.clone(), update.clone());
        let mut operands =
            Operands { left: Vec::new(), right: Vec::new(), fixed: Vec::new(), target, update, element_bytes };
        let varies = |expr: &Expr, dims: &[usize]| dims.iter().any(|&at| varies_with(scop, statement, expr, at));
        operands.cut(&operands.update.clone(), axes, &varies)?;
        let has_reuse = operands.left.iter().any(|it| varies(it, &axes.rows) && varies(it, &axes.depth))
            && operands.right.iter().any(|it| varies(it, &axes.depth));
        let is_small = [&operands.left, &operands.right, &operands.fixed].iter().all(|all| all.len() <= MOST_OPERANDS);
        (is_safe && has_reuse && is_small).then_some(operands)
    }

    fn cut(&mut self, expr: &Expr, axes: &Axes, varies: &dyn Fn(&Expr, &[usize]) -> bool) -> Option<()> {
        (expr.ty == self.target.ty).then_some(())?;
        let reads_target = reads(expr, &self.target);
        let side = match (varies(expr, &axes.rows), varies(expr, &[axes.column])) {
            _ if expr.as_place() == Some(&self.target) => return Some(()),
            _ if reads_target => None,
            (false, false) if !varies(expr, &axes.depth) => Some(&mut self.fixed),
            (_, false) => Some(&mut self.left),
            (false, true) => Some(&mut self.right),
            (true, true) => None,
        };
        if let Some(side) = side {
            if !side.contains(expr) {
                side.push(expr.clone());
            }
            return Some(());
        }
        let parts: Vec<&Expr> = match &expr.kind {
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, a, b) => vec![a, b],
            ExprKind::Binary(BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor, a, b) => vec![a, b],
            ExprKind::Binary(BinaryOp::Div, a, b) if expr.ty.is_float() => vec![a, b],
            ExprKind::Unary(UnaryOp::Negate, a) => vec![a],
            ExprKind::Math(MathFn::Fabs, args) => args.iter().collect(),
            ExprKind::Select(condition, then, otherwise) => match &condition.kind {
                ExprKind::Binary(op, a, b) if op.is_comparison() && !may_trap(then) && !may_trap(otherwise) => {
                    vec![a, b, then, otherwise]
                }
                _ => return None,
            },
            _ => return None,
        };
        parts.into_iter().try_for_each(|part| self.cut(part, axes, varies))
    }

    /// Those that the update needs beside its operands. A multiplication and an addition are one instruction.
    pub fn scratch_registers(&self) -> i128 {
        let operands = [&self.left, &self.right, &self.fixed];
        let is_operand = |expr: &Expr| operands.iter().any(|all| all.contains(expr)) || expr.as_place().is_some();
        let is_fused =
            |term: &Expr| matches!(&term.kind, ExprKind::Binary(BinaryOp::Mul, a, b) if is_operand(a) && is_operand(b));
        let is_plain = terms(&self.update).iter().all(|(term, _)| is_operand(term) || is_fused(term));
        if is_plain && self.target.ty.is_float() { 0 } else { 2 }
    }

    pub fn needs_masks(&self) -> bool {
        let mut pending = vec![Node::Expr(&self.update)];
        while let Some(node) = pending.pop() {
            let Node::Expr(expr) = node else { continue };
            if ![&self.left, &self.right, &self.fixed].iter().any(|all| all.contains(expr)) {
                if matches!(expr.kind, ExprKind::Select(..) | ExprKind::Math(..)) {
                    return true;
                }
                node.children(&mut |child| pending.push(child));
            }
        }
        false
    }

    /// The update as a chain that starts at the target, if it is a sum that is not one already.
    pub fn spread_sum(&self) -> Option<Expr> {
        let (own, others): (Vec<_>, Vec<_>) =
            terms(&self.update).into_iter().partition(|it| it.0.as_place() == Some(&self.target));
        let is_cut_alike = |expr: &Expr| !matches!(expr.kind, ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..));
        let is_possible = [&self.left, &self.right, &self.fixed].into_iter().flatten().all(is_cut_alike);
        let [(start, true)] = own[..] else { return None };
        let add = |sum, &(term, is_added): &(&Expr, bool)| {
            Expr::binary(if is_added { BinaryOp::Add } else { BinaryOp::Sub }, sum, term.clone())
        };
        Some(others.iter().fold(start.clone(), add))
            .filter(|chain| is_possible && others.len() > 1 && *chain != self.update)
    }
}

fn may_trap(expr: &Expr) -> bool {
    Node::Expr(expr).any(&mut |node| {
        matches!(node, Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..), ty, .. }) if ty.is_int())
    })
}

fn varies_with(scop: &Scop, statement: &Statement, expr: &Expr, dimension: usize) -> bool {
    Node::Expr(expr).mentions(&|var| {
        let is_counter = statement.loops.iter().any(|it| it.counter == var && it.value.has(&Atom::Dim(dimension)));
        let mut uses = statement.accesses.iter().filter(|it| it.place.as_var() == Some(var));
        is_counter || uses.any(|it| scop.arrays[it.array].temporary.is_some() && it.mentions(dimension))
    })
}
