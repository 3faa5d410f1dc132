//! Expressions: names, constants, members and conversions. Their effects become statements.

use bstr::ByteSlice;
use hotloop_source::{NodeId, NodeKind, TypeKind};

use super::arithmetic::{as_index, convert, load, offset};
use super::body::{Body, Operand, unknown};
use super::symbols::constant_expr;
use super::{Lowered, Tree};
use crate::*;

/// How an expression is going to be used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Want {
    Value,
    Place,
    Effects,
}

/// Deeper expressions are cut into temporaries, so that no later pass needs a large stack.
const DEEPEST: usize = 100;

impl Body<'_, '_> {
    pub fn value(&mut self, node: NodeId) -> Expr {
        match self.lower(node, Want::Value) {
            Operand::Value(value) => value,
            Operand::Place(place) => load(place),
        }
    }

    /// The value of `node` as a `ty`, if both are scalars.
    pub fn value_as(&mut self, node: NodeId, ty: &Type) -> Expr {
        let value = self.value(node);
        if value.ty.is_scalar() && ty.is_scalar() { convert(value, ty) } else { value }
    }

    pub fn condition(&mut self, node: NodeId) -> Expr {
        let value = self.value(node);
        if value.ty.is_scalar() {
            return convert(value, &Type::Bool);
        }
        self.attempt(node, |_| Err::<(), _>("a test of a value of an unknown type"));
        unknown(Type::Bool)
    }

    /// The object that `node` is, or a temporary that holds its value.
    pub fn place(&mut self, node: NodeId) -> Place {
        match self.lower(node, Want::Place) {
            Operand::Place(place) => place,
            Operand::Value(value) => self.materialize(value),
        }
    }

    /// The object that `node` is, to be stored to.
    pub fn lvalue(&mut self, node: NodeId) -> Lowered<Place> {
        match self.lower(node, Want::Place) {
            Operand::Place(place) => Ok(place),
            Operand::Value(value) if value.kind == ExprKind::Unknown => Ok(self.materialize(value)),
            Operand::Value(_) => Err("an unusual assignment"),
        }
    }

    pub fn materialize(&mut self, value: Expr) -> Place {
        if value.kind == ExprKind::Unknown {
            return unknown(value.ty.pointer_to()).deref();
        }
        let held = self.temporary("value", value.ty.clone());
        self.emit(StmtKind::Assign(held.clone(), value));
        held
    }

    pub fn effects(&mut self, node: NodeId) {
        self.lower(node, Want::Effects);
    }

    pub fn lower(&mut self, node: NodeId, want: Want) -> Operand {
        let mark = self.out.len();
        self.depth += 1;
        let operand = self.attempt(node, |body| body.try_lower(node, want));
        let is_deep = self.depth.is_multiple_of(DEEPEST);
        self.depth -= 1;
        let origin = self.origin_of(node);
        let is_wrapper = matches!(self.model[node].kind, NodeKind::Paren | NodeKind::Implicit);
        let mut operand = operand.unwrap_or_else(|| Operand::Value(unknown(self.lowering.value_type(node))));
        let inner = match &mut operand {
            Operand::Value(value) => &mut value.origin,
            Operand::Place(place) => &mut place.origin,
        };
        if !is_wrapper || inner.span.is_none() || (origin.editable && !inner.editable) {
            let spelling = inner.spelling.take().filter(|_| is_wrapper);
            *inner = Origin { spelling, editable: origin.editable && self.out.len() == mark, ..origin };
        }
        match operand {
            Operand::Value(value) if is_deep && value.ty.is_scalar() && value.as_int().is_none() => {
                Operand::Value(self.materialize(value).load())
            }
            Operand::Value(value) if self.out.len() == mark => Operand::Value(self.spelt(node, value)),
            other => other,
        }
    }

