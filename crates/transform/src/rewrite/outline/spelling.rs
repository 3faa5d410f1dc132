//! Declarations made from Clang's spellings of types, such as `double (*)[m]`.

use std::ops::Range;

use hotloop_source::lex::{Token, tokens};

/// Where the names of types come from, starting with the most readable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// With the user's typedefs.
    Written,
    Canonical,
    /// The types of references are parameters of a template.
    Deduced,
}

/// Whether source code can have this spelling.
pub fn is_spellable(ty: &str) -> bool {
    let has_placeholder = tokens(ty.as_bytes(), 0).any(|token| token.text == b"auto");
    let marks = ["(lambda", "(unnamed", "(anonymous", "type-parameter-", "dependent type", "__gnu_cxx", "std::_"];
    !ty.is_empty() && !has_placeholder && !marks.iter().any(|mark| ty.contains(mark))
}

/// The offset at which the declared name goes.
pub fn hole(ty: &str) -> usize {
    let tokens: Vec<Token> = tokens(ty.as_bytes(), 0).collect();
    let mut skipped = 0;
    for (at, token) in tokens.iter().enumerate() {
        let follows_operator = at > 0
            && matches!(tokens[at - 1].text, b"typeof" | b"decltype" | b"_Atomic" | b"__attribute__" | b"__typeof__");
        let opens_declarator = || {
            let rest = tokens[at + 1..].iter().map(|token| token.text);
            let inside: Vec<&[u8]> = rest.take_while(|text| !matches!(*text, b")" | b",")).collect();
            matches!(inside[..], [b"*" | b"&", ..]) || inside.windows(2).any(|pair| pair == [b":", b"*"])
        };
        match token.text {
            b"<" => skipped += 1,
            b"(" if skipped > 0 || follows_operator => skipped += 1,
            b">" | b")" if skipped > 0 => skipped -= 1,
            b"(" if opens_declarator() => {}
            b"(" | b")" | b"[" if skipped == 0 => return token.range.start,
            _ => {}
        }
    }
    ty.len()
}

pub fn declare(ty: &str, declarator: &str) -> String {
    let (before, after) = ty.split_at(hole(ty));
    let gap = if before.ends_with(['*', '&', '(', ' ']) { "" } else { " " };
    format!("{before}{gap}{declarator}{after}")
}

/// A pointer or a reference to `ty`, by `sign`.
pub fn indirect(ty: &str, sign: &str) -> String {
    if ty[hole(ty)..].starts_with(['[', '(']) { declare(ty, &format!("({sign})")) } else { declare(ty, sign) }
}

/// The pointer that a parameter of an array or function type is.
pub fn decayed(ty: &str) -> String {
    match (ty[hole(ty)..].chars().next(), lengths(ty).first()) {
        (Some('['), Some(first)) => indirect(&[&ty[..first.start - 1], &ty[first.end + 1..]].concat(), "*"),
        (Some('('), _) => indirect(ty, "*"),
        _ => ty.into(),
    }
}

/// What is between the brackets of each of its arrays, outermost first.
pub fn lengths(ty: &str) -> Vec<Range<usize>> {
    let (mut found, mut open) = (Vec::new(), Vec::new());
    for token in tokens(ty.as_bytes(), hole(ty)) {
        match token.text {
            b"[" => open.push(token.range.end),
            b"]" => found.extend(open.pop().filter(|_| open.is_empty()).map(|start| start..token.range.start)),
            _ => {}
        }
    }
    found
}

pub fn without_restrict(ty: &str) -> String {
    let mut ty = ty.to_string();
    let is_restrict = |token: &Token| matches!(token.text, b"restrict" | b"__restrict");
    let ranges: Vec<Range<usize>> = tokens(ty.as_bytes(), 0).filter(is_restrict).map(|token| token.range).collect();
    ranges.into_iter().rev().for_each(|range| ty.replace_range(range, ""));
    ty
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn puts_names_inside_declarators() {
        for (ty, expected) in [
            ("const char *const", "const char *const x"),
            ("double[n][m]", "double x[n][m]"),
            ("int (*(*)(int))(double)", "int (*(*x)(int))(double)"),
            ("std::function<int (int)> &", "std::function<int (int)> &x"),
            ("int (S::*)(int)", "int (S::*x)(int)"),
            ("_Atomic(int) *[3]", "_Atomic(int) *x[3]"),
        ] {
            assert_eq!(declare(ty, "x"), expected);
        }
        assert_eq!(["double[n][m]", "int (int *)"].map(decayed), ["double (*)[m]", "int (*)(int *)"]);
    }
}
