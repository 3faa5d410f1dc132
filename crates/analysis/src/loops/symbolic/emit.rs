//! Polynomials and conditions back as expressions.

use hotloop_ir::{BinaryOp, Expr, IntType, Rank, Type};

use super::{Atom, Cond, LONG_RANGE, Meaning, Poly, Range, Symbols, range_of};

/// Deeper definitions would print as pages of text.
const MAX_DEPTH: u32 = 6;

pub fn long(value: i128) -> Expr {
    Expr::int(value, Type::LONG)
}

impl Symbols {
    /// The value as a `long`.
    pub fn expr(&self, value: &Poly) -> Option<Expr> {
        self.sum(value, MAX_DEPTH)
    }

    pub fn is_expressible(&self, atom: Atom) -> bool {
        self.get(atom).expr.is_some() || self.atom_expr(atom, MAX_DEPTH).is_some()
    }

    pub fn test(&self, cond: &Cond) -> Option<Expr> {
        let (parts, is_all) = match cond {
            Cond::NonNegative(value) => {
                let is_strict = value.constant_term() == -1;
                let op = if is_strict { BinaryOp::Gt } else { BinaryOp::Ge };
                return self.comparison(op, &value.plus(is_strict.into()));
            }
            Cond::All(parts) => (parts, true),
            Cond::Any(parts) => (parts, false),
        };
        if let [Cond::NonNegative(a), Cond::NonNegative(b)] = parts.as_slice() {
            match ((a + b).as_constant(), is_all) {
                (Some(0), true) => return self.comparison(BinaryOp::Eq, a),
                (Some(-2), false) => return self.comparison(BinaryOp::Ne, &a.plus(1)),
                _ => {}
            }
        }
        let op = if is_all { BinaryOp::And } else { BinaryOp::Or };
        let parts: Vec<_> = parts.iter().map(|part| self.test(part)).collect::<Option<_>>()?;
        Some(parts.into_iter().reduce(|left, right| Expr::binary(op, left, right)).unwrap_or(Expr::truth(is_all)))
    }

    /// `value op 0`, with the negative terms moved to the right.
    fn comparison(&self, op: BinaryOp, value: &Poly) -> Option<Expr> {
        let (left, right) = value.partition(|_, c| c > 0);
        let right = -&right;
        let mirrored = match op {
            BinaryOp::Gt => BinaryOp::Lt,
            BinaryOp::Ge => BinaryOp::Le,
            symmetric => symmetric,
        };
        let (op, left, right) = if left.as_constant().is_some() { (mirrored, right, left) } else { (op, left, right) };
        Some(Expr::binary(op, self.expr(&left)?, self.expr(&right)?))
    }

    fn sum(&self, value: &Poly, depth: u32) -> Option<Expr> {
        let mut terms: Vec<_> = value.terms().collect();
        terms.sort_by_key(|&(product, c)| (c < 0, std::cmp::Reverse(product.len())));
        let mut sum = None;
        for (product, c) in terms {
            let factor = if sum.is_some() { c.saturating_abs() } else { c };
            i64::try_from(factor).ok()?;
            let mut term = (factor != 1).then(|| long(factor));
            for &atom in product {
                let next = self.atom_expr(atom, depth)?;
                term = Some(term.into_iter().fold(next, |next, term| Expr::binary(BinaryOp::Mul, term, next)));
            }
            let op = if c < 0 { BinaryOp::Sub } else { BinaryOp::Add };
            sum = Some(sum.into_iter().fold(term.unwrap_or(long(1)), |term, sum| Expr::binary(op, sum, term)));
        }
        Some(sum.unwrap_or(long(0)))
    }

    fn atom_expr(&self, atom: Atom, depth: u32) -> Option<Expr> {
        let symbol = self.get(atom);
        let part = |value: &Poly| self.sum(value, depth.checked_sub(1)?);
        let choose = |op, a: Expr, b: Expr| Expr::select(Expr::binary(op, a.clone(), b.clone()), a, b);
        match &symbol.meaning {
            Meaning::Min(a, b) => Some(choose(BinaryOp::Lt, part(a)?, part(b)?)),
            Meaning::Max(a, b) => Some(choose(BinaryOp::Gt, part(a)?, part(b)?)),
            Meaning::Floor(dividend, divisor) if divisor.count_ones() == 1 => {
                Some(Expr::binary(BinaryOp::Shr, part(dividend)?, Expr::int(divisor.ilog2().into(), Type::INT)))
            }
            Meaning::Floor(dividend, divisor) => {
                let mut adjusted = part(dividend)?;
                if self.interval(dividend).0 < 0 {
                    let is_negative = Expr::binary(BinaryOp::Lt, adjusted.clone(), long(0));
                    adjusted = Expr::select(is_negative, part(&dividend.plus(1 - divisor))?, adjusted);
                }
                Some(Expr::binary(BinaryOp::Div, adjusted, long(*divisor)))
            }
            Meaning::Wrap(value, LONG_RANGE) => part(value),
            Meaning::Wrap(value, range) => Some(part(value)?.cast(integer_type(*range)?).cast(Type::LONG)),
            _ => Some(symbol.expr.clone()?.cast(Type::LONG)),
        }
    }
}

fn integer_type(range: Range) -> Option<Type> {
    let types = [Rank::Char, Rank::Short, Rank::Int]
        .map(|rank| [true, false].map(|signed| Type::Int(IntType { rank, signed })));
    types.into_iter().flatten().find(|ty| range_of(ty) == range)
}
