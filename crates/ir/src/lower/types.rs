//! Types, and the layout of records.

use std::sync::Arc;

use hotloop_source::{ArrayLength, Language, NodeId, NodeKind, Role, TypeId, TypeKind};

use super::{Lowering, Tree};
use crate::*;

pub(super) struct RecordSource {
    pub node: NodeId,
    /// How many of its fields are base classes.
    pub bases: usize,
}

impl<'m> Lowering<'m> {
    pub fn type_of(&mut self, node: NodeId) -> Type {
        self.model[node].ty.map_or(Type::Void, |ty| self.ty(ty))
    }

    /// The type of a node's value, in which an array or a function has become a pointer.
    pub fn value_type(&mut self, node: NodeId) -> Type {
        match (self.model.type_kind(node), self.type_of(node)) {
            (TypeKind::Array(..), Type::Array(array)) => array.element.clone().pointer_to(),
            (TypeKind::Function { .. }, ty) => ty.pointer_to(),
            (_, ty) => ty,
        }
    }

    pub fn disguise(&self, id: TypeId) -> Option<Disguise> {
        let source = &self.model[self.model[id].unqualified];

        match source.kind {
            _ if source.is_enum => Some(Disguise::Enumeration),
            TypeKind::Pointer(inner) | TypeKind::Reference(inner) | TypeKind::Array(inner, _) => self.disguise(inner),
            TypeKind::Record { declaration, ref arguments } => match self.model[declaration].name.as_str() {
                "__normal_iterator" => Some(Disguise::Iterator),
                "vector" | "array" => self.disguise(*arguments.first()?),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn ty(&mut self, id: TypeId) -> Type {
        let id = self.model[id].unqualified;
        let source = &self.model[id];
        let int = |rank, signed| Type::Int(IntType { rank, signed });
        match source.kind {
            TypeKind::Void => Type::Void,
            TypeKind::Bool => Type::Bool,
            TypeKind::Char { signed } => int(Rank::PlainChar, signed),
            TypeKind::Int { signed, is_long_long: true } => int(Rank::LongLong, signed),
            TypeKind::Int { signed, .. } => match source.size {
                Some(1) => int(Rank::Char, signed),
                Some(2) => int(Rank::Short, signed),
                Some(8) => int(Rank::Long, signed),
                Some(16) => int(Rank::Int128, signed),
                _ => int(Rank::Int, signed),
            },
            TypeKind::Float => Type::FLOAT,
            TypeKind::Double => Type::DOUBLE,
            TypeKind::LongDouble => Type::Float(FloatType::LongDouble),
            TypeKind::NullPointer => Type::Void.pointer_to(),
            TypeKind::Pointer(target) | TypeKind::Reference(target) => self.ty(target).pointer_to(),
            TypeKind::Array(element, length) => {
                let length = match length {
                    ArrayLength::Constant(length) => Some(Expr::int(length.into(), Type::LONG)),
                    ArrayLength::Variable => self.lengths.get(&id).cloned(),
                    ArrayLength::Unspecified => None,
                };
                Type::Array(Arc::new(ArrayType { element: self.ty(element), length, is_class: false }))
            }
            TypeKind::Record { declaration, ref arguments } => {
                if let Some(known) = self.types.get(&id) {
                    return known.clone();
                }
                let ty = self.class_type(id, declaration, arguments).unwrap_or_else(|| self.opaque(id));
                self.types.insert(id, ty.clone());
                ty
            }
            TypeKind::Function { .. } | TypeKind::Atomic | TypeKind::Other => self.opaque(id),
        }
    }

    fn opaque(&mut self, id: TypeId) -> Type {
        let source = &self.model[id];
        let mut spelling = source.spelling.clone();
        // Each instantiation of a template has closures of its own, which are all spelt alike.
        if self.opaque_sources.get(&spelling).is_some_and(|&other| other != id) && spelling.contains("(lambda") {
            spelling = format!("{spelling} {}", id.0);
        }
        self.opaque_sources.entry(spelling.clone()).or_insert(id);
        Type::Opaque(Arc::new(OpaqueType { spelling, size: source.size }))
    }

    /// The name of a class of the standard library.
    pub fn standard_name(&self, class: NodeId) -> Option<&'m str> {
        let declared = self.model.declared(class);
        let is_standard = declared.qualifier.starts_with("std::") || declared.qualifier.starts_with("__gnu_cxx::");
        (declared.is_system && is_standard).then_some(self.model[class].name.as_str())
    }

    fn class_type(&mut self, id: TypeId, class: NodeId, arguments: &[TypeId]) -> Option<Type> {
        let (source, declared) = (&self.model[id], self.model.declared(class));
        let first = arguments.first().copied();
        match self.standard_name(class) {
            Some("vector") if source.size.is_none_or(|size| size == 24) => Some(self.ty(first?))
                .filter(|element| *element != Type::Bool)
                .map(|element| Type::Vector(element.into())),
            Some("array") => {
                let digits =
                    source.spelling.rsplit(", ").next()?.trim_end_matches(|letter: char| !letter.is_ascii_digit());
                let length = Some(Expr::int(digits.parse().ok().filter(|&length| length > 0)?, Type::LONG));
                Some(Type::Array(Arc::new(ArrayType { element: self.ty(first?), length, is_class: true })))
            }
            Some("__normal_iterator") => Some(self.ty(first?)).filter(Type::is_pointer),
            Some("span") if source.size == Some(16) => {
                let data = self.ty(first?).pointer_to();
                Some(self.accessor_record(id, class, &[("data()", data), ("size()", Type::SIZE)]))
            }
            Some("unique_ptr") if self.model[*arguments.get(1)?].spelling.starts_with("std::default_delete") => {
                let target = match self.model[first?].kind {
                    TypeKind::Array(element, _) => element,
                    _ => first?,
                };
                let pointer = self.ty(target).pointer_to();
                Some(self.accessor_record(id, class, &[("get()", pointer)]))
            }
            Some("pair") if source.size.is_some() => Some(Type::Record(self.record(class))),
            Some(_) => None,
            None if declared.is_system && (!declared.qualifier.is_empty() || !arguments.is_empty()) => None,
            None if source.spelling.contains("(lambda") && self.model[class].name.is_empty() => None,
            None => Some(Type::Record(self.record(class))),
        }
    }

    fn add_record(&mut self, shape: String, node: NodeId, record: Record) -> RecordId {
        let id = RecordId(self.program.records.len() as u32);
        self.program.records.push(record);
        self.record_sources.push(RecordSource { node, bases: 0 });
        self.records_by_shape.insert(shape, id);
        id
    }

    /// A class of the library as a record whose fields are the calls that read them.
    fn accessor_record(&mut self, id: TypeId, class: NodeId, parts: &[(&str, Type)]) -> Type {
        let spelling = self.model[id].spelling.clone();
        if let Some(&known) = self.records_by_shape.get(&spelling) {
            return Type::Record(known);
        }
        let fields = (0..).zip(parts).map(|(index, (name, ty))| plain_field(name, ty.clone(), 8 * index)).collect();
        let (size, is_trivial) = (8 * parts.len() as u64, self.model[class].name == "span");
        let record = Record { spelling: Some(spelling.clone()), fields, size, is_union: false, is_trivial, span: None };
        Type::Record(self.add_record(spelling, class, record))
    }

    fn class_spelling(&self, class: NodeId) -> &'m str {
        self.model[class].ty.map_or("", |ty| &self.model[ty].spelling)
    }

    fn record(&mut self, declared_as: NodeId) -> RecordId {
        if let Some(&known) = self.records.get(&declared_as) {
            return known;
        }
        let model = self.model;
        let untagged = |class| self.class_spelling(class).trim_start_matches("struct ").trim_start_matches("union ");
        let size_of = |class: NodeId| model[class].ty.and_then(|ty| model[ty].size);
        let namesakes = self.survey.complete.get(model[declared_as].name.as_str()).into_iter().flatten();
        let completes = |&other: &NodeId| untagged(other) == untagged(declared_as);
        let class = if size_of(declared_as).is_some() { None } else { namesakes.copied().find(completes) };
        let class = class.unwrap_or(declared_as);
        let declared = model.declared(class);
        let field_shape = |&field: &NodeId| {
            let ty = model[field]
                .ty
                .filter(|&ty| !model[ty].spelling.contains("(unnamed") && !model[ty].spelling.contains("(anonymous"));
            format!("{} {};", ty.map_or("", |ty| &model[ty].spelling).replace("struct ", ""), model[field].name)
        };
        // Classes that are local to a function are distinct even when they look alike.
        let is_local = declared.owner.is_some_and(|owner| model[owner].kind == NodeKind::Function);
        let name = if untagged(class).contains('(') { "" } else { untagged(class) };
        let place = (is_local || name.is_empty()).then_some(model[class].span);
        let shape = format!("{name} {place:?} {}", declared.fields.iter().map(field_shape).collect::<String>());
        if let Some(&known) = self.records_by_shape.get(&shape) {
            self.records.insert(declared_as, known);
            return known;
        }
        let record = Record {
            spelling: self.record_spelling(class),
            fields: Vec::new(),
            size: size_of(class).unwrap_or_default(),
            is_union: declared.is_union,
            is_trivial: true,
            span: self.written_class(class).and_then(|written| model[written].span),
        };
        let id = self.add_record(shape, class, record);
        self.records.insert(declared_as, id);
        let mut fields = self.base_fields(class);
        self.record_sources[id.0 as usize].bases = fields.len();
        let mut run_start = None;
        for &node in &declared.fields {
            let (field, source) = (model.declared(node), model[node].ty.map(|ty| &model[ty]));
            let offset = field.bit_offset / 8;
            run_start = field.is_bit_field.then(|| run_start.unwrap_or(offset));
            let is_anonymous = model[node].name.contains('(');
            fields.push(Field {
                is_bit_field: field.is_bit_field,
                is_public: field.is_public,
                is_reference: matches!(model.type_kind(node), TypeKind::Reference(_)),
                is_restrict: source.is_some_and(|ty| ty.is_restrict),
                disguise: model[node].ty.and_then(|ty| self.disguise(ty)),
                ..plain_field(
                    if is_anonymous { "" } else { &model[node].name },
                    self.type_of(node),
                    run_start.unwrap_or(offset),
                )
            });
        }
        let runs_code = |member: NodeId| {
            let member = model.declared(member);
            let is_special = matches!(member.role, Role::CopyConstructor | Role::CopyAssignment | Role::Destructor);
            member.is_virtual || (is_special && !member.is_defaulted)
        };
        let is_trivial = !self.members(class).any(runs_code) && fields.iter().all(|field| self.is_trivial(&field.ty));
        let record = &mut self.program.records[id.0 as usize];
        (record.fields, record.is_trivial) = (fields, is_trivial);
        id
    }

    fn record_spelling(&self, class: NodeId) -> Option<String> {
        let spelling = self.class_spelling(class);
        let is_c = matches!(self.model.units()[self.model[class].unit as usize].language, Language::C(_));
        let spelling = if is_c { spelling.into() } else { spelling.replace("(anonymous namespace)::", "") };
        (!spelling.contains("(unnamed") && !spelling.contains("(anonymous") && !spelling.contains("(lambda"))
            .then_some(spelling)
    }

    /// The definition that the user wrote for a class: for an instantiation, the template.
    fn written_class(&self, class: NodeId) -> Option<NodeId> {
        let mut patterns = std::iter::successors(Some(class), |&made| self.model.declared(made).pattern);
        patterns.find(|&node| self.model[node].parent.is_some() || !self.model[node].children.is_empty())
    }

    /// What a class declares, as written.
    pub fn members(&self, class: NodeId) -> impl Iterator<Item = NodeId> + use<'m> {
        let model = self.model;
        self.written_class(class).into_iter().flat_map(move |written| model[written].children.iter().copied())
    }

