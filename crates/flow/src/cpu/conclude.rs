//! Turns what the tasks found into the result and the designs' folders.

use hotloop_runner::{Compiler, Tree};
use hotloop_source::versions::Changes;
use hotloop_targets::cpu::project::project;

use super::Session;

use super::design::Design;
use super::search::{LEAST_GAIN, Pick, Search};
use super::stages::Stage;
use super::tune::Tuning;
use crate::publish::Folder;
use crate::{CandidateResult, DesignResult, Error, LoopResult, RewriteResult, SettingResult, Status};

pub const ORIGINAL: &str = "original";
pub const OPENMP: &str = "openmp";

pub struct Findings {
    pub loops: Vec<LoopResult>,
    pub design: Option<TunedDesign>,
    pub notes: Vec<String>,
}

pub struct TunedDesign {
    pub result: DesignResult,
    pub folder: Folder,
    pub changes: Changes,
    /// After the session's own.
    pub flags: Vec<String>,
}

/// `name` is for the design.
pub fn findings(session: &Session, name: &str) -> Result<Findings, Error> {
    let (mut loops, design) = (session.loops.clone(), session.designs.first());
    for (index, hot) in session.hot.iter().enumerate() {
        let Some(result) = loops.get_mut(&hot.id) else { continue };
        result.candidates = session.tunings.iter().flat_map(|tuning| candidates(session, tuning, index)).collect();
        result.trials = session.tunings.iter().flat_map(|tuning| trials(session, tuning, index)).collect();
        result.left_alone = left_alone(session, design, index);
    }
    let mut notes = session.notes.clone();
    if session.named.is_none() && !session.counts.is_empty() {
        notes.push("The program ends too quickly to time, so no loop is tuned for the CPU.".into());
    }
    let enables_openmp = design.is_some_and(|design| design.flags.iter().any(|flag| flag == "-fopenmp"));
    if enables_openmp && super::plain::dormant_directives(session).next().is_some() {
        notes.push("The design's -fopenmp also turns on the program's own OpenMP directives, as they are.".into());
    }
    let design = design.map(|design| describe(session, design, name)).transpose()?;
    Ok(Findings { loops: loops.into_values().collect(), design, notes })
}

pub fn original_design(session: &Session) -> Result<(DesignResult, Folder), Error> {
    let mut design = DesignResult::new(ORIGINAL, "cpu", ORIGINAL, &session.compiler().name);
    design.seconds = session.original.as_ref().map(|original| original.outcome.elapsed.as_secs_f64());
    (design.speedup, design.flags) = (Some(1.0), session.options.flags.clone());
    design.note_evidence();
    Ok((design, folder(ORIGINAL, &session.lab.tree, &session.lab.tree, session.compiler(), &[])?))
}

fn describe(session: &Session, design: &Design, name: &str) -> Result<TunedDesign, Error> {
    let compiler = &session.lab.compilers[design.compiler];
    let mut result = DesignResult {
        status: if design.rejection.is_some() { Status::Rejected } else { Status::Verified },
        reason: design.rejection.clone(),
        flags: [&session.options.flags[..], &design.flags].concat(),
        max_error: design.picks.iter().map(|(_, pick)| pick.max_error).reduce(f64::max),
        rewrites: design.picks.iter().map(|&(index, pick)| rewrite(session, design, index, pick)).collect(),
        ..DesignResult::new(name, "cpu", OPENMP, &compiler.name)
    };
    result.rewrites.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    design.contest.iter().for_each(|contest| contest.describe(&mut result));
    result.note_evidence();
    result.without_flags = super::plain::fault(session, design)?;
    let folder = folder(name, &session.lab.tree, &design.tree, compiler, &design.flags)?;
    Ok(TunedDesign { result, folder, changes: design.changes.clone(), flags: design.flags.clone() })
}

fn rewrite(session: &Session, design: &Design, index: usize, pick: Pick) -> RewriteResult {
    let hot = &session.hot[index];
    let (candidate, span) = (&hot.candidates[pick.setting.candidate], session.program[hot.id].span);
    let executable = design.executable.as_ref().filter(|_| candidate.expects_vectors);
    RewriteResult {
        file: session.program.files.path(span).display().to_string(),
        line: session.program.files.position(span).line,
        candidate: candidate.name.clone(),
        steps: candidate.steps.clone(),
        schedule: candidate.takes_schedule.then(|| pick.setting.schedule.to_string()),
        thread_limit: pick.setting.thread_limit,
        speedup: Some(pick.speedup),
        max_error: Some(pick.max_error),
        vectorised: executable.map(|executable| executable.vectorised_in(&design.tree, span)),
    }
}