    /// Gives a constant the literal, enumerator or macro that the user wrote for it.
    fn spelt(&self, id: NodeId, value: Expr) -> Expr {
        let node = &self.model[id];
        let (Some(span), Some(constant), true) = (node.span, node.value, node.editable) else { return value };
        let Ok(text) = self.model.files().text(span).to_str() else { return value };
        let is_at_file_level = |target: NodeId| {
            let mut around = self.model.ancestors(target).map(|outer| self.model[outer].kind);
            self.model[target].span.is_some()
                && around.all(|kind| matches!(kind, NodeKind::Enum | NodeKind::Typedef | NodeKind::Unit))
        };
        let is_safe = match node.kind {
            NodeKind::Literal | NodeKind::Paren if node.in_macro => {
                self.model.units()[node.unit as usize].macros.get(text) == Some(&true) && !text.starts_with("__")
            }
            NodeKind::Literal => !text.contains('\\') || text.ends_with('\''),
            NodeKind::Name => text == node.name && node.referenced.is_some_and(is_at_file_level),
            _ => false,
        };
        match constant_expr(constant, value.ty.clone()) {
            Some(folded) if is_safe && !Node::Expr(&value).mentions(&|_| true) => {
                Expr { origin: Origin { spelling: Some(text.into()), ..self.origin_of(id) }, ..folded }
            }
            _ => value,
        }
    }

    pub fn known_value(&mut self, node: NodeId) -> Option<Expr> {
        constant_expr(self.model[node].value?, self.lowering.type_of(node))
    }

    fn try_lower(&mut self, id: NodeId, want: Want) -> Lowered<Operand> {
        let model = self.model;
        let node = &model[id];
        match node.ty.map(|ty| &model[ty]) {
            Some(ty) if ty.is_volatile && !matches!(ty.kind, TypeKind::Array(..)) => return Err("a volatile access"),
            Some(ty) if ty.kind == TypeKind::Atomic => return Err("an atomic access"),
            _ => {}
        }
        Ok(match (node.kind, &node.children[..]) {
            (NodeKind::Literal, _) => Operand::Value(self.literal(id)),
            (NodeKind::String, _) => {
                Operand::Value(Expr::new(ExprKind::Constant(node.name.as_str().into()), self.lowering.value_type(id)))
            }
            (NodeKind::Name, _) => self.name(id)?,
            (NodeKind::This, _) => Operand::Value(self.this.clone().ok_or("a use of `this`")?),
            (NodeKind::Member, _) => self.member(id)?,
            (NodeKind::Paren, &[inner]) => self.lower(inner, want),
            (NodeKind::Implicit, &[inner]) => self.implicit(id, inner, want)?,
            (NodeKind::Cast, &[ref sizes @ .., inner]) => {
                self.bind_lengths(id, sizes);
                self.explicit(id, inner, want)?
            }
            (NodeKind::Prefix | NodeKind::Postfix, &[inner]) => self.unary(id, inner, want)?,
            (NodeKind::Binary, &[left, right]) => self.binary(id, left, right, want)?,
            (NodeKind::Conditional, &[test, then, otherwise]) => self.conditional(id, test, [then, otherwise], want)?,
            (NodeKind::Subscript, &[left, right]) => Operand::Place(self.subscript(left, right)?),
            (NodeKind::Call, _) => self.at(id, |body| body.call(id, None, want))?,
            (
                NodeKind::Construct
                | NodeKind::InitList
                | NodeKind::CompoundLiteral
                | NodeKind::Lambda
                | NodeKind::Omitted,
                _,
            ) => self.new_object(id),
            (NodeKind::StatementExpression, &[block]) => self.statement_expression(id, block),
            (NodeKind::SizeOf, _) => Operand::Value(self.size_of(id)?),
            (NodeKind::New, _) => Operand::Value(self.at(id, |body| body.allocate(id))?),
            (NodeKind::Delete, &[pointer]) => self.at(id, |body| body.delete(pointer))?,
            (NodeKind::Throw, _) => self.at(id, |body| body.throw(id)),
            (NodeKind::OtherExpression, parts)
                if parts.iter().all(|&part| model[model.peel(part)].kind == NodeKind::Literal) =>
            {
                Operand::Value(self.known_value(id).unwrap_or_else(|| unknown(self.lowering.value_type(id))))
            }
            _ => return Err("an unusual kind of expression"),
        })
    }

