//! Which named array an expression belongs to or leads to.
//!
//! Pointers, references and iterators have slots, which follow assignments and calls as the program runs. So a callee's
//! access counts for the caller's array, and two parameters stay apart although they hold one address.

use hotloop_source::{Model, NodeId, NodeKind, TypeKind};

use super::Subject;
use super::calls::CallParts;
use super::prober::Prober;
use super::shapes::{Shape, Shapes};
use super::slots::is_lambda;
use super::tables::{PathId, Step, UNKNOWN};
use crate::target::function_of;

/// The library's functions that give a reference to an element of their first operand.
const ACCESSORS: [&str; 8] = ["operator[]", "operator*", "at", "front", "back", "top", "get", "value"];
/// How the names end of those whose result is none of the program's arrays: stack, `errno`, the tables of `isdigit`.
const OWN_MEMORY: [&str; 3] = ["alloca", "__errno_location", "_loc"];

impl Prober<'_> {
    /// What a carrier's slot must hold once it is set from `value`.
    pub fn carried(&mut self, carrier: NodeId, value: NodeId) -> PathId {
        match self.model.is_reference(carrier) || self.model.shape(carrier) == Shape::Record {
            true => self.referent(value),
            false => self.pointee(value),
        }
    }

    /// What a reference to `value` refers to, which may be a temporary.
    pub fn referent(&mut self, value: NodeId) -> PathId {
        let model = self.model;
        let node = model.peel(value);
        let path = match (model[node].kind, &model[node].children[..]) {
            (NodeKind::Conditional, &[_, then, otherwise]) => {
                Some(self.choice(node, [then, otherwise], Self::referent))
            }
            (NodeKind::Construct, &[source]) if model.shape(source) == Shape::Record => Some(self.referent(source)),
            _ => self.place(node),
        };
        path.unwrap_or_else(|| {
            let is_pointer = matches!(model.shape(node), Shape::Pointer | Shape::View);
            let inner = if is_pointer { self.pointee(node) } else { UNKNOWN };
            self.tables.path(Step::Local(inner))
        })
    }

    /// The origin of the storage that `node` designates. `None` unless it is an lvalue.
    pub fn place(&mut self, node: NodeId) -> Option<PathId> {
        let model = self.model;
        let node = model.peel(node);
        let named = model[node].referenced.map(|named| (named, model[named].kind));
        match (model[node].kind, &model[node].children[..], named) {
            (NodeKind::Name | NodeKind::Member, _, Some((variable, NodeKind::Variable | NodeKind::Parameter))) => {
                Some(self.variable(variable, node))
            }
            (NodeKind::Name, _, Some((binding, NodeKind::Binding))) => {
                Some(self.variable(model[binding].parent?, node))
            }
            (NodeKind::Member, _, Some((field, NodeKind::Field))) => {
                let whole = self.whole(node)?;
                let has_own_name = match model.shape(field) {
                    _ if self.subject == Subject::Values || model.is_reference(field) => true,
                    Shape::Number | Shape::Pointer | Shape::Other => false,
                    Shape::Record => model[field].ty.is_some_and(|ty| model.holds_arrays(ty)),
                    _ => true,
                };
                let path = if has_own_name { self.field(whole, field) } else { whole };
                Some(if model.is_reference(field) { self.tables.path(Step::Loaded(path)) } else { path })
            }
            (NodeKind::Subscript, operands, _) => {
                let array = operands.iter().find(|&&it| matches!(model.shape(it), Shape::Pointer | Shape::Array))?;
                Some(self.pointee(*array))
            }
            (NodeKind::Prefix, &[pointer], _) if model[node].name == "*" => Some(self.pointee(pointer)),
            (NodeKind::Call, ..) => {
                let call = self.call_parts(node);
                call.returns_lvalue(model).then_some(())?;
                match call.is_library {
                    true if ACCESSORS.contains(&model[node].name.as_str()) => Some(self.pointee(call.first()?)),
                    true => None,
                    false => Some(self.result(node, &call)),
                }
            }
            _ => None,
        }
    }

    /// The origin of what a pointer points at, or of the elements of an array or a container.
    pub fn pointee(&mut self, node: NodeId) -> PathId {
        let model = self.model;
        let node = model.peel(node);
        let named = model[node].referenced.map(|named| (named, model[named].kind));
        let leads_somewhere = |&&operand: &&NodeId| !matches!(model.shape(operand), Shape::Number | Shape::Other);
        if let Some(slot) = self.own_slot(node).filter(|_| model.shape(node) != Shape::Record) {
            return self.slot_path(slot, node);
        }
        match (model[node].kind, &model[node].children[..], model.shape(node)) {
            (NodeKind::This, ..) => self.this(node),
            (NodeKind::Prefix, &[operand], _) if model[node].name == "&" => self.referent(operand),
            (NodeKind::Conditional, &[_, then, otherwise], _) => self.choice(node, [then, otherwise], Self::pointee),
            (NodeKind::Binary, &[_, right], _) if matches!(model[node].name.as_str(), "," | "=") => self.pointee(right),
            (NodeKind::Cast, [.., operand], _) => self.pointee(*operand),
            (NodeKind::Prefix | NodeKind::Postfix, &[operand], _) if model[node].name != "*" => self.pointee(operand),
            (NodeKind::Binary, operands, _)
            | (NodeKind::Construct | NodeKind::InitList, operands, Shape::View | Shape::Pointer) => {
                operands.iter().find(leads_somewhere).map_or(UNKNOWN, |&operand| self.pointee(operand))
            }
            (_, _, Shape::Array | Shape::Holder | Shape::Record) => self.referent(node),
            (NodeKind::Member, _, Shape::Pointer) if named.is_some_and(|(_, kind)| kind == NodeKind::Field) => {
                let path = self.whole(node).zip(named).map_or(UNKNOWN, |(whole, (field, _))| self.field(whole, field));
                self.tables.path(Step::Loaded(path))
            }
            (NodeKind::Call, ..) if self.place(node).is_none() => {
                let call = self.call_parts(node);
                match call.is_library {
                    true if OWN_MEMORY.iter().any(|ending| model[node].name.ends_with(ending)) => {
                        self.tables.path(Step::Local(UNKNOWN))
                    }
                    true => call.first().filter(|first| leads_somewhere(&first)).map_or(UNKNOWN, |it| self.pointee(it)),
                    false => self.result(node, &call),
                }
            }
            _ => {
                let place = self.place(node).unwrap_or(UNKNOWN);
                self.tables.path(Step::Loaded(place))
            }
        }
    }

    /// The object that a method is called on, or that has a member. `None` stands for an implicit `this` at `user`.
    pub fn object(&mut self, object: Option<NodeId>, user: NodeId) -> PathId {
        match object {
            None => self.this(user),
            Some(object) if matches!(self.model.shape(object), Shape::Pointer | Shape::Array) => self.pointee(object),
            Some(object) => self.referent(object),
        }
    }

    /// The path of a pointer that is a member of one object, and not of an element that stands for many.
    pub fn holder(&mut self, node: NodeId) -> Option<PathId> {
        let model = self.model;
        let member = model.peel(node);
        let is_simple = |part: NodeId| {
            matches!(
                model[part].kind,
                NodeKind::Member | NodeKind::Name | NodeKind::This | NodeKind::Implicit | NodeKind::Paren
            )
        };
        (model[member].kind == NodeKind::Member && model.shape(member) == Shape::Pointer).then_some(())?;
        let whole = model.descendants(member).all(is_simple).then(|| self.whole(member))??;
        Some(self.field(whole, model[member].referenced?)).filter(|&path| path != whole)
    }

    /// `None` for a member of a value that has no address.
    fn whole(&mut self, member: NodeId) -> Option<PathId> {
        match self.model[member].children.first().copied() {
            Some(object) if !matches!(self.model.shape(object), Shape::Pointer | Shape::Array) => self.place(object),
            object => Some(self.object(object, member)),
        }
    }

    fn field(&mut self, whole: PathId, field: NodeId) -> PathId {
        let model = self.model;
        let target = model[field].ty.and_then(|ty| match model[ty].kind {
            TypeKind::Pointer(target) => Some(&model[target].kind),
            _ => None,
        });
        // The nodes of a list or a tree all go by one name.
        let owner = model.facts(field).and_then(|facts| facts.owner);
        let is_link = matches!(target, Some(&TypeKind::Record { declaration, .. }) if Some(declaration) == owner);
        if is_link || model[field].name.is_empty() { whole } else { self.tables.field(whole, &model[field].name) }
    }

    fn variable(&mut self, variable: NodeId, user: NodeId) -> PathId {
        let model = self.model;
        let facts = model.facts(variable);
        if facts.is_some_and(|facts| facts.is_system) {
            return self.tables.path(Step::Local(UNKNOWN));
        }
        let slot = self.variable_slot(variable);
        let path = self.slot_path(slot, user);
        let is_outside = self.tables.slots[slot].callee.is_none()
            && model[variable].span.is_some_and(|span| !self.target.span.contains(span));
        let is_shared = match model.shape(variable) {
            _ if model.is_reference(variable) => true,
            Shape::Pointer | Shape::View | Shape::Other => false,
            _ if facts.is_some_and(|facts| facts.is_static) => true,
            shape => shape != Shape::Number && is_outside,
        };
        if is_shared { path } else { self.tables.path(Step::Local(path)) }
    }

    fn this(&mut self, user: NodeId) -> PathId {
        let model = self.model;
        // An instantiation of a generic lambda has no parent, but its class has an owner.
        let outer = |&inner: &NodeId| model[inner].parent.or_else(|| model.facts(inner)?.owner);
        let is_method = |&node: &NodeId| model[node].kind == NodeKind::Function && !is_lambda(model, node);
        let Some(method) = std::iter::successors(Some(user), outer).find(is_method) else { return UNKNOWN };
        let slot = self.this_slot(method);
        let path = self.tables.path(Step::Slot(slot));
        let is_new = model.facts(method).is_some_and(|facts| facts.role.is_constructor());
        if is_new && self.tables.slots[slot].callee.is_some() { self.tables.path(Step::Local(path)) } else { path }
    }

    /// A slot that each arm binds when it is taken.
    fn choice(&mut self, node: NodeId, arms: [NodeId; 2], origin: fn(&mut Self, NodeId) -> PathId) -> PathId {
        let arms = arms.map(|arm| (arm, origin(self, arm)));
        // A null pointer constant would not stay one behind a comma.
        let named: Vec<_> = arms.into_iter().filter(|&(_, path)| self.tables.root(path).is_some()).collect();
        if named.len() < 2 || arms[0].1 == arms[1].1 {
            return named.first().unwrap_or(&arms[0]).1;
        }
        let slot = self.expression_slot(node, "?:");
        named.iter().for_each(|&(arm, path)| self.announce(arm, "bind", slot, path));
        self.choices.insert(slot, named);
        self.tables.path(Step::Slot(slot))
    }

    /// What a call of one of the user's functions leads to. Where its `return`s differ, the call names it.
    fn result(&mut self, node: NodeId, call: &CallParts) -> PathId {
        let function = call.function.filter(|_| !call.is_virtual).and_then(|function| self.definition(function));
        let returned = function.and_then(|function| Some((function, self.returned(function)?)));
        let Some((function, path)) = returned else {
            let slot = self.expression_slot(node, &format!("{}()", self.model[node].name));
            return self.tables.path(Step::Slot(slot));
        };
        let root = self.tables.root(path);
        let passed = self.passed(node, call, Some(function)).into_iter().find(|&(_, slot, _)| Some(slot) == root);
        passed.map_or(path, |(_, _, start)| self.tables.rerooted(path, start))
    }

    fn returned(&mut self, function: NodeId) -> Option<PathId> {
        let model = self.model;
        if let Some(&known) = self.results.get(&function) {
            return known;
        }
        self.results.insert(function, None);
        let by_reference = returns_reference(model, function);
        let returns = model.descendants(function).filter(|&node| model[node].kind == NodeKind::Return);
        let values = returns.filter(|&node| function_of(model, node) == Some(function));
        let mut paths = Vec::new();
        for &value in values.filter_map(|node| model[node].children.first()) {
            let path = if by_reference { self.referent(value) } else { self.pointee(value) };
            paths.extend(Some(self.through_locals(function, path)).filter(|&path| path != UNKNOWN));
        }
        let path = paths.first().copied().unwrap_or(UNKNOWN);
        let is_chosen = self.tables.root(path).is_some_and(|root| self.choices.contains_key(&root));
        let only = (!is_chosen && paths.iter().all(|&other| other == path)).then_some(path);
        self.results.insert(function, only);
        only
    }

    /// `path`, with each of the function's own pointers replaced by what it was initialised from.
    fn through_locals(&mut self, function: NodeId, mut path: PathId) -> PathId {
        let model = self.model;
        let locals: Vec<NodeId> =
            model.descendants(function).filter(|&it| model[it].kind == NodeKind::Variable).collect();
        for &variable in locals.iter().rev() {
            let Some(facts) = model.facts(variable).filter(|facts| !facts.is_static) else { continue };
            if self.is_carrier(variable) && self.tables.root(path) == Some(self.variable_slot(variable)) {
                let start = facts.initializer.map_or(UNKNOWN, |value| self.carried(variable, value));
                path = self.tables.rerooted(path, start);
            }
        }
        path
    }
}

pub fn returns_reference(model: &Model, function: NodeId) -> bool {
    model[function].ty.is_some_and(|ty| match model[ty].kind {
        TypeKind::Function { result, .. } => matches!(model[result].kind, TypeKind::Reference(_)),
        _ => false,
    })
}
