//! Printed guards give the right answer when they run.

use hotloop_analysis::{Footprint, Guard, Walk};
use hotloop_ir::print::Printer;
use hotloop_ir::{BinaryOp, Counter, Expr, LoopId, Region, Type, VarId};
use hotloop_transform::guard;
use hotloop_transform::support::GUARD_HEADER;

use crate::scratch::{DIALECTS, STRICT, Scratch};

#[test]
fn the_header_agrees_with_testing_every_pair() {
    let scratch = Scratch::with(&[("hotloop_guard.h", GUARD_HEADER), ("main.c", include_str!("c/guard_ranges.c"))]);
    assert_eq!(
        scratch.run("gcc -O2 -fsanitize=undefined -D_FORTIFY_SOURCE=2 main.c && MALLOC_PERTURB_=85 ./a.out"),
        ""
    );
}

const PROGRAM: &str = "#include <stdio.h>
static double data[64];
static int test(long n, double *a, double *b, double **rows, const long *picks) {
    long i;
    for (i = 0; i < n; i++) a[i] = b[picks[i]] + rows[i][0];
    return 0;
}
int main(void) {
    double *apart[] = {data + 20, data + 10, data + 30}, *shared[] = {data + 20, data + 10, data + 21};
    long odd[] = {5, 1, 3}, twice[] = {1, 3, 1}, even[] = {4, 2, 6};
    (void)apart, (void)shared, (void)odd, (void)twice, (void)even;
    CALLS
    return 0;
}
";

/// The footprints of the loop in `PROGRAM`.
struct Loop<'p> {
    region: Region<'p>,
}

impl Loop<'_> {
    fn read(&self, name: &str) -> Expr {
        self.region.read(VarId(self.region.program.vars.iter().position(|var| var.name == name).unwrap() as u32))
    }

    fn footprint(name: &str, walk: Vec<Walk>, base: Expr, start: Expr, length: Expr) -> Footprint {
        let end = Expr::binary(BinaryOp::Add, start.clone(), length);
        Footprint { name: name.into(), walk, base, range: Some((start, end)) }
    }

    /// `array[k]`, for each `k` below `n`.
    fn each_of(&mut self, array: &str) -> (Vec<Walk>, Expr) {
        let counter = self.region.temporary("k", Type::LONG);
        let walk = vec![Walk::For(Counter::upward(counter, long(0), self.read("n")))];
        (walk, self.read(array).at(self.region.read(counter)).load())
    }

    /// `array[0..n]`
    fn whole(&self, array: &str) -> Footprint {
        Loop::footprint(array, Vec::new(), self.read(array), long(0), self.read("n"))
    }

    /// `rows[k][0..2]`
    fn rows(&mut self) -> Footprint {
        let (walk, row) = self.each_of("rows");
        Loop::footprint("this->rows[i]", walk, row, long(0), long(2))
    }

    /// `b[picks[k] + shift]`
    fn picked(&mut self, shift: i128) -> Footprint {
        let (walk, pick) = self.each_of("picks");
        Loop::footprint("b", walk, self.read("b"), Expr::binary(BinaryOp::Add, pick, long(shift)), long(1))
    }
}

fn long(value: i128) -> Expr {
    Expr::int(value, Type::LONG)
}

fn apart(written: Footprint, other: Footprint) -> Guard {
    Guard::Apart { written, others: vec![other] }
}

/// Each case has the arguments of `test`, and whether the guards hold for them.
fn check(guards: impl Fn(&mut Loop) -> Vec<Guard>, cases: &[(&str, bool)]) {
    let calls: String = cases.iter().map(|(arguments, _)| format!("printf(\"%d\", test({arguments}));")).collect();
    let source = PROGRAM.replace("CALLS", &calls);
    let scratch = Scratch::with(&[("main.c", &source)]);
    let program = scratch.lower("main.c", &["-std=c89"]);
    scratch.write("hotloop_guard.h", GUARD_HEADER);
    let site = &program[LoopId(0)];
    let mut subject = Loop { region: Region::close(&program, LoopId(0), site.functions[0]).unwrap() };
    let guards = guards(&mut subject);
    let code = guard::print(&mut Printer::new(&subject.region), "n > 0 || n < -9", &guards).unwrap();
    assert!(code.needs_header);

    let (before, after) = source.split_at(site.span.start as usize);
    let (setup, condition) = (code.setup, code.condition);
    scratch.write("main.c", format!("#include \"hotloop_guard.h\"\n{before}{{\n{setup}return {condition};\n}}{after}"));
    let expected: String = cases.iter().map(|&(_, holds)| if holds { '1' } else { '0' }).collect();
    for dialect in DIALECTS {
        let printed = scratch.run(&format!("{dialect} {STRICT} -Dfirst=1 -Dend=1 -Dmin=1 -O1 main.c && ./a.out"));
        assert_eq!(printed, expected, "{setup}{condition}");
    }
}

#[test]
fn single_ranges() {
    let cases = [("3, data, data + 3, 0, 0", true), ("3, data + 2, data, 0, 0", false), ("0, 0, 0, 0, 0", false)];
    check(|it| vec![apart(it.whole("a"), it.whole("b"))], &cases);
}

#[test]
fn rows_are_distinct_and_apart_from_an_array() {
    let cases =
        [("3, data + 12, 0, apart, 0", true), ("3, data + 18, 0, apart, 0", false), ("3, data, 0, shared, 0", false)];
    check(|it| vec![Guard::Distinct(it.rows()), apart(it.rows(), it.whole("a"))], &cases);
}

#[test]
fn indirect_reads_are_apart_from_an_array() {
    let cases = [("3, data + 6, data, 0, odd", true), ("3, data + 5, data, 0, odd", false)];
    check(|it| vec![apart(it.whole("a"), it.picked(0))], &cases);
}

#[test]
fn elements_of_one_array_may_interleave() {
    let cases = [("3, 0, data, 0, odd", true), ("3, 0, data, 0, twice", false)];
    check(|it| vec![apart(it.picked(0), it.picked(1)), Guard::Distinct(it.picked(0))], &cases);
    check(|it| vec![apart(it.picked(0), it.picked(2))], &[("3, 0, data, 0, even", false)]);
}

#[test]
fn a_guard_runs_only_if_those_before_it_hold() {
    let guards = |it: &mut Loop| {
        let has_rows = Expr::binary(BinaryOp::Ne, it.read("rows"), Expr::int(0, it.read("rows").ty));
        vec![Guard::Distinct(it.picked(0)), Guard::Holds(has_rows), Guard::Distinct(it.rows())]
    };
    check(guards, &[("3, 0, data, 0, odd", false), ("3, 0, data, apart, odd", true), ("-1, 0, 0, 0, 0", false)]);
}
