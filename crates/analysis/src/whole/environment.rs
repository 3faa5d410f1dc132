//! Whether the program can see what math functions do besides returning a value.

use std::collections::HashSet;

use hotloop_ir::{BinaryOp, Expr, ExprKind, MathFn, Node, Place, PlaceKind, Stmt, StmtKind, Storage, UnaryOp, VarId};

use super::later::{Event, Point, Search};
use super::usage::{
    Usage, as_call, each_own_node, each_stmt, has_word, is_null, library_name, target, uncast, words_of,
};

const ERRNO: &str = "__errno_location";
const ERRNO_READERS: &[&str] = &["errno", "perror", "err", "verr", "warn", "vwarn"];
/// They set `errno` whenever they return null or a negative number.
const ERRNO_SETTERS: &[&str] = &[
    "fopen",
    "fdopen",
    "freopen",
    "popen",
    "tmpfile",
    "opendir",
    "malloc",
    "calloc",
    "aligned_alloc",
    "open",
    "creat",
    "read",
    "write",
    "close",
    "mkdir",
    "stat",
    "fstat",
    "fseek",
    "fclose",
    "clock_gettime",
    "gettimeofday",
];
const FP_ENVIRONMENT: &[&str] = &[
    "fetestexcept",
    "fegetexceptflag",
    "fegetenv",
    "feholdexcept",
    "fesetenv",
    "feupdateenv",
    "fesetround",
    "fesetmode",
    "feenableexcept",
    "_mm_setcsr",
    "_mm_getcsr",
    "__builtin_ia32_ldmxcsr",
    "__builtin_ia32_stmxcsr",
    "_FPU_SETCW",
    "_MM_SET_FLUSH_ZERO_MODE",
    "_MM_SET_DENORMALS_ZERO_MODE",
    "_MM_SET_ROUNDING_MODE",
    "_MM_SET_EXCEPTION_MASK",
    "_MM_GET_EXCEPTION_STATE",
    "ldmxcsr",
    "stmxcsr",
    "fldcw",
    "fpcr",
    "fpsr",
];

pub fn uses_fp_environment(usage: &Usage) -> bool {
    let is_listed =
        |name: &str| FP_ENVIRONMENT.iter().any(|listed| listed.strip_prefix("__builtin_").unwrap_or(listed) == name);
    any_stmt(usage, &|stmt| as_call(stmt).and_then(library_name).is_some_and(is_listed))
        || any_stmt(usage, &|stmt| any_constant(stmt, |text| FP_ENVIRONMENT.iter().any(|name| text.ends_with(name))))
        || hides(usage, FP_ENVIRONMENT)
}

pub fn reads_errno(usage: &Usage) -> bool {
    if hides(usage, &ERRNO_READERS[..2]) {
        return true;
    }
    let locates = |stmt: &Stmt| as_call(stmt).and_then(library_name) == Some(ERRNO);
    if !any_stmt(usage, &|stmt| locates(stmt) || prints_errno(stmt)) {
        return false;
    }
    let (mut locations, mut failures, mut is_lost) = (HashSet::new(), HashSet::new(), false);
    for function in usage.functions() {
        find_failures(usage.body(function), &mut failures);
        each_stmt(usage.body(function), &mut |stmt| {
            if let Some(place) = target(stmt).filter(|_| locates(stmt)) {
                let var = place.as_var().filter(|var| usage.program[*var].storage == Storage::Temporary);
                is_lost |= var.is_none();
                locations.extend(var);
            }
        });
    }
    // Once its address is kept, `errno` may be read anywhere.
    if is_lost || any_stmt(usage, &|stmt| !locates(stmt) && keeps_address(stmt, &locations)) {
        return true;
    }
    let event = |point| match point {
        Point::Run(stmt) | Point::Repeat(stmt) if prints_errno(stmt) || loads_errno(stmt, &locations) => Event::Hit,
        Point::Run(stmt) if target(stmt).is_some_and(|place| is_errno(place, &locations)) => Event::Reset,
        Point::Arm(stmt, true) if failures.contains(&std::ptr::from_ref(stmt)) => Event::Reset,
        _ => Event::Nothing,
    };
    let computes = |point| matches!(point, Point::Run(stmt) | Point::Repeat(stmt) if may_set_errno(stmt));
    let mut search = Search::new(usage, true, &event);
    any_stmt(usage, &|stmt| may_set_errno(stmt) && event(Point::Run(stmt)) == Event::Hit)
        || usage.functions().any(|function| search.hits_after(function, &computes))
}

fn any_stmt<'p>(usage: &Usage<'p>, test: &dyn Fn(&'p Stmt) -> bool) -> bool {
    let mut found = false;
    usage.functions().for_each(|function| each_stmt(usage.body(function), &mut |stmt| found = found || test(stmt)));
    found
}

/// Whether an opaque statement may use one of `words`. It may do so through a macro, so all the text counts.
fn hides(usage: &Usage, words: &[&str]) -> bool {
    let files = &usage.program.files;
    let spells = |text: &[u8]| words.iter().any(|word| has_word(text, word));
    if !words.iter().any(|word| usage.words.contains(word.as_bytes())) {
        return false;
    }
    let macros: HashSet<&[u8]> = files.iter().flat_map(|(_, file)| macro_names(file.bytes())).collect();
    any_stmt(usage, &|stmt| {
        matches!(stmt.kind, StmtKind::Opaque { .. })
            && stmt
                .origin
                .span
                .map(|span| files.text(span))
                .is_none_or(|text| spells(text) || words_of(text).any(|word| macros.contains(word)))
    })
}

