//! The names that data can go by, and the paths to them, as the runtime gets them and as the user reads them.

use std::collections::HashMap;

use hotloop_source::Span;
use indexmap::{IndexMap, IndexSet};

use super::shapes::Member;
use crate::trial::Report;

/// Slots 1 to this carry the arguments of indirect calls, by position.
pub const POSITIONS: usize = 16;

pub type SlotId = usize;
pub type PathId = usize;

/// How the runtime finds an *origin*: the name of the array that some data belongs to, and whether it is local.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Unknown,
    /// What was last bound to the slot in this entry, or else the slot's own name.
    Slot(SlotId),
    /// What a caller has passed for the slot, before the callee's body begins.
    Passed(SlotId),
    Field(PathId, usize),
    /// What a pointer stored there leads to: the same name but not local, unless the entry has stored another.
    Loaded(PathId),
    Local(PathId),
}

pub const UNKNOWN: PathId = 0;

/// A variable, a `this`, or the value of an expression.
#[derive(Clone, Debug, Default)]
pub struct Slot {
    pub name: String,
    /// The callee that it belongs to. `None` for a global, and in the target's own function.
    pub callee: Option<String>,
    pub span: Option<Span>,
    /// The function whose every call has its own binding of it; 0 for none.
    pub frame: usize,
    /// Counted from 1 for `this`; 0 unless it is a parameter.
    pub position: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SlotKey {
    Position(usize),
    Linked(String),
    At(Span, String),
}

pub struct Tables {
    pub slots: IndexMap<SlotKey, Slot>,
    pub paths: IndexSet<Step>,
    pub fields: IndexSet<String>,
    /// By the span of their bodies.
    frames: IndexSet<Span>,
    layouts: IndexSet<Vec<Member>>,
}

/// An origin's name, as the user knows it.
#[derive(Clone, Debug)]
pub struct Name {
    /// `grid.cells`, also where the source has `grid->cells`.
    pub text: String,
    pub callee: Option<String>,
    /// The declaration of the variable that it starts with.
    pub span: Option<Span>,
    /// The origins that it is a part of.
    pub wholes: Vec<u64>,
}

impl Tables {
    pub fn new() -> Tables {
        let unnamed = || Slot { name: "(unnamed)".into(), ..Slot::default() };
        Tables {
            slots: (0..=POSITIONS).map(|position| (SlotKey::Position(position), unnamed())).collect(),
            paths: IndexSet::from([Step::Unknown]),
            fields: IndexSet::new(),
            frames: IndexSet::new(),
            layouts: IndexSet::new(),
        }
    }

    pub fn path(&mut self, step: Step) -> PathId {
        let step = match step {
            Step::Loaded(UNKNOWN) | Step::Field(UNKNOWN, _) => Step::Unknown,
            Step::Loaded(inner) if matches!(self.paths[inner], Step::Local(UNKNOWN)) => Step::Unknown,
            other => other,
        };
        self.paths.insert_full(step).0
    }

    pub fn field(&mut self, whole: PathId, name: &str) -> PathId {
        let field = self.fields.insert_full(name.into()).0;
        self.path(Step::Field(whole, field))
    }

    pub fn frame(&mut self, body: Span) -> usize {
        self.frames.insert_full(body).0 + 1
    }

    pub fn layout(&mut self, members: Vec<Member>) -> usize {
        self.fields.extend(members.iter().map(|member| member.name.clone()));
        self.layouts.insert_full(members).0 + 1
    }

    pub fn root(&self, path: PathId) -> Option<SlotId> {
        match self.paths[path] {
            Step::Unknown => None,
            Step::Slot(slot) | Step::Passed(slot) => Some(slot),
            Step::Field(inner, _) | Step::Loaded(inner) | Step::Local(inner) => self.root(inner),
        }
    }

    /// `path`, starting from `start` in place of its slot.
    pub fn rerooted(&mut self, path: PathId, start: PathId) -> PathId {
        let step = match self.paths[path] {
            Step::Unknown | Step::Slot(_) | Step::Passed(_) => return start,
            Step::Field(inner, field) => Step::Field(self.rerooted(inner, start), field),
            Step::Loaded(inner) => Step::Loaded(self.rerooted(inner, start)),
            Step::Local(inner) => Step::Local(self.rerooted(inner, start)),
        };
        self.path(step)
    }

    /// Whatever the slots hold.
    pub fn is_local(&self, path: PathId) -> bool {
        match self.paths[path] {
            Step::Local(_) => true,
            Step::Field(whole, _) => self.is_local(whole),
            _ => false,
        }
    }

    /// The macros that origins.c and values.c expect.
    pub fn as_c(&self) -> String {
        let path = |step: &Step| match *step {
            Step::Unknown => "{UNKNOWN},".into(),
            Step::Slot(slot) => format!("{{SLOT, {slot}}},"),
            Step::Passed(slot) => format!("{{PASSED, {slot}}},"),
            Step::Field(whole, field) => format!("{{FIELD, {whole}, {field}}},"),
            Step::Loaded(inner) => format!("{{LOADED, {inner}}},"),
            Step::Local(inner) => format!("{{IN_LOCAL, {inner}}},"),
        };
        let member = |Member { name, offset, size, count, kind }: &Member| {
            format!("{{{}, {offset}, {size}, {count}, {kind}}},", self.fields.get_index_of(name).unwrap_or(0))
        };
        let layout = |members: &Vec<Member>| {
            format!("(const struct member[]){{{} {{0}}}},", members.iter().map(member).collect::<String>())
        };
        format!(
            "#define FRAMES {}\n#define SLOT_TABLE {}\n#define PATH_TABLE {}\n#define LAYOUT_TABLE 0, {}\n",
            self.frames.len() + 1,
            self.slots.values().map(|slot| format!("{{{}, {}}},", slot.frame, slot.position)).collect::<String>(),
            self.paths.iter().map(path).collect::<String>(),
            self.layouts.iter().map(layout).collect::<String>(),
        )
    }

    /// Of every origin that a run met: the slots, and the fields that it reports.
    pub fn names(&self, report: &Report) -> HashMap<u64, Name> {
        let of_slot = |Slot { name, callee, span, .. }: &Slot| Name {
            text: name.clone(),
            callee: callee.clone(),
            span: *span,
            wholes: Vec::new(),
        };
        let mut names: HashMap<u64, Name> = (0..).zip(self.slots.values().map(of_slot)).collect();
        for [id, whole, field] in report.rows("field") {
            let (Some(outer), Some(field)) = (names.get(&whole), self.fields.get_index(field as usize)) else {
                continue;
            };
            let text = if outer.text == "this" { field.clone() } else { format!("{}.{field}", outer.text) };
            names.insert(id, Name { text, wholes: [&outer.wholes[..], &[whole]].concat(), ..outer.clone() });
        }
        names
    }
}
