//! Which nodes share no macro expansion with anything outside them.

use super::copy::Copier;
use crate::{NodeId, NodeKind, Span, lex};

#[derive(Clone, Copy, Default)]
pub(super) struct Edges {
    pub first_token: u32,
    pub ends_in_macro: bool,
    /// It starts and ends in one file.
    pub is_whole: bool,
}

impl Copier<'_, '_> {
    /// Marks every node from `first` on.
    pub(super) fn mark_editable(&mut self, first: NodeId) {
        for id in (first.0..self.model.nodes.len() as u32).map(NodeId) {
            if self.model[id].parent.is_none() {
                let clean_end = !self.edges_of(id).ends_in_macro;
                self.mark(id, !self.model[id].in_macro, clean_end);
            }
        }
    }

    fn edges_of(&self, id: NodeId) -> Edges {
        self.edges.get(&id).copied().unwrap_or_default()
    }

    /// An edge is clean if no token from outside the node is in the same expansion as the token there.
    fn mark(&mut self, id: NodeId, clean_start: bool, clean_end: bool) {
        let edges = self.edges_of(id);
        self.node(id).editable = edges.is_whole && clean_start && clean_end;
        let (kind, outer) = (self.model[id].kind, self.model[id].span);
        let children = self.model[id].children.iter();
        let mut children: Vec<(Option<Span>, NodeId)> =
            children.map(|&child| (self.model[child].span, child)).collect();
        children.sort_by_key(|(span, _)| span.map(|span| (span.file, span.start)));
        for (index, &(span, child)) in children.iter().enumerate() {
            let Some(span) = span else {
                self.mark(child, false, false);
                continue;
            };
            let inner = self.edges_of(child);
            let neighbour = |index: usize| children.get(index)?.0.filter(|other| other.file == span.file);
            let outer = outer.filter(|outer| outer.file == span.file);
            let starts_clean = !self.model[child].in_macro
                || match neighbour(index.wrapping_sub(1)) {
                    Some(previous) => self.are_apart(kind, previous, span),
                    None if inner.first_token == edges.first_token => clean_start,
                    None => outer.is_none_or(|outer| outer.start < span.start),
                };
            let ends_clean = !inner.ends_in_macro
                || match neighbour(index + 1) {
                    // The declarators of `int a = N, b;` all start at the type.
                    Some(next) if self.model[child].kind == NodeKind::Variable && next.start == span.start => {
                        span.end < next.end
                    }
                    Some(next) => self.are_apart(kind, span, next),
                    None if outer.is_some_and(|outer| span.end >= outer.end) => clean_end && ends_with_child(kind),
                    // The `;` after a macro may belong to a later statement of the same macro.
                    None => clean_end || !matches!(kind, NodeKind::ExpressionStatement | NodeKind::Return),
                };
            self.mark(child, starts_clean, ends_clean);
        }
    }

    /// Whether two neighbours leave between them whatever their parent has there.
    fn are_apart(&self, parent: NodeKind, left: Span, right: Span) -> bool {
        use NodeKind::*;
        let has_separator = || {
            let next = lex::code_tokens(self.model.files[left.file].bytes(), left.end as usize).next();
            next.is_some_and(|token| token.range.start < right.start as usize)
        };
        left.end <= right.start && (matches!(parent, Unit | Namespace | Record | Compound | For) || has_separator())
    }
}

fn ends_with_child(kind: NodeKind) -> bool {
    use NodeKind::*;
    matches!(
        kind,
        Implicit
            | Binary
            | Prefix
            | Conditional
            | Variable
            | Function
            | If
            | Switch
            | Case
            | Default
            | For
            | RangeFor
            | While
            | Label
            | Extent
    )
}
