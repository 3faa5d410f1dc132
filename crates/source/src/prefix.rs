//! Keeps the names of generated code apart from the program's own.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;

use crate::lex::tokens;
use crate::{Model, TranslationUnit};

const HEADER_MARK: &str = "/* Written by hotloop";
const OPENMP_MACRO: &str = "HL_OPENMP";
/// The condition that generated code puts around its directives, up to the macro's name.
pub const OPENMP_TEST: &str = "defined _OPENMP || defined ";

/// What generated names start with: `hl_`, `HL_` and, for headers, `hotloop_`. In a program that has such names of its
/// own they start with `hl2_`, `HL2_` and `hotloop2_`, or with the first higher number that is free.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prefix {
    number: String,
    is_openmp_macro_taken: bool,
}

/// Whether it is one that an applied design has left among the user's files.
pub fn is_own_header(text: &[u8]) -> bool {
    text.starts_with(HEADER_MARK.as_bytes())
}

impl Prefix {
    /// The names of an earlier design's headers stay in use, so that a later one shares those.
    pub fn of(model: &Model) -> Prefix {
        let files = Vec::from_iter(model.files().iter().map(|(_, file)| Names::of(file.bytes())));
        let names = BTreeSet::from_iter(model.units().iter().flat_map(|unit| users_names(unit, &files)));
        let headers = foreign_headers(model);
        let is_free = |number: &String| {
            let starts = [format!("hl{number}_"), format!("HL{number}_")];
            // Generated code names a variable's helpers after it, as in `hl_ranges` for `hl`.
            !names.contains(format!("hl{number}").as_bytes())
                && !names.iter().any(|name| starts.iter().any(|start| name.starts_with(start.as_bytes())))
                && !headers.iter().any(|name| name.starts_with(&format!("hotloop{number}_")))
        };
        let mut numbers = std::iter::once(String::new()).chain((2_u64..).map(|number| number.to_string()));
        Prefix {
            number: numbers.find(is_free).unwrap_or_default(),
            is_openmp_macro_taken: files.iter().any(|file| file.other.contains(OPENMP_MACRO.as_bytes())),
        }
    }

    /// It tells generated code that OpenMP is on, where `_OPENMP` is undefined so that the user's code stays as it was.
    /// It has no number, since all designs in one program must agree on it.
    pub fn openmp_macro(&self) -> &'static str {
        if self.is_openmp_macro_taken { "HOTLOOP_OPENMP" } else { OPENMP_MACRO }
    }

    /// `generated` with this prefix in the place of the usual one. None of it may be the user's text.
    pub fn apply(&self, generated: &str) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for range in words(generated.as_bytes()) {
            text += &generated[copied..range.start];
            copied = range.end;
            match (&generated[range.clone()], generated[range].split_at(2)) {
                (OPENMP_MACRO, _) => text += self.openmp_macro(),
                (_, (stem, rest)) if rest.starts_with('_') => text.extend([stem, &self.number, rest]),
                (word, _) => text += word,
            }
        }
        text + &generated[copied..]
    }

    /// Lines that give the functions of `header` their names here, for generated sources that use the usual ones.
    pub fn aliases(&self, header: &str) -> String {
        let called = words(header.as_bytes()).filter(|word| header[word.end..].starts_with('('));
        let names = BTreeSet::from_iter(called.map(|word| &header[word]).filter(|name| name.starts_with("hl_")));
        let names = names.into_iter().filter(|_| !self.number.is_empty());
        names.map(|name| format!("#define {name} {}\n", self.apply(name))).collect()
    }

    /// Whether `name` has it.
    pub fn starts(&self, name: &str) -> bool {
        ["hl_", "HL_"].iter().any(|usual| name.starts_with(&self.apply(usual)))
    }

    /// The name here of a header such as `hotloop_guard.h`.
    pub fn header(&self, usual: &str) -> String {
        usual.replacen('_', &format!("{}_", self.number), 1)
    }
}

/// The identifiers of a file that start with `hl` or `HL`, whichever `#if` they are under.
#[derive(Default)]
struct Names<'t> {
    /// In hotloop's headers, whose text may also stand in a file of the user's, and the accessors that it has added.
    generated: BTreeSet<&'t [u8]>,
    other: BTreeSet<&'t [u8]>,
}

impl Names<'_> {
    fn of(text: &[u8]) -> Names<'_> {
        let headers = Vec::from_iter(text.find_iter(HEADER_MARK).map(|start| start..header_end(text, start)));
        let mut names = Names::default();
        for word in identifiers(text) {
            let is_generated = headers.iter().any(|header| header.contains(&word.start))
                || text[..word.start].ends_with(OPENMP_TEST.as_bytes())
                || is_accessor(text, &word);
            if is_generated { &mut names.generated } else { &mut names.other }.insert(&text[word]);
        }
        names
    }
}