    fn literal(&mut self, node: NodeId) -> Expr {
        if let Some(value) = self.known_value(node) {
            return value;
        }
        let ty = self.lowering.type_of(node);
        match self.model[node].span.filter(|_| self.model[node].editable) {
            _ if ty.is_pointer() => Expr::int(0, ty),
            Some(span) => Expr::new(ExprKind::Constant(self.model.files().text(span).to_str_lossy().into()), ty),
            None => unknown(ty),
        }
    }

    /// The object that a declaration's name stands for here.
    pub fn variable(&mut self, declaration: NodeId) -> Option<Place> {
        if let Some(copy) = self.captured_copy(declaration) {
            return Some(self.var_place(copy));
        }
        match self.model[declaration].kind {
            NodeKind::Binding => self.lowering.bindings.get(&declaration).cloned(),
            NodeKind::Variable | NodeKind::Parameter | NodeKind::Decomposition => {
                let var = self.lowering.var(declaration);
                let place = self.var_place(var);
                Some(if self.lowering.program[var].is_reference { place.load().deref() } else { place })
            }
            _ => None,
        }
    }

    fn name(&mut self, id: NodeId) -> Lowered<Operand> {
        let model = self.model;
        if model[id].name.starts_with("__begin") {
            return self.element.clone().map(Operand::Value).ok_or("an iterator");
        }
        let target = model[id].referenced;
        let of_the_system =
            target.filter(|&target| model.declared(target).is_system).and_then(|target| self.known_value(target));
        if let Some(value) = self.known_value(id).or(of_the_system) {
            return Ok(Operand::Value(value));
        }
        let target = target.ok_or("a template's argument")?;
        if model[target].kind == NodeKind::Function {
            if let Some(function) = self.lowering.function(target) {
                self.lowering.hide_callers(function);
            }
            let name = format!("{}{}", model.declared(target).qualifier, model[target].name);
            return Ok(Operand::Value(Expr::new(ExprKind::Constant(name.into()), self.lowering.value_type(id))));
        }
        if model.declared(target).has_hidden_behaviour && model.declared(target).is_static {
            return Err("a variable that may have another name");
        }
        let mut place = self.variable(target).ok_or("an unusual name")?;
        if let PlaceKind::Deref(Expr { kind: ExprKind::Load(reference), origin, .. }) = &mut place.kind {
            *origin = Origin { editable: false, ..self.origin_of(id) };
            reference.origin = origin.clone();
        }
        Ok(Operand::Place(place))
    }

    /// The object whose member `member` names.
    pub fn object(&mut self, member: NodeId) -> Lowered<Place> {
        match self.model[member].children[..] {
            [object] if self.model.class_of(object).is_some() => Ok(self.place(object)),
            [pointer] => {
                Some(self.value(pointer)).filter(|pointer| pointer.ty.is_pointer()).map(Expr::deref).ok_or("a member")
            }
            _ => self.this.clone().map(Expr::deref).ok_or("a use of `this`"),
        }
    }

    fn member(&mut self, id: NodeId) -> Lowered<Operand> {
        let target = self.model[id].referenced.ok_or("a member")?;
        if self.model[target].kind != NodeKind::Field {
            self.model[id].children.iter().for_each(|&object| self.effects(object));
            return self.name(id);
        }
        let object = self.object(id)?;
        let member = self.field_in(&object, target).ok_or("a member of a class whose layout is unknown")?;
        let is_reference = matches!(self.model.type_kind(target), TypeKind::Reference(_));
        Ok(Operand::Place(if is_reference { member.load().deref() } else { member }))
    }

    /// The field that `declaration` declares, in `object` or one of its unnamed parts.
    pub fn field_in(&mut self, object: &Place, declaration: NodeId) -> Option<Place> {
        let field = self.lowering.field(declaration)?;
        let whole = self.lowering.part_of(object, &Type::Record(field.record))?;
        Some(self.lowering.field_of(whole, field))
    }

