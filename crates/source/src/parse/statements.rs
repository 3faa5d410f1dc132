//! Copies statements, and gives each part of a header its fixed position.

use clang_sys::*;

use super::copy::Copier;
use crate::ffi::Cursor;
use crate::{NodeId, NodeKind, Span, lex};

fn kind_of(cursor: Cursor) -> NodeKind {
    match cursor.kind() {
        CXCursor_CompoundStmt => NodeKind::Compound,
        CXCursor_DeclStmt => NodeKind::Declarations,
        CXCursor_IfStmt => NodeKind::If,
        CXCursor_SwitchStmt => NodeKind::Switch,
        CXCursor_CaseStmt => NodeKind::Case,
        CXCursor_DefaultStmt => NodeKind::Default,
        CXCursor_ForStmt => NodeKind::For,
        CXCursor_CXXForRangeStmt => NodeKind::RangeFor,
        CXCursor_WhileStmt => NodeKind::While,
        CXCursor_DoStmt => NodeKind::Do,
        CXCursor_BreakStmt => NodeKind::Break,
        CXCursor_ContinueStmt => NodeKind::Continue,
        CXCursor_ReturnStmt => NodeKind::Return,
        CXCursor_GotoStmt => NodeKind::Goto,
        CXCursor_LabelStmt => NodeKind::Label,
        CXCursor_NullStmt => NodeKind::Empty,
        CXCursor_CXXTryStmt => NodeKind::Try,
        CXCursor_CXXCatchStmt => NodeKind::Catch,
        CXCursor_AsmStmt | CXCursor_MSAsmStmt => NodeKind::Asm,
        _ if cursor.is_expression() => NodeKind::ExpressionStatement,
        _ => NodeKind::OtherStatement,
    }
}

