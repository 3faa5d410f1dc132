//! Integer expressions as sums of multiples of opaque terms.

use hotloop_ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp};

use crate::make;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linear {
    pub terms: Vec<(Expr, i64)>,
    pub constant: i64,
}

/// Arithmetic in `ty` can't wrap, or does so only beyond any array's size.
fn is_ideal(ty: &Type) -> bool {
    matches!(ty, Type::Int(int) if int.bits() == 64 || (int.signed && int.bits() == 32))
}

impl Linear {
    pub fn constant(constant: i64) -> Linear {
        Linear { terms: Vec::new(), constant }
    }

    /// `known` gives the value of a term, where there is one.
    pub fn of(expr: &Expr, known: &dyn Fn(&Expr) -> Option<Linear>) -> Linear {
        let parts = || match &expr.kind {
            ExprKind::Int(value) => i32::try_from(*value).ok().map(|value| Linear::constant(value.into())),
            _ if !is_ideal(&expr.ty) => None,
            ExprKind::Cast(operand) => match (&operand.ty, &expr.ty) {
                (Type::Int(from), Type::Int(to))
                    if from.bits() < to.bits() || (from.bits() == 64 && to.bits() == 64) =>
                {
                    Some(Linear::of(operand, known))
                }
                _ => None,
            },
            ExprKind::Unary(UnaryOp::Negate, operand) => Linear::default().plus(&Linear::of(operand, known), -1),
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), left, right) => {
                let (left, right) = (Linear::of(left, known), Linear::of(right, known));
                match op {
                    BinaryOp::Add => left.plus(&right, 1),
                    BinaryOp::Sub => left.plus(&right, -1),
                    _ if left.terms.is_empty() => Linear::default().plus(&right, left.constant),
                    _ if right.terms.is_empty() => Linear::default().plus(&left, right.constant),
                    _ => None,
                }
            }
            _ => None,
        };
        known(expr).or_else(parts).unwrap_or_else(|| Linear { terms: vec![(expr.clone(), 1)], constant: 0 })
    }

    /// `self + times * other`; `None` where a factor grows beyond what an `int` holds.
    pub fn plus(&self, other: &Linear, times: i64) -> Option<Linear> {
        let add =
            |to: i64, value: i64| to.checked_add(value.checked_mul(times)?).filter(|it| i32::try_from(*it).is_ok());
        let mut sum = Linear { terms: self.terms.clone(), constant: add(self.constant, other.constant)? };
        for (term, factor) in &other.terms {
            match sum.terms.iter_mut().find(|(known, _)| known == term) {
                Some((_, total)) => *total = add(*total, *factor)?,
                None => sum.terms.push((term.clone(), add(0, *factor)?)),
            }
        }
        sum.terms.retain(|(_, factor)| *factor != 0);
        Some(sum)
    }

    pub fn factor(&self, term: &Expr) -> i64 {
        self.terms.iter().find(|(known, _)| known == term).map_or(0, |(_, factor)| *factor)
    }

    pub fn without(&self, term: &Expr) -> Linear {
        Linear {
            terms: self.terms.iter().filter(|(known, _)| known != term).cloned().collect(),
            constant: self.constant,
        }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// As a `long`, with what is added before what is subtracted.
    pub fn to_expr(&self) -> Expr {
        let mut terms: Vec<&(Expr, i64)> = self.terms.iter().collect();
        terms.sort_by_key(|(_, factor)| *factor < 0);
        let sum = terms.into_iter().fold(Expr::int(0, Type::LONG), |sum, (term, factor)| {
            let multiple = make::apply(Expr::int(factor.abs().into(), Type::LONG), BinaryOp::Mul, term.clone());
            make::apply(sum, if *factor < 0 { BinaryOp::Sub } else { BinaryOp::Add }, multiple)
        });
        make::apply(sum, BinaryOp::Add, make::int(self.constant.into()))
    }
}
