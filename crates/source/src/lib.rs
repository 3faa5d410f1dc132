//! Clang's tree copied into an owned, source-faithful one, with queries, edits and versions.

mod edit;
mod ffi;
mod files;
pub mod instrument;
pub mod lex;
mod macros;
mod model;
mod parse;
mod patch;
mod pragma;
mod prefix;
pub mod query;
mod tree;
pub mod versions;

pub use edit::{Edit, EditError, apply_edits};
pub use files::{File, FileId, Files, Position, Span, is_opencl};
pub use macros::Macro;
pub use model::{Language, Model, OwnFlags, ParseError, STACK_BYTES, TranslationUnit, enables_openmp, with_deep_stack};
pub use parse::load_parser;
pub use patch::unified_diff;
pub use pragma::Pragma;
pub use prefix::{OPENMP_TEST, Prefix, is_own_header};
pub use tree::*;
