//! Clang's tree copied into an owned, source-faithful one, with queries and edits.

mod edit;
mod files;
mod model;

pub use edit::{Edit, EditError, apply_edits};
pub use files::{File, FileId, Files, Position, Span};
pub use model::{Model, ParseError};