fn macro_names(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    words_of(text).zip(words_of(text).skip(1)).filter(|(word, _)| *word == b"define").map(|(_, name)| name)
}

fn any_node(stmt: &Stmt, test: impl Fn(Node) -> bool) -> bool {
    let mut found = false;
    each_own_node(stmt, &mut |node| found |= test(node));
    found
}

fn may_set_errno(stmt: &Stmt) -> bool {
    use MathFn::{Ceil, Copysign, Fabs, Floor, Fmax, Fmin, Nearbyint, Rint, Round, Trunc};
    any_node(stmt, |node| {
        matches!(node, Node::Expr(Expr { kind: ExprKind::Math(function, _), .. })
            if !matches!(function, Fabs | Floor | Ceil | Trunc | Round | Rint | Nearbyint | Fmin | Fmax | Copysign))
    }) || as_call(stmt).is_some_and(|call| {
        // A math function that has no node of its own, such as `lgamma`.
        matches!(call.callee, hotloop_ir::Callee::External { effects: hotloop_ir::Effects::Arguments(_), .. })
            && call.args.iter().any(|arg| arg.ty.is_float())
    })
}

fn prints_errno(stmt: &Stmt) -> bool {
    as_call(stmt).and_then(library_name).is_some_and(|name| ERRNO_READERS.contains(&name))
        || any_constant(stmt, |text| text.replace("%%", "").contains("%m"))
}

/// Tests the text of strings and of functions' addresses.
fn any_constant(stmt: &Stmt, test: impl Fn(&str) -> bool) -> bool {
    any_node(stmt, |node| matches!(node, Node::Expr(Expr { kind: ExprKind::Constant(text), .. }) if test(text)))
}

fn is_errno(place: &Place, locations: &HashSet<VarId>) -> bool {
    matches!(&place.kind, PlaceKind::Deref(pointer) if pointer.as_var().is_some_and(|var| locations.contains(&var)))
}

fn loads_errno(stmt: &Stmt, locations: &HashSet<VarId>) -> bool {
    any_node(
        stmt,
        |node| matches!(node, Node::Expr(expr) if expr.as_place().is_some_and(|place| is_errno(place, locations))),
    )
}

fn keeps_address(stmt: &Stmt, locations: &HashSet<VarId>) -> bool {
    let mut unexplained = 0;
    each_own_node(stmt, &mut |node| match node {
        Node::Place(place) if is_errno(place, locations) => unexplained -= 1,
        Node::Place(place) if place.as_var().is_some_and(|var| locations.contains(&var)) => unexplained += 1,
        Node::Expr(Expr { kind: ExprKind::Address(place), .. }) if is_errno(place, locations) => unexplained += 1,
        _ => {}
    });
    unexplained > 0
}

/// Finds each `If` whose first arm runs only when a call just before it failed and so set `errno`.
fn find_failures(body: &[Stmt], failures: &mut HashSet<*const Stmt>) {
    let mut results: Vec<&Place> = Vec::new();
    for stmt in body {
        match &stmt.kind {
            StmtKind::Declare(_) => {}
            _ if may_set_errno(stmt) => results.clear(),
            StmtKind::Call(call) if library_name(call).is_some_and(|name| ERRNO_SETTERS.contains(&name)) => {
                results.extend(&call.result);
            }
            StmtKind::Assign(place, value) if uncast(value).as_place().is_some_and(|from| results.contains(&from)) => {
                results.push(place);
            }
            kind => {
                if matches!(kind, StmtKind::If(condition, ..) if tests_failure(condition, &results)) {
                    failures.insert(stmt);
                }
                results.clear();
            }
        }
        match &stmt.kind {
            StmtKind::If(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|arm| find_failures(arm, failures))
            }
            StmtKind::Loop(repeated) => find_failures(&repeated.body, failures),
            StmtKind::Block(_, body) => find_failures(body, failures),
            _ => {}
        }
    }
}

fn tests_failure(condition: &Expr, results: &[&Place]) -> bool {
    let is_result = |value: &Expr| uncast(value).as_place().is_some_and(|place| results.contains(&place));
    let is_minus_one = |value: &Expr| {
        value.as_int() == Some(-1)
            || matches!(&value.kind, ExprKind::Unary(UnaryOp::Negate, one) if one.as_int() == Some(1))
    };
    match &condition.kind {
        ExprKind::Binary(BinaryOp::Or, left, right) => tests_failure(left, results) && tests_failure(right, results),
        ExprKind::Binary(BinaryOp::Eq, value, failed) if value.ty.is_pointer() => is_result(value) && is_null(failed),
        ExprKind::Binary(BinaryOp::Eq, value, failed) => is_result(value) && is_minus_one(failed),
        ExprKind::Binary(BinaryOp::Lt, value, zero) => is_result(value) && is_null(zero),
        ExprKind::Unary(UnaryOp::Not, truth) => match &truth.kind {
            ExprKind::Cast(value) => value.ty.is_pointer() && is_result(value),
            ExprKind::Binary(BinaryOp::Ne, value, null) => value.ty.is_pointer() && is_result(value) && is_null(null),
            _ => false,
        },
        _ => false,
    }
}
