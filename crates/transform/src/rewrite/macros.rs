//! The names that text may use through macros, and the macros that change inside a function.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use bstr::{BString, ByteSlice};
use hotloop_source::lex::{Token, tokens};
use hotloop_source::{Model, TranslationUnit};

pub struct Word<'t> {
    pub text: &'t str,
    pub range: Range<usize>,
    /// It follows `.`, `->` or `::`.
    pub is_qualified: bool,
}

/// The identifiers of `text`, those in its directives too.
pub fn words_of(text: &[u8]) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut previous_end = 0;
    for token in tokens(text, 0) {
        if let Some((_, rest)) = directive_keyword(&token) {
            let offset = token.range.end - rest.len();
            let shifted = |range: Range<usize>| range.start + offset..range.end + offset;
            words.extend(words_of(rest).into_iter().map(|word| Word { range: shifted(word.range), ..word }));
        } else if let Some(word) = token.text.to_str().ok().filter(|word| is_identifier(word)) {
            let is_qualified = match text[..previous_end] {
                [.., b'.', b'.'] | [.., b'-', b'-', b'>'] => false,
                [.., b'.'] | [.., b'-', b'>'] | [.., b':', b':'] => true,
                _ => false,
            };
            words.push(Word { text: word, range: token.range.clone(), is_qualified });
        }
        previous_end = token.range.end;
    }
    words
}

pub fn is_identifier(word: &str) -> bool {
    word.starts_with(|first: char| !first.is_ascii_digit())
        && word.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '$'))
}

/// A directive's first word, and the text after it.
pub fn directive_keyword<'t>(token: &Token<'t>) -> Option<(&'t str, &'t [u8])> {
    let keyword = tokens(token.text, 1).next().filter(|_| token.is_directive())?;
    Some((keyword.text.to_str().ok()?, &token.text[keyword.range.end..]))
}

/// The names that some text may use.
#[derive(Clone, Default)]
pub struct Words {
    pub all: BTreeSet<String>,
    /// Those that are looked up in the enclosing scopes.
    pub plain: BTreeSet<String>,
    /// Those of `plain` that come from the body of a macro.
    pub hidden: BTreeSet<String>,
}

/// The bodies of the user's macros, by name: every definition, whatever `#if` it is in.
pub struct Macros(HashMap<String, Vec<(String, bool)>>);

impl Macros {
    pub fn new(model: &Model, unit: &TranslationUnit) -> Macros {
        let mut macros = Macros(HashMap::new());
        for token in unit.files.iter().flat_map(|&file| tokens(model.files()[file].bytes(), 0)) {
            if let Some(("define", definition)) = directive_keyword(&token) {
                macros.define(definition);
            }
        }
        for flag in model.flags_of(unit).filter(|flag| flag.starts_with("-D") || !flag.starts_with('-')) {
            macros.define(flag.trim_start_matches("-D").as_bytes());
        }
        macros
    }

    fn define(&mut self, definition: &[u8]) {
        let words = words_of(definition);
        let [name, rest @ ..] = &words[..] else { return };
        let has_parameters = definition.get(name.range.end) == Some(&b'(');
        let body_start = definition.find_byte(b')').filter(|_| has_parameters).unwrap_or(0);
        let is_parameter = |word: &Word| rest.iter().any(|it| it.range.start < body_start && it.text == word.text);
        let body = rest.iter().filter(|word| !is_parameter(word)).map(|word| (word.text.into(), word.is_qualified));
        self.0.entry(name.text.into()).or_default().extend(body);
    }

    pub fn words(&self, text: &[u8]) -> Words {
        let mut words = Words::default();
        let mut pending: Vec<_> = words_of(text).iter().map(|word| (word.text, word.is_qualified, false)).collect();
        while let Some((word, is_qualified, is_hidden)) = pending.pop() {
            if words.all.insert(word.into()) {
                let body = self.0.get(word).into_iter().flatten();
                pending.extend(body.map(|(inner, is_qualified)| (inner.as_str(), *is_qualified, true)));
            }
            words.plain.extend((!is_qualified).then(|| word.into()));
            words.hidden.extend((!is_qualified && is_hidden).then(|| word.into()));
        }
        words
    }
}

/// What the directives in a stretch of text do.
#[derive(Default)]
pub struct Changes {
    pub names: BTreeSet<String>,
    /// Directives that make the same changes.
    pub lines: Vec<BString>,
    pub includes_a_file: bool,
    /// It closes or continues an `#if` that it did not open.
    pub leaves_a_branch: bool,
    pub open_branches: usize,
}

pub fn changes_in(text: &[u8]) -> Changes {
    let mut changes = Changes::default();
    for token in tokens(text, 0) {
        let Some((keyword, rest)) = directive_keyword(&token) else { continue };
        match keyword {
            "define" | "undef" => changes.names.extend(words_of(rest).first().map(|name| name.text.into())),
            "pragma" if rest.contains_str("push_macro") || rest.contains_str("pop_macro") => {
                changes.names.extend(rest.split_str("\"").nth(1).map(|name| name.to_str_lossy().into()));
            }
            "if" | "ifdef" | "ifndef" => changes.open_branches += 1,
            "else" | "elif" | "elifdef" | "elifndef" | "endif" if changes.open_branches == 0 => {
                changes.leaves_a_branch = true;
                continue;
            }
            "else" | "elif" | "elifdef" | "elifndef" => {}
            "endif" => changes.open_branches -= 1,
            _ => {
                changes.includes_a_file |= keyword == "include";
                continue;
            }
        }
        changes.lines.push(token.text.into());
    }
    changes
}

impl Changes {
    /// The lines to put before and after other text, so that the changes hold in it alone.
    pub fn replayed(&self) -> (Vec<BString>, Vec<BString>) {
        let each = |verb| self.names.iter().map(move |name| BString::from(format!("#pragma {verb}_macro(\"{name}\")")));
        let ends = std::iter::repeat_n(BString::from("#endif"), self.open_branches);
        (each("push").chain(self.lines.iter().cloned()).chain(ends).collect(), each("pop").collect())
    }
}
