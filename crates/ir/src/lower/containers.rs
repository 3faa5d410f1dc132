//! Vectors, arrays, spans, owning pointers and their iterators, as places and pointers.

use hotloop_source::{NodeId, NodeKind};

use super::arithmetic::*;
use super::body::{Body, Operand};
use super::calls::{CallSite, Receiver};
use super::objects::Copying;
use super::{Lowered, Tree};
use crate::*;

const ACCESSORS: [&str; 11] =
    ["operator[]", "at", "size", "empty", "data", "begin", "cbegin", "end", "cend", "front", "back"];

impl Body<'_, '_> {
    fn part(&self, object: &Place, index: u32) -> Option<Place> {
        let Type::Record(record) = object.ty else { return None };
        Some(self.lowering.field_of(object.clone(), FieldId { record, index }))
    }

    /// The first element's address and the number of elements.
    pub fn elements(&self, object: &Place) -> Option<(Expr, Expr)> {
        match &object.ty {
            Type::Array(array) => Some((decay(object.clone()), convert(array.length.clone()?, &Type::SIZE))),
            Type::Vector(element) => Some((
                Expr::new(ExprKind::VectorData(Box::new(object.clone())), (**element).clone().pointer_to()),
                Expr::new(ExprKind::VectorSize(Box::new(object.clone())), Type::SIZE),
            )),
            ty if self.lowering.library_class(ty) == Some("span") => {
                Some((self.part(object, 0)?.load(), self.part(object, 1)?.load()))
            }
            _ => None,
        }
    }

    pub fn has_elements(&self, ty: &Type) -> bool {
        self.elements(&super::body::unknown(ty.clone().pointer_to()).deref()).is_some()
    }

    /// The object that a range-`for` runs over, and its elements if they are known.
    pub fn range(&mut self, node: NodeId) -> (Place, Option<(Expr, Expr)>) {
        let list = self.model.peel(node);
        let object =
            self.place(if self.model[list].kind == NodeKind::InitList && self.model.class_of(list).is_none() {
                list
            } else {
                node
            });
        let is_const = self.model[node].ty.is_some_and(|ty| self.model[ty].is_const);
        let elements = self.elements(&object).or_else(|| {
            let [first, end] = ["begin", "end"].map(|name| self.own_iterator(&object, name, is_const));
            first.zip(end).map(|(first, end)| (first.clone(), distance(end, first)))
        });
        (object, elements)
    }

    /// The pointer that a method `begin` or `end` of the user's class returns, if that is all it does.
    fn own_iterator(&mut self, object: &Place, name: &str, is_const: bool) -> Option<Expr> {
        let (model, Type::Record(record)) = (self.model, &object.ty) else { return None };
        let is_named = |node: NodeId| {
            model[node].name == name && model[node].children.len() <= 1 && !model.declared(node).is_virtual
        };
        let is_exact = |node: NodeId| is_named(node) && model.declared(node).is_const_method == is_const;
        let class = self.lowering.record_node(*record);
        let has_exact = self.lowering.members(class).any(is_exact);
        let (_, method) =
            self.lowering.method(*record, |node| if has_exact { is_exact(node) } else { is_named(node) })?;
        self.inline_accessor(method, &[object.clone().address()]).filter(|pointer| pointer.ty.is_pointer())
    }

    /// One of the `ACCESSORS`.
    pub fn access(&mut self, name: &str, object: Place, index: Option<NodeId>) -> Option<Operand> {
        let (first, count) = self.elements(&object)?;
        let element = |index: Expr| match object.ty {
            Type::Array(_) => object.clone().index(as_index(index)),
            _ => offset(first.clone(), index).deref(),
        };
        Some(match (name, index) {
            ("operator[]", Some(index)) => Operand::Place(element(self.value(index))),
            ("at", Some(index)) => {
                let index = self.value_as(index, &Type::SIZE);
                let index = self.shareable(index);
                let throws = self.nested(|body| body.terminate("std::out_of_range"));
                self.emit(StmtKind::If(Expr::binary(BinaryOp::Ge, index.clone(), count), throws, Vec::new()));
                Operand::Place(element(index))
            }
            ("front", None) => Operand::Place(element(Expr::int(0, Type::INT))),
            ("back", None) => Operand::Place(element(Expr::binary(
                BinaryOp::Sub,
                convert(count, &Type::LONG),
                Expr::int(1, Type::LONG),
            ))),
            ("size", None) => Operand::Value(count),
            ("ssize", None) => Operand::Value(convert(count, &Type::LONG)),
            ("empty", None) => Operand::Value(Expr::binary(BinaryOp::Eq, count, zero(&Type::SIZE))),
            ("data" | "begin" | "cbegin", None) => Operand::Value(first),
            ("end" | "cend", None) => Operand::Value(offset(first, count)),
            _ => return None,
        })
    }

