//! Decides what the comparisons at all sites amount to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hotloop_runner::probe::Recording;
use hotloop_source::Span;
use hotloop_source::lex::code_tokens;

use super::Judgement;
use super::sites::{Site, Survey};
use super::values::{Comparer, Comparison};
use super::version::Version;
use crate::Error;

/// A run of the original that shows how far its own data can be relied on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Run {
    Reference,
    Repeated,
    /// With fused multiply-adds and reordered sums.
    Rounded,
}

struct Finding<'r> {
    site: &'r Site,
    comparer: Comparer<'r>,
    entries: BTreeMap<usize, Comparison>,
    /// Some of its data differ, and were left out.
    has_gaps: bool,
}

impl Finding<'_> {
    fn has_compared(&self) -> bool {
        self.entries.values().any(|entry| !entry.compared.is_empty())
    }

    fn differs(&self) -> bool {
        self.entries.values().any(|entry| !entry.mismatches.is_empty())
    }

    fn matches_at_first(&self) -> bool {
        let first = self.entries.values().next();
        !self.has_gaps && first.is_some_and(|first| !first.compared.is_empty() && first.mismatches.is_empty())
    }

    /// Drops the mismatches that `control` has too, and returns the names of their variables.
    fn leave_out(&mut self, control: &Recording, only_rounding: bool) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for (entry, own) in self.comparer.compare(control, 0) {
            let Some(found) = self.entries.get_mut(&entry) else { continue };
            for series in own.mismatches.keys() {
                if found.mismatches.get(series).is_some_and(|it| it.may_be_rounding || !only_rounding) {
                    found.mismatches.remove(series);
                    found.compared.remove(series);
                    names.insert(self.site.schema.roots[series.root].name.clone());
                }
            }
        }
        self.has_gaps |= !names.is_empty();
        names
    }
}

pub struct Court<'c, 'b> {
    pub original: &'c Version<'b>,
    pub survey: &'c Survey,
    pub tolerances: [f64; 2],
    /// `None` if the run fails.
    pub run_original: &'c dyn Fn(Run) -> Result<Option<Arc<Recording>>, Error>,
}

impl Court<'_, '_> {
    /// `idle` are the changes that did not run.
    pub fn decide(
        &self,
        reference: &Recording,
        edited: &Recording,
        idle: &[Span],
        out: &mut Judgement,
    ) -> Result<(), Error> {
        let find = |(number, site)| {
            let site: &Site = site;
            let mut comparer = Comparer::new(&site.schema, number, reference, self.tolerances);
            Finding { site, entries: comparer.compare(edited, 1), comparer, has_gaps: false }
        };
        let mut findings: Vec<Finding> = self.survey.sites.iter().enumerate().map(find).collect();
        self.excuse_intermediate_states(&mut findings, out);
        self.excuse_chance(&mut findings, out)?;
        self.excuse_drift(&mut findings, out)?;

        // What a decisive site says does not depend on how the changes share their work.
        findings.sort_by_key(|finding| !finding.site.is_decisive);
        out.difference = findings.iter().find_map(|finding| self.difference(finding));
        for finding in findings.iter().filter(|finding| finding.has_compared()) {
            let place = self.place(finding.site.spans[0]);
            let entries = || finding.entries.values();
            let errors = entries().flat_map(|entry| entry.compared.values().flatten().copied());
            out.max_error = errors.chain(out.max_error).reduce(f64::max);
            let partial = entries().flat_map(|entry| &entry.partial).map(|root| &finding.site.schema.roots[*root].name);
            if let Some(names) = listed(partial.cloned().collect()) {
                out.notes.push(format!("Only part of the data in {names} could be compared after {place}."));
            }
            if !out.compared.contains(&place) {
                out.compared.push(place);
            }
        }
        for (at, change) in self.survey.changes.iter().enumerate().filter(|(_, change)| !idle.contains(&change.span)) {
            let mut around = findings.iter().filter(|finding| finding.site.changes.contains(&at));
            let reason = match around.clone().next() {
                None => "it leaves no result that both versions can name",
                Some(_) if around.any(Finding::has_compared) => continue,
                Some(_) => "on this input it leaves none, or is only left by a jump or while threads run",
            };
            out.notes.push(format!("No data were compared for the change at {}: {reason}.", self.place(change.span)));
        }
        Ok(())
    }

