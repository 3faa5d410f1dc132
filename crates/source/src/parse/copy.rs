//! The state of copying one unit's tree, and what all kinds of nodes share.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::editable::Edges;
use super::limits::{MOST_LEVELS, is_too_deep};
use crate::ffi::{self, Cursor, SourceFile};
use crate::{FileId, Language, Model, Node, NodeId, NodeKind, Span, TranslationUnit, TypeId};

/// A tree that reaches this level is measured before more of it is copied.
const UNUSUAL_DEPTH: usize = 64;

pub(super) struct Copier<'m, 'u> {
    pub model: &'m mut Model,
    pub unit: &'u ffi::Unit,
    pub files: HashMap<SourceFile<'u>, FileId>,
    /// From where each outermost expansion starts to where it ends.
    pub expansions: BTreeMap<(FileId, u32), u32>,
    /// By the identity of their cursors. A declaration that has only been referred to is still `Absent`.
    pub declarations: HashMap<usize, NodeId>,
    pub referred_to: VecDeque<Cursor<'u>>,
    pub types: HashMap<usize, TypeId>,
    pub edges: HashMap<NodeId, Edges>,
    /// The declarations that have a parent, or soon will.
    pub placed: HashSet<NodeId>,
    /// The starts of the `extent` assertions, each of which Clang reads as a `while`.
    pub extents: HashSet<Span>,
    /// How many nodes are being copied, each inside the one before.
    depth: usize,
    /// Where the limit on that was first passed.
    too_deep: Option<Span>,
}

/// Adds `unit` to `model`. The first of `files` is its source. The error is where it is nested too deeply.
pub(super) fn copy_unit<'u>(
    model: &mut Model,
    unit: &'u ffi::Unit,
    language: Language,
    files: &[(SourceFile<'u>, FileId)],
) -> Result<(), Span> {
    let Some(&(_, main_file)) = files.first() else { return Ok(()) };
    let (first_node, first_type, first_pragma) =
        (model.nodes.len() as u32, model.types.len() as u32, model.pragmas.len());
    let mut copier = Copier {
        model,
        unit,
        files: files.iter().copied().collect(),
        expansions: BTreeMap::new(),
        declarations: HashMap::new(),
        referred_to: VecDeque::new(),
        types: HashMap::new(),
        edges: HashMap::new(),
        placed: HashSet::new(),
        extents: HashSet::new(),
        depth: 0,
        too_deep: None,
    };
    let top_level = unit.cursor().children();
    let (macros, definitions) = copier.read_preprocessor(&top_level);
    let extents = copier.model.pragmas.iter().filter(|pragma| pragma.assertion() == Some("extent"));
    copier.extents = extents.map(|pragma| pragma.span.before()).collect();
    let root = copier.add(NodeKind::Unit);
    let children = copier.members(&top_level);
    copier.adopt(root, children);
    while let Some(cursor) = copier.referred_to.pop_front() {
        copier.declaration(cursor);
    }
    if let Some(span) = copier.too_deep {
        return Err(span);
    }
    copier.mark_editable(root);
    let expansions = copier.expansions.iter().map(|(&(file, start), &end)| Span { file, start, end }).collect();
    let mut files: Vec<FileId> = files.iter().map(|&(_, id)| id).collect();
    let mut seen = HashSet::new();
    files.retain(|&id| seen.insert(id));
    model.units.push(TranslationUnit {
        root,
        main_file,
        files,
        language,
        macros,
        definitions,
        expansions,
        is_reused: false,
        nodes: first_node..model.nodes.len() as u32,
        types: first_type..model.types.len() as u32,
        pragmas: model.pragmas[first_pragma..].to_vec(),
    });
    Ok(())
}

impl<'u> Copier<'_, 'u> {
    pub fn node(&mut self, id: NodeId) -> &mut Node {
        &mut self.model.nodes[id.0 as usize]
    }

    pub fn add(&mut self, kind: NodeKind) -> NodeId {
        self.model.nodes.push(Node { kind, unit: self.model.units.len() as u32, ..Node::default() });
        NodeId(self.model.nodes.len() as u32 - 1)
    }

    /// A node with the span and type of `cursor`.
    pub fn add_for(&mut self, kind: NodeKind, cursor: Cursor<'u>) -> NodeId {
        let id = self.add(kind);
        self.locate(id, cursor);
        id
    }

    /// Runs `copy` one level further down, unless some part of the tree is too deep.
    pub fn nested(&mut self, cursor: Cursor<'u>, copy: fn(&mut Self, Cursor<'u>) -> NodeId) -> NodeId {
        let is_past_limit = || self.depth >= MOST_LEVELS || (self.depth == UNUSUAL_DEPTH && is_too_deep(cursor));
        if self.too_deep.is_none() && is_past_limit() {
            let deepest = self.add_for(NodeKind::Absent, cursor);
            self.too_deep = self.model[deepest].span;
        }
        if self.too_deep.is_some() {
            return self.add(NodeKind::Absent);
        }
        self.depth += 1;
        let id = copy(self, cursor);
        self.depth -= 1;
        id
    }

    pub fn adopt(&mut self, parent: NodeId, children: Vec<NodeId>) {
        for &child in &children {
            self.node(child).parent = Some(parent);
        }
        self.node(parent).children = children;
    }

    pub fn is_users(&self, cursor: Cursor<'u>) -> bool {
        cursor.location().expansion().is_some_and(|(file, _)| self.files.contains_key(&file))
    }

    pub fn locate(&mut self, id: NodeId, cursor: Cursor<'u>) {
        self.node(id).ty = cursor.ty().map(|ty| self.ty(ty));
        let extent = cursor.extent();
        let (first, last) = (extent.start(), extent.end());
        let (Some((file, start)), Some((end_file, mut end))) = (first.expansion(), last.expansion()) else { return };
        let Some(&file_id) = self.files.get(&file) else { return };
        // An extent that ends in a macro's argument is reported as ending where the macro's name starts.
        if let Some(&expansion_end) = self.expansions.get(&(file_id, end))
            && last.spelling() != Some((end_file, end))
        {
            end = expansion_end;
        }
        let is_whole = end_file == file && start <= end;
        let end = if is_whole { end } else { start };
        let before_end = self.expansions.range(..(file_id, end)).next_back();
        let ends_in_macro = before_end.is_some_and(|(&(file, _), &last)| file == file_id && last == end);
        self.edges.insert(id, Edges { first_token: first.token(), ends_in_macro, is_whole });
        self.node(id).in_macro = self.expansions.contains_key(&(file_id, start));
        self.node(id).span = Some(Span { file: file_id, start, end });
    }

    /// Copies those of `cursors` that are declarations, statements or expressions.
    pub fn parts(&mut self, cursors: &[Cursor<'u>]) -> Vec<NodeId> {
        let part = |&cursor: &Cursor<'u>| {
            if cursor.is_expression() {
                Some(self.expression(cursor))
            } else if cursor.is_statement() {
                Some(self.statement(cursor))
            } else {
                self.member(cursor)
            }
        };
        cursors.iter().filter_map(part).collect()
    }
}
