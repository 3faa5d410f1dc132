//! Constant folding and the identities of integers, pointers and truth values.

use std::collections::HashSet;

use super::{holds_all, is_plain};
use crate::{
    BinaryOp, Expr, ExprKind, FloatType, IntType, Node, NodeMut, Origin, Place, PlaceKind, Region, Stmt, Type, UnaryOp,
    rewrite,
};

/// Folds every expression. A `const` variable from outside becomes its value, spelled as its name.
pub fn fold_constants(region: &Region, body: &mut [Stmt]) {
    let declared: HashSet<_> = super::declared(body).into_iter().collect();
    rewrite(body, &mut |mut node| {
        if let NodeMut::Expr(expr) = &mut node
            && let Some(var) = expr.as_var().filter(|var| !declared.contains(var)).map(|var| region.var(var))
            && let Some(constant @ Expr { kind: ExprKind::Int(_) | ExprKind::Float(_), .. }) = &var.constant
            && constant.ty == expr.ty
        {
            expr.kind = constant.kind.clone();
            expr.origin.spelling = Some(var.name.as_str().into());
        }
        fold_node(node);
    });
}

pub fn fold(mut expr: Expr) -> Expr {
    NodeMut::Expr(&mut expr).rewrite(&mut fold_node);
    expr
}

/// `!condition`, with the operator turned round where no NaN can tell.
pub fn negation(condition: Expr) -> Expr {
    let mut negated = Expr::unary(UnaryOp::Not, condition);
    fold_node(NodeMut::Expr(&mut negated));
    negated
}

/// Folds a node whose children are folded.
pub(super) fn fold_node(node: NodeMut) {
    match node {
        NodeMut::Expr(expr) => {
            if let Some(mut folded) = folded(expr) {
                if folded.origin.span.is_none() {
                    folded.origin.span = expr.origin.span;
                }
                *expr = folded;
            }
        }
        NodeMut::Place(place) => {
            if let PlaceKind::Deref(Expr { kind: ExprKind::Address(target), .. }) = &place.kind
                && target.ty == place.ty
            {
                // Messages should point at the access, not at where its address was taken.
                place.kind = target.kind.clone();
                place.origin.editable = false;
            }
        }
        NodeMut::Stmt(_) => {}
    }
}

fn plain_int(expr: &Expr) -> Option<i128> {
    expr.as_int().filter(|_| is_plain(expr))
}

fn folded(expr: &Expr) -> Option<Expr> {
    match &expr.kind {
        ExprKind::Address(place) => match &place.kind {
            PlaceKind::Deref(pointer) if pointer.ty == expr.ty => Some(pointer.clone()),
            _ => None,
        },
        ExprKind::Load(place) => match &place.kind {
            // A function that returns a reference to the larger of two values.
            PlaceKind::Deref(Expr { kind: ExprKind::Select(condition, then, otherwise), .. }) => {
                let load = |pointer: &Expr| fold(pointer.clone().deref().load());
                Some(Expr::select((**condition).clone(), load(then), load(otherwise)))
            }
            _ => None,
        },
        ExprKind::Cast(operand) => cast(operand, &expr.ty),
        ExprKind::Unary(UnaryOp::Not, operand) if expr.ty == Type::Bool => not(operand),
        ExprKind::Unary(UnaryOp::Negate, operand) => integer(plain_int(operand)?.checked_neg()?, &expr.ty),
        ExprKind::Binary(BinaryOp::Offset, pointer, distance) => offset(pointer, distance),
        ExprKind::Binary(op, left, right) => binary(*op, left, right, &expr.ty),
        ExprKind::Select(condition, then, otherwise) => select(condition, then, otherwise),
        _ => None,
    }
}

fn wrapped(value: i128, ty: IntType) -> Option<i128> {
    let unused = 128u32.checked_sub(ty.bits()).filter(|unused| *unused > 0)?;
    Some(if ty.signed { value << unused >> unused } else { ((value as u128) << unused >> unused) as i128 })
}

/// The result of arithmetic; `None` for a signed overflow.
fn integer(value: i128, ty: &Type) -> Option<Expr> {
    let Type::Int(int) = ty else { return None };
    wrapped(value, *int).filter(|result| *result == value || !int.signed).map(|result| Expr::int(result, ty.clone()))
}

fn cast(operand: &Expr, ty: &Type) -> Option<Expr> {
    match (&operand.kind, plain_int(operand), ty) {
        _ if operand.ty == *ty => Some(operand.clone()),
        (_, Some(value), Type::Bool) => Some(Expr::truth(value != 0)),
        // A character stays one.
        _ if operand.origin.spelling.as_deref().is_some_and(|spelling| spelling.starts_with('\'')) => None,
        (_, Some(value), Type::Int(int)) => Some(Expr::int(wrapped(value, *int)?, ty.clone())),
        (_, Some(0), Type::Pointer(_)) => Some(Expr::int(0, ty.clone())),
        (_, Some(value), Type::Float(FloatType::Float | FloatType::Double)) if value.unsigned_abs() < 1 << 24 => {
            Some(Expr::float(value as f64, ty.clone()))
        }
        (ExprKind::Address(place), _, Type::Bool) if place.root_var().is_some() => Some(Expr::truth(true)),
        (ExprKind::Cast(inner), ..) => {
            let is_lossless = match (&inner.ty, &operand.ty) {
                (_, Type::Int(_)) if ty.is_pointer() => false,
                (Type::Bool, Type::Int(_)) => true,
                (Type::Int(from), Type::Int(through)) => holds_all(*through, *from),
                (Type::Float(from), Type::Float(through)) => from <= through,
                (Type::Pointer(_), Type::Pointer(_)) => ty.is_pointer(),
                _ => false,
            };
            is_lossless.then(|| (**inner).clone().cast(ty.clone()))
        }
        _ => None,
    }
}

