//! The built-in operators.

use hotloop_source::{NodeId, NodeKind};

use super::arithmetic::*;
use super::body::{Body, Operand, external, unknown};
use super::expressions::Want;
use super::{Lowered, Tree};
use crate::*;

impl Body<'_, '_> {
    /// The result of an operation that is not modelled but only computes a value, such as one on complex numbers.
    pub fn compute(&mut self, name: &str, args: Vec<Expr>, ty: Type) -> Expr {
        let result = self.temporary("value", ty);
        let callee = external(name, Effects::Arguments(vec![ArgumentUse::Value; args.len()]));
        self.emit(StmtKind::Call(Call { result: Some(result.clone()), callee, args }));
        result.load()
    }

    pub fn unary(&mut self, id: NodeId, inner: NodeId, want: Want) -> Lowered<Operand> {
        let symbol = self.model[id].name.as_str();
        let ty = self.lowering.value_type(id);
        Ok(Operand::Value(match symbol {
            "__extension__" => return Ok(self.lower(inner, want)),
            "++" | "--" => {
                let place = self.lvalue(inner)?;
                let is_postfix = self.model[id].kind == NodeKind::Postfix;
                return self.increment(place, symbol == "++", is_postfix, want);
            }
            "*" if matches!(self.model.type_kind(id), hotloop_source::TypeKind::Function { .. }) => self.value(inner),
            "*" => {
                let pointer = Some(self.value(inner)).filter(|pointer| pointer.ty.is_pointer());
                return Ok(Operand::Place(pointer.ok_or("an unusual pointer")?.deref()));
            }
            "&" if !ty.is_pointer() => return Err("a pointer to a member"),
            "&" => match self.lower(inner, Want::Place) {
                Operand::Place(place) => place.address(),
                Operand::Value(value) if matches!(value.kind, ExprKind::Constant(_) | ExprKind::Unknown) => {
                    Expr { ty, ..value }
                }
                Operand::Value(value) => self.materialize(value).address(),
            },
            "!" => convert(not(self.condition(inner)), &ty),
            "+" => self.value(inner),
            "-" if ty.is_scalar() => negate(self.value_as(inner, &ty)),
            "~" if ty.is_scalar() => Expr::unary(UnaryOp::Complement, self.value_as(inner, &ty)),
            "-" | "~" => {
                let operand = self.value(inner);
                self.compute(symbol, vec![operand], ty)
            }
            _ => return Err("an unusual operator"),
        }))
    }

    pub fn increment(&mut self, place: Place, is_up: bool, is_postfix: bool, want: Want) -> Lowered<Operand> {
        if !place.ty.is_scalar() {
            return Err("an increment of an unusual type");
        }
        let place = self.pinned(place, want);
        let mut old = load(place.clone());
        if is_postfix && want != Want::Effects {
            old = self.materialize(old).load();
        }
        let wide = promoted(&place.ty);
        let one = if wide.is_pointer() { Expr::int(1, Type::INT) } else { convert(Expr::int(1, Type::INT), &wide) };
        let new = apply(if is_up { BinaryOp::Add } else { BinaryOp::Sub }, convert(load(place.clone()), &wide), one);
        self.emit(StmtKind::Assign(place.clone(), convert(new, &place.ty)));
        Ok(if is_postfix { Operand::Value(old) } else { Operand::Place(place) })
    }

