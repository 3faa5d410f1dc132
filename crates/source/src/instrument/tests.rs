use super::*;
use crate::apply_edits;

/// Each step instruments the last column of a pattern's first match.
fn instrumented(text: &str, steps: &[(&str, &str, &str)]) -> Result<String, InstrumentError> {
    let model = Model::parse_text("a.cpp", text, &[]).unwrap();
    let (outline, mut pending) = (Outline::new(&model), Pending::default());
    for (pattern, position, code) in steps {
        let item = *outline.query(&pattern.parse().unwrap(), None).unwrap().rows[0].last().unwrap();
        pending.instrument(&model, &outline, item, position.parse().unwrap(), code.as_bytes())?;
    }
    let text = apply_edits(model.files(), &pending.edits()).unwrap().pop_first().unwrap().1.to_string();
    Model::parse_text("a.cpp", &text, &[]).unwrap_or_else(|error| panic!("{text}\n{error}"));
    Ok(text)
}

/// The statements are the body of a function. The same must hold with CRLF.
#[track_caller]
fn check(body: &str, steps: &[(&str, &str, &str)], expected: &str) {
    for newline in ["\n", "\r\n"] {
        let wrap = |body| format!("int a(), b(), x;\nvoid f(int n) {{\n{body}\n}}\n").replace('\n', newline);
        assert_eq!(instrumented(&wrap(body), steps).unwrap(), wrap(expected));
    }
}

#[track_caller]
fn check_refused(text: &str, steps: &[(&str, &str, &str)], expected: &str) {
    let message = instrumented(text, steps).unwrap_err().0;
    assert!(message.starts_with(expected), "{message}");
}

#[test]
fn a_body_without_braces_gets_one_pair() {
    check(
        "  while (n--)\n    x++; // count",
        &[
            ("Loop", "end", "b();"),
            ("ExprStmt", "after", "x = 2;"),
            ("ExprStmt", "before", "x = 1;"),
            ("Loop", "begin", "a();"),
        ],
        "  while (n--) {\n    a();\n    x = 1;\n    x++; // count\n    x = 2;\n    b();\n  }",
    );
    check(
        "  if (n) x++; else x--;",
        &[("ExprStmt", "replace", "if (a()) b();")],
        "  if (n) { if (a()) b();\n  }\n  else x--;",
    );
    check("  if (n) x++;", &[("ExprStmt", "replace", "a();")], "  if (n) a();");
    check("  if (n)\n  one: x++;", &[("ExprStmt", "after", "a();")], "  if (n) {\n  one: x++;\n      a();\n  }");
}

#[test]
fn nested_constructs_that_end_together_close_from_the_inside() {
    check(
        "  while (n--)\n    for (;;)\n      x++;",
        &[("WhileLoop", "after", "a();"), ("ForLoop", "after", "b();"), ("ForLoop", "end", "break;")],
        "  while (n--) {\n    for (;;) {\n      x++;\n      break;\n    }\n    b();\n  }\n  a();",
    );
}

#[test]
fn a_loop_keeps_its_pragmas() {
    let steps = [("Loop", "before", "#pragma unroll 4"), ("Loop", "before", "a();")];
    check("  for (;;) x++;", &steps, "  a();\n  #pragma unroll 4\n  for (;;) x++;");
    check(
        "  if (n)\n#ifdef _OPENMP\n#pragma omp simd\n#endif\n    for (;;) x++;",
        &steps[1..],
        "  if (n) {\n    a();\n#ifdef _OPENMP\n#pragma omp simd\n#endif\n    for (;;) x++;\n  }",
    );
    check("  #pragma omp barrier\n  for (;;) x++;", &steps[1..], "  #pragma omp barrier\n  a();\n  for (;;) x++;");
    check("  if (n) for (;;) x++;", &steps[..1], "  if (n)\n      #pragma unroll 4\n      for (;;) x++;");
}

#[test]
fn a_function_ends_before_its_last_return() {
    check(
        "  x++;\n  return;",
        &[("FnDef", "end", "b();"), ("FnDef", "begin", "a();")],
        "  a();\n  x++;\n  b();\n  return;",
    );
    check(
        "  for (;;) {}",
        &[("Loop", "end", "b();"), ("Loop", "begin", "a();")],
        "  for (;;) {\n      a();\n      b();\n  }",
    );
}

