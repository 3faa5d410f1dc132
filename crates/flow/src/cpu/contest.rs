//! Times a whole program beside the original.

use std::time::Duration;

use hotloop_runner::{Compiler, Executable, Recipe, Samples, clock, race};

use super::Session;
use super::workloads::{self, Standing};
use crate::{DesignResult, Error, RunsResult, Status};

/// A design's times, and those that it was measured beside.
pub struct Contest {
    pub times: Samples,
    /// Of the original as the user builds it.
    pub original: Samples,
    /// Of the original as the design's compiler builds it, if that is another.
    same_compiler: Option<Samples>,
    standing: Standing,
}

fn seconds(times: &Samples) -> Option<f64> {
    Some(times.seconds()).filter(|seconds| seconds.is_finite())
}

impl Contest {
    pub fn is_won(&self) -> bool {
        self.objection().is_none() && self.is_faster()
    }

    /// What another workload, or the user's check, has against the design.
    pub fn objection(&self) -> Option<&String> {
        self.standing.fault.as_ref().or(self.standing.loss.as_ref())
    }

    fn is_faster(&self) -> bool {
        self.same_compiler.iter().chain([&self.original]).all(|other| self.times.is_faster_than(other))
    }

    /// Gives `design` its figures.
    pub fn describe(&self, design: &mut DesignResult) {
        let ratio = |slower: &Samples, faster: &Samples| Some(seconds(slower)? / seconds(faster)?);
        design.seconds = seconds(&self.times);
        design.speedup = ratio(self.same_compiler.as_ref().unwrap_or(&self.original), &self.times);
        design.compiler_speedup = self.same_compiler.as_ref().and_then(|times| ratio(&self.original, times));
        design.runs = Some(RunsResult { design: self.times.0.clone(), original: self.original.0.clone() });
        design.reason = (!self.is_faster()).then(|| "it is not faster than the original by more than the noise".into());
        design.reason = self.objection().cloned().or(design.reason.take());
        design.workloads.clone_from(&self.standing.results);
        if self.standing.fault.is_some() {
            design.status = Status::Rejected;
        }
    }
}

/// `known` are any times that the design has already.
pub fn contest(
    session: &Session,
    compiler: &Compiler,
    executable: &Executable,
    known: Samples,
    time_left: Duration,
) -> Result<Contest, Error> {
    contest_after(session, compiler, executable, (known, workloads::examine(session, executable, None)?), time_left)
}

/// Likewise for a design that has been examined on every workload.
pub fn contest_after(
    session: &Session,
    compiler: &Compiler,
    executable: &Executable,
    (known, mut standing): (Samples, Standing),
    time_left: Duration,
) -> Result<Contest, Error> {
    let (lab, original) = (&session.lab, session.original.as_ref());
    let other = (*compiler != lab.compilers[0]).then(|| lab.builder.build(&Recipe::new(compiler, &lab.tree).pinned()));
    let other = other.transpose()?;
    session.status("timing the design against the original");
    let mut contenders = vec![
        (Some(executable), known),
        (original.map(|original| &original.executable), Samples(vec![session.original_time().as_secs_f64()])),
    ];
    contenders.extend(other.as_ref().map(|executable| (Some(executable), Samples::default())));
    let times = time_in_turns(session, &contenders, time_left)?;
    session.detail(format!("seconds of the design, then of the original: {times:.3?}"));
    standing.add_times(session, executable)?;
    Ok(Contest { times: times[0].clone(), original: times[1].clone(), same_compiler: times.get(2).cloned(), standing })
}

/// Times each executable, within `time_left`. Where that won't pay for a round, the times
/// that are known already stand.
pub fn time_in_turns(
    session: &Session,
    contenders: &[(Option<&Executable>, Samples)],
    time_left: Duration,
) -> Result<Vec<Samples>, Error> {
    let known = |times: &Samples| times.0.first().map_or(session.original_time(), |&s| Duration::from_secs_f64(s));
    let round: Duration = contenders.iter().map(|(_, times)| known(times)).sum();
    // One short run is mostly noise, so three are taken even when the budget is spent.
    let least = Some(round.mul_f64(3.5)).filter(|time| *time < Duration::from_secs(3)).unwrap_or_default();
    let allowance = time_left.max(least).min(round.mul_f64(4.5).max(Duration::from_secs(2)));
    let is_affordable = round < allowance;
    let deadline = clock::now() + if is_affordable { allowance } else { Duration::ZERO };
    let rivals = Vec::from_iter(contenders.iter().filter_map(|(executable, _)| *executable));
    let results = race(contenders.len(), deadline, |index| match &contenders[index] {
        (Some(executable), times) if is_affordable || times.0.is_empty() => {
            session.lab.sandbox.time_among(executable, &rivals, session.time_limit())
        }
        (_, times) => Ok(known(times)),
    });
    // A contender that fails has no times, and so is faster than nothing.
    let fatal = |result| match result {
        Err(error @ (hotloop_runner::Error::Interrupted | hotloop_runner::Error::Io(_))) => Err(error.into()),
        other => Ok(Result::unwrap_or_default(other)),
    };
    results.into_iter().map(fatal).collect()
}
