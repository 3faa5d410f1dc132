//! Initialisers: lists with their designators and elided braces, and a constructor's members.

use hotloop_source::{Constant, NodeId, NodeKind, Role, TypeKind};

use super::arithmetic::{constant_of, zero};
use super::body::{Body, Operand, external};
use super::expressions::Want;
use super::objects::Copying;
use super::{Lowered, Tree};
use crate::*;

/// Longer arrays are filled by a loop.
const LONGEST_UNROLLED: i128 = 16;

type Elements<'a> = std::iter::Peekable<std::slice::Iter<'a, NodeId>>;

impl Body<'_, '_> {
    /// An expression that makes an object.
    pub fn new_object(&mut self, node: NodeId) -> Operand {
        let ty = self.lowering.type_of(node);
        let is_braces = self.model[node].kind != NodeKind::CompoundLiteral;
        match self.model[node].children[..] {
            [] if ty.is_scalar() => Operand::Value(zero(&ty)),
            [only] if ty.is_scalar() && is_braces => Operand::Value(self.value_as(only, &ty)),
            _ => {
                let object = self.temporary("object", ty);
                self.initialize(&object, node);
                self.at_scope_end(|body| body.destroy(&object));
                Operand::Place(object)
            }
        }
    }

    /// Gives a new object its first value.
    pub fn initialize(&mut self, target: &Place, node: NodeId) {
        if self.attempt(node, |body| body.try_initialize(target, node)).is_none() {
            self.unknown_call("an initialiser", vec![target.clone().address()], None);
        }
    }

    fn try_initialize(&mut self, target: &Place, id: NodeId) -> Lowered<()> {
        let model = self.model;
        let is_object = !target.ty.is_scalar();
        match (model[id].kind, &model[id].children[..]) {
            (NodeKind::Paren | NodeKind::Implicit | NodeKind::Cast | NodeKind::CompoundLiteral, &[.., inner])
                if (is_object && self.lowering.type_of(inner) == self.lowering.type_of(id))
                    || model[id].kind == NodeKind::CompoundLiteral =>
            {
                self.initialize(target, inner);
            }
            (NodeKind::InitList, elements) => self.list(target, elements)?,
            (NodeKind::Omitted, _) => self.value_initialize(target),
            (NodeKind::Construct, _) if self.lowering.type_of(id) == target.ty => {
                self.at(id, |body| body.construct(target, id))?
            }
            (NodeKind::Lambda, _) => self.make_closure(id),
            (NodeKind::String, _) if is_object => {
                let args = vec![target.clone().address(), self.value(id)];
                let effects = Effects::Arguments(vec![ArgumentUse::Writes(Reach::Object), ArgumentUse::Value]);
                self.emit(StmtKind::Call(Call { result: None, callee: external("a string's copy", effects), args }));
            }
            (NodeKind::Conditional, &[test, then, otherwise]) if is_object => {
                let test = self.condition(test);
                let [then, otherwise] = [then, otherwise].map(|arm| self.nested(|body| body.initialize(target, arm)));
                self.emit(StmtKind::If(test, then, otherwise));
            }
            // Within a list, Clang's tree leaves out the call of a conversion operator.
            _ if !is_object && !self.lowering.value_type(id).is_scalar() => {
                return Err("an initialiser of another type");
            }
            _ if !is_object => {
                let value = self.value(id);
                self.assign(target.clone(), value);
            }
            (kind, _) => {
                let is_alike = self.lowering.type_of(id) == target.ty;
                let source = if kind == NodeKind::Call && is_alike {
                    self.at(id, |body| body.call(id, Some(target.clone()), Want::Value))?
                } else {
                    self.lower(id, Want::Value)
                };
                match source {
                    Operand::Place(source) if source == *target => {}
                    Operand::Place(source) if is_alike => self.copy(
                        target,
                        &source,
                        Copying { is_new: true, moves: model[model.peel(id)].kind != NodeKind::Name },
                    ),
                    Operand::Value(value) if is_alike => self.assign(target.clone(), value),
                    _ => return Err("an initialiser of another type"),
                }
            }
        }
        Ok(())
    }

    /// The arrays and records whose members a list gives one by one.
    fn is_aggregate(&self, ty: &Type) -> bool {
        match ty {
            Type::Array(_) => true,
            Type::Record(record) => {
                let roles = [Role::Constructor, Role::DefaultConstructor, Role::CopyConstructor];
                matches!(self.lowering.library_class(ty), None | Some("pair"))
                    && !roles.iter().any(|&role| self.lowering.has_own(*record, role))
            }
            _ => false,
        }
    }

