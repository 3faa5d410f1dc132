//! Builds conversions and arithmetic, folding what is plainly constant.

use crate::*;

/// Whether the user gave a constant a name, which printed code should keep.
fn is_named(value: &Expr) -> bool {
    let is_name = |text: &str| text.starts_with(|first: char| first.is_alphabetic() || first == '_');
    value.origin.spelling.as_deref().is_some_and(|text| is_name(text) && !matches!(text, "true" | "false" | "nullptr"))
}

fn wrap(value: i128, int: IntType) -> i128 {
    let unused = 128 - int.bits();
    if int.signed { (value << unused) >> unused } else { ((value << unused) as u128 >> unused) as i128 }
}

pub(super) fn zero(ty: &Type) -> Expr {
    if ty.is_float() { Expr::float(0.0, ty.clone()) } else { Expr::int(0, ty.clone()) }
}

/// The value of an integer constant, through conversions and simple arithmetic.
pub(super) fn constant_of(value: &Expr) -> Option<i128> {
    let Type::Int(int) = value.ty else { return value.as_int() };
    let exact = match &value.kind {
        ExprKind::Int(value) => *value,
        ExprKind::Cast(operand) => constant_of(operand)?,
        ExprKind::Unary(UnaryOp::Negate, operand) => constant_of(operand)?.checked_neg()?,
        ExprKind::Binary(BinaryOp::Add, left, right) => constant_of(left)?.checked_add(constant_of(right)?)?,
        ExprKind::Binary(BinaryOp::Sub, left, right) => constant_of(left)?.checked_sub(constant_of(right)?)?,
        ExprKind::Binary(BinaryOp::Mul, left, right) => constant_of(left)?.checked_mul(constant_of(right)?)?,
        _ => return None,
    };
    (int.bits() < 128).then(|| wrap(exact, int))
}

/// A scalar as another.
pub(super) fn convert(value: Expr, ty: &Type) -> Expr {
    if value.ty == *ty {
        return value;
    }
    let origin = Origin { spelling: None, ..value.origin.clone() };
    let folded = match (&value.kind, ty) {
        (ExprKind::Unknown, _) => Some(ExprKind::Unknown),
        (ExprKind::Int(number), Type::Bool) => Some(ExprKind::Int((*number != 0).into())),
        (ExprKind::Int(0), Type::Pointer(_)) => Some(ExprKind::Int(0)),
        (ExprKind::Cast(truth), Type::Bool) if truth.ty == Type::Bool => return (**truth).clone(),
        (_, Type::Bool) => {
            let zero = zero(&value.ty);
            return Expr { origin, ..Expr::binary(BinaryOp::Ne, value, zero) };
        }
        _ if is_named(&value) => None,
        (ExprKind::Int(number), Type::Int(int)) if int.bits() < 128 => Some(ExprKind::Int(wrap(*number, *int))),
        (ExprKind::Int(number), Type::Float(_)) if number.unsigned_abs() <= 1 << 24 => {
            Some(ExprKind::Float((*number as f64).to_bits()))
        }
        (ExprKind::Float(bits), Type::Float(FloatType::Float)) => {
            Some(ExprKind::Float(f64::from(f64::from_bits(*bits) as f32).to_bits()))
        }
        _ => None,
    };
    Expr { kind: folded.unwrap_or_else(|| ExprKind::Cast(Box::new(value))), ty: ty.clone(), origin }
}

pub(super) fn promoted(ty: &Type) -> Type {
    match ty {
        Type::Bool => Type::INT,
        Type::Int(int) if int.rank < Rank::Int => Type::INT,
        _ => ty.clone(),
    }
}

pub(super) fn negate(value: Expr) -> Expr {
    match (&value.kind, &value.ty) {
        _ if is_named(&value) => Expr::unary(UnaryOp::Negate, value),
        (ExprKind::Int(number), Type::Int(int)) if int.bits() < 128 => Expr::int(wrap(-number, *int), value.ty),
        (ExprKind::Float(bits), _) => Expr::float(-f64::from_bits(*bits), value.ty),
        _ => Expr::unary(UnaryOp::Negate, value),
    }
}

