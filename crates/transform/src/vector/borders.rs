//! Splits off the iterations at either end of a loop in which a clamp, a wrap or a test on the counter does something,
//! so that the interior reads contiguous memory without branches.
//!
//! ```text
//! for (x = 0; x < w; x++)                     for (x = 0; x < first; x++) /* as before */
//!     b[x] = a[x > 0 ? x - 1 : 0];            for (x = first; x < end; x++) b[x] = a[x - 1];
//!                                             for (x = end; x < w; x++) /* as before */
//! ```
//!
//! Legality: the three loops run the same iterations in the same order, and the interior's bounds are computed from
//! exactly the conditions that were folded in it.

use std::collections::BTreeMap;

use hotloop_ir::{
    BinaryOp, Counter, Expr, ExprKind, Header, Loop, Node, NodeMut, Stmt, StmtKind, Type, UnaryOp, VarId,
};

use super::linear::Linear;
use crate::dataflow::{Vars, address_taken, assigned, bodies_mut, changed_by, one};
use crate::kernel::{Kernel, forget_sites};
use crate::make::{self, bind};
use crate::scalar::may_fault;

pub struct Split {
    pub before: Vec<Stmt>,
    pub interior: Loop,
    pub after: Vec<Stmt>,
}

pub fn peel_borders(kernel: &mut Kernel, repeated: &Loop) -> Option<Split> {
    let counter = repeated.counter().filter(|counter| counter.declares && counter.start.ty == counter.bound.ty)?;
    let end = make::unit_end(counter)?;
    let plain = |expr: &Expr| Linear::of(expr, &|term| kernel.constant(term).and_then(small));
    let mut folder = Folder {
        kernel,
        x: kernel.region.read(counter.var),
        range: (plain(&counter.start), plain(&end)),
        changing: changed_by(repeated),
        untracked: address_taken(&repeated.body),
        values: BTreeMap::new(),
        inner: Vec::new(),
        firsts: Vec::new(),
        ends: Vec::new(),
    };
    let mut body = repeated.body.clone();
    folder.body(&mut body);
    let Folder { firsts, ends, range, .. } = folder;
    if firsts.is_empty() && ends.is_empty() {
        return None;
    }
    // `x <= limit` is true of the largest `long` too, but the border would end at `limit + 1`.
    for (term, _) in firsts.iter().filter(|first| first.constant > 0).flat_map(|first| &first.terms) {
        let is_wide = matches!(term.ty, Type::Int(int) if int.bits() == 64);
        if is_wide && range.0.factor(term) == 0 && kernel.stability.is_fixed(term) {
            kernel.assume(make::apply(term.clone(), BinaryOp::Lt, Expr::int(1 << 62, Type::LONG)));
        }
    }

    let (start, stop) = (make::long(counter.start.clone()), make::long(end));
    let mut before = vec![Stmt::verbatim("/* Only the borders need the tests on the counter. */")];
    let name = kernel.name(counter.var).to_owned();
    let mut bound =
        |suffix: &str, values: Vec<Expr>, pick: fn(Expr, Expr) -> Expr, limit: (Expr, fn(Expr, Expr) -> Expr)| {
            let mut values = values.into_iter();
            let place = bind(&mut kernel.region, &mut before, &format!("{name}_{suffix}"), values.next()?);
            let mut update = |value| before.push(Stmt::assign(place.clone(), value));
            values.for_each(|value| update(pick(place.clone().load(), value)));
            update(limit.1(place.clone().load(), limit.0));
            Some(place.load())
        };
    let with = |first: &Expr, rest: &[Linear]| {
        std::iter::once(first.clone()).chain(rest.iter().map(Linear::to_expr)).collect()
    };
    // For a loop that does not run, `first` and `last` are both its start.
    let last = bound("end", with(&stop, &ends), make::min, (start.clone(), make::max))?;
    let first = bound("start", with(&start, &firsts), make::max, (last.clone(), make::min))?;

    let ty = counter.start.ty.clone();
    let (first, last) = (first.cast(ty.clone()), last.cast(ty));
    let border = |kernel: &mut Kernel, counter: Counter| {
        let mut code = [Stmt::counted(counter, repeated.body.clone())];
        forget_sites(&mut code);
        kernel.freshen(&mut code);
        code
    };
    if !firsts.is_empty() {
        before.extend(border(kernel, Counter::upward(counter.var, counter.start.clone(), first.clone())));
    }
    let tail = Counter { start: last.clone(), ..counter.clone() };
    let after = if ends.is_empty() { Vec::new() } else { border(kernel, tail).into() };
    kernel.did("borders peeled");
    let header = Header::Counted(Counter::upward(counter.var, first, last));
    Some(Split { before, interior: Loop { site: repeated.site, header, body }, after })
}

