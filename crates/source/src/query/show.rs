//! Items as people read them.

use std::fmt::Write;

use bstr::ByteSlice;

use super::{Entity, Item, ItemId, Outline};
use crate::Files;

/// The most characters of source text in an excerpt.
const EXCERPT: usize = 48;

/// A declaration's name, or the start of any other item's text.
fn excerpt(item: &Item, files: &Files) -> String {
    let is_named = item.entity == Entity::File || (item.entity.is(Entity::Decl) && !item.name.is_empty());
    let text = if is_named { item.name.clone() } else { item.first_line(files) };
    let text = text.strip_suffix(" {").unwrap_or(&text).replace(char::is_control, " ");
    let ellipsis = if text.chars().count() > EXCERPT { "..." } else { "" };
    format!("{text:.EXCERPT$}{ellipsis}")
}

impl Item {
    pub fn first_line(&self, files: &Files) -> String {
        let line = files.text(self.span).lines().next().unwrap_or_default();
        line.to_str_lossy().trim_start_matches('\u{feff}').trim_end().to_owned()
    }

    pub fn end_line(&self, files: &Files) -> u32 {
        files[self.span.file].position(self.span.end.saturating_sub(1).max(self.span.start)).line
    }

    /// Its place and excerpt.
    pub fn summary(&self, files: &Files) -> String {
        match self.entity {
            Entity::File => files.path(self.span).display().to_string(),
            _ => format!("{} {}", files.describe(self.span), excerpt(self, files)),
        }
    }
}

impl Outline {
    /// A line for `root` and for each item at most `depth` levels below it.
    pub fn tree(&self, root: ItemId, depth: usize, files: &Files) -> String {
        let mut text = String::new();
        let mut pending = vec![(root, 0, String::new(), ["", ""])];
        while let Some((id, level, margin, [branch, trunk])) = pending.pop() {
            let item = &self[id];
            let line = files.position(item.span).line;
            let _ = writeln!(text, "{margin}{branch}{} {}  [line {line}]", item.entity.name(), excerpt(item, files));
            let children: Vec<ItemId> = self.children(id).filter(|_| level < depth).collect();
            pending.extend(children.into_iter().rev().enumerate().map(|(from_end, child)| {
                (
                    child,
                    level + 1,
                    format!("{margin}{trunk}"),
                    if from_end == 0 { ["└─ ", "   "] } else { ["├─ ", "│  "] },
                )
            }));
        }
        text
    }
}
