//! Where a model and its clones are built and run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hotloop_flow::{Options, Source};
use hotloop_runner::{Bench, Builder, Compiler, Error, Recipe, Sandbox, Tree};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tempfile::TempDir;

use crate::errors::Raised;
use crate::setup::Setup;

/// Keeps sums and multiples of times from overflowing.
const LONGEST_SECONDS: f64 = 3e7;

pub struct Workbench {
    /// Python removes it at exit, when objects that are still alive are not dropped.
    scratch: PathBuf,
    builder: OnceLock<Result<(Builder, TempDir), Error>>,
    pub setup: Option<Setup>,
}

pub fn duration(seconds: f64) -> PyResult<Duration> {
    let refusal = |_| PyValueError::new_err(format!("{seconds} is not a time in seconds"));
    Duration::try_from_secs_f64(if seconds > LONGEST_SECONDS { LONGEST_SECONDS } else { seconds }).map_err(refusal)
}

/// The package's `Workload`.
#[derive(Clone, FromPyObject)]
pub struct Workload {
    pub args: Vec<OsString>,
    env: BTreeMap<OsString, OsString>,
    pub stdin: Option<PathBuf>,
    pub inputs: Vec<PathBuf>,
    #[pyo3(from_py_with = time_limit)]
    pub time_limit: Duration,
}

fn time_limit(seconds: &Bound<PyAny>) -> PyResult<Duration> {
    duration(seconds.extract()?)
}

impl Workload {
    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        self.env.clone().into_iter().collect()
    }

    /// The default options, with this way to run the program.
    pub fn options(self) -> Options {
        let (environment, Workload { args, stdin, inputs, time_limit, .. }) = (self.environment(), self);
        Options { args, inputs, stdin, environment, time_limit, ..Options::default() }
    }
}

/// A compiler's name, and flags after the model's.
#[derive(Clone, FromPyObject)]
pub struct Toolchain(pub Option<String>, pub Vec<String>);

/// One version, ready to build.
pub struct Build {
    pub source: Arc<Source>,
    pub workbench: Arc<Workbench>,
    pub compiler: Compiler,
    pub tree: Tree,
}

/// A workload among copies of the files that it may read.
pub struct Stage {
    pub sandbox: Sandbox,
    pub limit: Duration,
    _folder: TempDir,
}

impl Workbench {
    pub fn new(py: Python, setup: Option<Setup>) -> PyResult<Arc<Workbench>> {
        let scratch = py.import("hotloop._scratch")?.call_method0("folder")?.extract()?;
        Ok(Arc::new(Workbench { scratch, builder: OnceLock::new(), setup }))
    }

    fn folder(&self) -> Result<TempDir, Error> {
        tempfile::tempdir_in(&self.scratch).map_err(Error::io("create a folder in", &self.scratch))
    }

    pub fn builder(&self) -> Result<&Builder, Error> {
        let made =
            self.builder.get_or_init(|| self.folder().and_then(|folder| Ok((Builder::new(folder.path())?, folder))));
        made.as_ref().map(|(builder, _)| builder).map_err(Error::clone)
    }

    pub fn stage(&self, workload: &Workload) -> Result<Stage, Error> {
        let (folder, environment) = (self.folder()?, workload.environment());
        let Workload { args, stdin, inputs, time_limit, .. } = workload.clone();
        let workload = hotloop_runner::Workload { args, stdin, inputs, environment, ..Default::default() };
        Ok(Stage { sandbox: Sandbox::new(folder.path(), &workload)?, limit: time_limit, _folder: folder })
    }
}

impl Build {
    pub fn new(
        source: Arc<Source>,
        workbench: Arc<Workbench>,
        Toolchain(compiler, flags): &Toolchain,
    ) -> Result<Build, Raised> {
        let compiler = match compiler.as_ref().or(workbench.setup.as_ref().and_then(Setup::compiler)) {
            Some(name) => Compiler::choose(name)?,
            None => Compiler::find_all()?.swap_remove(0),
        };
        Ok(Build { tree: source.tree(flags)?, source, workbench, compiler })
    }

    pub fn recipe(&self) -> Recipe<'_> {
        Recipe::new(&self.compiler, &self.tree)
    }

    pub fn bench<'b>(&'b self, stage: &'b Stage) -> Result<Bench<'b>, Error> {
        let (model, program, builder) = (self.source.model(), self.source.program(), self.workbench.builder()?);
        Ok(Bench { model, program, recipe: self.recipe(), builder, sandbox: &stage.sandbox, limit: stage.limit })
    }
}