    pub fn container_method(&mut self, site: &CallSite, class: &str) -> Lowered<Option<Operand>> {
        const UNUSUAL: &str = "an unusual container";
        let Some(owner) = self.model.declared(site.function).owner else { return Ok(None) };
        let ty = self.lowering.type_of(owner);
        let argument = site.arguments.first().copied();
        Ok(Some(match (class, site.name, argument) {
            ("__normal_iterator", ..) if ty.is_pointer() => self.iterator_method(site)?,
            (_, name, _) if self.has_elements(&ty) && ACCESSORS.contains(&name) => {
                let object = self.receiver(site)?;
                self.access(name, object, argument).ok_or(UNUSUAL)?
            }
            ("basic_string" | "deque" | "valarray", "size" | "length", None) => {
                Operand::Value(Expr::new(ExprKind::VectorSize(Box::new(self.receiver(site)?)), Type::SIZE))
            }
            ("array", "fill", Some(value)) if ty.element().is_some_and(Type::is_scalar) => {
                let array = self.receiver(site)?;
                let value = self.value(value);
                let value = self.keep("value", value);
                self.each_element(&array, 0, |body, element| body.assign(element.clone(), value.clone()));
                Operand::nothing()
            }
            ("span", "subspan" | "first" | "last", Some(_)) if self.has_elements(&ty) => self.subspan(site)?,
            ("unique_ptr", "operator[]" | "operator*" | "operator->" | "get" | "operator bool" | "reset", _)
                if matches!(ty, Type::Record(_)) =>
            {
                let owner = self.receiver(site)?;
                let pointer = self.part(&owner, 0).ok_or(UNUSUAL)?;
                match (site.name, argument) {
                    ("operator[]", Some(index)) => Operand::Place(offset(pointer.load(), self.value(index)).deref()),
                    ("operator*", _) => Operand::Place(pointer.load().deref()),
                    ("operator bool", _) => Operand::Value(convert(pointer.load(), &Type::Bool)),
                    ("reset", _) => {
                        let new = argument.map_or(zero(&pointer.ty), |argument| self.value(argument));
                        let new = self.keep("pointer", new);
                        self.release_owned(&owner);
                        self.assign(pointer, new);
                        Operand::nothing()
                    }
                    _ => Operand::Value(pointer.load()),
                }
            }
            _ => return Ok(None),
        }))
    }

    fn subspan(&mut self, site: &CallSite) -> Lowered<Operand> {
        let whole = self.receiver(site)?;
        let (first, count) = self.elements(&whole).ok_or("an unusual span")?;
        let given = site.arguments.iter().filter(|&&node| self.model[self.model.peel(node)].kind != NodeKind::Omitted);
        let numbers: Vec<Expr> = given.map(|&node| self.value_as(node, &Type::SIZE)).collect();
        let rest = |taken: &Expr| Expr::binary(BinaryOp::Sub, count.clone(), taken.clone());
        let (first, count) = match (site.name, &numbers[..]) {
            ("first", [count]) => (first, count.clone()),
            ("last", [count]) => (offset(first, rest(count)), count.clone()),
            (_, [start]) => (offset(first, start.clone()), rest(start)),
            (_, [start, count]) if constant_of(count).is_none_or(|count| count < u64::MAX.into()) => {
                (offset(first, start.clone()), count.clone())
            }
            _ => return Err("an unusual span"),
        };
        let view = self.temporary("view", whole.ty);
        self.assign_parts(&view, [first, count]);
        Ok(Operand::Place(view))
    }

    fn assign_parts(&mut self, object: &Place, values: impl IntoIterator<Item = Expr>) {
        for (index, value) in (0..).zip(values) {
            if let Some(part) = self.part(object, index) {
                self.assign(part, value);
            }
        }
    }

