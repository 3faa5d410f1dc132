//! Closed regions read as a person would write them.

use hotloop_ir::print::{Printer, describe, placeholder};
use hotloop_ir::{Counter, Expr, LoopId, Program, Region, Stmt, Type, lower_text};

fn last_region(program: &Program) -> Region<'_> {
    let site = LoopId(program.loops.len() as u32 - 1);
    Region::close(program, site, program[site].functions[0]).unwrap()
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The source's last loop prints as `expected`, but for white space.
#[track_caller]
fn check(name: &str, source: &str, expected: &str) {
    let program = lower_text(name, source).unwrap();
    let region = last_region(&program);
    assert_eq!(one_line(&Printer::new(&region).stmts(&region.stmts()).unwrap()), one_line(expected));
}

#[test]
fn value_classes_become_scalars() {
    check(
        "t.cpp",
        "struct V { double x, y; V operator-(const V &o) const { return {x - o.x, y - o.y}; }
                    V operator*(double s) const { return {x * s, y * s}; }
                    void operator+=(const V &o) { x += o.x; y += o.y; } };
         V f(const V *p, int n) { V acc{}; for (int j = 1; j < n; j++) { V d = p[j] - p[0]; acc += d * d.x; } return acc; }",
        "for (int j = 1; j < n; j++) {
             double d_x = p[j].x - p[0].x; double d_y = p[j].y - p[0].y; acc.x += d_x * d_x; acc.y += d_y * d_x; }",
    );
}

#[test]
fn early_returns_and_continue_become_branches() {
    check(
        "t.c",
        "#define TOP 255
         static int clamp(int v) { if (v < 0) return 0; if (v > TOP) return TOP; return v; }
         void f(int *a, int n) { for (int i = 0; i < n; i++) { if (i == 3) continue; int v = a[i]; a[i] = clamp(v); } }",
        "for (int i = 0; i < n; i++) { if (i != 3) { int v = a[i]; a[i] = v < 0 ? 0 : v > TOP ? TOP : v; } }",
    );
}

#[test]
fn a_float_comparison_is_not_turned_round() {
    check(
        "t.c",
        "void f(float *a) { for (int i = 0; i < 9; i++) { if (a[i] < 0.5f) continue; a[i] = a[i] + 0.0f; } }",
        "for (int i = 0; i < 9; i++) { if (!(a[i] < 0.5f)) { a[i] += 0.0f; } }",
    );
}

#[test]
fn loops_get_their_counters_back() {
    check(
        "t.c",
        "static int size(int n) { int less = n - 1; return less; }
         void f(int *a, int n) { for (int i = 0; i < size(n); i++) a[i] = i; }",
        "for (int i = 0; i < n - 1; i++) { a[i] = i; }",
    );
    check(
        "t.c",
        "void f(int *a, int n) { int i = 2; while (i < n) { a[i] = 0; i += 3; } }",
        "for (i = 2; i < n; i += 3) { a[i] = 0; }",
    );
    check(
        "t.c",
        "void f(int *a, int m) { for (int i = 0, n = m; i < n; i++) a[i] = 0; }",
        "for (int i = 0; i < m; i++) { a[i] = 0; }",
    );
}

#[test]
fn variable_length_arrays_keep_their_subscripts() {
    check(
        "t.c",
        "static void set(int n, double m[n][n], int i) { m[i][i] = 1; }
         void f(int size, double a[size][size]) { for (int i = 0; i < size; i++) set(size, a, i); }",
        "for (int i = 0; i < size; i++) { a[i][i] = 1.0; }",
    );
}

#[test]
fn generated_code_hides_no_name() {
    let program =
        lower_text("t.c", "int lane; void f(int *a, int n) { for (int i = 0; i < n; i++) a[i] = lane; }").unwrap();
    let mut region = last_region(&program);
    let bound = region.root.counter().unwrap().bound.clone();
    let (lane, n) = (region.temporary("lane", Type::INT), region.temporary("n", Type::LONG));
    let body = [
        Stmt::new(hotloop_ir::StmtKind::Declare(n)),
        Stmt::verbatim(format!("#pragma omp simd lastprivate({})", placeholder(n))),
        Stmt::counted(
            Counter::upward(lane, Expr::int(0, Type::INT), bound.clone()),
            vec![Stmt::assign(region.place(n), region.read(lane).cast(Type::LONG))],
        ),
    ];
    assert_eq!(
        Printer::new(&region).stmts(&body).unwrap(),
        "long n2;\n#pragma omp simd lastprivate(n2)\nfor (int lane2 = 0; lane2 < n; lane2++) {\n\tn2 = lane2;\n}\n"
    );
    assert_eq!(describe(&region, &bound.cast(Type::LONG)), "n");
}