fn not(operand: &Expr) -> Option<Expr> {
    use BinaryOp::*;
    match &operand.kind {
        ExprKind::Int(_) => Some(Expr::truth(plain_int(operand)? == 0)),
        ExprKind::Unary(UnaryOp::Not, inner) if inner.ty == Type::Bool => Some((**inner).clone()),
        ExprKind::Binary(op @ (And | Or), left, right) => {
            Some(Expr::binary(if *op == And { Or } else { And }, not(left)?, not(right)?))
        }
        ExprKind::Binary(op, left, right) => {
            let opposite = match op {
                Eq => Ne,
                Ne => Eq,
                _ if left.ty.is_float() => return None,
                Lt => Ge,
                Le => Gt,
                Gt => Le,
                Ge => Lt,
                _ => return None,
            };
            Some(Expr::binary(opposite, (**left).clone(), (**right).clone()))
        }
        _ => None,
    }
}

fn offset(pointer: &Expr, distance: &Expr) -> Option<Expr> {
    let ExprKind::Address(first) = &pointer.kind else { return None };
    let PlaceKind::Index(array, start) = &first.kind else {
        return (plain_int(distance) == Some(0)).then(|| pointer.clone());
    };
    let Type::Array(shape) = &array.ty else { return None };
    // Programs walk from one row or member into the next, which a subscript may not.
    let length = shape.length.as_ref().and_then(Expr::as_int);
    let is_inside = distance.as_int().zip(length).is_some_and(|(index, length)| (0..length).contains(&index));
    let element = Place { kind: PlaceKind::Index(array.clone(), distance.clone()), ..(**first).clone() };
    (plain_int(start) == Some(0) && (array.as_var().is_some() || is_inside)).then(|| element.address())
}

fn binary(op: BinaryOp, left: &Expr, right: &Expr, ty: &Type) -> Option<Expr> {
    use BinaryOp::*;
    if left.ty.is_float() {
        return None;
    }
    match (op, plain_int(left), plain_int(right)) {
        (And, Some(0), _) | (Or, Some(1), _) | (And, _, Some(1)) | (Or, _, Some(0)) => Some(left.clone()),
        (And | Or, Some(_), _) => Some(right.clone()),
        (_, Some(left), Some(right)) => constants(op, left, right, ty),
        (Add | Sub | Shl | Shr | BitOr | BitXor, _, Some(0)) | (Mul | Div, _, Some(1)) => Some(left.clone()),
        (Add | BitOr | BitXor, Some(0), _) | (Mul, Some(1), _) => Some(right.clone()),
        (Mul, Some(0), _) | (Mul, _, Some(0)) => Some(Expr::int(0, ty.clone())),
        (Add | Sub, _, Some(value @ -0x7fff_ffff..0)) => {
            Some(Expr::binary(if op == Add { Sub } else { Add }, left.clone(), integer(-value, ty)?))
        }
        (Ne | Eq, _, Some(0)) => match &left.kind {
            ExprKind::Cast(inner) if inner.ty == Type::Bool => {
                Some(if op == Ne { (**inner).clone() } else { negation((**inner).clone()) })
            }
            ExprKind::Address(place) if place.root_var().is_some() => Some(Expr::truth(op == Ne)),
            _ => None,
        },
        // Inlining makes these, and compilers warn of them.
        _ if op.is_comparison() && left == right && left.as_var().is_some() => {
            Some(Expr::truth(matches!(op, Eq | Le | Ge)))
        }
        _ => None,
    }
}

fn constants(op: BinaryOp, left: i128, right: i128, ty: &Type) -> Option<Expr> {
    use BinaryOp::*;
    let shift = || u32::try_from(right).ok().filter(|bits| matches!(ty, Type::Int(int) if *bits < int.bits().min(64)));
    let value = match op {
        Lt => return Some(Expr::truth(left < right)),
        Le => return Some(Expr::truth(left <= right)),
        Gt => return Some(Expr::truth(left > right)),
        Ge => return Some(Expr::truth(left >= right)),
        Eq => return Some(Expr::truth(left == right)),
        Ne => return Some(Expr::truth(left != right)),
        Add => left.checked_add(right),
        Sub => left.checked_sub(right),
        Mul => left.checked_mul(right),
        Div => left.checked_div(right),
        Rem => left.checked_rem(right),
        Shl => left.checked_mul(1 << shift()?),
        Shr => Some(left >> shift()?),
        BitAnd => Some(left & right),
        BitOr => Some(left | right),
        BitXor => Some(left ^ right),
        And | Or | Offset | Distance => None,
    };
    integer(value?, ty)
}

fn select(condition: &Expr, then: &Expr, otherwise: &Expr) -> Option<Expr> {
    if let Some(value) = plain_int(condition) {
        return Some(if value != 0 { then } else { otherwise }.clone());
    }
    if then.ty != Type::Bool || condition.ty != Type::Bool {
        return None;
    }
    let (op, condition, other) = match (plain_int(then), plain_int(otherwise)) {
        (_, Some(0)) => (BinaryOp::And, condition.clone(), then),
        (Some(1), _) => (BinaryOp::Or, condition.clone(), otherwise),
        (Some(_), _) => (BinaryOp::And, negation(condition.clone()), otherwise),
        (_, Some(_)) => (BinaryOp::Or, negation(condition.clone()), then),
        _ => return None,
    };
    Some(Expr { origin: Origin::default(), ..fold(Expr::binary(op, condition, other.clone())) })
}

/// Evaluating it twice may give two values.
pub(super) fn is_unknown(expr: &Expr) -> bool {
    Node::Expr(expr).any(&mut |node| matches!(node, Node::Expr(Expr { kind: ExprKind::Unknown, .. })))
}
