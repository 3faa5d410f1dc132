//! The life of an object: its construction, copies and destruction, with `new` and `delete`.

use hotloop_source::lex::code_tokens;
use hotloop_source::{NodeId, NodeKind, Role, TypeKind};

use super::arithmetic::{convert, load, zero};
use super::body::{Body, Operand, external};
use super::classes::Family;
use super::unseen::Exposure;
use super::{Lowered, Tree};
use crate::*;

#[derive(Clone, Copy)]
pub(super) struct Copying {
    /// The target is being constructed.
    pub is_new: bool,
    /// The source may be changed.
    pub moves: bool,
}

impl Body<'_, '_> {
    pub fn at_scope_end(&mut self, work: impl FnOnce(&mut Self)) {
        let statements = self.nested(work);
        if let (false, Some(scope)) = (statements.is_empty(), self.scopes.last_mut()) {
            scope.push(statements);
        }
    }

    pub fn construct(&mut self, target: &Place, id: NodeId) -> Lowered<()> {
        let model = self.model;
        let arguments = &model[id].children[..];
        let Some(constructor) = model[id].referenced else {
            let &[copied] = arguments else { return Err("an unusual constructor") };
            self.initialize(target, copied);
            return Ok(());
        };
        let declared = model.declared(constructor);
        let is_library = declared.is_system || declared.is_defaulted;
        match (declared.role, arguments) {
            (Role::CopyConstructor, &[source, ..]) if is_library => {
                let copying = Copying { is_new: true, moves: self.changes_argument(constructor, 0) };
                if target.ty.is_scalar() {
                    let value = self.value(source);
                    self.assign(target.clone(), value);
                } else {
                    let source = self.place(source);
                    self.copy(target, &source, copying);
                }
            }
            (_, []) if is_library => {
                let last = model[id].span.and_then(|span| model.files().text(span).last());
                self.default_initialize(target, model[id].in_macro || matches!(last, None | Some(b')' | b'}')));
            }
            _ if declared.is_system => self.construct_library(target, id, constructor)?,
            _ => self.call_constructor(target, constructor, arguments),
        }
        Ok(())
    }

    /// Braces within a list, for which Clang's tree shows no constructor: the one that takes so many numbers.
    pub fn construct_from(&mut self, target: &Place, arguments: &[NodeId]) -> Lowered<()> {
        let model = self.model;
        let is_number =
            |node: NodeId| matches!(model.type_kind(node), TypeKind::Int { .. } | TypeKind::Float | TypeKind::Double);
        let takes_them = |node: NodeId| {
            let parameters: Vec<NodeId> = model.children_of_kind(node, NodeKind::Parameter).collect();
            let needed =
                parameters.iter().filter(|&&parameter| model.declared(parameter).initializer.is_none()).count();
            let role = model.declared(node).role;
            role.is_constructor()
                && role != Role::CopyConstructor
                && (needed..=parameters.len()).contains(&arguments.len())
        };
        let Type::Record(record) = target.ty else { return self.construct_library_from(target, arguments) };
        let members: Vec<NodeId> = self.lowering.members(self.lowering.record_node(record)).collect();
        let takes_list =
            |&member: &NodeId| model[member].ty.is_some_and(|ty| model[ty].spelling.contains("initializer_list"));
        let is_clear =
            members.iter().filter(|&&member| takes_them(member)).count() == 1 && !members.iter().any(takes_list);
        let (constructor, _) = self
            .lowering
            .method(record, takes_them)
            .filter(|_| is_clear)
            .ok_or("a constructor that Clang does not show")?;
        let mut all = arguments.iter().copied().chain(model.children_of_kind(constructor, NodeKind::Parameter));
        all.all(is_number)
            .then(|| self.call_constructor(target, constructor, arguments))
            .ok_or("a constructor that Clang does not show")
    }

    /// Whether a function's parameter is a reference to something that is not `const`.
    pub fn changes_argument(&self, function: NodeId, position: usize) -> bool {
        let TypeKind::Function { parameters, .. } = self.model.type_kind(function) else { return true };
        parameters.get(position).is_none_or(
            |&ty| matches!(self.model[ty].kind, TypeKind::Reference(target) if !self.model[target].is_const),
        )
    }

    pub fn value_initialize(&mut self, target: &Place) {
        self.default_initialize(target, true);
    }

