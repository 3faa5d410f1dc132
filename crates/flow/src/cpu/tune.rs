//! The task that replays the chosen loops with each compiler.

use std::time::{Duration, Instant};

use hotloop_ir::Node;
use hotloop_runner::clock;
use hotloop_runner::replay::{self, Entry, Next};

use super::Session;
use super::choose::{Heat, HotLoop};
use super::harness::{Draft, Harness};
use super::lab::in_parallel;
use super::search::{FIRST_CANDIDATE, LEAST_GAIN, Search, Sensitive, Terms};
use crate::Error;

/// A longer budget is as good as none, and adding it to the time could overflow.
pub const LONGEST_BUDGET: Duration = Duration::from_secs(1 << 24);
/// The part of the budget that is left for timing whole programs.
pub const TIMING_SHARE: f64 = 0.35;
/// A loop that has no verified candidate yet is tried at ever later entries, at most this many.
const MOST_VISITS: u32 = 14;
const MOST_SKIPS: u32 = 16;
/// Entries further apart than this are not passed over.
const SKIPPED_SECONDS: f64 = 0.25;

/// The searches of all chosen loops under one compiler.
pub struct Tuning {
    pub compiler: usize,
    pub searches: Vec<Search>,
}

pub fn tune(session: &mut Session) -> Result<(), Error> {
    let budget = session.options.budget.min(LONGEST_BUDGET);
    session.deadline.get_or_insert_with(|| clock::now() + budget);
    session.must_tune = false;
    session.tunings.clear();

    session.status("compiling the candidates");
    let start = clock::now();
    // A second compiler costs builds and runs of the whole program, which only the budget can pay for.
    let extra =
        session.original.as_ref().map_or(Duration::ZERO, |first| 4 * first.build_time + 2 * first.outcome.elapsed);
    let count = if session.time_left() > extra { session.lab.compilers.len() } else { 1 };
    let rounds = if session.hot.iter().any(|hot| hot.rival.is_some()) { &[false, true][..] } else { &[false] };
    let (program, lab) = (session.program, &session.lab);
    let drafts: Vec<_> = rounds.iter().map(|&are_inner| Draft::new(program, &session.hot, are_inner, true)).collect();
    let builds: Vec<_> = (0..count).flat_map(|compiler| drafts.iter().map(move |draft| (compiler, draft))).collect();
    let flags: Vec<_> = (0..count).map(|compiler| session.design_flags(compiler)).collect();
    let harnesses =
        in_parallel(&builds, |&(compiler, draft)| draft.clone().build(program, lab, compiler, &flags[compiler]));
    // The budget is for trials. Were a large file's builds to use it up, only the first candidates would get any.
    session.deadline = session.deadline.map(|deadline| deadline + clock::now().saturating_duration_since(start));

    for (compiler, harnesses) in harnesses.chunks(rounds.len()).enumerate() {
        let left = session.time_left().saturating_sub(budget.mul_f64(TIMING_SHARE));
        if left.is_zero() && session.tunings.iter().flat_map(|tuning| &tuning.searches).any(Search::has_verified) {
            break;
        }
        let mut searches: Vec<Search> = session.hot.iter().map(Search::new).collect();
        for (harness, &are_inner) in harnesses.iter().zip(rounds) {
            let executable = match &harness.executable {
                Ok(executable) => executable,
                Err(hotloop_runner::Error::DoesNotBuild { .. }) if compiler > 0 => continue,
                Err(error) => return Err(error.clone().into()),
            };
            let allowance = left / (count - compiler) as u32 / rounds.len() as u32;
            let mut replay = Replay::new(session, compiler, harness, searches, are_inner, allowance);
            let limit = left + 100 * session.time_limit();
            let ended = replay::run(&session.lab.sandbox, executable, limit, &mut |entry| replay.visit(entry));
            if let Err(error @ (hotloop_runner::Error::Interrupted | hotloop_runner::Error::Io(_))) = ended {
                return Err(error.into());
            }
            let Replay { progress, sensitive, travel, .. } = replay;
            session.deadline = session.deadline.map(|deadline| deadline + travel);
            if let Some(Sensitive(mismatch)) = sensitive {
                session.forbid_contraction(&mismatch);
                return Ok(());
            }
            searches = progress.into_iter().map(|each| each.search).collect();
        }
        if harnesses.iter().any(|harness| harness.executable.is_ok()) {
            let tuning = Tuning { compiler, searches };
            describe(session, &tuning);
            session.tunings.push(tuning);
        }
    }
    share_rejections(&mut session.tunings);
    Ok(())
}

