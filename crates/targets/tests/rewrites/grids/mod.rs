//! Schedules for a GPU, run as C with each parallel loop backward or shuffled, must print what the original prints.
//!
//! A loop is marked by `// grid: SHAPE` on its first line, in the notation of [`shape`], or by `// grid: refused`.

mod shape;

use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;
use hotloop_analysis::FpMode;
use hotloop_analysis::whole::WholeProgram;
use hotloop_ir::print::Printer;
use hotloop_ir::simplify::for_each_list;
use hotloop_ir::{BinaryOp, Counter, Expr, LoopId, Program, Region, Stmt, StmtKind, Type};
use hotloop_poly::{Grid, grid};
use hotloop_source::{Edit, Model, apply_edits};
use hotloop_transform::support::{Support, gather};
use hotloop_transform::{guard, layout};

use self::shape::shape;
use crate::generated::{affine, for_seeds};
use crate::random::SANITIZERS;
use crate::{build, differences, first_line};

const SIZES: [&str; 7] = ["0", "1", "2", "3", "9", "32", "45"];
const NESTS: usize = 8;

/// Runs each parallel loop backward, by steps of a large prime where its length is odd.
fn disorder(Grid { region, body, parallel, .. }: &mut Grid) {
    let (long, apply) = (|value| Expr::int(value, Type::LONG), Expr::binary);
    for_each_list(body, &mut |list| {
        for stmt in list {
            let Some(repeated) = stmt.as_loop() else { continue };
            let Some(own) = repeated.counter().filter(|it| parallel.contains(&it.var)) else { continue };
            let last =
                apply(BinaryOp::Sub, own.bound.clone().cast(Type::LONG), long((own.test == BinaryOp::Lt).into()));
            let count =
                apply(BinaryOp::Add, apply(BinaryOp::Sub, last.clone(), own.start.clone().cast(Type::LONG)), long(1));
            let stride = Expr::select(
                apply(BinaryOp::Eq, apply(BinaryOp::Rem, count.clone(), long(2)), long(0)),
                long(1),
                long(7919),
            );
            let turn = region.temporary("turn", Type::LONG);
            let back = apply(BinaryOp::Rem, apply(BinaryOp::Mul, region.read(turn), stride), count.clone());
            let value = apply(BinaryOp::Sub, last, back).cast(own.start.ty.clone());
            let start = vec![Stmt::new(StmtKind::Declare(own.var)), Stmt::assign(region.place(own.var), value)];
            *stmt = Stmt::counted(Counter::upward(turn, long(0), count), [start, repeated.body.clone()].concat());
        }
    });
}

/// The grid runs if the variable `GRID` is set and its guards hold, and then prints its loop's number on stderr.
fn rewrite(program: &Program, site: LoopId, mut grid: Grid) -> (Edit, Support) {
    let (span, line) = (program[site].span, |text: &str| vec![Stmt::verbatim(text)]);
    let plain = Printer::new(&grid.region).stmts(&grid.body).unwrap();
    println!("{}: {:?}\n{plain}", program.files.describe(span), grid.steps);
    disorder(&mut grid);
    let mut printer = Printer::new(&grid.region);
    let guards = guard::print(&mut printer, "getenv(\"GRID\")", &grid.guards).unwrap();
    let start = format!("{{\n{}\nif ({}) {{\nfputs(\"<{}>\", stderr);", guards.setup, guards.condition, site.0);
    let whole = [line(&start), grid.body.clone(), line("} else {"), line(layout::ORIGINAL), line("}}")].concat();
    let original = program.files.text(span);
    let text = layout::set(program, site, &printer.stmts(&whole).unwrap(), original, original);
    (Edit::new(span, text), Support { needs: printer.finish(), guards: guards.needs_header })
}

struct Trial<'t> {
    source: &'t Path,
    fp: FpMode,
    tuning: &'t str,
    /// The command lines to run it with, the largest last.
    runs: &'t [&'t str],
    /// No guard fails in the last run.
    must_run: bool,
}

