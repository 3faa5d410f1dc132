//! What probes need to know of types.

use hotloop_source::{ArrayLength, Declaration, Model, NodeId, NodeKind, TypeId, TypeKind};

/// The library's classes whose elements lie inside the object, or may.
const HOLDERS: [&str; 7] = ["array", "pair", "complex", "tuple", "optional", "basic_string", "bitset"];
/// Those that only refer to what something else owns, beside the iterators.
const VIEWS: [&str; 3] = ["span", "basic_string_view", "reference_wrapper"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Number,
    Pointer,
    Array,
    /// One of the user's.
    Record,
    Holder,
    View,
    /// Any other class of the library: a vector, a smart pointer, a stream.
    Owner,
    Other,
}

/// Numbers that lie side by side in a record.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub name: String,
    pub offset: u64,
    pub size: u64,
    pub count: u64,
    /// As `HOTLOOP_NUMBERS` has it.
    pub kind: u8,
}

pub trait Shapes {
    fn facts(&self, node: NodeId) -> Option<&Declaration>;
    /// Of what a reference refers to.
    fn value_type(&self, node: NodeId) -> Option<TypeId>;
    fn is_reference(&self, node: NodeId) -> bool;
    fn shape(&self, node: NodeId) -> Shape;
    fn is_float(&self, node: NodeId) -> bool;
    /// The name and the first type argument of the library's class that the node has for its type.
    fn library_class(&self, node: NodeId) -> Option<(&str, Option<TypeId>)>;
    /// Copying it copies its bytes and nothing else.
    fn is_plain(&self, ty: TypeId) -> bool;
    /// One of its fields, or of theirs, is an array or leads to one.
    fn holds_arrays(&self, ty: TypeId) -> bool;
    fn members(&self, ty: TypeId) -> Vec<Member>;
}

impl Shapes for Model {
    fn facts(&self, node: NodeId) -> Option<&Declaration> {
        self[node].declaration.as_deref()
    }

    fn value_type(&self, node: NodeId) -> Option<TypeId> {
        self[node].ty.map(|ty| if let TypeKind::Reference(target) = self[ty].kind { target } else { ty })
    }

    fn is_reference(&self, node: NodeId) -> bool {
        self[node].ty.is_some_and(|ty| matches!(self[ty].kind, TypeKind::Reference(_)))
    }

    fn shape(&self, node: NodeId) -> Shape {
        match self.value_type(node).map_or(Shape::Other, |ty| shape_of(self, ty)) {
            Shape::Array if is_array_parameter(self, node) => Shape::Pointer,
            shape => shape,
        }
    }

    fn is_float(&self, node: NodeId) -> bool {
        self.value_type(node).is_some_and(|ty| number_kind(self, ty) == Some(FLOAT))
    }

    fn library_class(&self, node: NodeId) -> Option<(&str, Option<TypeId>)> {
        let TypeKind::Record { declaration, arguments } = &self[self.value_type(node)?].kind else { return None };
        is_library(self, *declaration).then(|| (self[*declaration].name.as_str(), arguments.first().copied()))
    }

    fn is_plain(&self, ty: TypeId) -> bool {
        match (&self[ty].kind, shape_of(self, ty)) {
            (_, Shape::Number | Shape::Pointer) => true,
            (&TypeKind::Array(element, _), _) => self.is_plain(element),
            (TypeKind::Record { declaration, arguments }, Shape::Holder) => {
                ["array", "pair", "complex"].contains(&self[*declaration].name.as_str())
                    && arguments.iter().all(|&argument| self.is_plain(argument))
            }
            (_, Shape::Record) => parts(self, ty).all(|part| self[part].ty.is_some_and(|ty| self.is_plain(ty))),
            // A complex number or a vector of C.
            (TypeKind::Other, _) => self[ty].size.is_some(),
            _ => false,
        }
    }