    /// libclang gives no offsets for base classes, so they are placed as the ABI does: the first with a table of methods
    /// leads, and the rest follow in order. One whose place is in doubt is opaque.
    fn base_fields(&mut self, class: NodeId) -> Vec<Field> {
        let model = self.model;
        let bases: Vec<NodeId> = self.members(class).filter(|&member| model[member].kind == NodeKind::Base).collect();
        let resolved: Vec<Option<NodeId>> = bases.iter().map(|&base| self.base_class(class, base)).collect();
        let leader = resolved.iter().position(|base| base.is_some_and(|base| self.is_polymorphic(base)));
        let opaque = Type::Opaque(Arc::new(OpaqueType { spelling: "a base class".into(), size: None }));
        let mut fields = vec![plain_field("", opaque, 0); bases.len()];
        // The next base may start in the padding at the end of the last.
        let mut ends = [if self.is_polymorphic(class) && leader.is_none() { 8u64 } else { 0 }; 2];
        for at in leader.into_iter().chain((0..bases.len()).filter(|&at| Some(at) != leader)) {
            let declared = model.declared(bases[at]);
            let Some((base, id)) = resolved[at].and_then(|base| Some((base, model[base].ty?))) else {
                if declared.is_virtual { continue } else { break }
            };
            let (ty, size) = (self.ty(id), model[id].size.unwrap_or_default());
            let [least, offset] = ends.map(|end| end.next_multiple_of(model[id].alignment.unwrap_or(1).max(1)));
            let is_empty = size == 1 && matches!(ty, Type::Record(_)) && self.data_end(&ty) == 0;
            if !is_empty {
                ends = [least + self.data_end(&ty).max(8 * u64::from(self.is_polymorphic(base))), offset + size];
            }
            if is_empty || least == offset {
                fields[at] = Field { is_public: declared.is_public, ..plain_field("", ty, offset) };
            }
        }
        fields
    }

