//! Python functions as the tasks, strategies and conditions of the core's flows.

use std::cell::RefCell;
use std::sync::Arc;

use hotloop_flow::{Context, Error, Making};
use hotloop_source::query::Entity;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;

use crate::analyses::describe_heats;
use crate::background::on_caller;
use crate::errors::{HotloopError, OverBudget};
use crate::model::Model;
use crate::node::Node;

/// The objects of the run that this thread carries out.
pub struct Run {
    /// One model serves every path, so that nodes kept in the facts stay usable.
    pub model: Py<Model>,
    pub workload: Py<PyAny>,
}

thread_local! {
    pub static RUN: RefCell<Option<Arc<Run>>> = const { RefCell::new(None) };
}

/// The package's `Context`, after a function has had it.
#[derive(FromPyObject)]
struct Revision<'py> {
    model: Bound<'py, Model>,
    facts: Py<PyAny>,
    loops: Option<Vec<PyRef<'py, Node>>>,
    flags: Vec<String>,
    compiler: Option<String>,
    target: String,
    programming_model: String,
    runs_here: bool,
    compare_data: bool,
    notes: Vec<String>,
}

/// Calls `function` with the path's state as a dictionary. It returns its answer and a [`Revision`].
pub fn call<T>(function: &Arc<Py<PyAny>>, context: &mut Context) -> Result<T, Error>
where
    T: for<'py> FromPyObjectOwned<'py> + Send + 'static,
{
    let run = RUN.with_borrow(Clone::clone).ok_or(Error::Refused("a Python task runs only in a Python flow".into()))?;
    let (function, source) = (function.clone(), context.source()?);
    let (path, heats, designs) =
        (context.path.clone(), context.heats(), context.designs().cloned().collect::<Vec<_>>());
    let exchange = move |py: Python| {
        let (model, making) = (run.model.bind(py), path.making);
        model.get().move_to(source.clone())?;
        let followed = |mark| Some(Node::new(model, &source.snapshot, source.history.follow(mark, &source.snapshot)?));
        let state = PyDict::new(py);
        state.set_item("model", model)?;
        state.set_item("workload", &run.workload)?;
        state.set_item("facts", path.facts.as_ref().and_then(|facts| facts.downcast_ref::<Py<PyAny>>()))?;
        state.set_item(
            "loops",
            path.selection.as_ref().map(|marks| marks.iter().filter_map(followed).collect::<Vec<_>>()),
        )?;
        state.set_item("flags", making.flags)?;
        state.set_item("compiler", making.compiler)?;
        state.set_item("target", making.target)?;
        state.set_item("programming_model", making.model)?;
        state.set_item("runs_here", making.runs_here)?;
        state.set_item("compare_data", making.compares_data)?;
        state.set_item("path", path.route)?;
        state.set_item("over_budget", path.over_budget)?;
        state.set_item("designs", pythonize(py, &designs)?)?;
        state.set_item("profile", heats.map(|heats| describe_heats(model, &source, heats)))?;

        let (answer, revision): (Bound<PyAny>, Revision) = match function.bind(py).call1((state,)) {
            Err(error) if error.is_instance_of::<OverBudget>(py) => return Ok(Err(error.value(py).to_string())),
            returned => returned?.extract()?,
        };
        let revised = revision.model.get().source();
        let mut loops = revision.loops.iter().flatten();
        let is_related = |model: &Model| Arc::ptr_eq(&model.source().history, &source.history);
        if !is_related(revision.model.get()) || !loops.clone().all(|node| is_related(node.model.get())) {
            return Err(HotloopError::new_err(
                "a task may only go on with the flow's own model, or with a clone of it",
            ));
        }
        if let Some(node) = loops.find(|node| !node.snapshot.outline[node.id].entity.is(Entity::Loop)) {
            return Err(HotloopError::new_err(format!("{} is not a loop", node.describe())));
        }
        let selection = revision.loops.map(|loops| loops.iter().map(|node| node.snapshot.mark(node.id)).collect());
        let Revision {
            flags, compiler, target, programming_model: model, runs_here, compare_data: compares_data, ..
        } = revision;
        let making = Making { flags, compiler, target, model, runs_here, compares_data };
        Ok(Ok((answer.extract::<T>().map_err(Into::into)?, revised, making, selection, revision.facts, revision.notes)))
    };
    let exchanged = on_caller(exchange).map_err(|error| Error::Task(Box::new(error)))?;
    let (answer, source, making, selection, facts, mut notes) = exchanged.map_err(Error::OverBudget)?;
    context.revise(source, making);
    context.path.selection = selection;
    context.path.facts = Some(Arc::new(facts));
    context.notes.append(&mut notes);
    Ok(answer)
}
