//! Single-precision math functions and literals.
//!
//! ```text
//! y = 0.5 * sqrt(x) * M_PI;          y = 0.5f * sqrtf(x) * (float)M_PI;
//! ```
//!
//! Legality: the user allows single precision, and [`may_narrow`] holds wherever the text is compiled. It assumes that
//! every other literal and call is narrowed too, so the two rewrites may be combined.

mod narrowing;

use std::collections::{BTreeSet, HashMap};

use bstr::ByteSlice;
use hotloop_analysis::FpMode;
use hotloop_ir::Tree;
use hotloop_source::{Constant, Edit, Model, NodeId, NodeKind, Span, TypeKind, is_opencl};

use self::narrowing::{constant, fits_float, math_name, may_narrow};
use super::written::{is_in_template, place_of, tokens_in};
use super::{Refusal, Rewritten, Subject};

/// `sqrt(x)` and `std::sqrt(x)` become `sqrtf(x)`.
pub fn single_precision_functions(subject: Subject, node: NodeId) -> Rewritten {
    let (model, scope) = (subject.model, Scope::new(subject, node)?);
    let mut edits = Vec::new();
    for call in model.descendants(node) {
        let Some(name) = math_name(model, call).or_else(|| scope.instantiated_math_name(call)) else { continue };
        let (Some(&callee), narrow) = (model[call].children.first(), format!("{name}f")) else { continue };
        let callee = &model[model.peel(callee)];
        let Some(span) = callee.span else { continue };
        // In a macro, one token may stand for any call of that name in the expansion.
        let is_alike = |other: NodeId| model[other].kind == NodeKind::Name && model[other].name == name;
        let callees = scope.copies(span, is_alike);
        let calls = callees.iter().map(|&callee| model.ancestors(callee).find(|&it| model.peel(it) != callee));
        let is_narrowed = |call: NodeId| math_name(model, call).is_some() && may_narrow(model, call);
        if callees.is_empty() || !calls.into_iter().all(|call| call.is_some_and(is_narrowed)) {
            continue;
        }
        if callees.iter().any(|&it| !model.units()[model[it].unit as usize].macros.contains_key("HUGE_VALF")) {
            let place = place_of(subject.model, call);
            return Err(Refusal::Unsuitable(format!("{place}: `{narrow}` needs <math.h> and C99 or later")));
        }
        // OpenCL C has overloads instead.
        if scope.is_users_name(&narrow) || is_opencl(model.files().path(span)) {
            continue;
        }
        let spans = if callee.editable { vec![span] } else { scope.names_in_arguments(span, name) };
        edits.extend(spans.into_iter().map(|span| Edit::new(span, narrow.as_str())));
    }
    Ok(each_once(edits))
}

/// `1.0` becomes `1.0f`, and a macro that stands for a constant is cast where it is used.
pub fn single_precision_literals(subject: Subject, node: NodeId) -> Rewritten {
    let (model, scope) = (subject.model, Scope::new(subject, node)?);
    let mut edits: Vec<Edit> = Vec::new();
    for id in model.descendants(node).filter(|&id| *model.type_kind(id) == TypeKind::Double) {
        let (it, Some(span)) = (&model[id], model[id].span) else { continue };
        let text = model.files().text(span);
        let is_macro = it.editable && model.units()[it.unit as usize].expansions.contains(&span);
        let is_cast = edits.last().is_some_and(|last| last.span == span);
        let all_narrow = |copies: Vec<NodeId>| {
            let is_new = |id: NodeId| model[id].parent.is_none_or(|cast| !is_float_cast(model, cast));
            !copies.is_empty() && copies.into_iter().all(|id| is_new(id) && may_narrow(model, id))
        };
        if is_cast || it.kind == NodeKind::Implicit {
            continue;
        } else if is_macro && constant(model, id).is_some_and(fits_float) {
            if all_narrow(scope.copies(span, |other| model[other].kind == it.kind && model[other].editable)) {
                let is_one_operand = !matches!(it.kind, NodeKind::Binary | NodeKind::Conditional);
                let (open, close) = if is_one_operand { ("(float)", "") } else { ("(float)(", ")") };
                edits.push(Edit::new(span, [open.as_bytes(), text, close.as_bytes()].concat()));
            }
        } else if let (NodeKind::Literal, Some(Constant::Float(value))) = (it.kind, it.value)
            && fits_float(value)
            && all_narrow(scope.copies(span, |other| model[other].kind == it.kind && model[other].value == it.value))
        {
            let spans = if it.in_macro { scope.numbers_in_arguments(span, value) } else { vec![span] };
            let has_no_suffix = |span: &Span| matches!(model.files().text(*span).last(), Some(b'0'..=b'9' | b'.'));
            let suffixed = |span: Span| Edit::new(span, [model.files().text(span).as_bytes(), b"f"].concat());
            edits.extend(spans.into_iter().filter(has_no_suffix).map(suffixed));
        }
    }
    Ok(each_once(edits))
}

