//! The core's flows: built, changed and run.

use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use hotloop_flow::engine::{Flow, Strategy};
use hotloop_flow::{Context, Options, Outcome};
use hotloop_report::Progress;
use hotloop_targets::gpu::{self, Device};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pythonize::depythonize;

use crate::background::{Load, background};
use crate::errors::{HotloopError, Raised};
use crate::fpga::Goals;
use crate::model::Model;
use crate::setup::first_workload;
use crate::tasks::{RUN, Run, call};
use crate::workbench::{Workload, duration};

#[pyclass(frozen, module = "hotloop._native")]
pub struct Steps(Flow<Context>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    output: PathBuf,
    budget: f64,
    compiler: Option<String>,
    tolerance: Option<f64>,
    functions: Vec<String>,
    target: String,
    devices: Vec<String>,
    models: Vec<String>,
    policy: Policy,
    goals: Py<Goals>,
    progress: bool,
    execution: crate::execution::Execution,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Policy {
    strategy: String,
    intensity_threshold: f64,
    objective: String,
    prices: Option<PathBuf>,
    cost_limit: Option<String>,
    sizes: Vec<Vec<OsString>>,
    choose_only: bool,
}

impl Policy {
    fn checked(self) -> Result<hotloop_flow::Policy, String> {
        if !(0.0..f64::INFINITY).contains(&self.intensity_threshold) {
            return Err("the intensity threshold is a number of 0 or more".into());
        }
        Ok(hotloop_flow::Policy {
            method: self.strategy.parse()?,
            intensity_threshold: self.intensity_threshold,
            objective: self.objective.parse()?,
            prices: self.prices,
            limit: self.cost_limit.map(|limit| limit.parse()).transpose()?,
            sizes: self.sizes,
            only_chooses: self.choose_only,
        })
    }
}

fn strategy(function: Option<Py<PyAny>>) -> Option<Strategy<Context>> {
    let function = Arc::new(function?);
    Some(Arc::new(move |context| call(&function, context)))
}

#[pymethods]
impl Steps {
    #[new]
    fn new(parts: Vec<PyRef<Steps>>) -> Steps {
        Steps(parts.iter().fold(Flow::default(), |flow, part| flow.then(&part.0)))
    }

    #[staticmethod]
    fn builtin() -> Steps {
        Steps(hotloop_flow::builtin_flow())
    }

    #[staticmethod]
    fn synth(py: Python, model: &Model, function: String) -> PyResult<Steps> {
        let source = model.committed()?;
        background(py, Load::Computes, move || Ok(Steps(hotloop_flow::fpga::synth_flow(&function, &source)?)))
    }

    #[staticmethod]
    fn task(name: &str, function: Py<PyAny>) -> Steps {
        let function = Arc::new(function);
        Steps(Flow::default().task(name, move |context| call::<Py<PyAny>>(&function, context).map(drop)))
    }

    #[staticmethod]
    fn branch(name: &str, paths: Vec<(String, PyRef<Steps>)>, choose: Option<Py<PyAny>>) -> Steps {
        let paths = paths.into_iter().map(|(path, steps)| (path, steps.0.clone()));
        Steps(Flow::default().branch(name, paths.collect(), strategy(choose)))
    }

    fn repeat(&self, again: Py<PyAny>) -> Steps {
        let again = Arc::new(again);
        Steps(Flow::default().repeat(self.0.clone(), move |context| call(&again, context)))
    }

    /// A copy with `before` and `after` around each step called `name`, or in its place.
    fn splice(&self, name: &str, before: &Steps, keep: bool, after: &Steps) -> Result<Steps, Raised> {
        let around = |step| Ok(before.0.clone().then(&if keep { step } else { Flow::default() }).then(&after.0));
        Ok(Steps(self.0.changed(name, &around)?))
    }

    fn step(&self, name: &str) -> Result<Steps, Raised> {
        Ok(Steps(self.0.step(name)?))
    }

    fn with_path(&self, branch: &str, path: &str, steps: &Steps) -> Result<Steps, Raised> {
        Ok(Steps(self.0.with_path(branch, path, &steps.0)?))
    }

    fn with_strategy(&self, branch: &str, choose: Option<Py<PyAny>>) -> Result<Steps, Raised> {
        Ok(Steps(self.0.with_strategy(branch, strategy(choose))?))
    }

    fn names(&self) -> Vec<&str> {
        self.0.names()
    }

    fn outline(&self) -> String {
        self.0.to_string()
    }

    fn run(&self, model: &Model, workload: Bound<PyAny>, settings: Settings) -> PyResult<()> {
        let (py, source, flow) = (workload.py(), model.committed()?, self.0.clone());
        let given: Workload = workload.extract()?;
        let Settings {
            output,
            budget,
            compiler,
            tolerance,
            functions,
            target,
            devices,
            models,
            policy,
            goals,
            progress,
            execution,
        } = settings;
        if let Some(name) = models.iter().find(|name| !Options::MODELS.contains(&name.as_str())) {
            return Err(PyValueError::new_err(format!("unknown model `{name}`; give {}", Options::MODELS.join(", "))));
        }
        let policy = policy.checked().map_err(PyValueError::new_err)?;
        let target = target.parse().map_err(PyValueError::new_err)?;
        let (budget, fpga) = (duration(budget)?, goals.get().0);
        let (program, workload) = match &model.workbench.setup {
            Some(setup) => {
                let program = setup.options(given)?;
                let first = first_workload(py, &program)?;
                (program, first)
            }
            None => (given.options(), workload),
        };
        let options = Options {
            compiler: compiler.or(program.compiler.clone()),
            functions,
            target,
            devices,
            models,
            policy,
            fpga,
            tolerance: tolerance.or(program.tolerance),
            budget,
            output,
            execution: execution.settle(py)?,
            ..program
        };
        let run = Run {
            model: Py::new(py, Model::at(source.clone(), model.workbench.clone(), false))?,
            workload: workload.unbind(),
        };
        background(py, Load::Directs, move || {
            RUN.set(Some(Arc::new(run)));
            let progress = progress.then(|| Progress::new(false));
            let outcome = hotloop_flow::run(
                &flow,
                source,
                &options,
                Rc::new(move |event| _ = progress.as_ref().map(|it| it.show(event))),
            )?;
            Ok(hotloop_report::write_html(&outcome, &options.output)?)
        })
    }
}

/// `hotloop report`
#[pyfunction]
pub fn read_back(folder: PathBuf, copies: Vec<PathBuf>) -> Result<(), Raised> {
    Ok(hotloop_report::write_html(&hotloop_flow::read_back(&folder, &copies)?, &folder)?)
}

/// The design, the files that changed, the flags to add, and what `hotloop apply` prints.
type Applied = (String, Vec<PathBuf>, Vec<String>, String);

#[pyfunction]
pub fn apply(folder: PathBuf, design: Option<String>, undo: bool) -> Result<Applied, Raised> {
    let direction = if undo { hotloop_flow::Direction::Undo } else { hotloop_flow::Direction::Apply };
    let applied = hotloop_flow::apply(&folder, design.as_deref(), direction)?;
    let text = hotloop_report::applied(&applied, direction);
    Ok((applied.design, applied.files, applied.flags, text))
}

/// The name, title and models of each described GPU.
#[pyfunction]
pub fn devices() -> PyResult<Vec<(String, String, Vec<&'static str>)>> {
    let all = Device::all().map_err(|error| HotloopError::new_err(error.to_string()))?.into_iter();
    Ok(all.map(|it| (it.name, it.title, it.models.into_iter().map(gpu::Model::name).collect())).collect())
}

/// What `hotloop optimize` prints for a result.
#[pyfunction]
pub fn summary(result: &Bound<PyAny>, folder: PathBuf) -> PyResult<String> {
    Ok(hotloop_report::summary(&depythonize::<Outcome>(result)?, &folder))
}
