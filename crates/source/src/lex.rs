//! Just enough of C's lexer to find what Clang's tree leaves out: punctuation, keywords and directives.

use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;

/// A word, number or quoted literal, one punctuation character, or a whole preprocessor directive.
#[derive(Clone, Debug)]
pub struct Token<'t> {
    pub text: &'t [u8],
    pub range: Range<usize>,
}

impl Token<'_> {
    pub fn is_directive(&self) -> bool {
        self.text.starts_with(b"#")
    }
}

/// The tokens of `bytes` from the offset `at` on.
pub fn tokens(bytes: &[u8], mut at: usize) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let start = skip_blanks(bytes, at, true);
        at = if *bytes.get(start)? == b'#' && starts_line(bytes, start) {
            directive_end(bytes, start)
        } else {
            token_end(bytes, start)
        };
        Some(Token { text: &bytes[start..at], range: start..at })
    })
}

/// Likewise, without directives.
pub fn code_tokens(bytes: &[u8], at: usize) -> impl Iterator<Item = Token<'_>> {
    tokens(bytes, at).filter(|token| !token.is_directive())
}

/// What each line that looks like an `#include` names, and whether that is in quotes.
pub fn included_names(text: &[u8]) -> impl Iterator<Item = (&Path, bool)> {
    text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text).split(|&byte| is_line_end(byte)).filter_map(|line| {
        let directive = line.trim_ascii_start().strip_prefix(b"#")?.trim_ascii_start().strip_prefix(b"include")?;
        let (&open, rest) = directive.trim_ascii_start().split_first().filter(|(open, _)| b"\"<".contains(open))?;
        Some((rest[..rest.find_byteset("\">")?].to_path().ok()?, open == b'"'))
    })
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn starts_line(bytes: &[u8], at: usize) -> bool {
    let blanks = bytes[..at].iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\x0c')).count();
    matches!(&bytes[..at - blanks], [] | b"\xef\xbb\xbf" | [.., b'\n' | b'\r'] | [.., b'*', b'/'])
}

fn splice_length(rest: &[u8]) -> Option<usize> {
    let blanks = rest.strip_prefix(b"\\")?.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match rest[1 + blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 3),
        [b'\r' | b'\n', ..] => Some(blanks + 2),
        _ => None,
    }
}

/// The offset after the spaces, comments and line splices at `at`.
pub fn skip_blanks(bytes: &[u8], mut at: usize, cross_lines: bool) -> usize {
    use bstr::ByteSlice;
    loop {
        let rest = bytes.get(at..).unwrap_or_default();
        match rest {
            [0xef, 0xbb, 0xbf, ..] => at += 3,
            [b'/', b'*', comment @ ..] => at += comment.find(b"*/").map_or(rest.len(), |end| end + 4),
            [b'/', b'/', ..] => {
                while bytes.get(at).is_some_and(|&byte| !is_line_end(byte)) {
                    at += splice_length(&bytes[at..]).unwrap_or(1);
                }
            }
            [byte, ..] if byte.is_ascii_whitespace() && (cross_lines || !is_line_end(*byte)) => at += 1,
            _ => match splice_length(rest) {
                Some(length) => at += length,
                None => return at,
            },
        }
    }
}

fn directive_end(bytes: &[u8], start: usize) -> usize {
    let mut end = start + 1;
    loop {
        let next = skip_blanks(bytes, end, false);
        if bytes.get(next).is_none_or(|&byte| is_line_end(byte)) {
            return end;
        }
        end = token_end(bytes, next);
    }
}

fn token_end(bytes: &[u8], start: usize) -> usize {
    use bstr::ByteSlice;
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    let first = bytes[start];
    let mut at = start + 1;
    if matches!(first, b'"' | b'\'') {
        while let Some(&byte) = bytes.get(at).filter(|&&byte| !is_line_end(byte)) {
            at += if byte == b'\\' { splice_length(&bytes[at..]).unwrap_or(2) } else { 1 };
            if byte == first {
                break;
            }
        }
    } else if is_word(&first) {
        let in_number = |byte: &u8| first.is_ascii_digit() && matches!(byte, b'\'' | b'.');
        at += bytes[at..].iter().take_while(|byte| is_word(byte) || in_number(byte)).count();
        if matches!(&bytes[start..at], b"R" | b"LR" | b"uR" | b"UR" | b"u8R")
            && let Some((delimiter, _)) = bytes[at..].strip_prefix(b"\"").and_then(|rest| rest.split_once_str("("))
        {
            let closing = [b")", delimiter, b"\""].concat();
            at += bytes[at..].find(&closing).map_or(0, |end| end + closing.len());
        }
    }
    at.min(bytes.len())
}
