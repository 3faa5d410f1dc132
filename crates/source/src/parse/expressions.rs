//! Copies expressions.

use clang_sys::*;

use super::copy::Copier;
use crate::ffi::Cursor;
use crate::{Constant, NodeId, NodeKind, TypeKind};

fn kind_of(cursor: Cursor, operands: &[Cursor]) -> NodeKind {
    match cursor.kind() {
        CXCursor_IntegerLiteral
        | CXCursor_FloatingLiteral
        | CXCursor_CharacterLiteral
        | CXCursor_CXXBoolLiteralExpr
        | CXCursor_CXXNullPtrLiteralExpr
        | CXCursor_GNUNullExpr => NodeKind::Literal,
        CXCursor_StringLiteral => NodeKind::String,
        CXCursor_DeclRefExpr => NodeKind::Name,
        CXCursor_CXXThisExpr => NodeKind::This,
        CXCursor_MemberRefExpr => NodeKind::Member,
        CXCursor_ParenExpr => NodeKind::Paren,
        CXCursor_CStyleCastExpr
        | CXCursor_CXXStaticCastExpr
        | CXCursor_CXXReinterpretCastExpr
        | CXCursor_CXXConstCastExpr
        | CXCursor_CXXFunctionalCastExpr => NodeKind::Cast,
        CXCursor_UnaryOperator => match cursor.unary_operator() {
            CXUnaryOperator_PostInc | CXUnaryOperator_PostDec => NodeKind::Postfix,
            _ => NodeKind::Prefix,
        },
        CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator => NodeKind::Binary,
        CXCursor_ConditionalOperator => NodeKind::Conditional,
        CXCursor_ArraySubscriptExpr => NodeKind::Subscript,
        CXCursor_CallExpr => NodeKind::Call,
        CXCursor_InitListExpr | CXCursor_CXXParenListInitExpr => NodeKind::InitList,
        CXCursor_CompoundLiteralExpr => NodeKind::CompoundLiteral,
        CXCursor_StmtExpr => NodeKind::StatementExpression,
        CXCursor_UnaryExpr | CXCursor_SizeOfPackExpr => NodeKind::SizeOf,
        CXCursor_LambdaExpr => NodeKind::Lambda,
        CXCursor_CXXNewExpr => NodeKind::New,
        CXCursor_CXXDeleteExpr => NodeKind::Delete,
        CXCursor_CXXThrowExpr => NodeKind::Throw,
        CXCursor_UnexposedExpr => match operands {
            [only] if has_same_extent(cursor, *only) => NodeKind::Implicit,
            // C++20 rewrites `a != b` as `!(a == b)`, and `a < b` as `(a <=> b) < 0`.
            [only] if is_truth(cursor) && is_truth(*only) && is_operation(*only) => NodeKind::Implicit,
            [] if cursor.extent().start().expansion().is_none() => NodeKind::Omitted,
            _ => NodeKind::OtherExpression,
        },
        _ => NodeKind::OtherExpression,
    }
}

fn is_truth(cursor: Cursor) -> bool {
    cursor.ty().is_some_and(|ty| ty.kind() == CXType_Bool)
}

fn is_operation(cursor: Cursor) -> bool {
    matches!(cursor.kind(), CXCursor_UnaryOperator | CXCursor_BinaryOperator | CXCursor_CallExpr)
}

fn has_same_extent(outer: Cursor, inner: Cursor) -> bool {
    let (outer, inner) = (outer.extent(), inner.extent());
    outer.start().token() == inner.start().token() && outer.end().token() == inner.end().token()
}

