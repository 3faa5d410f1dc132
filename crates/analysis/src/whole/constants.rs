//! Integer variables that only ever hold one value.

use std::collections::HashMap;

use hotloop_ir::{BinaryOp, Callee, Expr, ExprKind, FunctionId, Node, Stmt, StmtKind, Type, UnaryOp, VarId};

use super::WholeProgram;
use super::added::Added;
use super::later::Search;
use super::liveness::reading;
use super::usage::{as_call, each_stmt};

pub struct Constants<'a, 'p> {
    whole: &'a WholeProgram<'p>,
    added: Option<&'a Added<'a>>,
    known: HashMap<VarId, Option<i128>>,
    /// The functions whose results are being followed.
    open: Vec<FunctionId>,
}

impl<'a, 'p> Constants<'a, 'p> {
    pub fn new(whole: &'a WholeProgram<'p>, added: Option<&'a Added<'a>>) -> Constants<'a, 'p> {
        Constants { whole, added, known: HashMap::new(), open: Vec::new() }
    }

    pub fn var(&mut self, var: VarId) -> Option<i128> {
        if let Some(known) = self.known.get(&var) {
            return *known;
        }
        self.known.insert(var, None);
        let value = self.values(var).and_then(|values| only(&values));
        self.known.insert(var, value);
        value
    }

    /// Reading a local variable before it is set is undefined, so only what is written to it counts.
    fn values(&mut self, var: VarId) -> Option<Vec<i128>> {
        let usage = &self.whole.usage;
        let Some(found) = usage.var(var) else {
            return self.added?.writes(var)?.iter().map(|stmt| self.written(var, stmt)).collect();
        };
        let declared = &usage.program[var];
        if let Some(constant) = &declared.constant {
            return Some(vec![self.expr(constant)?]);
        }
        if !declared.ty.is_int() && declared.ty != Type::Bool || !self.whole.is_only_written_by_name(var) {
            return None;
        }
        let mut values: Vec<i128> =
            found.writes.iter().map(|site| self.written(var, site.stmt)).collect::<Option<_>>()?;
        if let Some((function, position)) = usage.parameter(var) {
            usage.has_known_callers(function).then_some(())?;
            for site in usage.callers(function) {
                let arg = as_call(site.stmt)?.args.get(position).filter(|arg| arg.ty == declared.ty)?;
                // A recursive call that hands it on adds no value.
                if arg.as_var() != Some(var) {
                    values.push(self.expr(arg)?);
                }
            }
        }
        if usage.is_static(var) && !self.is_set_before_use(var) {
            values.push(0);
        }
        Some(values)
    }

    fn is_set_before_use(&self, var: VarId) -> bool {
        let usage = &self.whole.usage;
        let is_fixed = |node: Node| !matches!(node, Node::Place(place) if place.as_var().is_none_or(|var| usage.program[var].constant.is_none()));
        let is_initialised = usage.program.startup.iter().any(|stmt| {
            matches!(&stmt.kind, StmtKind::Assign(place, value)
                if place.as_var() == Some(var) && !Node::Expr(value).any(&mut |node| !is_fixed(node)))
        });
        is_initialised
            || !(self.whole.pointers.is_read_by_address(var, None)
                || Search::of_variable(usage, var, &|point| reading(point, var, true)).hits_from_start())
    }

    fn written(&mut self, var: VarId, stmt: &Stmt) -> Option<i128> {
        match &stmt.kind {
            StmtKind::Assign(place, value) if place.as_var() == Some(var) => self.expr(value),
            StmtKind::Call(call) => match (&call.callee, &call.result) {
                (Callee::Function(callee), Some(place)) if place.ty == self.whole.program[*callee].result => {
                    self.returned(*callee)
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn returned(&mut self, function: FunctionId) -> Option<i128> {
        if self.open.contains(&function) {
            return None;
        }
        self.open.push(function);
        let mut values = Vec::new();
        each_stmt(&self.whole.program[function].body, &mut |stmt| match &stmt.kind {
            StmtKind::Return(Some(value)) => values.push(self.expr(value)),
            StmtKind::Opaque { .. } => values.push(None),
            _ => {}
        });
        self.open.pop();
        only(&values)?
    }

    pub fn expr(&mut self, expr: &Expr) -> Option<i128> {
        let exact = match &expr.kind {
            ExprKind::Int(value) => *value,
            ExprKind::Load(place) => self.var(place.as_var()?)?,
            ExprKind::Cast(inner) => return convert(self.expr(inner)?, &expr.ty),
            ExprKind::Unary(UnaryOp::Negate, operand) => self.expr(operand)?.checked_neg()?,
            ExprKind::Unary(UnaryOp::Not, operand) => (self.expr(operand)? == 0).into(),
            ExprKind::Unary(UnaryOp::Complement, operand) => !self.expr(operand)?,
            ExprKind::Binary(op, left, right) => compute(*op, self.expr(left)?, self.expr(right)?)?,
            ExprKind::Select(condition, then, otherwise) => {
                let arm = if self.expr(condition)? != 0 { then } else { otherwise };
                self.expr(arm)?
            }
            _ => return None,
        };
        let is_signed = matches!(expr.ty, Type::Int(int) if int.signed);
        convert(exact, &expr.ty).filter(|value| *value == exact || !is_signed)
    }
}

fn only<T: Copy + PartialEq>(values: &[T]) -> Option<T> {
    values.first().copied().filter(|first| values.iter().all(|value| value == first))
}

fn convert(value: i128, ty: &Type) -> Option<i128> {
    match ty {
        Type::Bool => Some((value != 0).into()),
        Type::Int(int) if int.bits() < 128 => {
            let unused = 128 - int.bits();
            Some(if int.signed { value << unused >> unused } else { value & ((1 << int.bits()) - 1) })
        }
        _ => None,
    }
}

fn compute(op: BinaryOp, left: i128, right: i128) -> Option<i128> {
    let shift = || u32::try_from(right).ok().filter(|bits| *bits < 64);
    match op {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Sub => left.checked_sub(right),
        BinaryOp::Mul => left.checked_mul(right),
        BinaryOp::Div => left.checked_div(right),
        BinaryOp::Rem => left.checked_rem(right),
        BinaryOp::Shl => left.checked_mul(1 << shift()?),
        BinaryOp::Shr => Some(left >> shift()?),
        BinaryOp::BitAnd => Some(left & right),
        BinaryOp::BitOr => Some(left | right),
        BinaryOp::BitXor => Some(left ^ right),
        BinaryOp::Lt => Some((left < right).into()),
        BinaryOp::Le => Some((left <= right).into()),
        BinaryOp::Gt => Some((left > right).into()),
        BinaryOp::Ge => Some((left >= right).into()),
        BinaryOp::Eq => Some((left == right).into()),
        BinaryOp::Ne => Some((left != right).into()),
        BinaryOp::And => Some((left != 0 && right != 0).into()),
        BinaryOp::Or => Some((left != 0 || right != 0).into()),
        BinaryOp::Offset | BinaryOp::Distance => None,
    }
}
