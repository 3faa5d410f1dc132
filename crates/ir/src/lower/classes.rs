//! What making, copying and destroying a value of each type can do.

use hotloop_source::{NodeId, NodeKind, Role, TypeId, TypeKind};

use super::{Lowering, Tree, libc};
use crate::{FunctionId, RecordId, Type};

/// The standard library's classes, by what their objects can reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    /// Plain bytes that hold no pointer.
    Value,
    /// Owns its elements, and refers to nothing else.
    Owner,
    /// Stands for a file or a device.
    Stream,
}

fn family_named(name: &str) -> Option<Family> {
    const VALUES: &str = "complex bitset duration time_point ratio less greater equal_to hash allocator char_traits \
        steady_clock system_clock strong_ordering weak_ordering partial_ordering _Setw _Setprecision _Setfill \
        _Setbase _Setiosflags";
    const OWNERS: &str = "basic_string vector deque list map set multimap multiset unordered_map unordered_set queue \
        stack priority_queue valarray tuple pair optional seed_seq discrete_distribution \
        piecewise_constant_distribution piecewise_linear_distribution";
    let is_in = |list: &str| list.split_whitespace().any(|known| known == name);
    if is_in(OWNERS) {
        Some(Family::Owner)
    } else if is_in(VALUES) || name.ends_with("_engine") || name.ends_with("_distribution") {
        Some(Family::Value)
    } else {
        (name.ends_with("stream") || matches!(name, "basic_ios" | "ios_base" | "random_device"))
            .then_some(Family::Stream)
    }
}

impl<'m> Lowering<'m> {
    pub fn family_of_class(&self, class: NodeId) -> Option<Family> {
        family_named(self.standard_name(class)?)
    }

    /// The class and template arguments behind an opaque type.
    pub fn opaque_class(&self, ty: &Type) -> Option<(NodeId, &'m [TypeId])> {
        let Type::Opaque(opaque) = ty else { return None };
        match &self.model[*self.opaque_sources.get(&opaque.spelling)?].kind {
            TypeKind::Record { declaration, arguments } => Some((*declaration, arguments)),
            _ => None,
        }
    }

    pub fn family(&self, ty: &Type) -> Option<Family> {
        self.family_of_class(self.opaque_class(ty)?.0)
    }

    pub fn record_node(&self, record: RecordId) -> NodeId {
        self.record_sources[record.0 as usize].node
    }

