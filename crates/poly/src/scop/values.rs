//! Reads C's integer expressions as indices. They are equal where no arithmetic wraps round, which is asked for.

use hotloop_ir::{BinaryOp, Expr, ExprKind, IntType, Node, PlaceKind, Type, UnaryOp, VarId};

use super::Param;
use super::scan::Scan;
use super::updates::{Accumulation, extreme};
use crate::index::{Condition, Index, param};

/// A literal factor of a subscript that is at least this is taken for the length of a row.
const SHORTEST_ROW: i128 = 16;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Affine,
    /// Sizes may multiply counters and each other.
    Flat,
}

fn range(int: IntType) -> [i128; 2] {
    let bits = int.bits().min(64) - u32::from(int.signed);
    [if int.signed { -(1 << bits) } else { 0 }, (1 << bits) - 1]
}

fn is_named(constant: &Expr) -> bool {
    constant.origin.spelling.as_deref().is_some_and(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '_'))
}

impl<'p> Scan<'_, 'p> {
    /// What the unnamed length of a variable-length array was computed from.
    pub fn source(&self, var: VarId) -> Option<&'p Expr> {
        self.region.unnamed_value(var).filter(|_| !self.changing.contains(&var))
    }

    pub fn exact(&mut self, expr: &Expr) -> Option<Index> {
        self.exact_as(expr, Form::Affine)
    }

    pub fn subscript(&mut self, expr: &Expr, is_flat: bool) -> Option<Index> {
        let form = if is_flat { Form::Flat } else { Form::Affine };
        // Addresses wrap round just as numbers of their width do.
        let is_wide = matches!(expr.ty, Type::Int(int) if int.bits() == 64);
        self.attempt(|scan| if is_wide { scan.modular(expr, form) } else { scan.exact_as(expr, form) })
    }

    /// With `takes_flags`, any test that does not change becomes a parameter.
    pub fn condition(&mut self, expr: &Expr, takes_flags: bool) -> Option<Condition> {
        Some(match &expr.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => self.condition(inner, takes_flags)?.negated(),
            ExprKind::Cast(inner) if [&inner.ty, &expr.ty].contains(&&Type::Bool) => {
                self.condition(inner, takes_flags)?
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let left = self.condition(left, takes_flags)?;
                let is_and = *op == BinaryOp::And;
                let goes_on = if is_and { left.clone() } else { left.negated() };
                let right = self.under(Some(goes_on), |scan| scan.condition(right, takes_flags))?;
                if is_and { left.and(right) } else { Condition::any([left, right]) }
            }
            _ if !takes_flags && self.is_invariant(expr) => return None,
            ExprKind::Binary(op, left, right) if op.is_comparison() && left.ty.is_int() => {
                let (left, right) = (self.exact(left)?, self.exact(right)?);
                match op {
                    BinaryOp::Lt => left.below(right),
                    BinaryOp::Le => left.at_most(right),
                    BinaryOp::Gt => right.below(left),
                    BinaryOp::Ge => left.at_least(right),
                    BinaryOp::Eq => left.equals(right),
                    _ => left.equals(right).negated(),
                }
            }
            _ if self.is_invariant(expr) => self.param(&expr.clone().cast(Type::Bool).cast(Type::INT))?.at_least(1),
            _ => self.exact(expr)?.equals(0).negated(),
        })
    }

    /// Does `work` where `condition` holds; `None` is a condition on data.
    pub fn under<T>(&mut self, condition: Option<Condition>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.when.clone(), self.is_certain);
        self.is_certain &= condition.is_some();
        self.when = self.when.and(condition.unwrap_or(Condition::ALWAYS));
        let result = work(self);
        (self.when, self.is_certain) = outer;
        result
    }

    /// It stays the same, if the memory that it reads does.
    pub fn is_invariant(&self, expr: &Expr) -> bool {
        !Node::Expr(expr).mentions(&|var| self.changing.contains(&var))
    }

    pub fn wraps(&self, ty: &Type) -> bool {
        !matches!(ty, Type::Int(int) if int.signed && int.bits() >= 32) || self.region.program.signed_wraps
    }

    pub fn keep_in_range(&mut self, value: &Index, ty: &Type) -> Option<()> {
        let Type::Int(int) = ty else { return None };
        let [least, greatest] = range(*int);
        if value.is_affine() {
            self.avoid(Condition::any([value.below(least), value.at_least(greatest + 1)]));
        } else {
            self.needs.limited.push((self.here(Condition::ALWAYS), value.clone(), greatest));
        }
        Some(())
    }

    fn exact_as(&mut self, expr: &Expr, form: Form) -> Option<Index> {
        let value = self.modular(expr, form)?;
        if self.wraps(&expr.ty) && !matches!(expr.kind, ExprKind::Load(_) | ExprKind::VectorSize(_)) {
            self.keep_in_range(&value, &expr.ty)?;
        }
        Some(value)
    }

    /// Equal to `expr` modulo the range of its type.
    fn modular(&mut self, expr: &Expr, form: Form) -> Option<Index> {
        let Type::Int(int) = expr.ty else { return None };
        let is_modest =
            |value: &Index| value.terms().map(|term| term.1).chain([value.constant]).all(|c| c.abs() < 1 << 31);
        let value = self.attempt(|scan| scan.compute(expr, int, form).filter(is_modest));
        value.or_else(|| self.param(expr)).filter(|_| int.bits() <= 64)
    }

    fn compute(&mut self, expr: &Expr, int: IntType, form: Form) -> Option<Index> {
        let literal = |expr: &Expr| expr.as_int().filter(|_| !is_named(expr));
        match &expr.kind {
            ExprKind::Int(_) => literal(expr).map(Index::from),
            ExprKind::Load(place) => {
                let var = place.as_var()?;
                match self.loops.iter().find(|each| each.counter == var) {
                    Some(dimension) => Some(dimension.value.clone()),
                    None => self.exact_as(self.source(var)?, form),
                }
            }
            ExprKind::Unary(UnaryOp::Negate, inner) => Some(-self.modular(inner, form)?),
            ExprKind::Cast(inner) => {
                let Type::Int(from) = inner.ty else { return None };
                let value = self.exact_as(inner, form)?;
                let ([least, greatest], [first, last]) = (range(int), range(from));
                if !self.wraps(&expr.ty) && (first < least || last > greatest) {
                    self.keep_in_range(&value, &expr.ty)?;
                }
                Some(value)
            }
            ExprKind::Binary(BinaryOp::Add, a, b) => Some(self.modular(a, form)? + self.modular(b, form)?),
            ExprKind::Binary(BinaryOp::Sub, a, b) => Some(self.modular(a, form)? - self.modular(b, form)?),
            ExprKind::Binary(BinaryOp::Mul, a, b) => self.product(a, b, form),
            ExprKind::Binary(BinaryOp::Shl, a, b) => {
                Some(self.modular(a, form)? * (1 << literal(b).filter(|b| (0..31).contains(b))?))
            }
            _ if self.is_invariant(expr) => None,
            ExprKind::Binary(op, a, b) => {
                let by = self.constant(b).filter(|by| (1..1 << 16).contains(by))?;
                let value = self.exact(a)?;
                // C rounds a negative quotient up.
                self.avoid(value.below(0));
                match op {
                    BinaryOp::Div => Some(value.floor(by)),
                    BinaryOp::Rem => Some(&value - value.floor(by) * by),
                    BinaryOp::Shr if by < 16 => Some(value.floor(1 << by)),
                    BinaryOp::BitAnd if (by + 1).count_ones() == 1 => Some(&value - value.floor(by + 1) * (by + 1)),
                    _ => None,
                }
            }
            _ => {
                let (kind, a, b) = extreme(expr)?;
                let both = [self.exact(a)?, self.exact(b)?];
                Some(if kind == Accumulation::Min { Index::least(both) } else { Index::greatest(both) })
            }
        }
    }

    fn product(&mut self, a: &Expr, b: &Expr, form: Form) -> Option<Index> {
        let is_small = |expr: &Expr| uncast(expr).as_int().is_some_and(|value| value.abs() < SHORTEST_ROW);
        let (other, factor) = if self.is_invariant(b) && (is_small(b) || !is_small(a)) { (a, b) } else { (b, a) };
        if form == Form::Flat && self.is_invariant(factor) {
            return Some(self.modular(other, form)? * self.stride(factor)?);
        }
        let (other, factor) = if self.known_value(factor).is_some() { (other, factor) } else { (factor, other) };
        let is_literal = uncast(factor).as_int().is_some() && !is_named(uncast(factor));
        let value = (is_literal || !self.is_invariant(other)).then(|| self.constant(factor))??;
        Some(self.modular(other, form)? * value)
    }

    fn known_value(&self, expr: &Expr) -> Option<i128> {
        match &expr.kind {
            ExprKind::Unary(UnaryOp::Negate, inner) if !self.wraps(&expr.ty) => Some(-self.known_value(inner)?),
            ExprKind::Cast(inner) if matches!(expr.ty, Type::Int(int) if int.bits() >= 32) => {
                self.known_value(inner).filter(|value| (0..1 << 31).contains(value))
            }
            ExprKind::Load(place) if self.is_invariant(expr) => self.whole.constant(self.region, place.as_var()?),
            _ => expr.as_int(),
        }
    }

    /// For a step or a factor, which can't be a parameter. If it has a name, the rewrite is tied to its value.
    pub fn constant(&mut self, expr: &Expr) -> Option<i128> {
        let (value, own) = (self.known_value(expr)?, self.modular(expr, Form::Affine)?);
        self.avoid(own.equals(value).negated());
        Some(value)
    }

    /// A product of parameters: a sum in it is one parameter, so that `i * (n + 2)` has one term.
    fn stride(&mut self, expr: &Expr) -> Option<Index> {
        let bare = uncast(expr);
        match &bare.kind {
            ExprKind::Int(value) if value.abs() < SHORTEST_ROW && !is_named(bare) => Some((*value).into()),
            ExprKind::Binary(BinaryOp::Mul, a, b) if !self.wraps(&bare.ty) || bare.ty == expr.ty => {
                Some(self.stride(a)? * self.stride(b)?)
            }
            _ => self.param(bare),
        }
    }

    fn param(&mut self, expr: &Expr) -> Option<Index> {
        // Expressions that differ only in the names of their constants are equal.
        let text = self.describe(expr);
        if let Some(known) = self.params.iter().position(|it| it.expr == *expr && self.describe(&it.expr) == text) {
            return Some(param(known));
        }
        let is_safe = self.is_certain || !self.may_fault(expr) || self.needs.safe.contains(expr);
        (self.is_invariant(expr) && is_safe).then_some(())?;
        self.fix(expr).ok()?;
        let value = self.known_value(expr);
        self.params.push(Param { expr: expr.clone(), value });
        Some(param(self.params.len() - 1))
    }

    pub fn may_fault(&self, expr: &Expr) -> bool {
        let is_bound = |var| self.region.var(var).is_reference || self.region.var(var).name == "this";
        Node::Expr(expr).any(&mut |node| match node {
            Node::Place(place) => match &place.kind {
                PlaceKind::Deref(pointer) => !pointer.as_var().is_some_and(is_bound),
                PlaceKind::Index(_, index) => index.as_int().is_none(),
                _ => false,
            },
            Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, by), ty, .. }) => {
                ty.is_int() && uncast(by).as_int().is_none_or(|by| by < 1)
            }
            _ => false,
        })
    }
}

/// Without the conversions to 64 bits, which keep a value modulo the range of any type.
fn uncast(expr: &Expr) -> &Expr {
    match (&expr.kind, &expr.ty) {
        (ExprKind::Cast(inner), Type::Int(int)) if int.bits() == 64 && inner.ty.is_int() => uncast(inner),
        _ => expr,
    }
}
