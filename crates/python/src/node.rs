//! One construct of one version.

use std::sync::Arc;

use bstr::BString;
use hotloop_flow::Source;
use hotloop_source::query::{Count, Entity, Item, ItemId, Part};
use hotloop_source::versions::Snapshot;
use hotloop_source::{Constant, NodeId, Span};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::errors::{EditError, PatternError, StaleNodeError};
use crate::model::Model;
use crate::table::Table;

/// Source text. Bytes that are not UTF-8 survive the trip through a `str`.
pub struct Code(pub BString);

impl<'py> FromPyObject<'_, 'py> for Code {
    type Error = PyErr;

    fn extract(text: Borrowed<'_, 'py, PyAny>) -> PyResult<Code> {
        let bytes = text.cast::<PyString>()?.call_method1("encode", ("utf-8", "surrogateescape"))?;
        Ok(Code(bytes.extract::<Vec<u8>>()?.into()))
    }
}

pub fn decode<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    PyBytes::new(py, bytes).call_method1("decode", ("utf-8", "surrogateescape"))
}

/// A file, declaration, statement, expression or pragma. A part that it does not have is `None`.
///
/// It belongs to one version of one model, and raises `StaleNodeError` while the model is at another.
#[pyclass(frozen, module = "hotloop")]
pub struct Node {
    pub model: Py<Model>,
    pub snapshot: Arc<Snapshot>,
    pub id: ItemId,
}

impl Node {
    pub fn new(model: &Bound<Model>, snapshot: &Arc<Snapshot>, id: ItemId) -> Node {
        Node { model: model.clone().unbind(), snapshot: snapshot.clone(), id }
    }

    /// The outermost node with this span, or else the innermost around it.
    pub fn around(model: &Bound<Model>, snapshot: &Arc<Snapshot>, span: Span) -> Option<Node> {
        let outline = &snapshot.outline;
        let inner = |outer: &ItemId| {
            outline.children(*outer).find(|&id| outline[*outer].span != span && outline[id].span.contains(span))
        };
        let file = outline.roots().find(|&id| outline[id].span.file == span.file);
        std::iter::successors(file, inner).last().map(|id| Node::new(model, snapshot, id))
    }

    /// The model's current version, which must be the node's.
    pub fn source(&self) -> PyResult<Arc<Source>> {
        let (source, own) = (self.model.get().source(), self.snapshot.version.number);
        if source.number() == own {
            return Ok(source);
        }
        Err(StaleNodeError::new_err(format!(
            "{} is from version {own}, and the model is at version {}; query again, or use model.find(node)",
            self.describe(),
            source.number()
        )))
    }

    pub fn item(&self) -> PyResult<&Item> {
        self.source().map(|_| &self.snapshot.outline[self.id])
    }

    pub fn describe(&self) -> String {
        let item = &self.snapshot.outline[self.id];
        format!("<{} {}>", item.entity.name(), item.summary(self.snapshot.model.files()))
    }

    fn relative(&self, py: Python, id: ItemId) -> Node {
        Node::new(self.model.bind(py), &self.snapshot, id)
    }

    fn relatives(&self, py: Python, ids: impl Iterator<Item = ItemId>) -> PyResult<Vec<Node>> {
        self.item().map(|_| ids.map(|id| self.relative(py, id)).collect())
    }

    fn linked(
        &self,
        py: Python,
        link: impl Fn(&hotloop_source::Model, NodeId) -> Option<NodeId>,
    ) -> PyResult<Option<Node>> {
        let Snapshot { model, outline, .. } = &*self.snapshot;
        let found = self.item()?.node.and_then(|node| outline.item_of(model, link(model, node)?));
        Ok(found.map(|id| self.relative(py, id)))
    }

    fn part(&self, py: Python, part: Part) -> PyResult<Option<Node>> {
        self.linked(py, |model, node| model.part(node, part))
    }

    fn count(&self) -> PyResult<Option<Count>> {
        Ok(self.item()?.node.and_then(|node| self.snapshot.model.count(node)))
    }

    fn is(&self, id: ItemId, entity: Entity) -> bool {
        self.snapshot.outline[id].entity.is(entity)
    }
}