    fn difference(&self, finding: &Finding) -> Option<String> {
        let (entry, mismatch) =
            finding.entries.iter().find_map(|(at, it)| Some((at, it.mismatches.values().next()?)))?;
        let time = if *entry > 1 { format!(", on entry {entry}") } else { String::new() };
        Some(format!("{} after {}{time}", mismatch.clause, self.statements(finding.site.spans[0])))
    }

    /// One change may leave for another what the original does at once.
    fn excuse_intermediate_states(&self, findings: &mut Vec<Finding>, out: &mut Judgement) {
        let mut decisive = findings.iter().filter(|finding| finding.site.is_decisive && finding.has_compared());
        if decisive.clone().next().is_none() || decisive.any(Finding::differs) {
            return;
        }
        findings.retain(|finding| {
            let note = |clause| {
                format!("{clause}, which is taken for an intermediate state: after all changes, the data match.")
            };
            out.notes.extend(self.difference(finding).map(note));
            !finding.differs()
        });
    }

    fn excuse_chance(&self, findings: &mut Vec<Finding>, out: &mut Judgement) -> Result<(), Error> {
        if !findings.iter().any(Finding::differs) {
            return Ok(());
        }
        let Some(control) = (self.run_original)(Run::Repeated)? else { return Ok(()) };
        let names = findings.iter_mut().flat_map(|finding| finding.leave_out(&control, false)).collect();
        let note = |names| format!("Two runs of the original give different values in {names}, which are left out.");
        out.notes.extend(listed(names).map(note));
        self.excuse_intermediate_states(findings, out);
        Ok(())
    }

    /// Rounding errors that start small may grow over many steps, which is no fault of the change.
    fn excuse_drift(&self, findings: &mut [Finding], out: &mut Judgement) -> Result<(), Error> {
        let matching = findings.iter().filter(|finding| finding.matches_at_first());
        let vouched: BTreeSet<usize> = matching.flat_map(|finding| finding.site.changes.clone()).collect();
        let may_drift = |finding: &Finding| {
            let mut mismatches = finding.entries.values().flat_map(|entry| entry.mismatches.values());
            finding.site.changes.is_subset(&vouched) && mismatches.all(|mismatch| mismatch.may_be_rounding)
        };
        let mut differing: Vec<&mut Finding> = findings.iter_mut().filter(|finding| finding.differs()).collect();
        if differing.is_empty() || !differing.iter().all(|finding| may_drift(finding)) {
            return Ok(());
        }
        let Some(control) = (self.run_original)(Run::Rounded)? else { return Ok(()) };
        let names = differing.iter_mut().flat_map(|finding| finding.leave_out(&control, true)).collect();
        out.notes.extend(listed(names).map(|names| {
            format!(
                "The values in {names} match at first and then drift beyond the tolerance, as the original's do when it \
                 is rounded differently, so the later ones are left out."
            )
        }));
        Ok(())
    }

    fn place(&self, span: Span) -> String {
        place(self.original, span)
    }

    fn statements(&self, span: Span) -> String {
        let (program, start) = (self.original.program, first_token(self.original, span));
        let (place, last) = (self.place(span), program.files.position(span.after()).line);
        if program.loops.iter().any(|site| site.span == Span { start: start.start, ..span }) {
            format!("the loop at {place}")
        } else if last > program.files.position(start).line {
            format!("the statements at {place}-{last}")
        } else {
            format!("the code at {place}")
        }
    }
}

/// The file and line of the first statement in `span`.
pub fn place(version: &Version, span: Span) -> String {
    version.program.files.describe(first_token(version, span))
}

fn first_token(version: &Version, span: Span) -> Span {
    let offset = code_tokens(version.program.files.text(span), 0).next().map_or(0, |token| token.range.start);
    Span { start: span.start + offset as u32, ..span }.before()
}

fn listed(names: BTreeSet<String>) -> Option<String> {
    (!names.is_empty()).then(|| names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", "))
}