impl Trial<'_> {
    /// The first line and the shape of each loop that `is_chosen`.
    fn check(&self, is_chosen: impl Fn(&Program, LoopId) -> bool) -> Vec<(String, String)> {
        let (name, fp) = (self.source.file_name().unwrap().to_str().unwrap(), self.fp);
        let mut flags = [self.source.parent().unwrap(), &cases()].map(|it| format!("-I{}", it.display())).to_vec();
        flags.push("-w".into());
        let program = hotloop_ir::lower(&Model::parse(&[self.source.into()], &flags).unwrap());
        let (whole, mut shapes, mut edits, mut supports) = (WholeProgram::new(&program), vec![], vec![], vec![]);
        let mut closeness = FpMode::Exact;
        for site in program.loop_ids().filter(|&site| is_chosen(&program, site)) {
            let region = Region::close(&program, site, program[site].functions[0]).unwrap();
            let found = grid(&whole, &region, fp).inspect_err(|why| println!("{name}, loop {}: {why}", site.0)).ok();
            shapes.push((first_line(&program, site).into(), found.as_ref().map_or("refused".into(), shape)));
            if let Some(found) = found {
                closeness = if found.is_exact { closeness } else { fp };
                let (edit, support) = rewrite(&program, site, found);
                edits.push(edit);
                supports.push((site, support));
            }
        }

        // Kept after a failure, so that it can be read.
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("grid-{name}-{fp}"));
        std::fs::create_dir_all(&folder).unwrap();
        let (includes, headers) = gather(&program, &supports.iter().map(|(site, it)| (*site, it)).collect::<Vec<_>>());
        let Some(text) = apply_edits(&program.files, &[includes, edits].concat()).unwrap().into_values().next() else {
            return shapes;
        };
        std::fs::write(folder.join(name), text).unwrap();
        headers.iter().for_each(|header| std::fs::write(folder.join(&header.name), &header.text).unwrap());
        flags.extend(self.tuning.split(' ').map(String::from));
        build(if name.ends_with(".c") { "gcc" } else { "g++" }, &folder.join(name), &flags, &folder.join("program"));
        for arguments in self.runs {
            let [expected, found] = ["ORIGINAL", "GRID"].map(|variable| {
                let output =
                    Command::new(folder.join("program")).args(arguments.split(' ')).env(variable, "1").output();
                output
                    .inspect(|it| assert!(it.status.success(), "{name} {arguments}: {}", it.stderr.as_bstr()))
                    .unwrap()
            });
            let [before, after] = [&expected, &found].map(|output| output.stdout.to_str().unwrap());
            assert_eq!(differences(before, after, closeness), "", "{name} {arguments}");
            for (site, _) in supports.iter().filter(|_| self.must_run && self.runs.last() == Some(arguments)) {
                assert!(
                    found.stderr.contains_str(format!("<{}>", site.0)),
                    "{} fell back",
                    first_line(&program, *site)
                );
            }
        }
        std::fs::remove_dir_all(folder).unwrap();
        shapes
    }
}

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rewrites/cases")
}

#[test]
fn written_nests() {
    for (fp, mark) in [(FpMode::Exact, "// grid: "), (FpMode::Reorder, "// reordered grid: ")] {
        let trial = Trial { source: &cases().join("grids.c"), fp, tuning: "-O0", runs: &SIZES, must_run: true };
        let mut shapes = trial.check(|program, site| first_line(program, site).contains(mark));
        assert!(!shapes.is_empty());
        shapes.retain(|(line, shape)| line.split_once(mark).unwrap().1 != shape);
        assert!(shapes.is_empty(), "{shapes:#?}");
    }
}

#[test]
fn benchmarks() {
    let mut wrong = Vec::new();
    for (name, sizes, expected) in [
        ("adi.c", "21 3", "t{[i](j!)(j_step!) [j](i!)(i_step!)}"),
        ("alignment.c", "17 22 2", "[j]; [i] diagonal{[i]}"),
        ("cholesky.c", "21", "k{[] [i] [i j]}"),
        ("convolution.c", "3 4 9 10", "[f y x](c)(dy)(dx)"),
        ("distances.c", "9 12 5", "[i j](d)"),
        ("dynprog.c", "21", "[i] [i j] diagonal{[i](k)}"),
        ("fdtd_2d.c", "9 12 3", "t{[j] [i j] [i j]}"),
        ("gemm.c", "9 12 5", "[i j](k)"),
        ("gradient_2d.c", "12 3", "t{[i j] [i j]}"),
        ("jacobi_1d.cpp", "21 3", "t{[i] [i]}"),
        ("jacobi_2d.c", "12 3", "t{[i j] [i j]}"),
        ("laplacian_2d.c", "12 3", "t{[i j]}"),
        ("lu.c", "21", "k{[j] [i j]}"),
        ("ludcmp.c", "21", "k{[j] [i j]}; [i] k{[i]}; [i] k_step{[] [i]}"),
        ("matmul.c", "9 12 5", "[i j](k)"),
        ("seidel_2d.c", "12 5", "diagonal{[sweep i]}"),
        ("stencil_3d.c", "5 6 7 2", "round{[x y z] [x y z]}"),
    ] {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../benchmarks/nests").join(name);
        let trial = Trial { source: &source, fp: FpMode::Reorder, tuning: "-O0", runs: &[sizes], must_run: true };
        let shapes = trial.check(|program, site| {
            let (own, function) = (program[site].span, &program[program[site].functions[0]].name);
            program.files.describe(own).contains(name)
                && !["main", "new_rows"].contains(&function.as_str())
                && program.loop_ids().all(|other| other == site || !program[other].span.contains(own))
        });
        let found = shapes.into_iter().map(|(_, shape)| shape).collect::<Vec<_>>().join("; ");
        wrong.extend((found != expected).then_some((name, found)));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn random_nests() {
    for_seeds(0..3, NESTS / 3, |seed| {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join(format!("random-{seed}.c"));
        std::fs::write(&source, affine::program(seed, NESTS)).unwrap();
        let tuning = if seed % 2 == 0 { SANITIZERS } else { "-O0" };
        let trial = Trial { source: &source, fp: FpMode::Exact, tuning, runs: &SIZES, must_run: false };
        let shapes = trial.check(|program, site| first_line(program, site).contains("// random"));
        shapes.iter().filter(|(_, shape)| shape != "refused").count()
    });
}
