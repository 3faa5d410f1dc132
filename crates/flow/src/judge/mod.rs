//! Checks a program that was edited in any way against its original: the whole run, and the data that the changed
//! statements leave behind.

mod changes;
mod expectation;
mod failure;
mod numbers;
mod probes;
mod schema;
mod sites;
mod terms;
mod values;
mod verdict;
mod version;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use expectation::Expectation;
pub(crate) use failure::{failure_clause, first_error};
use hotloop_ir::{Node, walk};
use hotloop_runner::probe::{self, Recording};
use hotloop_runner::{Bench, Closeness, Outcome};
use hotloop_source::with_deep_stack;
pub use terms::Terms;

use self::changes::{Changes, Row};
use self::probes::Probes;
use self::sites::Survey;
use self::verdict::{Court, Run, place};
use self::version::{Deed, Version};
use crate::Error;

pub(crate) const NO_CONTRACTION: &str = "-ffp-contract=off";
const OTHER_ROUNDING: [&str; 5] =
    ["-ffp-contract=fast", "-fassociative-math", "-freciprocal-math", "-fno-signed-zeros", "-fno-trapping-math"];
/// Recordings may be large, and a script mostly edits the same places again and again.
const MOST_RECORDINGS: usize = 3;
/// Probes keep a compiler from some of its optimisations.
const PROBED_SLOWDOWN: u32 = 4;

#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// `None` if the edited program matches; else the first thing that is wrong, as a clause.
    pub difference: Option<String>,
    /// It differs, and would match if it were built with `-ffp-contract=off`.
    pub needs_no_contraction: bool,
    /// The largest relative error among the floating-point data that were compared.
    pub max_error: Option<f64>,
    /// The places in the original, as `file:line`, whose data were compared.
    pub compared: Vec<String>,
    /// Sentences on what the check could not cover.
    pub notes: Vec<String>,
    /// False if there are changes, and it is known that none was executed.
    pub changes_ran: bool,
}

/// Keeps what it has learned of the original's runs, so that many versions can be checked cheaply.
pub struct Judge {
    terms: Terms,
    expectation: Expectation,
    notes: Vec<String>,
    /// The latest first.
    recordings: Mutex<VecDeque<(Probes, Run, Arc<Recording>)>>,
}

/// What is known of an edit before it runs.
struct Case<'c, 'b> {
    original: &'c Bench<'b>,
    versions: &'c [Version<'b>; 2],
    changes: &'c Changes,
    survey: &'c Survey,
}

impl Judge {
    /// Runs the original, and fails if that does not build, crashes or does not end.
    pub fn new(original: &Bench, terms: Terms) -> Result<Judge, Error> {
        let executable = original.builder.build(&original.recipe.clone().flags([NO_CONTRACTION]).pinned())?;
        let run = || original.sandbox.run(&executable, &[], original.limit);
        let mut expectation =
            Expectation { reference: run()?.survived()?, closeness: Closeness::Exact, unstable: None };
        let notes = expectation.allow_for_chance(&run()?, run)?.into_iter().collect();
        Ok(Judge { terms, expectation, notes, recordings: Mutex::default() })
    }

    /// `original` must be the bench that the judge was made from. Without `compares_data`, only what the program
    /// prints, writes and returns is compared.
    pub fn check(&self, original: &Bench, edited: &Bench, compares_data: bool) -> Result<Judgement, Error> {
        with_deep_stack(|| {
            let versions = &[Version::new(original), Version::new(edited)];
            let changes = &Changes::between([original.model, edited.model]);
            let survey = &if compares_data { Survey::new(versions, changes) } else { Survey::default() };
            let case = Case { original, versions, changes, survey };
            let outcome = match run_plainly(edited)? {
                Ok(outcome) => outcome,
                Err(clause) => return Ok(Judgement { difference: Some(clause), ..self.blank() }),
            };
            let mut judgement = self.examine(&case, edited, &outcome)?;
            if let Some(difference) = judgement.difference.as_mut().filter(|_| may_contract(edited)) {
                let strict = Bench { recipe: edited.recipe.clone().flags([NO_CONTRACTION]), ..edited.clone() };
                if let Ok(outcome) = run_plainly(&strict)?
                    && self.examine(&case, &strict, &outcome)?.difference.is_none()
                {
                    difference.push_str(&format!("; it matches if it is built with {NO_CONTRACTION}"));
                    judgement.needs_no_contraction = true;
                }
            }
            Ok(judgement)
        })
    }

    /// For one run of any version.
    pub fn time_limit(&self) -> std::time::Duration {
        time_limit(self.expectation.reference.elapsed)
    }

    fn blank(&self) -> Judgement {
        Judgement { notes: self.notes.clone(), changes_ran: true, ..Judgement::default() }
    }

    fn examine(&self, case: &Case, edited: &Bench, outcome: &Outcome) -> Result<Judgement, Error> {
        let mut judgement = self.blank();
        let without_timers = self.probe(case, edited, &mut judgement)?;
        // Only rounding that shows in the data explains a last digit that has moved.
        let closeness = self.terms.closeness(case.uses_float(), judgement.max_error.is_some_and(|error| error > 0.0));
        let matches = |other: &Outcome| self.expectation.check_within(other, closeness).is_ok();
        match self.expectation.check_within(outcome, closeness) {
            Err(_) if without_timers.is_some_and(|other| other.ending == outcome.ending && matches(&other)) => {
                judgement.notes.push("The output matches once the added timers are kept from moving the clock.".into());
            }
            Err(difference) => _ = judgement.difference.get_or_insert(difference.0),
            Ok(()) => {}
        }
        judgement.max_error = judgement.max_error.filter(|_| judgement.difference.is_none());
        Ok(judgement)
    }

