//! What a macro stands for.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::lex::tokens;
use crate::{Model, TranslationUnit};

impl Model {
    /// Only of a macro with no parameters, whose one meaning in `unit` is certain.
    pub fn macro_value(&self, unit: &TranslationUnit, name: &str) -> Option<String> {
        unit.macros.get(name).filter(|&&is_stable| is_stable)?;
        let given = self.flags_of(unit).map(|flag| flag.strip_prefix("-D").unwrap_or(flag));
        let value = |flag: &str| {
            if flag == name { Some("1".into()) } else { Some(flag.strip_prefix(name)?.strip_prefix('=')?.into()) }
        };
        if let Some(value) = given.filter_map(value).next_back() {
            return Some(value);
        }
        let all = Vec::from_iter(unit.files.iter().flat_map(|&file| definitions(self.files()[file].bytes(), name)));
        let has_certain = all.iter().any(|(_, is_certain)| *is_certain);
        let possible = all.into_iter().filter(|(_, is_certain)| *is_certain == has_certain);
        let mut found = BTreeSet::from_iter(possible.map(|(body, _)| body));
        found.pop_first().filter(|_| found.is_empty())?
    }
}

/// The body of each `#define` of `name`, unless it has parameters, and whether no `#if` but a header's guard is around it.
fn definitions(text: &[u8], name: &str) -> Vec<(Option<String>, bool)> {
    let (mut found, mut conditions, mut guard) = (Vec::new(), 0_u32, None);
    for (number, directive) in tokens(text, 0).filter(|token| token.is_directive()).enumerate() {
        let words = Vec::from_iter(tokens(directive.text, 1));
        match (words.first().map(|keyword| keyword.text), &words[words.len().min(1)..]) {
            (Some(b"if" | b"ifdef" | b"ifndef"), rest) => {
                conditions += 1;
                guard = rest.first().map(|word| word.text).filter(|_| number == 0);
            }
            (Some(b"endif"), _) => conditions = conditions.saturating_sub(1),
            (Some(b"define"), [own]) if number == 1 && guard == Some(own.text) => conditions = 0,
            (Some(b"define"), [own, body @ ..]) if own.text == name.as_bytes() => {
                let is_plain = body.first().is_some_and(|first| first.range.start > own.range.end);
                let body = is_plain.then(|| String::from_iter(body.iter().map(|it| it.text.to_str_lossy())));
                found.push((body, conditions == 0));
            }
            _ => {}
        }
    }
    found
}

#[test]
fn a_default_gives_way_to_a_certain_definition() {
    let text = "#ifndef G\n#define G\n#define A 'W'\n#endif\n#ifndef A\n#define A 'S'\n#endif\n\
                #if A\n#define B 1\n#else\n#define B 2\n#endif\n#define C(x) x\n";
    let model = Model::parse_text("a.c", text, &["-DD=4".into()]).unwrap();
    let values = ["A", "B", "C", "D"].map(|name| model.macro_value(&model.units()[0], name));
    assert_eq!(values, [Some("'W'".into()), None, None, Some("4".into())]);
}
