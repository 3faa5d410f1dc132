//! Keeps the original loop for a build that sets the program's macros otherwise than they were when it was proved.
//!
//! ```c
//! #if SIZE == 1024 && !defined TRACE /* hotloop: as when it was proved */
//!     the rewritten loop
//! #else
//!     the original loop
//! #endif
//! ```

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use hotloop_ir::LoopId;
use hotloop_source::lex::{code_tokens, tokens};
use hotloop_source::{Model, Span, TranslationUnit};

use super::Session;
use super::nesting::functions_under;

const TESTS_A_LINE: usize = 4;

/// `text` is for the place of the loop.
pub fn confined(session: &Session, site: LoopId, text: BString) -> BString {
    let (model, span) = (session.source.model(), session.program[site].span);
    let units = Vec::from_iter(model.units().iter().filter(|unit| unit.files.contains(&span.file)));
    let agreed = |name: &String| {
        let mut tests = BTreeSet::from_iter(units.iter().map(|unit| test(model, unit, name, span)));
        tests.pop_first().flatten().filter(|_| tests.is_empty())
    };
    let tests = Vec::from_iter(settings(session, site, &units).iter().filter_map(agreed));
    if tests.is_empty() {
        return text;
    }
    let file = &model.files()[span.file];
    let (newline, margin) = (file.newline(), file.indentation(span.start));
    let line = &[newline.as_bytes(), margin].concat();
    let start = if file.starts_line(span.start) { &[][..] } else { line };
    let end = if matches!(file.bytes().get(span.end as usize), Some(b'\r' | b'\n')) { &[][..] } else { line };
    let rows = Vec::from_iter(tests.chunks(TESTS_A_LINE).map(|row| row.join(" && ")));
    let condition =
        format!("#if {} /* hotloop: as when it was proved */", rows.join(&format!(" && \\{}    ", line.as_bstr())));
    let (new, old) = (text.trim_ascii_start(), model.files().text(span).as_bytes());
    [start, condition.as_bytes(), line, new, line, b"#else", line, old, line, b"#endif", end].concat().into()
}

/// The keyword and the other words of each directive.
fn directives(text: &[u8]) -> impl Iterator<Item = (&[u8], Vec<&[u8]>)> {
    tokens(text, 0).filter(|token| token.is_directive()).filter_map(|directive| {
        let mut words = tokens(directive.text, 1).map(|word| word.text);
        Some((words.next()?, words.collect()))
    })
}

fn names_in(text: &[u8], is_wanted: impl Fn(&[u8]) -> bool) -> impl Iterator<Item = &[u8]> {
    directives(text).filter(move |(keyword, _)| is_wanted(keyword)).flat_map(|(_, words)| words)
}

/// The macros that choose among the loop's code and, where there is a build, those that it may set.
fn settings(session: &Session, site: LoopId, units: &[&TranslationUnit]) -> BTreeSet<String> {
    let (program, model) = (session.program, session.source.model());
    let functions = program[site].functions.iter().flat_map(|&function| functions_under(program, function));
    let bodies = functions.map(|function| program.files.text(program[function].span));
    let is_condition = |keyword: &[u8]| keyword.starts_with(b"if") || keyword.starts_with(b"elif");
    let mut names = BTreeSet::from_iter(bodies.flat_map(|body| names_in(body, is_condition)));

    if let Some(project) = &session.options.project {
        let (mut settable, mut used) = (BTreeSet::new(), BTreeSet::new());
        let given = units.iter().flat_map(|unit| model.flags_of(unit)).filter_map(|flag| flag.strip_prefix("-D"));
        settable.extend(given.filter_map(|definition| definition.as_bytes().split_str("=").next()));
        for file in
            BTreeSet::from_iter(units.iter().flat_map(|unit| &unit.files)).into_iter().map(|&id| &program.files[id])
        {
            let text = file.bytes();
            let definitions = || directives(text).filter(|it| it.0 == b"define").map(|it| it.1);
            // A build that finds its header up to date does not show that it writes it.
            if code_tokens(text, 0).next().is_none()
                || project.place.is_generated(&program.files.folder().join(&file.path))
            {
                settable.extend(definitions().filter_map(|words| words.first().copied()));
            }
            // A name that is only defined and tested for, as a header's guard is, stands for no value.
            settable.extend(names_in(text, |keyword| keyword == b"ifndef"));
            used.extend(code_tokens(text, 0).map(|token| token.text));
            used.extend(names_in(text, |keyword| keyword == b"if" || keyword == b"elif"));
            used.extend(definitions().flat_map(|words| words.into_iter().skip(1)));
        }
        names.extend(settable.intersection(&used));
    }
    // Those that start with an underscore are the compiler's or the library's.
    let is_users =
        |name: &&str| name.starts_with(|first: char| first.is_ascii_alphabetic()) && !OPERATORS.contains(name);
    let names = names.into_iter().filter_map(|name| name.to_str().ok()).filter(is_users);
    names.filter(|name| !name.starts_with("HL_")).map(String::from).collect()
}

/// The words of a condition that are no macros.
const OPERATORS: [&str; 6] = ["defined", "and", "or", "not", "true", "false"];

/// What surely holds of a macro at `span` in `unit`, and tells its present setting from others.
fn test(model: &Model, unit: &TranslationUnit, name: &str, span: Span) -> Option<String> {
    if !unit.macros.contains_key(name) {
        return Some(format!("!defined {name}"));
    }
    let value = model.macro_value(unit, name);
    let is_given =
        model.flags_of(unit).any(|flag| flag.strip_prefix("-D").and_then(|it| it.split('=').next()) == Some(name));
    let mut later = directives(&model.files()[span.file].bytes()[span.start as usize..]);
    let is_yet_to_come = span.file != unit.main_file
        || later.any(|(keyword, words)| {
            keyword == b"include" || (keyword == b"define" && words.first() == Some(&name.as_bytes()))
        });
    match (value.filter(|value| is_integer(value)), unit.macros[name] && (is_given || !is_yet_to_come)) {
        (Some(value), true) => Some(format!("{name} == {value}")),
        (Some(value), false) => Some(format!("(!defined {name} || {name} == {value})")),
        (None, is_defined) => (is_defined && is_tested(model, unit, name)).then(|| format!("defined {name}")),
    }
}

/// Whether `#if` can compare with it.
fn is_integer(value: &str) -> bool {
    let bare = value.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(value);
    let is_letter = matches!(bare.as_bytes(), [b'\'', letter, b'\''] if letter.is_ascii_alphanumeric());
    let digits = bare.trim_end_matches(['u', 'U', 'l', 'L']);
    is_letter || digits.strip_prefix("0x").map_or(digits.parse(), |hex| i64::from_str_radix(hex, 16)).is_ok()
}

fn is_tested(model: &Model, unit: &TranslationUnit, name: &str) -> bool {
    let is_test = |keyword: &[u8]| matches!(keyword, b"if" | b"ifdef" | b"ifndef" | b"elif");
    unit.files.iter().any(|&file| names_in(model.files()[file].bytes(), is_test).any(|it| it == name.as_bytes()))
}
