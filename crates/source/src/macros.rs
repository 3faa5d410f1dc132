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
        let mut found = BTreeSet::new();
        for directive in unit.files.iter().flat_map(|&file| tokens(self.files()[file].bytes(), 0)) {
            let words = Vec::from_iter(tokens(directive.text, 1).filter(|_| directive.is_directive()));
            if let [keyword, own, body @ ..] = &words[..]
                && keyword.text == b"define"
                && own.text == name.as_bytes()
            {
                body.first().filter(|first| first.range.start > own.range.end)?;
                found.insert(String::from_iter(body.iter().map(|it| it.text.to_str_lossy())));
            }
        }
        found.pop_first().filter(|_| found.is_empty())
    }
}
