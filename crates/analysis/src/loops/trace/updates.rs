//! Recognises the stores that only combine a value into what was there.

use std::collections::HashMap;

use hotloop_ir::{
    BinaryOp, Expr, ExprKind, MathFn, Node, Place, PlaceKind, Stmt, StmtKind, Type, VarId, simplify, walk,
};

use super::Tracer;
use crate::ReductionOp;
use crate::loops::symbolic::range_of;

#[derive(Clone, Debug, PartialEq)]
pub enum Combine<'a> {
    Reduce(ReductionOp),
    /// `if (value test key) { key = value; companions = ...; }`
    Select {
        test: BinaryOp,
        companions: Vec<&'a Place>,
    },
    /// A choice by comparison in which a NaN wins, so that order matters.
    SelectNan,
    /// The store of a companion.
    Accompany,
}

#[derive(Clone, Debug)]
pub struct Update<'a> {
    pub combine: Combine<'a>,
    /// The numbers of the accesses that read the old value for this purpose alone.
    pub reads: Vec<usize>,
}

/// The variables of `body` that carry one value from one assignment to one use.
pub fn relays(body: &[Stmt]) -> HashMap<VarId, &Expr> {
    let mut mentions: HashMap<VarId, u32> = simplify::declared(body).into_iter().map(|var| (var, 0)).collect();
    let mut values = HashMap::new();
    walk(body, &mut |node| match node {
        Node::Place(place) => {
            place.as_var().and_then(|var| mentions.get_mut(&var)).into_iter().for_each(|count| *count += 1)
        }
        Node::Stmt(Stmt { kind: StmtKind::Assign(place, value), .. }) => {
            values.extend(place.as_var().map(|var| (var, value)))
        }
        _ => {}
    });
    values.retain(|var, value| mentions.get(var) == Some(&2) && !Node::Expr(value).mentions(&|used| used == *var));
    values
}

/// How a value comes from the old contents of the place that it is stored in.
struct Flow {
    /// `None` while it is the old value itself.
    op: Option<ReductionOp>,
    reads: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Target<'a> {
    place: &'a Place,
    write: usize,
    /// How many relays lie between the store and the expression in hand.
    relays: u32,
}

const MAX_RELAYS: u32 = 8;

impl<'a> Tracer<'a, '_, '_> {
    pub fn note_update(&mut self, write: usize, place: &'a Place, value: &'a Expr) {
        if !place.ty.is_scalar() || place.ty.is_pointer() || self.trace.accesses[write].ty == Type::Void {
            return;
        }
        let target = Target { place, write, relays: 0 };
        let flag = value.as_int().filter(|_| place.ty == Type::Bool).map(|truth| Update {
            combine: Combine::Reduce(if truth != 0 { ReductionOp::Or } else { ReductionOp::And }),
            reads: Vec::new(),
        });
        let combined = || {
            let Flow { op, reads } = self.flow(value, target)?;
            let is_logical = matches!(op?, ReductionOp::And | ReductionOp::Or);
            let is_bitwise = matches!(op?, ReductionOp::BitAnd | ReductionOp::BitOr);
            let op = match op? {
                ReductionOp::BitAnd if place.ty == Type::Bool => ReductionOp::And,
                ReductionOp::BitOr if place.ty == Type::Bool => ReductionOp::Or,
                op => op,
            };
            // An integer that no iteration updates must not be turned into a truth value by combining the copies.
            let is_always = self.trace.symbols.chain(self.state.scope).len() == 2;
            let is_sound = if place.ty == Type::Bool { is_logical || is_bitwise } else { !is_logical || is_always };
            is_sound.then_some(Update { combine: Combine::Reduce(op), reads })
        };
        self.trace.accesses[write].update = flag.or_else(combined).or_else(|| self.extreme(value, target));
    }

    /// The access by which `expr` reads the target, if that is all it does.
    fn old_value(&self, expr: &Expr, target: Target) -> Option<usize> {
        let place = expr.as_place()?;
        let number = *self.reads.get(&std::ptr::from_ref(place))?;
        let (read, write) = (self.trace.accesses.get(number)?, &self.trace.accesses[target.write]);
        let is_unknown = |node: Node| matches!(node, Node::Expr(Expr { kind: ExprKind::Unknown, .. }));
        let is_spelled_alike =
            target.relays == 0 && place == target.place && !Node::Place(place).any(&mut { is_unknown });
        let is_same = (read.base, &read.offset, &read.ty) == (write.base, &write.offset, &write.ty);
        (is_spelled_alike || is_same).then_some(number)
    }

