//! Checks and times one loop's candidates at some of its entries, and picks among them.

mod visit;

use std::time::{Duration, Instant};

use hotloop_runner::replay::{Entry, Measurement, Role, Schedule, Trial};

use self::visit::Visit;
use super::balance::Balance;
use super::choose::{Heat, HotLoop, Shape};

/// Candidate `k` is this variant plus `k`. Variant 0 is the user's loop, and 1 is that loop cut short.
pub const FIRST_CANDIDATE: u32 = 2;
/// Two times within this ratio are a tie.
const TIE: f64 = 1.03;
/// A loop is rewritten only for this speed-up or more.
pub const LEAST_GAIN: f64 = 1.05;
const LEAST_PART_SECONDS: f64 = 0.05;
/// From one entry this brief to the next, much of the data stays in the caches.
const WARM_SECONDS: f64 = 0.02;
const REPEAT_FOR: Duration = Duration::from_millis(12);

/// A candidate with a value for each knob.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting {
    pub candidate: usize,
    pub schedule: Schedule,
    pub thread_limit: Option<u32>,
}

impl Setting {
    fn plain(candidate: usize) -> Setting {
        Setting { candidate, schedule: Schedule::Static, thread_limit: None }
    }
}

/// A verified setting, with how much faster it made the loop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pick {
    pub setting: Setting,
    pub speedup: f64,
    pub max_error: f64,
}

/// What the checks found of one candidate.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub rejection: Option<String>,
    /// It was rejected for its results.
    pub was_wrong: bool,
    pub was_rewritten: bool,
    /// The budget ran out before it was checked at every entry that the others were.
    pub was_skipped: bool,
    pub max_error: f64,
}

impl Record {
    pub fn is_verified(&self) -> bool {
        self.was_rewritten && self.rejection.is_none() && !self.was_skipped
    }
}

/// The terms of a search.
#[derive(Clone, Copy)]
pub struct Terms {
    pub tolerances: [f64; 2],
    /// The loop may have fused multiply-adds, so that not even an exact candidate need give the same bits.
    pub is_contracted: bool,
    /// The reference build has saved its results at the loop's first entry.
    pub has_saved_results: bool,
    /// It has saved those of the whole loop, of which trials run only a part.
    pub has_whole_results: bool,
    /// The profile's time for an entry, where that is too long to run the user's loop again.
    pub known_seconds: Option<f64>,
    pub cores: u32,
    /// After this, candidates are checked only until one is verified.
    pub deadline: Instant,
    /// After this, nothing is timed again and no knob is searched.
    pub refining_deadline: Instant,
}

/// Fused multiply-adds alone move a result too far; with the first that did.
pub struct Sensitive(pub String);

/// The shortest times at one entry.
struct Timings {
    /// How many entries this one stands for.
    weight: f64,
    original: f64,
    settings: Vec<(Setting, f64)>,
}

impl Timings {
    fn of(&self, setting: Setting) -> Option<f64> {
        self.settings.iter().find(|(other, _)| *other == setting).map(|&(_, seconds)| seconds)
    }
}

/// One loop under one compiler.
pub struct Search {
    shapes: Vec<Shape>,
    iterations: Option<u64>,
    /// Other iterations than those timed may differ in cost, so that a schedule that balances them wins a tie.
    may_be_uneven: bool,
    /// A static schedule gives a thread the same data in each of a program's loops. A replay can't show that gain, as one
    /// thread restores all the data, and for that reason even favours the others.
    stays_static: bool,
    pub records: Vec<Record>,
    /// Why the user's loop itself could not be replayed.
    pub failure: Option<String>,
    /// What contraction alone does to the user's loop.
    base_error: f64,
    entries: Vec<Timings>,
    /// The settings that the search added to the plain ones.
    tuned: Option<Vec<Setting>>,
}

/// The user's loop, as far as its candidates are run.
pub fn original_trial(role: Role, iterations: Option<u64>, time_limit: Duration) -> Trial {
    Trial {
        role,
        variant: iterations.is_some().into(),
        uses_threads: false,
        forces_threads: false,
        schedule: Schedule::Static,
        thread_limit: None,
        iterations,
        repeat_for: Duration::ZERO,
        time_limit,
        tolerances: [0.0; 2],
    }
}

/// When a rewrite of what takes `seconds` is given up. Short times are the noisier.
pub fn trial_limit(seconds: f64) -> Duration {
    Duration::from_secs_f64(2.0 + (5.0 * seconds).min(40.0 + 1.2 * seconds))
}

impl Search {
    pub fn new(hot: &HotLoop) -> Search {
        let balance = hot.balance();
        let is_warm = hot.heat.and_then(Heat::seconds_per_entry).is_some_and(|seconds| seconds < WARM_SECONDS);
        Search {
            shapes: hot.candidates.iter().map(Shape::of).collect(),
            iterations: hot.iterations,
            may_be_uneven: hot.iterations.is_some() || balance == Balance::OpenEnded,
            stays_static: balance == Balance::Even && is_warm && hot.entries() > Some(1),
            records: vec![Record::default(); hot.candidates.len()],
            failure: None,
            base_error: 0.0,
            entries: Vec::new(),
            tuned: None,
        }
    }