/// Whether `word` is declared as in `__typeof__(data) &hl_data()`.
fn is_accessor(text: &[u8], word: &Range<usize>) -> bool {
    let Some(before) = text[..word.start].strip_suffix(b" &") else { return false };
    let line = &before[before.rfind_byteset("\r\n").map_or(0, |at| at + 1)..];
    line.trim_ascii_start().starts_with(b"__typeof__(") && text[word.end..].starts_with(b"()")
}

/// Where the include guard that follows `start` ends.
fn header_end(text: &[u8], start: usize) -> usize {
    let mut depth = 0;
    let last = tokens(text, start).find(|token| {
        depth += i32::from(token.text.starts_with(b"#if")) - i32::from(token.text.starts_with(b"#endif"));
        depth <= 0 && !token.text.starts_with(b"#pragma")
    });
    last.map_or(start, |token| token.range.end)
}

/// With the macros of its flags and of the system's headers.
fn users_names<'m>(unit: &'m TranslationUnit, files: &[Names<'m>]) -> Vec<&'m [u8]> {
    let own = || unit.files.iter().map(|id| &files[id.0 as usize]);
    let macros = unit.macros.keys().filter(|name| starts_alike(name.as_bytes()) && *name != OPENMP_MACRO);
    let all = own().flat_map(|file| file.other.iter().copied()).chain(macros.map(String::as_bytes));
    all.filter(|name| own().all(|file| !file.generated.contains(name))).collect()
}

/// The names of the headers among and beside the program's files, but for those of a design that it has had applied.
fn foreign_headers(model: &Model) -> BTreeSet<String> {
    let folder = model.files().folder();
    let paths = |are_own: bool| {
        let files = model.files().iter().filter(move |(_, file)| is_own_header(file.bytes()) == are_own);
        BTreeSet::from_iter(files.map(|(_, file)| folder.join(&file.path)))
    };
    let (own, users) = (paths(true), paths(false));
    let folders = BTreeSet::from_iter(users.iter().filter_map(|path| path.parent()));
    let beside = folders.into_iter().flat_map(Path::read_dir).flatten().flatten().map(|entry| entry.path());
    let name = |path: &Path| Some(path.file_name()?.to_str()?.to_owned());
    let own = BTreeSet::from_iter(own.iter().filter_map(|path| name(path)));
    let others = beside.filter_map(|path| name(&path)).filter(|name| !own.contains(name));
    others.chain(users.iter().filter_map(|path| name(path))).filter(|name| name.ends_with(".h")).collect()
}

/// Those [`words`] that are in no comment or string.
fn identifiers(text: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for token in words(text).next().into_iter().flat_map(|_| tokens(text, 0)) {
        let parts = tokens(token.text, usize::from(token.is_directive())).filter(|part| starts_alike(part.text));
        found.extend(parts.map(|part| token.range.start + part.range.start..token.range.start + part.range.end));
    }
    found
}

fn starts_alike(text: &[u8]) -> bool {
    text.starts_with(b"hl") || text.starts_with(b"HL")
}

fn words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let starts = (0..text.len()).filter(move |&at| starts_alike(&text[at..]) && (at == 0 || !is_letter(&text[at - 1])));
    starts.map(move |at| at..at + text[at..].iter().take_while(|byte| is_letter(byte)).count())
}

#[test]
fn the_first_prefix_that_the_user_leaves_free_is_taken() {
    let header = "/* Written by hotloop */\n#ifndef HL_A_H\n#define HL_A_H\n#if 1\n#endif\nint hl_apart;\n#endif\n";
    for (text, flag, expected) in [
        ("int ohl_a, hlt; /* hl_a */", "-DA", "hl_a(HL_B, HL_OPENMP) hotloop_c.h"),
        ("int hl;", "-DA", "hl2_a(HL2_B, HL_OPENMP) hotloop2_c.h"),
        ("", "-DHL_RANGE", "hl2_a(HL2_B, HL_OPENMP) hotloop2_c.h"),
        ("#ifdef HL_OPENMP\nint hl2_b;\n#endif\n", "-DA", "hl3_a(HL3_B, HOTLOOP_OPENMP) hotloop3_c.h"),
        (&format!("{header}int *p = &hl_apart;"), "-DHL_OPENMP", "hl_a(HL_B, HL_OPENMP) hotloop_c.h"),
        (&format!("{header}int hl_exp;"), "-DA", "hl2_a(HL2_B, HL_OPENMP) hotloop2_c.h"),
    ] {
        let prefix = Prefix::of(&Model::parse_text("a.c", text, &[flag.into()]).unwrap());
        assert_eq!(prefix.apply("hl_a(HL_B, HL_OPENMP) ") + &prefix.header("hotloop_c.h"), expected, "{text}");
    }
}
