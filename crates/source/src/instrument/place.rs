//! Where in the text a position is, for each kind of construct.

use bstr::BString;

use super::lines::Lines;
use super::{Claim, InstrumentError, Position, lines, tokens};
use crate::query::{Entity, ItemId, Outline, Part};
use crate::{Edit, File, Model, NodeId, NodeKind, Span, lex};

#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub span: Span,
    pub text: BString,
    /// Among the pieces at one offset.
    pub order: (Side, i32),
    /// Several changes may ask for it, and it is made once.
    pub is_shared: bool,
}

/// At one offset, what follows an earlier construct comes before what leads a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Follows,
    Leads,
    EndsBlock,
    SplitsLine,
    /// Part of the expression that starts there.
    Joins,
}

/// How near to its construct a piece stays, from the outside in.
#[derive(Clone, Copy)]
enum Layer {
    Brace,
    BodyEdge,
    Code,
    Pragma,
}

impl Piece {
    pub fn of_rewrite(Edit { span, text }: Edit) -> Piece {
        // What a rewrite inserts, such as a function, stays outside the user's own additions.
        Piece { span, text, order: (Side::Leads, 0), is_shared: span.range().is_empty() }
    }
}

type Placed = Result<(Vec<Piece>, Claim), InstrumentError>;

pub struct Placer<'m> {
    pub model: &'m Model,
    pub outline: &'m Outline,
}

