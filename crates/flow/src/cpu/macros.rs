//! Keeps the original loop for when the program's macros are set otherwise than they were when it was proved.
//!
//! ```c
//! #if SIZE == 1024 && !defined TRACE /* hotloop: as when it was proved */
//!     if (HL_MEANS(DT, 0.01) && HL_MEANS(REAL, double)) {
//!         the rewritten loop
//!     } else
//! #endif
//!     {
//!         the original loop
//!     }
//! ```

mod reach;

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use hotloop_ir::LoopId;
use hotloop_source::lex::{code_tokens, tokens};
use hotloop_source::{Macro, Model, Span, TranslationUnit, is_own_header};
use hotloop_transform::support::Support;
use hotloop_transform::{guard, layout};

use self::reach::reach;
use super::Session;
use super::nesting::functions_under;

const TESTS_A_LINE: usize = 4;
const REMARK: &str = "/* hotloop: as when it was proved */";

/// `text` is for the place of the loop, and `support` is what it needs.
pub fn confined(session: &Session, site: LoopId, text: BString, support: &mut Support) -> BString {
    let (program, span) = (session.program, session.program[site].span);
    let (tests, meanings) = conditions(session, site);
    if tests.is_empty() && meanings.is_empty() {
        return text;
    }
    let rows = Vec::from_iter(tests.chunks(TESTS_A_LINE).map(|row| row.join(" && ")));
    let condition = format!("#if {} {REMARK}\n", rows.join(" && \\\n\t"));
    let (new, old) = (text.trim_ascii_start(), program.files.text(span));
    let added = new.strip_suffix(old.as_bytes()).filter(|added| code_tokens(added, 0).next().is_none());
    let (rewritten, original) = (layout::EDITED, layout::ORIGINAL);
    let (lines, new) = if meanings.is_empty() {
        match added {
            Some(directives) => (format!("{condition}{rewritten}\n#endif\n{original}\n"), directives.trim_ascii_end()),
            None => (format!("{condition}{rewritten}\n#else\n{original}\n#endif\n"), new),
        }
    } else {
        support.needs.compares_macros = true;
        let choice = format!("if ({}) {{", guard::all_of(&meanings));
        let lines = match tests.is_empty() {
            true => format!("{choice} {REMARK}\n\t{rewritten}\n}} else {{\n\t{original}\n}}\n"),
            false => format!("{condition}{choice}\n\t{rewritten}\n}} else\n#endif\n{{\n\t{original}\n}}\n"),
        };
        (if layout::is_in_a_block(program, site) { lines } else { format!("{{\n{lines}}}\n") }, new)
    };
    let mut text = layout::set(program, site, &lines, old, new.as_bstr());
    let file = &program.files[span.file];
    if lines.ends_with("#endif\n") && !matches!(file.bytes().get(span.end as usize), Some(b'\r' | b'\n')) {
        text.extend([file.newline().as_bytes(), file.indentation(span.start)].concat());
    }
    text
}

/// What holds of the loop's macros in every unit that has it: the tests for `#if`, and those that only C can make.
fn conditions(session: &Session, site: LoopId) -> (Vec<String>, Vec<String>) {
    let (program, model, span) = (session.program, session.source.model(), session.program[site].span);
    let units = Vec::from_iter(model.units().iter().filter(|unit| unit.files.contains(&span.file)));
    let functions = program[site].functions.iter().flat_map(|&function| functions_under(program, function));
    let bodies = Vec::from_iter(functions.map(|function| program[function].span));
    let (mut names, mut used) = (settings(session, &bodies, &units), BTreeSet::new());
    for unit in &units {
        let elsewhere = Vec::from_iter(bodies.iter().copied().filter(|body| !unit.files.contains(&body.file)));
        let found = reach(model, unit, span, &elsewhere);
        names.extend(found.tested.into_iter().chain(found.used.iter().cloned()));
        used.extend(found.used);
    }
    // Those that start with an underscore are the compiler's or the library's.
    names.retain(|name| name.starts_with(|first: char| first.is_ascii_alphabetic()) && !OPERATORS.contains(&&**name));
    let is_generated = |name: &str| {
        let is_own = |it: &Macro| it.span.is_some_and(|span| is_own_header(model.files()[span.file].bytes()));
        name == program.prefix.openmp_macro()
            || units.iter().any(|it| model.macro_definitions(it, name).iter().any(is_own))
    };
    names.retain(|name| !is_generated(name) && !program.prefix.starts(name));
    let agreed = |each: &dyn Fn(&TranslationUnit) -> Option<String>| {
        let mut all = BTreeSet::from_iter(units.iter().map(|unit| each(unit)));
        all.pop_first().flatten().filter(|_| all.is_empty())
    };
    let tests = names.iter().filter_map(|name| agreed(&|unit| test(model, unit, name, span)));
    let meanings = names.intersection(&used).filter_map(|name| agreed(&|unit| meaning(model, unit, name, span)));
    (tests.collect(), meanings.map(|it| format!("{}({it})", program.prefix.apply("HL_MEANS"))).collect())
}

/// The arguments of `HL_MEANS` for a macro at `span` in `unit`, unless `#if` can test its value.
fn meaning(model: &Model, unit: &TranslationUnit, name: &str, span: Span) -> Option<String> {
    if model.macro_value(unit, name).is_some_and(|value| is_integer(&value)) {
        return None;
    }
    let is_ahead = |it: &Macro| it.span.is_some_and(|at| at.file == span.file && at.start < span.start);
    let definitions = model.macro_definitions(unit, name);
    let is_only = definitions.len() == 1;
    let Macro { head, body, .. } = definitions.into_iter().rfind(|it| is_only || is_ahead(it))?;
    let (mut depth, mut has_comma) = (0, false);
    for token in tokens(body.as_bytes(), 0) {
        depth += i32::from(token.text == b"(") - i32::from(token.text == b")");
        has_comma |= depth == 0 && token.text == b",";
        // These would not expand, as an argument, to what they do in the macro.
        if depth < 0 || token.is_directive() || [name.as_bytes(), b"_Pragma", b"__COUNTER__"].contains(&token.text) {
            return None;
        }
    }
    let arguments = if has_comma { format!("({head}), ({body})") } else { format!("{head}, {body}") };
    (depth == 0 && !body.is_empty() && !head.contains("...")).then_some(arguments)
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
fn settings(session: &Session, bodies: &[Span], units: &[&TranslationUnit]) -> BTreeSet<String> {
    let (program, model) = (session.program, session.source.model());
    let bodies = bodies.iter().map(|&body| program.files.text(body));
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
    names.into_iter().filter_map(|name| name.to_str().ok()).map(String::from).collect()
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
