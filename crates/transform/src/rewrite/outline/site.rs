//! The loop that moves, and what surrounds it.

use std::collections::BTreeSet;

use bstr::{BStr, ByteSlice};
use hotloop_ir::Tree;
use hotloop_source::lex::{Token, tokens};
use hotloop_source::{File, Language, Model, NodeId, NodeKind, Pragma, Role, Span, TranslationUnit};

use crate::rewrite::macros::{Macros, Words, directive_keyword};
use crate::rewrite::target::declared_names;
use crate::rewrite::written::{is_cpp, is_in_template, place_of};
use crate::rewrite::{Refusal, Subject};

pub struct Site<'s, 'p> {
    pub subject: Subject<'s, 'p>,
    pub model: &'p Model,
    pub node: NodeId,
    /// The loop with its pragmas.
    pub span: Span,
    /// The function or lambda that a `return` in the loop leaves.
    pub function: NodeId,
    /// The declaration, in a class or a namespace, that holds the loop.
    pub host: NodeId,
    pub host_span: Span,
    pub is_cpp: bool,
    pub macros: Macros,
    /// What the moving text may name.
    pub words: Words,
    /// The loop in each unit and instantiation. A template itself counts only if it has no instantiation.
    pub instances: Vec<NodeId>,
}

impl<'s, 'p> Site<'s, 'p> {
    pub fn new(subject: Subject<'s, 'p>, node: NodeId) -> Option<Site<'s, 'p>> {
        let model = subject.model;
        let loop_span = model[node].span.filter(|_| model[node].kind.is_loop())?;
        let is_copy = |&id: &NodeId| model[id].kind == model[node].kind && model[id].span == Some(loop_span);
        let copies: Vec<NodeId> = model.node_ids().filter(is_copy).collect();
        let is_written = |&id: &NodeId| model.ancestors(id).any(|outer| model[outer].kind == NodeKind::Unit);
        let node = std::iter::once(node).chain(copies.iter().copied()).find(is_written)?;
        let (patterns, instances): (Vec<_>, Vec<_>) = copies.into_iter().partition(|&id| is_in_template(model, id));

        let function = model.ancestors(node).find(|&outer| model[outer].kind == NodeKind::Function)?;
        let host = model.ancestors(node).find(|&outer| {
            let scope = model[outer].parent.map(|scope| model[scope].kind);
            matches!(scope, Some(NodeKind::Unit | NodeKind::Namespace | NodeKind::Record))
        })?;
        let host_span = model[host].span?;
        let span = with_pragmas(model, host_span, loop_span);
        let macros = Macros::new(model, &model.units()[model[node].unit as usize]);
        let words = macros.words(model.files().text(span));
        let instances = if instances.is_empty() { patterns } else { instances };
        let is_cpp = is_cpp(model, node);
        Some(Site { subject, model, node, span, function, host, host_span, is_cpp, macros, words, instances })
    }

