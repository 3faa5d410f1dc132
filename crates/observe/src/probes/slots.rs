//! Gives each variable a slot, which at run time holds the name of the array that the variable stands for.

use hotloop_source::{Model, NodeId, NodeKind, Span};

use super::Subject;
use super::prober::Prober;
use super::shapes::{Shape, Shapes};
use super::tables::{PathId, Slot, SlotId, SlotKey, Step};
use crate::target::function_of;

impl Prober<'_> {
    fn slot(&mut self, key: SlotKey, name: &str, span: Option<Span>, owner: Option<NodeId>, position: usize) -> SlotId {
        if let Some(slot) = self.tables.slots.get_index_of(&key) {
            return slot;
        }
        let model = self.model;
        let body = owner.and_then(|function| model[model.body(function)?].span);
        let is_callee = body.is_some_and(|body| !body.contains(self.target.span) && !self.target.span.contains(body));
        let named = owner.and_then(|inner| {
            let around = model.ancestors(inner).filter(|&outer| model[outer].kind == NodeKind::Function);
            around.last().or(owner)
        });
        let callee = named.filter(|_| is_callee).map(|function| model[function].name.clone());
        let frame = body.map_or(0, |body| self.tables.frame(body));
        self.tables.slots.insert_full(key, Slot { name: name.into(), callee, span, frame, position }).0
    }

    pub fn variable_slot(&mut self, variable: NodeId) -> SlotId {
        let model = self.model;
        let (node, facts) = (&model[variable], model.facts(variable));
        let key = match (facts.and_then(|facts| facts.link_name.clone()), node.span) {
            (None, Some(span)) => SlotKey::At(span, node.name.clone()),
            (link_name, _) => SlotKey::Linked(link_name.unwrap_or_else(|| node.name.clone())),
        };
        let owner = function_of(model, variable);
        let siblings = owner.filter(|_| node.kind == NodeKind::Parameter).map(|function| &model[function].children);
        let position = siblings.and_then(|all| all.iter().position(|&other| other == variable)).map_or(0, |at| at + 2);
        let slot = self.slot(key, &node.name, node.span, owner, position);
        if facts.is_some_and(|facts| facts.is_static) {
            self.tables.slots[slot].frame = 0;
        }
        slot
    }

    pub fn this_slot(&mut self, method: NodeId) -> SlotId {
        let span = self.model[method].span;
        let key = span.map_or(SlotKey::Position(0), |span| SlotKey::At(span, "this".into()));
        self.slot(key, "this", span, Some(method), 1)
    }

    pub fn expression_slot(&mut self, node: NodeId, name: &str) -> SlotId {
        let span = self.model[node].span;
        self.slot(span.map_or(SlotKey::Position(0), |span| SlotKey::At(span, name.into())), name, span, None, 0)
    }

    /// Whether a variable stands for other data, so that its slot must be bound when it is set.
    pub fn is_carrier(&self, variable: NodeId) -> bool {
        let model = self.model;
        model.is_reference(variable)
            || match model.shape(variable) {
                Shape::Pointer | Shape::View => true,
                Shape::Record => model[variable]
                    .ty
                    .is_some_and(|ty| self.subject != Subject::Values && model.is_plain(ty) && model.holds_arrays(ty)),
                _ => false,
            }
    }

    /// The slot of the variable that `node` names, if that is a carrier and no reference.
    pub fn own_slot(&mut self, node: NodeId) -> Option<SlotId> {
        let model = self.model;
        let named = &model[model.peel(node)];
        let variable = named.referenced.filter(|_| named.kind == NodeKind::Name)?;
        let is_variable = matches!(model[variable].kind, NodeKind::Variable | NodeKind::Parameter);
        let is_users = model.facts(variable).is_some_and(|facts| !facts.is_system);
        (is_variable && is_users && !model.is_reference(variable) && self.is_carrier(variable))
            .then(|| self.variable_slot(variable))
    }

    /// A constructor's initialisers run before its body binds its parameters.
    pub fn slot_path(&mut self, slot: SlotId, user: NodeId) -> PathId {
        let model = self.model;
        let is_early = model.ancestors(user).any(|outer| model[outer].kind == NodeKind::MemberInitializer);
        self.tables.path(if is_early && self.tables.slots[slot].position > 1 {
            Step::Passed(slot)
        } else {
            Step::Slot(slot)
        })
    }
}

pub fn is_lambda(model: &Model, function: NodeId) -> bool {
    let class = model.facts(function).and_then(|facts| model[facts.owner?].ty);
    model[function].name == "operator()" && class.is_some_and(|class| model[class].spelling.contains("(lambda at "))
}
