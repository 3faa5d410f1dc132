//! The dependences that one loop carries, with their directions and distances.

use std::collections::HashSet;

use hotloop_ir::{Loop, Type};
use hotloop_source::Span;
use hotloop_source::lex::code_tokens;

use super::overlap::{Meeting, Order};
use super::{Decision, Trust};
use crate::loops::explain::Refusal;
use crate::loops::symbolic::{Cond, Poly};
use crate::loops::trace::{Access, Combine, Pass};
use crate::{CommonLoop, Dependence, DependenceKind, Direction, Private};

/// The name of the variable that stands for all streams, clocks and generators.
pub const HIDDEN_STATE: &str = "hidden state";

/// A longer distance is reported as a direction only.
const LONGEST_DISTANCE: i128 = 1 << 20;

/// For one loop. An unknown effect stands for the rest.
const MOST_LISTED: usize = 1000;

/// What is known of the pairs of instances in which two accesses meet.
#[derive(Clone, Copy)]
pub enum Evidence<'c> {
    /// Their subscripts meet among the instances that satisfy this.
    Subscripts(&'c Cond),
    /// Their pointers may overlap.
    Pointers,
}

impl<'d, 'a, 'p> Decision<'d, 'a, 'p> {
    pub fn carried(mut self) -> Vec<Dependence> {
        let obstacles = self.trace.obstacles.iter().filter(|obstacle| self.is_inside(obstacle.scope));
        let refusals = self.pass.flaw.iter().chain(obstacles.map(|obstacle| &obstacle.refusal));
        let mut found: Vec<_> = refusals.map(|refusal| self.effect(refusal.clone())).collect();
        self.solver.renew();
        self.settle_privates(|_| true);
        let unsettled = self.shared.iter().copied().filter(|at| !self.settled.contains(at));
        let accesses: Vec<_> = unsettled.filter(|&at| !self.is_counter(self.access(at))).collect();
        for (first, second) in self.ordered_pairs(&accesses) {
            self.solver.renew();
            let (a, b) = (self.access(first), self.access(second));
            let meets = || self.trace.may_meet(a, b) && !matches!(self.meeting(a, b, Order::Earlier), Meeting::Never);
            if found.len() >= MOST_LISTED {
                found.push(self.effect(Refusal::too_complex(self.span())));
                break;
            } else if self.is_hidden_state(a) && !(a.is_write && b.is_write) {
                continue;
            } else if meets() {
                found.push(self.dependence(first, second, Evidence::Subscripts(&Cond::TRUE)));
            } else if self.may_alias(a, b) {
                found.push(self.dependence(first, second, Evidence::Pointers));
            }
        }
        found
    }

