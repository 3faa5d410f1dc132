//! Finds chains of nested constructs by a pattern such as `f:FnDef => l:ForLoop`.

mod entity;
mod outline;
mod parts;
mod pattern;
mod search;
mod show;
#[cfg(test)]
mod tests;

pub use entity::Entity;
pub use outline::{Item, ItemId, Outline};
pub use parts::{Count, Part};
pub use pattern::{Pattern, PatternError};
pub use search::{Table, TooManyRows};
