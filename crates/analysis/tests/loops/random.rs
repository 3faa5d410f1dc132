//! Random loop nests, whose verdicts, guards, results and ranges are compared with an enumeration of their accesses.
//!
//! `HOTLOOP_SEEDS=1000..2000` runs other seeds.

use std::collections::HashMap;

use hotloop_analysis::{Analyzer, FpMode, Guard, Independence, Memory, Verdict, Walk};
use hotloop_ir::{BinaryOp, Expr, ExprKind, Region, Type, UnaryOp};

type Values = HashMap<&'static str, i64>;

/// An integer expression that can be both printed and computed.
#[derive(Clone)]
enum Term {
    Number(i64),
    Name(&'static str),
    Apply(Box<Term>, &'static str, Box<Term>),
}
use Term::{Name, Number};

impl Term {
    fn apply(self, op: &'static str, other: Term) -> Term {
        Term::Apply(Box::new(self), op, Box::new(other))
    }

    fn text(&self) -> String {
        match self {
            Number(value) => format!("({value})"),
            Name(name) => name.to_string(),
            Term::Apply(a, op @ ("min" | "max"), b) => {
                format!("({0} {2} {1} ? {0} : {1})", a.text(), b.text(), if *op == "min" { "<" } else { ">" })
            }
            Term::Apply(a, op, b) => format!("({} {op} {})", a.text(), b.text()),
        }
    }

    fn value(&self, values: &Values) -> i64 {
        match self {
            Number(value) => *value,
            Name(name) => values[name],
            Term::Apply(a, op, b) => compute(op, a.value(values), b.value(values)),
        }
    }
}

fn compute(op: &str, a: i64, b: i64) -> i64 {
    match op {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "%" => a % b,
        ">>" => a >> b,
        "min" => a.min(b),
        "max" => a.max(b),
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        ">=" => (a >= b).into(),
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "&&" => (a != 0 && b != 0).into(),
        "||" => (a != 0 || b != 0).into(),
        _ => panic!("unexpected operator {op}"),
    }
}

fn evaluate(expr: &Expr, region: &Region, values: &Values) -> i64 {
    let of = |expr| evaluate(expr, region, values);
    match &expr.kind {
        ExprKind::Int(value) => *value as i64,
        ExprKind::Load(place) => values[region.var(place.as_var().unwrap()).name.as_str()],
        ExprKind::Cast(operand) if expr.ty == Type::Bool => (of(operand) != 0).into(),
        ExprKind::Cast(operand) => of(operand),
        ExprKind::Unary(UnaryOp::Not, operand) => (of(operand) == 0).into(),
        ExprKind::Unary(UnaryOp::Negate, operand) => -of(operand),
        ExprKind::Binary(op, a, b) => compute(BinaryOp::symbol(*op), of(a), of(b)),
        ExprKind::Select(test, a, b) => of(if of(test) != 0 { a } else { b }),
        other => panic!("unexpected expression {other:?}"),
    }
}

struct Random(u64);

impl Random {
    fn number(&mut self, low: i64, high: i64) -> i64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        low + (self.0 >> 33) as i64 % (high - low + 1)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.number(0, choices.len() as i64 - 1) as usize].clone()
    }

    fn near(&mut self, term: Term) -> Term {
        term.apply("+", Number(self.pick(&[0, 0, 0, 1, -1, 2])))
    }

    fn header(&mut self, name: &'static str, starts: &[Term], ends: &[Term]) -> Header {
        let [low, high] = [starts, ends].map(|choices| {
            let chosen = self.pick(choices);
            self.near(chosen)
        });
        let step = self.pick(&[1, 1, 1, 2, 3, -1, -2]);
        let (start, bound) = if step > 0 { (low, high) } else { (high, low) };
        let test = self.pick(if step > 0 { &["<", "<="] } else { &[">", ">="] });
        Header { name, start, test, bound, step }
    }

    /// Subscripts of one `form` are alike, as those of a real loop are.
    fn subscript(&mut self, form: i64, stride: &Term, offset: &Term) -> Term {
        let (i, j) = (self.near(Name("i")), self.near(Name("j")));
        let (row, column) = if self.number(0, 7) == 0 { (j, i) } else { (i, j) };
        let plain = match form {
            0 => row.apply("*", Number(self.number(-3, 12))).apply("+", column.apply("*", Number(self.number(-2, 2)))),
            1 => column.apply("*", stride.clone()).apply("+", row),
            2 => row
                .apply(self.pick(&["/", "%", "min", "max"]), Number(self.number(1, 7)))
                .apply("*", stride.clone())
                .apply("+", column),
            3 => row.apply("*", stride.clone()).apply("+", stride.clone().apply("-", column)),
            4 => row.apply("*", stride.clone()),
            _ => row.apply("*", stride.clone()).apply("+", column),
        };
        if self.number(0, 4) == 0 { plain.apply("+", offset.clone()) } else { plain }
    }
}