    /// A place that stays the same object when it is assigned to, as `a[a[0]]` does not.
    fn pinned(&mut self, place: Place, want: Want) -> Place {
        let mut reads_its_like = false;
        Node::Place(&place).walk(&mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Load(read), .. }) = node {
                let is_alike = std::mem::discriminant(&read.ty) == std::mem::discriminant(&place.ty);
                reads_its_like |= read.as_var().is_none() && (is_alike || !place.ty.is_scalar());
            }
        });
        if want == Want::Effects || !reads_its_like { place } else { self.keep("address", place.address()).deref() }
    }

    pub fn binary(&mut self, id: NodeId, left: NodeId, right: NodeId, want: Want) -> Lowered<Operand> {
        let symbol = self.model[id].name.as_str();
        let ty = self.lowering.value_type(id);
        let Some(op) = binary_named(symbol) else {
            if symbol == "," {
                self.effects(left);
                return Ok(self.lower(right, want));
            }
            let op = symbol.strip_suffix('=').ok_or("an unusual operator")?;
            return self.assignment(left, binary_named(op), right, want);
        };
        if matches!(op, BinaryOp::And | BinaryOp::Or) && ty.is_scalar() {
            return Ok(Operand::Value(convert(self.short_circuit(op, left, right), &ty)));
        }
        let mark = self.out.len();
        let first = self.value(left);
        let (first, second) = self.with_next(first, mark, right);
        let is_bytes = |value: &Expr| value.ty.element() == Some(&Type::Void) && !op.is_comparison();
        Ok(Operand::Value(if is_bytes(&first) || is_bytes(&second) {
            convert(apply(op, as_bytes(first), as_bytes(second)), &ty)
        } else if first.ty.is_scalar() && second.ty.is_scalar() {
            let value = apply(op, first, second);
            if value.ty.is_pointer() { value } else { convert(value, &ty) }
        } else {
            self.compute(symbol, vec![first, second], ty)
        }))
    }

    fn short_circuit(&mut self, op: BinaryOp, left: NodeId, right: NodeId) -> Expr {
        let first = self.condition(left);
        let (mut effects, second) = self.capture(|body| body.scoped(|body| body.condition(right)));
        if effects.is_empty() {
            return Expr::binary(op, first, second);
        }
        let result = self.temporary("holds", Type::Bool);
        self.emit(StmtKind::Assign(result.clone(), first));
        effects.push(Stmt { origin: self.origin.clone(), ..Stmt::assign(result.clone(), second) });
        let goes_on = if op == BinaryOp::And { result.clone().load() } else { not(result.clone().load()) };
        self.emit(StmtKind::If(goes_on, effects, Vec::new()));
        result.load()
    }

    pub fn assignment(&mut self, left: NodeId, op: Option<BinaryOp>, right: NodeId, want: Want) -> Lowered<Operand> {
        let operand = self.value(right);
        let mark = self.out.len();
        let place = self.lvalue(left)?;
        let operand = self.as_it_was(operand, mark);
        let place = self.pinned(place, want);
        let old = load(place.clone());
        let value = match op {
            _ if matches!(&place.ty, Type::Array(array) if !array.is_class) => return Err("an assignment to an array"),
            None => operand,
            Some(op) if !old.ty.is_scalar() || !operand.ty.is_scalar() => {
                self.compute(op.symbol(), vec![old, operand], place.ty.clone())
            }
            Some(op) if old.ty.is_pointer() => apply(op, as_bytes(old), operand),
            Some(op @ (BinaryOp::Shl | BinaryOp::Shr)) => apply(op, convert(old, &promoted(&place.ty)), operand),
            // Clang has converted the right operand to the type that the operation is made in.
            Some(op) => apply(op, convert(old, &operand.ty), operand),
        };
        self.assign(place.clone(), value);
        Ok(Operand::Place(place))
    }

    /// Stores `value`, straight from the call that made it where that is the same.
    pub fn assign(&mut self, place: Place, value: Expr) {
        let value = if place.ty.is_scalar() && value.ty.is_scalar() { convert(value, &place.ty) } else { value };
        let mut source = &value;
        while let (ExprKind::Cast(inner), true) = (&source.kind, source.ty.is_pointer()) {
            source = inner;
        }
        if let [.., Stmt { kind: StmtKind::Declare(held), .. }, Stmt { kind: StmtKind::Call(call), .. }] =
            &mut self.out[..]
            && source.as_var() == Some(*held)
            && self.lowering.program[*held].storage == Storage::Temporary
            && call.result.as_ref().and_then(Place::as_var) == Some(*held)
            && !Node::Place(&place).mentions(&|var| var == *held)
            && (matches!(call.callee, Callee::External { effects: Effects::Allocates, .. })
                || (place.as_var().is_some() && place.ty.is_scalar() && place.ty == source.ty))
        {
            call.result = Some(place);
            self.out.remove(self.out.len() - 2);
        } else if value.ty == place.ty {
            self.emit(StmtKind::Assign(place, value));
        } else {
            let value = self.compute("a conversion", vec![value], place.ty.clone());
            self.emit(StmtKind::Assign(place, value));
        }
    }

    pub fn conditional(&mut self, id: NodeId, test: NodeId, arms: [NodeId; 2], want: Want) -> Lowered<Operand> {
        let ty = self.lowering.value_type(id);
        let test = self.condition(test);
        let want = if ty == Type::Void { Want::Effects } else { want };
        let [(mut first, then), (mut second, otherwise)] =
            arms.map(|arm| self.capture(|body| body.scoped(|body| body.lower(arm, want))));
        if want == Want::Effects {
            self.emit(StmtKind::If(test, first, second));
            return Ok(Operand::nothing());
        }
        let is_lasting = |arm: &Operand| matches!(arm, Operand::Place(place) if !self.is_temporary(place));
        let is_object = is_lasting(&then) && is_lasting(&otherwise) && (want == Want::Place || !ty.is_scalar());
        let wanted = if is_object { ty.clone().pointer_to() } else { ty.clone() };
        let [then, otherwise] = [then, otherwise].map(|arm| match arm {
            Operand::Place(place) if is_object => place.address(),
            Operand::Place(place) => load(place),
            Operand::Value(value) if value.ty == Type::Void => unknown(wanted.clone()),
            Operand::Value(value) => value,
        });
        let wanted = if then.ty == otherwise.ty { then.ty.clone() } else { wanted };
        let [then, otherwise] =
            [then, otherwise].map(|arm| if wanted.is_scalar() { convert(arm, &wanted) } else { arm });
        let chosen = if first.is_empty() && second.is_empty() && wanted.is_scalar() {
            Expr::select(test, then, otherwise)
        } else if self.lowering.is_trivial(&wanted) {
            let result = self.temporary("chosen", wanted);
            first.push(Stmt { origin: self.origin.clone(), ..Stmt::assign(result.clone(), then) });
            second.push(Stmt { origin: self.origin.clone(), ..Stmt::assign(result.clone(), otherwise) });
            self.emit(StmtKind::If(test, first, second));
            result.load()
        } else {
            return Err("a choice between new objects");
        };
        Ok(if is_object { Operand::Place(chosen.deref()) } else { Operand::Value(chosen) })
    }
}

/// GNU C counts a `void *` in bytes.
fn as_bytes(value: Expr) -> Expr {
    let bytes = Type::Int(IntType { rank: Rank::PlainChar, signed: true }).pointer_to();
    if value.ty.element() == Some(&Type::Void) { convert(value, &bytes) } else { value }
}
