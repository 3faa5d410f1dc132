//! The trials at one entry of a loop: its candidates, and then their knobs.

use std::time::Duration;

use hotloop_runner::clock;
use hotloop_runner::replay::{Entry, Measurement, Role, Schedule, TOO_LONG, Trial};

use super::{FIRST_CANDIDATE, LEAST_GAIN, Pick, Search, Sensitive, Setting, Shape, Terms};

/// Round by round, the settings within these ratios of the fastest are timed again. One timing can be far out.
const ROUNDS: [f64; 3] = [1.8, 1.25, 1.12];
const BRIEF_SECONDS: f64 = 0.005;

/// The work at one entry.
pub struct Visit<'v, 'e> {
    pub search: &'v mut Search,
    pub entry: &'v mut Entry<'e>,
    pub terms: &'v Terms,
    pub original: Trial,
}

impl Visit<'_, '_> {
    pub fn run(&mut self, is_typical: bool) -> Result<(), Sensitive> {
        self.check_candidates()?;
        for setting in self.search.tuned.clone().unwrap_or_default() {
            self.time(setting)?;
        }
        if is_typical && self.is_hopeless() {
            self.time_contenders(1.0)?;
        }
        if is_typical && self.search.tuned.is_none() {
            self.try_one_thread()?;
        }
        let is_typical = is_typical && !self.is_hopeless();
        if is_typical && self.search.tuned.is_none() {
            self.search.tuned = Some(Vec::new());
            self.search_schedules()?;
            self.search_thread_limits()?;
        }
        ROUNDS.into_iter().filter(|_| is_typical).try_for_each(|ratio| self.time_contenders(ratio))
    }

    /// Runs the best candidate over all the iterations, and the next best if that is wrong.
    pub fn check_whole(&mut self, time_limit: Duration) -> Result<(), Sensitive> {
        let iterations = Some(self.entry.trips);
        let whole =
            Trial { role: Role::CompareWithSaved, iterations, repeat_for: Duration::ZERO, time_limit, ..self.original };
        while let Some(Pick { setting, .. }) = self.search.best(false) {
            if self.check(Setting::plain(setting.candidate), whole)?.is_some() {
                break;
            }
        }
        Ok(())
    }

    /// No knob makes up for this, and slow candidates are costly to time.
    fn is_hopeless(&self) -> bool {
        self.search.ranking().first().is_none_or(|pick| pick.speedup < 0.6)
    }

    fn has_time(&self) -> bool {
        clock::now() < self.terms.refining_deadline
    }

    pub fn check_candidates(&mut self) -> Result<(), Sensitive> {
        // Out of time, the candidates that a design needs are still checked: the fastest so far, and an exact one.
        let leaders = [false, true].map(|exact| self.search.best(exact).map(|pick| pick.setting.candidate));
        let mut has_checked = [leaders[0].is_some(), leaders[1].is_some()];
        for candidate in 0..self.search.records.len() {
            let is_exact = self.search.shapes[candidate].is_exact;
            let is_needed = leaders.contains(&Some(candidate)) || !has_checked[0] || (is_exact && !has_checked[1]);
            self.search.records[candidate].was_skipped |= !is_needed && clock::now() > self.terms.deadline;
            self.measure(Setting::plain(candidate))?;
            self.check_with_threads(candidate)?;
            let is_verified = self.search.records[candidate].is_verified();
            has_checked = [has_checked[0] || is_verified, has_checked[1] || (is_verified && is_exact)];
        }
        Ok(())
    }

    /// A candidate starts no threads for a brief loop, but on another input it will.
    fn check_with_threads(&mut self, candidate: usize) -> Result<(), Sensitive> {
        let is_brief = self.search.entries.last().is_some_and(|timings| timings.original < BRIEF_SECONDS);
        if is_brief && self.search.shapes[candidate].uses_threads {
            self.check(
                Setting::plain(candidate),
                Trial { forces_threads: true, repeat_for: Duration::ZERO, ..self.original },
            )?;
        }
        Ok(())
    }

    fn search_schedules(&mut self) -> Result<(), Sensitive> {
        if self.search.stays_static {
            return Ok(());
        }
        let trips = self.search.iterations.unwrap_or(u64::MAX).min(self.entry.trips).max(1) as f64;
        let chunk = ((trips / f64::from(32 * self.terms.cores)).clamp(1.0, 65536.0) as u32).next_power_of_two();
        let mut schedules = vec![Schedule::Dynamic { chunk }, Schedule::Guided];
        // A candidate may deal out blocks of iterations, of which there are fewer. Each deal costs up to a microsecond.
        let (smaller, seconds) = ((chunk / 16).max(1), self.search.entries.last().map_or(0.0, |it| it.original));
        if smaller < chunk && seconds / trips * f64::from(smaller) > 1e-6 {
            schedules.push(Schedule::Dynamic { chunk: smaller });
        }
        let mut leaders = self.contenders(1.5);
        leaders.retain(|setting| self.search.shapes[setting.candidate].takes_schedule);
        // Uneven work can hide what threads are worth, so the fastest candidate that has them is always searched.
        let ranking = self.search.ranking().into_iter().map(|pick| pick.setting);
        let mut threaded = ranking.filter(|setting| self.search.shapes[setting.candidate].takes_schedule);
        if leaders.is_empty() {
            leaders.extend(threaded.next());
        }
        for leader in leaders.into_iter().take(2) {
            schedules.iter().try_for_each(|&schedule| self.add(Setting { schedule, ..leader }))?;
        }
        Ok(())
    }

