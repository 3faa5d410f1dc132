//! Builds a program whose marked loops and functions are offloaded, and runs it beside the original.
//!
//! The first line of a loop or function ends in `// fpga: PHRASES` if it must be offloaded, or in `// cpu: PHRASES` if
//! it must be refused. `|` separates the phrases, each of which must be in its description, or not if it starts with
//! `!`. One marked `// random` is offloaded if it can be. Before the mark, `/* tiles 4 8 buffers */` has a nest tiled
//! if it can be, in the style `hls` with those techniques added.

use std::fs;
use std::process::{Command, Output};

use bstr::ByteSlice;
use hotloop_analysis::{Analyzer, FpMode};
use hotloop_ir::{FunctionId, Program};
use hotloop_rtl::Settings;
use hotloop_targets::fpga::hls::{Techniques, Tiling};
use hotloop_targets::fpga::{self, Backend, Device, KernelReport, Model, Offload, Options, Subject, read_report};
use tempfile::TempDir;

#[derive(Clone, Copy, PartialEq)]
pub enum Hardware {
    /// Each kernel's twin stands in for it, and has the fault that the variable `FAULT` names.
    Twin,
    /// The same, for a model whose kernels have no bounds checks.
    UncheckedTwin,
    Verilator,
    /// All the models are compiled as one file, which is quicker. A kernel that gets no Verilog stays on the CPU.
    VerilatorAtOnce {
        unroll: u32,
    },
}

pub struct Design {
    folder: TempDir,
    pub kernels: usize,
}

pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; run scripts/setup.sh --dev"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, output.stderr.as_bstr());
    output
}

impl Design {
    pub fn new(name: &str, text: &str, flags: &[&str], hardware: Hardware) -> Design {
        let folder = tempfile::Builder::new().prefix("an fpga design").tempdir().unwrap();
        let kernels = with_marked(name, text, flags, |program, mut offloads| {
            let model = if hardware == Hardware::UncheckedTwin { Model::Vitis } else { Model::Verilog };
            let backend = backend(&mut offloads, hardware);
            let sources = fpga::generate(&offloads, model).unwrap();
            let flags: Vec<String> = flags.iter().map(|&it| it.into()).collect();
            crate::folder::write(folder.path(), program, &flags, &sources, &backend, FpMode::Exact).unwrap();
            offloads.len()
        });
        let (design, original) = (Design { folder, kernels }, format!("original-{name}"));
        fs::write(design.folder.path().join(&original), text).unwrap();
        let compiler = if name.ends_with(".c") { "gcc" } else { "g++" };
        succeed(design.command(compiler).args([&original, "-ffp-contract=off", "-lm", "-o", "reference"]).args(flags));
        succeed(&mut design.make("program"));
        design
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        command
    }

    /// Nothing is optimised, which is quicker for runs this short.
    pub fn make(&self, goal: &str) -> Command {
        let mut command = self.command("make");
        command.args([
            goal,
            "HOST_FLAGS=-std=c++11 -fwrapv -Wall -Wno-unused -Wno-tautological-compare -Wno-bool-compare -Wno-address -Werror",
            "SIMULATION_FLAGS=-O0",
        ]);
        command
    }

    /// Whatever the device does, the program must print what the original prints, and end as it does.
    pub fn run(&self, args: &[&str], environment: &[(&str, &str)]) -> Vec<KernelReport> {
        let report = self.folder.path().join("report");
        _ = fs::remove_file(&report);
        let expected = self.command("./reference").args(args).output().unwrap();
        let mut command = self.command("./program");
        let actual = command.args(args).env("HOTLOOP_FPGA_REPORT", &report).envs(environment.iter().copied());
        let actual = actual.output().unwrap();
        let outcomes = [&actual, &expected].map(|it| (it.status, it.stdout.as_bstr()));
        assert_eq!(outcomes[0], outcomes[1], "{args:?} {environment:?}: {}", actual.stderr.as_bstr());
        read_report(&fs::read_to_string(report).unwrap_or_default())
    }

    /// Every kernel runs, with no fallback: once held against the CPU, and once giving the program its results.
    pub fn check(&self, args: &[&str]) -> Vec<KernelReport> {
        let compared = self.run(args, &[("HOTLOOP_REQUIRE_DEVICE", "1"), ("HOTLOOP_FPGA_CHECK", "exact")]);
        assert_eq!(compared.len(), self.kernels, "{compared:#?}");
        compared
            .iter()
            .for_each(|kernel| assert!(kernel.is_verified() && kernel.compared == kernel.entries, "{kernel:#?}"));
        self.run(args, &[("HOTLOOP_REQUIRE_DEVICE", "1")])
    }
}