    fn iterator_method(&mut self, site: &CallSite) -> Lowered<Operand> {
        let symbol = site.name.trim_start_matches("operator");
        if matches!(symbol, "++" | "--" | "+=" | "-=") {
            let iterator = self.receiver(site)?;
            let (Some(op), &[count]) = (binary_named(symbol.trim_end_matches('=')), site.arguments) else {
                return self.increment(iterator, symbol == "++", !site.arguments.is_empty(), site.want);
            };
            let moved = apply(op, load(iterator.clone()), self.value(count));
            self.assign(iterator.clone(), moved);
            return Ok(Operand::Place(iterator));
        }
        let pointer = match site.object {
            Some(Receiver::Operand(operand)) => self.value(operand),
            _ => load(self.receiver(site)?),
        };
        Ok(match (symbol, site.arguments) {
            _ if !pointer.ty.is_pointer() => return Err("an unusual iterator"),
            ("*", []) => Operand::Place(pointer.deref()),
            ("->" | "base", []) => Operand::Value(pointer),
            ("[]", &[index]) => Operand::Place(offset(pointer, self.value(index)).deref()),
            (_, &[count]) => {
                Operand::Value(apply(binary_named(symbol).ok_or("an unusual iterator")?, pointer, self.value(count)))
            }
            _ => return Err("an unusual iterator"),
        })
    }

    /// Constructs an iterator, a span, an owning pointer or a pair. Returns whether `target` is one.
    pub fn construct_view(&mut self, target: &Place, arguments: &[NodeId]) -> Lowered<bool> {
        let types: Vec<Type> = arguments.iter().map(|&node| self.lowering.type_of(node)).collect();
        let is_pointer = |ty: &Type| ty.is_pointer() || matches!(ty, Type::Array(array) if !array.is_class);
        match (
            self.lowering.library_class(&target.ty).filter(|_| matches!(target.ty, Type::Record(_))),
            arguments,
            &types[..],
        ) {
            (_, &[only], [ty]) if target.ty.is_pointer() && ty.is_pointer() => {
                let value = self.value(only);
                self.assign(target.clone(), value);
            }
            (Some("unique_ptr"), &[only], [ty]) if ty.is_pointer() => {
                let pointer = self.value(only);
                self.assign_parts(target, [pointer]);
            }
            (Some("span"), &[only], [ty]) if self.has_elements(ty) => {
                let whole = self.place(only);
                let (first, count) = self.elements(&whole).ok_or("an unusual span")?;
                self.assign_parts(target, [first, count]);
            }
            (Some("span"), &[first, end], [ty, _]) if is_pointer(ty) => {
                let (first, end) = (self.value(first), self.value(end));
                let count = if end.ty.is_pointer() { distance(end, first.clone()) } else { end };
                self.assign_parts(target, [first, count]);
            }
            (Some("pair"), [_, _], _) => return Ok(self.construct_pair(target, arguments)),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Returns whether each value is a scalar, or is a trivial one of its field's type.
    pub fn construct_pair(&mut self, target: &Place, values: &[NodeId]) -> bool {
        let Type::Record(record) = target.ty else { return false };
        let fields = self.lowering.program[record].fields.clone();
        let fits = |(field, &value): (&Field, &NodeId)| {
            let ty = self.lowering.value_type(value);
            !field.is_reference
                && ((ty.is_scalar() && field.ty.is_scalar()) || (ty == field.ty && self.lowering.is_trivial(&ty)))
        };
        let is_plain = fields.len() == values.len() && std::iter::zip(&fields, values).all(fits);
        if is_plain {
            let values = self.arguments(values, &[]);
            self.assign_parts(target, values);
        }
        is_plain
    }

    pub fn release_owned(&mut self, owner: &Place) {
        if let Some(pointer) = self.part(owner, 0) {
            self.release(pointer.load());
        }
    }

    pub fn move_owner(&mut self, target: &Place, source: &Place, copying: Copying) {
        let Some(pointer) = self.part(source, 0) else { return };
        let moved = self.materialize(pointer.clone().load()).load();
        self.assign(pointer.clone(), zero(&pointer.ty));
        if !copying.is_new {
            self.release_owned(target);
        }
        self.assign_parts(target, [moved]);
    }

    /// `std::make_unique<T[]>(count)`
    pub fn make_owned_array(&mut self, target: &Place, count: NodeId) -> Lowered<()> {
        let pointer = self.part(target, 0).ok_or("an unusual allocation")?;
        let element = pointer.ty.element().cloned().unwrap_or(Type::Void);
        let (count, size) = (self.value(count), self.bytes_in(&element).ok_or("an unusual allocation")?);
        self.emit_allocation("std::make_unique", &pointer, vec![count.clone(), size]);
        if !element.is_scalar() {
            self.repeat(count, |body, index| body.value_initialize(&pointer.load().at(index)));
        }
        Ok(())
    }
}