fn small(value: i128) -> Option<Linear> {
    i32::try_from(value).ok().map(|value| Linear::constant(value.into()))
}

/// Follows the integers of one iteration, and decides each test on the counter as it goes in the loop's middle.
struct Folder<'k, 'p> {
    kernel: &'k Kernel<'p>,
    x: Expr,
    /// The loop's start and end.
    range: (Linear, Linear),
    changing: Vars,
    untracked: Vars,
    values: BTreeMap<VarId, Linear>,
    /// The counters of the loops around this point, with their least and greatest values.
    inner: Vec<(Expr, Linear, Linear)>,
    /// The interior is where `x` is at least each of these...
    firsts: Vec<Linear>,
    /// ...and less than each of these.
    ends: Vec<Linear>,
}

impl Folder<'_, '_> {
    fn linear(&self, expr: &Expr) -> Linear {
        Linear::of(expr, &|term| match term.as_var().and_then(|var| self.values.get(&var)) {
            Some(value) => Some(value.clone()),
            None => self.kernel.constant(term).and_then(small),
        })
    }

    fn is_outer(&self, term: &Expr) -> bool {
        self.kernel.stability.is_invariant(Node::Expr(term), &self.changing) && !may_fault(self.kernel, term)
    }

    fn is_known(&self, value: &Linear) -> bool {
        let is_counter = |term: &Expr| *term == self.x || self.inner.iter().any(|(counter, ..)| counter == term);
        value.terms.iter().all(|(term, _)| is_counter(term) || self.is_outer(term))
    }

    fn forget(&mut self, body: &[Stmt]) {
        let vars = assigned(body);
        self.values.retain(|var, _| !vars.contains(var));
    }

    fn body(&mut self, body: &mut Vec<Stmt>) {
        let mut pending: Vec<Stmt> = std::mem::take(body).into_iter().rev().collect();
        while let Some(mut stmt) = pending.pop() {
            match &mut stmt.kind {
                StmtKind::Assign(place, value) => {
                    self.fold(NodeMut::Expr(value));
                    self.fold(NodeMut::Place(place));
                    if let Some(var) = place.as_var().filter(|var| place.ty.is_int() && !self.untracked.contains(var)) {
                        let value = self.linear(value);
                        self.values.remove(&var);
                        self.values.extend(self.is_known(&value).then_some((var, value)));
                    }
                }
                StmtKind::If(condition, then, otherwise) => {
                    self.fold(NodeMut::Expr(condition));
                    if let Some(truth) = condition.as_int() {
                        pending.extend(std::mem::take(if truth != 0 { then } else { otherwise }).into_iter().rev());
                        continue;
                    }
                    for arm in [then, otherwise] {
                        let values = self.values.clone();
                        self.body(arm);
                        self.values = values;
                    }
                    self.forget(one(&stmt));
                }
                StmtKind::Loop(inner) => {
                    let range = self.range_of(inner);
                    let depth = self.inner.len();
                    self.forget(&inner.body);
                    inner.counter().map(|counter| self.values.remove(&counter.var));
                    self.inner.extend(range);
                    self.body(&mut inner.body);
                    self.inner.truncate(depth);
                    self.forget(one(&stmt));
                }
                _ => {
                    bodies_mut(&mut stmt).into_iter().for_each(|inner| self.body(inner));
                    self.forget(one(&stmt));
                }
            }
            body.push(stmt);
        }
    }

