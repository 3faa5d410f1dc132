//! The loop that a rewrite is asked to rearrange, once its text is known to be free to move.

use bstr::BStr;
use hotloop_analysis::Dependence;
use hotloop_ir::{FunctionId, LoopId, Region};
use hotloop_source::lex::{Token, code_tokens, tokens};
use hotloop_source::{Model, NodeId, NodeKind, Pragma, Span};

use super::macros::Macros;
use super::{Refusal, Rewritten, Subject};

#[derive(Clone, Copy)]
pub struct Target<'s, 'p> {
    pub subject: Subject<'s, 'p>,
    pub node: NodeId,
    pub site: LoopId,
    pub span: Span,
    /// From its first word to its last `)` before the body.
    pub head: Span,
    pub body: NodeId,
    pub body_span: Span,
    /// One of a template's instantiations.
    pub function: FunctionId,
    verb: &'static str,
}

/// Runs `rewrite` for each function that the loop is in. As they share its text, they must agree.
pub fn rewrite_loop<'s, 'p>(
    subject: Subject<'s, 'p>,
    node: NodeId,
    verb: &'static str,
    rewrite: impl Fn(Target<'s, 'p>) -> Rewritten,
) -> Rewritten {
    let first = Target::new(subject, node, verb)?;
    let edits = rewrite(first)?;
    for &function in &subject.program()[first.site].functions[1..] {
        if rewrite(Target { function, ..first })? != edits {
            return Err(first.unsuitable("the instantiations of its template would need different code"));
        }
    }
    Ok(edits)
}

impl<'s, 'p> Target<'s, 'p> {
    fn new(subject: Subject<'s, 'p>, node: NodeId, verb: &'static str) -> Result<Self, Refusal> {
        let (model, program) = (subject.model, subject.program());
        let place = model[node].span.map_or("outside the sources".into(), |span| model.files().describe(span));
        let refuse = |why: &str| Refusal::Unsuitable(format!("{place}: cannot {verb} this: {why}"));
        let site = subject.site(node).ok_or_else(|| refuse("it is not a loop"))?;
        if let Some(why) = &program[site].frozen {
            return Err(refuse(why));
        }
        let function = *program[site].functions.first().ok_or_else(|| refuse("its template is never instantiated"))?;
        let (span, body_span) = (program[site].span, program[site].body);
        let body = model.body(node).filter(|&body| model[body].editable && !model[node].in_macro);
        let body = body.ok_or_else(|| refuse("it is written inside a macro"))?;
        let bytes = model.files()[span.file].bytes();
        let before_body =
            code_tokens(bytes, span.start as usize).take_while(|it| it.range.start < body_span.start as usize);
        let last = before_body.last().filter(|token| token.text == b")");
        let end =
            last.ok_or_else(|| refuse("only `for` and `while` loops with plain headers are rewritten"))?.range.end;
        let head = Span { end: end as u32, ..span };
        let target = Target { subject, node, site, span, head, body, body_span, function, verb };
        target.check_pragmas().map(|()| target)
    }

    /// Another loop of the same function.
    pub fn other(&self, node: NodeId) -> Result<Self, Refusal> {
        Ok(Target { function: self.function, ..Target::new(self.subject, node, self.verb)? })
    }

    fn check_pragmas(&self) -> Result<(), Refusal> {
        let model = self.model();
        let around: Vec<Span> = model.ancestors(self.node).filter_map(|outer| model[outer].span).collect();
        let is_in_the_way = |pragma: &&Pragma| {
            let is_neutral = ["scop", "endscop", "GCC diagnostic"].iter().any(|start| pragma.text.starts_with(start));
            let binds_nest = pragma.words().any(|word| matches!(word, "collapse" | "ordered" | "tile" | "interchange"));
            (pragma.precedes(self.span) && !is_neutral)
                || (self.span.contains(pragma.span) && matches!(pragma.words().next(), Some("omp" | "acc")))
                || (binds_nest && around.iter().any(|&outer| pragma.precedes(outer)))
        };
        if let Some(pragma) = self.subject.program().pragmas.iter().find(is_in_the_way) {
            let place = model.files().describe(pragma.span);
            return Err(self.unsuitable(format!("`#pragma {}` at {place} depends on its shape", pragma.text)));
        }
        self.check_no_directives(Span { end: self.body_span.start, ..self.span })
    }

    pub fn check_no_directives(&self, span: Span) -> Result<(), Refusal> {
        match tokens(self.text(span), 0).find(Token::is_directive) {
            Some(directive) => Err(self.unsuitable(format!("`{}` is in the way", BStr::new(directive.text)))),
            None => Ok(()),
        }
    }

