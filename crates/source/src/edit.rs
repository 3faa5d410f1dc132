//! Byte-exact edits: whatever lies outside them survives unchanged.

use std::collections::BTreeMap;

use bstr::BString;

use crate::{FileId, Files, Span};

/// Puts `text` in the place of `span`. An empty span inserts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub span: Span,
    pub text: BString,
}

#[derive(Debug, thiserror::Error)]
#[error("two edits overlap at {place}")]
pub struct EditError {
    pub place: String,
}

impl Edit {
    pub fn new(span: Span, text: impl Into<BString>) -> Edit {
        Edit { span, text: text.into() }
    }
}

impl Files {
    /// The text of `span` with those of `edits` made that lie inside it. Insertions at one place keep their order.
    pub fn edited_text(&self, span: Span, edits: &[Edit]) -> Result<BString, EditError> {
        let mut inside: Vec<&Edit> = edits.iter().filter(|edit| span.contains(edit.span)).collect();
        inside.sort_by_key(|edit| edit.span);
        let mut text = BString::default();
        let mut copied = span.start;
        for edit in inside {
            if edit.span.start < copied {
                return Err(EditError { place: self.describe(edit.span) });
            }
            text.extend_from_slice(self.text(Span { start: copied, end: edit.span.start, ..span }));
            text.extend_from_slice(&edit.text);
            copied = edit.span.end;
        }
        text.extend_from_slice(self.text(Span { start: copied, ..span }));
        Ok(text)
    }
}

/// The new contents of each file that `edits` touch.
pub fn apply_edits(files: &Files, edits: &[Edit]) -> Result<BTreeMap<FileId, BString>, EditError> {
    files
        .iter()
        .filter(|(id, _)| edits.iter().any(|edit| edit.span.file == *id))
        .map(|(id, file)| {
            Ok((id, files.edited_text(Span { file: id, start: 0, end: file.bytes().len() as u32 }, edits)?))
        })
        .collect()
}