    /// The name of the standard library's class that `ty` is, for a record or an opaque type.
    pub fn library_class(&self, ty: &Type) -> Option<&'m str> {
        match ty {
            Type::Record(record) => self.standard_name(self.record_node(*record)),
            _ => self.standard_name(self.opaque_class(ty)?.0),
        }
    }

    /// Copying and destroying it run no code.
    pub fn is_trivial(&self, ty: &Type) -> bool {
        match ty {
            Type::Array(array) => self.is_trivial(&array.element),
            Type::Record(record) => self.program[*record].is_trivial,
            Type::Vector(_) => false,
            Type::Opaque(opaque) => match self.opaque_class(ty) {
                Some(_) => self.family(ty) == Some(Family::Value) || self.closure_class(ty).is_some(),
                None => opaque.size.is_some(),
            },
            _ => true,
        }
    }

    /// The types that a value of `ty` is made of, owns or points at.
    pub fn parts(&mut self, ty: &Type) -> Vec<Type> {
        match ty {
            Type::Record(record) => self.program[*record].fields.iter().map(|field| field.ty.clone()).collect(),
            Type::Opaque(_) => {
                let arguments = self.opaque_class(ty).map_or(&[][..], |(_, arguments)| arguments);
                arguments.iter().map(|&argument| self.ty(argument)).collect()
            }
            _ => ty.element().into_iter().cloned().collect(),
        }
    }

    /// `ty` and every type that it leads to.
    pub fn reachable_types(&mut self, ty: &Type) -> Vec<Type> {
        let mut found = vec![ty.clone()];
        let mut next = 0;
        while let Some(ty) = found.get(next).cloned() {
            for part in self.parts(&ty) {
                if !found.contains(&part) {
                    found.push(part);
                }
            }
            next += 1;
        }
        found
    }

    /// Whether it holds no pointer, and the library can make, copy and destroy it without touching anything else.
    pub fn is_self_contained(&mut self, ty: &Type) -> bool {
        self.reachable_types(ty).iter().all(|part| match part {
            Type::Pointer(_) => false,
            Type::Record(record) => self.members(self.record_node(*record)).all(|member| self.is_harmless(member)),
            Type::Opaque(_) => matches!(self.family(part), Some(Family::Value | Family::Owner)),
            _ => true,
        })
    }

    /// Whether it leads to none of the user's classes, whose methods the library might call.
    pub fn is_all_library(&mut self, ty: &Type) -> bool {
        self.reachable_types(ty).iter().all(|part| match part {
            Type::Record(record) => self.model.declared(self.record_node(*record)).is_system,
            Type::Opaque(_) => self.opaque_class(part).is_none_or(|(class, _)| self.model.declared(class).is_system),
            _ => true,
        })
    }

    /// Whether a member, when the library runs it, touches only its object and its arguments.
    fn is_harmless(&self, member: NodeId) -> bool {
        let model = self.model;
        let declared = model.declared(member);
        let is_special = declared.role.is_constructor()
            || declared.role == Role::Destructor
            || model[member].name == "operator="
            || model[member].name.starts_with("operator ");
        if model[member].kind != NodeKind::Field && !is_special {
            return true;
        }
        let member = self.linked(member);
        let is_shown = model[member].kind == NodeKind::Field || declared.is_defaulted || model.body(member).is_some();
        let is_harmless = |id: NodeId| {
            let node = &model[id];
            let target = node.referenced.map(|target| (target, model.declared(target)));
            match node.kind {
                NodeKind::Name | NodeKind::Member => target.is_none_or(|(target, declared)| {
                    model[target].kind != NodeKind::Variable || !declared.is_static || model[target].value.is_some()
                }),
                NodeKind::Call => target.is_some_and(|(_, declared)| {
                    declared.is_system
                        && (libc::math_named(&node.name).is_some() || declared.qualifier.starts_with("std::vector<"))
                }),
                // Only the fields' own classes are checked with this one.
                NodeKind::Construct => model.ancestors(id).all(|outer| !model[outer].kind.is_statement()),
                NodeKind::New | NodeKind::Delete | NodeKind::Throw | NodeKind::Asm | NodeKind::Lambda => false,
                _ => true,
            }
        };
        is_shown && model.descendants(member).all(is_harmless)
    }

    /// Whether the user wrote a method with that role for the record.
    pub fn has_own(&self, record: RecordId, role: Role) -> bool {
        self.members(self.record_node(record)).any(|member| {
            let declared = self.model.declared(member);
            self.model[member].kind == NodeKind::Function && declared.role == role && !declared.is_defaulted
        })
    }

    /// Whether making it from nothing runs a constructor of the user's, which may be a template.
    pub fn has_own_default(&self, record: RecordId) -> bool {
        let is_default = |member| self.model.declared(member).role == Role::DefaultConstructor;
        self.has_own(record, Role::DefaultConstructor)
            || (self.has_own(record, Role::Constructor) && !self.members(self.record_node(record)).any(is_default))
    }

    /// The record's one method that passes `test`, if the sources show its body.
    pub fn method(&mut self, record: RecordId, test: impl Fn(NodeId) -> bool) -> Option<(NodeId, FunctionId)> {
        let class = self.record_node(record);
        let defined = self.survey.methods.get(&class).into_iter().flatten().copied();
        let candidates: Vec<NodeId> = defined.chain(self.members(class)).filter(|&node| test(node)).collect();
        let mut found: Vec<_> = candidates.into_iter().filter_map(|node| Some((node, self.function(node)?))).collect();
        found.sort_by_key(|&(_, function)| function);
        found.dedup_by_key(|(_, function)| *function);
        found.pop().filter(|_| found.is_empty())
    }
}
