//! Probes calls of the user's functions, telling each which arrays its arguments stand for.

use hotloop_source::{Model, NodeId, NodeKind, Role, TypeId, TypeKind};

use super::expressions::Use;
use super::prober::Prober;
use super::shapes::{Shape, Shapes};
use super::slots::is_lambda;
use super::tables::{POSITIONS, PathId, SlotId};

pub struct CallParts {
    /// `None` for a call through a pointer.
    pub function: Option<NodeId>,
    /// The system's or the compiler's own.
    pub is_library: bool,
    pub is_virtual: bool,
    pub is_method: bool,
    /// `None` also for an implicit `this`.
    pub object: Option<NodeId>,
    /// With the type of the parameter, if it has one.
    pub arguments: Vec<(NodeId, Option<TypeId>)>,
    result: Option<TypeId>,
}

impl CallParts {
    pub fn first(&self) -> Option<NodeId> {
        self.object.or(self.arguments.first().map(|&(argument, _)| argument))
    }

    pub fn returns_lvalue(&self, model: &Model) -> bool {
        is_reference(model, self.result) && self.result.is_some_and(|ty| !model[ty].spelling.ends_with("&&"))
    }
}

pub fn is_reference(model: &Model, ty: Option<TypeId>) -> bool {
    ty.is_some_and(|ty| matches!(model[ty].kind, TypeKind::Reference(_)))
}

impl Prober<'_> {
    pub fn call_parts(&self, node: NodeId) -> CallParts {
        let model = self.model;
        let function = model[node].referenced.filter(|&named| model[named].kind == NodeKind::Function);
        let facts = function.and_then(|function| model.facts(function));
        let (callee, mut operands) = match (model[node].kind, &model[node].children[..]) {
            (NodeKind::Call, [callee, operands @ ..]) => (Some(model.peel(*callee)), operands),
            (_, operands) => (None, operands),
        };
        let is_method = callee.is_some() && facts.is_some_and(|facts| facts.role != Role::Free && !facts.is_static);
        let object = match callee.filter(|_| is_method) {
            Some(member) if model[member].kind == NodeKind::Member => model[member].children.first().copied(),
            Some(_) => operands.split_off_first().copied(),
            None => None,
        };
        let signature = function.or(callee).and_then(|typed| model.value_type(typed)).map(|ty| match model[ty].kind {
            TypeKind::Pointer(target) => &model[target].kind,
            ref kind => kind,
        });
        let (result, parameters) = match signature {
            Some(TypeKind::Function { result, parameters, .. }) => (Some(*result), &parameters[..]),
            _ => (None, &[][..]),
        };
        let arguments = operands.iter().enumerate().map(|(at, &operand)| (operand, parameters.get(at).copied()));
        let is_virtual = facts.is_some_and(|facts| facts.is_virtual);
        let is_library = facts.is_some_and(|facts| facts.is_system) || model[node].name.starts_with("__builtin_");
        CallParts { function, is_library, is_virtual, is_method, object, arguments: arguments.collect(), result }
    }

    pub fn call(&mut self, node: NodeId) {
        let model = self.model;
        let call = self.call_parts(node);
        let definition = call.function.and_then(|function| self.definition(function));
        let is_indirect = model[node].kind == NodeKind::Call && (call.function.is_none() || call.is_virtual);
        if definition.is_none() && !is_indirect {
            return self.external_call(node, &call);
        }
        match definition.filter(|_| !is_indirect) {
            Some(function) => self.reach(function),
            None => self.reach_indirect_callees(),
        }
        for (operand, slot, path) in self.passed(node, &call, definition.filter(|_| !is_indirect)) {
            // Neither a constructor's call nor `->` is always an expression in the text.
            let is_written_whole = model[node].kind == NodeKind::Call && model[node].name != "operator->";
            let is_named = self.tables.root(path).is_some();
            match operand.filter(|&operand| is_named && self.is_written_whole(operand)) {
                _ if is_written_whole => self.announce(node, "pass", slot, path),
                Some(operand) => self.announce(operand, "pass", slot, path),
                None => {}
            }
        }
        if call.function.is_none() {
            model[node].children.first().into_iter().for_each(|&pointer| self.expression(pointer, Use::Value));
        }
        if let Some(object) = call.object {
            self.expression(object, Use::binding(model.shape(object) != Shape::Pointer));
        }
        for &(argument, parameter) in &call.arguments {
            self.expression(argument, Use::binding(is_reference(model, parameter)));
        }
    }

    fn is_written_whole(&self, operand: NodeId) -> bool {
        let operand = &self.model[self.model.peel(operand)];
        !matches!(operand.kind, NodeKind::InitList | NodeKind::Construct) && operand.name != "operator->"
    }

    /// The operands that stand for other data, each with the slot that receives it and its origin. With no `callee`,
    /// slots go by position.
    pub fn passed(
        &mut self,
        node: NodeId,
        call: &CallParts,
        callee: Option<NodeId>,
    ) -> Vec<(Option<NodeId>, SlotId, PathId)> {
        let model = self.model;
        let mut passed = Vec::new();
        if call.is_method && callee.is_none_or(|callee| !is_lambda(model, callee)) {
            let slot = callee.map_or(1, |callee| self.this_slot(callee));
            passed.push((call.object, slot, self.object(call.object, node)));
        }
        for (at, &(argument, ty)) in call.arguments.iter().enumerate() {
            let (slot, path) = match callee.map(|callee| model[callee].children.get(at)) {
                Some(Some(&parameter))
                    if model[parameter].kind == NodeKind::Parameter && self.is_carrier(parameter) =>
                {
                    (self.variable_slot(parameter), self.carried(parameter, argument))
                }
                None if at + 2 <= POSITIONS && is_reference(model, ty) => (at + 2, self.referent(argument)),
                None if at + 2 <= POSITIONS && matches!(model.shape(argument), Shape::Pointer | Shape::View) => {
                    (at + 2, self.pointee(argument))
                }
                _ => continue,
            };
            passed.push((Some(argument), slot, path));
        }
        passed
    }
}
