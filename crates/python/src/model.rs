//! A program's current version, its uncommitted edits, and its history.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bstr::{BString, ByteSlice};
use hotloop_flow::{Source, is_downward};
use hotloop_source::instrument::Pending;
use hotloop_source::versions::{Changes, diff};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::background::{Load, background};
use crate::errors::{EditError, Raised, StaleNodeError, VersionError};
use crate::node::{Code, Node};
use crate::setup::Request;
use crate::table::Table;
use crate::workbench::Workbench;

/// A program's sources, at one of their versions. `hotloop.model` and `hotloop.load` make one.
///
/// Edits wait until `commit`. The files that it was read from are never written to.
#[pyclass(frozen, module = "hotloop")]
pub struct Model {
    state: Mutex<State>,
    pub workbench: Arc<Workbench>,
}

#[derive(Clone)]
pub struct State {
    pub source: Arc<Source>,
    pub pending: Pending,
    new_files: Vec<(PathBuf, BString)>,
    /// A store reopens at this model's version, and not at a clone's.
    is_head: bool,
}

impl State {
    fn changes(&self) -> Changes {
        Changes { edits: self.pending.edits(), new_files: self.new_files.clone() }
    }
}

impl Model {
    pub fn at(source: Arc<Source>, workbench: Arc<Workbench>, is_head: bool) -> Model {
        Model {
            state: Mutex::new(State { source, pending: Pending::default(), new_files: Vec::new(), is_head }),
            workbench,
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn source(&self) -> Arc<Source> {
        self.state().source.clone()
    }

    /// For what would silently leave uncommitted edits out.
    pub fn committed(&self) -> PyResult<Arc<Source>> {
        match self.has_edits() {
            true => Err(EditError::new_err("the model has uncommitted edits; call commit() or discard() first")),
            false => Ok(self.source()),
        }
    }

    /// Drops any uncommitted edits.
    pub fn move_to(&self, source: Arc<Source>) -> Result<(), Raised> {
        let mut state = self.state();
        if state.is_head {
            source.history.set_head(source.number())?;
        }
        (state.source, state.pending, state.new_files) = (source, Pending::default(), Vec::new());
        Ok(())
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn _read(py: Python, sources: Vec<PathBuf>, flags: Vec<String>, fp: &str) -> PyResult<Model> {
        let fp = fp.parse().map_err(PyValueError::new_err)?;
        let source = background(py, Load::Computes, move || Ok(Source::read(&sources, flags, fp)?))?;
        Ok(Model::at(source, Workbench::new(py, None)?, true))
    }

    #[staticmethod]
    fn _read_build(py: Python, request: Request) -> PyResult<Model> {
        let (source, setup) = background(py, Load::Runs, move || request.read())?;
        Ok(Model::at(source, Workbench::new(py, Some(setup))?, true))
    }

    #[staticmethod]
    fn _load(py: Python, store: PathBuf) -> PyResult<Model> {
        Ok(Model::at(
            background(py, Load::Computes, move || Ok(Source::load(&store)?))?,
            Workbench::new(py, None)?,
            true,
        ))
    }

    /// The number of the current version. The original is 0.
    #[getter]
    fn version(&self) -> u32 {
        self.source().number()
    }

    /// The flags that every version is parsed and built with.
    #[getter]
    fn flags(&self) -> Vec<String> {
        self.source().history.settings.flags.clone()
    }

    /// How far floating-point results may move: "exact", "reorder" or "fast".
    #[getter]
    fn fp(&self) -> String {
        self.source().fp.to_string()
    }

    /// A `File` node for each source and each of the user's headers.
    #[getter]
    fn files(this: &Bound<Self>) -> Vec<Node> {
        let snapshot = this.get().source().snapshot.clone();
        snapshot.outline.roots().map(|id| Node::new(this, &snapshot, id)).collect()
    }

    /// The sources that were parsed to reach this version. The others were carried over.
    #[getter]
    fn parsed(&self) -> Vec<String> {
        self.source().snapshot.parsed_sources().map(|path| path.display().to_string()).collect()
    }

    /// Whether there are edits to commit.
    #[getter]
    fn has_edits(&self) -> bool {
        let state = self.state();
        !state.pending.is_empty() || !state.new_files.is_empty()
    }

    /// The chains of nested nodes that fit a pattern such as `"f:FnDef => l:ForLoop"`.
    ///
    /// `where` keeps the rows for which it is true. Its parameters are named after the labels that it needs.
    #[pyo3(signature = (r#match, r#where = None))]
    fn query(this: &Bound<Self>, r#match: &str, r#where: Option<Bound<PyAny>>) -> PyResult<Table> {
        Table::search(this, &this.get().source().snapshot, None, r#match, r#where)
    }

    /// This model's node for one from a clone or from an earlier version.
    ///
    /// For a node that was replaced, it is the first of the same entity in the new text.
    fn find(this: &Bound<Self>, node: &Node) -> PyResult<Node> {
        let source = this.get().source();
        let is_related = Arc::ptr_eq(&node.model.get().source().history, &source.history);
        let found = is_related.then(|| source.history.follow(&node.snapshot.mark(node.id), &source.snapshot)).flatten();
        let lost = || {
            StaleNodeError::new_err(format!(
                "{} has no counterpart in version {}; query again",
                node.describe(),
                source.number()
            ))
        };
        Ok(Node::new(this, &source.snapshot, found.ok_or_else(lost)?))
    }

    /// Adds a header, or a source by its ending, at the next commit. `path` starts at the first source's folder.
    fn add_file(&self, path: PathBuf, text: Code) -> PyResult<()> {
        let mut state = self.state();
        let (version, folder) = (&state.source.snapshot.version, state.source.model().files().folder());
        let is_below = is_downward(&path);
        let path = version.sources.first().map_or(path.clone(), |first| first.with_file_name(&path));
        if !is_below {
            return Err(EditError::new_err("give a new file's name, or a path that goes only into folders"));
        }
        if version.files.contains_key(&path)
            || state.new_files.iter().any(|it| it.0 == path)
            || folder.join(&path).exists()
        {
            return Err(EditError::new_err(format!(
                "{} exists already; give the new file another name",
                path.display()
            )));
        }
        state.new_files.push((path, text.0));
        Ok(())
    }

    /// Makes the edits, parses the files that they affect, and moves to the new version, whose number it returns.
    ///
    /// If the result does not parse, it raises `ParseError`, drops the edits and stays at its version.
    #[pyo3(signature = (message = ""))]
    fn commit(&self, py: Python, message: &str) -> PyResult<u32> {
        let (base, changes) = {
            let state = self.state();
            (state.source.clone(), state.changes())
        };
        self.discard();
        let message = message.to_owned();
        let next = background(py, Load::Computes, move || Ok(base.commit(&changes, &message)?))?;
        self.move_to(next.clone())?;
        Ok(next.number())
    }

    /// Drops the uncommitted edits.
    fn discard(&self) {
        let mut state = self.state();
        (state.pending, state.new_files) = Default::default();
    }

    /// The versions that led to the current one, the original first; or those of all clones and undone commits too.
    #[pyo3(signature = (*, all = false))]
    fn history<'py>(&self, py: Python<'py>, all: bool) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (source, class) = (self.source(), py.import("hotloop.source")?.getattr("Version")?);
        let versions = if all { source.history.versions() } else { source.history.lineage(source.number()) };
        versions.iter().map(|version| class.call1((version.number, version.parent, &version.message))).collect()
    }

    /// A unified diff between two versions: by default, from the original to the current one with its uncommitted edits.
    #[pyo3(signature = (old = 0, new = None))]
    fn diff(&self, old: u32, new: Option<u32>) -> Result<String, Raised> {
        let state = self.state();
        let history = &state.source.history;
        let new = match new {
            Some(number) => history.version(number)?.files.clone(),
            None => state.changes().files_after(&state.source.snapshot)?,
        };
        Ok(diff(&history.version(old)?.files, &new).to_str_lossy().into_owned())
    }

    /// Moves to any version. Its nodes from before are valid again.
    fn checkout(&self, py: Python, version: u32) -> PyResult<()> {
        let source = self.committed()?;
        Ok(self.move_to(background(py, Load::Computes, move || Ok(source.checkout(version)?))?)?)
    }

    /// Moves to the version before the last commit, which stays in the history.
    fn undo(&self, py: Python) -> PyResult<()> {
        let parent = self.committed()?.snapshot.version.parent;
        self.checkout(py, parent.ok_or_else(|| VersionError::new_err("there is no commit to undo"))?)
    }

    /// A model at the same version, with the same edits, that goes its own way, also on another thread.
    #[pyo3(name = "clone")]
    fn fork(&self) -> Model {
        Model { state: Mutex::new(State { is_head: false, ..self.state().clone() }), workbench: self.workbench.clone() }
    }

    /// Writes the sources and headers to a folder, as they lie to each other, and returns their paths.
    fn export(&self, py: Python, folder: PathBuf) -> PyResult<Vec<PathBuf>> {
        let source = self.committed()?;
        background(py, Load::Runs, move || Ok(source.export(&folder)?))
    }

    /// Keeps every version, past and future, in a new or empty folder, for `hotloop.load`.
    fn save(&self, folder: PathBuf) -> Result<(), Raised> {
        let source = self.committed()?;
        source.history.save(&folder)?;
        self.state().is_head = true;
        self.move_to(source)
    }

    /// The nodes of every file as an indented tree, down to `depth` levels.
    #[pyo3(signature = (depth = None))]
    fn tree(&self, depth: Option<usize>) -> String {
        let source = self.source();
        let (outline, files) = (&source.snapshot.outline, source.model().files());
        outline.roots().map(|id| outline.tree(id, depth.unwrap_or(usize::MAX), files)).collect()
    }

    fn __repr__(&self) -> String {
        let source = self.source();
        let names: Vec<_> = source.snapshot.version.sources.iter().map(|path| path.display().to_string()).collect();
        format!("<Model of {}, version {}>", names.join(", "), source.number())
    }
}
