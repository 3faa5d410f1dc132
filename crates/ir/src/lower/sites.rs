//! The loops as written: where they stand, their pragmas, and whether their text may be replaced.

use std::collections::{BTreeMap, HashMap};

use hotloop_source::lex::{code_tokens, tokens};
use hotloop_source::{Constant, Model, NodeId, NodeKind, Span};

use super::{Lowering, Tree};
use crate::{LoopForm, LoopId, LoopSite};

/// `do { } while (0)` only groups statements.
pub(super) fn runs_once(model: &Model, node: NodeId) -> bool {
    let is_false = |&test: &NodeId| {
        let test = &model[model.peel(test)];
        test.kind == NodeKind::Literal && test.value == Some(Constant::Int(0))
    };
    model[node].kind == NodeKind::Do && model[node].children.get(1).is_some_and(is_false)
}

impl Lowering<'_> {
    pub fn find_sites(&mut self) {
        let model = self.model;
        // The loops of one macro share a span, and are told apart by their order in their function.
        let mut earlier: HashMap<(Option<NodeId>, Span), usize> = HashMap::new();
        let mut written: BTreeMap<(Span, usize), Vec<NodeId>> = BTreeMap::new();
        for node in model.node_ids().filter(|&node| model[node].kind.is_loop() && !runs_once(model, node)) {
            let Some(span) = model[node].span else { continue };
            let function = model.ancestors(node).find(|&outer| model[outer].kind == NodeKind::Function);
            let count = earlier.entry((function, span)).or_default();
            written.entry((span, *count)).or_default().push(node);
            *count += 1;
        }
        for (&(span, _), nodes) in &written {
            let id = LoopId(self.program.loops.len() as u32);
            self.sites.extend(nodes.iter().map(|&node| (node, id)));
            let mut site = describe(model, nodes[0], span);
            site.frozen = nodes.iter().find_map(|&node| why_frozen(model, node, span)).map(String::from);
            if written.contains_key(&(span, 1)) {
                site.frozen.get_or_insert_with(|| "its text stands for several loops".into());
            }
            self.program.loops.push(site);
        }
    }
}

fn describe(model: &Model, node: NodeId, span: Span) -> LoopSite {
    let leading = || model.pragmas().iter().filter(|pragma| pragma.precedes(span));
    let around: Vec<Span> = model
        .ancestors(node)
        .filter(|&outer| model[outer].kind.is_statement())
        .filter_map(|outer| model[outer].span)
        .collect();
    let has_openmp = model.pragmas().iter().filter(|pragma| pragma.is_openmp()).any(|pragma| {
        span.contains(pragma.span) || pragma.precedes(span) || around.iter().any(|&outer| pragma.precedes(outer))
    });
    let is_for_the_compiler = |words: &str| {
        ["GCC unroll", "GCC ivdep", "GCC novector", "clang loop", "unroll", "nounroll"]
            .iter()
            .any(|start| words.starts_with(start))
    };
    LoopSite {
        span,
        body: model.body(node).and_then(|body| model[body].span).unwrap_or(span),
        form: match model[node].kind {
            NodeKind::For => LoopForm::For { is_canonical: true },
            NodeKind::RangeFor => LoopForm::RangeFor,
            NodeKind::While => LoopForm::While,
            _ => LoopForm::Do,
        },
        setup: None,
        functions: Vec::new(),
        frozen: None,
        has_openmp,
        pragmas: leading().filter(|pragma| is_for_the_compiler(&pragma.text)).map(|pragma| pragma.span).collect(),
        asserted_parallel: leading().find(|pragma| pragma.assertion() == Some("parallel")).map(|pragma| pragma.span),
        asserted_extents: Vec::new(),
    }
}

fn why_frozen(model: &Model, node: NodeId, span: Span) -> Option<&'static str> {
    if !model[node].editable {
        return Some("it is written inside a macro");
    }
    let inside = |inner: NodeId| match model[inner].kind {
        NodeKind::Label => Some("it holds a label"),
        NodeKind::Asm => Some("it holds inline assembly"),
        NodeKind::Variable if model.declared(inner).is_static || model.declared(inner).is_thread_local => {
            Some("it declares a static variable")
        }
        NodeKind::Case | NodeKind::Default => {
            let mut between = model.ancestors(inner).take_while(|&outer| outer != node);
            between
                .all(|outer| model[outer].kind != NodeKind::Switch)
                .then_some("it holds a case of a switch around it")
        }
        _ => None,
    };
    let in_constexpr = || {
        let function = model.ancestors(node).find(|&outer| model[outer].kind == NodeKind::Function)?;
        let (whole, body) = (model[function].span?, model[model.body(function)?].span?);
        let header = code_tokens(model.files()[whole.file].bytes(), whole.start as usize);
        let mut header = header.take_while(|token| token.range.start < body.start as usize);
        header.any(|token| matches!(token.text, b"constexpr" | b"consteval")).then_some("it is in a constexpr function")
    };
    model
        .descendants(node)
        .find_map(inside)
        .or_else(|| directive_problem(model.files().text(span)))
        .or_else(in_constexpr)
}

fn directive_problem(text: &[u8]) -> Option<&'static str> {
    const UNBALANCED: Option<&str> = Some("it starts or ends inside an `#if`");
    let mut depth = 0;
    for directive in tokens(text, 0).filter(|token| token.is_directive()) {
        match tokens(directive.text, 1).next().map_or(&[][..], |word| word.text) {
            b"define" | b"undef" => return Some("it defines a macro"),
            b"include" => return Some("it includes a file"),
            b"if" | b"ifdef" | b"ifndef" => depth += 1,
            b"else" | b"elif" | b"endif" if depth == 0 => return UNBALANCED,
            b"endif" => depth -= 1,
            _ => {}
        }
    }
    UNBALANCED.filter(|_| depth != 0)
}
