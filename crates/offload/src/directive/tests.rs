use super::*;
use crate::{Reading, Source};

fn parse(text: &str) -> Directive {
    Directive::parse(text.as_bytes())
}

#[test]
fn a_name_ends_where_the_clauses_begin() {
    for (text, name, form) in [
        ("target teams distribute parallel for reduction(+:s)", "target teams distribute parallel for", Form::Block),
        ("target enter data map(to: a)", "target enter data", Form::Standalone),
        ("declare target enter(a)", "declare target", Form::Declarative),
        ("declare target(a, b)", "declare target", Form::Declarative),
        ("declare reduction(m: int: omp_out += omp_in)", "declare reduction", Form::Declarative),
        ("end declare target", "end declare target", Form::Declarative),
        ("atomic update", "atomic", Form::Block),
        ("ordered depend(source)", "ordered", Form::Standalone),
    ] {
        let directive = parse(text);
        assert_eq!((directive.name.as_str(), directive.form), (name, form), "{text}");
    }
}

#[test]
fn a_section_is_told_from_other_colons() {
    for (item, expressions) in [
        ("a[:]", &["a"][..]),
        ("s.p[i ? 1 : 2 : ns::n]", &["s.p", "i ? 1 : 2", "ns::n"]),
        ("m[k][:n]", &["m[k]", "n"]),
        ("m[1:][j]", &["m", "1", "j", "1"]),
        ("::g[f(a, b):2]", &["::g", "f(a, b)", "2"]),
    ] {
        assert_eq!(parse(&format!("target map(to: {item})")).expressions, expressions, "{item}");
    }
}

#[test]
fn what_cannot_be_lowered_is_named() {
    for (text, expected) in [
        ("target mpa(a)", "the clause `mpa` is not supported on `target`; did you mean `map`?"),
        ("target num_teams(2)", "the clause `num_teams` is not supported on `target`"),
        ("target map(present, to: a)", "in `map`: `present` is not supported"),
        (
            "target map(delete: a)",
            "in `map`: `target` takes the map types `to`, `from`, `tofrom`, `alloc`, and not `delete`",
        ),
        (
            "target enter data map(a)",
            "in `map`: `target enter data` takes the map types `to`, `alloc`, and not `tofrom`",
        ),
        ("target map(a[0:n:2])", "in `map`: the stride in `a[0:n:2]` is not supported"),
        ("target map(a[0:n].x)", "in `map`: in `a[0:n].x`, only another subscript may follow a section"),
        ("target map(a", "a bracket is not closed"),
        ("target map()", "in `map`: a variable is missing from a list"),
        ("target device(ancestor: 1)", "in `device`: the modifier `ancestor` is not supported"),
        ("target device(0) device(1)", "`device` is given twice"),
        ("target if(parallel: x)", "in `if`: `parallel` is no part of this directive"),
        ("target teams reduction(merge: x)", "in `reduction`: `merge` is not supported"),
        ("target update", "`target update` needs a `to` or `from` clause"),
        ("declare target device_type(nohost)", "the clause `device_type` is not supported on `declare target`"),
    ] {
        assert_eq!(parse(text).clauses.err().as_deref(), Some(expected), "{text}");
    }
}

#[test]
fn a_combined_directive_is_split_from_the_outside_in() {
    let directive = parse("target teams distribute parallel for simd if(parallel: c) schedule(dynamic, 4) nowait");
    let [Construct::Teams { .. }, Construct::Parallel { condition, .. }, Construct::Loop(shared)] =
        directive.constructs().unwrap().0[..]
    else {
        panic!("{directive:?}");
    };
    assert_eq!(condition, Some(ExprId(0)));
    assert_eq!((shared.teams.unwrap().chunk, shared.threads.unwrap().chunk), (None, Some(ExprId(1))));
    assert!(shared.is_simd && !shared.has_barrier);
    assert_eq!(directive.clauses.unwrap().condition("target"), None);
}

const SOUND: [&str; 9] = [
    "target teams distribute parallel for simd collapse(2) reduction(+: s, a[0:n]) map(tofrom: a[0:n]) num_teams(4)",
    "target parallel for if(parallel: n > 2) schedule(dynamic, 4) lastprivate(s) linear(n: 1) private(m)",
    "target map(always, to: m[1:2][0:4], r.p[:n]) firstprivate(n) device(0) nowait depend(inout: a[0:n])",
    "target teams loop thread_limit(8) defaultmap(tofrom: scalar) is_device_ptr(a)",
    "target teams distribute dist_schedule(static, 2) reduction(max: s) map(from: m[:][:]) shared(n)",
    "target data map(alloc: a[n ? 1 : 2 : 3]) use_device_ptr(a)",
    "target enter data map(to: r, r.p[0:n])",
    "target update from(a[1:n - 1]) to(s) if(n)",
    "parallel for simd safelen(8) num_threads(3) reduction(*: s)",
];

#[test]
fn damaged_directives_are_parsed_or_refused() {
    hotloop_random::fuzz(0..10_000, &SOUND, |text| {
        let directive = Directive::parse(text);
        directive.constructs().is_ok() || directive.clauses.is_ok()
    });
}

#[test]
fn damaged_directives_are_translated_or_refused() {
    let head = b"# 1 \"a.c\"\nstruct r { int *p; } r; int m[4][4];\nvoid f(int *a, int n, int s) {\n#pragma omp ";
    let tail = b"\nfor (int i = 0; i < 4; i++) for (int j = 0; j < 4; j++) a[i] = s;\n}\n";
    hotloop_random::fuzz(0..100, &SOUND, |text| match Source::read(&[head, text, tail].concat(), false) {
        Reading::Offloading(source) => source.translate(&[], &Default::default()).is_ok(),
        Reading::Plain { .. } => true,
    });
}