    /// The bytes at the start of a base class that surely no other part of an object shares.
    fn data_end(&self, base: &Type) -> u64 {
        let Type::Record(record) = base else { return 0 };
        let end = |field: &Field| match self.data_end(&field.ty) {
            0 if field.name.is_empty() => 0,
            length if field.name.is_empty() => field.offset + length,
            _ if field.is_bit_field => field.offset + 1,
            _ => field.offset + self.program.size_of(&field.ty).unwrap_or(1),
        };
        self.program[*record].fields.iter().map(end).max().unwrap_or(0)
    }

    /// libclang hides the bases of an instantiation: one that depends on the template shows only in conversions.
    fn base_class(&self, class: NodeId, base: NodeId) -> Option<NodeId> {
        let model = self.model;
        if model.declared(base).is_virtual {
            return None;
        }
        model.class_of(base).or_else(|| {
            let name = model[model[base].ty?].spelling.split('<').next()?.rsplit("::").next()?;
            let mut seen =
                self.survey.ancestors.get(&class)?.iter().filter(|&&seen| seen != class && model[seen].name == name);
            let first = *seen.next()?;
            seen.all(|&other| other == first).then_some(first)
        })
    }

    pub fn is_polymorphic(&self, class: NodeId) -> bool {
        self.members(class).any(|member| {
            let is_base = self.model[member].kind == NodeKind::Base;
            self.model.declared(member).is_virtual
                || (is_base && self.model.class_of(member).is_some_and(|base| self.is_polymorphic(base)))
        })
    }