    pub fn unit(&self) -> &'p TranslationUnit {
        &self.model.units()[self.model[self.node].unit as usize]
    }

    pub fn file(&self) -> &'p File {
        &self.model.files()[self.span.file]
    }

    pub fn text(&self, span: Span) -> &'p BStr {
        self.model.files().text(span)
    }

    pub fn range(&self, start: usize, end: usize) -> Span {
        Span { file: self.span.file, start: start as u32, end: end as u32 }
    }

    pub fn is_cpp_since(&self, year: u16) -> bool {
        matches!(self.unit().language, Language::Cpp(standard) if standard >= year)
    }

    pub fn holds(&self, node: NodeId) -> bool {
        self.model[node].span.is_some_and(|span| self.span.contains(span))
    }

    /// From the loop's parent to its host.
    pub fn surroundings(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.model.ancestors(self.node).take_while(|&outer| Some(outer) != self.model[self.host].parent)
    }

    /// Whether the loop is in a template that only the user's code can instantiate, and does.
    pub fn shows_every_instance(&self) -> bool {
        let (host, declared) = (&self.model[self.host], self.model.declared(self.host));
        // The library's templates, whose bodies the tree lacks, call these.
        let is_protocol = host.name.starts_with("operator")
            || declared.is_virtual
            || !matches!(declared.role, Role::Free | Role::Method)
            || matches!(host.name.as_str(), "swap" | "begin" | "end" | "size" | "data" | "get" | "format");
        self.function == self.host
            && !is_protocol
            && is_in_template(self.model, self.node)
            && self.instances.iter().all(|&it| !is_in_template(self.model, it))
    }

    /// Whether the code at `span` may run before the loop ends.
    pub fn may_precede(&self, span: Span) -> bool {
        span.start < self.span.end
            || self.function != self.host
            || self.surroundings().any(|outer| self.model[outer].kind.is_loop())
            || self.model.descendants(self.host).any(|id| self.model[id].kind == NodeKind::Label)
    }

    /// The nodes of the loop, but for those of the lambdas and classes in it.
    pub fn own_nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.model.descendants(self.node).filter(|&id| self.function_of(id) == Some(self.function))
    }

    pub fn function_of(&self, node: NodeId) -> Option<NodeId> {
        self.model.ancestors(node).find(|&outer| self.model[outer].kind == NodeKind::Function)
    }

    pub fn pragmas_in(&self, span: Span) -> impl Iterator<Item = &'p Pragma> + use<'p> {
        self.subject.program().pragmas.iter().filter(move |pragma| span.contains(pragma.span))
    }

    /// The OpenMP and OpenACC directives that the loop runs under, outermost first.
    pub fn enclosing_directives(&self) -> Vec<&'p Pragma> {
        let statements = std::iter::once(self.node).chain(self.surroundings());
        let spans: Vec<Span> = statements.filter_map(|id| self.model[id].span).collect();
        let encloses = |pragma: &&Pragma| {
            matches!(pragma.words().next(), Some("omp" | "acc"))
                && !self.span.contains(pragma.span)
                && spans.iter().any(|&span| pragma.precedes(span))
        };
        self.pragmas_in(self.host_span).filter(encloses).collect()
    }

    /// Whether `variable` is the counter of a loop that `directive` is for.
    pub fn counts_under(&self, directive: &Pragma, variable: NodeId) -> bool {
        let model = self.model;
        let mut loops = model.descendants(self.node).filter(|&id| model[id].kind == NodeKind::For);
        let Some(outer) = loops.find(|&id| model[id].span.is_some_and(|span| directive.precedes(span))) else {
            return false;
        };
        let is_bound =
            |&id: &NodeId| model[id].kind == NodeKind::For && (id == outer || directive.text.contains("collapse"));
        let starts = model.descendants(outer).filter(is_bound).filter_map(|id| model[id].children.first());
        let mut targets = starts.filter_map(|&start| {
            model.descendants(start).find(|&id| model[id].kind.is_declaration() || model[id].kind == NodeKind::Name)
        });
        targets.any(|target| model[target].referenced == Some(variable))
    }

    /// The names that are declared inside the loop.
    pub fn inner_names(&self) -> BTreeSet<&'p str> {
        declared_names(self.model, self.node).collect()
    }

    /// A name from `stem` that the host's text can't mean anything by.
    pub fn fresh_name(&self, stem: &str, new_function: &str) -> String {
        let used = self.macros.words(self.text(self.host_span));
        let is_free =
            |name: &String| !used.all.contains(name) && !self.unit().macros.contains_key(name) && name != new_function;
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        std::iter::once(stem.to_string()).chain(numbered).find(is_free).unwrap_or_default()
    }

    pub fn refusal(&self, at: NodeId, why: impl std::fmt::Display) -> Refusal {
        Refusal::Unsuitable(format!("{}: cannot move the loop to a function: {why}", place_of(self.model, at)))
    }
}

/// A variable with no name outside its function.
pub fn is_local_variable(model: &Model, node: NodeId) -> bool {
    let declared = model.declared(node);
    let is_in_function = declared.owner.is_some_and(|owner| model[owner].kind == NodeKind::Function);
    match model[node].kind {
        NodeKind::Parameter => true,
        NodeKind::Variable | NodeKind::Binding => is_in_function && (declared.is_definition || !declared.is_static),
        _ => false,
    }
}

/// Takes in the pragmas that apply to the loop, with any `#if` that holds only such.
fn with_pragmas(model: &Model, host: Span, mut span: Span) -> Span {
    let bytes = &model.files()[span.file].bytes()[..span.start as usize];
    let before: Vec<Token> =
        tokens(bytes, if host.file == span.file { host.start } else { span.start } as usize).collect();
    let (mut depth, mut has_pragma) = (0, false);
    for token in before.iter().rev() {
        let here = Span { start: token.range.start as u32, end: token.range.end as u32, ..span };
        let known = model.pragmas().iter().find(|pragma| pragma.span.contains(here));
        match (known, directive_keyword(token)) {
            (Some(pragma), _) if is_for_loops(pragma.text.as_bytes()) => has_pragma = true,
            (None, Some(("pragma", rest))) if is_for_loops(rest) => has_pragma = true,
            (None, Some(("endif", _))) => depth += 1,
            (None, Some(("else" | "elif", _))) if depth > 0 => {}
            (None, Some(("if" | "ifdef" | "ifndef", _))) if depth > 0 => depth -= 1,
            _ => break,
        }
        if depth == 0 && std::mem::take(&mut has_pragma) {
            span.start = here.start;
        }
    }
    span
}

fn is_for_loops(pragma: &[u8]) -> bool {
    let words: Vec<&[u8]> = tokens(pragma, 0).map(|word| word.text).collect();
    let shares_loop = |word: &&[u8]| {
        matches!(word.to_str(), Ok("for" | "simd" | "loop" | "taskloop" | "distribute" | "unroll" | "tile"))
    };
    match &words[..] {
        [b"omp" | b"acc", rest @ ..] => rest.iter().any(shares_loop),
        [b"scop" | b"endscop" | b"region" | b"endregion" | b"STDC" | b"push_macro" | b"pop_macro", ..] => false,
        [_, b"diagnostic" | b"fp", ..] => false,
        _ => true,
    }
}
