//! What the user's text says is declared ahead of a loop.

use std::collections::HashSet;

use hotloop_source::{FileId, Span};

use crate::{Program, Unit};

/// Identifiers, keywords and numbers.
pub(super) fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_' && byte.is_ascii())
        .filter(|word| !word.is_empty())
        .filter_map(|word| std::str::from_utf8(word).ok())
}

/// The text that the compiler has read when it reaches a loop.
#[derive(Default)]
pub(super) struct Preceding<'p> {
    spans: Vec<Span>,
    pub words: HashSet<&'p str>,
    /// The words of `extern` declarations.
    pub externs: HashSet<&'p str>,
    /// Macros whose meaning changes along the unit.
    pub undefined: HashSet<&'p str>,
}

impl<'p> Preceding<'p> {
    pub fn new(program: &'p Program, unit: &Unit, site: Span) -> Preceding<'p> {
        let mut preceding = Preceding::default();
        preceding.read(program, unit, Span { start: 0, ..site }, &mut vec![site.file]);
        for &file in &unit.files {
            preceding
                .undefined
                .extend(directives(program.files[file].bytes(), "undef").filter_map(|rest| words(rest).next()));
        }
        preceding
    }

    pub fn holds(&self, span: Span) -> bool {
        self.spans.iter().any(|read| read.contains(span.before()))
    }

    fn read(&mut self, program: &'p Program, unit: &Unit, span: Span, seen: &mut Vec<FileId>) {
        let text: &[u8] = program.files.text(span);
        self.spans.push(span);
        self.words.extend(words(text));
        for declaration in text.split(|byte| matches!(byte, b';' | b'{' | b'}')) {
            self.externs.extend(words(declaration).skip_while(|word| *word != "extern"));
        }
        for rest in directives(text, "include") {
            let path = rest.split(|byte| matches!(byte, b'"' | b'<' | b'>')).nth(1).unwrap_or_default();
            let name = path.rsplit(|byte| *byte == b'/').next();
            for &file in &unit.files {
                let header = &program.files[file];
                if header.path.file_name().map(|found| found.as_encoded_bytes()) == name && !seen.contains(&file) {
                    seen.push(file);
                    self.read(program, unit, Span { file, start: 0, end: header.bytes().len() as u32 }, seen);
                }
            }
        }
    }
}

/// What follows `#name` on each line that starts so.
fn directives<'t>(text: &'t [u8], name: &'static str) -> impl Iterator<Item = &'t [u8]> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    text.split(|byte| matches!(byte, b'\n' | b'\r')).filter_map(move |line| {
        line.trim_ascii_start().strip_prefix(b"#")?.trim_ascii_start().strip_prefix(name.as_bytes())
    })
}
