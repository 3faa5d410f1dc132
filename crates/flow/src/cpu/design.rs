//! The tasks that put the tuned loops together, check the whole program and time it.

use std::time::Duration;

use hotloop_runner::{Executable, Samples, Tree, clock};
use hotloop_source::Edit;
use hotloop_source::versions::Changes;
use hotloop_targets::cpu::Knobs;

use super::choose::Heat;
use super::contest::{Contest, contest_after, time_in_turns};
use super::lab::in_parallel;
use super::search::{LEAST_GAIN, Pick, trial_limit};
use super::tune::Tuning;
use super::workloads::{Standing, examine};
use super::{Session, macros, plain};
use crate::Error;
use crate::judge::failure_clause;

/// Added to the limit of a whole run, for a machine that is busy.
const START_TIME: Duration = Duration::from_secs(20);
/// With one run of the original, how long loops are added to a design that is being repaired.
const REPAIR_TIME: Duration = Duration::from_secs(120);

/// A loop shorter than this has data that fit in caches.
const CACHED_SECONDS: f64 = 2e-4;

/// Chosen loops, by their index, each with how it is written.
type Picks = Vec<(usize, Pick)>;

/// The whole program with some loops rewritten.
pub struct Design {
    pub compiler: usize,
    /// After the user's own.
    pub flags: Vec<String>,
    pub picks: Picks,
    pub tree: Tree,
    /// What makes `tree` of the program.
    pub changes: Changes,
    pub executable: Option<Executable>,
    pub rejection: Option<String>,
    /// It was rejected for its output, not for its build.
    has_run: bool,
    /// The loops that were left out because the whole program was wrong with them, and how.
    pub dropped: Vec<(usize, String)>,
    pub times: Samples,
    /// On the other workloads.
    standing: Standing,
    pub contest: Option<Contest>,
}

impl Design {
    pub fn is_faster(&self) -> bool {
        self.rejection.is_none() && self.contest.as_ref().is_some_and(Contest::is_won)
    }
}

/// The loops that gain. All that have a verified candidate are taken if none gains, so that the user sees what was tried,
/// or if the user named them in a run that is too short to judge by.
fn best_picks(session: &Session, tuning: &Tuning) -> Picks {
    // What rounding does to a nest's results does not show in single runs of the loops inside it.
    let must_be_exact = |index: usize| {
        let outer = session.hot.iter().position(|hot| Some(hot.id) == session.hot[index].rival);
        outer.is_some_and(|outer| !session.is_contracted || tuning.searches[outer].has_rejected_rounding())
    };
    let best = tuning
        .searches
        .iter()
        .enumerate()
        .filter_map(|(index, search)| Some((index, search.best(must_be_exact(index))?)));
    let (gaining, rest): (Picks, Picks) =
        best.partition(|(_, pick)| pick.speedup >= LEAST_GAIN && !session.heats.is_empty());
    settle_rivals(session, if gaining.is_empty() { rest } else { gaining })
}

/// Keeps either a nest or the loops inside it, whichever saves more time.
fn settle_rivals(session: &Session, mut picks: Picks) -> Picks {
    let saving = |&(index, pick): &(usize, Pick)| {
        session.hot[index].heat.map_or(0.0, |heat| heat.seconds * (1.0 - 1.0 / pick.speedup))
    };
    // A brief loop is timed with its data in its threads' caches. In the program, what runs between its entries moves that.
    let likely_saving = |pick: &(usize, Pick)| {
        let hot = &session.hot[pick.0];
        let is_brief = hot.heat.and_then(Heat::seconds_per_entry).is_some_and(|seconds| seconds < CACHED_SECONDS);
        saving(pick) * if is_brief && hot.candidates[pick.1.setting.candidate].uses_threads { 0.5 } else { 1.0 }
    };
    for outer in picks.clone() {
        let is_inner = |(index, _): &(usize, Pick)| session.hot[*index].rival == Some(session.hot[outer.0].id);
        let wins = !picks.iter().any(is_inner)
            || saving(&outer) >= picks.iter().filter(|it| is_inner(it)).map(likely_saving).sum();
        picks.retain(|pick| if wins { !is_inner(pick) } else { *pick != outer });
    }
    picks
}