fn candidates(session: &Session, tuning: &Tuning, index: usize) -> Vec<CandidateResult> {
    let search = &tuning.searches[index];
    let ranking = search.ranking();
    let describe = |(number, candidate): (usize, &hotloop_targets::cpu::Candidate)| {
        let record = &search.records[number];
        let (status, reason) = match &record.rejection {
            Some(reason) => (Status::Rejected, Some(reason.clone())),
            None if record.is_verified() => (Status::Verified, None),
            None if record.was_skipped => (Status::Built, Some(crate::OUT_OF_BUDGET.into())),
            None => (Status::Built, Some(unverified(search))),
        };
        let pick = ranking.iter().find(|pick| pick.setting.candidate == number);
        CandidateResult {
            name: candidate.name.clone(),
            compiler: session.lab.compilers[tuning.compiler].name.clone(),
            status,
            reason,
            speedup: pick.map(|pick| pick.speedup),
            max_error: pick.map(|pick| pick.max_error),
        }
    };
    session.hot[index].candidates.iter().enumerate().map(describe).collect()
}

fn trials(session: &Session, tuning: &Tuning, index: usize) -> Vec<SettingResult> {
    let describe = |Pick { setting, speedup, .. }| {
        let candidate = &session.hot[index].candidates[setting.candidate];
        SettingResult {
            candidate: candidate.name.clone(),
            compiler: session.lab.compilers[tuning.compiler].name.clone(),
            schedule: candidate.takes_schedule.then(|| setting.schedule.to_string()),
            thread_limit: setting.thread_limit,
            speedup,
        }
    };
    // JSON has no infinity.
    tuning.searches[index].history().into_iter().filter(|pick| pick.speedup.is_finite()).map(describe).collect()
}

/// Why a candidate that was not rejected is not verified either.
fn unverified(search: &Search) -> String {
    match &search.failure {
        Some(failure) => format!("the loop can't be replayed, as {failure}"),
        None if search.was_reached() => "on this input the rewritten path never ran, only its fallback".into(),
        None => "on this input the loop is never entered".into(),
    }
}

fn left_alone(session: &Session, design: Option<&Design>, index: usize) -> Option<String> {
    if session.stage < Stage::Tuned {
        return Some("the search was interrupted".into());
    }
    if let Some((_, reason)) = design.and_then(|design| design.dropped.iter().find(|(other, _)| *other == index)) {
        return Some(format!("with it rewritten, {reason}"));
    }
    if let Some(design) = design.filter(|design| design.picks.iter().any(|(other, _)| *other == index)) {
        let objection =
            design.contest.as_ref().and_then(|it| it.objection()).map(|it| format!("with it rewritten, {it}"));
        return objection.or((!design.is_faster()).then(|| "the whole program is no faster with it rewritten".into()));
    }
    let (own, mut picked) =
        (&session.hot[index], design.iter().flat_map(|it| &it.picks).map(|(other, _)| &session.hot[*other]));
    if let Some(other) = picked.find(|other| other.rival == Some(own.id) || own.rival == Some(other.id)) {
        return Some(format!("the loop at {} gains more", session.place(other.id)));
    }
    let compiler = design.map(|design| design.compiler);
    let tuning = session.tunings.iter().find(|tuning| compiler.is_none_or(|compiler| compiler == tuning.compiler))?;
    let search = &tuning.searches[index];
    Some(match (search.best(false), search.records.iter().map(|record| record.rejection.as_ref()).collect()) {
        (Some(pick), _) if pick.speedup < LEAST_GAIN => "no candidate is faster".into(),
        (_, Some::<Vec<_>>(reasons)) => format!("every candidate was rejected; of the first, {}", reasons.first()?),
        _ => unverified(search),
    })
}

pub fn folder(
    name: &str,
    original: &Tree,
    tree: &Tree,
    compiler: &Compiler,
    flags: &[String],
) -> Result<Folder, Error> {
    Ok((name.into(), project(&tree.project_files(original), &tree.project_build(compiler, flags)?)))
}
