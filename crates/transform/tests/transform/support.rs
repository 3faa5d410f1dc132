//! `#include` lines leave the user's file meaning what it did.

use hotloop_ir::LoopId;
use hotloop_source::apply_edits;
use hotloop_transform::support::{Support, gather};

use crate::scratch::Scratch;

const FUNCTION: &str = "void f(double *a) { for (int i = 0; i < 4; i++) a[i] = 0; }";

/// `start` is what precedes the function, before and after the edits.
fn check(name: &str, start: &str, expected: &str) -> Scratch {
    let scratch = Scratch::with(&[(name, &format!("{start}{FUNCTION}"))]);
    let program = scratch.lower(name, &[]);
    let mut support = Support { guards: true, ..Support::default() };
    support.needs.headers.insert("math.h");
    let (edits, headers) = gather(&program, &[(LoopId(0), &support), (LoopId(0), &support)]);
    let edited = apply_edits(&program.files, &edits).unwrap().into_values().next().unwrap();
    assert_eq!(edited, format!("{expected}{FUNCTION}"));
    assert_eq!(headers.iter().map(|header| &header.name).collect::<Vec<_>>(), ["hotloop_guard.h"]);
    scratch.write(name, edited);
    scratch.write(&headers[0].name, &headers[0].text);
    scratch
}

#[test]
fn keeps_the_byte_order_mark_and_line_ends() {
    let expected = "\u{feff}// a\r\n#include <math.h>\r\n#include \"hotloop_guard.h\"\r\n";
    assert_eq!(check("a.c", "\u{feff}// a\r\n", expected).run("gcc -fsyntax-only a.c"), "");
}

#[test]
fn starts_a_line_of_its_own() {
    check("a.c", "/* a */ ", "/* a */ \n#include <math.h>\n#include \"hotloop_guard.h\"\n");
}

#[test]
fn repeats_no_header() {
    check("a.c", "#include <math.h>\n", "#include <math.h>\n#include \"hotloop_guard.h\"\n");
}

#[test]
fn brings_no_overloads_into_cpp() {
    let user = "extern \"C\" double sqrt(double) noexcept;\nstatic_assert(sizeof(sqrt(1.0f)) == sizeof(double));\n";
    let expected = format!("#include <cmath>\n#include \"hotloop_guard.h\"\n{user}");
    assert_eq!(check("a.cpp", user, &expected).run("g++ -fsyntax-only a.cpp"), "");
}
