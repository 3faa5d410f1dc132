//! Text that goes around pieces of source, kept properly nested.

use std::cmp::Reverse;
use std::collections::HashSet;

use hotloop_source::{Edit, Span};

#[derive(Default)]
pub struct Wraps {
    /// Of two around the same span, the earlier is outside.
    pairs: Vec<(Span, String, String)>,
    replacements: Vec<Edit>,
    /// A header or a template is met several times, and must be wrapped once.
    roles: HashSet<(Span, String)>,
}

impl Wraps {
    /// Does nothing if `span` has been wrapped in this role.
    pub fn wrap(&mut self, span: Span, role: &str, open: impl Into<String>, close: impl Into<String>) {
        if self.roles.insert((span, role.into())) {
            self.pairs.push((span, open.into(), close.into()));
        }
    }

    /// Nothing in `span` may be wrapped.
    pub fn replace(&mut self, span: Span, text: impl Into<String>) {
        if self.roles.insert((span, String::new())) {
            self.replacements.push(Edit::new(span, text.into()));
        }
    }

    pub fn into_edits(self) -> Vec<Edit> {
        let mut pairs: Vec<_> = self.pairs.iter().collect();
        pairs.sort_by_key(|(span, ..)| (span.start, Reverse(span.end)));
        // At one place, edits keep this order.
        let closings = pairs.iter().rev().map(|(span, _, close)| (span.after(), close));
        let openings = pairs.iter().map(|(span, open, _)| (span.before(), open));
        let texts = closings.chain(openings).filter(|(_, text)| !text.is_empty());
        texts.map(|(at, text)| Edit::new(at, format!(" {text} "))).chain(self.replacements).collect()
    }
}
