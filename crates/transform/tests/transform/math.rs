//! `hotloop_math.h` is accurate, vectorises and keeps out of the user's way.

use hotloop_transform::support::{VECTOR_MATH, math_header};

use crate::scratch::{DIALECTS, STRICT, Scratch};

const FLAGS: &str = "-O3 -fopenmp-simd -fno-math-errno -fno-trapping-math";

fn with_header(source: &str) -> Scratch {
    Scratch::with(&[("hotloop_math.h", &math_header(VECTOR_MATH.iter().copied())), ("main.c", source)])
}

fn check_accuracy(compiler: &str) {
    let scratch = with_header(include_str!("c/math_accuracy.c"));
    assert_eq!(scratch.run(&format!("{compiler} {FLAGS} -w main.c -lm && ./a.out")), "");
}

#[test]
fn accurate_with_gcc() {
    check_accuracy("gcc -march=native");
}

#[test]
fn accurate_with_clang() {
    check_accuracy("clang-19 -march=native -ffp-contract=fast");
}

#[test]
fn accurate_for_the_oldest_processors_without_contraction() {
    check_accuracy("clang-19 -ffp-contract=off");
}

/// A loop for each function, on a line of its own, with the call under a condition.
fn loops(names: &[&str], pragma: &str) -> String {
    let function = |name: &&str| {
        let stem = name.strip_suffix('f').filter(|stem| VECTOR_MATH.contains(stem));
        let ty = if stem.is_some() { "float" } else { "double" };
        let is_binary = ["fmin", "fmax", "hypot", "pow", "atan2"].contains(&stem.unwrap_or(name));
        let call = format!("hl_{name}(a[k]{})", if is_binary { ", b[k]" } else { "" });
        let body = format!("b[k] = b[k] > 0 ? {call} : 0;");
        format!("void all_{name}({ty} *a, {ty} *b) {{ int k; {pragma} for (k = 0; k < 512; k++) {body} }}\n")
    };
    format!("#include \"hotloop_math.h\"\n{}", names.iter().map(function).collect::<String>())
}

fn check_vectorised(compiler: &str, remark: &str, names: &[&str]) {
    let scratch = with_header(&loops(names, "_Pragma(\"omp simd\")"));
    let remarks = scratch.run(&format!("{compiler} {FLAGS} -c main.c"));
    let is_vectorised =
        |line: usize| remarks.lines().any(|text| text.starts_with(&format!("main.c:{line}:")) && text.contains(remark));
    let scalar: Vec<_> = names.iter().zip(2..).filter(|&(_, line)| !is_vectorised(line)).collect();
    assert!(scalar.is_empty(), "{compiler} left these scalar: {scalar:?}");
}

fn all_but(stems: &[&str]) -> Vec<&'static str> {
    VECTOR_MATH.iter().copied().filter(|name| !stems.contains(&name.trim_end_matches('f'))).collect()
}

#[test]
#[cfg(target_arch = "x86_64")]
fn gcc_vectorises() {
    for processor in ["haswell", "skylake-avx512 -mprefer-vector-width=512"] {
        check_vectorised(&format!("gcc -march={processor} -fopt-info-vec"), "loop vectorized", &all_but(&["cos"]));
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn gcc_vectorises_sine_and_cosine_of_one_angle() {
    let body = "for (int k = 0; k < 512; k++) a[k] = hl_sin(a[k]) * hl_cos(a[k]);";
    let scratch = with_header(&format!("#include \"hotloop_math.h\"\nvoid f(double *a) {{ {body} }}"));
    let assembly = scratch.run(&format!("gcc -march=haswell {FLAGS} -S -o - main.c"));
    assert!(assembly.contains("_ZGVdN4v_sin") && assembly.contains("_ZGVdN4v_cos"), "{assembly}");
}

#[test]
fn clang_vectorises() {
    let check = |target: &str, names: &[&str]| {
        check_vectorised(&format!("clang-19 {target} -Rpass=loop-vectorize"), "vectorized loop", names);
    };
    let from_library = ["tan", "cbrt", "asinh", "acosh", "atanh", "sin", "cos"];
    check("--target=x86_64-none-elf -march=haswell -fveclib=libmvec", &all_but(&from_library[..5]));
    check("--target=aarch64-none-elf", &all_but(&from_library));
}

#[test]
fn compiles_without_warnings_among_macros() {
    let macros = "-Dx=1 -Dy=1 -DN=1 -DI=1 -Dmin=1 -Dsimd=1 -Dunused=1";
    let scratch = with_header(&loops(VECTOR_MATH, ""));
    for dialect in DIALECTS {
        for math in ["", "-march=native", "-ffast-math"] {
            assert_eq!(scratch.run(&format!("{dialect} {STRICT} {macros} {math} -fsyntax-only main.c")), "");
        }
    }
}

#[test]
fn holds_only_what_is_called() {
    let header = math_header(["expf"]);
    assert!(header.contains("float hl_expf(float hl_x)"), "{header}");
    assert!(!["double", "hl_log", "libmvec"].iter().any(|word| header.contains(word)), "{header}");
}
