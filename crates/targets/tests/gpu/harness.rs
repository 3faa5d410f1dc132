//! Builds a program whose marked loops are offloaded, and runs it beside the original.
//!
//! A loop's line ends in `// gpu: PHRASE` if it must be offloaded with that among its steps, or in `// cpu: REASON` if
//! it must be refused so. `|` separates several phrases, and `!` marks one that must not be there. One marked
//! `// random` is offloaded if it can be.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use bstr::ByteSlice;
use hotloop_analysis::{Analyzer, FpMode};
use hotloop_source::Span;
use hotloop_targets::gpu::{self, Launch, Model, Settings, runtime};
use tempfile::TempDir;

use crate::platform::{self, MODEL};

pub struct Design {
    folder: TempDir,
    name: String,
    fp: FpMode,
    is_exact: bool,
    pub launches: Vec<Launch>,
}

/// The lines of the run-time report, split at tabs.
pub struct Report(pub Vec<Vec<String>>);

impl Report {
    pub fn lines(&self, kind: &str) -> Vec<&[String]> {
        self.0.iter().filter(|line| line[0] == kind).map(|line| &line[1..]).collect()
    }
}

pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; run scripts/setup.sh --dev"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, output.stderr.as_bstr());
    output
}

/// `runtime.o`, which is the same for all designs.
static RUNTIME: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let (folder, interface) = (TempDir::new().unwrap(), ("hotloop_gpu.h".into(), runtime::interface(&[], &[])));
    for (name, text) in runtime::files(*MODEL, &Settings::default()).into_iter().chain([interface]) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    succeed(Command::new("g++").current_dir(&folder).args(["-std=c++11", "-c", "runtime.cpp"]));
    fs::read(folder.path().join("runtime.o")).unwrap()
});

impl Design {
    /// `name` is that of the source file. The program is built with each kernel's first shape.
    pub fn new(name: &str, text: &str, settings: &Settings) -> Design {
        let design = Design::written(name, text, *MODEL, settings);
        let compile = |source: &str, output: &str, flags: &[&str]| {
            let compiler = if name.ends_with(".c") { "gcc" } else { "g++" };
            succeed(design.command(compiler).args(["-O1", "-ffp-contract=off", source, "-o", output]).args(flags));
        };
        fs::create_dir(design.path("original")).unwrap();
        fs::write(design.path("original").join(name), text).unwrap();
        compile(&format!("original/{name}"), "reference", &["-lm"]);
        compile(name, "user.o", &["-c"]);
        fs::write(design.path("runtime.o"), &*RUNTIME).unwrap();
        design.reshape(0);
        design
    }

    /// Only writes the sources.
    pub fn written(name: &str, text: &str, model: Model, settings: &Settings) -> Design {
        let folder = TempDir::new().unwrap();
        let (launches, is_exact) =
            hotloop_source::with_deep_stack(|| write(folder.path(), name, text, model, settings));
        Design { folder, name: name.into(), fp: settings.fp, is_exact, launches }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path());
        command
    }

    /// Builds it again with each kernel's shape of that index, counted round and round.
    pub fn reshape(&self, shape: usize) {
        let choices: Vec<_> = self.launches.iter().map(|launch| shape % launch.shapes.len()).collect();
        fs::write(self.path("gpu/launch.h"), gpu::launch_header(&self.launches, &choices)).unwrap();
        let inputs = ["host.cpp", "backend.cpp", "../runtime.o", "../user.o", "-o", "../program"];
        succeed(platform::compiler(&inputs, self.fp).current_dir(self.path("gpu")));
    }

    /// Runs the design, under a tool if `tool` has words, and holds its output against the original's.
    pub fn run(&self, tool: &[&str], args: &[&str], environment: &[(&str, &str)]) -> Report {
        let expected = succeed(self.command("./reference").args(args)).stdout;
        let words = [tool, &["./program"], args].concat();
        let mut command = self.command(words[0]);
        command.args(&words[1..]).env("HOTLOOP_GPU_REPORT", self.path("report")).envs(environment.iter().copied());
        _ = fs::remove_file(self.path("report"));
        let actual = succeed(&mut command).stdout;
        assert_eq!(actual.as_bstr(), expected.as_bstr(), "{} {args:?}", self.name);
        let report = fs::read_to_string(self.path("report")).unwrap_or_default();
        Report(report.lines().map(|line| line.split('\t').map(String::from).collect()).collect())
    }

    /// On the device, where no loop may fall back: once plainly, and once with each loop held against the CPU's.
    pub fn check(&self, args: &[&str]) -> Report {
        let tolerance = if self.is_exact { "exact" } else { "1e-9,1e-4" };
        let compared = self.run(&[], args, &[("HOTLOOP_REQUIRE_DEVICE", "1"), ("HOTLOOP_GPU_CHECK", tolerance)]);
        assert_eq!(compared.lines("mismatch"), Vec::<&[String]>::new(), "{} {args:?}", self.name);
        self.run(&[], args, &[("HOTLOOP_REQUIRE_DEVICE", "1")])
    }

    /// Under the sanitizer, which must find no race and no access out of bounds.
    pub fn grind(&self, args: &[&str]) -> Report {
        self.grind_with(args, &[("HOTLOOP_REQUIRE_DEVICE", "1")])
    }

    pub fn grind_with(&self, args: &[&str], environment: &[(&str, &str)]) -> Report {
        let environment = [environment, &[runtime::EXACT_BUFFERS]].concat();
        let reports = platform::sanitizers().iter().map(|tool| {
            let report = self.run(&Vec::from_iter(tool.split(' ')), args, &environment);
            let log = fs::read_to_string(self.path("log")).unwrap_or_default();
            assert!(
                platform::is_clean(&log),
                "{} {args:?}: {}",
                self.name,
                Vec::from_iter(log.lines().take(30)).join("\n")
            );
            report
        });
        reports.collect::<Vec<_>>().remove(0)
    }
}