/// A race that showed under one compiler is there under the other too.
fn share_rejections(tunings: &mut [Tuning]) {
    let [first, second] = tunings else { return };
    let searches = first.searches.iter_mut().zip(&mut second.searches);
    for (one, other) in searches.flat_map(|(one, other)| one.records.iter_mut().zip(&mut other.records)) {
        let (wrong, rest) = if one.was_wrong { (one, other) } else { (other, one) };
        if let Some(mismatch) = wrong.rejection.as_ref().filter(|_| wrong.was_wrong) {
            rest.rejection.get_or_insert_with(|| format!("with the other compiler, {mismatch}"));
        }
    }
}

fn describe(session: &Session, tuning: &Tuning) {
    for (hot, search) in session.hot.iter().zip(&tuning.searches) {
        let start = format!("{} with {}:", session.place(hot.id), session.lab.compilers[tuning.compiler].name);
        session.detail(format!("{start} the original takes {:.3e} s", search.original_seconds()));
        for pick in search.ranking() {
            let (name, schedule) = (&hot.candidates[pick.setting.candidate].name, pick.setting.schedule);
            let limit = pick.setting.thread_limit.map_or(String::new(), |limit| format!(", {limit} threads"));
            session.detail(format!("{start} {:.2}x for {name} ({schedule}{limit})", pick.speedup));
        }
        for (candidate, record) in hot.candidates.iter().zip(&search.records) {
            record
                .rejection
                .iter()
                .for_each(|why| session.detail(format!("{start} {} is rejected: {why}", candidate.name)));
        }
    }
}

/// How far a loop's tuning has come.
struct Progress {
    search: Search,
    /// The entries to visit after the first.
    later: Vec<u64>,
    visits: u32,
    /// How many entries were passed over for being short.
    skips: u32,
    is_done: bool,
}

impl Progress {
    /// Where a loop runs on grids of many sizes, most of its entries are short, and nearly all its time is in the others.
    fn passes_over(&mut self, entry: &Entry, hot: &HotLoop, whole_run: Duration) -> bool {
        let Some((entries, trips)) = hot.entries().zip(hot.heat.and_then(|heat| heat.trip_count)) else { return false };
        let is_next_near = entry.count < entries && whole_run.as_secs_f64() / (entries as f64) < SKIPPED_SECONDS;
        let is_short = entry.trips > 0 && (entry.trips as f64) < 0.95 * trips;
        let skips = is_short && is_next_near && self.later.contains(&entry.count) && self.skips < MOST_SKIPS;
        if skips {
            self.skips += 1;
            self.later.iter_mut().filter(|later| **later == entry.count).for_each(|later| *later += 1);
        }
        skips
    }
}

/// One near the middle of the run, or as far in as there is time to go; and one more if entries are cheap. The two are
/// an odd number apart, for a loop that has two uses in turn.
pub fn later_entries(session: &Session, hot: &HotLoop) -> Vec<u64> {
    let Some(entries) = hot.entries() else { return vec![2, 5] };
    let reach = (session.options.budget.as_secs_f64() / 30.0 / session.original_time().as_secs_f64()).min(0.5);
    let middle = ((entries as f64 * reach) as u64).max(2);
    let mut later = vec![middle];
    if hot.heat.and_then(Heat::seconds_per_entry) < Some(0.03) {
        later.insert(0, middle - ((middle / 2) | 1));
    }
    let (spacing, patience) = (session.original_time().div_f64(entries.max(1) as f64), session.options.budget / 2);
    later.retain(|entry| (2..=entries).contains(entry) && spacing < patience.max(Duration::from_secs(5)));
    later
}

struct Replay<'r, 'p> {
    session: &'r Session<'p>,
    compiler: usize,
    progress: Vec<Progress>,
    /// Of checking every candidate, and of refining the choice among them.
    ends: [Instant; 2],
    sensitive: Option<Sensitive>,
    /// The program's own time on its way to the entries, which is not taken from the budget.
    travel: Duration,
    departed: Instant,
}

/// The budget is a limit: a short program does not use it up.
pub fn refining_time(original: Duration) -> Duration {
    Duration::from_secs(3) + 6 * original
}

