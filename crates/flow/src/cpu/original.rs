//! The tasks that run the user's program as it is: plainly, under the profiler, and as the reference.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use hotloop_analysis::FpMode;
use hotloop_ir::{LoopId, Node, Type};
use hotloop_runner::replay::{self, Next, Role};
use hotloop_runner::{Closeness, Difference, Ending, Executable, Outcome, Recipe, clock, compare, survey};

use super::Session;
use super::choose::Heat;
use super::forecast::Step;
use super::harness::Draft;
use super::lab::Lab;
use super::search::original_trial;
use super::tune::later_entries;
use super::workloads;
use crate::Error;
use crate::judge::{Expectation, NO_CONTRACTION};

/// Named loops are profiled only in a run this long, where it matters how long each takes.
const WORTH_PROFILING: Duration = Duration::from_millis(200);

pub struct Original {
    pub executable: Executable,
    pub outcome: Outcome,
    pub build_time: Duration,
    pub others: std::rc::Rc<[workloads::Other]>,
    /// Of a long program's profile, which is taken without contraction so that it may be the reference too.
    strict: Option<Outcome>,
}

pub fn run(session: &mut Session) -> Result<(), Error> {
    session.status("building the original");
    let start = clock::now();
    let executable = session.lab.build(&session.lab.tree, 0, &[])?;
    let build_time = clock::now() - start;
    session.status("running the original");
    let mut outcome = session.lab.run(&executable, session.options.time_limit)?;
    match outcome.ending {
        Ending::Signalled(_) => outcome = outcome.succeeded()?,
        Ending::Exited(0) => {}
        Ending::Exited(status) => {
            session.notes.push(format!("The original exits with status {status}, so designs must too."));
        }
    }
    session.detail(format!("the original builds in {build_time:.1?} and runs in {:.1?}", outcome.elapsed));
    let others = workloads::run_original(session, &executable, &outcome)?;
    session.original = Some(Original { executable, outcome, build_time, others, strict: None });
    Ok(())
}

pub fn needs_profile(session: &Session) -> bool {
    session.named.is_none() || session.original_time() >= WORTH_PROFILING
}

/// What the profile says of all loops.
#[derive(Default)]
pub struct Census {
    pub heats: BTreeMap<LoopId, Heat>,
    /// If not, the run was too short to sample, and `heats` has only counts.
    pub is_timed: bool,
    pub seconds: f64,
    /// The loops that the user asked for.
    pub named: Option<BTreeSet<LoopId>>,
}

impl Session<'_> {
    /// A program that did little and failed was most likely given the wrong arguments, and its own words say more than
    /// ours.
    pub fn failure(&self) -> Option<hotloop_runner::Error> {
        self.original.as_ref()?.outcome.clone().succeeded().err()
    }

    /// Profiles the program, however short its run.
    pub fn census(&mut self) -> Result<Census, Error> {
        self.ensure_run()?;
        if !self.is_profiled {
            profile(self, true)?;
        }
        let is_timed = !self.heats.is_empty();
        let heats = if is_timed { &self.heats } else { &self.counts }.clone();
        Ok(Census { heats, is_timed, seconds: self.original_time().as_secs_f64(), named: self.named.clone() })
    }

    /// The profile's run is trusted where the plain one bears it out.
    fn reference_from_profile(&self, closeness: Closeness) -> Option<Outcome> {
        let Original { outcome, strict, .. } = self.original.as_ref()?;
        strict.clone().filter(|strict| compare(strict, outcome, closeness).is_ok())
    }

    /// What a design must print and write, and how the user's own build differs from that.
    pub fn reference(&mut self) -> Result<(Expectation, Option<Difference>), Error> {
        self.ensure_run()?;
        let Some(Original { executable, outcome: first, .. }) = &self.original else {
            return Err(Error::Refused("the original has not run".into()));
        };
        let closeness = self.options.terms().closeness(false, true);
        let expectation = match &self.expectation {
            Some(known) => known.clone(),
            None => {
                self.status("recording the original's results");
                let run_strictly =
                    || self.lab.run(&self.lab.build(&self.lab.tree, 0, &[NO_CONTRACTION.into()])?, self.time_limit());
                let reference = self.reference_from_profile(closeness).map_or_else(run_strictly, Ok)?;
                let mut expectation = Expectation { reference, closeness, unstable: None };
                let run_again = || self.lab.run(executable, self.time_limit());
                let note = expectation.allow_for_chance(first, run_again)?;
                self.notes.extend(note);
                expectation
            }
        };
        let difference = expectation.check(first).err();
        Ok((expectation, difference))
    }
}