struct Header {
    name: &'static str,
    start: Term,
    test: &'static str,
    bound: Term,
    step: i64,
}

impl Header {
    fn text(&self) -> String {
        let Header { name, start, test, bound, step } = self;
        format!("for (int {name} = {}; {name} {test} {}; {name} += {step})", start.text(), bound.text())
    }

    fn values(&self, values: &Values) -> Vec<i64> {
        let all = (0..).map(|count| self.start.value(values) + count * self.step);
        all.take_while(|&value| compute(self.test, value, self.bound.value(values)) != 0).collect()
    }
}

struct Nest {
    outer: Header,
    inner: Header,
    condition: Term,
    written: Term,
    read: Term,
    reads: bool,
    is_symbolic: bool,
}

impl Nest {
    fn new(seed: u64) -> Nest {
        let random = &mut Random(seed);
        let is_symbolic = random.number(0, 2) > 0;
        let [n, m, k] = ["n", "m", "k"].map(|name| if is_symbolic { Name(name) } else { Number(random.number(2, 9)) });
        let outer = random.header("i", &[Number(0), Number(0), k.clone()], std::slice::from_ref(&n));
        let ends = [m.clone(), m.clone(), m.clone().apply("-", Number(2)), Name("i"), m.clone().apply("/", Number(2))];
        let inner = random.header("j", &[Number(0), Number(0), Number(1), Name("i")], &ends);
        let parity = Name("i").apply("+", Name("j")).apply("%", Number(2));
        let tests = [
            Number(1),
            Number(1),
            Number(1),
            parity,
            Name("j").apply("!=", k.clone()),
            Name("j").apply("<", Name("i")),
        ];
        let stride = random.pick(&[m.clone(), m.clone().apply("+", Number(2)), m.apply("*", Number(2)), n, k.clone()]);
        let form = random.number(0, 7);
        let written = random.subscript(form, &stride, &k);
        let read = if random.number(0, 2) == 0 { written.clone() } else { random.subscript(form, &stride, &k) };
        Nest { outer, inner, condition: random.pick(&tests), written, read, reads: true, is_symbolic }
    }

    fn text(&self) -> String {
        let Nest { outer, inner, condition, written, read, .. } = self;
        let old = if self.reads { format!("a[{}]", read.text()) } else { "j".into() };
        let body = format!("if ({}) a[{}] = 0.5 * {old} + i;", condition.text(), written.text());
        format!(
            "void f(double *a, int n, int m, int k) {{\n  {}\n    {}\n      {body}\n}}\n",
            outer.text(),
            inner.text()
        )
    }

    /// The outer counter, the element written and the element read, for each run of the body.
    fn accesses(&self, mut values: Values) -> Vec<(i64, i64, i64)> {
        let mut all = Vec::new();
        for i in self.outer.values(&values) {
            values.insert("i", i);
            for j in self.inner.values(&values) {
                values.insert("j", j);
                if self.condition.value(&values) != 0 {
                    all.push((i, self.written.value(&values), self.read.value(&values)));
                }
            }
        }
        all
    }
}

fn has_dependence(accesses: &[(i64, i64, i64)]) -> bool {
    accesses.iter().any(|a| accesses.iter().any(|b| a.0 != b.0 && (a.1 == b.1 || a.1 == b.2)))
}

fn check_proof(nest: &Nest, proof: &Independence, values: &Values, context: &str) {
    let value = |expr| evaluate(expr, &proof.region, values);
    assert_eq!(value(&proof.trip_count).max(0), nest.outer.values(values).len() as i64, "{values:?} {context}");
    let accesses = nest.accesses(values.clone());
    let are_met = proof.guards.iter().all(|guard| matches!(guard, Guard::Holds(test) if value(test) != 0));
    if !are_met {
        return;
    }
    assert!(!proof.scratch.is_empty() || !has_dependence(&accesses), "a dependence at {values:?} {context}");
    let is_compared = |element: i64| {
        let mut ranges = proof.results.iter().map(|result| &result.range);
        ranges.any(|range| range.as_ref().is_none_or(|(start, end)| (value(start)..value(end)).contains(&element)))
    };
    assert!(accesses.iter().all(|access| is_compared(access.1)), "a result is missed at {values:?} {context}");
}

