//! The loop or function that is measured.

use hotloop_ir::{LoopId, Program};
use hotloop_source::{Model, NodeId, NodeKind, Span};

use crate::guard::find_keyword;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub struct Target<'m> {
    pub model: &'m Model,
    pub node: NodeId,
    pub span: Span,
    pub body: NodeId,
}

impl<'m> Target<'m> {
    /// A lambda stands for its function.
    pub fn new(model: &'m Model, given: NodeId) -> Result<Target<'m>> {
        let last = model[given].children.last().copied();
        let node = last.filter(|_| model[given].kind == NodeKind::Lambda).unwrap_or(given);
        let refuse = |reason: &str| Error::Unmeasurable {
            place: model[given].span.map_or("a system header".into(), |span| model.files().describe(span)),
            reason: reason.into(),
        };
        let (Some(span), Some(body)) = (model[node].span, model.body(node)) else {
            return Err(refuse(match model[node].kind {
                NodeKind::Function => "it declares a function without defining it",
                _ => "it is neither a loop nor a function's definition",
            }));
        };
        let is_written_out = match model[node].kind {
            NodeKind::Function => model[body].editable && !model[body].in_macro,
            _ => model[node].editable && model[body].editable,
        };
        if !is_written_out {
            return Err(refuse("it is written inside a macro"));
        }
        Ok(Target { model, node, span, body })
    }

    pub fn is_loop(&self) -> bool {
        self.model[self.node].kind.is_loop()
    }

    pub fn place(&self) -> String {
        self.model.files().describe(self.span)
    }

    pub fn refusal(&self, reason: impl Into<String>) -> Error {
        Error::Unmeasurable { place: self.place(), reason: reason.into() }
    }

    /// Names the cause where probes do not build because they cannot be constant expressions.
    pub fn blame(&self, error: Error) -> Error {
        match error {
            Error::ProbesDoNotBuild(_) if find_keyword(self.model, self.function(), "constexpr").is_some() => {
                self.refusal("the compiler has to evaluate its `constexpr` function")
            }
            other => other,
        }
    }

    /// The function that it is or is in.
    pub fn function(&self) -> NodeId {
        function_of(self.model, self.node).unwrap_or(self.node)
    }

    /// Its node in each unit and each instantiation, without the template itself.
    pub fn copies(&self) -> Vec<NodeId> {
        let model = self.model;
        let body_span = model[self.body].span;
        let is_copy = |&node: &NodeId| {
            model[node].kind == model[self.node].kind
                && model.body(node).is_some_and(|body| model[body].span == body_span)
                && !is_dependent(model, node)
        };
        model.node_ids().filter(is_copy).collect()
    }
}

/// `None` for `do { } while (0)`, which only groups statements.
pub fn site_at(program: &Program, span: Span) -> Option<LoopId> {
    program.loop_ids().find(|&id| program[id].span == span)
}

/// The innermost function that `node` is or is in.
pub fn function_of(model: &Model, node: NodeId) -> Option<NodeId> {
    std::iter::once(node).chain(model.ancestors(node)).find(|&outer| model[outer].kind == NodeKind::Function)
}

/// It is a template, or is part of one.
pub fn is_dependent(model: &Model, node: NodeId) -> bool {
    let declared = |node: NodeId| model[node].declaration.as_deref();
    let owners = std::iter::successors(function_of(model, node), |&inner| declared(inner)?.owner);
    owners.chain(model.ancestors(node)).any(|outer| declared(outer).is_some_and(|facts| facts.is_template))
}