    /// The same question about a loop inside.
    pub fn within(&self, pass: &'d Pass<'a>) -> Decision<'d, 'a, 'p> {
        Decision::new(self.trace, pass, self.solver, self.fp, Trust::Nothing)
    }

    /// Settles the variables that each iteration writes before it reads them, where they pass `is_allowed`.
    pub fn settle_privates(&mut self, is_allowed: impl Fn(&Private) -> bool) {
        let mut tried = HashSet::new();
        for write in self.shared_where(|access| access.is_write) {
            let before = self.settled.clone();
            let is_private = tried.insert(self.access(write).root()) && self.privatize_variable(write, false);
            if is_private && !self.found.privates.last().is_some_and(&is_allowed) {
                self.settled = before;
            }
        }
    }

    /// Each pair with a store, in both orders.
    pub fn ordered_pairs(&self, accesses: &[usize]) -> Vec<(usize, usize)> {
        let mut pairs: Vec<_> = self.pairs(accesses).into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).collect();
        pairs.dedup();
        pairs
    }

    pub fn effect(&self, refusal: Refusal) -> Dependence {
        refusal.into_dependence(&self.trace.region.program.files, self.span_of(self.pass.source))
    }

    fn span_of(&self, repeated: &Loop) -> Span {
        self.trace.region.program[repeated.site.unwrap_or(self.trace.region.site)].span
    }

    fn is_hidden_state(&self, access: &Access) -> bool {
        self.trace.variable(access.base).is_some_and(|var| self.trace.region.var(var).name == HIDDEN_STATE)
    }

    /// The update that the access is a part of, if its like may swap with it, and nothing can come between its load
    /// and its store.
    pub fn operator(&self, at: usize) -> Option<&'d Combine<'a>> {
        let is_its_store = |&write: &usize| {
            write == at || self.access(write).update.as_ref().is_some_and(|update| update.reads.contains(&at))
        };
        let write =
            (at..self.trace.accesses.len()).find(|write| self.access(*write).is_write && is_its_store(write))?;
        let (store, update) = (self.access(write), self.access(write).update.as_ref()?);
        let commutes = match &update.combine {
            Combine::Select { companions, .. } => companions.is_empty(),
            combine => matches!(combine, Combine::Reduce(_)),
        };
        let mut between = (update.reads.iter().copied().min().unwrap_or(write)..write).map(|other| self.access(other));
        (commutes && !between.any(|other| other.is_write && self.trace.may_meet(other, store)))
            .then_some(&update.combine)
    }

    pub fn are_one_reduction(&self, first: usize, second: usize) -> bool {
        let (a, b) = (self.access(first), self.access(second));
        a.ty == b.ty && a.ty != Type::Void && self.operator(first).is_some_and(|op| self.operator(second) == Some(op))
    }

    /// How far the second instance is ahead of the first in a loop.
    pub fn lead(&self, pass: &Pass) -> Poly {
        &pass.progress.0.rename(&|atom| self.prime(atom)) - &pass.progress.0
    }

    /// From `first` to `second` in a later iteration of this loop.
    pub fn dependence(&self, first: usize, second: usize, evidence: Evidence) -> Dependence {
        self.solver.renew();
        let is_certain = match evidence {
            Evidence::Subscripts(cond) => matches!(
                self.meeting_where(self.access(first), self.access(second), Order::Earlier, cond),
                Meeting::Where { is_exact: true, .. }
            ),
            Evidence::Pointers => false,
        };
        self.sentence(first, second, self.levels(first, second, evidence), is_certain, evidence)
    }

    /// The same pair where all iterations of `second` come before those of `first`, as before two loops are fused.
    pub fn reversed_dependence(&self, first: usize, second: usize, evidence: Evidence) -> Dependence {
        let mut dependence = self.dependence(first, second, evidence);
        let is_certain = dependence.is_certain;
        for level in &mut dependence.levels {
            (level.direction, level.distance) = (Direction::Greater, level.distance.map(|distance| -distance));
        }
        self.sentence(second, first, dependence.levels, is_certain, evidence)
    }

    fn levels(&self, first: usize, second: usize, evidence: Evidence) -> Vec<CommonLoop> {
        let (a, b) = (self.access(first), self.access(second));
        let is_possible = |wanted: Cond| match evidence {
            Evidence::Subscripts(cond) => {
                self.solver.renew();
                !matches!(self.meeting_where(a, b, Order::Earlier, &Cond::all([cond.clone(), wanted])), Meeting::Never)
            }
            Evidence::Pointers => true,
        };
        let is_common = |pass: &&Pass| [a, b].iter().all(|access| self.symbols.encloses(pass.scope, access.scope));
        let level = |pass: &Pass| {
            let lead = self.lead(pass);
            let zero = Poly::from(0);
            let direction = match pass.number.cmp(&self.focus) {
                std::cmp::Ordering::Less => Direction::Equal,
                std::cmp::Ordering::Equal => Direction::Less,
                std::cmp::Ordering::Greater => {
                    match [Cond::less(&zero, &lead), Cond::between(0, &lead, 0), Cond::less(&lead, &zero)]
                        .map(is_possible)
                    {
                        [true, false, false] => Direction::Less,
                        [true, true, false] => Direction::LessOrEqual,
                        [false, true, false] => Direction::Equal,
                        [false, true, true] => Direction::GreaterOrEqual,
                        [false, false, true] => Direction::Greater,
                        _ => Direction::Any,
                    }
                }
            };
            let is_dense = self.symbols.loops[pass.number].is_dense();
            let gap = match direction {
                Direction::Equal => Some(0),
                Direction::Less if is_dense => only_value(&lead, &is_possible),
                Direction::Greater if is_dense => only_value(&-&lead, &is_possible).map(|gap| -gap),
                _ => None,
            };
            let step = pass.progress.1;
            CommonLoop {
                span: self.span_of(pass.source),
                counter: pass.source.counter().map(|counter| self.trace.region.var(counter.var).name.clone()),
                direction,
                distance: gap.filter(|gap| gap % step == 0).map(|gap| (gap / step) as i64),
            }
        };
        self.trace.passes.iter().rev().filter(is_common).map(level).collect()
    }

    fn sentence(
        &self,
        first: usize,
        second: usize,
        levels: Vec<CommonLoop>,
        is_certain: bool,
        evidence: Evidence,
    ) -> Dependence {
        let (a, b) = (self.access(first), self.access(second));
        let (files, carrier) = (&self.trace.region.program.files, self.span_of(self.pass.source));
        let [source, sink] = [a, b].map(|access| access.span.unwrap_or(carrier));
        let (from, to) = (files.describe(source), files.describe(sink));
        let is_reduction = self.are_one_reduction(first, second);
        let (kind, variable, text) = if self.is_hidden_state(a) {
            let text =
                format!("The calls at {from} and {to} use a stream or other hidden state, so their order matters.");
            (DependenceKind::Unknown, called_name(files.text(source)), text)
        } else {
            let (kind, name) = match (a.is_write, b.is_write) {
                (true, true) => (DependenceKind::Output, "Output"),
                (true, false) => (DependenceKind::Flow, "Flow"),
                _ => (DependenceKind::Anti, "Anti"),
            };
            let name = if is_certain { name.to_owned() } else { format!("Possible {}", kind.name()) };
            let variable = self.name(if a.is_write { a } else { b });
            let done = |access: &Access| {
                format!("`{}` is {}", self.culprit(access).text, if access.is_write { "written" } else { "read" })
            };
            let remark = match evidence {
                Evidence::Pointers => ", if the pointers overlap",
                _ if is_reduction => ", as part of a reduction",
                _ => "",
            };
            let (earlier, later, vector) = (done(a), done(b), vector(&levels));
            let text = format!(
                "{name} dependence on `{variable}`: {earlier} at {from}, then {later} at {to}{vector}{remark}."
            );
            (kind, variable, text)
        };
        Dependence { kind, variable, source, sink, carrier, levels, is_certain, is_reduction, text }
    }
}