    /// The field that `node` declares.
    pub fn field(&mut self, node: NodeId) -> Option<FieldId> {
        let owner = self.model.declared(node).owner?;
        let Type::Record(record) = self.type_of(owner) else { return None };
        let position = self.model.declared(owner).fields.iter().position(|&field| field == node)?;
        let index = self.record_sources[record.0 as usize].bases + position;
        (index < self.program[record].fields.len()).then_some(FieldId { record, index: index as u32 })
    }

    /// The declaration of a field that is no base class.
    pub fn field_node(&self, field: FieldId) -> Option<NodeId> {
        let source = &self.record_sources[field.record.0 as usize];
        self.model.declared(source.node).fields.get((field.index as usize).checked_sub(source.bases)?).copied()
    }

    pub fn field_ids(&self, record: RecordId) -> impl DoubleEndedIterator<Item = FieldId> + use<> {
        (0..self.program[record].fields.len() as u32).map(move |index| FieldId { record, index })
    }

    pub fn field_of(&self, whole: Place, field: FieldId) -> Place {
        whole.field(field, self.program[field].ty.clone())
    }

    /// `whole` itself, or the base class or anonymous member in it, that has the type `wanted`.
    pub fn part_of(&self, whole: &Place, wanted: &Type) -> Option<Place> {
        if whole.ty == *wanted {
            return Some(whole.clone());
        }
        let Type::Record(record) = whole.ty else { return None };
        let unnamed = self.field_ids(record).filter(|&field| self.program[field].name.is_empty());
        let mut found = unnamed.filter_map(|field| self.part_of(&self.field_of(whole.clone(), field), wanted));
        found.next().filter(|_| found.next().is_none())
    }
}

fn plain_field(name: &str, ty: Type, offset: u64) -> Field {
    Field {
        name: name.into(),
        ty,
        offset,
        is_bit_field: false,
        is_public: true,
        is_reference: false,
        is_restrict: false,
        disguise: None,
    }
}