impl<'u> Copier<'_, 'u> {
    pub(super) fn statement(&mut self, cursor: Cursor<'u>) -> NodeId {
        self.nested(cursor, Self::copy_statement)
    }

    fn copy_statement(&mut self, cursor: Cursor<'u>) -> NodeId {
        let kind = kind_of(cursor);
        let mut cursors = if kind == NodeKind::ExpressionStatement { vec![cursor] } else { cursor.children() };
        if matches!(kind, NodeKind::Goto | NodeKind::Label) {
            let id = self.add_for(kind, cursor);
            self.node(id).name = cursors.first().filter(|_| kind == NodeKind::Goto).unwrap_or(&cursor).name();
            cursors.retain(|child| child.is_statement() || child.is_expression());
            let children = cursors.into_iter().map(|child| self.statement(child)).collect();
            return self.finish(id, children);
        }
        cursors.retain(|child| child.is_statement() || child.is_expression() || child.is_declaration());
        // Attributes and loop pragmas wrap their statement.
        if let (CXCursor_UnexposedStmt, &[inner]) = (cursor.kind(), &cursors[..])
            && (inner.is_statement() || inner.is_expression())
            && self.first_token(cursor).is_none_or(|word| word != b"co_return")
        {
            return self.statement(inner);
        }
        let id = self.add_for(kind, cursor);
        let children = match (kind, &cursors[..]) {
            (NodeKind::Compound, _) => cursors.iter().map(|&child| self.statement(child)).collect(),
            (NodeKind::If | NodeKind::Switch, _) => self.branch_parts(id, cursor, &cursors),
            (NodeKind::Do, &[body, condition]) => vec![self.statement(body), self.expression(condition)],
            (NodeKind::Case | NodeKind::Default, [values @ .., last]) => {
                let mut children = self.parts(values);
                std::iter::zip(&children, values).for_each(|(&value, &cursor)| self.evaluate(value, cursor));
                children.push(self.statement(*last));
                children
            }
            (NodeKind::For | NodeKind::RangeFor | NodeKind::While, [header @ .., body]) => {
                let mut children = self.loop_header(id, cursor, header).unwrap_or_default();
                children.push(self.statement(*body));
                children
            }
            _ => self.parts(&cursors),
        };
        self.finish(id, children)
    }

    /// Extends a statement's span over its `;`, which Clang leaves out.
    fn finish(&mut self, id: NodeId, children: Vec<NodeId>) -> NodeId {
        use NodeKind::*;
        let last = children.iter().rev().find(|&&child| self.model[child].kind != Absent).copied();
        self.adopt(id, children);
        let (Some(span), Some(mut edges)) = (self.model[id].span, self.edges.get(&id).copied()) else { return id };
        let mut end = span.end;
        match self.model[id].kind {
            ExpressionStatement | Return | Break | Continue | Goto | Do | Asm => {
                match lex::code_tokens(self.model.files[span.file].bytes(), end as usize).next() {
                    Some(token) if token.text == b";" => end = token.range.end as u32,
                    _ => edges.is_whole &= edges.ends_in_macro,
                }
            }
            If | Switch | Case | Default | For | RangeFor | While | Label | Extent => {
                if let Some(last) = last
                    && let (Some(inner), Some(inner_edges)) = (self.model[last].span, self.edges.get(&last))
                    && inner.file == span.file
                    && inner.end >= end
                {
                    (end, edges.ends_in_macro) = (inner.end, inner_edges.ends_in_macro);
                    edges.is_whole &= inner_edges.is_whole;
                }
            }
            _ => {}
        }
        self.node(id).span = Some(Span { end, ..span });
        self.edges.insert(id, edges);
        id
    }

    pub(super) fn first_token(&self, cursor: Cursor<'u>) -> Option<&'u [u8]> {
        let (file, offset) = cursor.extent().start().spelling()?;
        Some(lex::tokens(self.unit.contents(file), offset as usize).next()?.text)
    }

    /// For each clause between the parentheses after a statement's keyword, whether it holds anything.
    fn clauses(&self, cursor: Cursor<'u>) -> Option<Vec<bool>> {
        let (file, offset) = cursor.extent().start().spelling()?;
        let mut tokens = lex::code_tokens(self.unit.contents(file), offset as usize).skip(1);
        tokens.find(|token| token.text != b"constexpr").filter(|token| token.text == b"(")?;
        let (mut clauses, mut depth) = (vec![false], 0);
        for token in tokens {
            match (token.text, depth) {
                (b")", 0) => return Some(clauses),
                (b";", 0) => {
                    clauses.push(false);
                    continue;
                }
                (b"(" | b"{", _) => depth += 1,
                (b")" | b"}", _) => depth -= 1,
                _ => {}
            }
            *clauses.last_mut()? = true;
        }
        None
    }

    fn loop_header(&mut self, id: NodeId, cursor: Cursor<'u>, header: &[Cursor<'u>]) -> Option<Vec<NodeId>> {
        match (self.model[id].kind, header) {
            (NodeKind::While, &[condition]) => {
                let condition = self.expression(condition);
                let start = self.model[id].span.map(Span::before);
                if !start.is_some_and(|start| self.extents.contains(&start)) {
                    return Some(vec![condition]);
                }
                self.node(id).kind = NodeKind::Extent;
                let (mut rest, mut operands) = (self.model.peel(condition), Vec::new());
                while let (",", &[left, right]) = (self.model[rest].name.as_str(), &self.model[rest].children[..]) {
                    operands.push(right);
                    rest = left;
                }
                operands.push(rest);
                operands.reverse();
                Some(operands)
            }
            // libclang hides the statement in `for (statement; variable : range)`.
            (NodeKind::RangeFor, [_, _]) if self.clauses(cursor)?.len() == 1 => {
                Some(self.parts(header)).filter(|parts| parts.len() == 2)
            }
            (NodeKind::For, _) if !header.iter().any(|part| part.is_declaration()) => {
                let present = if header.len() == 3 { vec![true; 3] } else { self.clauses(cursor)? };
                (present.len() == 3 && present.iter().filter(|&&is| is).count() == header.len()).then_some(())?;
                let mut parts = header.iter();
                let part = |(index, is_present)| match if is_present { parts.next() } else { None } {
                    None => self.add(NodeKind::Absent),
                    Some(&part) if index == 0 => self.statement(part),
                    Some(&part) => self.expression(part),
                };
                Some(present.into_iter().enumerate().map(part).collect())
            }
            _ => None,
        }
    }

    fn branch_parts(&mut self, id: NodeId, cursor: Cursor<'u>, cursors: &[Cursor<'u>]) -> Vec<NodeId> {
        let has_clause = || self.clauses(cursor).is_some_and(|clauses| clauses == [true, true]);
        let is_if = self.model[id].kind == NodeKind::If;
        let has_init = match cursors {
            [first, ..] if !first.is_expression() => true,
            [_, second, _, ..] => second.is_expression() && (!is_if || cursors.len() > 3 || has_clause()),
            _ => false,
        };
        let (init, rest) = cursors.split_at(usize::from(has_init));
        // A header with both a statement and a variable is not taken apart.
        let both = init.first().is_some_and(|first| first.is_declaration()) && has_clause();
        let ([condition, arms @ ..], false) = (rest, both) else { return self.irregular(id, cursors) };
        if !condition.is_expression() || arms.is_empty() || arms.len() > 1 + usize::from(is_if) {
            return self.irregular(id, cursors);
        }
        let init = match init.first() {
            Some(&init) if init.is_declaration() => self.member(init),
            init => init.map(|&init| self.statement(init)),
        };
        let mut parts = vec![init.unwrap_or_else(|| self.add(NodeKind::Absent)), self.expression(*condition)];
        parts.extend(arms.iter().map(|&arm| self.statement(arm)));
        if is_if && arms.len() == 1 {
            parts.push(self.add(NodeKind::Absent));
        }
        parts
    }

    fn irregular(&mut self, id: NodeId, cursors: &[Cursor<'u>]) -> Vec<NodeId> {
        self.node(id).kind = NodeKind::OtherStatement;
        self.parts(cursors)
    }
}
