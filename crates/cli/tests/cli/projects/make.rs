//! A Make project from `--build` to `apply`, in files as people save them.

use crate::{Folder, assert_mentions};

/// It builds a tool that writes a header, names its compiler and its own folder by absolute paths, and has a library
/// with a member that must not be linked.
const MAKEFILE: &str = "\
CC = $(shell command -v gcc)
CFLAGS = -O2 -Wall -Wextra -Wfloat-equal -Werror -Iinclude $(MORE)
SCALE = 3
bin/app: main.o libwork.a
\tmkdir -p bin && $(CC) $(CFLAGS) main.o -L. -lwork -o 'TOP/bin/app'
main.o: main.c size.h
\t$(CC) $(CFLAGS) '-DLABEL=\"it is $$x #1\"' -c main.c
size.h: tool.c
\t$(CC) tool.c -o tool && ./tool > size.h
libwork.a: spare.o
\tcd 'caf\u{e9} lib' && $(CC) $(CFLAGS) -I../include -DSCALE=$(SCALE) -c 'my work.c' -o ../work.o
\tar rcs libwork.a spare.o work.o
";
const MAIN: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include "size.h"
#include <work.h>
#ifndef _OPENMP
#define omp_get_thread_num() 0
#endif
static int keys[SIZE], counts[SIZE];
int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : SIZE;
    long sum = omp_get_thread_num();
    fill(keys, n);
    count(keys, n, counts, n / 8);
    for (int i = 0; i < n / 8; i++) sum = (sum * 3 + counts[i]) % 1000003;
    printf("%s %ld\n", LABEL, sum);
}
"#;
const WORK: &[u8] =
    b"\xef\xbb\xbf/* caf\xe9 */\r\n#include \"../real/work.h\"\r\n#include \"hotloop_guard.h\"\r\n#include \"fill.c\"";
const FILL: &[u8] = b"void fill(int *keys, int n) {\r\n\tfor (int i = 0; i < n; i++) /* \xe9 */\r\n\t\tkeys[i] = MIX(i) * SCALE % (n / 8);\r\n}";
const HEADER: &str = "void fill(int *keys, int n);
static inline void count(const int *keys, int n, int *counts, int bins) {
    for (int i = 0; i < n; i++) {
        counts[(unsigned)keys[i] % bins] += 1;
#ifdef TWICE
        counts[0] += counts[1] % 3;
#endif
    }
}
";

#[test]
fn a_make_project_is_learnt_in_a_copy_and_patched_in_place() {
    let folder = Folder::with(&[
        ("main.c", MAIN.as_bytes()),
        ("tool.c", b"#include <stdio.h>\nint main(void) { puts(\"#define SIZE 80000\"); }\n"),
        ("spare.c", b"void missing(void);\nint main(void) { missing(); }\n"),
        ("caf\u{e9} lib/my work.c", WORK),
        ("caf\u{e9} lib/fill.c", FILL),
        ("caf\u{e9} lib/hotloop_guard.h", b"#define MIX(i) ((i) ^ 5)\n"),
        ("real/work.h", HEADER.as_bytes()),
    ]);
    folder.write("Makefile", MAKEFILE.replace("TOP", folder.0.path().canonicalize().unwrap().to_str().unwrap()));
    folder.shell("mkdir include && ln -s ../real/work.h include/work.h").result();
    let before = folder.contents();
    let line = "optimize --build make --run 'bin/app 80000' --function fill --function count --budget 1 -O3 -o out";
    assert_mentions(&folder.hotloop(line).result(), &["caf\u{e9} lib/fill.c:2", "work.h:3"]);
    assert!(folder.contents() == before, "the user's folder was written to");
    let expected = folder.shell("make -s -C out/designs/original && out/designs/original/program 4001").result();
    assert!(expected.starts_with("it is $x #1 "), "{expected}");

    // The proof rests on this file, though the design leaves it alone.
    folder.write("main.c", format!("{MAIN}\n"));
    assert_mentions(&folder.hotloop("apply out --design cpu-openmp").refusal(), &["nothing was written", "main.c"]);
    folder.write("main.c", MAIN);
    assert!(folder.contents() == before, "a refusal wrote something");

    let advice = folder.hotloop("apply out --design cpu-openmp").result();
    assert_mentions(&advice, &["caf\u{e9} lib/fill.c", "-fopenmp -U_OPENMP -DHL_OPENMP", "size.h", "tuned with -O3,"]);
    assert_mentions(&folder.hotloop("apply out --design cpu-openmp").result(), &["already"]);
    let fill = std::fs::read(folder.0.path().join("caf\u{e9} lib/fill.c")).unwrap();
    assert!(fill.contains(&0xe9) && fill.windows(2).all(|pair| pair[1] != b'\n' || pair[0] == b'\r'));
    assert!(folder.0.path().join("include/work.h").is_symlink());
    assert_mentions(&folder.hotloop(line).refusal(), &["could not be undone", "--undo"]);
    let elsewhere = line.replace("-o out", "-o out/again");
    assert_mentions(
        &folder.hotloop(&elsewhere).refusal(),
        &["an earlier design", "the flags that hotloop apply named"],
    );
    let flags = advice.lines().find(|line| line.contains("-fopenmp")).unwrap();
    for more in ["", flags] {
        assert_eq!(folder.shell(&format!("make -sB MORE='{more}' && bin/app 4001")).result(), expected);
    }

    let otherwise = format!("make -sB MORE='{flags} -DTWICE' SCALE=5 && bin/app 4001");
    let patched = folder.shell(&otherwise).result();
    let result = folder.read("out/result.json").replace(r#""best": "cpu-openmp""#, r#""best": "original""#);
    folder.write("out/result.json", result);
    assert_mentions(&folder.hotloop("apply out --undo").result(), &["Took cpu-openmp out"]);
    assert_eq!(patched, folder.shell(&otherwise).result());
    folder.shell("rm -r bin *.o *.a tool size.h").result();
    assert!(folder.contents() == before, "undoing left something behind");
}

#[test]
fn the_programs_own_threads_are_not_turned_on_over_its_stand_ins() {
    let text = b"#ifndef _OPENMP\n#define omp_get_thread_num() 0\n#endif\nint a[9999], sums[64];\n\
        void fill(void) { for (int i = 0; i < 9999; i++) a[i] = i; }\nint main(void) {\n  fill();\n\
        #pragma omp parallel for\n  for (int i = 0; i < 99; i++) sums[omp_get_thread_num()] += a[i];\n}\n";
    let refusal = Folder::with(&[("a.c", text)]).hotloop("optimize a.c --function fill --cc gcc").refusal();
    assert_mentions(&refusal, &["a.c:8", "Add -fopenmp"]);
}

#[test]
fn a_build_that_fails_or_compiles_nothing_says_so() {
    let folder = Folder::with(&[("a.c", b"int main(void) { return x; }\n")]);
    assert_mentions(&folder.hotloop("analyze --build 'cc a.c'").refusal(), &["the build failed", "undeclared"]);
    assert_mentions(&folder.hotloop("optimize --build true").refusal(), &["compiled no C or C++"]);
    assert_eq!(folder.hotloop("optimize --build make --run './a | sort'").status, Some(2));
    assert_eq!(folder.hotloop("optimize").status, Some(2));
    assert_eq!(folder.contents().len(), 1);
}

#[test]
fn a_build_without_optimisation_is_pointed_out_before_the_search() {
    let folder = Folder::with(&[("a.c", b"int main(void) { return 3; }\n")]);
    assert_mentions(&folder.hotloop("optimize --build 'cc a.c'").refusal(), &["no -O flag", "exit status 3"]);
}
