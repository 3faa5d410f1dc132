//! Each source here carries its expectations as `// claim(arguments)` on the first line of the loop they are about.

use hotloop_ir::print::describe;
use hotloop_ir::{Expr, ExprKind, FunctionId, Node, NodeMut, Place, Program, Region, Stmt, StmtKind, Type, lower_text};

use super::{Purity, WholeProgram};

fn parse(name: &str, text: &str) -> Program {
    lower_text(name, text).unwrap_or_else(|error| panic!("{error}"))
}

fn check(name: &str, text: &str) {
    let program = parse(name, text);
    let whole = WholeProgram::new(&program);
    let (mut count, mut wrong) = (0, Vec::new());
    for (line, number) in text.lines().zip(1..) {
        let Some((_, claims)) = line.split_once(" // ") else { continue };
        for claim in claims.strip_suffix(')').expect("a comment after code holds claims").split(") ") {
            let (verb, args) = claim.split_once('(').expect("a claim has arguments");
            count += 1;
            if let Err(found) = judge(&whole, number, verb, &args.split(", ").collect::<Vec<_>>()) {
                wrong.push(format!("{name}:{number}: expected {claim}), found {found}"));
            }
        }
    }
    assert!(count > 0 && wrong.is_empty(), "\n{}", wrong.join("\n"));
}

fn judge(whole: &WholeProgram, line: u32, verb: &str, args: &[&str]) -> Result<(), String> {
    let program = whole.program;
    let expect = |found: &str, wanted: &str| if found == wanted { Ok(()) } else { Err(found.to_owned()) };
    if let "const" | "reads" | "impure" = verb {
        let position = program.functions.iter().position(|function| function.name == args[0]).ok_or("no function")?;
        return match whole.purity(FunctionId(position as u32)) {
            Purity::Const => expect("const", verb),
            Purity::ReadOnly => expect("reads", verb),
            Purity::Impure(_) => expect("impure", verb),
        };
    }
    let site = program.loop_ids().find(|id| program.files.position(program[*id].span).line == line).ok_or("no loop")?;
    let region = &Region::close(program, site, program[site].functions[0]).ok_or("no region")?;
    let pointer = |position: usize| pointer(region, args[position]).ok_or(format!("no `{}`", args[position]));
    let var = || {
        let named = (0..).zip(&program.vars).filter(|(_, var)| var.name == args[0]);
        let mut visible = named.filter(|(_, var)| var.scope.is_none_or(|scope| scope.contains(program[site].body)));
        visible.next().map(|(position, _)| hotloop_ir::VarId(position)).ok_or("no variable")
    };
    let either = |truth, yes, no| expect(if truth { yes } else { no }, verb);
    let shown = |value: Option<String>| expect(value.as_deref().unwrap_or("none"), args.get(1).unwrap_or(&"none"));
    match verb {
        "share" | "apart" => either(whole.may_share_object(region, &pointer(0)?, &pointer(1)?), "share", "apart"),
        "distinct" | "repeats" => either(whole.holds_distinct_allocations(region, &pointer(0)?), "distinct", "repeats"),
        "read_elsewhere" | "read_only_here" => {
            either(whole.is_read_elsewhere(region, &pointer(0)?), "read_elsewhere", "read_only_here")
        }
        "live" | "dead" => either(whole.is_live_after(region, var()?), "live", "dead"),
        "taken" | "named_only" => either(whole.is_address_taken(var()?), "taken", "named_only"),
        "constant" | "varies" => shown(whole.constant(region, var()?).map(|value| value.to_string())),
        "count" | "no_count" => shown(whole.allocated_count(region, &pointer(0)?).map(|count| plain(region, count))),
        _ => Err("no such claim".into()),
    }
}

/// Without casts, or the suffixes of literals.
fn plain(region: &Region, mut expr: Expr) -> String {
    NodeMut::Expr(&mut expr).rewrite(&mut |node| {
        let NodeMut::Expr(expr) = node else { return };
        match &expr.kind {
            ExprKind::Cast(inner) => *expr = (**inner).clone(),
            ExprKind::Int(value) => *expr = Expr::int(*value, Type::INT),
            _ => {}
        }
    });
    describe(region, &expr)
}