    fn flow(&self, expr: &'a Expr, target: Target<'a>) -> Option<Flow> {
        if let Some(read) = self.old_value(expr, target) {
            return Some(Flow { op: None, reads: vec![read] });
        }
        let with = |op, operand: &'a Expr| {
            let flow = self.flow(operand, target)?;
            flow.op.is_none_or(|inner| inner == op).then_some(Flow { op: Some(op), ..flow })
        };
        let either = |op, a: &'a Expr, b: &'a Expr| with(op, a).or_else(|| with(op, b));
        match &expr.kind {
            ExprKind::Load(place) if target.relays < MAX_RELAYS => self.relayed_flow(place, target),
            ExprKind::Cast(operand) => {
                self.flow(operand, target).filter(|flow| survives(flow.op, operand, expr, &target.place.ty))
            }
            ExprKind::Binary(op, a, b) => match op {
                BinaryOp::Add => either(ReductionOp::Sum, a, b),
                BinaryOp::Sub => with(ReductionOp::Sum, a),
                BinaryOp::Mul => either(ReductionOp::Product, a, b),
                BinaryOp::Div if expr.ty.is_float() => with(ReductionOp::Product, a),
                BinaryOp::BitAnd => either(ReductionOp::BitAnd, a, b),
                BinaryOp::BitOr => either(ReductionOp::BitOr, a, b),
                BinaryOp::BitXor => either(ReductionOp::BitXor, a, b),
                // With the old value first, a copy evaluates `b` where the original would not.
                BinaryOp::And | BinaryOp::Or => {
                    let op = if *op == BinaryOp::And { ReductionOp::And } else { ReductionOp::Or };
                    let tested = |operand| {
                        let read = self.old_value(truth_of(operand), target);
                        read.map(|read| Flow { op: Some(op), reads: vec![read] }).or_else(|| with(op, operand))
                    };
                    tested(b).or_else(|| tested(a).filter(|_| !may_trap(b)))
                }
                _ => None,
            },
            ExprKind::Math(function, args) => match (function, args.as_slice()) {
                (MathFn::Fmin, [a, b]) => either(ReductionOp::Min, a, b),
                (MathFn::Fmax, [a, b]) => either(ReductionOp::Max, a, b),
                (MathFn::Fma, [_, _, addend]) => with(ReductionOp::Sum, addend),
                _ => None,
            },
            ExprKind::Select(_, a, b) => {
                let (a, b) = (self.flow(a, target)?, self.flow(b, target)?);
                let agree = a.op.is_none() || b.op.is_none() || a.op == b.op;
                agree.then(|| Flow { op: a.op.or(b.op), reads: [a.reads, b.reads].concat() })
            }
            _ => None,
        }
    }

    /// Follows a variable back to its one assignment, if that was made earlier in the same scope.
    fn relayed_flow(&self, place: &Place, target: Target<'a>) -> Option<Flow> {
        let var = place.as_var().filter(|&var| self.is_register(var))?;
        let (base, scope) = (*self.declared.get(&var)?, self.trace.accesses[target.write].scope);
        self.trace.definitions.iter().find(|definition| definition.base == base && definition.scope == scope)?;
        self.flow(self.relays.get(&var)?, Target { relays: target.relays + 1, ..target })
    }

    /// `key = value < key ? value : key`, in any of its spellings.
    fn extreme(&self, value: &'a Expr, target: Target<'a>) -> Option<Update<'a>> {
        let ExprKind::Select(test, then, otherwise) = &narrowed(value, &target.place.ty).kind else { return None };
        let (then, otherwise) = (widened(then), widened(otherwise));
        let (kept, new, wins_if_true) = match self.old_value(otherwise, target) {
            Some(kept) => (kept, then, true),
            None => (self.old_value(then, target)?, otherwise, false),
        };
        let (test, compared) = self.contest(test, new, target)?;
        let reads = vec![kept, compared];
        let combine = match wins_if_true {
            true => selection(test, Vec::new(), &target.place.ty),
            false if target.place.ty.is_float() => Combine::SelectNan,
            false => selection(mirrored(test), Vec::new(), &target.place.ty),
        };
        Some(Update { combine, reads })
    }

    /// Reads `test` as `new op key`, and returns the operator and the read of the key.
    fn contest(&self, test: &Expr, new: &Expr, target: Target) -> Option<(BinaryOp, usize)> {
        let ExprKind::Binary(op @ (BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge), a, b) = &test.kind
        else {
            return None;
        };
        let (a, b) = (widened(a), widened(b));
        let (op, other, read) = match self.old_value(b, target) {
            Some(read) => (*op, a, read),
            None => (mirrored(*op), b, self.old_value(a, target)?),
        };
        let is_unknown =
            Node::Expr(new).any(&mut |node| matches!(node, Node::Expr(Expr { kind: ExprKind::Unknown, .. })));
        (other == new && holds(&target.place.ty, &new.ty) && !is_unknown).then_some((op, read))
    }

    /// `if (test) then`, whose body made the accesses from `first` on.
    pub fn note_selection(&mut self, test: &'a Expr, then: &'a [Stmt], first: usize) {
        let assignment = |stmt: &'a Stmt| match &stmt.kind {
            StmtKind::Assign(place, value) if place.ty.is_scalar() => {
                let is_its = |access: &super::Access| {
                    access.is_write && access.place.is_some_and(|own| std::ptr::eq(own, place))
                };
                Some((first + self.trace.accesses[first..].iter().position(is_its)?, place, value))
            }
            _ => None,
        };
        let Some(stores) = then.iter().map(assignment).collect::<Option<Vec<_>>>() else { return };
        let found = stores.iter().find_map(|&(write, place, value)| {
            let target = Target { place, write, relays: 0 };
            let new = widened(narrowed(value, &place.ty));
            // What follows the comparison is evaluated more often for a copy, so only the last test may be it.
            Some((write, place, self.contest(last_conjunct(test), new, target)?))
        });
        let Some((key_write, key, (op, read))) = found.filter(|(_, key, _)| !key.ty.is_pointer()) else { return };
        let others = || stores.iter().filter(|store| store.0 != key_write);
        let combine = selection(op, others().map(|store| store.1).collect(), &key.ty);
        self.trace.accesses[key_write].update = Some(Update { combine, reads: vec![read] });
        for &(write, ..) in others() {
            self.trace.accesses[write].update = Some(Update { combine: Combine::Accompany, reads: Vec::new() });
        }
    }
}