impl<'r, 'p> Replay<'r, 'p> {
    fn new(
        session: &'r Session<'p>,
        compiler: usize,
        harness: &Harness,
        searches: Vec<Search>,
        are_inner: bool,
        allowance: Duration,
    ) -> Self {
        let start = |(site, (hot, mut search)): (usize, (&HotLoop, Search))| {
            for ((_, variant), error) in harness.broken.iter().filter(|((number, _), _)| *number == site) {
                let reason = Some(format!("it does not compile: {error}"));
                match variant.checked_sub(FIRST_CANDIDATE).and_then(|index| search.records.get_mut(index as usize)) {
                    Some(record) => record.rejection = reason,
                    None => search.failure = reason,
                }
            }
            let is_done = search.failure.is_some() || hot.rival.is_some() != are_inner;
            Progress { is_done, search, later: later_entries(session, hot), visits: 0, skips: 0 }
        };
        let progress = session.hot.iter().zip(searches).enumerate().map(start).collect();
        let departed = clock::now();
        let ends = [allowance, allowance.min(refining_time(session.original_time()))].map(|time| departed + time);
        Replay { session, compiler, progress, ends, sensitive: None, travel: Duration::ZERO, departed }
    }

    fn visit(&mut self, entry: &mut Entry) -> Next {
        self.travel += clock::now() - self.departed;
        let next = self.search_at(entry);
        self.departed = clock::now();
        next
    }

    fn search_at(&mut self, entry: &mut Entry) -> Next {
        let session = self.session;
        let Some(hot) = session.hot.get(entry.site) else { return Next::Quit };
        if self.progress[entry.site].passes_over(entry, hot, session.original_time()) {
            return Next::Resume { entry: Some(entry.count + 1), variant: 0 };
        }
        let terms = self.terms(entry.site);
        let compiler = &session.lab.compilers[self.compiler].name;
        session.status(format!("timing {} with {compiler}", session.place(hot.id)));

        let progress = &mut self.progress[entry.site];
        let later = progress.later.len().max(1) as f64;
        let weight = hot.entries().filter(|_| entry.count > 1).map_or(1.0, |all| (all as f64 - 1.0).max(1.0) / later);
        let is_typical = entry.count > 1 || progress.later.is_empty() || hot.entries().is_none();
        if let Err(Sensitive(mismatch)) = progress.search.visit(entry, weight, is_typical, &terms, session.time_limit())
        {
            self.sensitive = Some(Sensitive(format!("after the loop at {}, {mismatch}", session.place(hot.id))));
            return Next::Quit;
        }
        progress.visits += 1;

        let search = &progress.search;
        let may_verify = search.records.iter().any(|record| record.rejection.is_none()) && search.failure.is_none();
        let is_wanting = !search.has_verified() && progress.visits < MOST_VISITS;
        let last = hot.entries().unwrap_or(u64::MAX);
        let unplanned = Some(entry.count.saturating_mul(3).min(last)).filter(|&next| is_wanting && next > entry.count);
        let next = progress.later.iter().copied().find(|&next| next > entry.count).or(unplanned).filter(|_| may_verify);
        progress.is_done = next.is_none();

        // A long program gets to its other loops sooner with those that are tuned already.
        let is_long = session.original_time().as_secs_f64() > 3.0 && next.is_none();
        let shortcut = search.best(false).filter(|pick| is_long && pick.speedup > LEAST_GAIN);
        let variant = shortcut.map_or(0, |pick| FIRST_CANDIDATE + pick.setting.candidate as u32);
        if self.progress.iter().all(|progress| progress.is_done) {
            Next::Quit
        } else {
            Next::Resume { entry: next, variant }
        }
    }

    /// The time that is left is shared among the unfinished loops by their heat.
    fn terms(&self, site: usize) -> Terms {
        let session = self.session;
        let share = |site: usize| session.hot[site].heat.map_or(1.0, |heat| heat.share.max(0.05));
        let unfinished = (0..self.progress.len()).filter(|&other| other == site || !self.progress[other].is_done);
        let is_float = &mut |node: Node| matches!(node, Node::Expr(expr) if expr.ty.is_float());
        let (part, now) = (share(site) / unfinished.map(share).sum::<f64>(), clock::now());
        let [deadline, refining_deadline] =
            self.ends.map(|end| now + (end + self.travel).saturating_duration_since(now).mul_f64(part));
        let hot = &session.hot[site];
        Terms {
            tolerances: session.options.terms().tolerances(),
            is_contracted: session.is_contracted && hot.has_node(is_float),
            has_saved_results: session.is_contracted && hot.has_saved_results,
            has_whole_results: hot.has_whole_results,
            known_seconds: hot.heat.and_then(Heat::seconds_per_entry).filter(|_| hot.is_vast && hot.has_whole_results),
            cores: session.lab.machine.threads,
            deadline,
            refining_deadline,
        }
    }
}