    fn subscript(&mut self, left: NodeId, right: NodeId) -> Lowered<Place> {
        let is_base = |node| matches!(self.model.type_kind(node), TypeKind::Pointer(_) | TypeKind::Array(..));
        let (base, index) = if is_base(right) { (right, left) } else { (left, right) };
        let array = self.model.peel(base);
        let base = if matches!(self.model.type_kind(array), TypeKind::Array(..)) { array } else { base };
        let mark = self.out.len();
        let base = match self.lower(base, Want::Value) {
            Operand::Place(array) if matches!(array.ty, Type::Array(_)) => {
                return Ok(array.index(as_index(self.value(index))));
            }
            Operand::Place(place) => load(place),
            Operand::Value(value) => value,
        };
        let (base, index) = self.with_next(base, mark, index);
        (base.ty.is_pointer() && index.ty.is_scalar())
            .then(|| offset(base, index).deref())
            .ok_or("an element of a vector type")
    }

    /// `first`, which was lowered from `mark` on, and the value of the operand after it.
    pub fn with_next(&mut self, first: Expr, mark: usize, next: NodeId) -> (Expr, Expr) {
        let middle = self.out.len();
        let second = self.value(next);
        // Without effects of its own, the first operand may as well be evaluated last.
        (if middle > mark { self.as_it_was(first, middle) } else { first }, second)
    }

    fn implicit(&mut self, id: NodeId, inner: NodeId, want: Want) -> Lowered<Operand> {
        let model = self.model;
        let unqualified = |node: NodeId| model[node].ty.map(|ty| model[ty].unqualified);
        if unqualified(id) != unqualified(inner) {
            return self.conversion(id, inner, want);
        }
        // A read drops `const`. The step around a whole expression changes nothing, and may hold an object.
        let is_whole = model[id].parent.is_none_or(|parent| !model[parent].kind.is_expression());
        let is_read = !is_whole && model[id].ty == unqualified(id) && model.class_of(id).is_none();
        let is_array = matches!(model.type_kind(id), TypeKind::Array(..));
        Ok(if is_read && !is_array && want != Want::Effects {
            Operand::Value(self.value(inner))
        } else {
            self.lower(inner, want)
        })
    }

    fn explicit(&mut self, id: NodeId, inner: NodeId, want: Want) -> Lowered<Operand> {
        let ty = self.lowering.value_type(id);
        let operand = std::iter::successors(Some(inner), |&outer| {
            self.model[outer].children.first().copied().filter(|_| self.model[outer].kind == NodeKind::Paren)
        });
        let kind = operand.last().map_or(NodeKind::Absent, |operand| self.model[operand].kind);
        let may_be_object = !matches!(kind, NodeKind::Implicit | NodeKind::InitList | NodeKind::CompoundLiteral);
        if !ty.is_scalar() || self.is_c(id) || !may_be_object || self.model.class_of(inner).is_some() {
            return self.conversion(id, inner, want);
        }
        // Only a cast to a reference leaves its operand unread.
        Ok(match self.lower(inner, Want::Place) {
            Operand::Place(member) if self.is_temporary(&member) => {
                Operand::Value(self.convert_value(load(member), &ty)?)
            }
            Operand::Place(object) => Operand::Place(convert(object.address(), &ty.pointer_to()).deref()),
            Operand::Value(value) => Operand::Value(self.convert_value(value, &ty)?),
        })
    }

    fn conversion(&mut self, id: NodeId, inner: NodeId, want: Want) -> Lowered<Operand> {
        let model = self.model;
        let ty = self.lowering.value_type(id);
        let unqualified = |node: NodeId| model[node].ty.map(|ty| model[ty].unqualified);
        if ty == Type::Void {
            self.effects(inner);
            return Ok(Operand::nothing());
        }
        if unqualified(id) == unqualified(inner) && model.class_of(id).is_some() {
            return Ok(self.lower(inner, want));
        }
        if model.class_of(id).is_none() {
            let value = self.value(inner);
            return Ok(Operand::Value(self.convert_value(value, &ty)?));
        }
        if self.lowering.library_class(&ty) == Some("initializer_list") {
            let elements = self.value(inner);
            return Ok(Operand::Value(Expr::new(ExprKind::Cast(Box::new(elements)), ty)));
        }
        model.class_of(inner).ok_or("a conversion to a class")?;
        let object = self.place(inner);
        let part = self.lowering.part_of(&object, &ty);
        Ok(Operand::Place(part.unwrap_or_else(|| convert(object.address(), &ty.pointer_to()).deref())))
    }

