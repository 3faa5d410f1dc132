//! Lays the user's code out to match the file that it goes into.

use bstr::{BString, ByteSlice, ByteVec};

use crate::{File, lex};

/// Whether `code` is whole statements, directives or comment lines, and no part of an expression.
pub fn is_statement(code: &[u8]) -> bool {
    let weight = |token: lex::Token| match token.text {
        b"(" | b"[" => 1,
        b")" | b"]" => -1,
        _ => 0,
    };
    let depths: Vec<i32> = lex::code_tokens(code, 0)
        .scan(0, |depth, token| {
            *depth += weight(token);
            Some(*depth)
        })
        .collect();
    let is_balanced = depths.iter().all(|depth| *depth >= 0) && depths.last().is_none_or(|depth| *depth == 0);
    match lex::tokens(code, 0).last() {
        Some(last) => is_balanced && (last.is_directive() || matches!(last.text, b";" | b"}" | b"{")),
        None => code.trim_start().starts_with(b"//"),
    }
}

pub fn is_only_pragmas(code: &[u8]) -> bool {
    lex::tokens(code, 0)
        .all(|token| token.is_directive() && words(&token).first().is_some_and(|word| *word == b"pragma"))
}

fn words<'t>(directive: &lex::Token<'t>) -> Vec<&'t [u8]> {
    lex::tokens(directive.text, 1).take(4).map(|word| word.text).collect()
}

/// Where code can go before the construct at `start` without parting it from its pragmas, which lie after `from`.
pub fn before_pragmas(file: &File, from: u32, start: u32) -> u32 {
    let directives = lex::tokens(file.bytes(), from as usize).take_while(|token| token.range.start < start as usize);
    let (mut earliest, mut depth, mut is_pending) = (start, 0, false);
    for directive in directives.collect::<Vec<_>>().iter().rev().take_while(|token| token.is_directive()) {
        match words(directive)[..] {
            [b"endif", ..] => depth += 1,
            [b"if" | b"ifdef" | b"ifndef", ..] if depth > 0 => depth -= 1,
            [b"else" | b"elif", ..] if depth > 0 => {}
            [b"pragma", ref rest @ ..] if binds(rest) => is_pending = true,
            _ => break,
        }
        if depth == 0 && is_pending {
            (earliest, is_pending) = (directive.range.start as u32, false);
        }
    }
    earliest
}

/// Whether a pragma with these words applies to what follows it.
fn binds(words: &[&[u8]]) -> bool {
    match words {
        [b"omp", b"barrier" | b"taskwait" | b"taskyield" | b"flush" | b"threadprivate" | b"end", ..] => false,
        [b"omp", b"target", b"update" | b"enter" | b"exit", ..] | [b"omp", b"cancel" | b"requires", ..] => false,
        [b"GCC" | b"clang", second, ..] => matches!(*second, b"ivdep" | b"unroll" | b"novector" | b"loop"),
        [b"HLS" | b"once" | b"scop" | b"endscop" | b"pack" | b"STDC" | b"OPENCL" | b"message", ..] => false,
        _ => true,
    }
}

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

/// `code` on lines of its own, to insert at the token at `offset`.
pub fn leading(file: &File, offset: u32, code: &[u8], indentation: &[u8]) -> BString {
    let own = file.indentation(offset);
    let mut text = match file.starts_line(offset) {
        true => indentation.strip_prefix(own.as_bytes()).unwrap_or_default().into(),
        false => new_line(file, indentation),
    };
    text.push_str(indented(file, code, indentation));
    text.push_str(new_line(file, own));
    text
}

/// `code` on lines of its own after the token that ends at `offset`, and after any comment there; and where that is.
pub fn trailing(file: &File, offset: u32, code: &[u8], indentation: &[u8]) -> (u32, BString) {
    let mut text = new_line(file, indentation);
    text.push_str(indented(file, code, indentation));
    let next = lex::skip_blanks(file.bytes(), offset as usize, false);
    if matches!(file.bytes().get(next), None | Some(b'\r' | b'\n')) {
        return (next as u32, text);
    }
    text.push_str(new_line(file, indentation));
    (offset, text)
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