/// Each range covers what it should, ends at accesses if it is tight, and has no gap if it is overwritten.
fn check_memory(nest: &Nest, memory: &Memory, values: &Values, context: &str) {
    let value = |expr| evaluate(expr, &memory.region, values);
    if nest.outer.values(values).is_empty() || memory.tests.iter().any(|test| value(test) == 0) {
        return;
    }
    let (mut written, mut read): (Vec<_>, Vec<_>) = nest.accesses(values.clone()).iter().map(|it| (it.1, it.2)).unzip();
    read.retain(|_| nest.reads);
    let all = [written.clone(), read.clone()].concat();
    let (stores, hull) = (written.clone(), all.iter().min().zip(all.iter().max()));
    for touched in &memory.touched {
        let is_listed = touched.footprint.walk.iter().all(|step| match step {
            Walk::When(test) => value(test) != 0,
            Walk::For(_) => panic!("a walk {context}"),
        });
        let Some(range) = touched.footprint.range.as_ref().filter(|_| is_listed) else { continue };
        let mut range = value(&range.0)..value(&range.1);
        let exists = hull.is_some_and(|(&low, &high)| low <= range.start && range.end <= high + 1);
        assert!(!touched.is_tight || exists, "{range:?} is not tight at {values:?} {context}");
        if touched.is_written { &mut written } else { &mut read }.retain(|element| !range.contains(element));
        let is_filled = !nest.reads && range.all(|element| stores.contains(&element));
        assert!(!touched.is_overwritten || is_filled, "a gap at {values:?} {context}");
    }
    assert!(written.is_empty() && read.is_empty(), "{written:?} and {read:?} are missed at {values:?} {context}");
}

fn all_values() -> impl Iterator<Item = Values> {
    const SIZES: [i64; 7] = [-2, 0, 1, 2, 3, 5, 8];
    let with = |n| SIZES.into_iter().flat_map(move |m| SIZES.map(|k| [("n", n), ("m", m), ("k", k)]));
    SIZES.into_iter().flat_map(with).map(Values::from)
}

fn seeds() -> std::ops::Range<u64> {
    hotloop_random::seeds(0..120)
}

fn check(seed: u64) -> Verdict {
    let nest = Nest::new(seed);
    let program = hotloop_ir::lower_text("nest.c", nest.text()).unwrap();
    let facts = Analyzer::new(&program, FpMode::Reorder).analyze(program.loop_ids().next().unwrap());
    let context = format!("for seed {seed}: {}\n{}", facts.reason, nest.text());
    for values in all_values().take(if nest.is_symbolic { usize::MAX } else { 1 }) {
        match facts.proofs.first() {
            Some(proof) => check_proof(&nest, proof, &values, &context),
            None if nest.is_symbolic => {}
            None => {
                assert!(facts.verdict == Verdict::Serial && has_dependence(&nest.accesses(values)), "inexact {context}")
            }
        }
    }
    facts.verdict
}

#[test]
fn verdicts_agree_with_enumeration() {
    let verdicts: Vec<_> = seeds().map(check).collect();
    assert!([Verdict::Parallel, Verdict::Guarded, Verdict::Serial].iter().all(|verdict| verdicts.contains(verdict)));
}

#[test]
fn ranges_agree_with_enumeration() {
    let mut kinds = std::collections::HashSet::new();
    for seed in seeds() {
        let mut nest = Nest { reads: seed % 2 == 0, ..Nest::new(seed) };
        // Chance alone seldom gives a nest that fills its range.
        if seed % 8 == 1 {
            (nest.condition, nest.written) = (Number(1), Name("j"));
        }
        let program = hotloop_ir::lower_text("nest.c", nest.text()).unwrap();
        let site = program.loop_ids().next().unwrap();
        let region = Region::close(&program, site, program[site].functions[0]).unwrap();
        let memory = Analyzer::new(&program, FpMode::Reorder).memory(&region, &[]).unwrap();
        kinds.extend(memory.touched.iter().map(|it| (it.is_tight, it.is_overwritten)));
        let context = format!("for seed {seed}:\n{}", nest.text());
        for values in all_values().take(if nest.is_symbolic { usize::MAX } else { 1 }) {
            check_memory(&nest, &memory, &values, &context);
        }
    }
    assert_eq!(kinds.len(), 3);
}
