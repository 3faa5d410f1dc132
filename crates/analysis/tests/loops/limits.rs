//! A loop past a limit is left alone, and the loops beside it are judged as usual.

use hotloop_analysis::{Analyzer, FpMode, Verdict};

#[test]
fn a_loop_past_a_limit_is_unknown_and_says_why() {
    let cases = String::from_iter((0..1500).map(|case| format!("case {case}: a[i] = 1; break;")));
    for (body, expected) in [
        ("while (a[i]--) ".repeat(24) + ";", "over 24 levels of loops"),
        (format!("switch (n) {{ {cases} }}"), "over 1000 levels of branches"),
        ("if (a[i]) a[i]++; else ".repeat(3000) + ";", "over 1000 levels of branches"),
        ("a[i]++;".repeat(10_000), "over 10000 statements"),
    ] {
        let header = "for (int i = 0; i < n; i++)";
        let text = format!("void f(int *a, int n) {{ {header} a[i] = {}n; {header} {{ {body} }} }}", "~".repeat(2000));
        hotloop_source::with_deep_stack(|| {
            let program = hotloop_ir::lower_text("a.c", text).unwrap();
            let analyzer = Analyzer::new(&program, FpMode::Reorder);
            let [beside, large] = [0, 1].map(|at| analyzer.analyze(hotloop_ir::LoopId(at)));
            assert_eq!((beside.verdict, large.verdict), (Verdict::Parallel, Verdict::Unknown));
            assert!(large.reason.contains(expected), "{}", large.reason);
        });
    }
}