    pub fn default_initialize(&mut self, target: &Place, zeroes: bool) {
        let model = self.model;
        match &target.ty {
            Type::Void => {}
            Type::Array(_) => self.each_element(target, 0, |body, element| body.default_initialize(element, zeroes)),
            Type::Record(record) if self.lowering.has_own_default(*record) => {
                match self.lowering.method(*record, |node| model.declared(node).role == Role::DefaultConstructor) {
                    Some((constructor, _)) => self.call_constructor(target, constructor, &[]),
                    None if self.construct_from_pattern(target, *record) => {}
                    None => self.lifetime_call("a constructor", &[(target, ArgumentUse::Writes(Reach::Object))]),
                }
            }
            Type::Record(record) => {
                let zeroes = zeroes || self.lowering.library_class(&target.ty).is_some();
                for field in self.lowering.field_ids(*record) {
                    let member = self.lowering.field_of(target.clone(), field);
                    self.default_member(&member, zeroes);
                }
            }
            Type::Vector(_) => {
                let callee =
                    external("std::vector::vector", Effects::Arguments(vec![ArgumentUse::Writes(Reach::Object)]));
                self.emit(StmtKind::Call(Call { result: None, callee, args: vec![target.clone().address()] }));
            }
            Type::Opaque(_) if self.lowering.closure_class(&target.ty).is_some() => {}
            Type::Opaque(_) => self.lifetime_call("a constructor", &[(target, ArgumentUse::Writes(Reach::Object))]),
            scalar if zeroes => self.emit(StmtKind::Assign(target.clone(), zero(scalar))),
            _ => {}
        }
    }

    /// An instantiation that only the compiler's own code calls is not in the tree. Returns whether its template
    /// shows all that it does, as `Vec() : x(0), y(0) {}` does.
    fn construct_from_pattern(&mut self, target: &Place, record: RecordId) -> bool {
        let model = self.model;
        let mut members = self.lowering.members(self.lowering.record_node(record));
        let Some(constructor) = members.find(|&member| model.declared(member).role == Role::DefaultConstructor) else {
            return false;
        };
        let Some((&body, parts)) = model[constructor].children.split_last() else { return false };
        let number = |&part: &NodeId| {
            let name = &model[model[part].referenced.filter(|_| model[part].kind == NodeKind::MemberInitializer)?].name;
            let mut leaves = model.descendants(part).skip(1).filter(|&node| {
                !matches!(model[node].kind, NodeKind::OtherExpression | NodeKind::InitList | NodeKind::Implicit)
            });
            let literal = leaves.next();
            let is_plain =
                leaves.next().is_none() && literal.is_none_or(|literal| model[literal].kind == NodeKind::Literal);
            let field = self.lowering.field_ids(record).find(|&field| self.lowering.program[field].name == *name)?;
            (is_plain && self.lowering.program[field].ty.is_scalar()).then_some((field, literal))
        };
        let numbers: Option<Vec<_>> = parts.iter().map(number).collect();
        let is_empty = model[body].kind == NodeKind::Compound && model[body].children.is_empty();
        let Some(numbers) =
            numbers.filter(|numbers| is_empty && numbers.len() == self.lowering.program[record].fields.len())
        else {
            return false;
        };
        for (field, literal) in numbers {
            let member = self.lowering.field_of(target.clone(), field);
            let value = literal.map_or(zero(&member.ty), |literal| self.value(literal));
            self.assign(member, value);
        }
        true
    }

    pub fn copy(&mut self, target: &Place, source: &Place, copying: Copying) {
        let role = if copying.is_new { Role::CopyConstructor } else { Role::CopyAssignment };
        match &target.ty {
            _ if self.lowering.closure_class(&target.ty).is_some() => {}
            Type::Array(array) if !array.is_class || !self.lowering.is_trivial(&target.ty) => {
                self.each_element(target, 0, |body, element| {
                    if let PlaceKind::Index(_, index) = &element.kind {
                        body.copy(element, &source.clone().index(index.clone()), copying);
                    }
                });
            }
            ty if self.lowering.is_trivial(ty) => self.assign(target.clone(), load(source.clone())),
            ty if self.lowering.library_class(ty) == Some("unique_ptr") => self.move_owner(target, source, copying),
            Type::Record(record) if !self.lowering.has_own(*record, role) => {
                for field in self.lowering.field_ids(*record) {
                    let [target, source] = [target, source].map(|whole| self.lowering.field_of(whole.clone(), field));
                    self.copy(&target, &source, copying);
                }
            }
            ty => {
                let name = match (ty, copying.is_new) {
                    (Type::Vector(_), true) => "std::vector::vector",
                    (Type::Vector(_), false) => "std::vector::operator=",
                    _ => "a copy",
                };
                let written = if copying.is_new {
                    ArgumentUse::Writes(Reach::Object)
                } else {
                    ArgumentUse::Updates(Reach::Object)
                };
                let read =
                    if copying.moves { ArgumentUse::Updates(Reach::Object) } else { ArgumentUse::Reads(Reach::Object) };
                self.lifetime_call(name, &[(target, written), (source, read)]);
            }
        }
    }