    pub fn model(&self) -> &'p Model {
        self.subject.model
    }

    pub fn text(&self, span: Span) -> &'p BStr {
        self.model().files().text(span)
    }

    pub fn macros(&self) -> Macros {
        Macros::new(self.model(), &self.model().units()[self.model()[self.node].unit as usize])
    }

    pub fn region(&self) -> Result<Region<'p>, Refusal> {
        let region = Region::close(self.subject.program(), self.site, self.function);
        region.ok_or_else(|| self.unsuitable("it is inside a construct that is not modelled"))
    }

    /// Those of a body in braces, or else the body itself.
    pub fn statements(&self) -> Vec<NodeId> {
        let body = &self.model()[self.body];
        if self.has_braces() { body.children.clone() } else { vec![self.body] }
    }

    pub fn has_braces(&self) -> bool {
        let body = &self.model()[self.body];
        body.kind == NodeKind::Compound && !body.in_macro && self.text(self.body_span).ends_with(b"}")
    }

    /// The loop that is this one's whole body.
    pub fn nested(&self) -> Result<Self, Refusal> {
        let model = self.model();
        let mut inner = self.body;
        while let (NodeKind::Compound, &[only]) = (model[inner].kind, &model[inner].children[..]) {
            inner = only;
        }
        if !model[inner].kind.is_loop() {
            return Err(self.unsuitable("its body is not just one loop; distribute it first if it holds one"));
        }
        let nested = self.other(inner)?;
        self.check_no_directives(Span { end: nested.span.start, ..self.span }).map(|()| nested)
    }

    /// Whether the body has a `break` or `continue` of this kind that belongs to this loop.
    pub fn has_jump(&self, kind: NodeKind) -> bool {
        let model = self.model();
        let takes_it = |&outer: &NodeId| {
            model[outer].kind.is_loop() || (model[outer].kind == NodeKind::Switch && kind == NodeKind::Break)
        };
        let mut jumps = model.descendants(self.body).filter(|&node| model[node].kind == kind);
        jumps.any(|jump| model.ancestors(jump).find(takes_it) == Some(self.node))
    }

    pub fn holds(&self, kind: NodeKind) -> bool {
        self.model().descendants(self.node).any(|node| self.model()[node].kind == kind)
    }

    fn refusal(&self, why: impl AsRef<str>) -> String {
        format!("{}: cannot {} this loop: {}", self.model().files().describe(self.span), self.verb, why.as_ref())
    }

    pub fn unsuitable(&self, why: impl AsRef<str>) -> Refusal {
        Refusal::Unsuitable(self.refusal(why))
    }

    pub fn illegal(&self, why: impl AsRef<str>) -> Refusal {
        Refusal::Illegal(self.refusal(why))
    }

    pub fn blocked_by(&self, dependence: &Dependence) -> Refusal {
        let (first, rest) = dependence.text.split_at_checked(1).unwrap_or_default();
        self.illegal(first.to_lowercase() + rest.trim_end_matches('.'))
    }
}

/// Whether evaluating the expression may change something. Of calls, only a library container's accessors do not.
pub fn has_effects(model: &Model, expression: NodeId) -> bool {
    model.descendants(expression).any(|id| {
        let node = &model[id];
        match node.kind {
            NodeKind::Prefix | NodeKind::Postfix => matches!(node.name.as_str(), "++" | "--"),
            NodeKind::Binary => node.name.ends_with('=') && !matches!(node.name.as_str(), "==" | "!=" | "<=" | ">="),
            NodeKind::Call => {
                !calls_library(model, id) || !matches!(node.name.as_str(), "operator[]" | "size" | "data")
            }
            kind => kind == NodeKind::StatementExpression,
        }
    })
}

pub fn calls_library(model: &Model, call: NodeId) -> bool {
    let declaration = model[call].referenced.and_then(|callee| model[callee].declaration.as_ref());
    declaration.is_some_and(|declaration| declaration.is_system)
}

/// The uses of names at or below `node`.
pub fn names(model: &Model, node: NodeId) -> impl Iterator<Item = NodeId> {
    model.descendants(node).filter(|&inner| model[inner].kind == NodeKind::Name)
}

/// Whether what the name refers to is declared inside `span`.
pub fn is_declared_in(model: &Model, name: NodeId, span: Span) -> bool {
    model[name].referenced.and_then(|declaration| model[declaration].span).is_some_and(|own| span.contains(own))
}

/// The names that are declared at or below `node`.
pub fn declared_names(model: &Model, node: NodeId) -> impl Iterator<Item = &str> {
    model.descendants(node).filter(|&id| model[id].kind.is_declaration()).map(|id| model[id].name.as_str())
}