fn is_float_cast(model: &Model, node: NodeId) -> bool {
    let is_float = |id: NodeId| model[id].kind == NodeKind::Cast && *model.type_kind(id) == TypeKind::Float;
    let mut outwards = std::iter::once(node).chain(model.ancestors(node));
    outwards.find(|&id| !matches!(model[id].kind, NodeKind::Implicit | NodeKind::Paren)).is_some_and(is_float)
}

fn each_once(mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|edit| edit.span);
    edits.dedup();
    edits
}

/// The expressions that the text under one node is compiled to: in every unit, instantiation and macro expansion.
struct Scope<'m> {
    model: &'m Model,
    by_span: HashMap<Span, Vec<NodeId>>,
    /// What the user's files declare.
    names: BTreeSet<&'m str>,
}

impl<'m> Scope<'m> {
    fn new(subject: Subject<'_, 'm>, node: NodeId) -> Result<Scope<'m>, Refusal> {
        if subject.fp != FpMode::Fast {
            let place = place_of(subject.model, node);
            return Err(Refusal::Illegal(format!(
                "{place}: single precision changes how results are rounded; pass `fp=\"fast\"` to `hotloop.model`"
            )));
        }
        let model = subject.model;
        let spans = model.descendants(node).filter_map(|id| model[id].span);
        let mut scope =
            Scope { model, by_span: spans.map(|span| (span, Vec::new())).collect(), names: BTreeSet::new() };
        for (id, span) in model.node_ids().filter_map(|id| Some((id, model[id].span?))) {
            if model[id].kind.is_expression() {
                scope.by_span.entry(span).and_modify(|copies| copies.push(id));
            } else if model[id].kind.is_declaration() {
                scope.names.insert(&model[id].name);
            }
        }
        Ok(scope)
    }

    /// A template itself counts only if it has no instantiation.
    fn copies(&self, span: Span, is_alike: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        let all = self.by_span.get(&span).into_iter().flatten().copied().filter(|&id| is_alike(id));
        let (patterns, instances): (Vec<_>, Vec<_>) = all.partition(|&id| is_in_template(self.model, id));
        if instances.is_empty() { patterns } else { instances }
    }

    fn instantiated_math_name(&self, call: NodeId) -> Option<&'m str> {
        let span =
            self.model[call].span.filter(|_| self.model[call].kind == NodeKind::Call && self.model[call].editable)?;
        let instances =
            self.copies(span, |other| self.model[other].kind == NodeKind::Call && self.model[other].editable);
        math_name(self.model, *instances.first()?)
    }

    fn is_users_name(&self, name: &str) -> bool {
        self.names.contains(name) || self.model.units().iter().any(|unit| unit.macros.contains_key(name))
    }

    /// The tokens after a macro's name. There are none if it makes a string, which may be of their spelling.
    fn arguments(&self, expansion: Span) -> Vec<Span> {
        if !self.copies(expansion, |id| self.model[id].kind == NodeKind::String).is_empty() {
            return Vec::new();
        }
        let words = tokens_in(self.model, expansion).skip(1);
        words.map(|word| Span { start: word.range.start as u32, end: word.range.end as u32, ..expansion }).collect()
    }

    fn names_in_arguments(&self, expansion: Span, name: &str) -> Vec<Span> {
        let (words, text) = (self.arguments(expansion), |span: Span| self.model.files().text(span));
        let called = |triple: &[Span]| {
            let is_plain = !matches!(text(triple[0]).as_bytes(), b":" | b".");
            (is_plain && text(triple[1]) == name && text(triple[2]) == "(").then_some(triple[1])
        };
        words.windows(3).filter_map(called).collect()
    }

    fn numbers_in_arguments(&self, expansion: Span, value: f64) -> Vec<Span> {
        let text = |span: Span| self.model.files().text(span).as_bytes();
        let mut numbers: Vec<Span> = Vec::new();
        for word in self.arguments(expansion) {
            // The lexer splits `.5` and `1e-5`.
            let goes_on = |number: &&mut Span| {
                number.end == word.start
                    && matches!(
                        (text(**number), text(word)),
                        ([b'.'] | [.., b'e' | b'E', b'+' | b'-'], [b'0'..=b'9', ..]) | ([.., b'e' | b'E'], b"+" | b"-")
                    )
            };
            if let Some(number) = numbers.last_mut().filter(goes_on) {
                number.end = word.end;
            } else if matches!(text(word), [b'.' | b'0'..=b'9', ..]) {
                numbers.push(word);
            }
        }
        numbers.retain(|&number| {
            text(number).find_byteset(b".eE").is_some() && text(number).to_str_lossy().parse() == Ok(value)
        });
        numbers
    }
}