    fn list(&mut self, target: &Place, elements: &[NodeId]) -> Lowered<()> {
        let model = self.model;
        let is_class_array = matches!(&target.ty, Type::Array(array) if array.is_class);
        match *elements {
            [] => self.value_initialize(target),
            [only] if target.ty.is_scalar() || self.is_whole(target, only) => self.initialize(target, only),
            // The inner braces of a `std::array` are those of the array in it.
            [only] if is_class_array && model[only].kind == NodeKind::InitList && self.is_inner_array(target, only) => {
                self.list(target, &model[only].children)?;
            }
            _ if elements.iter().any(|&element| model[element].kind == NodeKind::Designated) => {
                self.designated(target, elements)?
            }
            _ if self.is_aggregate(&target.ty) => {
                let mut rest = elements.iter().peekable();
                self.members_from(target, &mut rest)?;
                rest.next().map_or(Ok(()), |_| Err("an initialiser with too many values"))?;
            }
            _ => self.construct_from(target, elements)?,
        }
        Ok(())
    }

    fn is_inner_array(&mut self, target: &Place, list: NodeId) -> bool {
        let ty = self.lowering.type_of(list);
        matches!(self.model.type_kind(list), TypeKind::Array(..)) && ty.element() == target.ty.element()
    }

    /// Whether `element` initialises all of `target`, and not just its first scalar.
    fn is_whole(&mut self, target: &Place, element: NodeId) -> bool {
        let is_text = self.model[self.model.peel(element)].kind == NodeKind::String;
        let is_list = self.model[element].kind == NodeKind::InitList;
        (is_text && matches!(&target.ty, Type::Array(array) if array.element.is_int()))
            || (!is_list && self.model.class_of(element).is_some() && self.lowering.type_of(element) == target.ty)
    }

    fn member_at(&self, whole: &Place, position: i128) -> Option<Place> {
        match &whole.ty {
            Type::Array(array) => {
                let is_inside = array.length.as_ref().and_then(constant_of).is_some_and(|length| position < length);
                is_inside.then(|| whole.clone().index(Expr::int(position, Type::INT)))
            }
            Type::Record(record) if position == 0 || !self.lowering.program[*record].is_union => {
                let is_padding = |field: &FieldId| {
                    self.lowering.program[*field].is_bit_field && self.lowering.program[*field].name.is_empty()
                };
                let field = self
                    .lowering
                    .field_ids(*record)
                    .filter(|field| !is_padding(field))
                    .nth(position.try_into().ok()?)?;
                Some(self.lowering.field_of(whole.clone(), field))
            }
            _ => None,
        }
    }

    /// Takes from `rest` the values of as many members as `whole` has.
    fn members_from(&mut self, whole: &Place, rest: &mut Elements) -> Lowered<()> {
        let mut position = 0;
        while let Some(member) = self.member_at(whole, position) {
            match (rest.peek(), &whole.ty) {
                (Some(_), _) => self.member_from(&member, rest)?,
                (None, Type::Array(_)) => {
                    self.each_element(whole, position, |body, element| body.value_initialize(element));
                    break;
                }
                (None, _) => self.default_member(&member, true),
            }
            position += 1;
        }
        Ok(())
    }

    fn member_from(&mut self, member: &Place, rest: &mut Elements) -> Lowered<()> {
        let Some(&&element) = rest.peek() else { return Ok(()) };
        let is_list = self.model[element].kind == NodeKind::InitList;
        if !is_list && self.is_aggregate(&member.ty) && !self.is_whole(member, element) {
            let is_derived = self.model.class_of(element).is_some()
                && matches!(member.ty, Type::Record(_))
                && self.member_at(member, 0).is_none_or(|first| first.ty.is_scalar());
            return if is_derived { Err("an initialiser of another type") } else { self.members_from(member, rest) };
        }
        rest.next();
        if is_list || member.ty.is_scalar() || self.is_whole(member, element) {
            self.initialize_member(member, element);
            Ok(())
        } else {
            self.construct_from(member, &[element])
        }
    }

    fn initialize_member(&mut self, member: &Place, value: NodeId) {
        match member.kind {
            PlaceKind::Field(_, field) if self.lowering.program[field].is_reference => self.bind(member.clone(), value),
            _ => self.initialize(member, value),
        }
    }

