//! Probes the library's functions that go through whole arrays, by calling the runtime's in their place.

use hotloop_source::lex::code_tokens;
use hotloop_source::{Language, NodeId, Span, TypeId, TypeKind};

use super::Subject;
use super::prober::{Prober, READ, WRITE};
use super::shapes::Shapes;

/// Names, the number of arguments of the form without a callback, what is done with the first range and with a second
/// of the same length, and the operations for each element.
const ALGORITHMS: [(&str, usize, &[usize], u32); 7] = [
    ("fill iota", 3, &[WRITE], 0),
    ("sort stable_sort reverse", 2, &[READ | WRITE], 0),
    ("min_element max_element minmax_element", 2, &[READ], 0),
    ("count", 3, &[READ], 0),
    ("accumulate reduce", 3, &[READ], 1),
    ("copy", 3, &[READ, WRITE], 0),
    ("inner_product", 4, &[READ, READ], 2),
];

impl Prober<'_> {
    /// `None` if the call is not one of those that are known, or cannot be replaced.
    pub fn probe_algorithm(&mut self, node: NodeId, name: &str, operands: &[NodeId]) -> Option<()> {
        let arrays = match (name, operands) {
            ("memcpy" | "memmove" | "memcmp", [_, _, _]) => &operands[..2],
            ("memset", [_, _, _]) => &operands[..1],
            _ => return self.standard_algorithm(node, name, operands),
        };
        (self.subject != Subject::Values).then_some(())?;
        let paths: String = arrays.iter().map(|&array| format!("{}, ", self.pointee(array))).collect();
        self.redirect(node, format!("hotloop_{}({paths}", name.replace("memcpy", "memmove")))
    }

    fn standard_algorithm(&mut self, node: NodeId, name: &str, operands: &[NodeId]) -> Option<()> {
        let model = self.model;
        let is_it = |&(names, count, ..): &(&str, usize, _, _)| {
            count == operands.len() && names.split(' ').any(|known| known == name)
        };
        let (_, _, uses, flops) = ALGORITHMS.into_iter().find(is_it)?;
        let is_standard = model.facts(model[node].referenced?)?.qualifier == "std::";
        let has_generic_lambdas = matches!(model.units()[model[node].unit as usize].language, Language::Cpp(2014..));
        (is_standard && has_generic_lambdas).then_some(())?;
        let mut ranges = String::new();
        for (&how, &start) in uses.iter().zip(operands.iter().step_by(2)) {
            let (element, path) = (self.contiguous_element(start)?, self.pointee(start));
            ranges +=
                &format!("hotloop_range{{{}}}, ", self.arguments_for_type(element, how, path).unwrap_or_default());
        }
        let flops = if self.subject == Subject::MemoryAndFlops { flops } else { 0 };
        let wrapper = if uses.len() == 1 { "hotloop_one_range" } else { "hotloop_two_ranges" };
        let algorithm = format!("[](auto... hotloop_operands) {{ return std::{name}(hotloop_operands...); }}");
        self.redirect(node, format!("{wrapper}({ranges}{flops}, {algorithm}, "))
    }

    /// The plain data that a pointer, or an iterator of a vector, points at.
    fn contiguous_element(&self, iterator: NodeId) -> Option<TypeId> {
        let model = self.model;
        let pointer = match model.library_class(iterator) {
            Some(("__normal_iterator" | "__wrap_iter", pointer)) => pointer,
            _ => model.value_type(iterator),
        };
        let TypeKind::Pointer(element) = model[pointer?].kind else { return None };
        model.is_plain(element).then_some(element)
    }

    /// Puts `opening` in the place of the callee and the `(` after it.
    fn redirect(&mut self, call: NodeId, opening: String) -> Option<()> {
        let model = self.model;
        let callee = self.text_of(*model[call].children.first()?)?;
        let next = code_tokens(model.files()[callee.file].bytes(), callee.end as usize).next();
        let open = next.filter(|token| token.text == b"(")?;
        self.wraps.replace(Span { end: open.range.end as u32, ..callee }, opening);
        Some(())
    }
}
