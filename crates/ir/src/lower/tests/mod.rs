//! In the input files, `//= TEXT` gives the dump of the function that starts on the line above, and `//~ TEXT` a part
//! of it. At the end of a loop's first line, `// loop: TEXT` describes its site.

use hotloop_source::Model;

use crate::*;

fn describe(site: &LoopSite, program: &Program) -> String {
    let notes = [
        site.frozen.clone(),
        (site.form == LoopForm::For { is_canonical: true }).then(|| "canonical".into()),
        site.setup.map(|setup| format!("setup `{}`", program.files.text(setup))),
        site.may_have_openmp.then(|| "openmp".into()),
        site.pragmas.first().map(|&pragma| program.files.text(pragma).to_string()),
        site.asserted_parallel.map(|_| "asserted".into()),
        Some(format!("{} extents", site.asserted_extents.len())).filter(|_| !site.asserted_extents.is_empty()),
        Some(format!("{} functions", site.functions.len())).filter(|_| site.functions.len() != 1),
    ];
    let notes: Vec<String> = notes.into_iter().flatten().collect();
    if notes.is_empty() { "plain".into() } else { notes.join(", ") }
}

#[track_caller]
fn check(file_name: &str, text: &str) {
    let program = lower_text(file_name, text).unwrap();
    let line_of = |span| program.files.position(span).line as usize;
    let (mut subject, mut failures) = (0, String::new());
    for (number, line) in (1..).zip(text.lines()) {
        let function = (0..).map(FunctionId).zip(&program.functions).find(|(_, it)| line_of(it.span) == subject);
        let dump = || function.map(|(id, _)| program.dump(id)).unwrap_or_default();
        let site = program.loops.iter().find(|site| line_of(site.span) == number);
        let found = match (line.strip_prefix("//= "), line.strip_prefix("//~ "), line.split_once("// loop: ")) {
            (Some(whole), ..) => Some(dump()).filter(|dump| dump != whole),
            (_, Some(part), _) => Some(dump()).filter(|dump| !dump.contains(part)),
            (.., Some((_, expected))) => {
                Some(site.map_or("no loop".into(), |site| describe(site, &program))).filter(|found| found != expected)
            }
            _ => None,
        };
        subject = if line.starts_with("//") { subject } else { number };
        failures.extend(found.map(|found| format!("{file_name}:{number}: found {found}\n")));
    }
    assert!(failures.is_empty(), "\n{failures}");
}

#[test]
fn c() {
    check("language.c", include_str!("language.c"));
}

#[test]
fn cpp() {
    check("language.cpp", include_str!("language.cpp"));
}

#[test]
fn sites() {
    check("sites.cpp", include_str!("sites.cpp"));
}

#[test]
fn a_file_as_users_save_it_lowers_alike() {
    let clean = include_str!("sites.cpp");
    let mut saved = b"\xef\xbb\xbf/* caf\xe9 */ ".to_vec();
    saved.extend(clean.replace('\n', "\r\n").bytes());
    let summary = |name, text: &[u8]| {
        let program = lower_text(name, text).unwrap();
        let text_of = |site: &LoopSite| program.files.text(site.span).to_string().replace('\r', "");
        let sites = program.loops.iter().map(|site| describe(site, &program) + &text_of(site));
        sites.chain((0..program.functions.len() as u32).map(|id| program.dump(FunctionId(id)))).collect::<Vec<_>>()
    };
    assert_eq!(summary("my files/a b.cpp", &saved), summary("a.cpp", clean.as_bytes()));
}

#[test]
fn units_are_linked() {
    let header = "struct cell; extern double grid[]; double sum(struct cell *);\n\
        static inline void clear(int n) { while (n) grid[--n] = 0; }";
    let files = [
        ("./shared.h", header),
        ("./a.c", "#include \"shared.h\"\nstatic int own; double use(struct cell *c) { clear(own); return sum(c); }"),
        (
            "./b.c",
            "#include \"shared.h\"\nstatic int own; struct cell { int k; }; double grid[8];\n\
            double sum(struct cell *c) { return grid[c->k + own]; }",
        ),
    ];
    let overlay = files.map(|(name, text)| (name.into(), text.into()));
    let program = lower(&Model::parse_with(&["./a.c".into(), "./b.c".into()], &[], &overlay).unwrap());
    let vars = |name: &str| program.vars.iter().filter(|var| var.name == name).collect::<Vec<_>>();
    assert_eq!((vars("grid").len(), vars("own").len(), program.records.len()), (1, 2, 1));
    assert_eq!(program.size_of(&vars("grid")[0].ty), Some(64));
    assert_eq!((program.loops.len(), program.loops[0].functions.len()), (1, 2));
    assert!(program.dump(program.function_named("use").unwrap()).contains("= sum(c);"));
}

#[test]
fn functions_that_a_library_calls_have_hidden_callers() {
    let text = "#include <algorithm>\n#include <vector>\n\
        struct Key { int k; bool operator<(const Key &other) const { return k < other.k; } };\n\
        struct Item { Item() {} int plain() { return 1; } };\n\
        int pointed() { return 1; } int called() { return 2; } int by_generic() { return 3; }\n\
        int main() { Key keys[2]{}; std::sort(keys, keys + 2); std::vector<Item> items(2);\n\
        std::for_each(keys, keys + 2, [](auto) { by_generic(); }); auto pointer = pointed; return called(); }";
    let program = lower_text("a.cpp", text).unwrap();
    let hidden = program.functions.iter().filter(|function| function.has_hidden_callers);
    let names: Vec<&str> = hidden.map(|function| function.name.as_str()).collect();
    assert_eq!(names, ["operator<", "Item", "pointed", "by_generic"]);
}

#[test]
fn constants_keep_their_spelling() {
    let text = "#define N (2 * 8)\n#define LOOSE 1 + 1\n#define TWICE 1\n#undef TWICE\n#define TWICE 2\n\
        enum { K = 3 }; \
        double f(void) { return N + LOOSE + TWICE + K + 0x10 + 1e-3f; }";
    let program = lower_text("a.c", text).unwrap();
    let mut spellings = Vec::new();
    walk(&program.functions[0].body, &mut |node| {
        if let Node::Expr(expr) = node {
            spellings.extend(expr.origin.spelling.as_deref());
        }
    });
    assert_eq!(spellings, ["N", "K", "0x10", "1e-3f"]);
}

#[test]
fn deep_expressions_become_shallow() {
    fn depth(node: Node) -> usize {
        let mut deepest = 0;
        node.children(&mut |child| deepest = deepest.max(depth(child)));
        deepest + 1
    }
    let program = lower_text("a.c", format!("int f(int x) {{ return x{}; }}", " + x".repeat(10_000))).unwrap();
    assert!(program.functions[0].body.iter().all(|stmt| depth(Node::Stmt(stmt)) < 200));
}
