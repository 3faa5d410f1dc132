//! Copies declarations.

use clang_sys::*;

use super::copy::Copier;
use crate::ffi::Cursor;
use crate::{Declaration, NodeId, NodeKind, Role, TypeKind, lex};

const BEHAVIOUR_ATTRIBUTES: [&str; 7] = ["cleanup", "alias", "weak", "weakref", "ifunc", "constructor", "destructor"];

fn kind_of(cursor: Cursor) -> NodeKind {
    match cursor.kind() {
        CXCursor_Namespace | CXCursor_LinkageSpec => NodeKind::Namespace,
        CXCursor_FunctionDecl
        | CXCursor_CXXMethod
        | CXCursor_Constructor
        | CXCursor_Destructor
        | CXCursor_ConversionFunction
        | CXCursor_FunctionTemplate => NodeKind::Function,
        CXCursor_VarDecl => NodeKind::Variable,
        CXCursor_ParmDecl => NodeKind::Parameter,
        CXCursor_FieldDecl => NodeKind::Field,
        CXCursor_TypedefDecl | CXCursor_TypeAliasDecl => NodeKind::Typedef,
        CXCursor_StructDecl
        | CXCursor_UnionDecl
        | CXCursor_ClassDecl
        | CXCursor_ClassTemplate
        | CXCursor_ClassTemplatePartialSpecialization => NodeKind::Record,
        CXCursor_EnumDecl => NodeKind::Enum,
        CXCursor_EnumConstantDecl => NodeKind::Enumerator,
        CXCursor_UnexposedDecl if cursor.name().starts_with('[') => NodeKind::Decomposition,
        // An instantiation of a variable template.
        CXCursor_UnexposedDecl if cursor.has_global_storage() => NodeKind::Variable,
        _ => NodeKind::OtherDeclaration,
    }
}

fn role_of(cursor: Cursor) -> Role {
    let is_template = cursor.kind() == CXCursor_FunctionTemplate;
    match if is_template { cursor.templated_kind() } else { cursor.kind() } {
        CXCursor_Constructor if cursor.is_copy_constructor() || cursor.is_move_constructor() => Role::CopyConstructor,
        CXCursor_Constructor if cursor.is_default_constructor() => Role::DefaultConstructor,
        CXCursor_Constructor => Role::Constructor,
        CXCursor_Destructor => Role::Destructor,
        CXCursor_CXXMethod if cursor.is_copy_assignment() || cursor.is_move_assignment() => Role::CopyAssignment,
        CXCursor_CXXMethod | CXCursor_ConversionFunction => Role::Method,
        _ => Role::Free,
    }
}

fn qualifier_of(cursor: Cursor) -> String {
    let mut qualifier = String::new();
    for outer in std::iter::successors(cursor.owner(), |inner| inner.owner()) {
        match kind_of(outer) {
            NodeKind::Record if !outer.is_anonymous() => {
                let name = outer.ty().map_or_else(|| outer.name(), |ty| ty.canonical().spelling());
                return format!("{}::{qualifier}", name.replace("(anonymous namespace)::", ""));
            }
            NodeKind::Namespace if !outer.name().is_empty() && !outer.is_inline_namespace() => {
                qualifier = format!("{}::{qualifier}", outer.name());
            }
            NodeKind::Function => break,
            _ => {}
        }
    }
    qualifier
}