impl Placer<'_> {
    pub fn place(&self, id: ItemId, position: Position, code: &[u8]) -> Placed {
        let (item, span) = (&self.outline[id], self.outline[id].span);
        match position {
            _ if item.entity == Entity::File => Ok(self.in_file(span, position, code)),
            Position::Begin | Position::End if item.entity == Entity::SwitchStmt => {
                Err(self.refuse(id, "runs only its cases; edit those, or use before or after"))
            }
            Position::Begin | Position::End => self.in_body(id, position == Position::Begin, code),
            Position::Replace => self.replace(id, code),
            _ if self.stands_alone(id) => {
                self.beside(self.whole_declaration(id), position == Position::Before, code, Layer::Code)
            }
            // The braces of a function or a `try` have to stay next to it.
            _ if item.entity == Entity::Block && tokens::is_statement(code) => {
                self.in_body(id, position == Position::Before, code)
            }
            _ => match self.outline.ancestors(id).find(|&outer| self.stands_alone(outer)) {
                Some(outer)
                    if tokens::is_statement(code)
                        && position == Position::After
                        && self.outline[outer].entity.is(Entity::JumpStmt) =>
                {
                    Err(self.refuse(id, "is in a jump, after which a statement would never run; use before"))
                }
                Some(outer) if tokens::is_statement(code) => self.place(outer, position, code),
                _ => {
                    self.require_editable(id)?;
                    let (side, at) = if position == Position::Before {
                        (Side::Joins, span.start)
                    } else {
                        (Side::Follows, span.end)
                    };
                    let text = lines::in_place(self.file(id), at, code, at);
                    Ok((vec![self.piece(id, side, Layer::Code, at, text)], Claim::Borders(span)))
                }
            },
        }
    }

    fn file(&self, id: ItemId) -> &File {
        &self.model.files()[self.outline[id].span.file]
    }

    fn refuse(&self, id: ItemId, why: &str) -> InstrumentError {
        let item = &self.outline[id];
        InstrumentError(format!("{}: this {} {why}", self.model.files().describe(item.span), item.entity.name()))
    }

    fn is_editable(&self, id: ItemId) -> bool {
        self.outline[id].node.is_none_or(|node| self.model[node].editable)
    }

    fn require_editable(&self, id: ItemId) -> Result<(), InstrumentError> {
        let Some(outer) = self.outline.ancestors(id).find(|&outer| !self.is_editable(id) && self.is_editable(outer))
        else {
            return Ok(());
        };
        let (text, outer) = (self.outline[id].first_line(self.model.files()), self.outline[outer].entity.name());
        Err(self.refuse(id, &format!("is only part of what a macro writes in `{text}`; edit the {outer} around it")))
    }

    fn piece(&self, id: ItemId, side: Side, layer: Layer, at: u32, text: BString) -> Piece {
        let nearness = 4 * self.outline.ancestors(id).count() as i32 + layer as i32;
        let span = Span { start: at, end: at, ..self.outline[id].span };
        let order = (side, if side == Side::Follows { -nearness } else { nearness });
        Piece { span, text, order, is_shared: matches!(layer, Layer::Brace) }
    }

    fn lines(&self, id: ItemId, side: Side, layer: Layer, Lines { at, text, splits_line }: Lines) -> Vec<Piece> {
        let (file, piece) = (self.file(id), self.piece(id, side, layer, at, text));
        let blanks = file.bytes()[at as usize..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let split = splits_line.then(|| Piece {
            span: Span { end: at + blanks as u32, ..piece.span },
            text: lines::new_line(file, &lines::indentation_at(file, at)),
            order: (Side::SplitsLine, 0),
            is_shared: true,
        });
        [piece].into_iter().chain(split).collect()
    }

    /// Whether lines of code can go around it, given braces.
    fn stands_alone(&self, id: ItemId) -> bool {
        use NodeKind::*;
        let Some(node) = self.outline[id].node else { return true };
        let Some(parent) = self.model[node].parent else { return false };
        match self.model[parent].kind {
            Unit | Namespace | Record | Compound => true,
            Label | Case | Default | Extent => self.model[node].kind.is_statement(),
            _ => self.is_arm(node),
        }
    }

    /// Whether it is the one statement that a loop or a conditional governs.
    fn is_arm(&self, node: NodeId) -> bool {
        self.model[node].parent.is_some_and(|parent| {
            self.model[parent].kind.is_statement()
                && [Part::Body, Part::Else].iter().any(|&part| self.model.part(parent, part) == Some(node))
        })
    }

    /// The end of the construct before it, or the start of the one around it.
    fn gap_start(&self, id: ItemId) -> u32 {
        let (span, parent) = (self.outline[id].span, self.outline[id].parent.unwrap_or(id));
        let siblings = self.outline.children(parent).take_while(|&other| other < id).map(|other| &self.outline[other]);
        let earlier =
            siblings.filter(|it| it.entity != Entity::Pragma && it.span.file == span.file && it.span.end <= span.start);
        earlier.last().map_or(self.outline[parent].span.start.min(span.start), |other| other.span.end)
    }

    /// Braces around the arm that `id` is, with its labels. None if it is in a list of statements.
    fn braces(&self, id: ItemId) -> Result<Vec<Piece>, InstrumentError> {
        use NodeKind::*;
        let Some(node) = self.outline[id].node else { return Ok(Vec::new()) };
        let labels =
            self.model.ancestors(node).take_while(|&it| matches!(self.model[it].kind, Label | Case | Default | Extent));
        let arm = Some(labels.last().unwrap_or(node)).filter(|&arm| self.is_arm(arm));
        let shown = arm.map(|arm| if self.model[arm].kind == Extent { node } else { arm });
        let Some(arm) = shown.and_then(|arm| self.outline.item_of(self.model, arm)) else { return Ok(Vec::new()) };
        self.require_editable(arm)?;
        let (file, start) = (self.file(arm), self.start_with_pragmas(arm));
        let owner = self.outline[arm].parent.map_or(start, |owner| self.outline[owner].span.start.min(start));
        let header_end = lex::tokens(&file.bytes()[..start as usize], self.gap_start(arm) as usize).last();
        let mut pieces = match header_end.filter(|token| !token.is_directive()) {
            Some(token) => vec![self.piece(arm, Side::Leads, Layer::Brace, token.range.end as u32, " {".into())],
            // Both braces have to be under the same `#if`.
            None => {
                self.lines(arm, Side::Leads, Layer::Brace, lines::leading(file, start, b"{", file.indentation(start)))
            }
        };
        let closing = lines::trailing(file, self.outline[arm].span.end, b"}", file.indentation(owner));
        pieces.extend(self.lines(arm, Side::Follows, Layer::Brace, closing));
        Ok(pieces)
    }

    fn indentation(&self, id: ItemId) -> Vec<u8> {
        lines::indentation_at(self.file(id), self.start_with_prefixes(id))
    }

    fn beside(&self, id: ItemId, is_before: bool, code: &[u8], layer: Layer) -> Placed {
        self.require_editable(id)?;
        let (file, item) = (self.file(id), &self.outline[id]);
        if item.entity == Entity::Pragma
            && let Some(arm) = self.arm_after(id)
        {
            return self.beside(arm, true, code, layer);
        }
        let is_pragma = is_before && tokens::is_only_pragmas(code);
        // A pragma for a loop needs no braces, and they would spoil a perfect nest.
        let mut pieces = if is_pragma && matches!(layer, Layer::Code) { Vec::new() } else { self.braces(id)? };
        let indentation = self.indentation(id);
        pieces.extend(if is_pragma && matches!(layer, Layer::Code) || is_before && item.entity == Entity::Pragma {
            self.lines(
                id,
                Side::Leads,
                Layer::Pragma,
                lines::leading(file, self.start_with_prefixes(id), code, &indentation),
            )
        } else if is_before {
            self.lines(id, Side::Leads, layer, lines::leading(file, self.start_with_pragmas(id), code, &indentation))
        } else if self.gives_value(id) {
            return Err(self.refuse(id, "gives the value of a statement expression, so nothing may follow it"));
        } else {
            self.lines(id, Side::Follows, layer, lines::trailing(file, self.end_with_semicolon(id), code, &indentation))
        });
        Ok((pieces, Claim::Borders(item.span)))
    }

    /// The `typedef` or the variable that a type is defined in, which stands beside it in the tree.
    fn whole_declaration(&self, id: ItemId) -> ItemId {
        let item = &self.outline[id];
        let is_type = matches!(item.entity, Entity::RecordDecl | Entity::EnumDecl) && self.is_editable(id);
        let mut siblings = item.parent.filter(|_| is_type).into_iter().flat_map(|parent| self.outline.children(parent));
        siblings.find(|&other| other != id && self.outline[other].span.contains(item.span)).unwrap_or(id)
    }

    fn gives_value(&self, id: ItemId) -> bool {
        self.outline[id].node.is_some_and(|node| match self.model.ancestors(node).take(2).collect::<Vec<_>>()[..] {
            [block, outer] => {
                self.model[outer].kind == NodeKind::StatementExpression
                    && self.model[block].children.last() == Some(&node)
            }
            _ => false,
        })
    }

    fn start_with_prefixes(&self, id: ItemId) -> u32 {
        tokens::before_prefixes(self.file(id), self.gap_start(id), self.outline[id].span.start)
    }

    /// The statement without braces that a pragma stands before.
    fn arm_after(&self, pragma: ItemId) -> Option<ItemId> {
        let mut later = self.outline.children(self.outline[pragma].parent?).filter(|&other| other > pragma);
        later
            .find(|&other| self.outline[other].node.is_some())
            .filter(|&next| self.outline[next].node.is_some_and(|node| self.is_arm(node)))
    }

    fn start_with_pragmas(&self, id: ItemId) -> u32 {
        let (file, span) = (self.file(id), Span { start: self.start_with_prefixes(id), ..self.outline[id].span });
        let operators =
            self.model.pragmas().iter().filter(|it| it.precedes(span) && file.bytes()[it.span.start as usize] != b'#');
        let start = operators.map(|pragma| pragma.span.start).min().unwrap_or(span.start);
        tokens::before_pragmas(file, self.gap_start(id), start)
    }

    /// A declaration's span stops before its `;` and any further declarators.
    fn end_with_semicolon(&self, id: ItemId) -> u32 {
        let item = &self.outline[id];
        if !item.entity.is(Entity::Decl) || matches!(item.entity, Entity::FnDef | Entity::Namespace) {
            return item.span.end;
        }
        let mut depth = 0;
        let semicolon = lex::code_tokens(self.file(id).bytes(), item.span.end as usize).find(|token| {
            depth += i32::from(token.text == b"{") - i32::from(token.text == b"}");
            depth == 0 && token.text == b";"
        });
        let is_macro = item.node.is_some_and(|node| self.model[node].in_macro);
        semicolon
            .filter(|it| !is_macro || it.range.start == item.span.end as usize)
            .map_or(item.span.end, |it| it.range.end as u32)
    }

    fn replace(&self, id: ItemId, code: &[u8]) -> Placed {
        self.require_editable(id)?;
        let (item, file) = (&self.outline[id], self.file(id));
        let shares_type = |other: ItemId| other < id && self.outline[other].span.start == item.span.start;
        if item.entity.is(Entity::Decl)
            && item.parent.is_some_and(|parent| self.outline.children(parent).any(shares_type))
        {
            return Err(self.refuse(id, "shares its text with an earlier declaration; replace the whole statement"));
        }
        let mut pieces =
            if item.entity.is(Entity::Stmt) && !tokens::is_one_statement(code) { self.braces(id)? } else { Vec::new() };
        let text = lines::in_place(file, item.span.start, code, item.span.end);
        pieces.push(Piece { span: item.span, text, order: (Side::Leads, 0), is_shared: false });
        Ok((pieces, Claim::Replaces(item.span)))
    }

    fn in_body(&self, owner: ItemId, is_begin: bool, code: &[u8]) -> Placed {
        let has_own_braces = |id: ItemId| {
            matches!(self.outline[id].entity, Entity::Block | Entity::RecordDecl | Entity::Namespace | Entity::TryStmt)
        };
        let body = match self.outline[owner].node {
            Some(_) if has_own_braces(owner) => Some(owner),
            node => node.and_then(|node| self.outline.item_of(self.model, self.model.part(node, Part::Body)?)),
        };
        let body = body.ok_or_else(|| self.refuse(owner, "has no body; use before or after"))?;
        let (file, span) = (self.file(body), self.outline[body].span);
        let is_written = self.outline[body].node.is_some_and(|node| !self.model[node].in_macro);
        let opening = lex::code_tokens(file.bytes(), span.start as usize).find(|token| token.text == b"{");
        let opening = opening
            .map(|token| token.range.end as u32)
            .filter(|&end| end < span.end && file.bytes()[span.end as usize - 1] == b'}');
        let Some(opening) = opening.filter(|_| {
            is_written && has_own_braces(body) && (body == owner || self.outline[body].entity == Entity::Block)
        }) else {
            if !self.stands_alone(body) || body == owner {
                return Err(self.refuse(owner, "has no braces in its own text; use before or after"));
            }
            let (pieces, _) =
                self.beside(body, is_begin || self.outline[body].entity.is(Entity::JumpStmt), code, Layer::BodyEdge)?;
            // The body itself may still be replaced.
            return Ok((pieces, Claim::Borders(span)));
        };
        let inner: Vec<ItemId> =
            self.outline.children(body).filter(|&it| self.outline[it].span.start >= opening).collect();
        let first = inner
            .iter()
            .find(|&&it| self.outline[it].entity != Entity::Pragma && file.starts_line(self.outline[it].span.start));
        let indentation =
            first.map_or_else(|| lines::deeper(file.indentation(opening - 1)), |&first| self.indentation(first));
        let last_jump = inner
            .last()
            .copied()
            .filter(|&last| self.outline[last].entity.is(Entity::JumpStmt) || self.gives_value(last));
        let pieces = if is_begin {
            self.lines(body, Side::Follows, Layer::BodyEdge, lines::trailing(file, opening, code, &indentation))
        } else if let Some(jump) = last_jump {
            self.beside(jump, true, code, Layer::Code)?.0
        } else {
            self.lines(body, Side::EndsBlock, Layer::BodyEdge, lines::leading(file, span.end - 1, code, &indentation))
        };
        Ok((pieces, Claim::Enters(span)))
    }

    fn in_file(&self, span: Span, position: Position, code: &[u8]) -> (Vec<Piece>, Claim) {
        let file = &self.model.files()[span.file];
        let top = Span { start: file.text_start(), ..span };
        let (at, text, order, claim) = match position {
            Position::Replace => (top, lines::with_line_ends(file, code), (Side::Leads, 0), Claim::Replaces(span)),
            Position::Before | Position::Begin => {
                let text =
                    [&*lines::with_line_ends(file, code.trim_ascii()), file.newline().as_bytes()].concat().into();
                (top.before(), text, (Side::Follows, 0), Claim::Enters(span))
            }
            Position::After | Position::End => {
                let text =
                    [&**lines::trailing(file, span.end, code, b"").text, file.newline().as_bytes()].concat().into();
                (span.after(), text, (Side::EndsBlock, 0), Claim::Enters(span))
            }
        };
        (vec![Piece { span: at, text, order, is_shared: false }], claim)
    }
}