impl<'u> Copier<'_, 'u> {
    pub(super) fn expression(&mut self, cursor: Cursor<'u>) -> NodeId {
        self.nested(cursor, Self::copy_expression)
    }

    fn copy_expression(&mut self, cursor: Cursor<'u>) -> NodeId {
        let cursors = cursor.children();
        let operands: Vec<Cursor> = cursors.iter().copied().filter(|child| child.is_expression()).collect();
        let kind = kind_of(cursor, &operands);
        let id = self.add_for(kind, cursor);
        let children = match kind {
            NodeKind::Call => self.call_parts(id, cursor, &operands),
            NodeKind::Lambda => self.lambda_parts(cursor, &cursors),
            NodeKind::InitList => operands.iter().map(|&element| self.list_element(element)).collect(),
            NodeKind::Name | NodeKind::Member => {
                self.node(id).name = cursor.name();
                let target = cursor.referenced().filter(|target| target.is_declaration());
                self.node(id).referenced = target.map(|target| self.refer_to(target));
                // The arguments of a template come before the member's object, and are of no use.
                let has_object = |object: &&Cursor| object.extent().start().token() == cursor.extent().start().token();
                let object = operands.iter().find(has_object).filter(|_| kind == NodeKind::Member);
                object.map(|&object| self.expression(object)).into_iter().collect()
            }
            _ => self.parts(&cursors),
        };
        match kind {
            NodeKind::Prefix | NodeKind::Postfix => self.node(id).name = cursor.unary_symbol(),
            NodeKind::String => self.node(id).name = cursor.name(),
            NodeKind::Binary => self.node(id).name = cursor.binary_symbol(),
            _ => {}
        }
        self.adopt(id, children);
        if self.may_be_constant(id, cursor) {
            self.evaluate(id, cursor);
        }
        id
    }

    /// Whether the node's value is worth asking for: evaluating every expression would take quadratic time.
    fn may_be_constant(&self, id: NodeId, cursor: Cursor<'u>) -> bool {
        let node = &self.model[id];
        match node.kind {
            NodeKind::Literal | NodeKind::SizeOf | NodeKind::OtherExpression | NodeKind::Omitted => true,
            NodeKind::Name | NodeKind::Member => cursor.referenced().is_none_or(|target| {
                !matches!(target.kind(), CXCursor_VarDecl | CXCursor_ParmDecl | CXCursor_FieldDecl)
            }),
            NodeKind::Paren => node.in_macro,
            NodeKind::Call => node.children.len() == 1 || node.name.starts_with("__builtin_"),
            _ => false,
        }
    }

    pub(super) fn evaluate(&mut self, id: NodeId, cursor: Cursor<'u>) {
        let Some(ty) = self.model[id].ty.map(|ty| &self.model[ty]) else { return };
        // libclang gives at most 64 bits.
        let value = match ty.kind {
            TypeKind::Bool | TypeKind::Char { .. } | TypeKind::Int { .. } if ty.size <= Some(8) => cursor.evaluate(),
            TypeKind::Float | TypeKind::Double => cursor.evaluate().filter(|value| matches!(value, Constant::Float(_))),
            _ => None,
        };
        self.node(id).value = value;
    }

    fn call_parts(&mut self, id: NodeId, cursor: Cursor<'u>, operands: &[Cursor<'u>]) -> Vec<NodeId> {
        let Some(arguments) = cursor.arguments() else {
            self.node(id).kind = NodeKind::OtherExpression;
            return self.parts(operands);
        };
        let constructor = cursor.referenced().filter(|target| target.kind() == CXCursor_Constructor);
        let is_argument =
            |operand: &&Cursor| arguments.iter().any(|argument| argument.identity() == operand.identity());
        let mut parts = Vec::new();
        match operands.iter().find(|operand| !is_argument(operand)).filter(|_| constructor.is_none()) {
            Some(&callee) => {
                let callee = self.expression(callee);
                let named = &self.model[self.model.peel(callee)];
                if matches!(named.kind, NodeKind::Name | NodeKind::Member) {
                    (self.node(id).name, self.node(id).referenced) = (named.name.clone(), named.referenced);
                }
                parts.push(callee);
            }
            None => {
                self.node(id).kind = NodeKind::Construct;
                self.node(id).name = cursor.name();
                self.node(id).referenced = constructor.map(|constructor| self.refer_to(constructor));
            }
        }
        parts.extend(arguments.into_iter().map(|argument| self.expression(argument)));
        parts
    }

    fn lambda_parts(&mut self, cursor: Cursor<'u>, cursors: &[Cursor<'u>]) -> Vec<NodeId> {
        let mut parts = Vec::new();
        for &capture in cursors.iter().filter(|child| child.kind() == CXCursor_VariableRef) {
            let id = self.add_for(NodeKind::Capture, capture);
            self.node(id).name = capture.name();
            self.node(id).referenced = capture.referenced().map(|variable| self.refer_to(variable));
            parts.push(id);
        }
        let members = cursor.ty().and_then(|ty| ty.declaration()).map(Cursor::children).unwrap_or_default();
        let operator = members.into_iter().find(|member| member.name() == "operator()");
        parts.extend(operator.and_then(|operator| self.member(operator)));
        parts
    }

    fn list_element(&mut self, cursor: Cursor<'u>) -> NodeId {
        let is_untyped = cursor.ty().is_some_and(|ty| ty.kind() == CXType_Void);
        if cursor.kind() != CXCursor_UnexposedExpr || !is_untyped {
            return self.expression(cursor);
        }
        let id = self.add_for(NodeKind::Designated, cursor);
        let mut parts = Vec::new();
        for part in cursor.children() {
            if part.kind() == CXCursor_MemberRef {
                let name = self.add_for(NodeKind::Name, part);
                self.node(name).name = part.name();
                self.node(name).referenced = part.referenced().map(|field| self.refer_to(field));
                parts.push(name);
            } else if part.is_expression() {
                let value = self.expression(part);
                self.evaluate(value, part);
                parts.push(value);
            }
        }
        self.adopt(id, parts);
        id
    }
}
