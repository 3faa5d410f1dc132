//! Lays the user's code out to match the file that it goes into.

use bstr::{BString, ByteSlice};

use crate::{File, lex};

/// `code` with the file's line ends, and each line but the first at `indentation` in the place of their common one.
fn indented(file: &File, code: &[u8], indentation: &[u8]) -> BString {
    // Blanks mean something in a raw string and after a line splice.
    if code.contains_str("R\"") || code.lines().any(|line| line.ends_with(b"\\")) {
        return with_line_ends(file, code.trim());
    }
    let lines: Vec<&[u8]> = code.trim_end().lines().skip_while(|line| line.trim().is_empty()).collect();
    let margins =
        lines.iter().filter(|line| !line.trim().is_empty()).map(|line| line.len() - line.trim_ascii_start().len());
    let margin = margins.min().unwrap_or(0);
    let lines =
        lines.iter().enumerate().map(|(index, line)| match line.get(margin..).filter(|rest| !rest.is_empty()) {
            Some(rest) => [if index == 0 { b"" } else { indentation }, rest].concat(),
            None => Vec::new(),
        });
    bstr::join(file.newline(), lines).into()
}

pub fn with_line_ends(file: &File, code: &[u8]) -> BString {
    code.replace("\r\n", "\n").replace("\n", file.newline()).into()
}

pub fn new_line(file: &File, indentation: &[u8]) -> BString {
    [file.newline().as_bytes(), indentation].concat().into()
}

/// For a line that would start at `offset`: that of the line there, or one level more inside what that line opens.
pub fn indentation_at(file: &File, offset: u32) -> Vec<u8> {
    let (own, start) = (file.indentation(offset), file.line_start(offset) as usize);
    let before: Vec<&[u8]> = lex::tokens(&file.bytes()[..offset as usize], start).map(|token| token.text).collect();
    let count = |text: &[u8]| before.iter().filter(|token| **token == text).count();
    let is_inside = count(b"{") > count(b"}") || !matches!(before.last().copied(), None | Some(b";" | b"}"));
    let closes =
        lex::tokens(file.bytes(), offset as usize).next().is_some_and(|next| matches!(next.text, b"}" | b"else"));
    if is_inside && !closes { deeper(own) } else { own.to_vec() }
}

pub fn deeper(indentation: &[u8]) -> Vec<u8> {
    [indentation, if indentation.contains(&b'\t') { b"\t" } else { b"    " }].concat()
}

/// Lines of code to insert at an offset.
pub struct Lines {
    pub at: u32,
    pub text: BString,
    /// The rest of the line there has to move to a new one.
    pub splits_line: bool,
}

/// `code` on lines of its own before the token at `offset`.
pub fn leading(file: &File, offset: u32, code: &[u8], indentation: &[u8]) -> Lines {
    let (own, code) = (file.indentation(offset), indented(file, code, indentation));
    if file.starts_line(offset) {
        let more = indentation.strip_prefix(own.as_bytes()).unwrap_or_default();
        return Lines { at: offset, text: [more, &code, &new_line(file, own)].concat().into(), splits_line: false };
    }
    let at = file.bytes()[..offset as usize].trim_ascii_end().len() as u32;
    Lines { at, text: bstr::concat([new_line(file, indentation), code]).into(), splits_line: true }
}

/// `code` on lines of its own after the token that ends at `offset`, and after any comment that ends its line.
pub fn trailing(file: &File, offset: u32, code: &[u8], indentation: &[u8]) -> Lines {
    let text = bstr::concat([new_line(file, indentation), indented(file, code, indentation)]).into();
    let next = lex::skip_blanks(file.bytes(), offset as usize, false);
    let splits_line = !matches!(file.bytes().get(next), None | Some(b'\r' | b'\n'));
    Lines { at: if splits_line { offset } else { next as u32 }, text, splits_line }
}

/// `code` as it is, kept apart from its neighbours where it starts or ends with a directive or a comment line.
pub fn in_place(file: &File, offset: u32, code: &[u8], next: u32) -> BString {
    let line_break = new_line(file, file.indentation(offset));
    let starts_with_directive = lex::tokens(code, 0).next().is_some_and(|token| token.is_directive());
    let swallows_rest = lex::tokens(&[code, b" ;"].concat(), 0).last().is_none_or(|token| token.text != b";");
    let has_rest = !matches!(file.bytes().get(next as usize), None | Some(b'\r' | b'\n'));
    let [before, after] = [starts_with_directive && !file.starts_line(offset), swallows_rest && has_rest]
        .map(|is_needed| if is_needed { line_break.as_slice() } else { b"" });
    [before, &with_line_ends(file, code), after].concat().into()
}