/// Unless it `may_be_quick`, a run that is too short to sample is an error.
pub fn profile(session: &mut Session, may_be_quick: bool) -> Result<(), Error> {
    let Lab { tree, compilers, builder, sandbox, .. } = &session.lab;
    let is_strict = session.is_long();
    let recipe = Recipe::new(&compilers[0], tree).flags(is_strict.then_some(NO_CONTRACTION));
    session.forecast(Step::Profile);
    session.status("running it under the profiler");
    let (profile, outcome) = survey(session.program, recipe, builder, sandbox, session.time_limit())?;
    if let Some(original) = session.original.as_mut().filter(|_| is_strict) {
        original.strict = Some(outcome);
    }
    let seconds = session.original_time().min(profile.elapsed).as_secs_f64();
    match (profile.too_quick.clone(), session.failure()) {
        (None, _) => session.heats = Heat::of_profile(profile, seconds),
        (Some(_), Some(failure)) if !may_be_quick && profile.loops.is_empty() => return Err(failure.into()),
        (Some(quick), failure) if !may_be_quick && !session.options.names_device() => {
            return Err(failure.unwrap_or(quick).into());
        }
        (Some(_), _) => session.counts = Heat::of_profile(profile, seconds),
    }
    session.is_profiled = true;
    Ok(())
}

/// Runs the original without contraction, and saves each loop's results at its first entry and their
/// magnitudes at a later one.
pub fn record_reference(session: &mut Session) -> Result<(), Error> {
    let draft = Draft::new(session.program, &session.hot, false, false);
    let executable = draft.build(session.program, &session.lab, 0, &[NO_CONTRACTION.into()]).executable?;
    let (limit, mut is_reached) = (session.time_limit(), false);
    let later: Vec<_> = session.hot.iter().map(|hot| later_entries(session, hot).first().copied()).collect();
    let known = session.reference_from_profile(closeness(session));
    let mut unfinished = session.hot.iter().filter(|hot| hot.rival.is_none()).count();
    let replayed = replay::run(&session.lab.sandbox, &executable, 3 * limit, &mut |entry| {
        is_reached = true;
        let Some(hot) = session.hot.get_mut(entry.site) else { return Next::Quit };
        let (is_first, may_round) = (entry.count == 1, session.options.fp != FpMode::Exact);
        let role = if is_first { Role::Save } else { Role::SaveMagnitudes };
        if is_first && hot.needs_whole_check() {
            hot.has_whole_results = entry.run(&original_trial(role, None, limit)).is_ok();
        } else if session.is_contracted || !is_first {
            let is_saved = entry.run(&original_trial(role, hot.iterations, limit)).is_ok();
            hot.has_saved_results |= is_first && is_saved;
        }
        let next = later[entry.site].filter(|_| is_first && may_round);
        unfinished -= usize::from(next.is_none());
        if unfinished == 0 && known.is_some() { Next::Quit } else { Next::Resume { entry: next, variant: 0 } }
    })?;
    if let Some(failure) = session.failure().filter(|_| !is_reached) {
        return Err(failure.into());
    }

    let reference = known.unwrap_or(replayed);
    let Some(Original { executable, outcome: first, strict, .. }) = &session.original else { return Ok(()) };
    let repeats = strict.as_ref().is_some_and(|strict| compare(strict, &reference, Closeness::Exact).is_ok());
    let mut expectation = Expectation { reference, closeness: closeness(session), unstable: None };
    let run_again = || {
        if repeats {
            return Ok(first.clone());
        }
        session.status("running the original again");
        session.lab.run(executable, limit)
    };
    if let Some(note) = expectation.allow_for_chance(first, run_again)? {
        session.notes.push(note);
        session.hot.iter_mut().for_each(|hot| (hot.has_saved_results, hot.has_whole_results) = (false, false));
    }
    match expectation.check(first) {
        Err(difference) if session.is_contracted => session.forbid_contraction(&difference.0),
        Err(difference) => session.notes.push(format!(
            "Designs give the results of the original built with -ffp-contract=off. In your own build, {difference}."
        )),
        Ok(()) => {}
    }
    session.expectation = Some(expectation);
    Ok(())
}

/// Printed numbers get the tolerance of the narrowest type that a rewritten loop computes in.
fn closeness(session: &Session) -> Closeness {
    let is_float = &mut |node: Node| matches!(node, Node::Expr(expr) if expr.ty == Type::FLOAT);
    let has_float = session.hot.iter().any(|hot| hot.has_node(is_float));
    session.options.terms().closeness(has_float, true)
}