    fn convert_value(&mut self, value: Expr, ty: &Type) -> Lowered<Expr> {
        if let (Type::Pointer(from), Type::Pointer(to)) = (&value.ty, ty) {
            if matches!((&**from, &**to), (Type::Record(_), Type::Record(_) | Type::Vector(_)))
                && let Some(base) = self.lowering.part_of(&value.clone().deref(), to)
            {
                return Ok(base.address());
            }
            // The lengths in a parameter's type mean nothing to the caller.
            if has_unknown_length(to) && depth(from) == depth(to) {
                return Ok(value);
            }
        }
        match (value.ty.is_scalar(), ty.is_scalar()) {
            _ if value.ty == *ty => Ok(value),
            (true, true) => Ok(convert(value, ty)),
            _ if self.lowering.is_trivial(&value.ty) && self.lowering.is_trivial(ty) && !value.ty.is_pointer() => {
                Ok(self.compute("a conversion", vec![value], ty.clone()))
            }
            _ => Err("an unusual conversion"),
        }
    }

    fn size_of(&mut self, id: NodeId) -> Lowered<Expr> {
        if let Some(size) = self.known_value(id) {
            return Ok(size);
        }
        let model = self.model;
        let has_effects = |node: NodeId| {
            matches!(model[node].kind, NodeKind::Call | NodeKind::StatementExpression)
                || matches!(model[node].name.as_str(), "++" | "--")
                || (model[node].kind == NodeKind::Binary && model[node].name.ends_with('='))
        };
        if model.descendants(id).any(has_effects) {
            return Err("a `sizeof` with effects");
        }
        let array =
            model[id].children.first().filter(|&&operand| matches!(model.type_kind(operand), TypeKind::Array(..)));
        let size = array.and_then(|&array| {
            let ty = self.lowering.type_of(array);
            self.bytes_in(&ty)
        });
        Ok(size.unwrap_or_else(|| unknown(Type::SIZE)))
    }

    pub fn bytes_in(&self, ty: &Type) -> Option<Expr> {
        match (self.lowering.program.size_of(ty), ty) {
            (Some(size), _) => Some(Expr::int(size.into(), Type::SIZE)),
            (None, Type::Array(array)) => {
                let length = convert(array.length.clone()?, &Type::SIZE);
                Some(Expr::binary(BinaryOp::Mul, length, self.bytes_in(&array.element)?))
            }
            _ => None,
        }
    }

    fn statement_expression(&mut self, id: NodeId, block: NodeId) -> Operand {
        let ty = self.lowering.value_type(id);
        let statements = &self.model[block].children;
        let last = statements.last().filter(|&&last| self.model[last].kind == NodeKind::ExpressionStatement);
        let Some(&value) = last.and_then(|&last| self.model[last].children.first()).filter(|_| ty != Type::Void) else {
            self.statement(block);
            return Operand::Value(unknown(ty));
        };
        let result = self.temporary("value", ty);
        self.scoped(|body| {
            body.sequence(&statements[..statements.len() - 1]);
            body.initialize(&result, value);
        });
        Operand::Value(result.load())
    }
}

fn has_unknown_length(ty: &Type) -> bool {
    matches!(ty, Type::Array(array) if array.length.is_none() || has_unknown_length(&array.element))
}

fn depth(ty: &Type) -> (usize, &Type) {
    match ty {
        Type::Array(array) => {
            let (inner, element) = depth(&array.element);
            (inner + 1, element)
        }
        _ => (0, ty),
    }
}
