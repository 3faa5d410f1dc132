//! A program that is known by its build or by `hotloop.toml`, with the runs that those give it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use hotloop_flow::{Error, Listener, Options, Source, is_for_linking};
use hotloop_project::Origin;
use hotloop_project::config::{self, Config, Usage};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::Raised;
use crate::workbench::Workload;

/// The arguments of `hotloop.model` that describe it.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    build_dir: Option<PathBuf>,
    build: Option<String>,
    run: Option<String>,
    program: Option<PathBuf>,
    config: Option<PathBuf>,
    flags: Vec<String>,
    fp: String,
}

pub struct Setup {
    config: Config,
    options: Options,
}

impl Request {
    /// What the file says, under what the arguments do.
    fn config(&self) -> Result<Config, Raised> {
        let file = self.config.as_deref().or(Some(Path::new(config::NAME)).filter(|usual| usual.exists()));
        let mut config = file.map(Config::read).transpose().map_err(Error::from)?.unwrap_or_default();
        let origin = self.build.clone().map(Origin::Command).or(self.build_dir.clone().map(Origin::Database));
        config.origin = origin.or(config.origin);
        config.program = self.program.clone().or(config.program);
        if let Some(line) = &self.run {
            let run = Some(line.parse().map_err(|why| PyValueError::new_err(format!("run: {why}")))?);
            config.common = Usage { run, ..Usage::default() }.over(&config.common);
            config.workloads.clear();
        }
        if config.sources.is_empty() && config.origin.is_none() {
            let advice = "give at least one source file, or `build_dir` or `build`, here or in hotloop.toml";
            return Err(PyValueError::new_err(advice).into());
        }
        Ok(config)
    }

    pub fn read(self) -> Result<(Arc<Source>, Setup), Raised> {
        let (config, silent): (_, Listener) = (self.config()?, Rc::new(drop));
        let usual = config.cflags.clone().or(config.origin.is_none().then(|| Options::default().flags));
        let (link_flags, flags) = usual.into_iter().flatten().chain(self.flags).partition(|it| is_for_linking(it));
        let options =
            Options { flags, link_flags, fp: self.fp.parse().map_err(PyValueError::new_err)?, ..Options::default() };
        let options = options.with_program(&config, &config.usages(Usage::default(), &[]), &silent)?;
        Ok((hotloop_flow::read(&options, &silent)?, Setup { config, options }))
    }
}

impl Setup {
    /// The build's own.
    pub fn compiler(&self) -> Option<&String> {
        self.options.compiler.as_ref()
    }

    /// `given` acts as the command's arguments do on the file.
    pub fn options(&self, given: Workload) -> Result<Options, Raised> {
        let (environment, Workload { args, stdin, inputs, time_limit, .. }) = (given.environment(), given);
        let usages = self.config.usages(Usage { stdin, inputs, environment, ..Usage::default() }, &args);
        Ok(Options { time_limit, ..self.options.clone() }.with_usages(usages)?)
    }
}

/// The package's `Workload` for the run that is tuned on.
pub fn first_workload<'py>(py: Python<'py>, options: &Options) -> PyResult<Bound<'py, PyAny>> {
    let (fields, folder) = (PyDict::new(py), &options.run_folder);
    fields.set_item("env", BTreeMap::from_iter(options.environment.clone()))?;
    fields.set_item("stdin", options.stdin.as_ref().map(|path| folder.join(path)))?;
    fields.set_item("inputs", Vec::from_iter(options.inputs.iter().map(|path| folder.join(path))))?;
    fields.set_item("time_limit", options.time_limit.as_secs_f64())?;
    py.import("hotloop")?.call_method("Workload", (&options.args,), Some(&fields))
}