    /// Where threads lose, as on a busy machine, the most promising candidate may still gain from its vectors.
    fn try_one_thread(&mut self) -> Result<(), Sensitive> {
        let loses = self.search.ranking().first().is_some_and(|pick| pick.speedup < 1.0);
        let has_both = |shape: &Shape| shape.uses_threads && shape.expects_vectors;
        let Some(candidate) = self.search.shapes.iter().position(has_both).filter(|_| loses) else { return Ok(()) };
        let alone = Setting { thread_limit: Some(1), ..Setting::plain(candidate) };
        self.add(alone)?;
        if !self.search.ranking().first().is_some_and(|pick| pick.setting == alone && pick.speedup >= LEAST_GAIN) {
            self.search.tuned = None;
        }
        Ok(())
    }

    /// Halves the threads for as long as that helps.
    fn search_thread_limits(&mut self) -> Result<(), Sensitive> {
        let fastest_threaded = |search: &Search| {
            let mut settings = search.ranking().into_iter().map(|pick| pick.setting);
            settings.find(|setting| search.shapes[setting.candidate].uses_threads)
        };
        let mut limit = self.terms.cores / 2;
        while let Some(leader) = fastest_threaded(self.search).filter(|_| limit >= 2) {
            let fewer = Setting { thread_limit: Some(limit), ..leader };
            self.add(fewer)?;
            limit = if fastest_threaded(self.search) == Some(fewer) { limit / 2 } else { 0 };
        }
        Ok(())
    }

    fn contenders(&self, ratio: f64) -> Vec<Setting> {
        let ranking = self.search.ranking();
        let fastest = ranking.first().map_or(0.0, |pick| pick.speedup);
        ranking.iter().take_while(|pick| pick.speedup * ratio >= fastest).take(8).map(|pick| pick.setting).collect()
    }

    /// One more interleaved round, of the original too if it is close or cheap.
    fn time_contenders(&mut self, ratio: f64) -> Result<(), Sensitive> {
        let contenders = self.contenders(ratio);
        let is_close = self.search.ranking().first().is_some_and(|pick| pick.speedup < ratio);
        let is_cheap = self.search.entries.last().is_some_and(|timings| timings.original < 0.05);
        if (is_close || is_cheap)
            && self.has_time()
            && let Ok(again) = self.entry.run(&self.original)
            && let Some(timings) = self.search.entries.last_mut()
        {
            timings.original = timings.original.min(again.seconds);
        }
        if is_close || is_cheap || contenders.len() > 1 {
            contenders.into_iter().try_for_each(|setting| self.time(setting))?;
        }
        Ok(())
    }

    fn add(&mut self, setting: Setting) -> Result<(), Sensitive> {
        if self.has_time() {
            self.search.tuned.get_or_insert_default().push(setting);
            self.measure(setting)?;
        }
        Ok(())
    }

    fn time(&mut self, setting: Setting) -> Result<(), Sensitive> {
        if self.has_time() { self.measure(setting) } else { Ok(()) }
    }

    /// Every timing is a check too.
    fn measure(&mut self, setting: Setting) -> Result<(), Sensitive> {
        if let (Some(seconds), Some(timings)) = (self.check(setting, self.original)?, self.search.entries.last_mut()) {
            match timings.settings.iter_mut().find(|(other, _)| *other == setting) {
                Some((_, shortest)) => *shortest = shortest.min(seconds),
                None => timings.settings.push((setting, seconds)),
            }
        }
        Ok(())
    }

    /// Its time, if it is right.
    fn check(&mut self, setting: Setting, like: Trial) -> Result<Option<f64>, Sensitive> {
        let (shape, record) = (&self.search.shapes[setting.candidate], &mut self.search.records[setting.candidate]);
        if record.rejection.is_some() || record.was_skipped {
            return Ok(None);
        }
        let needs_same_bits = shape.is_exact && !self.terms.is_contracted;
        match self.entry.run(&Trial {
            variant: FIRST_CANDIDATE + setting.candidate as u32,
            uses_threads: shape.uses_threads,
            schedule: setting.schedule,
            thread_limit: setting.thread_limit,
            tolerances: if needs_same_bits { [0.0; 2] } else { self.terms.tolerances },
            ..like
        }) {
            // A knob can make a sound candidate very slow.
            Err(reason) if reason == TOO_LONG && setting != Setting::plain(setting.candidate) => {
                self.search.tuned.iter_mut().for_each(|tuned| tuned.retain(|other| *other != setting));
            }
            Err(reason) => record.rejection = Some(reason),
            Ok(Measurement { mismatch: Some(mismatch), .. }) if shape.is_exact && self.terms.is_contracted => {
                return Err(Sensitive(mismatch));
            }
            Ok(Measurement { mismatch: Some(mismatch), .. }) => {
                (record.rejection, record.was_wrong) = (Some(mismatch), true)
            }
            Ok(Measurement { was_rewritten, seconds, error, .. }) => {
                record.was_rewritten |= was_rewritten;
                record.max_error = record.max_error.max(error);
                return Ok(Some(seconds));
            }
        }
        Ok(None)
    }
}
