//! The result of a query.

use std::sync::Arc;

use hotloop_source::query::{ItemId, Pattern};
use hotloop_source::versions::Snapshot;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyAttributeError, PyIndexError, PyKeyError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList, PySlice, PyString};

use crate::errors::PatternError;
use crate::model::Model;
use crate::node::Node;

/// What the rows of one table share.
struct Columns {
    model: Py<Model>,
    snapshot: Arc<Snapshot>,
    labels: Vec<String>,
}

impl Columns {
    fn node(&self, py: Python, id: ItemId) -> Node {
        Node::new(self.model.bind(py), &self.snapshot, id)
    }

    fn position(&self, label: &str) -> Result<usize, String> {
        let found = self.labels.iter().position(|other| other == label);
        found.ok_or_else(|| {
            format!("no column is called `{label}`; the pattern's labels are {}", self.labels.join(", "))
        })
    }

    fn cells(&self, row: &[ItemId]) -> Vec<String> {
        row.iter().map(|&id| self.snapshot.outline[id].summary(self.snapshot.model.files())).collect()
    }
}

/// A row for each match, in source order. Index it by number or slice for rows, and by label for a column of nodes.
#[pyclass(frozen, module = "hotloop")]
pub struct Table {
    columns: Arc<Columns>,
    rows: Vec<Vec<ItemId>>,
}

/// One match. Its nodes are its attributes, by their labels; it can also be indexed and unpacked.
#[pyclass(frozen, module = "hotloop")]
pub struct Row {
    columns: Arc<Columns>,
    ids: Vec<ItemId>,
}

/// Negative indices count from the end.
fn at<T>(items: &[T], index: isize) -> PyResult<&T> {
    let position = if index < 0 { items.len().checked_add_signed(index) } else { Some(index as usize) };
    position
        .and_then(|position| items.get(position))
        .ok_or_else(|| PyIndexError::new_err(format!("index {index} is out of range: there are {}", items.len())))
}

impl Table {
    pub fn search(
        model: &Bound<Model>,
        snapshot: &Arc<Snapshot>,
        start: Option<ItemId>,
        pattern: &str,
        condition: Option<Bound<PyAny>>,
    ) -> PyResult<Table> {
        let py = model.py();
        let pattern = pattern.parse::<Pattern>().map_err(|error| PatternError::new_err(error.to_string()))?;
        let found =
            snapshot.outline.query(&pattern, start).map_err(|error| PatternError::new_err(error.to_string()))?;
        let columns =
            Arc::new(Columns { model: model.clone().unbind(), snapshot: snapshot.clone(), labels: found.labels });
        let Some(condition) = condition else { return Ok(Table { columns, rows: found.rows }) };

        let wanted = py.import("hotloop.source")?.call_method1("_wanted_columns", (&condition, &columns.labels))?;
        let wanted: Vec<(Bound<PyString>, usize)> = wanted.extract()?;
        let (mut rows, arguments) = (Vec::new(), PyDict::new(py));
        for row in found.rows {
            wanted.iter().try_for_each(|(label, column)| arguments.set_item(label, columns.node(py, row[*column])))?;
            let answer = condition.call((), Some(&arguments))?;
            if answer.is_callable() {
                return Err(PatternError::new_err(format!("`where` gave {answer}; call it, with `()`")));
            }
            rows.extend(answer.is_truthy()?.then_some(row));
        }
        Ok(Table { columns, rows })
    }

    fn row(&self, ids: &[ItemId]) -> Row {
        Row { columns: self.columns.clone(), ids: ids.to_vec() }
    }
}

#[pymethods]
impl Table {
    /// The names of its columns.
    #[getter]
    fn labels(&self) -> Vec<String> {
        self.columns.labels.clone()
    }

    fn __len__(&self) -> usize {
        self.rows.len()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.rows.iter().map(|ids| self.row(ids)))?.try_iter()
    }

    fn __getitem__(&self, py: Python, key: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        if let Ok(label) = key.extract::<&str>() {
            let column = self.columns.position(label).map_err(PyKeyError::new_err)?;
            self.rows.iter().map(|row| self.columns.node(py, row[column])).collect::<Vec<_>>().into_py_any(py)
        } else if let Ok(slice) = key.cast::<PySlice>() {
            let taken = slice.indices(self.rows.len() as isize)?;
            let rows = (0..taken.slicelength as isize)
                .map(|count| self.rows[(taken.start + count * taken.step) as usize].clone());
            Table { columns: self.columns.clone(), rows: rows.collect() }.into_py_any(py)
        } else {
            self.row(at(&self.rows, key.extract()?)?).into_py_any(py)
        }
    }

    fn __repr__(&self) -> String {
        hotloop_report::matches(&self.columns.labels, self.rows.iter().map(|row| self.columns.cells(row)))
    }
}

#[pymethods]
impl Row {
    fn __getattr__(&self, py: Python, label: &str) -> PyResult<Node> {
        Ok(self.columns.node(py, self.ids[self.columns.position(label).map_err(PyAttributeError::new_err)?]))
    }

    fn __getitem__(&self, py: Python, key: &Bound<PyAny>) -> PyResult<Node> {
        let id = match key.extract::<&str>() {
            Ok(label) => self.ids[self.columns.position(label).map_err(PyKeyError::new_err)?],
            Err(_) => *at(&self.ids, key.extract()?)?,
        };
        Ok(self.columns.node(py, id))
    }

    fn __len__(&self) -> usize {
        self.ids.len()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.ids.iter().map(|&id| self.columns.node(py, id)))?.try_iter()
    }

    fn __repr__(&self, py: Python) -> String {
        let cells = self
            .columns
            .labels
            .iter()
            .zip(&self.ids)
            .map(|(label, &id)| format!("{label}={}", self.columns.node(py, id).describe()));
        format!("Row({})", cells.collect::<Vec<_>>().join(", "))
    }
}