fn last_conjunct(test: &Expr) -> &Expr {
    match &test.kind {
        ExprKind::Binary(BinaryOp::And, _, last) => last_conjunct(last),
        _ => test,
    }
}

/// What a test compares with zero.
fn truth_of(test: &Expr) -> &Expr {
    match &test.kind {
        ExprKind::Cast(operand) if test.ty == Type::Bool => operand,
        ExprKind::Binary(BinaryOp::Ne, operand, zero) if zero.as_int() == Some(0) => operand,
        _ => test,
    }
}

/// Whether it divides by data, or takes a subscript from data, that an earlier iteration's test may stand guard for.
fn may_trap(expr: &Expr) -> bool {
    let mut is_element = |node: Node| matches!(node, Node::Expr(expr) if expr.as_place().is_some_and(|it| it.as_var().is_none() && !matches!(it.kind, PlaceKind::Field(..))));
    Node::Expr(expr).any(&mut |node| match node {
        Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor), ty, .. }) => {
            ty.is_int() && divisor.as_int().is_none()
        }
        Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::Offset, _, index), .. }) => {
            Node::Expr(index).any(&mut is_element)
        }
        Node::Place(Place { kind: PlaceKind::Index(_, index), .. }) => Node::Expr(index).any(&mut is_element),
        _ => false,
    })
}

fn selection<'a>(test: BinaryOp, companions: Vec<&'a Place>, ty: &Type) -> Combine<'a> {
    match test {
        _ if ty.is_float() || !companions.is_empty() => Combine::Select { test, companions },
        BinaryOp::Lt | BinaryOp::Le => Combine::Reduce(ReductionOp::Min),
        _ => Combine::Reduce(ReductionOp::Max),
    }
}

fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Lt => BinaryOp::Gt,
        BinaryOp::Le => BinaryOp::Ge,
        BinaryOp::Gt => BinaryOp::Lt,
        _ => BinaryOp::Le,
    }
}

/// Every value of `inner` is one of `outer`.
fn holds(outer: &Type, inner: &Type) -> bool {
    match (outer, inner) {
        (Type::Float(outer), Type::Float(inner)) => outer >= inner,
        (Type::Int(a), Type::Int(b)) if a.bits().max(b.bits()) <= 64 => {
            let (outer, inner) = (range_of(outer), range_of(inner));
            outer.0 <= inner.0 && inner.1 <= outer.1
        }
        _ => outer == inner,
    }
}

/// The value without the conversions that change no value.
fn widened(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Cast(operand) if holds(&expr.ty, &operand.ty) => widened(operand),
        _ => expr,
    }
}

/// The value before its conversion back to the type of the place that it is stored in.
fn narrowed<'e>(expr: &'e Expr, ty: &Type) -> &'e Expr {
    match &expr.kind {
        ExprKind::Cast(operand) if holds(&operand.ty, ty) => operand,
        _ => expr,
    }
}

/// Whether combining still commutes with this conversion of a value on its way to a place of type `stored`.
fn survives(op: Option<ReductionOp>, operand: &Expr, converted: &Expr, stored: &Type) -> bool {
    let is_logical = matches!(op, Some(ReductionOp::And | ReductionOp::Or));
    match (&operand.ty, &converted.ty, stored) {
        (Type::Float(_), Type::Float(to), Type::Float(stored)) => to >= stored,
        (Type::Int(_), Type::Int(to), Type::Int(stored)) => to.bits() >= stored.bits(),
        (Type::Bool, Type::Int(_), _) => is_logical || (op.is_none() && *stored == Type::Bool),
        (Type::Int(_), Type::Int(_), Type::Bool) => true,
        (Type::Int(_), Type::Bool, Type::Bool) => {
            op.is_none_or(|op| is_logical || matches!(op, ReductionOp::BitAnd | ReductionOp::BitOr))
        }
        _ => false,
    }
}