fn backend(offloads: &mut Vec<Offload>, hardware: Hardware) -> Backend {
    let settings = Settings::new(FpMode::Exact, Device::named("xc7z020").unwrap().fabric());
    if let Hardware::VerilatorAtOnce { unroll } = hardware {
        let mut designs = Vec::new();
        offloads.retain(|it| {
            let built = hotloop_rtl::build(&it.kernel, &Settings { unroll, ..settings });
            built.map(|design| designs.push(design)).inspect_err(|why| println!("no Verilog: {}", why.text)).is_ok()
        });
        let mut backend = fpga::simulation::backend(&designs);
        backend.rules += include_str!("at_once.mk");
        return backend;
    }
    if hardware == Hardware::Verilator {
        let designs = offloads.iter().map(|it| hotloop_rtl::build(&it.kernel, &settings).unwrap());
        return fpga::simulation::backend(&designs.collect::<Vec<_>>());
    }
    let launches = offloads.iter().map(|it| format!("LAUNCH({})\n", it.kernel.name));
    let text = include_str!("twins.cpp").to_owned() + &launches.collect::<String>();
    let rules = "BACKEND_OBJECTS = twins.o\ntwins.o: twins.cpp\n\t$(CXX) -Ifpga -c twins.cpp".into();
    Backend { files: vec![("twins.cpp".into(), text)], rules, ..Backend::default() }
}

/// Holds each mark against what `offload` gives, and hands on those that go to the device.
pub fn with_marked<T: Send>(
    name: &str,
    text: &str,
    flags: &[&str],
    then: impl FnOnce(&Program, Vec<Offload>) -> T + Send,
) -> T {
    hotloop_source::with_deep_stack(|| {
        let flags: Vec<String> = flags.iter().map(|&it| it.into()).collect();
        let program = hotloop_ir::lower(&hotloop_source::Model::parse_text(name, text, &flags).unwrap());
        let (analyzer, mut offloads, mut faults) = (Analyzer::new(&program, FpMode::Exact), Vec::new(), Vec::new());
        let functions = (0..program.functions.len() as u32).map(|at| Subject::Function(FunctionId(at)));
        let subjects: Vec<_> = functions.chain(program.loop_ids().map(Subject::Loop)).collect();
        let line_of = |subject: &&Subject| line(&program, subject.span(&program));
        for (number, text) in (1..).zip(text.lines()) {
            let marks = ["fpga", "cpu"].into_iter().find_map(|it| Some((it, text.split_once(&format!("// {it}:"))?.1)));
            let Some((place, phrases)) = marks.or(text.contains("// random").then_some(("any", ""))) else { continue };
            let subject = *subjects.iter().find(|it| line_of(it) == number).unwrap_or_else(|| panic!("line {number}"));
            let seen = text.split_once("/* overlapping ").and_then(|it| it.1.split_once(" */")?.0.split_once(' '));
            let overlapping = seen.map(|(a, b)| (a.into(), b.into())).into_iter().collect();
            let mut offload =
                fpga::offload(&analyzer, subject, &Options { fp: FpMode::Exact, overlapping, ..Options::default() });
            if let Some((offload, tiling)) = offload.as_mut().ok().zip(tiling(text)) {
                let refusal = offload.tile(&tiling).err();
                offload.steps.extend(refusal);
            }
            let found = match &offload {
                Ok(offload) => ("fpga", describe(offload)),
                Err(all) => {
                    let each = all
                        .iter()
                        .map(|it| format!("{} {:+}: {}; ", it.kind.name(), line(&program, it.span) - number, it.text));
                    ("cpu", each.collect())
                }
            };
            let holds =
                |phrase: &str| phrase.strip_prefix('!').map_or(found.1.contains(phrase), |it| !found.1.contains(it));
            if (found.0 != place && place != "any") || !phrases.split('|').map(str::trim).all(holds) {
                faults.push(format!("{name}:{number}: {}: {}", found.0, found.1));
            }
            offloads.extend(offload.ok());
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
        then(&program, offloads)
    })
}

fn tiling(line: &str) -> Option<Tiling> {
    let words = line.split_once("/* tiles ")?.1.split_once("*/")?.0.split_whitespace();
    let techniques = Techniques::hls().iter().chain(words.clone().flat_map(str::parse)).collect();
    Some(Tiling { sizes: words.flat_map(str::parse).collect(), techniques })
}

fn line(program: &Program, span: hotloop_source::Span) -> i64 {
    program.files[span.file].position(span.start).line.into()
}

/// `in(n) out(sum) arrays(x y:256) proved independent(x y)(x)`, with arrays' most bytes, and a list for each loop.
fn describe(offload: &Offload) -> String {
    let kernel = &offload.kernel;
    let names = |vars: &mut dyn Iterator<Item = &hotloop_ir::VarId>| {
        let mut names: Vec<_> = vars.map(|&var| kernel.closed.var(var).name.as_str()).collect();
        names.sort();
        format!("({})", names.join(" "))
    };
    let mut arrays: Vec<_> = (kernel.arrays.iter())
        .map(|it| {
            kernel.closed.var(it.var).name.clone() + &it.most_bytes.map_or(String::new(), |bytes| format!(":{bytes}"))
        })
        .collect();
    arrays.sort();
    let windows = match offload.without_bounds_checks() {
        Ok(assumed) if assumed.is_empty() && offload.assumptions.is_empty() => "proved",
        Ok(_) => "assumed",
        Err(_) => "guessed",
    };
    let loops: String = kernel.loops.iter().map(|it| names(&mut it.independent.iter())).collect();
    let (inputs, outputs) = (names(&mut kernel.inputs.iter()), names(&mut kernel.outputs.iter()));
    format!(
        "in{inputs} out{outputs} arrays({}) {windows} independent{loops}; {}",
        arrays.join(" "),
        offload.steps.join("; ")
    )
}
