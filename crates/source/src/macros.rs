//! What a macro stands for.

use bstr::ByteSlice;

use crate::lex::tokens;
use crate::{Model, Span, TranslationUnit};

/// A macro's definition, with one space for each run of blanks and comments.
#[derive(Debug, PartialEq)]
pub struct Macro {
    /// Its name, and any parameters in their brackets.
    pub head: String,
    pub body: String,
    /// `None` for one that a flag gives.
    pub span: Option<Span>,
}

impl Macro {
    fn read(text: &[u8], span: Option<Span>) -> Option<Macro> {
        let (mut line, mut end) = (String::new(), 0);
        for token in tokens(text, 0) {
            let is_joined = text[end..token.range.start].iter().all(|byte| b"\\\r\n".contains(byte));
            line.extend([if is_joined { "" } else { " " }, token.text.to_str().ok()?]);
            end = token.range.end;
        }
        let name = tokens(line.as_bytes(), 0).next()?.range.end;
        let (head, body) = line.split_at(if line[name..].starts_with('(') { line.find(')')? + 1 } else { name });
        Some(Macro { head: head.replace(' ', ""), body: body.trim().into(), span })
    }

    pub fn has_parameters(&self) -> bool {
        self.head.ends_with(')')
    }
}

impl Model {
    /// The user's definitions of `name` that `unit` has met, in their order.
    pub fn macro_definitions(&self, unit: &TranslationUnit, name: &str) -> Vec<Macro> {
        let given = self.flags_of(unit).rev().find_map(|flag| {
            let (head, body) = flag.strip_prefix("-D").map(|it| it.split_once('=').unwrap_or((it, "1")))?;
            (head.split('(').next() == Some(name)).then(|| Macro::read(format!("{head} {body}").as_bytes(), None))?
        });
        let spans = unit.definitions.get(name).into_iter().flatten();
        let written = spans.filter_map(|&span| Macro::read(self.files().text(span), Some(span)));
        given.into_iter().filter(|_| unit.macros.contains_key(name)).chain(written).collect()
    }

    /// Only of a macro with no parameters, whose one meaning in `unit` is certain. It has no spaces.
    pub fn macro_value(&self, unit: &TranslationUnit, name: &str) -> Option<String> {
        unit.macros.get(name).filter(|&&is_stable| is_stable)?;
        let found = self.macro_definitions(unit, name).pop()?;
        (!found.has_parameters() && !found.body.is_empty()).then(|| found.body.replace(' ', ""))
    }
}

#[test]
fn the_definition_is_the_one_that_the_preprocessor_took() {
    let text = "#ifndef G\n#define G\n#define A 'W'\n#endif\n#ifndef A\n#define A 'S'\n#endif\n\
                #if A\n#define B 1\n#else\n#define B 2\n#endif\n#define C(x, y) x/* a */+\\\n\ty\\\n*2\n";
    let model = Model::parse_text("a.c", text, &["-DD=4".into()]).unwrap();
    let values = ["A", "B", "C", "D"].map(|name| model.macro_value(&model.units()[0], name));
    assert_eq!(values, [Some("'W'".into()), Some("1".into()), None, Some("4".into())]);
    let Macro { head, body, .. } = model.macro_definitions(&model.units()[0], "C").remove(0);
    assert_eq!([head, body], ["C(x,y)", "x + y*2"]);
}
