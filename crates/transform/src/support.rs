//! The headers that rewritten code includes.

mod math;
mod preamble;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::{BString, ByteSlice};
use hotloop_ir::print::{self, Needs};
use hotloop_ir::{FunctionId, Language, LoopId, Program};
use hotloop_source::lex::tokens;
use hotloop_source::{Edit, File, FileId, OPENMP_TEST, Prefix, Span, is_own_header};

pub use math::{EXACT_VECTOR_MATH, VECTOR_MATH, math_header};
use preamble::Preamble;

/// The text of `hotloop_guard.h`.
pub const GUARD_HEADER: &str = include_str!("../include/hotloop_guard.h");

const GUARD_NAME: &str = "hotloop_guard.h";
const MACROS_NAME: &str = "hotloop_macros.h";
const MATH_NAME: &str = "hotloop_math.h";
const HLS_NAME: &str = "hotloop_hls.h";
/// It takes the place of [`OPENMP_HEADER`] among what a loop needs.
const THREADS_NAME: &str = "hotloop_threads.h";
const OPENMP_HEADER: &str = "omp.h";

/// What one rewritten loop needs beside its own text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Support {
    pub needs: Needs,
    /// It calls functions of `hotloop_guard.h`.
    pub guards: bool,
}

/// A new header, to be saved in the folder of one of the user's files.
pub struct Header {
    pub beside: FileId,
    pub name: String,
    pub text: BString,
}

impl Header {
    /// `name` and `text` are the usual ones, which get the program's prefix.
    fn new(program: &Program, beside: FileId, name: &str, text: &str) -> Header {
        let text = program.prefix.apply(text).replace('\n', program.files[beside].newline()).into();
        Header { beside, name: program.prefix.header(name), text }
    }
}

/// The `#include` lines, accessors and headers that these loops need, each once.
pub fn gather(program: &Program, loops: &[(LoopId, &Support)]) -> (Vec<Edit>, Vec<Header>) {
    let mut by_file: BTreeMap<FileId, Vec<(LoopId, &Support)>> = BTreeMap::new();
    for &(site, support) in loops {
        by_file.entry(program[site].span.file).or_default().push((site, support));
    }
    let mut edits: Vec<Edit> = by_file.iter().flat_map(|(&file, loops)| include_lines(program, file, loops)).collect();
    let accessors: BTreeSet<_> = loops.iter().flat_map(|(_, support)| &support.needs.accessors).collect();
    edits.extend(accessors.into_iter().map(|&field| print::accessor(program, field)));

    // Every copy has all the functions, as a unit reads only the first that it meets.
    let needed = loops.iter().flat_map(|(_, support)| &support.needs.vector_math).map(String::as_str);
    let math = math_header(needed.chain(earlier_math(program)));
    let mut headers: BTreeMap<(Option<&Path>, &str), Header> = BTreeMap::new();
    for &(site, support) in loops {
        let beside = program[site].span.file;
        let file = &program.files[beside];
        for name in own_headers(support) {
            let text = match name {
                GUARD_NAME => GUARD_HEADER,
                HLS_NAME => include_str!("../include/hotloop_hls.h"),
                THREADS_NAME => include_str!("../include/hotloop_threads.h"),
                MACROS_NAME => include_str!("../include/hotloop_macros.h"),
                _ => &math,
            };
            headers.entry((file.path.parent(), name)).or_insert_with(|| Header::new(program, beside, name, text));
        }
    }
    (edits, headers.into_values().collect())
}

/// The lines that include a new header ahead of each of these places, and a copy of it beside each of their files.
pub fn include(program: &Program, name: &str, text: &str, places: &[(Span, FunctionId)]) -> (Vec<Edit>, Vec<Header>) {
    let (mut insertions, mut headers) = (BTreeSet::new(), BTreeMap::new());
    for &(span, function) in places {
        let (file, declaration) = (&program.files[span.file], program[function].top_level);
        let declaration = (declaration.file == span.file).then_some(declaration.start as usize);
        insertions.insert((span.file, Preamble::read(file.bytes()).place_for(span.start as usize, declaration) as u32));
        headers.entry(file.path.parent()).or_insert_with(|| Header::new(program, span.file, name, text));
    }
    let name = program.prefix.header(name);
    let edits =
        insertions.into_iter().map(|(file, at)| insertion(program, file, at, vec![format!("#include \"{name}\"")]));
    (edits.collect(), headers.into_values().collect())
}

/// As [`gather`], with the text of each header in the place of the line that includes it.
pub fn gather_inline(program: &Program, loops: &[(LoopId, &Support)]) -> Vec<Edit> {
    let (mut edits, headers) = gather(program, loops);
    for edit in &mut edits {
        for Header { name, text, .. } in &headers {
            edit.text = edit.text.replace(format!("#include \"{name}\""), text).into();
        }
    }
    edits
}

/// As [`gather_inline`] for one loop, without what an earlier rewrite has already put in the file.
pub fn missing_support(program: &Program, site: LoopId, mut support: Support) -> Vec<Edit> {
    let span = program[site].span;
    let before = program.files[span.file].bytes()[..span.start as usize].as_bstr();
    support.guards &= !before.contains_str(program.prefix.apply("#define HL_GUARD_H"));
    support.needs.accessors.retain(|&field| {
        let accessor = print::accessor(program, field).text;
        let class = program[field.record].span.map(|class| program.files.text(class));
        !class.is_some_and(|class| class.contains_str(accessor.trim()))
    });
    gather_inline(program, &[(site, &support)])
}