    fn range_of(&self, inner: &Loop) -> Option<(Expr, Linear, Linear)> {
        let counter = inner.counter().filter(|counter| !self.untracked.contains(&counter.var))?;
        let end = make::unit_end(counter).filter(|_| counter.test != BinaryOp::Ne)?;
        let changed = changed_by(inner);
        let (least, most) = (self.linear(&counter.start), self.linear(&end).plus(&Linear::constant(1), -1)?);
        let is_fixed =
            !assigned(&inner.body).contains(&counter.var) && !Node::Expr(&end).mentions(&|var| changed.contains(&var));
        (is_fixed && is_signed(&end.ty) && self.is_known(&least) && self.is_known(&most))
            .then(|| (self.kernel.region.read(counter.var), least, most))
    }

    fn fold(&mut self, node: NodeMut) {
        node.rewrite(&mut |node| {
            if let NodeMut::Expr(expr) = node
                && let Some(folded) = self.folded(expr)
            {
                *expr = folded;
            }
        });
    }

    fn folded(&mut self, expr: &Expr) -> Option<Expr> {
        match &expr.kind {
            ExprKind::Select(condition, then, otherwise) => {
                Some(if condition.as_int()? != 0 { (**then).clone() } else { (**otherwise).clone() })
            }
            ExprKind::Unary(UnaryOp::Not, operand) => Some(Expr::truth(operand.as_int()? == 0)),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let (known, other) = left.as_int().map(|it| (it, right)).or(right.as_int().map(|it| (it, left)))?;
                Some(if (known != 0) == (*op == BinaryOp::And) { (**other).clone() } else { Expr::truth(known != 0) })
            }
            ExprKind::Binary(op, left, right) if op.is_comparison() && left.ty.is_int() => {
                let (left_value, right_value) = (self.linear(left), self.linear(right));
                // Unsigned operands compare as their values only where these are not negative.
                if !(is_signed(&left.ty) || self.stays_positive(&left_value) && self.stays_positive(&right_value)) {
                    return None;
                }
                self.decide(*op, &left_value.plus(&right_value, -1)?).map(Expr::truth)
            }
            ExprKind::Binary(BinaryOp::Rem, value, modulus) if is_signed(&expr.ty) => self.unwrap(value, modulus),
            _ => None,
        }
    }

    /// For a loop that runs and counts from zero or more, in 64 bits.
    fn stays_positive(&self, value: &Linear) -> bool {
        let from_counter = value.without(&self.x).as_constant().filter(|_| value.factor(&self.x) >= 0);
        let from_end = value.plus(&self.range.1, -1).and_then(|it| it.as_constant());
        self.range.0.as_constant().is_some_and(|start| start >= 0)
            && (from_counter.is_some_and(|offset| offset >= 0) || from_end.is_some_and(|offset| offset >= -1))
    }

    /// `(x + d + n) % n` is `x + d` in the interior.
    fn unwrap(&mut self, value: &Expr, modulus: &Expr) -> Option<Expr> {
        let size = self.linear(modulus);
        (size == self.range.1 || size.plus(&self.range.1, -1)?.as_constant().is_some_and(|gap| gap.abs() <= 2))
            .then_some(())?;
        let whole = self.linear(value);
        let turns = match size.terms.first() {
            Some((term, 1)) => whole.factor(term),
            None if size.constant > 8 => (whole.constant + size.constant / 2) / size.constant,
            _ => return None,
        };
        let reduced = whole.plus(&size, -turns).filter(|it| (0..=1).contains(&turns) && it.factor(&self.x) == 1)?;
        let saved = (self.firsts.clone(), self.ends.clone());
        let above = reduced.plus(&size, -1);
        if self.decide(BinaryOp::Ge, &reduced) == Some(true)
            && above.and_then(|it| self.decide(BinaryOp::Lt, &it)) == Some(true)
        {
            return Some(if turns == 0 {
                value.clone()
            } else {
                make::apply(value.clone(), BinaryOp::Sub, modulus.clone())
            });
        }
        (self.firsts, self.ends) = saved;
        None
    }

    /// The outcome of `difference op 0` in the interior, which is narrowed to make it so.
    fn decide(&mut self, op: BinaryOp, difference: &Linear) -> Option<bool> {
        use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
        let sign = Some(difference.factor(&self.x)).filter(|sign| sign.abs() == 1 && self.is_known(difference))?;
        // The test is now `x op pivot`.
        let pivot = Linear::default().plus(&difference.without(&self.x), -sign)?;
        let op = [(Lt, Gt), (Gt, Lt), (Le, Ge), (Ge, Le)]
            .iter()
            .find(|pair| sign < 0 && pair.0 == op)
            .map_or(op, |pair| pair.1);
        let (least, most) = (self.extreme(&pivot, false)?, self.extreme(&pivot, true)?);
        let one = Linear::constant(1);
        if self.is_near_start(&least)? {
            let first = if matches!(op, Lt | Ge) { most } else { most.plus(&one, 1)? };
            narrow(&mut self.firsts, first, 1);
            Some(matches!(op, Gt | Ge | Ne))
        } else {
            let end = if matches!(op, Le | Gt) { least.plus(&one, 1)? } else { least };
            narrow(&mut self.ends, end, -1);
            Some(!matches!(op, Gt | Ge | Eq))
        }
    }

    /// The greatest or least that `value` gets over the inner loops.
    fn extreme(&self, value: &Linear, greatest: bool) -> Option<Linear> {
        let mut value = value.clone();
        for (counter, least, most) in self.inner.iter().rev() {
            let factor = value.factor(counter);
            value = value.without(counter).plus(if (factor > 0) == greatest { most } else { least }, factor)?;
        }
        value.terms.iter().all(|(term, _)| self.is_outer(term)).then_some(value)
    }

    /// Which end of the loop `pivot` is at, by the size that it is written with; `None` if it may be in the middle.
    fn is_near_start(&self, pivot: &Linear) -> Option<bool> {
        let (start, end) = &self.range;
        let (from_start, length) = (pivot.plus(start, -1)?, end.plus(start, -1)?);
        match length.terms.iter().find(|(_, factor)| *factor > 0) {
            Some((size, factor)) if from_start.factor(size) == *factor => Some(false),
            // Terms that the nest changes, such as an outer counter, may put it anywhere.
            Some((size, _)) if from_start.factor(size) == 0 => {
                from_start.terms.iter().all(|(term, _)| self.kernel.stability.is_fixed(term)).then_some(true)
            }
            Some(_) => None,
            None if !from_start.terms.iter().all(|(term, _)| self.kernel.stability.is_fixed(term)) => None,
            None if from_start.constant * 4 <= length.constant => Some(true),
            None => (from_start.constant * 4 >= length.constant * 3).then_some(false),
        }
    }
}

fn is_signed(ty: &Type) -> bool {
    matches!(ty, Type::Int(int) if int.signed)
}

/// Adds a bound, of two that differ by a constant keeping the one further in `direction`.
fn narrow(bounds: &mut Vec<Linear>, bound: Linear, direction: i64) {
    for known in bounds.iter_mut() {
        if let Some(gap) = bound.plus(known, -1).and_then(|gap| gap.as_constant()) {
            if gap * direction > 0 {
                *known = bound;
            }
            return;
        }
    }
    bounds.push(bound);
}
