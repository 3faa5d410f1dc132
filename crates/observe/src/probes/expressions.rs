//! Probes loads, stores and arithmetic.

use hotloop_source::{NodeId, NodeKind};

use super::prober::{DECREMENT, INCREMENT, Prober, READ, WRITE};
use super::shapes::{Shape, Shapes};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// An lvalue is loaded.
    Value,
    /// It is not: it is stored to, bound to a reference, or discarded.
    Place,
}

impl Use {
    pub fn binding(is_reference: bool) -> Use {
        if is_reference { Use::Place } else { Use::Value }
    }
}

impl Prober<'_> {
    pub fn expression(&mut self, node: NodeId, used: Use) {
        let model = self.model;
        let (kind, operands) = (model[node].kind, &model[node].children[..]);
        if used == Use::Value && !matches!(kind, NodeKind::Paren | NodeKind::Implicit) {
            self.access(node, node, READ);
        }
        match (kind, operands) {
            (NodeKind::SizeOf, _) => {}
            (NodeKind::Paren, &[inner]) => self.expression(inner, used),
            (NodeKind::Implicit, &[inner]) => {
                let unqualified = |node: NodeId| model[node].ty.map(|ty| model[ty].unqualified);
                let is_scalar = matches!(model.shape(inner), Shape::Number | Shape::Pointer);
                self.expression(
                    inner,
                    if is_scalar && unqualified(node) != unqualified(inner) { Use::Value } else { used },
                );
            }
            (NodeKind::Cast, &[.., inner]) => {
                self.expression(inner, if model[inner].kind == NodeKind::Implicit { Use::Value } else { used });
            }
            (NodeKind::Name, _) => {
                let function = model[node].referenced.and_then(|named| self.definition(named));
                function.into_iter().for_each(|function| self.reach(function));
            }
            (NodeKind::Member, &[object]) => {
                self.expression(object, Use::binding(model.shape(object) != Shape::Pointer))
            }
            (NodeKind::Prefix | NodeKind::Postfix, &[operand]) => self.unary(node, operand),
            (NodeKind::Binary, &[left, right]) => self.binary(node, left, right, used),
            (NodeKind::Conditional, &[condition, then, otherwise]) => {
                self.expression(condition, Use::Value);
                // Arms that are not both lvalues make a value.
                let both = used == Use::Place && self.place(then).is_some() && self.place(otherwise).is_some();
                [then, otherwise].into_iter().for_each(|arm| self.expression(arm, Use::binding(both)));
            }
            (NodeKind::Call | NodeKind::Construct, _) => self.call(node),
            (NodeKind::Lambda, &[.., function]) => match model.facts(function).is_some_and(|facts| facts.is_template) {
                true => self.reach_indirect_callees(),
                false => self.reach(function),
            },
            (NodeKind::Designated, &[.., value]) => self.expression(value, Use::Value),
            _ => operands.iter().for_each(|&operand| self.statement(operand)),
        }
    }

    fn unary(&mut self, node: NodeId, operand: NodeId) {
        let step = match self.model[node].name.as_str() {
            "++" => INCREMENT,
            "--" => DECREMENT,
            symbol => return self.expression(operand, Use::binding(symbol == "&")),
        };
        if self.model.is_float(operand) {
            self.count_flops(node, 1, false);
        }
        self.access(operand, operand, READ | WRITE | step);
        self.expression(operand, Use::Place);
    }

    fn binary(&mut self, node: NodeId, left: NodeId, right: NodeId, used: Use) {
        let model = self.model;
        let symbol = model[node].name.as_str();
        let is_assignment = symbol.ends_with('=') && !matches!(symbol, "==" | "!=" | "<=" | ">=");
        if matches!(symbol.trim_end_matches('='), "+" | "-" | "*" | "/") {
            if model.is_float(left) || model.is_float(right) {
                self.count_flops(node, 1, false);
            } else if model.shape(node) == Shape::Other {
                self.note_unseen(node, "arithmetic on complex numbers or vectors");
            }
        }
        if is_assignment {
            self.assignment(node, left, (symbol == "=").then_some(right));
        }
        self.expression(left, Use::binding(is_assignment || symbol == ","));
        self.expression(right, if symbol == "," { used } else { Use::Value });
    }

    /// `value` is `None` where the old value is updated.
    pub fn assignment(&mut self, node: NodeId, place: NodeId, value: Option<NodeId>) {
        let carrier = self.own_slot(place).zip(self.model[self.model.peel(place)].referenced);
        if let Some(((slot, variable), value)) = carrier.zip(value) {
            let path = self.carried(variable, value);
            self.announce(node, "bind", slot, path);
        } else if let Some((holder, value)) = self.holder(place).zip(value) {
            let path = self.pointee(value);
            self.announce(node, "hold", holder, path);
        }
        self.access(place, node, if value.is_some() { WRITE } else { READ | WRITE });
    }
}
