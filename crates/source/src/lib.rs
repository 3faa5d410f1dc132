//! Clang's tree copied into an owned, source-faithful one, with queries and edits.

mod edit;
mod files;

pub use edit::{Edit, EditError, apply_edits};
pub use files::{File, FileId, Files, Position, Span};
