//! What a run of statements, with its callees, does with each part of memory.

use std::collections::{BTreeSet, HashMap, HashSet};

use hotloop_ir::{FunctionId, Stmt};
use hotloop_source::Span;

use super::graph::{OUTSIDE, PartId};
use super::{Context, Pointers, Step};
use crate::whole::later::runs_unseen_code;
use crate::whole::usage::{Usage, each_stmt, is_within};

/// What data is to a run of statements. Data that has several roles has the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// They don't write it, and nothing else reads it.
    Idle,
    /// They don't write it, and it may be read elsewhere.
    Kept,
    /// They set it before they use it, and nothing else reads it.
    Scratch,
    /// They update it and compute other data from it, and nothing else reads it.
    State,
    /// They write it, and it may be read elsewhere. Or nothing at all uses it, so that it is the program's product.
    Result,
}

#[derive(Clone, Copy, Default)]
struct Use {
    is_written: bool,
    is_read_first: bool,
    /// A statement reads it that does not write it.
    feeds_others: bool,
}

pub struct Uses<'a, 'p> {
    pointers: &'a Pointers<'p>,
    inside: HashMap<PartId, Use>,
    read_elsewhere: HashSet<PartId>,
    /// The contexts that the statements call.
    entered: HashSet<Context>,
    writes_escaped: bool,
}

impl<'a, 'p> Uses<'a, 'p> {
    pub fn new(pointers: &'a Pointers<'p>, usage: &Usage, function: FunctionId, span: Span) -> Uses<'a, 'p> {
        let (inside, read_elsewhere, entered) = Default::default();
        let mut uses = Uses { pointers, inside, read_elsewhere, entered, writes_escaped: false };
        let own = pointers.contexts.get(&function).map_or(&[][..], Vec::as_slice);
        own.iter().for_each(|context| uses.follow(*context, Some(span)));
        uses.note_other_reads(own, span);

        uses.writes_escaped = uses.inside.get(&OUTSIDE).is_some_and(|found| found.is_written);
        for (other, contexts) in &pointers.contexts {
            let is_called = contexts.iter().any(|context| uses.entered.contains(context));
            if is_called || *other == function {
                each_stmt(usage.body(*other), &mut |stmt| {
                    uses.writes_escaped |= (is_called || is_within(stmt, span)) && runs_unseen_code(stmt);
                });
            }
        }
        uses
    }

    fn steps(&self, context: Context) -> &'a [(&'p Stmt, Step)] {
        self.pointers.steps.get(&context).map_or(&[], Vec::as_slice)
    }

    fn accessed(&self, steps: &[(&Stmt, Step)], are_writes: bool) -> BTreeSet<PartId> {
        let accesses = steps.iter().filter_map(|(_, step)| match step {
            Step::Access(position) => Some(&self.pointers.accesses[*position]),
            Step::Call(_) => None,
        });
        let wanted = accesses.filter(|access| access.is_write == are_writes);
        wanted.flat_map(|access| self.pointers.graph.parts(access.pointer)).copied().collect()
    }

    fn follow(&mut self, context: Context, span: Option<Span>) {
        let statements = self.steps(context).chunk_by(|a, b| std::ptr::eq(a.0, b.0));
        for steps in statements.filter(|steps| span.is_none_or(|span| is_within(steps[0].0, span))) {
            let written = self.accessed(steps, true);
            // A loop's header sets its counter before it tests it.
            let sets_first = steps[0].0.as_loop().is_some();
            for part in self.accessed(steps, false) {
                let (found, is_update) = (self.inside.entry(part).or_default(), written.contains(&part));
                found.is_read_first |= !(found.is_written || (sets_first && is_update));
                found.feeds_others |= sets_first || !is_update;
            }
            for (_, step) in steps {
                if let Step::Call(callee) = step
                    && self.entered.insert(*callee)
                {
                    self.follow(*callee, None);
                }
            }
            written.into_iter().for_each(|part| self.inside.entry(part).or_default().is_written = true);
        }
    }

    fn note_other_reads(&mut self, own: &[Context], span: Span) {
        let is_other = |context: &Context| own.contains(context) || !self.entered.contains(context);
        let mut waiting: Vec<Context> = self.pointers.steps.keys().copied().filter(is_other).collect();
        let mut seen: HashSet<Context> = waiting.iter().copied().collect();
        while let Some(context) = waiting.pop() {
            for step in self.steps(context).iter().filter(|(stmt, _)| !is_within(stmt, span)) {
                match step.1 {
                    Step::Call(callee) => waiting.extend(seen.insert(callee).then_some(callee)),
                    Step::Access(_) => self.read_elsewhere.extend(self.accessed(&[*step], false)),
                }
            }
        }
    }

    /// The role of data that an access to any of `parts` may touch. `is_live` overrules where it is read.
    pub fn role(&self, parts: &BTreeSet<PartId>, is_live: Option<bool>) -> Role {
        let has_escaped = parts.iter().any(|part| self.pointers.graph.has_escaped(*part));
        let is_read = || parts.iter().any(|part| self.read_elsewhere.contains(part));
        let is_live = has_escaped || is_live.unwrap_or_else(is_read);
        let any = |test: fn(&Use) -> bool| parts.iter().filter_map(|part| self.inside.get(part)).any(test);
        if !(any(|found| found.is_written) || (has_escaped && self.writes_escaped)) {
            if is_live { Role::Kept } else { Role::Idle }
        } else if is_live || !any(|found| found.feeds_others) {
            Role::Result
        } else if any(|found| found.is_read_first) {
            Role::State
        } else {
            Role::Scratch
        }
    }
}
