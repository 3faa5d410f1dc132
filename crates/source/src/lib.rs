//! Clang's tree copied into an owned, source-faithful one, with queries and edits.

mod edit;
mod ffi;
mod files;
pub mod lex;
mod model;
mod parse;
mod pragma;
pub mod query;
mod tree;

pub use edit::{Edit, EditError, apply_edits};
pub use files::{File, FileId, Files, Position, Span};
pub use model::{Language, Model, ParseError, TranslationUnit, with_deep_stack};
pub use pragma::Pragma;
pub use tree::*;