pub fn check(session: &mut Session) -> Result<(), Error> {
    let drafts = session.tunings.iter().map(|tuning| (tuning.compiler, best_picks(session, tuning)));
    let mut designs = try_designs(session, drafts.filter(|(_, picks)| !picks.is_empty()).collect())?;
    let wrong = designs.iter().filter(|design| design.has_run).find_map(|design| design.rejection.clone());
    if let Some(difference) = wrong.filter(|_| session.is_contracted) {
        session.forbid_contraction(&difference);
        return Ok(());
    }
    if designs.iter().any(|design| design.rejection.is_none()) {
        designs.retain(|design| design.rejection.is_none());
    } else if !designs.is_empty() {
        designs = vec![repair(session, designs.swap_remove(0))?];
    }
    session.designs = designs;
    Ok(())
}

/// Adds the loops of a rejected design one by one, hottest first, each in the fastest form that keeps the program right.
fn repair(session: &Session, rejected: Design) -> Result<Design, Error> {
    let Some(tuning) = session.tunings.iter().find(|tuning| tuning.compiler == rejected.compiler) else {
        return Ok(rejected);
    };
    let exact_like = |&(index, fastest): &(usize, Pick)| {
        Some((index, tuning.searches[index].best(true).filter(|it| it.speedup >= LEAST_GAIN.min(fastest.speedup))?))
    };
    let all_exact: Picks = rejected.picks.iter().filter_map(exact_like).collect();
    // Without the time to find the loop that is to blame, one run may clear them all.
    if session.time_left().is_zero()
        && (all_exact.len() > 1 && all_exact != rejected.picks)
        && let Some(design) = try_designs(session, vec![(rejected.compiler, all_exact)])?.pop()
        && design.rejection.is_none()
    {
        let inexact = rejected.picks.iter().filter(|pick| exact_like(pick).is_none());
        let dropped = inexact.filter_map(|(index, _)| Some((*index, rejected.rejection.clone()?))).collect();
        return Ok(Design { dropped, ..design });
    }
    let end = clock::now() + session.time_left() + REPAIR_TIME + session.original_time();
    let (mut accepted, mut dropped): (Option<Design>, _) = (None, Vec::new());
    for &(index, fastest) in &rejected.picks {
        if clock::now() > end {
            dropped.push((index, "there was no time to check the whole program again".into()));
            continue;
        }
        let exact = exact_like(&(index, fastest)).map(|(_, pick)| pick);
        let is_worth_trying = exact.is_none_or(|exact| exact != fastest && !session.time_left().is_zero());
        let mut reason = rejected.rejection.clone();
        for pick in is_worth_trying.then_some(fastest).into_iter().chain(exact) {
            let picks: Picks = accepted.iter().flat_map(|design| design.picks.clone()).chain([(index, pick)]).collect();
            if picks == rejected.picks {
                continue;
            }
            let Some(design) = try_designs(session, vec![(rejected.compiler, picks)])?.pop() else { continue };
            reason = design.rejection.clone();
            if reason.is_none() {
                accepted = Some(design);
                break;
            }
        }
        dropped.extend(reason.map(|reason| (index, reason)));
    }
    Ok(Design { dropped, ..accepted.unwrap_or(rejected) })
}

