use crate::{Language, Model, NodeKind};

#[track_caller]
fn check_error(text: &str, expected: &str) {
    let message = Model::parse_text("a.c", text, &[]).unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

/// `expected` is the text of each editable node of that kind.
#[track_caller]
fn check_editable(text: &str, kind: NodeKind, expected: &[&str]) {
    let model = Model::parse_text("a.c", text, &[]).unwrap();
    let nodes = model.node_ids().map(|id| &model[id]).filter(|node| node.kind == kind && node.editable);
    let found: Vec<String> = nodes.map(|node| model.files().text(node.span.unwrap()).to_string()).collect();
    assert_eq!(found, expected);
}

#[test]
fn an_error_shows_its_line() {
    let expected = "a.c:2:9: error: use of undeclared identifier 'x'\n    2 | \treturn x;\n      | \t       ^";
    check_error("int f(void) {\r\n\treturn x;\r\n}", expected);
    check_error("#include \"absent.h\"", "'absent.h' file not found");
}

#[test]
fn a_missing_source_is_named() {
    let error = Model::parse(&["no such file.c".into()], &[]).unwrap_err();
    assert!(error.to_string().starts_with("cannot read no such file.c"));
}

#[test]
fn mistakes_in_assertions_are_explained() {
    let before_loop = |pragma: &str| format!("void f(int *p, int n) {{\n#pragma {pragma}\nwhile (n) n--; }}");
    check_error(
        &before_loop("hotloop paralel"),
        "a.c:2:1: error: unknown `#pragma hotloop paralel`; did you mean `parallel`?",
    );
    check_error(&before_loop("hotlop parallel"), "did you mean `hotloop`?");
    check_error(&before_loop("hotloop"), "write `parallel`, `pure`, `extent");
    check_error(&before_loop("hotloop parallel for"), "nothing may follow");
    check_error(&before_loop("hotloop pure"), "before a function's declaration");
    for extent in
        ["", "()", "(p)", "(p[n])", "(p[:n])", "(p[0:])", "(:)", "(p[0:n]", "(p[0:n], n)", "(p[0:n] + 1)", "(p]0:n[)"]
    {
        check_error(
            &before_loop(&format!("hotloop extent{extent}")),
            "write `#pragma hotloop extent(pointer[start:count])`",
        );
    }
    check_error(&before_loop("hotloop extent(p[0:m])"), "identifier 'm'\n    2 | #pragma hotloop extent(p[0:m])");
    check_error(&before_loop("hotloop extent(n[0:p])"), "needs a pointer and two integers");
    check_error("#pragma hotloop parallel\nint x;", "must stand just before a loop");
}

#[test]
fn flags_reach_the_language_that_they_are_for() {
    let flags =
        ["-std=c89", "-std=c++98", "-D", "N=3", "-fopenmp", "-ftree-parallelize-loops=2", "-Werror", "-lm", "-o", "x"];
    let text = b"int a[N + _OPENMP / 100000];".to_vec();
    let overlay = [("a.c".into(), text.clone()), ("b.cc".into(), text)];
    let model = Model::parse_with(&["a.c".into(), "b.cc".into()], &flags.map(String::from), &overlay).unwrap();
    let languages: Vec<Language> = model.units().iter().map(|unit| unit.language).collect();
    assert_eq!(languages, [Language::C(1989), Language::Cpp(1998)]);
    let array = model[model.units()[0].root].children[0];
    assert_eq!(model[model[array].ty.unwrap()].spelling, "int[5]");
}

#[test]
fn a_span_covers_the_macro_that_it_ends_in() {
    let text = "#define ID(x) x\nvoid f(int i) { while (i < ID(i)) i = ID(2) /* ; */ ; }";
    check_editable(text, NodeKind::Binary, &["i < ID(i)", "i = ID(2)"]);
    check_editable(text, NodeKind::While, &["while (i < ID(i)) i = ID(2) /* ; */ ;"]);
}

#[test]
fn a_node_that_shares_an_expansion_is_not_editable() {
    let text = "#define MORE + 1\n#define MINUS -2\n#define ONE 3\n#define CLOSE 4)\n\
        int x = 0 MORE, y = MINUS, z = ONE + (CLOSE;";
    check_editable(text, NodeKind::Literal, &["0", "ONE"]);
    check_editable(text, NodeKind::Prefix, &["MINUS"]);
}

#[test]
fn what_is_past_a_limit_is_refused_in_a_few_lines() {
    let function =
        |start: &str, link: &str, links, end: &str| format!("int f(int x) {{ {start}{}{end} }}", link.repeat(links));
    let doubled = String::from_iter((0..14).map(|level| format!("#define M{} M{level} M{level}\n", level + 1)));
    for (text, expected) in [
        (function("return ", "!", 17_000, "x;"), "over 16000 levels"),
        (function("return ", "!", 1_000_000, "x;"), "a.c:1:48022: error: this is nested over 16000 levels"),
        (function("return ", "x + ", 200_000, "x;"), "over 16000 levels"),
        (function("return ", "x++, ", 500_000, "x;"), "over 16000 levels"),
        (function("return 1 + (", "x++, ", 500_000, "x);"), "over 16000 levels"),
        (function("", "if (x) { x++; } else ", 60_000, ";"), "over 16000 levels"),
        (format!("#define M0 !\n{doubled}int f(int x) {{ return M14 x; }}"), "over 16000 levels"),
        (function("return ", "(", 2000, "x"), "bracket nesting level exceeded maximum of 1024"),
        (function("", "while (x) ", 129, ";"), "loops are nested over 128 deep"),
        (" ".repeat(33 << 20), "a.c is over 32 MB"),
    ] {
        let message = Model::parse_text("a.c", text, &[]).unwrap_err().to_string();
        assert!(message.contains(expected) && message.len() < 2000, "{message:.2000}");
    }
}

#[test]
fn long_lists_are_not_deep() {
    let (entries, table) = ("ENTRY(1) ".repeat(51_000), "-1, ".repeat(51_000));
    let text = format!("#define ENTRY(x)\n{entries}{}", "if (x) { x = -x; } ".repeat(51_000));
    assert_eq!(
        super::limits::endless_chain(format!("void f() {{ int a[] = {{{table}}}; g({table}0); {text} }}").as_bytes()),
        None
    );
}
