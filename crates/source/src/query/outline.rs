//! The program as patterns see it: a tree for each of the user's files, of what is written there.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{Index, Range};

use super::Entity;
use crate::{FileId, Model, NodeId, NodeKind, Pragma, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ItemId(pub usize);

#[derive(Clone, Debug)]
pub struct Item {
    pub entity: Entity,
    /// What name filters test; empty where there is none.
    pub name: String,
    pub span: Span,
    /// `None` for a file or a pragma.
    pub node: Option<NodeId>,
    pub parent: Option<ItemId>,
    /// How far below its file it is. The braces of a body are no level.
    pub(super) level: usize,
    /// The position after its last descendant.
    pub(super) end: usize,
}

/// Each item comes before its descendants, which come before its next sibling.
#[derive(Debug)]
pub struct Outline {
    pub(super) items: Vec<Item>,
    by_node: HashMap<NodeId, ItemId>,
}

enum Task {
    Enter { node: NodeId, level: usize },
    Leave { position: usize, inner_level: usize },
}

impl Outline {
    pub fn new(model: &Model) -> Outline {
        let mut outline = Outline { items: Vec::new(), by_node: HashMap::new() };
        let mut declarations = top_level(model);
        for (file, contents) in model.files().iter() {
            let name = contents.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let span = Span { file, start: 0, end: contents.bytes().len() as u32 };
            let mut pragmas: Vec<&Pragma> = model.pragmas().iter().filter(|pragma| pragma.span.file == file).collect();
            pragmas.sort_by_key(|pragma| std::cmp::Reverse(pragma.span.start));
            let position = outline.push(Entity::File, name, span, None, 0);
            let nodes = declarations.remove(&file).unwrap_or_default();
            let mut tasks = vec![Task::Leave { position, inner_level: 1 }];
            tasks.extend(nodes.into_iter().rev().map(|node| Task::Enter { node, level: 1 }));
            while let Some(task) = tasks.pop() {
                match task {
                    Task::Enter { node, level } => outline.enter(model, node, level, &mut pragmas, &mut tasks),
                    Task::Leave { position, inner_level } => {
                        outline.push_pragmas(&mut pragmas, outline.items[position].span.after(), inner_level);
                        outline.items[position].end = outline.items.len();
                    }
                }
            }
        }
        for id in outline.ids() {
            for child in outline.children(id).collect::<Vec<_>>() {
                outline.items[child.0].parent = Some(id);
            }
        }
        outline
    }

    fn enter(&mut self, model: &Model, id: NodeId, level: usize, pragmas: &mut Vec<&Pragma>, tasks: &mut Vec<Task>) {
        let node = &model[id];
        let mut inner_level = level;
        if let Some((entity, span)) = Entity::of(model, id).zip(node.span) {
            self.push_pragmas(pragmas, span.before(), level);
            let position = self.push(entity, name_of(model, id, entity), span, Some(id), level);
            let is_body =
                entity == Entity::Block && node.parent.is_some_and(|outer| model[outer].kind != NodeKind::Compound);
            inner_level += usize::from(!is_body);
            tasks.push(Task::Leave { position, inner_level });
        }
        let is_range_variable =
            node.kind.is_declaration() && node.parent.is_some_and(|outer| model[outer].kind == NodeKind::RangeFor);
        // The first children of an `Extent` are the words of a pragma.
        let hidden = if node.kind == NodeKind::Extent { node.children.len().saturating_sub(1) } else { 0 };
        // The compiler writes what a range loop's variable starts as.
        let shown =
            node.children[hidden..].iter().filter(|&&child| !(is_range_variable && model[child].kind.is_expression()));
        tasks.extend(shown.rev().map(|&node| Task::Enter { node, level: inner_level }));
    }

    /// Takes those that start before `limit` from the end of `pragmas`.
    fn push_pragmas(&mut self, pragmas: &mut Vec<&Pragma>, limit: Span, level: usize) {
        while let Some(pragma) = pragmas.pop_if(|next| next.span.file == limit.file && next.span.start < limit.start) {
            self.push(Entity::Pragma, pragma.words().next().unwrap_or_default().into(), pragma.span, None, level);
        }
    }

    fn push(&mut self, entity: Entity, name: String, span: Span, node: Option<NodeId>, level: usize) -> usize {
        let position = self.items.len();
        self.by_node.extend(node.map(|node| (node, ItemId(position))));
        self.items.push(Item { entity, name, span, node, parent: None, level, end: position + 1 });
        position
    }

    pub fn ids(&self) -> impl Iterator<Item = ItemId> + use<> {
        (0..self.items.len()).map(ItemId)
    }

    /// The items of the files.
    pub fn roots(&self) -> impl Iterator<Item = ItemId> {
        self.siblings(0..self.items.len())
    }

    pub fn children(&self, id: ItemId) -> impl Iterator<Item = ItemId> {
        self.siblings(self.below(id.0))
    }

    fn siblings(&self, range: Range<usize>) -> impl Iterator<Item = ItemId> {
        let positions = std::iter::successors(Some(range.start), |&at| Some(self.items.get(at)?.end));
        positions.take_while(move |at| range.contains(at)).map(ItemId)
    }

    /// From the parent of `id` outwards.
    pub fn ancestors(&self, id: ItemId) -> impl Iterator<Item = ItemId> {
        std::iter::successors(self[id].parent, |&inner| self[inner].parent)
    }

    /// `id` and everything below it, each before its children.
    pub fn descendants(&self, id: ItemId) -> impl Iterator<Item = ItemId> + use<> {
        (id.0..self[id].end).map(ItemId)
    }

    /// The item that shows `node`, or what it wraps. For a header's node from a later unit, that of the first unit.
    pub fn item_of(&self, model: &Model, node: NodeId) -> Option<ItemId> {
        let (node, entity) = model.descendants(node).find_map(|node| Some((node, Entity::of(model, node)?)))?;
        let is_same = |id: &ItemId| Some(self[*id].span) == model[node].span && self[*id].entity == entity;
        self.by_node.get(&node).copied().or_else(|| model[node].span.and_then(|_| self.ids().find(is_same)))
    }

    pub(super) fn below(&self, position: usize) -> Range<usize> {
        position + 1..self.items[position].end
    }
}

impl Index<ItemId> for Outline {
    type Output = Item;

    fn index(&self, id: ItemId) -> &Item {
        &self.items[id.0]
    }
}

/// The declarations of each file, once however many units include it.
fn top_level(model: &Model) -> BTreeMap<FileId, Vec<NodeId>> {
    let mut by_file: BTreeMap<FileId, Vec<NodeId>> = BTreeMap::new();
    let mut seen = HashSet::new();
    for &id in model.units().iter().flat_map(|unit| &model[unit.root].children) {
        let node = &model[id];
        if let Some(span) = node.span.filter(|span| seen.insert((*span, node.kind, &node.name))) {
            by_file.entry(span.file).or_default().push(id);
        }
    }
    by_file.values_mut().for_each(|nodes| nodes.sort_by_key(|id| model[*id].span.map(|span| span.start)));
    by_file
}

fn name_of(model: &Model, id: NodeId, entity: Entity) -> String {
    let node = &model[id];
    match entity {
        // The array, through any subscripts before this one. An overloaded `[]` has its callee first.
        Entity::Subscript => {
            let mut array = id;
            while Entity::of(model, array) == Some(Entity::Subscript) {
                let Some(&inner) = model[array].children.iter().nth_back(1) else { break };
                array = model.peel(inner);
            }
            if matches!(model[array].kind, NodeKind::Name | NodeKind::Member) {
                model[array].name.clone()
            } else {
                String::new()
            }
        }
        // Clang names the constructor of a class template `Grid<T>`.
        Entity::FnDef | Entity::FnDecl if !node.name.starts_with("operator") => {
            node.name.split('<').next().unwrap_or_default().into()
        }
        _ => node.name.clone(),
    }
}
