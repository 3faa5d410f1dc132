//! The cases in `cases/`. Each is a paragraph of steps (`//> `), expectations and a kernel's body.
//!
//! The result must hold the text of each `//= `, and the last step's error that of each `//! `, which starts with the
//! kind of refusal. A result has a fallback exactly if the case says `//? guarded`.

use bstr::{BString, ByteSlice};
use hotloop_analysis::{FpMode, Verdict};
use hotloop_transform::rewrite;

use crate::programs::{Dialect, assert_same_output, kernel_of, program, rewritten, with_loops};

/// The program before and after, unless the rewrite is rightly refused.
fn check(dialect: Dialect, case: &str) -> Result<Option<(BString, BString)>, String> {
    let marked = |mark: &'static str| case.lines().filter_map(move |line| line.strip_prefix(mark));
    let code: Vec<_> = case.lines().filter(|line| !line.starts_with("//")).map(|line| format!("    {line}")).collect();
    let (code, mut before) = (code.join("\n"), BString::default());
    match code.split_once("    ---\n") {
        Some((functions, body)) => {
            before.extend(program(body).replace("static void kernel", format!("{functions}static void kernel")))
        }
        None => before = program(code),
    }
    let result = marked("//> ").try_fold(before.clone(), |text, step| rewritten(&text, dialect, step));
    let (found, mark) = match &result {
        Ok(after) => (kernel_of(after).to_string(), "//= "),
        Err(refusal) => (format!("{refusal:?}").replacen("(\"", " ", 1), "//! "),
    };
    let is_guarded = found.contains("} else {");
    let is_right = marked(mark).all(|wanted| found.contains(wanted))
        && result.is_err() == (marked("//! ").count() > 0)
        && is_guarded == (marked("//? guarded").count() > 0);
    if std::env::var_os("HOTLOOP_SHOW").is_some() {
        println!("{found}");
    }
    if is_right { Ok(result.ok().map(|after| (before, after))) } else { Err(format!("{case}\n\ngave\n\n{found}\n")) }
}

fn check_all(dialect: Dialect, cases: &str) {
    let results: Vec<_> = cases.split("\n\n").map(|case| check(dialect, case)).collect();
    let failures: Vec<_> = results.iter().filter_map(|result| result.clone().err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n==========\n"));
    assert_same_output(dialect, &results.into_iter().flatten().flatten().collect::<Vec<_>>());
}

#[test]
fn unrolling() {
    check_all(Dialect::C99, include_str!("cases/unroll.txt"));
}

#[test]
fn tiling_and_interchange() {
    check_all(Dialect::C99, include_str!("cases/nests.txt"));
}

#[test]
fn fusion_distribution_and_accumulation() {
    check_all(Dialect::C99, include_str!("cases/bodies.txt"));
}

#[test]
fn c89() {
    check_all(Dialect::C89, include_str!("cases/c89.txt"));
}

#[test]
fn cpp() {
    check_all(Dialect::Cpp, include_str!("cases/cpp.txt"));
}

#[test]
fn line_ends_tabs_and_encoding_survive() {
    let body = b"\tfor (int i = 0; i < n; i++) {\n\t\tx[i] = 1; // caf\xe9\n\t\ty[i] = 2;\n\t}";
    let before = program(body).replace("\n", "\r\n");
    for step in ["unroll 0 2", "tile 0 4", "distribute 0"] {
        let after = rewritten(&before, Dialect::C99, step).unwrap();
        assert!(after.contains_str(b"\t\tx[i] = 1; // caf\xe9\r\n"), "{after}");
        assert_eq!(after.find_iter("\n").count(), after.find_iter("\r\n").count(), "{after}");
        assert!(!kernel_of(&after).contains_str("  "), "{after}");
    }
}

#[test]
fn a_comment_that_ends_in_a_backslash_hides_no_code() {
    let first = "for (int i = 0; i < n; i++) {\n x[i]++; // C:\\\n\n y[i]++; // D:\\\n\n}\n";
    let before = program(format!("{first}for (int i = 0; i < n; i++) z[i]++;"));
    let pair = |step| (before.clone(), rewritten(&before, Dialect::C99, step).unwrap());
    assert_same_output(Dialect::C99, &["unroll 0 2", "fuse 0", "distribute 0"].map(pair));
}

#[test]
fn a_chain_of_rewrites_stays_parallel() {
    let body = "for (int j = 0; j < m; j++)\n for (int i = 0; i < n; i++)\n  p[i * m + j] += q[j];";
    let steps = ["interchange 0", "tile 0 4 4", "unroll 3 2"];
    let after = steps.iter().try_fold(program(body), |text, step| rewritten(&text, Dialect::C99, step)).unwrap();
    with_loops(&after, Dialect::C99, FpMode::Reorder, |subject, loops| {
        let facts = subject.analyzer.analyze(subject.site(loops[0]).unwrap());
        assert_eq!(facts.verdict, Verdict::Parallel, "{}\n{}", facts.reason, kernel_of(&after));
    });
}

#[test]
fn remainder_loops_and_unsigned_tiles_stay_parallel() {
    let remainder = "for (int i = 0; i < n; i++)\n for (int j = 0; j < m; j++)\n  p[i * m + j] += q[j];";
    let tiles = "size_t count = n;\n for (size_t i = 0; i < count; i++)\n  p[i] = q[i];";
    for (body, step) in [(remainder, "unroll 1 4"), (tiles, "tile 0 4")] {
        let after = rewritten(&program(body), Dialect::C99, step).unwrap();
        with_loops(&after, Dialect::C99, FpMode::Reorder, |subject, loops| {
            let facts = subject.analyzer.analyze(subject.site(loops[0]).unwrap());
            assert_eq!(facts.verdict, Verdict::Parallel, "{}\n{}", facts.reason, kernel_of(&after));
            assert!(facts.proofs.iter().all(|proof| proof.reductions.is_empty()), "{}", facts.reason);
        });
    }
}

#[test]
fn any_node_may_be_asked_about() {
    let body = "int i = 0; do x[i] = 1; while (++i < n); for (;;) break; for (i = 0; i < n; i++); while (i--) {}";
    with_loops(&program(body), Dialect::C99, FpMode::Reorder, |subject, loops| {
        for node in subject.model.node_ids() {
            let results = [
                rewrite::unroll(subject, node, Some(2)),
                rewrite::unroll(subject, node, None),
                rewrite::tile(subject, node, &[2]),
                rewrite::interchange(subject, node, None),
                rewrite::fuse(subject, node, None),
                rewrite::distribute(subject, node, None),
                rewrite::remove_array_accumulation(subject, node),
            ];
            if !subject.model[node].kind.is_loop() {
                assert!(results.iter().all(|result| matches!(result, Err(rewrite::Refusal::Unsuitable(_)))));
                assert!(rewrite::dependences(subject, node).is_empty());
                assert!(rewrite::interchange(subject, loops[2], Some(node)).is_err());
                assert!(rewrite::fuse(subject, loops[2], Some(node)).is_err());
            }
        }
    });
}
