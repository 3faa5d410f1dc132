//! Code put before, after, inside or in the place of a construct, and gathered into the edits of one commit.

mod lines;
mod place;
#[cfg(test)]
mod tests;
mod tokens;

use std::str::FromStr;

use bstr::BString;

use self::place::{Piece, Placer};
use crate::query::{ItemId, Outline};
use crate::{Edit, Model, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Before,
    After,
    Replace,
    /// First in the body.
    Begin,
    /// Last in the body, but before a jump that ends it.
    End,
}

impl FromStr for Position {
    type Err = String;

    fn from_str(name: &str) -> Result<Position, String> {
        Ok(match name {
            "before" => Position::Before,
            "after" => Position::After,
            "replace" => Position::Replace,
            "begin" => Position::Begin,
            "end" => Position::End,
            _ => return Err(format!("unknown position `{name}`; give before, after, replace, begin or end")),
        })
    }
}

/// Its text is the whole message for the user, and starts with a place.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct InstrumentError(pub String);

/// The part of the source that a change depends on.
#[derive(Clone, Copy, Debug)]
enum Claim {
    Replaces(Span),
    /// It adds to the outside of this.
    Borders(Span),
    Enters(Span),
}

impl Claim {
    fn span(self) -> Span {
        let (Claim::Replaces(span) | Claim::Borders(span) | Claim::Enters(span)) = self;
        span
    }

    fn destroys(self, other: Claim) -> bool {
        let Claim::Replaces(gone) = self else { return false };
        let span = other.span();
        let meets = gone.file == span.file && gone.start < span.end && span.start < gone.end;
        match other {
            Claim::Replaces(_) => meets,
            Claim::Borders(_) => meets && !span.contains(gone),
            Claim::Enters(_) => meets && gone.contains(span),
        }
    }
}

/// The changes to one version that are not committed yet. One that is refused leaves the others as they were.
#[derive(Clone, Debug, Default)]
pub struct Pending {
    pieces: Vec<Piece>,
    claims: Vec<Claim>,
}

impl Pending {
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    pub fn instrument(
        &mut self,
        model: &Model,
        outline: &Outline,
        item: ItemId,
        position: Position,
        code: &[u8],
    ) -> Result<(), InstrumentError> {
        let (pieces, claim) = Placer { model, outline }.place(item, position, code)?;
        self.add(model, pieces, vec![claim])
    }

    /// Adds a rewrite's edits. An insertion that another rewrite has asked for is made once.
    pub fn rewrite(&mut self, model: &Model, edits: Vec<Edit>) -> Result<(), InstrumentError> {
        let claim = |edit: &Edit| match edit.span.range().is_empty() {
            true => Claim::Borders(edit.span),
            false => Claim::Replaces(edit.span),
        };
        let claims = edits.iter().map(claim).collect();
        self.add(model, edits.into_iter().map(Piece::of_rewrite).collect(), claims)
    }

    fn add(&mut self, model: &Model, pieces: Vec<Piece>, claims: Vec<Claim>) -> Result<(), InstrumentError> {
        for &new in &claims {
            if let Some(old) = self.claims.iter().find(|old| old.destroys(new) || new.destroys(**old)) {
                let [new, old] = [new, *old].map(|claim| model.files().describe(claim.span()));
                return Err(InstrumentError(format!(
                    "{new}: this edit overlaps an earlier one at {old}; commit the first, then query again"
                )));
            }
        }
        for piece in pieces {
            if !(piece.is_shared && self.pieces.contains(&piece)) {
                self.pieces.push(piece);
            }
        }
        self.claims.extend(claims);
        Ok(())
    }

    /// In the order in which they appear in the files.
    pub fn edits(&self) -> Vec<Edit> {
        let mut pieces: Vec<&Piece> = self.pieces.iter().collect();
        pieces.sort_by_key(|piece| (piece.span, piece.order));
        pieces.into_iter().map(|piece| Edit::new(piece.span, BString::clone(&piece.text))).collect()
    }
}