    fn holds_arrays(&self, ty: TypeId) -> bool {
        parts(self, ty).filter_map(|part| self[part].ty).any(|part| match shape_of(self, part) {
            Shape::Number => false,
            Shape::Record => self.holds_arrays(part),
            _ => true,
        })
    }

    fn members(&self, ty: TypeId) -> Vec<Member> {
        let one = |kind| Member { name: String::new(), offset: 0, size: self[ty].size.unwrap_or(0), count: 1, kind };
        match &self[ty].kind {
            &TypeKind::Array(element, ArrayLength::Constant(length)) => match &self.members(element)[..] {
                [only] if only.name.is_empty() => vec![Member { count: only.count * length, ..only.clone() }],
                _ => Vec::new(),
            },
            TypeKind::Record { declaration, .. } => {
                let fields = self.facts(*declaration).filter(|facts| !facts.is_union).map(|facts| &facts.fields);
                let of_field = |&field: &NodeId| {
                    let offset = self.facts(field).filter(|facts| !facts.is_bit_field)?.bit_offset / 8;
                    Some(self.members(self[field].ty?).into_iter().map(move |inner| Member {
                        name: format!("{}.{}", self[field].name, inner.name).trim_matches('.').into(),
                        offset: offset + inner.offset,
                        ..inner
                    }))
                };
                fields.into_iter().flatten().filter_map(of_field).flatten().collect()
            }
            _ => number_kind(self, ty).map(one).into_iter().collect(),
        }
    }
}

pub const SIGNED: u8 = 1;
pub const UNSIGNED: u8 = 2;
pub const FLOAT: u8 = 3;

fn number_kind(model: &Model, ty: TypeId) -> Option<u8> {
    match model[ty].kind {
        TypeKind::Char { signed: true } | TypeKind::Int { signed: true, .. } => Some(SIGNED),
        TypeKind::Bool | TypeKind::Char { .. } | TypeKind::Int { .. } => Some(UNSIGNED),
        TypeKind::Float | TypeKind::Double | TypeKind::LongDouble => Some(FLOAT),
        _ => None,
    }
}

pub fn shape_of(model: &Model, ty: TypeId) -> Shape {
    match model[ty].kind {
        TypeKind::Pointer(target) if matches!(model[target].kind, TypeKind::Function { .. }) => Shape::Other,
        TypeKind::Pointer(_) => Shape::Pointer,
        TypeKind::Array(..) => Shape::Array,
        TypeKind::Record { declaration, .. } if !is_library(model, declaration) => Shape::Record,
        TypeKind::Record { declaration, .. } => match model[declaration].name.as_str() {
            name if HOLDERS.contains(&name) => Shape::Holder,
            name if VIEWS.contains(&name) || name.contains("iterator") => Shape::View,
            _ => Shape::Owner,
        },
        _ => number_kind(model, ty).map_or(Shape::Other, |_| Shape::Number),
    }
}

/// The structs of C's headers have public fields like the user's own.
fn is_library(model: &Model, class: NodeId) -> bool {
    model.facts(class).is_some_and(|facts| facts.is_system && !facts.qualifier.is_empty())
}

/// A record's fields and bases.
fn parts(model: &Model, ty: TypeId) -> impl Iterator<Item = NodeId> {
    let class = if let TypeKind::Record { declaration, .. } = model[ty].kind { Some(declaration) } else { None };
    class.into_iter().flat_map(move |class| {
        let bases = model[class].children.iter().filter(|&&child| model[child].kind == NodeKind::Base);
        bases.chain(model.facts(class).into_iter().flat_map(|facts| &facts.fields)).copied()
    })
}

/// It is a pointer, though its type is shown as it was written.
fn is_array_parameter(model: &Model, node: NodeId) -> bool {
    let named = &model[model.peel(node)];
    let declaration = if named.kind == NodeKind::Name { named.referenced.unwrap_or(node) } else { node };
    model[declaration].kind == NodeKind::Parameter && !model.is_reference(declaration)
}
