//! The program's own names and macros, beside and under a design that has been applied.

use crate::{Folder, assert_mentions};

const CLASHING: &[u8] = br#"#include <stdio.h>
#include <stdlib.h>
#include "hotloop_guard.h"
#define HL_RANGE 7
typedef double hl_range;
static int hl_apart = 3;
void scale(int n, hl_range *to, const hl_range *from) {
    for (int i = 0; i < n; i++) to[i] = from[i] * hl_apart + HL_RANGE;
}
void count(int n, const int *keys, int *counts, int bins) {
    for (int i = 0; i < n; i++) counts[(unsigned)keys[i] % bins] += hl_max_threads;
}
int main(int argc, char **argv) {
    int n = atoi(argv[1]), *keys = calloc(n, sizeof *keys), *counts = calloc(n, sizeof *counts);
    hl_range *a = calloc(2 * n, sizeof *a);
    for (int i = 0; i < n; i++) a[i] = keys[i] = i % 11;
    scale(n, a + atoi(argv[2]), a);
    count(n, keys, counts, n / 8);
    printf("%g %d\n", a[n + 1], counts[3]);
}
"#;

#[test]
fn generated_names_give_way_to_the_programs_own_and_to_no_earlier_design() {
    let folder = Folder::with(&[
        ("a.c", CLASHING),
        ("hotloop_guard.h", b"#define hl_max_threads 2\n"),
        ("hotloop2_math.h", b""),
    ]);
    let run =
        |flags: &str| folder.shell(&format!("gcc -O2 {flags} a.c && ./a.out 4000 4000 && ./a.out 4000 2")).result();
    let expected = run("");
    for function in ["scale", "count"] {
        let options = format!("--function {function} --cc gcc --cflags '-O2 -fopenmp' --budget 0 -o {function}");
        folder.hotloop(&format!("optimize a.c {options} -- 40000 40000")).result();
        folder.hotloop(&format!("apply {function} --design cpu-openmp")).result();
    }
    let patched = folder.read("a.c");
    assert_mentions(&patched, &["hl3_apart(HL3_RANGE(to, ", "#include \"hotloop3_guard.h\""]);
    assert!(!patched.contains("hl4_"), "{patched}");
    assert_eq!([run(""), run("-fopenmp")], [expected.as_str(); 2]);
}

const SETTABLE: &str = r#"#include <stdio.h>
#define DT 0.01
#define REAL double
#define GAP 4000
#define UNRELATED 1.5
#define AT(i) ((i) + gap)
#ifdef NARROW
typedef short cell;
#else
typedef int cell;
#endif
static REAL a[8000];
static cell b[8000];
static const double dt = DT;
static void step(int gap) {
    for (int i = 0; i < 4000; i++) {
        REAL next = a[i] + dt / 3 + b[i];
        a[AT(i)] = next;
    }
}
int main(void) {
    for (int i = 0; i < 8000; i++) a[i] = UNRELATED, b[i] = i * 50;
    step(GAP);
    printf("%.12g %.12g\n", (double)a[3999], (double)a[7999]);
}
"#;

#[test]
fn an_applied_design_steps_aside_when_a_macro_that_it_rests_on_changes() {
    let folder = Folder::with(&[("a.c", SETTABLE.as_bytes())]);
    folder.hotloop("optimize a.c --function step --cc gcc --budget 0 -o out").result();
    folder.hotloop("apply out --design cpu-openmp").result();
    // The rewritten path tells that it ran.
    let patched =
        folder.read("a.c").replacen("/* hotloop: ", "\u{1}", 1).replacen("/* hotloop: ", "puts(\"new\"); /* ", 1);
    let patched = patched.replace('\u{1}', "/* ");
    for (old, new, flags, is_rewritten) in [
        ("1.5", "2.5", "", true),
        ("DT 0.01", "DT 0.02", "", false),
        ("REAL double\n", "REAL float\n", "", false),
        ("define GAP 4000", "define GAP 1", "", false),
        ("define AT(i) ((i) + gap)", "define AT(i) ((i) + 1)", "", false),
        ("1.5", "1.5", "-DNARROW", false),
    ] {
        let [before, after] = [SETTABLE, &patched].map(|text| {
            folder.write("b.c", text.replace(old, new));
            folder.shell(&format!("gcc -fopenmp {flags} b.c && ./a.out")).result()
        });
        assert_eq!(after, format!("{}{before}", if is_rewritten { "new\n" } else { "" }), "{new} {flags}:\n{patched}");
    }
}