    /// Everything is given its default first, and the values named then replace it.
    fn designated(&mut self, whole: &Place, elements: &[NodeId]) -> Lowered<()> {
        const UNUSUAL: &str = "an unusual designated initialiser";
        let model = self.model;
        if !self.lowering.is_trivial(&whole.ty) {
            return Err(UNUSUAL);
        }
        self.value_initialize(whole);
        let mut next = Some(0);
        for &element in elements {
            let (member, value) =
                match model[element].children.split_last().filter(|_| model[element].kind == NodeKind::Designated) {
                    Some((&value, designators)) => {
                        let mut member = whole.clone();
                        for &designator in designators {
                            member = match (model[designator].value, model[designator].referenced) {
                                (Some(Constant::Int(index)), _) if matches!(member.ty, Type::Array(_)) => {
                                    member.index(Expr::int(index, Type::INT))
                                }
                                (_, Some(field)) => self.field_in(&member, field).ok_or(UNUSUAL)?,
                                _ => return Err(UNUSUAL),
                            };
                        }
                        let is_range = designators.len() > 1
                            && model[element]
                                .span
                                .is_some_and(|span| model.files().text(span).windows(3).any(|dots| dots == b"..."));
                        next = match &member.kind {
                            _ if is_range => return Err(UNUSUAL),
                            PlaceKind::Index(array, index) if **array == *whole => index.as_int(),
                            PlaceKind::Field(record, field) if **record == *whole => Some(field.index.into()),
                            _ => None,
                        };
                        (member, value)
                    }
                    None => (next.and_then(|position| self.member_at(whole, position)).ok_or(UNUSUAL)?, element),
                };
            if !member.ty.is_scalar() && model[value].kind != NodeKind::InitList && !self.is_whole(&member, value) {
                return Err(UNUSUAL);
            }
            self.initialize_member(&member, value);
            next = next.map(|position| position + 1);
        }
        Ok(())
    }

    /// Runs `each` on the elements of an array from `start` on.
    pub fn each_element(&mut self, array: &Place, start: i128, mut each: impl FnMut(&mut Self, &Place)) {
        let Type::Array(ty) = &array.ty else { return };
        let Some(length) = ty.length.clone() else { return };
        match constant_of(&length).map(|length| length - start) {
            Some(count) if count <= LONGEST_UNROLLED && !matches!(ty.element, Type::Array(_)) || count <= 4 => {
                (start..start + count).for_each(|index| each(self, &array.clone().index(Expr::int(index, Type::INT))));
            }
            _ => {
                let mark = self.out.len();
                self.repeat(length, |body, index| each(body, &array.clone().index(index)));
                if let Some(Stmt { kind: StmtKind::Loop(repeated), .. }) = self.out.get_mut(mark)
                    && let Header::Counted(counter) = &mut repeated.header
                {
                    counter.start = Expr::int(start, Type::LONG);
                }
            }
        }
    }

    /// A member that no initialiser names gets the one in its declaration, or else its default.
    pub fn default_member(&mut self, member: &Place, zeroes: bool) {
        let PlaceKind::Field(whole, field) = &member.kind else { return };
        let declaration = self.lowering.field_node(*field);
        match declaration.and_then(|node| self.model.declared(node).initializer) {
            Some(value) => {
                let outer = self.this.replace((**whole).clone().address());
                self.initialize_member(member, value);
                self.this = outer;
            }
            None if self.lowering.program[field.record].is_union && (field.index > 0 || !zeroes) => {}
            None => self.default_initialize(member, zeroes),
        }
    }

    pub fn member_initializers(&mut self, object: &Place, constructor: NodeId) {
        let model = self.model;
        let Type::Record(record) = object.ty else { return };
        let mut written = Vec::new();
        for node in model.children_of_kind(constructor, NodeKind::MemberInitializer) {
            let ty = self.lowering.type_of(node);
            let part = match model[node].referenced {
                Some(field) => self.field_in(object, field),
                None => self.lowering.part_of(object, &ty),
            };
            match (part, model[node].children.first()) {
                (Some(part), Some(&value)) if part == *object => return self.initialize(object, value),
                (Some(part), Some(&value)) => written.push((part, value)),
                _ => drop(self.attempt(constructor, |_| Err::<(), _>("a base class whose layout is unknown"))),
            }
        }
        for field in self.lowering.field_ids(record) {
            let member = self.lowering.field_of(object.clone(), field);
            let is_inside = |part: &Place| {
                Node::Place(part).any(&mut |node| matches!(node, Node::Place(outer) if *outer == member))
            };
            if !written.iter().any(|(part, _)| *part == member) {
                self.default_member(&member, false);
            }
            for (part, value) in written.iter().filter(|(part, _)| is_inside(part)) {
                self.at(*value, |body| body.scoped(|body| body.initialize_member(part, *value)));
            }
        }
    }
}