pub(super) fn not(truth: Expr) -> Expr {
    match truth.kind {
        ExprKind::Int(value) => Expr::truth(value == 0),
        ExprKind::Unary(UnaryOp::Not, inner) => *inner,
        ExprKind::Binary(BinaryOp::Eq, left, right) => Expr::binary(BinaryOp::Ne, *left, *right),
        ExprKind::Binary(BinaryOp::Ne, left, right) => Expr::binary(BinaryOp::Eq, *left, *right),
        _ => Expr::unary(UnaryOp::Not, truth),
    }
}

/// A count of elements without a widening to 64 bits, which changes no address.
pub(super) fn as_index(count: Expr) -> Expr {
    match (count.kind, &count.ty) {
        (ExprKind::Cast(narrow), Type::Int(int))
            if int.bits() == 64 && matches!(narrow.ty, Type::Int(from) if from.bits() <= 64) =>
        {
            *narrow
        }
        (kind, Type::Bool) => convert(Expr { kind, ..count }, &Type::INT),
        (kind, _) => Expr { kind, ..count },
    }
}

/// `-count`, in a signed type.
pub(super) fn backwards(count: Expr) -> Expr {
    let count = as_index(count);
    let is_signed = matches!(count.ty, Type::Int(int) if int.signed && int.rank >= Rank::Int);
    negate(if is_signed { count } else { convert(count, &Type::LONG) })
}

pub(super) fn offset(pointer: Expr, count: Expr) -> Expr {
    Expr::binary(BinaryOp::Offset, pointer, as_index(count))
}

/// The address of an array's first element.
pub(super) fn decay(array: Place) -> Expr {
    let origin = array.origin.clone();
    Expr { origin, ..array.index(Expr::int(0, Type::INT)).address() }
}

/// `last - first`, as plain arithmetic when both count from one pointer.
pub(super) fn distance(last: Expr, first: Expr) -> Expr {
    let split = |pointer: &Expr| match &pointer.kind {
        ExprKind::Binary(BinaryOp::Offset, base, count) => {
            ((**base).clone(), Some(convert((**count).clone(), &Type::LONG)))
        }
        _ => (pointer.clone(), None),
    };
    match (split(&last), split(&first)) {
        ((base, Some(end)), (other, None)) if base == other => end,
        ((base, Some(end)), (other, Some(start))) if base == other => Expr::binary(BinaryOp::Sub, end, start),
        ((base, Some(end)), _) if base == first => end,
        _ => Expr::binary(BinaryOp::Distance, last, first),
    }
}

/// The value of a place, where `*(c ? &a : &b)` is `c ? a : b` and an array is its address.
pub(super) fn load(place: Place) -> Expr {
    match place.kind {
        _ if matches!(&place.ty, Type::Array(array) if !array.is_class) => decay(place),
        PlaceKind::Deref(Expr { kind: ExprKind::Select(condition, then, otherwise), .. }) if place.ty.is_scalar() => {
            Expr { origin: place.origin, ..Expr::select(*condition, load(then.deref()), load(otherwise.deref())) }
        }
        _ => place.load(),
    }
}

pub(super) fn math(function: MathFn, args: Vec<Expr>, ty: &Type) -> Expr {
    Expr::new(ExprKind::Math(function, args.into_iter().map(|arg| convert(arg, ty)).collect()), ty.clone())
}

pub(super) fn binary_named(symbol: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    [Add, Sub, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor, Lt, Le, Gt, Ge, Eq, Ne, And, Or]
        .into_iter()
        .find(|op| op.symbol() == symbol)
}

/// `left op right` on scalars that have had the usual conversions.
pub(super) fn apply(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    match (op, left.ty.is_pointer(), right.ty.is_pointer()) {
        (BinaryOp::Add, true, false) => offset(left, right),
        (BinaryOp::Add, false, true) => offset(right, left),
        (BinaryOp::Sub, true, false) => offset(left, backwards(right)),
        (BinaryOp::Sub, true, true) => distance(left, right),
        (BinaryOp::Shl | BinaryOp::Shr, ..) => Expr::binary(op, left, right),
        (_, false, true) => Expr::binary(op, convert(left, &right.ty), right),
        _ => {
            let right = convert(right, &left.ty);
            Expr::binary(op, left, right)
        }
    }
}

/// The place that `node` reads, if it is a load.
pub(super) fn node_load(node: Node<'_>) -> Option<&Place> {
    match node {
        Node::Expr(expr) => expr.as_place(),
        _ => None,
    }
}