    pub fn was_reached(&self) -> bool {
        !self.entries.is_empty()
    }

    /// A candidate that rounds differently was wrong.
    pub fn has_rejected_rounding(&self) -> bool {
        self.records.iter().zip(&self.shapes).any(|(record, shape)| record.rejection.is_some() && !shape.is_exact)
    }

    pub fn has_verified(&self) -> bool {
        self.records.iter().any(Record::is_verified)
    }

    /// Checks and times every candidate at an entry that stands for `weight` of them. The knobs are searched at the first
    /// entry that `is_typical`.
    pub fn visit(
        &mut self,
        entry: &mut Entry,
        weight: f64,
        is_typical: bool,
        terms: &Terms,
        time_limit: Duration,
    ) -> Result<(), Sensitive> {
        if let Some(seconds) = terms.known_seconds.filter(|_| entry.count == 1) {
            self.entries.push(Timings { weight, original: seconds, settings: Vec::new() });
            let saved = original_trial(Role::CompareWithSaved, None, trial_limit(seconds));
            return Visit { search: self, entry, terms, original: saved }.check_candidates();
        }
        let role = if entry.count == 1 && terms.has_saved_results { Role::CompareWithSaved } else { Role::Expect };
        let once = Trial { tolerances: terms.tolerances, ..original_trial(role, self.iterations, time_limit) };
        // Repeats rest on restoring the results, which can go wrong for data of unknown extent on the stack.
        let mut trial = Trial { repeat_for: REPEAT_FOR, ..once };
        let original = entry.run(&trial).or_else(|_| {
            trial = once;
            entry.run(&trial)
        });
        match original {
            Ok(Measurement { mismatch: Some(mismatch), .. }) => return Err(Sensitive(mismatch)),
            Ok(original) => {
                self.base_error = self.base_error.max(original.error);
                let original = self.lengthen(entry, &mut trial, original);
                self.entries.push(Timings { weight, original: original.seconds, settings: Vec::new() });
                trial.role = Role::Compare;
                trial.time_limit = trial_limit(original.seconds);
                let mut visit = Visit { search: self, entry, terms, original: trial };
                visit.run(is_typical)?;
                if visit.entry.count == 1 && terms.has_whole_results {
                    visit.check_whole(time_limit)?;
                }
            }
            Err(reason) => self.failure = Some(reason),
        }
        Ok(())
    }

    /// Takes more of a long loop's iterations where the first are too quick to tell much, as in a triangular nest.
    fn lengthen(&mut self, entry: &mut Entry, trial: &mut Trial, mut original: Measurement) -> Measurement {
        while let Some(count) = self.iterations.filter(|&count| count < entry.trips / 2)
            && self.entries.is_empty()
            && original.seconds < LEAST_PART_SECONDS
        {
            let longer = Trial { role: Role::Expect, iterations: Some(2 * count), ..*trial };
            let Ok(measurement) = entry.run(&longer) else { break };
            (*trial, original, self.iterations) = (longer, measurement, longer.iterations);
        }
        original
    }

    /// The estimated time of all entries. Where a setting was not timed, its candidate's plain one stands in.
    fn seconds(&self, setting: Setting) -> Option<f64> {
        let at = |entry: &Timings| entry.of(setting).or(entry.of(Setting::plain(setting.candidate)));
        self.entries.iter().map(|entry| Some(entry.weight * at(entry)?)).sum()
    }

    pub fn original_seconds(&self) -> f64 {
        self.entries.iter().map(|entry| entry.weight * entry.original).sum()
    }

    /// The verified settings, in the order of their first timing.
    pub fn history(&self) -> Vec<Pick> {
        let settings = (0..self.records.len()).map(Setting::plain).chain(self.tuned.iter().flatten().copied());
        let pick = |setting: Setting| {
            let record = Some(&self.records[setting.candidate]).filter(|record| record.is_verified())?;
            let speedup = self.original_seconds() / self.seconds(setting)?;
            Some(Pick { setting, speedup, max_error: record.max_error.max(self.base_error) })
        };
        settings.filter_map(pick).collect()
    }

    /// The same, fastest first.
    pub fn ranking(&self) -> Vec<Pick> {
        let mut picks = self.history();
        picks.sort_by(|a, b| b.speedup.total_cmp(&a.speedup));
        picks
    }

    /// The simplest of the fastest settings.
    pub fn best(&self, must_be_exact: bool) -> Option<Pick> {
        let mut picks = self.ranking();
        picks.retain(|pick| !must_be_exact || self.shapes[pick.setting.candidate].is_exact);
        let fastest = picks.first()?.speedup;
        picks.into_iter().filter(|pick| pick.speedup * TIE >= fastest).min_by_key(|pick| {
            let Setting { candidate, schedule, thread_limit } = pick.setting;
            let shape = &self.shapes[candidate];
            let is_worse_schedule = (schedule == Schedule::Static) == self.may_be_uneven;
            (shape.steps, !shape.is_exact, thread_limit.is_some(), is_worse_schedule)
        })
    }
}