    pub fn destroy(&mut self, object: &Place) {
        let model = self.model;
        match &object.ty {
            ty if self.lowering.is_trivial(ty) => {}
            Type::Array(_) => self.each_element(object, 0, Self::destroy),
            ty if self.lowering.library_class(ty) == Some("unique_ptr") => self.release_owned(object),
            Type::Record(record) if !self.lowering.has_own(*record, Role::Destructor) => self.destroy_fields(object),
            Type::Record(record) => {
                match self.lowering.method(*record, |node| model.declared(node).role == Role::Destructor) {
                    Some((_, destructor)) => {
                        let args = vec![object.clone().address()];
                        self.emit(StmtKind::Call(Call { result: None, callee: Callee::Function(destructor), args }));
                    }
                    None => self.lifetime_call("a destructor", &[(object, ArgumentUse::Updates(Reach::Object))]),
                }
            }
            ty if self.destroys_quietly(ty) => {}
            _ => self.lifetime_call("a destructor", &[(object, ArgumentUse::Updates(Reach::Object))]),
        }
    }

    /// Whether destroying a value only gives back its memory.
    fn destroys_quietly(&mut self, ty: &Type) -> bool {
        let is_quiet = |body: &mut Self, ty: &Type| match ty {
            Type::Record(record) => !body.lowering.has_own(*record, Role::Destructor),
            Type::Opaque(opaque) => {
                matches!(body.lowering.family(ty), Some(Family::Owner | Family::Value))
                    || body.lowering.is_trivial(ty)
                    || ["iterator", "initializer_list", "_Bit_"].iter().any(|part| opaque.spelling.contains(part))
            }
            _ => true,
        };
        self.lowering.reachable_types(ty).iter().all(|part| is_quiet(self, part))
    }

    pub fn destroy_fields(&mut self, object: &Place) {
        let Type::Record(record) = object.ty else { return };
        for field in self.lowering.field_ids(record).rev() {
            let member = self.lowering.field_of(object.clone(), field);
            self.destroy(&member);
        }
    }

    /// A constructor, copy or destructor whose body is not shown.
    fn lifetime_call(&mut self, name: &str, objects: &[(&Place, ArgumentUse)]) {
        let (args, uses): (Vec<Expr>, Vec<ArgumentUse>) =
            objects.iter().map(|(object, used)| ((*object).clone().address(), *used)).unzip();
        let Some((first, _)) = objects.first() else { return };
        self.lowering.expose(&first.ty, Exposure::Lifetime);
        let effects = match self.lowering.family(&first.ty) {
            Some(Family::Stream) => Effects::Ordered(uses),
            _ if self.lowering.is_self_contained(&first.ty) => Effects::Arguments(uses),
            _ => Effects::Unknown,
        };
        self.emit(StmtKind::Call(Call { result: None, callee: external(name, effects), args }));
    }

    pub fn emit_allocation(&mut self, name: &str, result: &Place, factors: Vec<Expr>) {
        let args = factors.into_iter().map(|factor| convert(factor, &Type::SIZE)).collect();
        self.emit(StmtKind::Call(Call {
            result: Some(result.clone()),
            callee: external(name, Effects::Allocates),
            args,
        }));
    }

    /// Whether the user has written an allocation function of that name.
    fn is_replaced(&self, operator: &str) -> bool {
        self.lowering.program.functions.iter().any(|function| function.name.starts_with(operator))
    }

