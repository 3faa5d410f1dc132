//! Carries a unit whose files have not changed from an earlier model into a new one, without Clang.

use std::collections::HashMap;
use std::path::Path;

use bstr::ByteSlice;

use super::{Parser, Request};
use crate::{FileId, Model, Node, NodeId, Pragma, SourceType, Span, TranslationUnit, TypeId, TypeKind};

impl<'r> Request<'r> {
    /// The earlier model's unit of `source`, if that is as it is now.
    pub(super) fn reusable(&self, source: &Path) -> Option<(&'r Model, &'r TranslationUnit)> {
        let earlier = self.earlier?;
        let unit = earlier.units.iter().find(|unit| earlier.files[unit.main_file].path == source)?;
        self.is_unchanged(earlier, unit).then_some((earlier, unit))
    }

    fn is_unchanged(&self, earlier: &Model, unit: &TranslationUnit) -> bool {
        let overlay = self.overlay;
        let is_new = |path: &Path| earlier.files.iter().all(|(_, file)| file.path != path);
        let new_names: Vec<_> = overlay.iter().filter(|it| is_new(&it.0)).filter_map(|it| it.0.file_name()).collect();
        unit.files.iter().map(|&id| &earlier.files[id]).all(|file| {
            // A new header may take the place of one that is further along the search path.
            overlay.iter().any(|(path, text)| *path == file.path && text == file.bytes())
                && !new_names.iter().any(|name| file.bytes().contains_str(name.as_encoded_bytes()))
        })
    }
}

impl Parser<'_> {
    pub(super) fn copy_from(&mut self, earlier: &Model, unit: &TranslationUnit) {
        let files = unit.files.iter().map(|&id| (id, self.file_id(&earlier.files[id].path, earlier.files[id].bytes())));
        let files = files.collect();
        let model = &mut self.model;
        let (first_node, first_type) = (model.nodes.len() as u32, model.types.len() as u32);
        let moves = Moves { unit, files, first_node, first_type, number: model.units.len() as u32 };
        model.nodes.extend(unit.nodes.clone().map(|id| moves.node(&earlier[NodeId(id)])));
        model.types.extend(unit.types.clone().map(|id| moves.ty(&earlier[TypeId(id)])));
        let pragmas: Vec<Pragma> =
            unit.pragmas.iter().map(|pragma| Pragma { span: moves.span(pragma.span), ..pragma.clone() }).collect();
        model.pragmas.extend(pragmas.iter().cloned());
        model.units.push(TranslationUnit {
            root: moves.node_id(unit.root),
            main_file: moves.files[&unit.main_file],
            files: unit.files.iter().map(|id| moves.files[id]).collect(),
            language: unit.language,
            macros: unit.macros.clone(),
            definitions: unit
                .definitions
                .iter()
                .map(|(name, spans)| (name.clone(), spans.iter().map(|&span| moves.span(span)).collect()))
                .collect(),
            expansions: unit.expansions.iter().map(|&span| moves.span(span)).collect(),
            is_reused: true,
            nodes: first_node..model.nodes.len() as u32,
            types: first_type..model.types.len() as u32,
            pragmas,
        });
    }
}

/// The new numbers of a unit's files, nodes and types. No node refers to anything outside its unit.
struct Moves<'u> {
    unit: &'u TranslationUnit,
    files: HashMap<FileId, FileId>,
    first_node: u32,
    first_type: u32,
    number: u32,
}

impl Moves<'_> {
    fn node_id(&self, id: NodeId) -> NodeId {
        NodeId(id.0 - self.unit.nodes.start + self.first_node)
    }

    fn type_id(&self, id: TypeId) -> TypeId {
        TypeId(id.0 - self.unit.types.start + self.first_type)
    }

    fn span(&self, span: Span) -> Span {
        Span { file: self.files[&span.file], ..span }
    }

    fn node(&self, node: &Node) -> Node {
        let ty = node.ty.map(|ty| self.type_id(ty));
        let mut node = Node { ty, span: node.span.map(|span| self.span(span)), unit: self.number, ..node.clone() };
        let declared =
            node.declaration.iter_mut().map(|it| &mut **it).flat_map(|it| {
                it.fields.iter_mut().chain(&mut it.owner).chain(&mut it.pattern).chain(&mut it.initializer)
            });
        let linked = node.children.iter_mut().chain(&mut node.parent).chain(&mut node.referenced).chain(declared);
        linked.for_each(|id| *id = self.node_id(*id));
        node
    }

    fn ty(&self, ty: &SourceType) -> SourceType {
        let mut ty = ty.clone();
        let parts: Vec<&mut TypeId> = match &mut ty.kind {
            TypeKind::Pointer(inner) | TypeKind::Reference(inner) | TypeKind::Array(inner, _) => vec![inner],
            TypeKind::Function { result, parameters, .. } => parameters.iter_mut().chain([result]).collect(),
            TypeKind::Record { declaration, arguments } => {
                *declaration = self.node_id(*declaration);
                arguments.iter_mut().collect()
            }
            _ => Vec::new(),
        };
        parts.into_iter().chain([&mut ty.unqualified]).for_each(|id| *id = self.type_id(*id));
        ty
    }
}
