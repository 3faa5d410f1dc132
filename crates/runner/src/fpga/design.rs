//! A design's folder, its build, and its runs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::BString;
use hotloop_analysis::FpMode;
use hotloop_ir::Language;
use hotloop_targets::fpga::project::Project;
use hotloop_targets::fpga::{Backend, KernelReport, Model, Sources, read_report};

use crate::gpu::check_setting;
use crate::launch::Launch;
use crate::workshop::{check_names, succeeded};
use crate::{Compiler, Error, Executable, Outcome, Result, Runtime, Sandbox, Tree, Workshop};

/// Verilator's output for a full device is slow to compile.
const BUILD_LIMIT: Duration = Duration::from_secs(1200);

#[derive(Clone, Copy)]
pub struct Design<'a> {
    /// The user's.
    pub original: &'a Tree,
    /// What `sources` edits.
    pub base: &'a Tree,
    pub sources: &'a Sources,
    pub backend: &'a Backend,
    pub model: Model,
    pub compiler: &'a Compiler,
    /// After the tree's own.
    pub flags: &'a [String],
    pub fp: FpMode,
    /// For `make check`.
    pub args: &'a [String],
    /// A variable of the Makefile, and the program that it is to name here.
    pub tool: Option<(&'a str, &'a Path)>,
}

impl Design<'_> {
    /// Every file of its folder, by its path there.
    pub fn folder(&self) -> Result<Vec<(PathBuf, BString)>> {
        let mut tree = self.base.edited(&self.sources.edits)?;
        self.sources
            .headers
            .iter()
            .for_each(|header| tree.add_beside(header.beside, &header.name, header.text.clone()));
        let project = Project {
            files: &tree.project_files(self.original),
            build: &tree.project_build(self.compiler, &[])?,
            flags: self.flags,
            cpp_compiler: self.compiler.driver(Language::Cpp(2011))?,
            sources: self.sources,
            backend: self.backend,
            fp: self.fp,
            args: self.args,
        };
        let folder = [project.sources(), project.scaffolding()].concat();
        check_names(&folder, ["program", ".build", "report.tsv"], "an FPGA design")?;
        Ok(folder)
    }

    /// Its program, fit for a [`Sandbox`].
    pub fn build(&self, workshop: &Workshop) -> Result<Executable> {
        self.make(workshop, "program", |log| workshop.take(Path::new("program"), log))
    }

    /// Without linking, for sources that have no `main`.
    pub fn compile(&self, workshop: &Workshop) -> Result<()> {
        self.make(workshop, "objects", |_| Ok(()))
    }

    fn make<T>(&self, workshop: &Workshop, goal: &str, then: impl FnOnce(String) -> Result<T>) -> Result<T> {
        let pins = [Runtime::pinned_clock(), Runtime::private_files()].map(|pin| (pin.name, pin.text));
        let pins = pins.into_iter().chain([("pinned.mk", include_str!("pinned.mk").into())]);
        let mut files = self.folder()?;
        files.extend(pins.map(|(name, text)| (Path::new(".build/pins").join(name), text.into())));
        let mut laid = workshop.lay(&files)?;
        let mut command = workshop.make(self.tool.map(|(variable, path)| (variable, path.into())));
        command.args(["-f", "Makefile", "-f", ".build/pins/pinned.mk", goal]);
        let output = match laid.run(Launch::of_tool(&mut command, BUILD_LIMIT), &[&workshop.folder.join("program")]) {
            Err(Error::DoesNotBuild { .. }) => return Err(Error::ToolTooSlow("make")),
            output => output?,
        };
        then(succeeded(self.model.name(), output)?)
    }
}

/// How a design's program is run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Run {
    /// The device is left idle, and the report says only what it would be given.
    pub surveys: bool,
    /// The tolerances for `float` and `double`, with which the kernels' results are held against the CPU's.
    pub check: Option<[f64; 2]>,
    pub requires_device: bool,
    /// The cycles to simulate of each kernel, and those after which one of its runs counts as hung. Zero stands for none.
    pub budget: u64,
    pub cycle_limit: u64,
    pub limit: Duration,
}

impl Run {
    /// The report is empty if the program crashed.
    pub fn perform(&self, sandbox: &Sandbox, executable: &Executable) -> Result<(Outcome, Vec<KernelReport>)> {
        let folder =
            tempfile::tempdir_in(sandbox.mailbox()).map_err(Error::io("create a folder in", sandbox.mailbox()))?;
        let (file, check) = (folder.path().join("report.tsv"), self.check.map(check_setting).unwrap_or_default());
        let [budget, cycle_limit] = [self.budget, self.cycle_limit].map(|cycles| cycles.to_string());
        let switch = |is_on: bool| OsStr::new(if is_on { "1" } else { "" });
        let environment = [
            ("HOTLOOP_FPGA_REPORT", file.as_os_str()),
            ("HOTLOOP_FPGA_CHECK", check.as_ref()),
            ("HOTLOOP_FPGA_BUDGET", budget.as_ref()),
            ("HOTLOOP_FPGA_CYCLE_LIMIT", cycle_limit.as_ref()),
            ("HOTLOOP_FPGA_SURVEY", switch(self.surveys)),
            ("HOTLOOP_REQUIRE_DEVICE", switch(self.requires_device)),
        ];
        let outcome = sandbox.run(executable, &environment, self.limit)?;
        Ok((outcome, read_report(&String::from_utf8_lossy(&std::fs::read(&file).unwrap_or_default()))))
    }
}