/// Builds designs side by side, and runs each once on each workload.
fn try_designs(session: &Session, drafts: Vec<(usize, Picks)>) -> Result<Vec<Design>, Error> {
    session.status("building the whole program");
    let assembled = drafts.into_iter().map(|(compiler, picks)| assemble(session, compiler, picks));
    let mut designs: Vec<Design> = assembled.collect::<Result<_, _>>()?;
    let lab = &session.lab;
    let builds = in_parallel(&designs, |design| lab.build(&design.tree, design.compiler, &design.flags));
    session.status("comparing the whole program with the original");
    let limit = START_TIME + trial_limit(session.original_time().as_secs_f64());
    for (design, build) in designs.iter_mut().zip(builds) {
        let outcome = build.and_then(|built| lab.run(design.executable.insert(built), limit));
        design.has_run = design.executable.is_some();
        design.rejection = match outcome {
            Ok(outcome) => {
                design.times = Samples(vec![outcome.elapsed.as_secs_f64()]);
                let verdict = session.expectation.as_ref().map(|expectation| expectation.check(&outcome));
                let difference = verdict.and_then(Result::err).map(|difference| difference.0);
                if let Some(executable) = design.executable.as_ref().filter(|_| difference.is_none()) {
                    design.standing = examine(session, executable, Some(&outcome))?;
                }
                difference.or(design.standing.fault.clone())
            }
            Err(error) => Some(failure_clause(error)?),
        };
        let verdict =
            design.rejection.as_ref().map_or("matches the reference".into(), |why| format!("is rejected: {why}"));
        session.detail(format!("the design for {} {verdict}", lab.compilers[design.compiler].name));
    }
    Ok(designs)
}

fn assemble(session: &Session, compiler: usize, picks: Picks) -> Result<Design, Error> {
    let render = |&(index, Pick { setting, .. }): &(usize, Pick)| {
        let knobs = Knobs {
            schedule: Some(setting.schedule).filter(|&schedule| schedule != Default::default()).map(|s| s.to_string()),
            thread_limit: setting.thread_limit.map(|limit| limit.to_string()),
            ..Knobs::default()
        };
        let hot = &session.hot[index];
        (hot.id, hot.candidates[setting.candidate].render(&knobs))
    };
    let mut rewrites: Vec<_> = picks.iter().map(render).collect();
    let flags = session.design_flags(compiler);
    let edits = Vec::from_iter(rewrites.iter_mut().map(|(id, rewrite)| {
        let text = plain::portable(session, &flags, *id, &rewrite.text);
        Edit::new(session.program[*id].span, macros::confined(session, *id, text, &mut rewrite.support))
    }));
    let supports: Vec<_> = rewrites.iter().map(|(id, rewrite)| (*id, &rewrite.support)).collect();
    let (tree, changes) = session.lab.edited(session.program, edits, &supports)?;
    Ok(Design {
        tree,
        changes,
        flags,
        compiler,
        picks,
        executable: None,
        rejection: None,
        has_run: false,
        dropped: Vec::new(),
        times: Samples::default(),
        standing: Standing::default(),
        contest: None,
    })
}

/// Leaves first the fastest design that beats the original, or else the fastest.
pub fn time(session: &mut Session) -> Result<(), Error> {
    let mut designs = std::mem::take(&mut session.designs);
    let timed = rank(session, &mut designs);
    // They outlast an interruption.
    session.designs = designs;
    timed
}

fn rank(session: &Session, designs: &mut [Design]) -> Result<(), Error> {
    if let [first, second] = &*designs {
        session.status("timing one compiler's design against the other's");
        let contenders = [first, second].map(|design| (design.executable.as_ref(), design.times.clone()));
        let times = time_in_turns(session, &contenders, session.time_left() / 4)?;
        if times[1].is_faster_than(&times[0]) {
            designs.swap(0, 1);
        }
    }
    if let [first, rest @ ..] = designs {
        hold_contest(session, first)?;
        // Where its compiler's own gain is all that there is to the faster design, the other may have a real one.
        let owes_all_to_compiler = first.contest.as_ref().is_some_and(|it| it.times.is_faster_than(&it.original));
        if let Some(second) = rest.first_mut().filter(|_| owes_all_to_compiler && !first.is_faster()) {
            hold_contest(session, second)?;
            if second.is_faster() {
                std::mem::swap(first, second);
            }
        }
    }
    Ok(())
}

fn hold_contest(session: &Session, design: &mut Design) -> Result<(), Error> {
    let Some(executable) = &design.executable else { return Ok(()) };
    let compiler = &session.lab.compilers[design.compiler];
    let known = (design.times.clone(), design.standing.clone());
    design.contest = Some(contest_after(session, compiler, executable, known, session.time_left())?);
    Ok(())
}
