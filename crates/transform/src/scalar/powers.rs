//! Turns small constant powers into products and square roots.
//!
//! ```text
//! y = pow(r, 3);                  y = r * r * r;
//! y = pow(r, -1.5);               y = 1 / fabs(r * sqrt(r == -HUGE_VAL ? HUGE_VAL : r));
//! ```
//!
//! Legality: `--fp` allows math within 4 ulp, which seven multiplications and a division keep to.

use hotloop_ir::{BinaryOp, Expr, ExprKind, MathFn, NodeMut, Stmt, UnaryOp};

use crate::kernel::Kernel;
use crate::make::number;

const LARGEST: f64 = 7.0;

pub fn expand_powers(kernel: &mut Kernel, code: &mut [Stmt]) {
    let mut changed = false;
    hotloop_ir::rewrite(code, &mut |node| {
        if let NodeMut::Expr(expr) = node
            && let ExprKind::Math(MathFn::Pow, args) = &expr.kind
            && let [base, exponent] = args.as_slice()
            && let Some(product) = float_constant(kernel, exponent).and_then(|exponent| power(base, exponent))
        {
            *expr = product;
            changed = true;
        }
    });
    if changed {
        kernel.is_exact = false;
        kernel.did("constant powers as products");
    }
}

pub fn float_constant(kernel: &Kernel, expr: &Expr) -> Option<f64> {
    match &expr.kind {
        ExprKind::Float(bits) => Some(f64::from_bits(*bits)),
        ExprKind::Cast(operand) if operand.ty.is_int() => kernel.constant(operand).map(|value| value as f64),
        ExprKind::Cast(operand) => float_constant(kernel, operand),
        ExprKind::Unary(UnaryOp::Negate, operand) => float_constant(kernel, operand).map(|value| -value),
        ExprKind::Load(place) => float_constant(kernel, kernel.region.var(place.as_var()?).constant.as_ref()?),
        ExprKind::Binary(BinaryOp::Div, left, right) if expr.ty.is_float() => {
            Some(float_constant(kernel, left)? / float_constant(kernel, right)?)
        }
        _ => None,
    }
}

fn power(base: &Expr, exponent: f64) -> Option<Expr> {
    let size = exponent.abs();
    if !(0.5..=LARGEST).contains(&size) || (size * 2.0).fract() != 0.0 {
        return None;
    }
    let ty = &base.ty;
    let math = |function, value| Expr::new(ExprKind::Math(function, vec![value]), ty.clone());
    let mut factors = vec![base.clone(); size as usize];
    if size.fract() != 0.0 {
        // Unlike sqrt, pow is positive at -0 and at minus infinity.
        let infinity = Expr::float(f64::INFINITY, ty.clone());
        let is_lowest = Expr::binary(BinaryOp::Eq, base.clone(), Expr::float(f64::NEG_INFINITY, ty.clone()));
        factors.push(math(MathFn::Sqrt, Expr::select(is_lowest, infinity, base.clone())));
    }
    let mut product = factors.into_iter().reduce(|left, right| Expr::binary(BinaryOp::Mul, left, right))?;
    if size.fract() != 0.0 {
        product = math(MathFn::Fabs, product);
    }
    Some(if exponent < 0.0 { Expr::binary(BinaryOp::Div, number(1, ty), product) } else { product })
}
