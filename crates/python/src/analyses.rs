//! What is proved of a loop, and what runs show of it.

use std::collections::BTreeMap;

use hotloop_flow::{Heat, Source};
use hotloop_ir::LoopId;
use hotloop_runner::Bench;
use hotloop_source::Span;
use hotloop_source::query::ItemId;
use hotloop_transform::rewrite;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pythonize::pythonize;
use serde_json::json;

use crate::background::{Load, background};
use crate::errors::{HotloopError, Raised};
use crate::model::Model;
use crate::node::Node;

use crate::workbench::{Build, Toolchain, Workload};

fn target(node: &Node) -> PyResult<hotloop_source::NodeId> {
    node.item()?.node.ok_or_else(|| HotloopError::new_err(format!("{} is not a loop or a function", node.describe())))
}

fn site(source: &Source, item: ItemId, described: &str) -> Result<LoopId, Raised> {
    source.loop_id(item).ok_or_else(|| Raised(HotloopError::new_err(format!("{described} is not a loop"))))
}

#[pyfunction]
pub fn analyze<'py>(py: Python<'py>, node: &Node) -> PyResult<Bound<'py, PyAny>> {
    let (source, item, described) = (node.source()?, node.id, node.describe());
    let fields = background(py, Load::Computes, move || {
        let id = site(&source, item, &described)?;
        let placed = |remark: &hotloop_analysis::Remark| {
            format!("{}: {}", source.model().files().describe(remark.span), remark.text)
        };
        Ok(source.with_subject( |subject| {
            let facts = subject.analyzer.analyze(id);
            let [blame, assumptions] =
                [&facts.blame, &facts.assumptions].map(|all| all.iter().map(placed).collect::<Vec<_>>());
            json!({"verdict": facts.verdict, "reason": facts.reason, "advice": facts.advice, "blame": blame, "assumptions": assumptions})
        }))
    })?;
    Ok(pythonize(py, &fields)?)
}

#[pyfunction]
pub fn dependences<'py>(py: Python<'py>, node: &Node) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let (source, item, described, id) = (node.source()?, node.id, node.describe(), target(node)?);
    let found = background(py, Load::Computes, move || {
        site(&source, item, &described).map(|_| source.with_subject(|subject| rewrite::dependences(subject, id)))
    })?;
    let at = |span: Span| Node::around(node.model.bind(py), &node.snapshot, span);
    let describe = |it: &rewrite::Dependence| {
        let directions: Vec<_> = it.levels.iter().map(|level| level.direction.symbol()).collect();
        let distances: Vec<_> = it.levels.iter().map(|level| level.distance).collect();
        let fields = json!({
            "kind": it.kind.name(), "variable": it.variable, "directions": directions, "distances": distances,
            "is_certain": it.is_certain, "is_reduction": it.is_reduction, "text": it.text,
        });
        let fields = pythonize(py, &fields)?;
        for (name, span) in [("source", it.source), ("sink", it.sink), ("carrier", it.carrier)] {
            fields.set_item(name, at(span))?;
        }
        Ok(fields)
    };
    found.iter().map(describe).collect()
}

fn on_bench<T: Send + 'static>(
    py: Python,
    model: &Model,
    (workload, toolchain, load): (Workload, Toolchain, Load),
    work: impl FnOnce(&Bench) -> Result<T, Raised> + Send + 'static,
) -> PyResult<T> {
    let (source, workbench) = (model.committed()?, model.workbench.clone());
    background(py, load, move || {
        let stage = workbench.stage(&workload)?;
        work(&Build::new(source, workbench, &toolchain)?.bench(&stage)?)
    })
}

/// A loop, its share and seconds, its entries and its mean trip count.
pub type HotLoop = (Node, f64, f64, Option<u64>, Option<f64>);

pub fn describe_heats(model: &Bound<Model>, source: &Source, heats: BTreeMap<LoopId, Heat>) -> Vec<HotLoop> {
    let describe = |(id, heat): (LoopId, Heat)| {
        Some((
            Node::new(model, &source.snapshot, source.loop_item(id)?),
            heat.share,
            heat.seconds,
            heat.entries,
            heat.trip_count,
        ))
    };
    heats.into_iter().filter_map(describe).collect()
}

#[pyfunction]
pub fn hot_loops(model: &Bound<Model>, workload: Workload, toolchain: Toolchain) -> PyResult<Vec<HotLoop>> {
    let source = model.get().source();
    let profile = on_bench(model.py(), model.get(), (workload, toolchain, Load::Times), |bench| {
        let Bench { program, recipe, builder, sandbox, limit, .. } = bench;
        Ok(hotloop_runner::profile(program, recipe.tree, recipe.compiler, builder, sandbox, *limit)?)
    })?;
    let seconds = profile.elapsed.as_secs_f64();
    Ok(describe_heats(model, &source, Heat::of_profile(profile, seconds)))
}

/// The measurement that is called `what`, as a dictionary.
#[pyfunction]
pub fn observe<'py>(
    py: Python<'py>,
    what: String,
    node: &Node,
    workload: Workload,
    toolchain: Toolchain,
) -> PyResult<Bound<'py, PyAny>> {
    let (id, load) = (target(node)?, if what == "kernel_time" { Load::Times } else { Load::Runs });
    let fields = on_bench(py, node.model.get(), (workload, toolchain, load), move |bench| {
        Ok(match what.as_str() {
            "kernel_time" => json!(hotloop_observe::kernel_time(bench, id)?),
            "aliasing" => json!(hotloop_observe::aliasing(bench, id)?),
            "data_movement" => json!(hotloop_observe::data_movement(bench, id)?),
            "intensity" => json!(hotloop_observe::intensity(bench, id)?),
            "value_ranges" => json!(hotloop_observe::value_ranges(bench, id)?),
            _ => return Err(PyValueError::new_err(format!("there is no measurement `{what}`")).into()),
        })
    })?;
    Ok(pythonize(py, &fields)?)
}

#[pyfunction]
pub fn trip_counts<'py>(
    model: &Bound<'py, Model>,
    nodes: Vec<PyRef<Node>>,
    workload: Workload,
    toolchain: Toolchain,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let (py, source) = (model.py(), model.get().source());
    let ids = nodes.iter().map(|node| target(node)).collect::<PyResult<Vec<_>>>()?;
    let counts = on_bench(py, model.get(), (workload, toolchain, Load::Runs), move |bench| {
        Ok(hotloop_observe::trip_counts(bench, &ids)?)
    })?;
    let describe = |count: &hotloop_observe::TripCount| {
        let (fields, item) = (pythonize(py, count)?, source.snapshot.outline.item_of(source.model(), count.node));
        fields.set_item("loop", item.map(|id| Node::new(model, &source.snapshot, id)))?;
        Ok(fields)
    };
    counts.iter().map(describe).collect()
}

#[pyfunction]
pub fn static_intensity<'py>(py: Python<'py>, node: &Node, assumed_trips: u64) -> PyResult<Bound<'py, PyAny>> {
    let (source, id) = (node.source()?, target(node)?);
    let estimate = move || Ok(hotloop_observe::static_intensity(source.model(), source.program(), id, assumed_trips)?);
    Ok(pythonize(py, &background(py, Load::Computes, estimate)?)?)
}
