//! Atoms for values that are not polynomials, and the expressions that let guards compute them.

use std::collections::BTreeSet;

use hotloop_ir::{BinaryOp, Expr, ExprKind, Node, NodeMut, PlaceKind, Storage, Type, VarId};

use super::Tracer;
use super::values::atom_range;
use crate::loops::symbolic::{Atom, Meaning, Poly, Symbol};

/// The most nodes in the expression of one atom.
const MAX_TERM: usize = 200;

impl Tracer<'_, '_, '_> {
    /// An atom for a value that has no structure of use, whose accesses have been recorded.
    pub fn term(&mut self, expr: &Expr, symbol: Symbol) -> Atom {
        let closed = self.closed(expr);
        self.named(closed, Symbol { is_pointer: expr.ty.is_pointer(), ..symbol })
    }

    /// An atom whose value is that of a closed expression; an opaque one if there is none.
    pub fn named(&mut self, expr: Option<Expr>, symbol: Symbol) -> Atom {
        let Some(expr) = expr else {
            let meaning =
                if matches!(symbol.meaning, Meaning::Remainder(_)) { symbol.meaning } else { Meaning::Opaque };
            let loops = self.running.iter().copied().collect();
            return self.trace.symbols.add(Symbol { meaning, loops, slot: None, ..symbol });
        };
        let (loops, may_trap) = (self.loops_in(&expr), self.may_trap(&expr));
        let atom = self.trace.symbols.intern(Symbol { expr: Some(expr), loops, may_trap, ..symbol });
        self.trace.symbols.note_evaluated(self.state.scope, atom);
        atom
    }

    pub fn opaque(&mut self, ty: &Type) -> Poly {
        self.named(None, Symbol { is_pointer: ty.is_pointer(), ..Symbol::new(Meaning::Opaque, atom_range(ty)) }).into()
    }

    pub fn initial_value(&mut self, var: VarId) -> Poly {
        let value = self.initial.get(&var).cloned().unwrap_or_else(|| self.value_on_entry(var));
        self.initial.insert(var, value.clone());
        value
    }

    /// The value of a variable that holds an array's length. One that the user has no name for is never negative.
    pub fn initial_length(&mut self, var: VarId) -> Poly {
        let is_new = !self.initial.contains_key(&var) && self.trace.region.var(var).storage == Storage::Temporary;
        let mut value = self.initial_value(var);
        if let Some(atom) = value.as_atom().filter(|_| is_new) {
            let symbol = self.trace.symbols.get(atom);
            value = self.named(symbol.expr.clone(), Symbol::new(Meaning::Term, (0, symbol.range.1))).into();
            self.initial.insert(var, value.clone());
        }
        value
    }

    fn value_on_entry(&mut self, var: VarId) -> Poly {
        let region = &self.trace.region;
        let read = region.read(var);
        let own = region.var(var).constant.as_ref().and_then(Expr::as_int);
        let is_of_program = (var.0 as usize) < region.program.vars.len() && region.prelude.is_empty();
        let is_asked = read.ty.is_int() && is_of_program && !self.assigned.contains(&var);
        match own.or_else(|| is_asked.then(|| self.trace.whole.constant(region, var))?) {
            Some(value) => i128::from(value as i64).into(),
            None => {
                let symbol =
                    Symbol { is_pointer: read.ty.is_pointer(), ..Symbol::new(Meaning::Term, atom_range(&read.ty)) };
                self.named(Some(read), symbol).into()
            }
        }
    }

    pub fn loops_in(&self, expr: &Expr) -> BTreeSet<usize> {
        let is_used = |&number: &usize| {
            self.trace
                .symbols
                .loops
                .get(number)
                .is_some_and(|shape| Node::Expr(expr).mentions(&|var| var == shape.walker))
        };
        self.running.iter().copied().filter(is_used).collect()
    }

    /// `expr` in terms of the state before the region and of the walk variables.
    pub fn closed(&mut self, expr: &Expr) -> Option<Expr> {
        if !is_short(expr) {
            return None;
        }
        let mut loads = Vec::new();
        let is_open = Node::Expr(expr).any(&mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Unknown, .. }) => true,
            Node::Expr(Expr {
                kind: ExprKind::Load(place) | ExprKind::VectorData(place) | ExprKind::VectorSize(place),
                ..
            }) => match place.as_var().filter(|&var| self.is_register(var)) {
                Some(var) => self.assigned.contains(&var) && !self.state.values.contains_key(&var),
                None => {
                    loads.push(std::ptr::from_ref(&**place));
                    self.unstable.contains(&std::ptr::from_ref(&**place))
                }
            },
            Node::Place(place) => {
                place.as_var().is_some_and(|var| self.declared.contains_key(&var) && !self.is_register(var))
            }
            _ => false,
        });
        if is_open {
            return None;
        }
        let (mut closed, mut is_complete) = (expr.clone(), true);
        NodeMut::Expr(&mut closed).rewrite(&mut |node| {
            if let NodeMut::Expr(read) = node
                && let Some(value) = read.as_var().and_then(|var| self.state.values.get(&var))
            {
                match self.spell(value, &read.ty) {
                    Some(spelled) => *read = spelled,
                    None => is_complete = false,
                }
            }
        });
        (is_complete && is_short(&closed)).then(|| {
            self.trace.relied_on.extend(loads);
            closed
        })
    }

    pub fn spell(&self, value: &Poly, ty: &Type) -> Option<Expr> {
        let symbols = &self.trace.symbols;
        if let Some(expr) = value.as_atom().and_then(|atom| symbols.get(atom).expr.clone()) {
            return Some(expr.cast(ty.clone()));
        } else if !ty.is_pointer() {
            return Some(symbols.expr(value)?.cast(ty.clone()));
        }
        let (base, offset) = symbols.split(value)?;
        let size = i128::from(self.trace.region.program.size_of(ty.element()?)?);
        let count = offset.shrunk(size.max(1));
        let base = symbols.get(base).expr.clone().filter(|_| count.times(size) == offset)?;
        Some(Expr::binary(BinaryOp::Offset, base.cast(ty.clone()), symbols.expr(&count)?))
    }

    pub fn may_trap(&self, expr: &Expr) -> bool {
        let is_valid = |pointer: &Expr| {
            let var = pointer.as_var().map(|var| self.trace.region.var(var));
            let field = pointer.as_place().map(|place| &place.kind);
            var.is_some_and(|var| var.is_reference || var.name == "this")
                || matches!(field, Some(PlaceKind::Field(_, field)) if self.trace.region.program[*field].is_reference)
        };
        Node::Expr(expr).any(&mut |node| match node {
            Node::Place(place) => match &place.kind {
                PlaceKind::Deref(pointer) => !is_valid(pointer),
                PlaceKind::Index(_, index) => index.as_int().is_none(),
                _ => false,
            },
            Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor), ty, .. }) => {
                ty.is_int() && divisor.as_int().is_none_or(|divisor| divisor <= 0)
            }
            _ => false,
        })
    }
}

pub fn is_short(expr: &Expr) -> bool {
    let mut size = 0;
    !Node::Expr(expr).any(&mut |_| {
        size += 1;
        size > MAX_TERM
    })
}
