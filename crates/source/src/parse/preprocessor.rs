//! What the preprocessor did to a unit: its macros, their expansions and its pragmas.

use std::collections::HashMap;

use bstr::ByteSlice;
use clang_sys::{CXCursor_MacroDefinition, CXCursor_MacroExpansion};

use super::copy::Copier;
use crate::ffi::{Cursor, Extent, SourceFile};
use crate::lex::{Token, tokens};
use crate::pragma::one_line;
use crate::{FileId, Pragma, Span};

impl<'u> Copier<'_, 'u> {
    /// Returns each macro's name, with whether it keeps one meaning, and where the user's are defined.
    pub(super) fn read_preprocessor(
        &mut self,
        top_level: &[Cursor<'u>],
    ) -> (HashMap<String, bool>, HashMap<String, Vec<Span>>) {
        let (mut macros, mut definitions) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        let mut making_pragmas = HashMap::from([("_Pragma".to_string(), String::new())]);
        for &cursor in top_level {
            if cursor.kind() == CXCursor_MacroDefinition {
                macros.entry(cursor.name()).and_modify(|is_stable| *is_stable = false).or_insert(true);
                let Some(span) = self.plain_span(cursor.extent()) else { continue };
                definitions.entry(cursor.name()).or_default().push(span);
                if let Some(text) = self.pragma_made_by(span, &making_pragmas) {
                    making_pragmas.insert(cursor.name(), text);
                }
            } else if cursor.kind() == CXCursor_MacroExpansion
                && let Some(span) = self.plain_span(cursor.extent())
            {
                let outer = self.expansions.range(..=(span.file, span.start)).next_back();
                if !outer.is_some_and(|(&(file, _), &end)| file == span.file && span.end <= end) {
                    self.expansions.insert((span.file, span.start), span.end);
                }
            }
        }
        for (file, id) in self.files.clone() {
            self.read_directives(file, id, &making_pragmas, &mut macros);
        }
        (macros, definitions)
    }

    fn plain_span(&self, extent: Extent<'u>) -> Option<Span> {
        let (file, start) = extent.start().expansion()?;
        Some(Span { file: *self.files.get(&file)?, start, end: extent.end().expansion()?.1.max(start) })
    }

    /// The text of the pragma that the tokens of `span` lead to, as far as it shows without expanding them.
    fn pragma_made_by(&self, span: Span, making_pragmas: &HashMap<String, String>) -> Option<String> {
        let text = self.model.files.text(span);
        let mut rest = tokens(text, 0);
        let known = rest.find_map(|token| making_pragmas.get(token.text.to_str().ok()?))?;
        if !known.is_empty() {
            return Some(known.clone());
        }
        let argument = one_line(text, rest.next().map_or(text.len(), |open| open.range.end));
        let literal =
            argument.strip_prefix('"').map_or(argument.as_str(), |inside| inside.split('"').next().unwrap_or(""));
        let is_parameter = argument.starts_with('#') || !literal.contains(' ') && !argument.starts_with('"');
        Some(if is_parameter { String::new() } else { literal.into() })
    }

    fn read_directives(
        &mut self,
        file: SourceFile<'u>,
        id: FileId,
        making_pragmas: &HashMap<String, String>,
        macros: &mut HashMap<String, bool>,
    ) {
        let mut skipped: Vec<Span> =
            self.unit.skipped(file).into_iter().filter_map(|range| self.plain_span(range)).collect();
        // The next is the last.
        skipped.sort_by(|a, b| b.cmp(a));
        let bytes = self.model.files[id].bytes();
        let mut pragmas: Vec<Pragma> = Vec::new();
        let mut placed = 0;
        let expansion_end = |token: &Token| match token.text {
            b"_Pragma" => tokens(bytes, token.range.end).nth(2).map(|closing| closing.range.end as u32),
            _ => self.expansions.get(&(id, token.range.start as u32)).copied(),
        };
        for token in tokens(bytes, 0) {
            let span = Span { file: id, start: token.range.start as u32, end: token.range.end as u32 };
            let in_pragma = pragmas.last().is_some_and(|last| last.span.contains(span));
            while skipped.pop_if(|range| range.end < span.end).is_some() {}
            if in_pragma || skipped.last().is_some_and(|range| range.contains(span)) {
                continue;
            }
            if token.is_directive() {
                let mut words = tokens(token.text, 1);
                match words.next() {
                    Some(word) if word.text == b"pragma" => {
                        pragmas.push(Pragma { span, text: one_line(token.text, word.range.end), subject: span.end });
                    }
                    Some(word) if word.text == b"undef" => {
                        macros.extend(words.next().map(|name| (name.text.to_str_lossy().into_owned(), false)));
                    }
                    _ => {}
                }
            } else if let Some(end) = expansion_end(&token)
                && let Some(text) = self.pragma_made_by(Span { end, ..span }, making_pragmas)
            {
                pragmas.push(Pragma { span: Span { end, ..span }, text, subject: end });
            } else {
                pragmas[placed..].iter_mut().for_each(|pragma| pragma.subject = span.start);
                placed = pragmas.len();
            }
        }
        self.model.pragmas.append(&mut pragmas);
    }
}
