//! Shorthands for the statements and arithmetic that rewrites generate.

use hotloop_analysis::ReductionOp;
use hotloop_ir::{
    BinaryOp, Counter, Expr, ExprKind, Header, Loop, MathFn, NodeMut, Place, Region, Stmt, StmtKind, Type, UnaryOp,
    VarId,
};

pub fn int(value: i128) -> Expr {
    Expr::int(value, Type::INT)
}

/// `value` as a `ty`, where a constant stays a constant.
pub fn convert(value: Expr, ty: &Type) -> Expr {
    let fits = |constant: i128, int: &hotloop_ir::IntType| {
        (int.signed || constant >= 0) && int.bits() >= 32 && i32::try_from(constant).is_ok()
    };
    match (value.as_int(), ty) {
        (Some(constant), Type::Int(int)) if fits(constant, int) && value.ty != *ty => Expr::int(constant, ty.clone()),
        _ => value.cast(ty.clone()),
    }
}

pub fn long(value: Expr) -> Expr {
    convert(value, &Type::LONG)
}

/// `left op right`, in the type of `left`, with small constants folded.
pub fn apply(left: Expr, op: BinaryOp, right: Expr) -> Expr {
    let right = convert(right, &left.ty);
    let small = |expr: &Expr| expr.as_int().filter(|value| value.abs() < 1 << 15);
    match (small(&left), op, small(&right)) {
        (_, BinaryOp::Add | BinaryOp::Sub, Some(0)) | (_, BinaryOp::Mul | BinaryOp::Div, Some(1)) => left,
        (Some(0), BinaryOp::Add, _) | (Some(1), BinaryOp::Mul, _) => right,
        (Some(a), BinaryOp::Add, Some(b)) => Expr::int(a + b, left.ty),
        (Some(a), BinaryOp::Sub, Some(b)) if a >= b => Expr::int(a - b, left.ty),
        (Some(a), BinaryOp::Mul, Some(b)) => Expr::int(a * b, left.ty),
        (_, BinaryOp::Add, Some(b)) if b < 0 => Expr::binary(BinaryOp::Sub, left, Expr::int(-b, right.ty)),
        _ => Expr::binary(op, left, right),
    }
}

pub fn min(a: Expr, b: Expr) -> Expr {
    let b = convert(b, &a.ty);
    Expr::select(Expr::binary(BinaryOp::Lt, a.clone(), b.clone()), a, b)
}

pub fn max(a: Expr, b: Expr) -> Expr {
    let b = convert(b, &a.ty);
    Expr::select(Expr::binary(BinaryOp::Gt, a.clone(), b.clone()), a, b)
}

pub fn not(condition: Expr) -> Expr {
    use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
    let opposites = [(Eq, Ne), (Ne, Eq), (Lt, Ge), (Ge, Lt), (Gt, Le), (Le, Gt)];
    match condition.kind {
        ExprKind::Unary(UnaryOp::Not, operand) => *operand,
        ExprKind::Int(value) => Expr::truth(value == 0),
        // With NaN, `!(a < b)` is not `a >= b`.
        ExprKind::Binary(op, left, right) if op.is_comparison() && !left.ty.is_float() => {
            let opposite = opposites.iter().find(|pair| pair.0 == op).map_or(op, |pair| pair.1);
            Expr::binary(opposite, *left, *right)
        }
        _ => Expr::unary(UnaryOp::Not, condition),
    }
}

pub fn is_set(flag: Expr) -> Expr {
    let zero = number(0, &flag.ty);
    Expr::binary(BinaryOp::Ne, flag, zero)
}

pub fn number(value: i128, ty: &Type) -> Expr {
    if ty.is_float() { Expr::float(value as f64, ty.clone()) } else { Expr::int(value, ty.clone()) }
}

/// C text that stands for a value at the region's loop.
pub fn text(region: &Region, code: &str, ty: Type) -> Expr {
    let mut value = Expr::new(ExprKind::Constant(code.into()), ty);
    value.origin.span = Some(region.span);
    value
}

pub fn declare(var: VarId) -> Stmt {
    Stmt::new(StmtKind::Declare(var))
}

/// Appends `T name = value;` to `out`.
pub fn bind(region: &mut Region, out: &mut Vec<Stmt>, name: &str, value: Expr) -> Place {
    let var = region.temporary(name, value.ty.clone());
    out.extend([declare(var), Stmt::assign(region.place(var), value)]);
    region.place(var)
}

pub fn as_stmt(repeated: Loop) -> Stmt {
    Stmt::new(StmtKind::Loop(Box::new(repeated)))
}

/// `for (T var = 0; var < count; var++) body`
pub fn repeat(var: VarId, count: Expr, body: Vec<Stmt>) -> Stmt {
    Stmt::counted(Counter::upward(var, Expr::int(0, count.ty.clone()), count), body)
}

