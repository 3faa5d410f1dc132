//! Pragmas, which Clang's tree does not show, and the syntax of `#pragma hotloop`.

use std::collections::HashSet;

use bstr::ByteSlice;

use crate::lex::{Token, tokens};
use crate::{FileId, Model, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pragma {
    /// From `#` to its last token; or a `_Pragma`, or the use of a macro that makes one.
    pub span: Span,
    /// What follows `pragma`, on one line and without comments.
    pub text: String,
    /// The offset of the first token after it that is neither a directive nor a pragma.
    pub subject: u32,
}

const ASSERTIONS: [&str; 4] = ["parallel", "pure", "extent", "fallback"];

impl Pragma {
    pub fn is_openmp(&self) -> bool {
        self.words().next() == Some("omp")
    }

    /// The word after `hotloop`.
    pub fn assertion(&self) -> Option<&str> {
        let mut words = self.words();
        (words.next()? == "hotloop").then(|| words.next().unwrap_or_default())
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split([' ', '(']).filter(|word| !word.is_empty())
    }

    /// Whether it stands just before the node at `span`.
    pub fn precedes(&self, span: Span) -> bool {
        self.span.file == span.file && self.subject == span.start
    }

    /// What is wrong with a `#pragma hotloop`. `starts` has the start of each function and loop, with whether it is a loop.
    pub(crate) fn mistake(&self, model: &Model, starts: &HashSet<(FileId, u32, bool)>) -> Option<String> {
        let Some(assertion) = self.assertion() else {
            let first = self.words().next()?;
            let is_near = strsim::damerau_levenshtein(&first.to_lowercase(), "hotloop") <= 1;
            return is_near.then(|| format!("unknown pragma `{first}`; did you mean `hotloop`?"));
        };
        let precedes = |is_loop| starts.contains(&(self.span.file, self.subject, is_loop));
        if !ASSERTIONS.contains(&assertion) {
            let nearest = ASSERTIONS.iter().find(|known| strsim::damerau_levenshtein(known, assertion) <= 2);
            let advice = nearest.map_or("write `parallel`, `pure`, `extent(p[0:n])` or `fallback`".into(), |known| {
                format!("did you mean `{known}`?")
            });
            Some(format!("unknown `#pragma hotloop {assertion}`; {advice}"))
        } else if assertion == "extent" && self.extent_as_code(model).is_none() {
            Some("write `#pragma hotloop extent(pointer[start:count])`, with commas between several arrays".into())
        } else if assertion != "extent" && self.words().count() > 2 {
            Some(format!("nothing may follow `#pragma hotloop {assertion}`; give each assertion a line of its own"))
        } else if assertion == "pure" {
            let message = "`#pragma hotloop pure` must stand just before a function's declaration";
            (!precedes(false)).then(|| message.into())
        } else {
            (!precedes(true)).then(|| format!("`#pragma hotloop {assertion}` must stand just before a loop"))
        }
    }

    /// `#pragma hotloop extent(p[0:n])` as `while((p,0,n))`, with each expression at the offset that it had, so that
    /// Clang can check and type them.
    pub(crate) fn extent_as_code(&self, model: &Model) -> Option<Vec<u8>> {
        let line = model.files.text(self.span).as_bytes();
        let parts: Vec<Token> = tokens(line.strip_prefix(b"#").map(|_| line)?, 1).skip(3).collect();
        let [open, inside @ .., close] = &parts[..] else { return None };
        let mut code = line.to_vec();
        code[..open.range.start].iter_mut().filter(|byte| !byte.is_ascii_whitespace()).for_each(|byte| *byte = b' ');
        code[..6].copy_from_slice(b"while(");
        let (mut brackets, mut sections, mut commas) = (Vec::new(), 0, 0);
        for (index, token) in inside.iter().enumerate() {
            let is_colon = |index: usize| inside.get(index).is_some_and(|token| token.text == b":");
            match (token.text, &mut brackets[..]) {
                (b"[" | b"(", _) => brackets.push((index, false)),
                (b":", [(opening, has_colon)]) if !is_colon(index.wrapping_sub(1)) && !is_colon(index + 1) => {
                    let is_whole = *opening > 0 && *opening + 1 < index && inside.get(index + 1)?.text != b"]";
                    (is_whole && !*has_colon && inside[*opening].text == b"[").then_some(())?;
                    code[inside[*opening].range.start] = b',';
                    code[token.range.start] = b',';
                    *has_colon = true;
                }
                (b"]" | b")", _) => {
                    if !brackets.pop()?.1 {
                        continue;
                    }
                    let next = inside.get(index + 1);
                    next.is_none_or(|next| next.text == b",").then_some(())?;
                    code[token.range.start] = if next.is_some() { b' ' } else { b')' };
                    sections += 1;
                }
                (b",", []) => commas += 1,
                _ => {}
            }
        }
        (open.text == b"(" && close.text == b")" && brackets.is_empty() && sections == commas + 1).then_some(code)
    }
}

/// The tokens of `bytes`, with one blank wherever there was a gap.
pub(crate) fn one_line(bytes: &[u8], from: usize) -> String {
    let mut text = String::new();
    let mut end = None;
    for token in tokens(bytes, from) {
        if end.is_some_and(|end| end < token.range.start) {
            text.push(' ');
        }
        text.push_str(&token.text.to_str_lossy());
        end = Some(token.range.end);
    }
    text
}