impl<'u> Copier<'_, 'u> {
    fn slot(&mut self, cursor: Cursor<'u>) -> NodeId {
        if let Some(&id) = self.declarations.get(&cursor.identity()) {
            return id;
        }
        let id = self.add(NodeKind::Absent);
        self.declarations.insert(cursor.identity(), id);
        self.referred_to.push_back(cursor);
        id
    }

    /// The node of what `cursor` declares, which is copied later if the walk does not come to it.
    pub(super) fn refer_to(&mut self, cursor: Cursor<'u>) -> NodeId {
        let is_redeclarable = matches!(kind_of(cursor), NodeKind::Function | NodeKind::Variable | NodeKind::Record);
        let chosen = is_redeclarable.then(|| cursor.definition().or(cursor.canonical())).flatten();
        self.slot(chosen.filter(|chosen| chosen.is_declaration()).unwrap_or(cursor))
    }

    pub(super) fn members(&mut self, cursors: &[Cursor<'u>]) -> Vec<NodeId> {
        cursors.iter().filter_map(|&cursor| self.member(cursor)).collect()
    }

    /// A declaration of the user's that has no place in the tree yet: Clang shows `struct s {} x;` in `x` again.
    pub(super) fn member(&mut self, cursor: Cursor<'u>) -> Option<NodeId> {
        if cursor.kind() == CXCursor_CXXBaseSpecifier {
            let id = self.add_for(NodeKind::Base, cursor);
            let is_virtual = cursor.is_virtual_base();
            let declaration = Declaration { is_virtual, is_public: cursor.is_public(), ..Declaration::default() };
            self.node(id).declaration = Some(Box::new(declaration));
            return Some(id);
        }
        if !cursor.is_declaration() || cursor.kind() == CXCursor_CXXAccessSpecifier || !self.is_users(cursor) {
            return None;
        }
        let id = self.declaration(cursor);
        self.placed.insert(id).then_some(id)
    }

    pub(super) fn declaration(&mut self, cursor: Cursor<'u>) -> NodeId {
        let id = self.slot(cursor);
        if self.model[id].kind != NodeKind::Absent {
            return id;
        }
        let kind = kind_of(cursor);
        self.node(id).kind = kind;
        self.node(id).name =
            if kind == NodeKind::Record && cursor.is_anonymous() { String::new() } else { cursor.name() };
        self.locate(id, cursor);
        let mut declaration = self.describe(kind, cursor);
        // What the compiler writes, such as a range-`for`'s iterator, is in no source.
        let is_written =
            !declaration.is_system && !declaration.is_defaulted && !self.model[id].name.starts_with("__begin");
        let cursors = if is_written { cursor.children() } else { Vec::new() };
        declaration.has_hidden_behaviour = cursors.iter().any(|&child| self.changes_behaviour(child));
        let children = match kind {
            NodeKind::Function if is_written => self.function_parts(cursor, &cursors),
            NodeKind::Namespace | NodeKind::Record | NodeKind::Enum => self.members(&cursors),
            NodeKind::Variable | NodeKind::Parameter | NodeKind::Field | NodeKind::Decomposition => {
                let initializer = self.initializer_of(id, cursor, &cursors).filter(|_| is_written);
                let is_other = |child: &Cursor| initializer.is_none_or(|value| value.identity() != child.identity());
                let others = cursors.into_iter().filter(is_other).filter(|child| child.kind() != CXCursor_ParmDecl);
                let mut children = self.parts(&others.collect::<Vec<_>>());
                declaration.initializer = initializer.map(|value| self.expression(value));
                children.extend(declaration.initializer);
                children
            }
            _ => self.parts(&cursors),
        };
        for &child in &children {
            if kind == NodeKind::Decomposition && self.model[child].kind == NodeKind::OtherDeclaration {
                self.node(child).kind = NodeKind::Binding;
            }
        }
        let is_standard = declaration.qualifier.starts_with("std::") || declaration.qualifier.starts_with("__");
        if kind == NodeKind::Record && (!is_standard || !declaration.is_system || self.model[id].name == "pair") {
            let fields = cursor.ty().map(|ty| ty.fields()).unwrap_or_default();
            declaration.fields = fields.into_iter().map(|field| self.slot(field)).collect();
        }
        let ty = self.model[id].ty.map(|ty| &self.model[ty]);
        if kind == NodeKind::Variable && ty.is_some_and(|ty| ty.is_const && !ty.is_volatile) {
            self.evaluate(id, cursor);
        }
        self.node(id).declaration = Some(Box::new(declaration));
        self.adopt(id, children);
        id
    }

    fn describe(&mut self, kind: NodeKind, cursor: Cursor<'u>) -> Declaration {
        let is_system = !self.is_users(cursor);
        let is_function = kind == NodeKind::Function;
        let is_linked = (is_function || kind == NodeKind::Variable) && cursor.is_external();
        let owner = cursor.owner().filter(|&owner| matches!(kind_of(owner), NodeKind::Record | NodeKind::Function));
        let has_pattern = !is_system && matches!(kind, NodeKind::Function | NodeKind::Record);
        let has_layout = |id: Option<crate::TypeId>| id.is_some_and(|id| self.model[id].size.is_some());
        let in_laid_out_record = kind == NodeKind::Field
            && has_layout(owner.and_then(|owner| self.types.get(&owner.ty()?.canonical().identity()).copied()));
        Declaration {
            qualifier: qualifier_of(cursor),
            link_name: is_linked.then(|| cursor.usr()),
            written_type: cursor.ty().filter(|_| !is_system).map(|ty| ty.spelling()).unwrap_or_default(),
            owner: owner.map(|owner| self.refer_to(owner)),
            pattern: has_pattern.then(|| cursor.pattern()).flatten().map(|pattern| self.refer_to(pattern)),
            role: role_of(cursor),
            is_definition: cursor.is_definition(),
            is_system,
            is_template: matches!(
                cursor.kind(),
                CXCursor_FunctionTemplate | CXCursor_ClassTemplate | CXCursor_ClassTemplatePartialSpecialization
            ),
            is_static: if is_function { cursor.is_static_method() } else { cursor.has_global_storage() },
            is_thread_local: cursor.is_thread_local(),
            is_virtual: cursor.is_virtual_method(),
            is_const_method: cursor.is_const_method(),
            is_defaulted: cursor.is_defaulted(),
            is_public: cursor.is_public(),
            is_union: cursor.kind() == CXCursor_UnionDecl || cursor.templated_kind() == CXCursor_UnionDecl,
            bit_offset: in_laid_out_record.then(|| cursor.bit_offset()).flatten().unwrap_or_default(),
            is_bit_field: cursor.is_bit_field(),
            ..Declaration::default()
        }
    }

    fn changes_behaviour(&self, cursor: Cursor<'u>) -> bool {
        let named = || {
            let (file, offset) = cursor.location().spelling()?;
            let word = lex::tokens(self.unit.contents(file), offset as usize)
                .find(|token| !matches!(token.text, b"gnu" | b":"))?;
            Some(BEHAVIOUR_ATTRIBUTES.contains(&str::from_utf8(word.text).ok()?.trim_matches('_')))
        };
        cursor.kind() == CXCursor_AsmLabelAttr || (cursor.is_attribute() && named() == Some(true))
    }

    fn initializer_of(&self, id: NodeId, cursor: Cursor<'u>, children: &[Cursor<'u>]) -> Option<Cursor<'u>> {
        if cursor.kind() != CXCursor_FieldDecl {
            return cursor.initializer();
        }
        // libclang shows a field's initialiser like its width, its sizes and the arguments of its type.
        let last = *children.last().filter(|last| last.is_expression())?;
        let is_array = self.model[id].ty.is_some_and(|ty| matches!(self.model[ty].kind, TypeKind::Array(..)));
        let follows_name = cursor.location().expansion()?.1 <= last.extent().start().expansion()?.1;
        let expressions = children.iter().filter(|child| child.is_expression()).count();
        let is_value = if is_array {
            last.ty().is_some_and(|ty| ty.canonical().element().is_some())
        } else {
            follows_name && (!cursor.is_bit_field() || expressions > 1)
        };
        is_value.then_some(last)
    }

    fn function_parts(&mut self, function: Cursor<'u>, cursors: &[Cursor<'u>]) -> Vec<NodeId> {
        let written = || cursors.iter().copied().filter(|child| child.kind() == CXCursor_ParmDecl).collect();
        let parameters = function.arguments().unwrap_or_else(written);
        let mut parts: Vec<NodeId> = parameters.into_iter().map(|parameter| self.declaration(parameter)).collect();
        parts.retain(|&parameter| self.placed.insert(parameter));
        let name_offset = function.location().expansion().map(|(_, offset)| offset);
        let mut field = None;
        for &cursor in cursors {
            if cursor.kind() == CXCursor_MemberRef {
                field = cursor.referenced();
            } else if cursor.is_statement() {
                // An inherited constructor has an empty body, which is in no source.
                let is_written = self.first_token(cursor).is_none_or(|token| matches!(token, b"{" | b"<" | b"try"));
                parts.extend(is_written.then(|| self.statement(cursor)));
            } else if cursor.is_expression() && role_of(function).is_constructor() {
                let is_class = cursor.ty().is_some_and(|ty| ty.canonical().kind() == CXType_Record);
                let follows_name = cursor.extent().start().expansion().map(|(_, offset)| offset) >= name_offset;
                if field.is_some() || (is_class && follows_name) {
                    let initializer = self.add_for(NodeKind::MemberInitializer, cursor);
                    self.node(initializer).referenced = field.take().map(|field| self.refer_to(field));
                    let value = self.expression(cursor);
                    self.adopt(initializer, vec![value]);
                    parts.push(initializer);
                }
            }
        }
        parts
    }
}