fn write(folder: &Path, name: &str, text: &str, model: Model, settings: &Settings) -> (Vec<Launch>, bool) {
    let source = hotloop_source::Model::parse_text(name, text, &[]).unwrap();
    let program = hotloop_ir::lower(&source);
    let (analyzer, mut offloads, mut faults) = (Analyzer::new(&program, settings.fp), Vec::new(), Vec::new());
    let mut seen = std::collections::HashSet::new();
    for site in program.loop_ids() {
        let span = program[site].span;
        let number = program.files[span.file].position(span.start).line;
        let line = text.lines().nth(number as usize - 1).unwrap();
        if line.contains("// random") {
            offloads.extend(gpu::offload(&analyzer, site, settings).ok().filter(|_| seen.insert(number)));
            continue;
        }
        let marks =
            ["gpu", "cpu"].into_iter().find_map(|place| Some((place, line.split_once(&format!("// {place}:"))?.1)));
        let Some((place, phrases)) = marks.filter(|_| seen.insert(number)) else { continue };
        let offload = gpu::offload(&analyzer, site, settings);
        let found = match &offload {
            Ok(offload) => ("gpu", offload.steps.join("; ")),
            Err(refusal) => ("cpu", refusal.text.clone()),
        };
        let holds =
            |phrase: &str| phrase.strip_prefix('!').map_or(found.1.contains(phrase), |it| !found.1.contains(it));
        if found.0 != place || !phrases.split('|').map(str::trim).all(holds) {
            faults.push(format!("{name}:{number}: {}: {}", found.0, found.1));
        }
        offloads.extend(offload.ok());
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));

    if text.contains("// and their companions") {
        offloads.extend(gpu::companions(&source, &analyzer, &offloads, settings));
    }
    let sources = gpu::generate(&source, &analyzer, &offloads, model, settings).unwrap();
    let (file, original) = program.files.iter().next().unwrap();
    let whole = Span { file, start: 0, end: original.bytes().len() as u32 };
    fs::write(folder.join(name), program.files.edited_text(whole, &sources.edits).unwrap()).unwrap();
    sources.headers.iter().for_each(|header| fs::write(folder.join(&header.name), &header.text).unwrap());
    fs::create_dir(folder.join("gpu")).unwrap();
    sources.files.iter().for_each(|(name, text)| fs::write(folder.join("gpu").join(name), text).unwrap());
    (sources.launches, settings.fp == FpMode::Exact && offloads.iter().all(|offload| offload.is_exact))
}

/// `text`, with `phrases` in the place of those of each loop that is marked for the device.
pub fn remarked(text: &str, phrases: &str) -> String {
    let line =
        |line: &str| line.split_once("// gpu:").map_or(line.into(), |(code, _)| format!("{code}// gpu: {phrases}"));
    text.lines().map(|it| line(it) + "\n").collect()
}
