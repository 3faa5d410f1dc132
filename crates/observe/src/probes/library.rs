//! Probes calls of functions that have no body in the user's files.

use hotloop_analysis::flops_of_math;
use hotloop_ir::{MathFn, math_named};
use hotloop_source::lex::code_tokens;
use hotloop_source::{NodeId, NodeKind, Role, Span, TypeId, TypeKind};

use super::Subject;
use super::calls::{CallParts, is_reference};
use super::expressions::Use;
use super::prober::{Prober, READ, WRITE};
use super::shapes::{Shape, Shapes};

/// Functions that find, measure or release their operands' elements, and neither read nor write any.
const NAVIGATION: &str = "operator[] operator-> at front back top get value data c_str begin end cbegin cend rbegin rend \
    size ssize length empty capacity first last subspan addressof ref cref next prev distance advance free realloc \
    __builtin_prefetch __builtin_assume_aligned __assert_fail";

impl Prober<'_> {
    pub fn external_call(&mut self, node: NodeId, call: &CallParts) {
        let model = self.model;
        let name = model[node].name.strip_prefix("__builtin_").unwrap_or(&model[node].name);
        let facts = call.function.and_then(|function| model.facts(function));
        let is_known = facts.is_none_or(|facts| facts.is_system || facts.is_defaulted);
        let function = if name == "abs" { Some(MathFn::Fabs) } else { math_named(name) };
        if let Some(function) = function.filter(|_| model.is_float(node)) {
            self.count_flops(node, flops_of_math(function), true);
        }
        let operands: Vec<NodeId> = call.object.into_iter().chain(call.arguments.iter().map(|it| it.0)).collect();
        let is_copy = facts.is_some_and(|facts| matches!(facts.role, Role::CopyConstructor | Role::CopyAssignment));
        let is_accounted_for = match (name, &operands[..]) {
            ("memcpy" | "memmove" | "memcmp", &[first, second, _]) => self.redirect(node, name, &[first, second]),
            ("memset", &[array, _, _]) => self.redirect(node, name, &[array]),
            ("swap", &[first, second]) => self.exchange(node, first, second),
            ("move" | "forward", [_]) => true,
            (_, &[.., source]) if is_copy && self.subject != Subject::Values => self.copy_vector(node, call, source),
            _ => false,
        };
        let is_navigation = NAVIGATION.split(' ').any(|known| known == model[node].name);
        let assigned = call.object.filter(|_| name == "operator=").zip(operands.get(1).copied());
        if let Some((place, value)) = assigned {
            self.assignment(node, place, Some(value));
        }

        let mut hides_data = false;
        let constant = |ty: TypeId| matches!(model[ty].kind, TypeKind::Reference(target) if model[target].is_const);
        let object = call.object.map(|object| {
            (object, model.shape(object) != Shape::Pointer, facts.is_some_and(|facts| facts.is_const_method))
        });
        let arguments = call.arguments.iter().map(|&(it, ty)| (it, is_reference(model, ty), ty.is_some_and(constant)));
        for (operand, by_reference, is_const) in object.into_iter().chain(arguments) {
            let shape = model.shape(operand);
            let is_plain = shape != Shape::Array && model.value_type(operand).is_some_and(|ty| model.is_plain(ty));
            let is_used = by_reference && is_plain && assigned.is_none_or(|(place, _)| place != operand);
            let is_used = is_used && (shape == Shape::Number || !is_navigation);
            let only_reads = is_const || is_copy || matches!(name, "move" | "forward");
            if is_used && !only_reads {
                self.access(operand, operand, READ | WRITE);
            }
            self.expression(operand, Use::binding(by_reference && !(is_used && only_reads)));

            let is_view_itself = shape == Shape::View && name.starts_with("operator");
            let leads_further = match shape {
                Shape::Number | Shape::Other => false,
                Shape::Record | Shape::Holder => !is_plain,
                _ => !(is_view_itself || by_reference && shape == Shape::Pointer),
            };
            hides_data |= leads_further && self.leads_to_named(operand);
            hides_data |= self.subject == Subject::MemoryAndFlops
                && !is_copy
                && model.library_class(operand).is_some_and(|(class, _)| class == "complex");
            let is_callable = model.library_class(operand).is_some_and(|(class, _)| class == "function");
            if !is_navigation && !is_copy && (is_callable || matches!(shape, Shape::Record | Shape::Other)) {
                self.reach_indirect_callees();
            }
        }
        let only_follows = name == "operator*" && operands.len() == 1 || name == "operator bool";
        let makes_view = model[node].kind == NodeKind::Construct && model.shape(node) == Shape::View;
        if !is_known && function.is_none()
            || hides_data && !(is_accounted_for || is_navigation || only_follows || makes_view)
        {
            self.note_unseen(
                node,
                format!("{}{}", qualifier(facts.map_or("", |facts| &facts.qualifier)), model[node].name),
            );
        }
    }

    fn leads_to_named(&mut self, operand: NodeId) -> bool {
        let path = self.pointee(operand);
        self.tables.root(path).is_some() && (self.subject == Subject::Values || !self.tables.is_local(path))
    }

    /// Calls the runtime's version of `memcpy` or its like, which takes the paths of `arrays` first.
    fn redirect(&mut self, node: NodeId, name: &str, arrays: &[NodeId]) -> bool {
        let model = self.model;
        let callee = model[node].children.first().filter(|_| self.subject != Subject::Values);
        let Some(callee) = callee.and_then(|&callee| self.text_of(callee)) else { return false };
        let next = code_tokens(model.files()[callee.file].bytes(), callee.end as usize).next();
        let Some(open) = next.filter(|token| token.text == b"(") else { return false };
        let paths: String = arrays.iter().map(|&array| format!("{}, ", self.pointee(array))).collect();
        let name = if name == "memcpy" { "memmove" } else { name };
        self.wraps.replace(Span { end: open.range.end as u32, ..callee }, format!("hotloop_{name}({paths}"));
        true
    }

    /// Two pointers or vectors that are swapped take their arrays' names with them.
    fn exchange(&mut self, node: NodeId, first: NodeId, second: NodeId) -> bool {
        let model = self.model;
        if !matches!(model.shape(first), Shape::Pointer | Shape::View | Shape::Owner) {
            return false;
        }
        let [first, second] = [first, second].map(|operand| self.pointee(operand));
        self.wrap(node, "exchange", format!("(hotloop_exchange({first}, {second}),"), ")");
        true
    }

    fn copy_vector(&mut self, node: NodeId, call: &CallParts, source: NodeId) -> bool {
        let model = self.model;
        let Some(("vector", Some(element))) = model.library_class(source) else { return false };
        let is_moved = |&(_, ty): &(_, Option<_>)| ty.is_none_or(|ty: TypeId| model[ty].spelling.ends_with("&&"));
        if call.arguments.first().is_none_or(is_moved) {
            return true;
        }
        if !model.is_plain(element) || model[element].kind == TypeKind::Bool || self.place(source).is_none() {
            return false;
        }
        for (vector, around, how) in
            call.object.map(|object| (object, node, WRITE)).into_iter().chain([(source, source, READ)])
        {
            let path = self.pointee(vector);
            self.wrap(around, "elements", "HOTLOOP_ELEMENTS", format!("HOTLOOP_IS({how}, {path})"));
        }
        true
    }
}

/// `std::vector::` for `std::vector<double>::`.
fn qualifier(full: &str) -> String {
    full.split_once('<').map_or(full.into(), |(class, _)| format!("{class}::"))
}