/// The counter's test, made on `value`.
pub fn continues(counter: &Counter, value: Expr) -> Expr {
    Expr::binary(counter.test, convert(value, &counter.bound.ty), counter.bound.clone())
}

/// `value + steps`, for an integer or a pointer.
pub fn advance(value: Expr, steps: Expr) -> Expr {
    let ty = value.ty.clone();
    match &ty {
        _ if steps.as_int() == Some(0) => value,
        Type::Pointer(_) => Expr::binary(BinaryOp::Offset, value, steps),
        Type::Int(int) if int.bits() >= 32 && (steps.ty == ty || steps.ty == Type::INT) => {
            apply(value, BinaryOp::Add, steps)
        }
        _ => convert(apply(long(value), BinaryOp::Add, steps), &ty),
    }
}

/// How far the counter is at `value` from its start, in its own units.
fn distance(counter: &Counter, value: Expr) -> Expr {
    if value.ty.is_pointer() {
        Expr::binary(BinaryOp::Distance, value, counter.start.clone())
    } else {
        apply(long(value), BinaryOp::Sub, counter.start.clone())
    }
}

/// The number of iterations before the one in which the counter is `value`.
pub fn iteration(counter: &Counter, value: Expr) -> Expr {
    apply(distance(counter, value), BinaryOp::Div, counter.step.clone())
}

/// The counter's value after `iterations`.
pub fn counter_at(counter: &Counter, iterations: Expr) -> Expr {
    advance(counter.start.clone(), apply(iterations, BinaryOp::Mul, counter.step.clone()))
}

pub fn counts_down(counter: &Counter) -> bool {
    matches!(counter.test, BinaryOp::Gt | BinaryOp::Ge) || counter.step.as_int().is_some_and(|step| step < 0)
}

/// Whether a directive might make the loop run when it should not. OpenMP converts the bound to the counter's type, so
/// that -1 becomes a large number for an unsigned counter.
pub fn bound_may_wrap(counter: &Counter) -> bool {
    counter.start.ty != counter.bound.ty
        && matches!(counter.start.ty, Type::Int(int) if int.bits() < if int.signed { 32 } else { 64 })
}

/// Whether g++ refuses the loop's test under a directive, as it does where a narrow counter is converted twice.
pub fn converts_twice(counter: &Counter) -> bool {
    let is_narrow = matches!(counter.start.ty, Type::Int(int) if int.bits() < 32);
    is_narrow && counter.bound.ty != Type::INT && counter.bound.ty != counter.start.ty
}

/// Makes the test of a loop that runs, and whose bound therefore fits its counter, one that every compiler takes.
pub fn suit_directive(stmt: &mut Stmt) {
    if let StmtKind::Loop(repeated) = &mut stmt.kind
        && let Header::Counted(counter) = &mut repeated.header
        && converts_twice(counter)
    {
        counter.bound = counter.bound.clone().cast(Type::INT);
    }
}

/// The end of a loop that counts up by one, as the first value that it does not reach.
pub fn unit_end(counter: &Counter) -> Option<Expr> {
    let is_unit = counter.step.as_int() == Some(1) && counter.start.ty.is_int() && counter.bound.ty.is_int();
    match counter.test {
        BinaryOp::Lt | BinaryOp::Ne if is_unit => Some(counter.bound.clone()),
        BinaryOp::Le if is_unit => Some(apply(counter.bound.clone(), BinaryOp::Add, int(1))),
        _ => None,
    }
}

/// The number of iterations of a loop whose counter does not wrap, as a `long`; zero or less for none.
pub fn trip_count(counter: &Counter) -> Expr {
    let step = long(counter.step.clone());
    let span = distance(counter, counter.bound.clone());
    let slack = match counter.test {
        BinaryOp::Lt => apply(step.clone(), BinaryOp::Sub, int(1)),
        BinaryOp::Gt => apply(step.clone(), BinaryOp::Add, int(1)),
        BinaryOp::Ne => int(0),
        _ => step.clone(),
    };
    apply(apply(span, BinaryOp::Add, slack), BinaryOp::Div, step)
}

/// What a partial result starts from; `None` where that is the original value.
pub fn identity(op: ReductionOp, ty: &Type) -> Option<Expr> {
    match op {
        ReductionOp::Sum | ReductionOp::BitOr | ReductionOp::BitXor => Some(number(0, ty)),
        ReductionOp::Product => Some(number(1, ty)),
        ReductionOp::Min | ReductionOp::Max | ReductionOp::BitAnd | ReductionOp::And | ReductionOp::Or => None,
    }
}