/// The one value that a positive `lead` can have.
fn only_value(lead: &Poly, is_possible: &dyn Fn(Cond) -> bool) -> Option<i128> {
    let may_exceed = |limit: i128| is_possible(Cond::less(&limit.into(), lead));
    if !may_exceed(1) {
        return Some(1);
    } else if is_possible(Cond::at_most(lead, &1.into())) || may_exceed(LONGEST_DISTANCE) {
        return None;
    }
    let (mut exceeded, mut most) = (1, LONGEST_DISTANCE);
    while exceeded + 1 < most {
        let middle = (exceeded + most) / 2;
        if may_exceed(middle) { exceeded = middle } else { most = middle }
    }
    (!is_possible(Cond::less(lead, &most.into()))).then_some(most)
}

/// `, with distance (1, -1) in (i, j)`
fn vector(levels: &[CommonLoop]) -> String {
    let counters: Vec<_> = levels.iter().map(|level| level.counter.as_deref().unwrap_or("_")).collect();
    let distances: Option<Vec<_>> = levels.iter().map(|level| Some(level.distance?.to_string())).collect();
    let directions = || levels.iter().map(|level| level.direction.symbol().to_owned()).collect();
    let (what, parts) = distances.map_or_else(|| ("direction", directions()), |distances| ("distance", distances));
    match levels {
        [] => String::new(),
        _ => format!(", with {what} ({}) in ({})", parts.join(", "), counters.join(", ")),
    }
}

/// The word before the first `(` or shift in the text of a call: `printf`, `cout`.
fn called_name(text: &[u8]) -> String {
    let words = code_tokens(text, 0).take_while(|token| !matches!(token.text, b"(" | b"<" | b">"));
    words.last().map_or(String::new(), |token| String::from_utf8_lossy(token.text).into_owned())
}
