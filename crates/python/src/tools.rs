//! Compilers, executables, checks and the machine.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use hotloop_flow::judge::{Judge, Terms};
use hotloop_runner::{Compiler, Ending, Executable, Machine, Samples};
use hotloop_source::query::{Entity, ItemId};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pythonize::pythonize;
use serde_json::json;

use crate::background::{Load, background};
use crate::errors::HotloopError;
use crate::model::Model;
use crate::node::{Node, decode};
use crate::workbench::{Build, Stage, Toolchain, Workload};

/// The name, family and version of the compiler that is called so, or of each that is installed.
#[pyfunction]
pub fn compilers(py: Python, name: Option<String>) -> PyResult<Vec<(String, String, u32)>> {
    let found = background(py, Load::Runs, || {
        Ok(name.map_or_else(Compiler::find_all, |name| Ok(vec![Compiler::choose(&name)?]))?)
    })?;
    Ok(found.into_iter().map(|it| (it.name, format!("{:?}", it.family).to_lowercase(), it.version)).collect())
}

/// Cores, threads, the bits of a vector, and the bytes of the first two caches.
#[pyfunction]
pub fn machine(py: Python) -> PyResult<(usize, usize, u32, u32, u32)> {
    let bytes = background(py, Load::Runs, || Ok(Compiler::find_all()?[0].vector_bytes(&["-march=native".into()])?))?;
    let Machine { cores, threads, caches } = Machine::detect();
    Ok((cores, threads, 8 * bytes, caches[0], caches[1]))
}

#[pyfunction]
pub fn is_faster(own: Vec<f64>, other: Vec<f64>) -> bool {
    Samples(own).is_faster_than(&Samples(other))
}

#[pyclass(frozen, module = "hotloop._native")]
pub struct Binary {
    model: Py<Model>,
    built: Arc<(Build, Executable)>,
}

type Ran<'py> = (i32, Bound<'py, PyAny>, Bound<'py, PyAny>, BTreeMap<String, Option<Bound<'py, PyBytes>>>, f64);

#[pymethods]
impl Binary {
    #[new]
    fn new(py: Python, model: Py<Model>, toolchain: Toolchain, pin_clock: bool) -> PyResult<Binary> {
        let (source, workbench) = (model.get().committed()?, model.get().workbench.clone());
        let built = background(py, Load::Runs, move || {
            let build = Build::new(source, workbench, &toolchain)?;
            let executable =
                build.workbench.builder()?.build(&if pin_clock { build.recipe().pinned() } else { build.recipe() })?;
            Ok((build, executable))
        })?;
        Ok(Binary { model, built: Arc::new(built) })
    }

    /// Its path, compiler and flags, and what the compiler printed.
    fn describe(&self) -> (PathBuf, &str, Vec<String>, &str) {
        let (build, executable) = &*self.built;
        (executable.path.clone(), &build.compiler.name, build.tree.flags.clone(), &executable.log)
    }

    /// The innermost loop around each line that the compiler's remarks name.
    fn vectorized(&self, py: Python) -> Vec<Node> {
        let (build, executable) = &*self.built;
        let (snapshot, files) = (&build.source.snapshot, build.source.model().files());
        let loops: Vec<ItemId> =
            snapshot.outline.ids().filter(|&id| snapshot.outline[id].entity.is(Entity::Loop)).collect();
        let around = |(path, line): &(PathBuf, u32)| {
            loops.iter().copied().rfind(|&id| {
                let item = &snapshot.outline[id];
                build.tree.path(item.span.file) == path
                    && (files.position(item.span).line..=item.end_line(files)).contains(line)
            })
        };
        let found: std::collections::BTreeSet<ItemId> = executable.vectorised.iter().filter_map(around).collect();
        found.into_iter().map(|id| Node::new(self.model.bind(py), snapshot, id)).collect()
    }

    /// The exit status or the negated signal, both streams, the files written and the seconds.
    fn run<'py>(&self, py: Python<'py>, workload: Workload, check: bool) -> PyResult<Ran<'py>> {
        let built = self.built.clone();
        let outcome = background(py, Load::Runs, move || {
            let stage = built.0.workbench.stage(&workload)?;
            let outcome = stage.sandbox.run(&built.1, &[], stage.limit)?;
            Ok(if check { outcome.succeeded()? } else { outcome })
        })?;
        let status = match outcome.ending {
            Ending::Exited(status) => status,
            Ending::Signalled(signal) => -signal,
        };
        let files = outcome
            .files
            .iter()
            .map(|(path, text)| (path.display().to_string(), text.as_ref().map(|it| PyBytes::new(py, it))));
        Ok((
            status,
            decode(py, &outcome.stdout)?,
            decode(py, &outcome.stderr)?,
            files.collect(),
            outcome.elapsed.as_secs_f64(),
        ))
    }

    fn time(&self, py: Python, workload: Workload, repeats: usize) -> PyResult<Vec<f64>> {
        let built = self.built.clone();
        background(py, Load::Times, move || {
            let stage = built.0.workbench.stage(&workload)?;
            (0..repeats)
                .map(|_| Ok(stage.sandbox.run(&built.1, &[], stage.limit)?.succeeded()?.elapsed.as_secs_f64()))
                .collect()
        })
    }
}

/// The original, and what it does on one workload.
#[pyclass(frozen, module = "hotloop._native")]
pub struct Referee(Arc<(Build, Stage, Judge)>);

#[pymethods]
impl Referee {
    #[new]
    fn new(py: Python, model: &Model, workload: Workload, tolerance: Option<f64>) -> PyResult<Referee> {
        let (source, workbench) = (model.source(), model.workbench.clone());
        background(py, Load::Runs, move || {
            let (mut stage, terms) = (workbench.stage(&workload)?, Terms { fp: source.fp, tolerance });
            let original = Build::new(source.checkout(0)?, workbench, &Toolchain(None, Vec::new()))?;
            let judge = Judge::new(&original.bench(&stage)?, terms)?;
            stage.limit = stage.limit.min(judge.time_limit());
            Ok(Referee(Arc::new((original, stage, judge))))
        })
    }

    fn check<'py>(
        &self,
        py: Python<'py>,
        model: &Model,
        toolchain: Toolchain,
        compare_data: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (known, source) = (self.0.clone(), model.committed()?);
        if !Arc::ptr_eq(&source.history, &known.0.source.history) {
            return Err(HotloopError::new_err("this model is no version of the reference's program"));
        }
        let found = background(py, Load::Runs, move || {
            let (original, stage, judge) = &*known;
            let edited = Build::new(source, original.workbench.clone(), &toolchain)?;
            Ok(judge.check(&original.bench(stage)?, &edited.bench(stage)?, compare_data)?)
        })?;
        let fields = json!({
            "difference": found.difference, "max_error": found.max_error, "compared": found.compared,
            "notes": found.notes, "changes_ran": found.changes_ran,
        });
        Ok(pythonize(py, &fields)?)
    }
}