/// `total = total op part;`
pub fn combine(op: ReductionOp, total: Place, part: Expr) -> Stmt {
    let ty = total.ty.clone();
    let promoted = |value: Expr| match &ty {
        Type::Bool => value.cast(Type::INT),
        Type::Int(int) if int.bits() < 32 => value.cast(Type::INT),
        _ => value,
    };
    let arithmetic = |op| Expr::binary(op, promoted(total.clone().load()), promoted(part.clone())).cast(ty.clone());
    let value = match op {
        ReductionOp::Sum => arithmetic(BinaryOp::Add),
        ReductionOp::Product => arithmetic(BinaryOp::Mul),
        ReductionOp::BitAnd => arithmetic(BinaryOp::BitAnd),
        ReductionOp::BitOr => arithmetic(BinaryOp::BitOr),
        ReductionOp::BitXor => arithmetic(BinaryOp::BitXor),
        ReductionOp::Min | ReductionOp::Max if ty.is_float() => {
            let function = if op == ReductionOp::Min { MathFn::Fmin } else { MathFn::Fmax };
            Expr::new(ExprKind::Math(function, vec![total.clone().load(), part]), ty)
        }
        ReductionOp::Min => min(part, total.clone().load()),
        ReductionOp::Max => max(part, total.clone().load()),
        // A flag may start as neither 0 nor 1, and keeps that value in a part that no iteration touched.
        ReductionOp::Or | ReductionOp::And => {
            let is = |value: &Expr, wanted| {
                apply(promoted(value.clone()), BinaryOp::Eq, number(wanted, &promoted(value.clone()).ty))
            };
            let mut wins = is(&part, 1);
            if op == ReductionOp::And {
                let still_true = Expr::binary(BinaryOp::And, wins, is_set(promoted(total.clone().load())));
                wins = Expr::binary(BinaryOp::Or, is(&part, 0), still_true);
            }
            return Stmt::when(wins, vec![Stmt::assign(total, part)]);
        }
    };
    Stmt::assign(total, value)
}

/// OpenMP's name for a reduction that its clause computes just as the loop does.
pub fn clause_operator(op: ReductionOp, ty: &Type) -> Option<&'static str> {
    Some(match op {
        ReductionOp::Sum | ReductionOp::Product if ty.is_narrow_signed() => return None,
        ReductionOp::Sum => "+",
        ReductionOp::Product => "*",
        ReductionOp::Min | ReductionOp::Max if ty.is_float() => return None,
        ReductionOp::Min => "min",
        ReductionOp::Max => "max",
        ReductionOp::BitAnd => "&",
        ReductionOp::BitOr => "|",
        ReductionOp::BitXor => "^",
        ReductionOp::And | ReductionOp::Or if *ty != Type::Bool => return None,
        ReductionOp::And => "&&",
        ReductionOp::Or => "||",
    })
}

/// Calls `each` on `node`, and on what is below it unless `each` returns `true`.
pub fn descend(mut node: NodeMut, each: &mut dyn FnMut(NodeMut) -> bool) {
    if !each(node.reborrow()) {
        node.children(&mut |child| descend(child, each));
    }
}

/// Puts `value` in the place of each read of `var`.
pub fn substitute(node: NodeMut, var: VarId, value: &Expr) {
    descend(node, &mut |node| match node {
        NodeMut::Expr(expr) if expr.as_var() == Some(var) => {
            *expr = value.clone();
            true
        }
        _ => false,
    });
}

/// The name of the variable or field nearest to the data in `place`, as a hint for a new variable.
pub fn hint(region: &Region, place: &Place) -> String {
    match &place.kind {
        hotloop_ir::PlaceKind::Var(var) => region.var(*var).name.clone(),
        hotloop_ir::PlaceKind::Index(array, _) => hint(region, array),
        hotloop_ir::PlaceKind::Deref(pointer) => value_hint(region, pointer),
        hotloop_ir::PlaceKind::Field(whole, field) => {
            let (outer, name) = (hint(region, whole), region.program[*field].name.trim_matches('_'));
            match outer.as_str() {
                _ if name.is_empty() => outer,
                "this" => name.into(),
                _ => format!("{}_{name}", outer.trim_end_matches('_')),
            }
        }
    }
}

pub fn value_hint(region: &Region, value: &Expr) -> String {
    match &value.kind {
        ExprKind::Load(place) | ExprKind::Address(place) | ExprKind::VectorData(place) => hint(region, place),
        ExprKind::VectorSize(place) => format!("{}_size", hint(region, place).trim_end_matches('_')),
        ExprKind::Binary(BinaryOp::Offset, pointer, _) | ExprKind::Cast(pointer) => value_hint(region, pointer),
        ExprKind::Math(function, _) => format!("{}_term", function.name()),
        _ => "term".into(),
    }
}

/// How many innermost elements a variable of the type has.
pub fn elements(ty: &Type) -> Expr {
    match ty {
        Type::Array(array) => {
            apply(long(array.length.clone().unwrap_or(int(0))), BinaryOp::Mul, elements(&array.element))
        }
        _ => int(1),
    }
}
