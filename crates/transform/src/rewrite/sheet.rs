//! Sets pieces of the user's text beside and inside one another, in the style of a loop.
//!
//! A piece starts without indentation, and its later lines are indented as if it stood where the loop does.

use bstr::{BStr, BString, ByteSlice};
use hotloop_source::{Edit, Span};

use super::Refusal;
use super::target::Target;
use crate::layout;

/// Joins strings and pieces, which need not be UTF-8.
macro_rules! piece {
    ($($part:expr),* $(,)?) => {
        bstr::BString::from([$(AsRef::<[u8]>::as_ref(&$part)),*].concat())
    };
}
pub(super) use piece;

impl<'p> Target<'_, 'p> {
    fn margin(&self) -> &'p BStr {
        self.model().files()[self.span.file].indentation(self.span.start)
    }

    pub fn newline(&self) -> &'static str {
        self.model().files()[self.span.file].newline()
    }

    pub fn edited(&self, span: Span, edits: &[Edit]) -> Result<BString, Refusal> {
        self.model().files().edited_text(span, edits).map_err(|error| self.unsuitable(error.to_string()))
    }

    /// One below the other.
    pub fn stacked(&self, pieces: &[BString]) -> BString {
        bstr::join(piece!(self.newline(), self.margin()), pieces).into()
    }

    /// On a line of its own, one level further in.
    pub fn nested_in(&self, inner: &BString) -> BString {
        let unit = layout::indentation_unit(self.text(self.span), self.margin());
        piece!(self.newline(), self.margin(), unit, layout::indented(inner.as_bstr(), unit))
    }

    pub fn block(&self, pieces: &[BString]) -> BString {
        let inside = pieces.iter().filter(|inner| !inner.is_empty()).map(|inner| self.nested_in(inner));
        piece!("{", bstr::concat(inside), self.newline(), self.margin(), "}")
    }

    /// A loop of this head around the pieces, with its brace where this loop has its own.
    pub fn around(&self, head: &BStr, pieces: &[BString]) -> BString {
        let gap = Span { start: self.head.end, end: self.body_span.start, ..self.span };
        piece!(head, if self.has_braces() { self.text(gap) } else { " ".into() }, self.block(pieces))
    }

    /// The body with its comments, and without its braces.
    pub fn inside(&self) -> Span {
        match self.has_braces() {
            true => Span { start: self.body_span.start + 1, end: self.body_span.end - 1, ..self.span },
            false => Span { start: self.head.end, ..self.body_span },
        }
    }

    /// A stretch of the body as a piece.
    pub fn lifted(&self, span: Span, edits: &[Edit]) -> Result<BString, Refusal> {
        let (model, text) = (self.model(), self.edited(span, edits)?);
        let text = text.trim_with(|blank| blank.is_ascii_whitespace());
        let first = self.statements().first().and_then(|&first| model[first].span);
        let from = first.map_or(self.margin(), |first| model.files()[first.file].indentation(first.start));
        if text.ends_with(b"\\") {
            // The comment that this ends takes the next line too.
            return Ok(piece!(text, self.newline()));
        } else if layout::is_rigid(text) {
            return Ok(text.into());
        }
        let moved =
            text.lines_with_terminator().enumerate().map(|(number, line)| match line.strip_prefix(from.as_bytes()) {
                Some(rest) if number > 0 && !rest.trim().is_empty() => piece!(self.margin(), rest),
                _ => line.into(),
            });
        Ok(bstr::concat(moved).into())
    }
}
