//! Indices and conditions as C's arithmetic in one signed type.

use hotloop_ir::{BinaryOp, Expr, Region, Type, UnaryOp};

use crate::index::{Atom, Condition, Index};
use crate::scop::{Param, Scop};

pub struct Arithmetic<'a> {
    pub region: &'a Region<'a>,
    pub params: &'a [Param],
    pub ty: Type,
}

impl<'a> Arithmetic<'a> {
    pub fn long(scop: &'a Scop) -> Arithmetic<'a> {
        Arithmetic { region: &scop.region, params: &scop.params, ty: Type::LONG }
    }

    pub fn value(&self, index: &Index) -> Expr {
        let term = |atom: &Atom, factor: i128| match factor {
            1 => self.atom(atom),
            _ => Expr::binary(BinaryOp::Mul, self.number(factor), self.atom(atom)),
        };
        let (added, subtracted): (Vec<_>, Vec<_>) = index.terms().partition(|(_, factor)| *factor > 0);
        let add = |a, b| Expr::binary(BinaryOp::Add, a, b);
        let mut sum = added.into_iter().map(|(atom, factor)| term(atom, factor)).reduce(add);
        let mut constant = index.constant;
        if sum.is_none() && (constant > 0 || subtracted.is_empty()) {
            sum = Some(self.number(std::mem::take(&mut constant)));
        }
        let subtracted = subtracted.into_iter().map(|(atom, factor)| term(atom, -factor));
        for next in subtracted.chain((constant < 0).then(|| self.number(-constant))) {
            sum = Some(match sum {
                Some(sum) => Expr::binary(BinaryOp::Sub, sum, next),
                None => Expr::unary(UnaryOp::Negate, next),
            });
        }
        sum.into_iter().chain((constant > 0).then(|| self.number(constant))).reduce(add).unwrap_or(self.number(0))
    }

    pub fn truth(&self, condition: &Condition) -> Expr {
        let (parts, op) = match condition {
            Condition::NotNegative(value) | Condition::Zero(value) => {
                return self.comparison(value, matches!(condition, Condition::Zero(_)));
            }
            Condition::All(parts) => (parts, BinaryOp::And),
            Condition::Any(parts) => (parts, BinaryOp::Or),
        };
        let joined = parts.iter().map(|part| self.truth(part)).reduce(|a, b| Expr::binary(op, a, b));
        joined.unwrap_or(Expr::truth(op == BinaryOp::And))
    }

    /// `value == 0` or `value >= 0`, with each term on the side where it is positive.
    fn comparison(&self, value: &Index, is_equality: bool) -> Expr {
        let side = |sign: i128| {
            let terms = value.terms().filter(|(_, factor)| factor.signum() == sign);
            terms.fold(Index::default(), |sum, (atom, factor)| sum + Index::from(atom.clone()) * factor.abs())
        };
        let (more, less, constant) = (side(1), side(-1), value.constant);
        let (op, left, right) = match (is_equality, less.as_constant().is_some(), constant) {
            (true, true, _) => (BinaryOp::Eq, more, less - constant),
            (true, false, _) => (BinaryOp::Eq, less, more + constant),
            (false, true, -1) => (BinaryOp::Gt, more, less),
            (false, true, _) => (BinaryOp::Ge, more, less - constant),
            (false, false, ..0) => (BinaryOp::Lt, less, more + constant + 1),
            (false, false, _) => (BinaryOp::Le, less, more + constant),
        };
        Expr::binary(op, self.value(&left), self.value(&right))
    }

    fn number(&self, value: i128) -> Expr {
        Expr::int(value, self.ty.clone())
    }

    fn atom(&self, atom: &Atom) -> Expr {
        let extreme = |all: &[Index], op| {
            let pick = |a: Expr, b: Expr| Expr::select(Expr::binary(op, a.clone(), b.clone()), a, b);
            all.iter().map(|each| self.value(each)).reduce(pick).unwrap_or(self.number(0))
        };
        match atom {
            Atom::Var(var) => self.region.read(*var).cast(self.ty.clone()),
            Atom::Param(number) => self.params[*number].expr.clone().cast(self.ty.clone()),
            // Printing refuses it.
            Atom::Dim(_) => Expr::new(hotloop_ir::ExprKind::Unknown, self.ty.clone()),
            // GCC and Clang shift a negative number arithmetically.
            Atom::Floor(inner, divisor) if divisor.count_ones() == 1 => {
                Expr::binary(BinaryOp::Shr, self.value(inner), Expr::int(divisor.trailing_zeros().into(), Type::INT))
            }
            Atom::Floor(inner, divisor) => {
                let lowered = inner.at_least(0).select(inner.clone(), inner - (divisor - 1));
                Expr::binary(BinaryOp::Div, self.value(&lowered), self.number(*divisor))
            }
            Atom::Min(all) => extreme(all, BinaryOp::Lt),
            Atom::Max(all) => extreme(all, BinaryOp::Gt),
            Atom::Product(factors) => {
                let product = factors.iter().map(|it| self.atom(it)).reduce(|a, b| Expr::binary(BinaryOp::Mul, a, b));
                product.unwrap_or(self.number(1))
            }
            Atom::Quotient(a, b) => Expr::binary(BinaryOp::Div, self.value(a), self.value(b)),
            Atom::Select(condition, a, b) => Expr::select(self.truth(condition), self.value(a), self.value(b)),
        }
    }
}
