//! Multiplies by a reciprocal where a divisor is constant, the same throughout a loop, or used more than once.
//!
//! ```text
//! for (i = 0; i < n; i++)                     for (i = 0; i < n; i++)
//!     y[i] = x[i] / h;                            y[i] = x[i] * (1.0 / h);
//! ```
//!
//! Hoisting, or the compiler, then works the reciprocal out once.
//!
//! Legality: `--fp` allows reciprocals. A quotient that goes on to be rounded to a whole number or compared keeps its
//! division, since there the last bit decides something: `(int)(x / h)` must find the same cell. The exception is one
//! that is rounded to the nearest whole `double`, as for a periodic box, where either side of a tie is as near.

use hotloop_ir::{BinaryOp, Expr, ExprKind, MathFn, Node, NodeMut, Stmt, StmtKind, walk};

use super::powers::float_constant;
use crate::dataflow::{Vars, bodies_mut, changed_by, definitions, each_stmt, vars_in};
use crate::kernel::Kernel;
use crate::make::{descend, number};

pub fn use_reciprocals(kernel: &mut Kernel, code: &mut [Stmt]) {
    let (truncated, compared) = (flowing_into(code, truncates), flowing_into(code, compares));
    let defined: Vars = definitions(code).into_iter().map(|(var, _)| var).collect();
    let mut divisors = Vec::new();
    walk(code, &mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::Div, _, divisor), .. }) = node {
            divisors.extend(divisor.as_var().filter(|var| defined.contains(var)));
        }
    });
    let repeated = divisors.iter().copied().filter(|var| divisors.iter().filter(|other| *other == var).count() > 1);
    let mut pass = Pass { kernel, truncated, compared, repeated: repeated.collect(), changed: false };
    pass.body(code, None);
    if pass.changed {
        kernel.is_exact = false;
        kernel.did("reciprocals for repeated divisors");
    }
}

struct Pass<'k, 'p> {
    kernel: &'k Kernel<'p>,
    truncated: Vars,
    compared: Vars,
    repeated: Vars,
    changed: bool,
}

impl Pass<'_, '_> {
    fn body(&mut self, body: &mut [Stmt], changing: Option<&Vars>) {
        for stmt in body {
            let inner = stmt.as_loop().map(changed_by);
            if let (StmtKind::Assign(place, value), Some(changing)) = (&mut stmt.kind, changing)
                && !place.root_var().is_some_and(|var| self.truncated.contains(&var))
            {
                let is_compared = place.root_var().is_some_and(|var| self.compared.contains(&var));
                self.expr(value, changing, is_compared);
            }
            bodies_mut(stmt).into_iter().for_each(|body| self.body(body, inner.as_ref().or(changing)));
        }
    }

    fn expr(&mut self, value: &mut Expr, changing: &Vars, is_compared: bool) {
        descend(NodeMut::Expr(value), &mut |node| {
            let NodeMut::Expr(expr) = node else { return true };
            if truncates(expr) || compares(expr) || self.kernel.stability.is_invariant(Node::Expr(expr), changing) {
                return true;
            }
            if let ExprKind::Math(MathFn::Round | MathFn::Rint | MathFn::Nearbyint, args) = &mut expr.kind {
                args.iter_mut().for_each(|arg| self.expr(arg, changing, false));
                return true;
            }
            if let ExprKind::Binary(BinaryOp::Div, dividend, divisor) = &expr.kind
                && !is_compared
                && expr.ty.is_float()
                && float_constant(self.kernel, dividend) != Some(1.0)
                && self.is_worth_inverting(divisor, changing)
            {
                let inverse = Expr::binary(BinaryOp::Div, number(1, &expr.ty), (**divisor).clone());
                *expr = Expr::binary(BinaryOp::Mul, (**dividend).clone(), inverse);
                self.changed = true;
            }
            false
        });
    }

    fn is_worth_inverting(&self, divisor: &Expr, changing: &Vars) -> bool {
        match float_constant(self.kernel, divisor) {
            // Compilers already invert a power of two, exactly.
            Some(value) => (1e-30..1e30).contains(&value.abs()) && value.abs().log2().fract() != 0.0,
            None => {
                self.kernel.stability.is_invariant(Node::Expr(divisor), changing)
                    || divisor.as_var().is_some_and(|var| self.repeated.contains(&var))
            }
        }
    }
}

fn truncates(expr: &Expr) -> bool {
    use MathFn::{Ceil, Floor, Fmod, Trunc};
    match &expr.kind {
        ExprKind::Cast(operand) => operand.ty.is_float() && !expr.ty.is_float(),
        ExprKind::Math(function, _) => matches!(function, Ceil | Floor | Fmod | Trunc),
        _ => false,
    }
}

fn compares(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Binary(op, left, _) if op.is_comparison() && left.ty.is_float())
}

/// The variables whose values flow into an expression that `decides`.
fn flowing_into(code: &[Stmt], decides: fn(&Expr) -> bool) -> Vars {
    let mut vars = Vars::new();
    walk(code, &mut |node| {
        if matches!(node, Node::Expr(expr) if decides(expr)) {
            vars.extend(vars_in(node));
        }
    });
    loop {
        let known = vars.len();
        each_stmt(code, &mut |stmt| {
            if let StmtKind::Assign(place, value) = &stmt.kind
                && place.root_var().is_some_and(|var| vars.contains(&var))
            {
                vars.extend(vars_in(Node::Expr(value)));
            }
        });
        if vars.len() == known {
            return vars;
        }
    }
}