/// The pointer, or the start of the array or vector, that the region spells as `text`.
fn pointer(region: &Region, text: &str) -> Option<Expr> {
    let mut found = None;
    let root = Stmt::new(StmtKind::Loop(Box::new(region.root.clone())));
    Node::Stmt(&root).walk(&mut |node| {
        let Node::Place(place) = node else { return };
        let start = match &place.ty {
            Type::Pointer(element) if !matches!(**element, Type::Vector(_)) => place.clone().load(),
            Type::Array(_) => place.clone().index(Expr::int(0, Type::INT)).address(),
            Type::Vector(element) => {
                Expr::new(ExprKind::VectorData(Box::new(place.clone())), (**element).clone().pointer_to())
            }
            _ => return,
        };
        if is_spelled(region, place, text) {
            found.get_or_insert(start);
        }
    });
    found
}

fn is_spelled(region: &Region, place: &Place, text: &str) -> bool {
    place.origin.span.is_some_and(|span| region.program.files.text(span) == text)
        || plain(region, place.clone().load()) == text
}

macro_rules! sources {
    ($($test:ident: $file:literal),* $(,)?) => {$(
        #[test]
        fn $test() {
            check($file, include_str!($file));
        }
    )*};
}

sources! {
    aliases_in_c: "aliases.c",
    aliases_in_cpp: "aliases.cpp",
    a_library: "library.c",
    a_program_with_a_source_missing: "partial.c",
    liveness: "liveness.c",
    liveness_in_cpp: "liveness.cpp",
    constants: "constants.c",
    extents: "extents.c",
    members: "members.cpp",
    tables_in_c: "tables.c",
    tables_in_cpp: "tables.cpp",
    purity: "purity.c",
}

fn around_a_math_loop(before: &str, after: &str) -> Program {
    let headers = ["errno", "fenv", "math", "stdio", "stdlib"].map(|name| format!("#include <{name}.h>\n")).concat();
    let work = "double a[8]; static void work(void) { for (int i = 0; i < 8; i++) a[i] = log(a[i]); }";
    parse("main.c", &format!("{headers}{work}\nint main(int argc, char **argv) {{ {before}; work(); {after}; }}"))
}

#[test]
fn errno_counts_only_where_a_math_function_may_have_set_it() {
    let cases = [
        ("", "", false),
        ("errno = 0", "return errno == EDOM", true),
        ("", "perror(\"log\")", true),
        ("", "printf(\"%m\")", true),
        ("int *kept = &errno", "return *kept", true),
        ("errno = 0; strtol(argv[1], 0, 10); if (errno) return 1", "", false),
        ("", "errno = 0; strtol(argv[1], 0, 10); return errno", false),
        ("", "strtol(argv[1], 0, 10); return errno", true),
        ("", "if (argc > 1) errno = 0; return errno", true),
        ("while (!errno) {", "}", true),
        ("", "FILE *f = fopen(argv[1], \"w\"); if (!f) perror(argv[1])", false),
        ("", "FILE *f; if ((f = fopen(argv[1], \"w\")) == NULL) return errno", false),
        ("", "FILE *f = fopen(argv[1], \"w\"); if (f) perror(argv[1])", true),
        ("FILE *f = fopen(argv[1], \"w\")", "if (!f) perror(argv[1])", true),
    ];
    for (before, after, expected) in cases {
        assert_eq!(WholeProgram::new(&around_a_math_loop(before, after)).reads_errno(), expected, "{before} … {after}");
    }
}

#[test]
fn the_floating_point_environment_counts_where_it_is_read_or_set() {
    let cases = [
        ("feclearexcept(FE_ALL_EXCEPT)", "", false),
        ("fesetround(FE_UPWARD)", "", true),
        ("", "return fetestexcept(FE_INVALID)", true),
        ("int (*set)(int) = fesetround; set(FE_UPWARD)", "", true),
    ];
    for (before, after, expected) in cases {
        assert_eq!(WholeProgram::new(&around_a_math_loop(before, after)).uses_fp_environment(), expected, "{before}");
    }
}