    /// Finds which changes run, and compares their data. Returns the run's outcome if it hid added timers.
    fn probe(&self, case: &Case, edited: &Bench, out: &mut Judgement) -> Result<Option<Outcome>, Error> {
        let Case { versions, changes, survey, .. } = *case;
        let rows: Vec<&Row> = changes.changed_rows().into_iter().map(|(_, row)| row).collect();
        if rows.is_empty() && survey.changes.is_empty() {
            return Ok(None);
        }
        let [expected, mut actual] = [0, 1].map(|side| Probes::at_sites(&versions[side], side, &survey.sites));
        let (marked, has_timers) = (actual.mark(versions, &rows), actual.hide_timers(versions, &rows));
        let recording = match record(edited, &actual, &[])? {
            Ok(recording) => recording,
            Err(clause) => {
                out.notes.push(format!(
                    "Only the output was compared, since the edited program fails with probes: {clause}."
                ));
                return Ok(None);
            }
        };
        let idle: Vec<usize> = marked.difference(&recording.marks).copied().collect();
        out.changes_ran = idle.len() < rows.len() || rows.is_empty() || !changes.lost.is_empty();
        let idle_places = idle.iter().map(|at| place(&versions[0], rows[*at].spans[0]));
        out.notes.extend(idle_places.map(|place| format!("The changed code at {place} did not run on this input.")));

        let run_original = &|run| Ok(self.recording(case.original, &expected, run)?.ok());
        let court = Court { original: &versions[0], survey, tolerances: self.terms.tolerances(), run_original };
        let idle: Vec<_> = idle.iter().map(|at| rows[*at].spans[0]).collect();
        if survey.sites.is_empty() {
            court.decide(&recording, &recording, &idle, out)?;
        } else {
            match self.recording(case.original, &expected, Run::Reference)? {
                Ok(reference) => court.decide(&reference, &recording, &idle, out)?,
                Err(clause) => {
                    out.notes
                        .push(format!("Only the output was compared, since the original fails with probes: {clause}."));
                }
            }
        }
        Ok(has_timers.then_some(recording.outcome))
    }

    fn recording(&self, original: &Bench, probes: &Probes, run: Run) -> Result<Attempt<Arc<Recording>>, Error> {
        let recordings = || self.recordings.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((.., known)) = recordings().iter().find(|(own, own_run, _)| own == probes && *own_run == run) {
            return Ok(Ok(known.clone()));
        }
        let flags: &[&str] = if run == Run::Rounded { &OTHER_ROUNDING } else { &[NO_CONTRACTION] };
        Ok(record(original, probes, flags)?.map(Arc::new).inspect(|recording| {
            let mut recordings = recordings();
            recordings.push_front((probes.clone(), run, recording.clone()));
            recordings.truncate(MOST_RECORDINGS);
        }))
    }
}

impl Case<'_, '_> {
    /// Whether the changed code computes in `float`. Where only flags changed, that is all the code.
    fn uses_float(&self) -> bool {
        let rows = self.changes.changed_rows().into_iter();
        let spans = rows.flat_map(|(_, row)| row.spans.into_iter().enumerate());
        let spans: Vec<_> = spans.chain(self.changes.lost.iter().map(|span| (0, *span))).collect();
        spans.iter().any(|(side, span)| self.versions[*side].deeds(*span).contains(&Deed::UsesFloat))
            || (spans.is_empty() && self.versions[0].does_anywhere(Deed::UsesFloat))
    }
}

/// For one run of any version of a program whose original takes `original`.
pub(crate) fn time_limit(original: std::time::Duration) -> std::time::Duration {
    std::time::Duration::from_secs(20) + 6 * original
}

/// The error is a clause that says what became of the program.
type Attempt<T> = Result<T, String>;

fn attempt<T>(result: hotloop_runner::Result<T>) -> Result<Attempt<T>, Error> {
    Ok(match result {
        Ok(value) => Ok(value),
        Err(error) => Err(failure_clause(error)?),
    })
}

fn run_plainly(bench: &Bench) -> Result<Attempt<Outcome>, Error> {
    let built = bench.builder.build(&bench.recipe.clone().pinned());
    let outcome = attempt(built.and_then(|executable| bench.sandbox.run(&executable, &[], bench.limit)))?;
    Ok(outcome.and_then(|outcome| match outcome.ending {
        hotloop_runner::Ending::Signalled(_) => Err(format!("it crashed with {}", outcome.ending)),
        hotloop_runner::Ending::Exited(_) => Ok(outcome),
    }))
}

fn record(bench: &Bench, probes: &Probes, flags: &[&str]) -> Result<Attempt<Recording>, Error> {
    let (built, limit) = (probe::build(bench, &probes.edits(), flags), bench.limit.saturating_mul(PROBED_SLOWDOWN));
    attempt(built.and_then(|executable| probe::run(bench.sandbox, &executable, &probes.layouts, limit)))
}

fn may_contract(bench: &Bench) -> bool {
    let mut flags = bench.recipe.tree.flags.iter().chain(&bench.recipe.flags);
    let mut has_floats = false;
    for function in &bench.program.functions {
        walk(&function.body, &mut |node| has_floats |= matches!(node, Node::Expr(expr) if expr.ty.is_float()));
    }
    has_floats && flags.rfind(|flag| flag.starts_with("-ffp-contract=")).is_none_or(|flag| flag != NO_CONTRACTION)
}
