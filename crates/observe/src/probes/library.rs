//! Probes calls of functions that have no body in the user's files, and notes those that hide accesses.

use hotloop_analysis::flops_of_math;
use hotloop_ir::{MathFn, math_named};
use hotloop_source::{NodeId, NodeKind, Role, TypeId, TypeKind};

use super::Subject;
use super::calls::{CallParts, is_reference};
use super::expressions::Use;
use super::prober::{Prober, READ, WRITE};
use super::shapes::{Shape, Shapes};

/// Functions that find, measure or release their operands' elements, and neither read nor write any.
const NAVIGATION: &str = "operator[] operator-> at front back top get value data c_str begin end cbegin cend rbegin \
    rend size ssize length empty capacity first last subspan addressof ref cref next prev distance advance free \
    realloc prefetch assume_aligned __assert_fail";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Passing {
    Value,
    /// A reference to what the callee only reads.
    Constant,
    Mutable,
    /// A reference to what the callee does not access, or whose access has a probe already.
    Untouched,
}

impl Prober<'_> {
    pub fn external_call(&mut self, node: NodeId, call: &CallParts) {
        let model = self.model;
        let name = model[node].name.strip_prefix("__builtin_").unwrap_or(&model[node].name);
        let facts = call.function.and_then(|function| model.facts(function));
        let math = if name == "abs" { Some(MathFn::Fabs) } else { math_named(name) };
        if let Some(function) = math.filter(|_| model.is_float(node)) {
            self.count_flops(node, flops_of_math(function), true);
        }
        let operands: Vec<NodeId> = call.object.into_iter().chain(call.arguments.iter().map(|it| it.0)).collect();
        let is_copy = facts.is_some_and(|facts| matches!(facts.role, Role::CopyConstructor | Role::CopyAssignment));
        let is_navigation = NAVIGATION.split_whitespace().any(|known| known == name)
            || matches!((name, &operands[..]), ("operator*" | "operator bool", [_]))
            || (model[node].kind == NodeKind::Construct && model.shape(node) == Shape::View);
        let is_accounted_for = match (name, &operands[..]) {
            ("swap", &[first, second]) => self.exchange(node, first, second),
            ("move" | "forward", [_]) => true,
            (_, &[.., source]) if is_copy => self.copy_vector(node, call, source),
            _ => is_navigation || self.probe_algorithm(node, name, &operands).is_some(),
        };
        let assigned = call.object.filter(|_| name == "operator=").zip(operands.get(1).copied());
        if let Some((place, value)) = assigned {
            self.assignment(node, place, Some(value));
        }

        let is_constant = |ty: TypeId| matches!(model[ty].kind, TypeKind::Reference(target) if model[target].is_const);
        let object = call.object.map(|object| {
            (object, model.shape(object) != Shape::Pointer, facts.is_some_and(|facts| facts.is_const_method))
        });
        let arguments =
            call.arguments.iter().map(|&(it, ty)| (it, is_reference(model, ty), ty.is_some_and(is_constant)));
        let mut hides_work = false;
        for (operand, by_reference, is_const) in object.into_iter().chain(arguments) {
            let is_target = assigned.is_some_and(|(place, _)| place == operand);
            let passing = match by_reference {
                false => Passing::Value,
                true if is_target || (is_navigation && model.shape(operand) != Shape::Number) => Passing::Untouched,
                true if is_const || is_copy || matches!(name, "move" | "forward") => Passing::Constant,
                true => Passing::Mutable,
            };
            if passing == Passing::Mutable {
                self.access(operand, operand, READ | WRITE);
            }
            self.expression(operand, Use::binding(matches!(passing, Passing::Mutable | Passing::Untouched)));
            hides_work |= self.leads_further(operand, passing, name.starts_with("operator"));
            if !is_accounted_for && !is_copy {
                let class = model.library_class(operand).map(|(class, _)| class);
                hides_work |= self.subject == Subject::MemoryAndFlops && class == Some("complex");
                if class == Some("function") || matches!(model.shape(operand), Shape::Record | Shape::Other) {
                    self.reach_indirect_callees();
                }
            }
        }
        let is_foreign = !call.is_library && math.is_none() && facts.is_some_and(|facts| !facts.is_defaulted);
        if is_foreign || (hides_work && !is_accounted_for) {
            // `std::vector::` for `std::vector<double>::`.
            let full = facts.map_or("", |facts| &facts.qualifier);
            let qualifier = full.split_once('<').map_or(full.into(), |(class, _)| format!("{class}::"));
            self.note_unseen(node, qualifier + &model[node].name);
        }
    }

    /// Whether a callee can reach one of the program's arrays through `operand`.
    fn leads_further(&mut self, operand: NodeId, passing: Passing, is_operator: bool) -> bool {
        let model = self.model;
        let can_lead = match model.shape(operand) {
            Shape::Number | Shape::Other => false,
            Shape::Record | Shape::Holder => model.value_type(operand).is_none_or(|ty| !model.is_plain(ty)),
            Shape::View => !is_operator,
            Shape::Pointer => passing == Passing::Value,
            Shape::Array | Shape::Owner => true,
        };
        let Some(path) = can_lead.then(|| self.pointee(operand)) else { return false };
        self.tables.root(path).is_some() && (self.subject == Subject::Values || !self.tables.is_local(path))
    }

    /// Two pointers or vectors that are swapped take their arrays' names with them.
    fn exchange(&mut self, node: NodeId, first: NodeId, second: NodeId) -> bool {
        if !matches!(self.model.shape(first), Shape::Pointer | Shape::View | Shape::Owner) {
            return false;
        }
        let [first, second] = [first, second].map(|operand| self.pointee(operand));
        self.wrap(node, "exchange", format!("(hotloop_exchange({first}, {second}),"), ")");
        true
    }

    fn copy_vector(&mut self, node: NodeId, call: &CallParts, source: NodeId) -> bool {
        let model = self.model;
        let Some(("vector", Some(element))) = model.library_class(source) else { return false };
        let parameter = call.arguments.first().and_then(|&(_, ty)| ty);
        if parameter.is_none_or(|ty| model[ty].spelling.ends_with("&&")) {
            return true;
        }
        if !model.is_plain(element) || model[element].kind == TypeKind::Bool || self.place(source).is_none() {
            return false;
        }
        let target = call.object.map(|object| (object, node, WRITE));
        for (vector, around, how) in target.into_iter().chain([(source, source, READ)]) {
            let path = self.pointee(vector);
            if let Some(arguments) = self.arguments_for_type(element, how, path) {
                self.wrap(around, "elements", "HOTLOOP_ELEMENTS", format!("HOTLOOP_IS({arguments})"));
            }
        }
        true
    }
}
