//! What the tokens of the user's code, and of the text before a construct, say.

use bstr::ByteSlice;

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

/// Whether `code` is sure to stay one statement as an arm, whatever follows it. An `if` could capture a later `else`.
pub fn is_one_statement(code: &[u8]) -> bool {
    let (mut depth, mut ends) = (0, Vec::new());
    for token in lex::code_tokens(code, 0) {
        depth += i32::from(matches!(token.text, b"{" | b"(")) - i32::from(matches!(token.text, b"}" | b")"));
        if depth == 0 && token.text == b"if" {
            return false;
        }
        ends.push(depth == 0 && matches!(token.text, b";" | b"}"));
    }
    ends.pop() == Some(true) && !ends.contains(&true)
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

/// Where the attributes and the `extern "C"` start that lie after `from`, just before the construct at `start`.
pub fn before_prefixes(file: &File, from: u32, start: u32) -> u32 {
    let tokens: Vec<lex::Token> = lex::tokens(&file.bytes()[..start as usize], from as usize).collect();
    let texts: Vec<&[u8]> = tokens.iter().map(|token| token.text).collect();
    let opening = |end: usize| {
        let mut depth = 0;
        texts[..end].iter().rposition(|text| {
            depth += i32::from(matches!(*text, b")" | b"]")) - i32::from(matches!(*text, b"(" | b"["));
            depth == 0
        })
    };
    let prefix_start = |&end: &usize| match texts[..end] {
        [.., b"]", b"]"] => opening(end),
        [.., b")"] => opening(end)?.checked_sub(1).filter(|&at| matches!(texts[at], b"__attribute__" | b"alignas")),
        [.., b"extern", [b'"', ..]] => Some(end - 2),
        [.., b"__extension__"] => Some(end - 1),
        _ => None,
    };
    let first = std::iter::successors(Some(tokens.len()), prefix_start).last();
    first.and_then(|at| tokens.get(at)).map_or(start, |token| token.range.start as u32)
}