    pub fn allocate(&mut self, id: NodeId) -> Lowered<Expr> {
        const UNUSUAL: &str = "an unusual `new`";
        let model = self.model;
        let span =
            model[id].span.filter(|_| !model[id].in_macro && !self.is_replaced("operator new")).ok_or(UNUSUAL)?;
        let bytes = model.files()[span.file].bytes();
        let tokens: Vec<_> =
            code_tokens(bytes, span.start as usize).take_while(|token| token.range.start < span.end as usize).collect();
        let after_new = tokens.iter().skip_while(|token| token.text != b"new").nth(1);
        after_new.filter(|token| token.text != b"(").ok_or("a placement `new`")?;
        // The tree shows the sizes, the arguments of the type and the initialiser alike: the token before each tells.
        let follows = |node: NodeId, texts: &[&[u8]]| {
            let start = model[node].span.map_or(0, |span| span.start as usize);
            tokens.iter().rev().find(|token| token.range.end <= start).is_some_and(|token| texts.contains(&token.text))
        };
        let parts = &model[id].children;
        let count = parts.iter().copied().filter(|&part| follows(part, &[b"["])).min_by_key(|&part| model[part].span);
        let value = parts.last().copied().filter(|&last| !follows(last, &[b"[", b"<", b","]));
        let ty = self.lowering.type_of(id);
        let element = ty.element().cloned().ok_or(UNUSUAL)?;
        let size = self.bytes_in(&element).ok_or(UNUSUAL)?;
        let count = count.map(|count| self.value(count));
        let pointer = self.temporary("memory", ty);
        let name = if count.is_some() { "operator new[]" } else { "operator new" };
        self.emit_allocation(name, &pointer, count.iter().cloned().chain([size]).collect());
        let pointer = pointer.load();
        match (count, value.map(|value| (value, model[model.peel(value)].kind))) {
            (_, None) => {}
            (None, Some((value, _))) => self.initialize(&pointer.clone().deref(), value),
            (Some(count), Some((value, kind))) => {
                let is_empty_list = kind == NodeKind::InitList && model[model.peel(value)].children.is_empty();
                (is_empty_list || matches!(kind, NodeKind::Omitted | NodeKind::Construct))
                    .then_some(())
                    .ok_or(UNUSUAL)?;
                let zeroes = tokens.last().is_some_and(|token| token.text != b"]");
                // Like `calloc`'s, new memory that is only cleared needs no statement.
                if !element.is_scalar() {
                    self.repeat(count, |body, index| body.default_initialize(&pointer.clone().at(index), zeroes));
                }
            }
        }
        Ok(pointer)
    }

    pub fn delete(&mut self, pointer: NodeId) -> Lowered<Operand> {
        let pointer = self.value(pointer);
        (!self.is_replaced("operator delete")).then(|| self.release(pointer)).ok_or("the program's own `delete`")?;
        Ok(Operand::nothing())
    }

    /// Destroys what `pointer` leads to, one object or several, and frees it.
    pub fn release(&mut self, pointer: Expr) {
        let element = pointer.ty.element().cloned().unwrap_or(Type::Void);
        let is_polymorphic =
            matches!(element, Type::Record(record) if self.lowering.is_polymorphic(self.lowering.record_node(record)));
        let is_quiet = self.lowering.is_trivial(&element) || (!is_polymorphic && self.destroys_quietly(&element));
        if !is_quiet {
            self.lowering.expose(&element, Exposure::Lifetime);
        }
        let callee = external("operator delete", if is_quiet { Effects::Frees } else { Effects::Unknown });
        self.emit(StmtKind::Call(Call { result: None, callee, args: vec![pointer] }));
    }

    /// A handler can see the thrown value, so it is first handed to unknown code.
    pub fn throw(&mut self, id: NodeId) -> Operand {
        for &value in &self.model[id].children {
            let makes_message = |node: NodeId| {
                let is_library =
                    self.model[node].referenced.is_some_and(|target| self.model.declared(target).is_system);
                matches!(self.model[node].kind, NodeKind::Implicit | NodeKind::Cast | NodeKind::String)
                    || (self.model[node].kind == NodeKind::Construct && is_library)
            };
            if !self.model.descendants(value).all(makes_message) {
                let value = self.place(value).address();
                if self.lowering.survey.has_handlers {
                    self.unknown_call("throw", vec![value], None);
                }
            }
        }
        self.terminate("throw");
        Operand::nothing()
    }

    pub fn terminate(&mut self, name: &str) {
        self.emit(StmtKind::Call(Call { result: None, callee: external(name, Effects::Terminates), args: Vec::new() }));
    }
}
