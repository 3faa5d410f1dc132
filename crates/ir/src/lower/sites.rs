//! The loops as written: where they stand, their pragmas, and whether their text may be replaced.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use hotloop_source::lex::{code_tokens, tokens};
use hotloop_source::{Constant, FileId, Model, NodeId, NodeKind, Pragma, Span};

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
        let possible = PragmaIndex::of(&self.program.pragmas);
        for (&(span, _), nodes) in &written {
            let id = LoopId(self.program.loops.len() as u32);
            self.sites.extend(nodes.iter().map(|&node| (node, id)));
            let mut site = describe(model, &self.survey.pragmas, &possible, nodes[0], span);
            site.frozen = nodes.iter().find_map(|&node| why_frozen(model, node, span)).map(String::from);
            if written.contains_key(&(span, 1)) {
                site.frozen.get_or_insert_with(|| "its text stands for several loops".into());
            }
            self.program.loops.push(site);
        }
    }
}

fn is_for_the_compiler(pragma: &str) -> bool {
    ["GCC unroll", "GCC ivdep", "GCC novector", "clang loop", "unroll", "nounroll"]
        .iter()
        .any(|start| pragma.starts_with(start))
}

/// The model's pragmas, and those for loops and threads that an `#if` leaves out, as `#ifdef _OPENMP` does.
pub(super) fn possible_pragmas(model: &Model) -> Vec<Pragma> {
    let mut pragmas = model.pragmas().to_vec();
    let known: HashSet<Span> = pragmas.iter().map(|pragma| pragma.span).collect();
    let files: BTreeSet<_> = model.units().iter().flat_map(|unit| unit.files.iter().copied()).collect();
    for file in files {
        let bytes = model.files()[file].bytes();
        // For each `#if` around a directive, whether it is an `#if 0`, which nothing turns on.
        let mut are_off = Vec::new();
        for directive in tokens(bytes, 0).filter(|token| token.is_directive()) {
            let words: Vec<&[u8]> = tokens(directive.text, 1).take(3).map(|word| word.text).collect();
            match words[..] {
                [b"if", b"0"] => are_off.push(true),
                [b"if" | b"ifdef" | b"ifndef", ..] => are_off.push(false),
                [b"else" | b"elif", ..] => are_off.last_mut().into_iter().for_each(|is_off| *is_off = false),
                [b"endif", ..] => drop(are_off.pop()),
                _ => {}
            }
            let span = Span { file, start: directive.range.start as u32, end: directive.range.end as u32 };
            let keyword = tokens(directive.text, 1).next().filter(|word| word.text == b"pragma");
            let Some(keyword) = keyword.filter(|_| !known.contains(&span) && !are_off.contains(&true)) else {
                continue;
            };
            let rest = String::from_utf8_lossy(&directive.text[keyword.range.end..]);
            let text = rest.split_whitespace().filter(|&word| word != "\\").collect::<Vec<_>>().join(" ");
            let subject = code_tokens(bytes, directive.range.end).next().map_or(span.end, |it| it.range.start as u32);
            let pragma = Pragma { span, text, subject };
            pragmas.extend(Some(pragma).filter(|it| it.is_openmp() || is_for_the_compiler(&it.text)));
        }
    }
    pragmas.sort_by_key(|pragma| pragma.span);
    pragmas
}

#[derive(Default)]
pub(super) struct PragmaIndex<'p> {
    /// In source order.
    all: &'p [Pragma],
    by_subject: HashMap<(FileId, u32), Vec<&'p Pragma>>,
}

impl<'p> PragmaIndex<'p> {
    pub fn of(all: &'p [Pragma]) -> PragmaIndex<'p> {
        let mut by_subject = HashMap::<_, Vec<_>>::new();
        all.iter().for_each(|pragma| by_subject.entry((pragma.span.file, pragma.subject)).or_default().push(pragma));
        PragmaIndex { all, by_subject }
    }

    pub fn before(&self, span: Span) -> impl Iterator<Item = &'p Pragma> {
        self.by_subject.get(&(span.file, span.start)).into_iter().flatten().copied()
    }

    pub fn within(&self, span: Span) -> impl Iterator<Item = &'p Pragma> {
        let first = self.all.partition_point(|pragma| pragma.span < span.before());
        self.all[first..].iter().take_while(move |pragma| span.contains(pragma.span))
    }
}

fn describe(model: &Model, certain: &PragmaIndex, possible: &PragmaIndex, node: NodeId, span: Span) -> LoopSite {
    let leading = || possible.before(span);
    let around: Vec<Span> = model
        .ancestors(node)
        .filter(|&outer| model[outer].kind.is_statement())
        .filter_map(|outer| model[outer].span)
        .collect();
    let has_openmp = |pragmas: &PragmaIndex| {
        let outer = around.iter().chain([&span]).flat_map(|&outer| pragmas.before(outer));
        outer.chain(pragmas.within(span)).any(Pragma::is_openmp)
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
        has_openmp: has_openmp(certain),
        may_have_openmp: has_openmp(possible),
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
