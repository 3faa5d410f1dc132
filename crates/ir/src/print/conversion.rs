//! Which conversions C makes by itself, so that they need no cast.

use std::borrow::Cow;

use crate::{Expr, ExprKind, IntType, Place, PlaceKind, Program, Rank, Type};

pub(super) fn is_arithmetic(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Int(_) | Type::Float(_))
}

pub(super) fn promoted(ty: &Type) -> Type {
    match ty {
        Type::Bool => Type::INT,
        Type::Int(int) if int.rank < Rank::Int => Type::INT,
        _ => ty.clone(),
    }
}

/// The result of the usual arithmetic conversions.
pub(super) fn common(left: &Type, right: &Type) -> Option<Type> {
    Some(match (promoted(left), promoted(right)) {
        (Type::Float(left), Type::Float(right)) => Type::Float(left.max(right)),
        (float @ Type::Float(_), Type::Int(_)) | (Type::Int(_), float @ Type::Float(_)) => float,
        (Type::Int(left), Type::Int(right)) => {
            let (low, high) = if left.rank <= right.rank { (left, right) } else { (right, left) };
            let signed = high.signed && (low.signed || low.bits() < high.bits());
            Type::Int(IntType { rank: high.rank, signed })
        }
        _ => return None,
    })
}

pub(super) fn is_signed(ty: &Type) -> bool {
    matches!(promoted(ty), Type::Int(int) if int.signed)
}

pub(super) fn is_bit_field(program: &Program, place: &Place) -> bool {
    matches!(place.kind, PlaceKind::Field(_, field) if program[field].is_bit_field)
}

/// `expr` before its last arithmetic conversion. A `long` 1 counts as a converted `int`.
pub(super) fn unconverted(expr: &Expr) -> Option<Cow<'_, Expr>> {
    match &expr.kind {
        ExprKind::Cast(inner) if is_arithmetic(&inner.ty) && (expr.ty.is_int() || expr.ty.is_float()) => {
            Some(Cow::Borrowed(inner))
        }
        ExprKind::Int(value) if expr.ty.is_int() && expr.ty != Type::INT && expr.origin.spelling.is_none() => {
            i32::try_from(*value).ok().map(|_| Cow::Owned(Expr::int(*value, Type::INT)))
        }
        _ => None,
    }
}

/// Two operands of one type, without the casts that an operator between them makes anyway. Compilers warn of mixed
/// signs where the operator `compares` or selects.
pub(super) fn operands<'e>(left: &'e Expr, right: &'e Expr, compares: bool) -> (Cow<'e, Expr>, Cow<'e, Expr>) {
    let ty = promoted(&left.ty);
    let bare = |operand: &'e Expr| {
        let is_quiet = |inner: &Cow<Expr>| {
            !compares
                || !ty.is_int()
                || is_signed(&ty)
                || !is_signed(&inner.ty)
                || inner.as_int().is_some_and(|n| n >= 0)
        };

        unconverted(operand).filter(|inner| operand.ty == ty && is_quiet(inner))
    };
    let (left_bare, right_bare) = (bare(left), bare(right));
    let (left, right) = (Cow::Borrowed(left), Cow::Borrowed(right));
    let choices =
        [(left_bare.clone(), right_bare.clone()), (Some(left.clone()), right_bare), (left_bare, Some(right.clone()))];
    choices
        .into_iter()
        .filter_map(|(left, right)| left.zip(right))
        .find(|(left, right)| common(&left.ty, &right.ty).as_ref() == Some(&ty))
        .unwrap_or((left, right))
}

/// An integer without the conversions that keep its value, or its value modulo the size of the address space.
pub(super) fn count(expr: &Expr) -> Cow<'_, Expr> {
    let keeps = |inner: &Cow<Expr>| match (&inner.ty, &expr.ty) {
        _ if expr.as_int().is_some() => true,
        // Compilers warn of a `char` subscript.
        (Type::Int(from), _) if from.rank == Rank::PlainChar => false,
        (Type::Int(from), Type::Int(to)) => to.bits() == 64 || crate::simplify::holds_all(*to, *from),
        _ => false,
    };
    unconverted(expr).filter(keeps).unwrap_or(Cow::Borrowed(expr))
}

/// A value without the widening that assigning it makes anyway. Narrowing stays in sight.
pub(super) fn assigned(expr: &Expr) -> Cow<'_, Expr> {
    let widens = |inner: &Cow<Expr>| match (&inner.ty, &expr.ty) {
        _ if expr.as_int().is_some() => true,
        (Type::Int(from), Type::Int(to)) => from.bits() <= to.bits() && inner.as_int().is_none_or(|value| value >= 0),
        (Type::Float(from), Type::Float(to)) => from <= to,
        (Type::Int(_), Type::Float(_)) => inner.as_int().is_none_or(|value| value.unsigned_abs() < 1 << 24),
        (from, _) => *from == Type::Bool,
    };
    unconverted(expr).filter(widens).unwrap_or(Cow::Borrowed(expr))
}