#[test]
fn statements_go_around_an_expressions_statement() {
    check("  x = a();", &[("Call", "before", "b();")], "  b();\n  x = a();");
    check(
        "  x = a() + 1;",
        &[("BinaryOp{+}", "after", " + 2"), ("Call", "before", "(b(), "), ("Call", "after", ")")],
        "  x = (b(), a()) + 1 + 2;",
    );
    check("  int y[4], z;", &[("VarDecl{y}", "after", "#pragma HLS inline")], "  int y[4], z;\n  #pragma HLS inline");
    assert_eq!(instrumented("int y, z;\n", &[("VarDecl", "after", "int w;")]).unwrap(), "int y, z;\nint w;\n");
}

#[test]
fn a_body_on_one_line_is_spread_out() {
    let steps = [("Loop", "begin", "a();"), ("ExprStmt", "before", "b();"), ("Loop", "end", "a();")];
    for body in ["x++;", "{ x++; }", "{x++;}"] {
        check(
            &format!("  while (n) {body}"),
            &steps,
            "  while (n) {\n      a();\n      b();\n      x++;\n      a();\n  }",
        );
    }
}

#[test]
fn attributes_and_linkage_stay_with_their_construct() {
    for prefix in ["extern \"C\"", "[[nodiscard]] [[gnu::hot]]", "__attribute__((hot))", "extern \"C\" [[gnu::hot]]"] {
        let text = format!("int x;\n{prefix} int f() {{ return 1; }}\n");
        assert_eq!(
            instrumented(&text, &[("FnDef", "before", "int y;")]).unwrap(),
            text.replace("x;\n", "x;\nint y;\n")
        );
    }
    assert_eq!(
        instrumented("typedef struct { int x; } T;", &[("RecordDecl", "before", "int y;")]).unwrap(),
        "int y;\ntypedef struct { int x; } T;"
    );
    check(
        "  if (n) [[likely]] x++;",
        &[("ExprStmt", "before", "a();")],
        "  if (n) {\n      a();\n      [[likely]] x++;\n  }",
    );
}

#[test]
fn braces_stay_in_one_branch_of_the_preprocessor() {
    check(
        "  while (n)\n#ifdef X\n    x--;\n#else\n    x++;\n#endif",
        &[("Loop", "begin", "a();")],
        "  while (n)\n#ifdef X\n    x--;\n#else\n    {\n    a();\n    x++;\n  }\n#endif",
    );
}

#[test]
fn code_goes_nowhere_that_it_would_not_run_or_would_change_a_value() {
    let text = "int g();\nint f(int n) {\n  switch (n) { case 1: n = ({ g(); }); }\n  return g();\n}";
    check_refused(text, &[("SwitchStmt", "begin", "g();")], "a.cpp:3: this SwitchStmt runs only its cases");
    check_refused(text, &[("Call", "after", "g();")], "a.cpp:3: this ExprStmt gives the value");
    check_refused(text, &[("ReturnStmt => Call", "after", "g();")], "a.cpp:4: this Call is in a jump");
    check("  x++;", &[("Block", "after", "b();"), ("Block", "before", "a();")], "  a();\n  x++;\n  b();");
}

#[test]
fn a_files_mark_stays_first() {
    let steps = [("File", "begin", "#define N 1"), ("File", "end", "int z;"), ("VarDecl", "before", "int w = N;")];
    assert_eq!(instrumented("\u{feff}int y;", &steps).unwrap(), "\u{feff}#define N 1\nint w = N;\nint y;\nint z;\n");
}

#[test]
fn what_cannot_be_done_names_its_place() {
    let text = "#define TWICE(s) s; s\nint x, y;\nvoid f() {\n  for (;;)\n    x++;\n  TWICE(y--);\n}";
    check_refused(
        text,
        &[("Loop", "replace", ";"), ("UnaryOp", "replace", "x")],
        "a.cpp:5: this edit overlaps an earlier one at a.cpp:4",
    );
    check_refused(text, &[("ExprStmt", "after", ";"), ("Loop", "replace", ";")], "a.cpp:4: this edit overlaps");
    check_refused(text, &[("Loop", "begin", ";"), ("Loop", "replace", ";")], "a.cpp:4: this edit overlaps");
    check_refused(
        text,
        &[("UnaryOp{--}", "replace", "x")],
        "a.cpp:6: this UnaryOp is only part of what a macro writes",
    );
    check_refused(text, &[("UnaryOp", "begin", ";")], "a.cpp:5: this UnaryOp has no body");
    check_refused(text, &[("VarDecl{y}", "replace", "int z")], "a.cpp:2: this VarDecl shares its text");
}