#[pymethods]
impl Node {
    /// Its most specific entity, such as "ForLoop".
    #[getter]
    fn entity(&self) -> PyResult<&'static str> {
        Ok(self.item()?.entity.name())
    }

    /// Whether it is that entity or inherits from it.
    fn is_a(&self, entity: &str) -> PyResult<bool> {
        Ok(self.item()?.entity.is(entity.parse().map_err(PatternError::new_err)?))
    }

    /// The unqualified name declared, used, called or subscripted, or the operator; otherwise empty.
    #[getter]
    fn name(&self) -> PyResult<&str> {
        Ok(&self.item()?.name)
    }

    /// Its source as written. Inside a macro, that is the macro's whole use.
    #[getter]
    fn text<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (span, files) = (self.item()?.span, self.snapshot.model.files());
        decode(py, files.text(Span { start: span.start.max(files[span.file].text_start()), ..span }))
    }

    /// The type of a declaration as written, or that of an expression without typedefs.
    #[getter]
    fn r#type(&self) -> PyResult<Option<&str>> {
        let (model, item) = (&self.snapshot.model, self.item()?);
        let Some(node) = item.node.map(|node| &model[node]) else { return Ok(None) };
        let written =
            node.declaration.as_ref().map(|it| it.written_type.as_str()).filter(|written| !written.is_empty());
        Ok(written.or(node.ty.filter(|_| !item.entity.is(Entity::Stmt)).map(|ty| model[ty].spelling.as_str())))
    }

    /// The number that a literal or a constant expression stands for.
    #[getter]
    fn value(&self, py: Python) -> PyResult<Py<PyAny>> {
        match self.item()?.node.and_then(|node| self.snapshot.model.constant(node)) {
            Some(Constant::Int(value)) => value.into_py_any(py),
            Some(Constant::Float(value)) => value.into_py_any(py),
            None => Ok(py.None()),
        }
    }

    /// Its file's path, as the user or an `#include` gave it.
    #[getter]
    fn file(&self) -> PyResult<&std::ffi::OsStr> {
        Ok(self.snapshot.model.files().path(self.item()?.span).as_os_str())
    }

    /// Where it starts, counted from 1.
    #[getter]
    fn line(&self) -> PyResult<u32> {
        Ok(self.snapshot.model.files().position(self.item()?.span).line)
    }

    /// Where it starts, in bytes counted from 1.
    #[getter]
    fn column(&self) -> PyResult<u32> {
        Ok(self.snapshot.model.files().position(self.item()?.span).column)
    }

    /// Its last line.
    #[getter]
    fn end_line(&self) -> PyResult<u32> {
        Ok(self.item()?.end_line(self.snapshot.model.files()))
    }

    /// "file:line"
    #[getter]
    fn location(&self) -> PyResult<String> {
        Ok(self.snapshot.model.files().describe(self.item()?.span))
    }

    /// False if it is only a part of what a macro writes.
    #[getter]
    fn is_editable(&self) -> PyResult<bool> {
        Ok(self.item()?.node.is_none_or(|node| self.snapshot.model[node].editable))
    }

    /// The model that it belongs to.
    #[getter]
    fn model(&self) -> &Py<Model> {
        &self.model
    }

    /// The node directly around it; `None` for a file.
    #[getter]
    fn parent(&self, py: Python) -> PyResult<Option<Node>> {
        Ok(self.item()?.parent.map(|id| self.relative(py, id)))
    }

    /// The nodes directly inside it, in source order.
    #[getter]
    fn children(&self, py: Python) -> PyResult<Vec<Node>> {
        self.relatives(py, self.snapshot.outline.children(self.id))
    }

    /// From its parent out to its file.
    #[getter]
    fn ancestors(&self, py: Python) -> PyResult<Vec<Node>> {
        self.relatives(py, self.snapshot.outline.ancestors(self.id))
    }

    /// The nearest node around it that is an `entity`, such as "FnDef" or "Stmt".
    fn enclosing(&self, py: Python, entity: &str) -> PyResult<Option<Node>> {
        let entity = entity.parse().map_err(PatternError::new_err)?;
        Ok(self
            .relatives(py, self.snapshot.outline.ancestors(self.id).filter(|&id| self.is(id, entity)).take(1))?
            .pop())
    }

    /// What a name, member or call refers to, if that is in the user's files.
    #[getter]
    fn declaration(&self, py: Python) -> PyResult<Option<Node>> {
        self.linked(py, |model, node| model.declaration(node))
    }

    /// A loop's first clause, a range loop's variable, or a variable's initialiser.
    #[getter]
    fn init(&self, py: Python) -> PyResult<Option<Node>> {
        self.part(py, Part::Init)
    }

    /// Of a loop or a conditional.
    #[getter]
    fn condition(&self, py: Python) -> PyResult<Option<Node>> {
        self.part(py, Part::Condition)
    }

    /// A `for` loop's third clause.
    #[getter]
    fn increment(&self, py: Python) -> PyResult<Option<Node>> {
        self.part(py, Part::Increment)
    }

    /// What a range loop runs over.
    #[getter]
    fn range(&self, py: Python) -> PyResult<Option<Node>> {
        self.part(py, Part::Range)
    }

    /// Of a function, lambda, loop or `switch`, or the first arm of an `if`.
    #[getter]
    fn body(&self, py: Python) -> PyResult<Option<Node>> {
        self.part(py, Part::Body)
    }

    /// The second arm of an `if`.
    #[getter]
    fn else_body(&self, py: Python) -> PyResult<Option<Node>> {
        self.part(py, Part::Else)
    }

    /// A binary operator's first operand, or a subscript's array.
    #[getter]
    fn left(&self, py: Python) -> PyResult<Option<Node>> {
        self.part(py, Part::Left)
    }

    /// A binary operator's second operand, or a subscript's index.
    #[getter]
    fn right(&self, py: Python) -> PyResult<Option<Node>> {
        self.part(py, Part::Right)
    }

    /// The declaration of the variable that a `for` loop advances.
    #[getter]
    fn counter(&self, py: Python) -> PyResult<Option<Node>> {
        self.linked(py, |model, node| Some(model.count(node)?.counter))
    }

    /// What the counter starts at.
    #[getter]
    fn start(&self, py: Python) -> PyResult<Option<Node>> {
        self.linked(py, |model, node| model.count(node)?.start)
    }

    /// What the counter is compared with.
    #[getter]
    fn bound(&self, py: Python) -> PyResult<Option<Node>> {
        self.linked(py, |model, node| model.count(node)?.bound)
    }

    /// What each iteration adds to the counter, if that is a constant.
    #[getter]
    fn step(&self) -> PyResult<Option<i128>> {
        Ok(self.count()?.and_then(|count| count.step))
    }

    /// Those written in a call.
    #[getter]
    fn arguments(&self, py: Python) -> PyResult<Vec<Node>> {
        let Snapshot { model, outline, .. } = &*self.snapshot;
        let written = self.item()?.node.into_iter().flat_map(|node| model.arguments(node));
        self.relatives(py, written.filter_map(|&argument| outline.item_of(model, argument)))
    }

    /// Those of a function or lambda.
    #[getter]
    fn params(&self, py: Python) -> PyResult<Vec<Node>> {
        self.relatives(py, self.snapshot.outline.children(self.id).filter(|&id| self.is(id, Entity::Param)))
    }

    /// Those that stand just before it.
    #[getter]
    fn pragmas(&self, py: Python) -> PyResult<Vec<Node>> {
        let (outline, parent) = (&self.snapshot.outline, self.item()?.parent);
        let earlier: Vec<ItemId> =
            parent.into_iter().flat_map(|it| outline.children(it)).filter(|&id| id < self.id).collect();
        let first = earlier.iter().rposition(|&id| !self.is(id, Entity::Pragma)).map_or(0, |at| at + 1);
        self.relatives(py, earlier[first..].iter().copied())
    }

    /// How many loops are around it.
    #[getter]
    fn depth(&self) -> PyResult<usize> {
        self.item().map(|_| self.snapshot.outline.ancestors(self.id).filter(|&id| self.is(id, Entity::Loop)).count())
    }

    /// Whether no loop is around it.
    fn is_outermost(&self) -> PyResult<bool> {
        Ok(self.depth()? == 0)
    }

    /// Whether no loop is inside it.
    fn is_innermost(&self) -> PyResult<bool> {
        self.item().map(|_| !self.snapshot.outline.descendants(self.id).skip(1).any(|id| self.is(id, Entity::Loop)))
    }

    /// Like `Model.query`, among this node and those inside it.
    #[pyo3(signature = (r#match, r#where = None))]
    fn query(&self, py: Python, r#match: &str, r#where: Option<Bound<PyAny>>) -> PyResult<Table> {
        self.item()?;
        Table::search(self.model.bind(py), &self.snapshot, Some(self.id), r#match, r#where)
    }

    /// Puts `code` "before" or "after" it, at the "begin" or "end" of its body, or in its place ("replace").
    ///
    /// The edit waits for `Model.commit`. Braces are added where a body needs them.
    fn instrument(&self, pos: &str, code: Code) -> PyResult<()> {
        let (source, position) = (self.source()?, pos.parse().map_err(PyValueError::new_err)?);
        let Snapshot { model, outline, .. } = &*source.snapshot;
        let placed = self.model.get().state().pending.instrument(model, outline, self.id, position, &code.0);
        placed.map_err(|error| EditError::new_err(error.0))
    }

    /// It and the nodes inside it as an indented tree, down to `depth` levels.
    #[pyo3(signature = (depth = None))]
    fn tree(&self, depth: Option<usize>) -> PyResult<String> {
        self.item()
            .map(|_| self.snapshot.outline.tree(self.id, depth.unwrap_or(usize::MAX), self.snapshot.model.files()))
    }

    fn __repr__(&self) -> String {
        self.describe()
    }

    fn __eq__(&self, other: &Node) -> bool {
        self.model.is(&other.model) && self.__hash__() == other.__hash__()
    }

    fn __hash__(&self) -> u64 {
        (u64::from(self.snapshot.version.number) << 32) | self.id.0 as u64
    }
}
