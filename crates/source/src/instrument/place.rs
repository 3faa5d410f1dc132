//! Where in the text a position is, for each kind of construct.

use bstr::BString;

use super::{Claim, InstrumentError, Position, lines};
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
            Position::Begin | Position::End => self.in_body(id, position == Position::Begin, code),
            Position::Replace => self.replace(id, code),
            _ if self.stands_alone(id) => self.beside(id, position == Position::Before, code, Layer::Code),
            _ => match self.outline.ancestors(id).find(|&outer| self.stands_alone(outer)) {
                Some(outer) if lines::is_statement(code) => self.place(outer, position, code),
                _ => {
                    self.require_editable(id)?;
                    let (side, at) = if position == Position::Before {
                        (Side::Leads, span.start)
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

    /// The end of the last token that comes before it and is no directive.
    fn previous_end(&self, id: ItemId) -> u32 {
        let span = self.outline[id].span;
        let parent = self.outline[id].parent.unwrap_or(id);
        let is_earlier = |other: &Span| other.file == span.file && other.end <= span.start;
        let siblings = self.outline.children(parent).take_while(|&other| other < id).map(|other| &self.outline[other]);
        let earlier =
            siblings.filter(|other| other.entity != Entity::Pragma).map(|other| other.span).filter(is_earlier);
        let from = earlier.last().map_or(self.outline[parent].span.start.min(span.start), |other| other.end);
        let mut pragmas = self.model.pragmas().iter().filter(|pragma| pragma.precedes(span));
        let limit = pragmas.next().map_or(span.start, |pragma| pragma.span.start);
        let tokens = lex::code_tokens(self.file(id).bytes(), from as usize);
        tokens
            .take_while(|token| token.range.start < limit as usize)
            .last()
            .map_or(from, |token| token.range.end as u32)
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
        let (file, opening) = (self.file(arm), self.previous_end(arm));
        let owner = self.outline[arm].parent.map_or(opening, |owner| self.outline[owner].span.start.min(opening));
        let (closing, text) = lines::trailing(file, self.outline[arm].span.end, b"}", file.indentation(owner));
        Ok(vec![
            self.piece(arm, Side::Leads, Layer::Brace, opening, " {".into()),
            self.piece(arm, Side::Follows, Layer::Brace, closing, text),
        ])
    }

    /// That of its line, or one level more where it does not start that.
    fn indentation(&self, id: ItemId) -> Vec<u8> {
        let (file, start) = (self.file(id), self.outline[id].span.start);
        if file.starts_line(start) { file.indentation(start).to_vec() } else { deeper(file.indentation(start)) }
    }

    fn beside(&self, id: ItemId, is_before: bool, code: &[u8], layer: Layer) -> Placed {
        self.require_editable(id)?;
        let (file, item) = (self.file(id), &self.outline[id]);
        if item.entity == Entity::Pragma
            && let Some(arm) = self.arm_after(id)
        {
            return self.beside(arm, true, code, layer);
        }
        let is_pragma = is_before && lines::is_only_pragmas(code);
        // A pragma for a loop needs no braces, and they would spoil a perfect nest.
        let mut pieces = if is_pragma && matches!(layer, Layer::Code) { Vec::new() } else { self.braces(id)? };
        let indentation = self.indentation(id);
        pieces.push(if is_pragma && matches!(layer, Layer::Code) || is_before && item.entity == Entity::Pragma {
            let text = lines::leading(file, item.span.start, code, &indentation);
            self.piece(id, Side::Leads, Layer::Pragma, item.span.start, text)
        } else if is_before {
            let at = self.start_with_pragmas(id);
            self.piece(id, Side::Leads, layer, at, lines::leading(file, at, code, &indentation))
        } else {
            let (at, text) = lines::trailing(file, self.end_with_semicolon(id), code, &indentation);
            self.piece(id, Side::Follows, layer, at, text)
        });
        Ok((pieces, Claim::Borders(item.span)))
    }

    /// The statement without braces that a pragma stands before.
    fn arm_after(&self, pragma: ItemId) -> Option<ItemId> {
        let mut later = self.outline.children(self.outline[pragma].parent?).filter(|&other| other > pragma);
        later
            .find(|&other| self.outline[other].node.is_some())
            .filter(|&next| self.outline[next].node.is_some_and(|node| self.is_arm(node)))
    }

    fn start_with_pragmas(&self, id: ItemId) -> u32 {
        let (file, span) = (self.file(id), self.outline[id].span);
        let operators =
            self.model.pragmas().iter().filter(|it| it.precedes(span) && file.bytes()[it.span.start as usize] != b'#');
        let start = operators.map(|pragma| pragma.span.start).min().unwrap_or(span.start);
        lines::before_pragmas(file, self.previous_end(id), start)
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
            if item.entity.is(Entity::Stmt) && !is_one_statement(code) { self.braces(id)? } else { Vec::new() };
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
        let indentation = first.map_or_else(|| deeper(file.indentation(opening - 1)), |&first| self.indentation(first));
        let last_jump = inner.last().copied().filter(|&last| self.outline[last].entity.is(Entity::JumpStmt));
        let pieces = if is_begin {
            let (at, text) = lines::trailing(file, opening, code, &indentation);
            vec![self.piece(body, Side::Follows, Layer::BodyEdge, at, text)]
        } else if let Some(jump) = last_jump {
            self.beside(jump, true, code, Layer::Code)?.0
        } else {
            let at = span.end - 1;
            vec![self.piece(body, Side::EndsBlock, Layer::BodyEdge, at, lines::leading(file, at, code, &indentation))]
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
                let text = [&**lines::trailing(file, span.end, code, b"").1, file.newline().as_bytes()].concat().into();
                (span.after(), text, (Side::EndsBlock, 0), Claim::Enters(span))
            }
        };
        (vec![Piece { span: at, text, order, is_shared: false }], claim)
    }
}

fn deeper(indentation: &[u8]) -> Vec<u8> {
    [indentation, if indentation.contains(&b'\t') { b"\t" } else { b"    " }].concat()
}

/// Whether `code` is sure to stay one statement as an arm, whatever follows it. An `if` could capture a later `else`.
fn is_one_statement(code: &[u8]) -> bool {
    let (mut depth, mut ends) = (0, Vec::new());
    for token in lex::code_tokens(code, 0) {
        depth += i32::from(matches!(token.text, b"{" | b"(")) - i32::from(matches!(token.text, b"}" | b")"));
        if depth == 0 && token.text == b"if" {
            return false;
        }
        ends.push(depth == 0 && matches!(token.text, b";" | b"}"));
    }
    ends.pop() == Some(true) && !ends.contains(&true)
}