/// `text` with each OpenMP directive under an `#if`, so that no compiler sees one that it would ignore.
pub fn with_conditional_directives(text: &[u8], file: &File, prefix: &Prefix) -> BString {
    let (mut wrapped, mut copied) = (Vec::new(), 0);
    for directive in tokens(text, 0).filter(|token| token.text.starts_with(b"#pragma omp ")) {
        let before = &text[copied..directive.range.start];
        let margin = &before[before.rfind_not_byteset(" \t").map_or(0, |at| at + 1)..];
        let line = &[file.newline().as_bytes(), margin].concat();
        let condition = format!("#if {OPENMP_TEST}{}", prefix.openmp_macro());
        wrapped.extend([before, condition.as_bytes(), line, directive.text, line, b"#endif"].concat());
        copied = directive.range.end;
    }
    [&wrapped, &text[copied..]].concat().into()
}

/// The functions that an applied design calls, which the header that replaces its own must keep.
fn earlier_math(program: &Program) -> impl Iterator<Item = &str> {
    let texts = || program.files.iter().map(|(_, file)| file.bytes());
    let is_applied = texts().any(|text| is_own_header(text));
    let is_called = move |name: &&str| {
        is_applied
            && texts()
                .any(|text| !is_own_header(text) && text.contains_str(program.prefix.apply(&format!("hl_{name}("))))
    };
    VECTOR_MATH.iter().copied().filter(is_called)
}

fn own_headers(support: &Support) -> impl Iterator<Item = &'static str> {
    let uses_math = !support.needs.vector_math.is_empty();
    let all = [
        (support.guards, GUARD_NAME),
        (support.needs.compares_macros, MACROS_NAME),
        (uses_math, MATH_NAME),
        (support.needs.hls_macros, HLS_NAME),
        (support.needs.headers.contains(OPENMP_HEADER), THREADS_NAME),
    ];
    all.into_iter().filter(|(is_used, _)| *is_used).map(|(_, name)| name)
}

/// The insertions that give `loops`, which are all in `id`, their headers.
fn include_lines(program: &Program, id: FileId, loops: &[(LoopId, &Support)]) -> Vec<Edit> {
    let file = &program.files[id];
    let preamble = Preamble::read(file.bytes());
    let mut wanted: BTreeMap<u32, (BTreeSet<&str>, BTreeSet<String>)> = BTreeMap::new();
    for &(site, support) in loops {
        let site = &program[site];
        let declarations = site.functions.iter().map(|&function| program[function].top_level);
        let declaration = declarations.filter(|span| span.file == id).map(|span| span.start).min();
        let at = preamble.place_for(site.span.start as usize, declaration.map(|start| start as usize));
        let (system, own) = wanted.entry(at as u32).or_default();
        let is_missing = |name: &&&str| {
            let is_included = |name: &str| preamble.includes(name, site.span.start as usize);
            !is_included(name) && !cpp_name(name).is_some_and(|name| is_included(&name))
        };
        system.extend(support.needs.headers.iter().filter(|name| **name != OPENMP_HEADER).filter(is_missing));
        own.extend(own_headers(support).map(|name| program.prefix.header(name)));
    }

    let mut edits = Vec::new();
    for (at, (system, own)) in wanted {
        let mut lines: Vec<String> = system.iter().flat_map(|name| system_include(program, id, name)).collect();
        lines.extend(own.iter().map(|name| format!("#include \"{name}\"")));
        edits.extend((!lines.is_empty()).then(|| insertion(program, id, at, lines)));
    }
    edits
}

fn insertion(program: &Program, id: FileId, at: u32, mut lines: Vec<String>) -> Edit {
    let file = &program.files[id];
    let before = &file.bytes()[file.line_start(at) as usize..at as usize];
    if !before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before).trim().is_empty() {
        lines.insert(0, String::new());
    }
    let text: String = lines.iter().flat_map(|line| [line, file.newline()]).collect();
    Edit::new(Span { file: id, start: at, end: at }, text)
}

/// In C++, `<math.h>` and `<stdlib.h>` bring overloads into the global namespace that would change what the user's
/// `sqrt(x)` or `abs(x)` calls. `<cmath>` and `<cstdlib>` declare only C's functions there.
fn cpp_name(header: &str) -> Option<String> {
    header.strip_suffix(".h").filter(|stem| matches!(*stem, "math" | "stdlib")).map(|stem| format!("c{stem}"))
}

fn system_include(program: &Program, file: FileId, header: &str) -> Vec<String> {
    let include = |name: &str| format!("#include <{name}>");
    let units = program.units.iter().filter(|unit| unit.files.contains(&file));
    let is_cpp: BTreeSet<bool> = units.map(|unit| matches!(unit.language, Language::Cpp(_))).collect();
    match cpp_name(header) {
        Some(name) if is_cpp.len() == 2 => {
            vec!["#ifdef __cplusplus".into(), include(&name), "#else".into(), include(header), "#endif".into()]
        }
        Some(name) if is_cpp.contains(&true) => vec![include(&name)],
        _ => vec![include(header)],
    }
}
