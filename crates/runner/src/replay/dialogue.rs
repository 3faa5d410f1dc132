//! A harness's replies, from the cache for as long as that has them, and then from the program.
//!
//! Each reply's key holds all that was said before it. At the first that is missing, the program is started and led to
//! the entry in hand, with none of the trials on the way. The same is done when a job is lost.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::pipes::{Pipes, Reply};
use crate::cache::{Digest, Key, Parcel, Trace};
use crate::run::{Record, Turn};
use crate::slurm::{Attempts, Line};
use crate::{Error, Outcome, Result, clock};

/// How the names of the files start in which `server.c` keeps what one harness saves for another.
const SAVED: [&str; 2] = ["results-", "magnitudes-"];

#[derive(Serialize, Deserialize)]
enum Step {
    /// With its time, and the files that the trial saved.
    Line(String, Duration, Parcel),
    Ended(Record),
}

enum Program {
    Here(Pipes),
    OnNode(Line),
}

pub struct Dialogue<'s> {
    turn: Turn<'s>,
    folder: &'s Path,
    /// Of all that was said so far. `None` once a reply can't be kept.
    history: Option<Digest>,
    program: Option<Program>,
    trace: Option<Trace>,
    /// How the program was told to go on from each entry.
    departures: HashMap<String, String>,
    /// The entry in hand, and the last trial there whose results later ones are compared with.
    entry: Option<(String, Option<String>)>,
    end: Option<Result<Outcome>>,
}

/// An entry's loop and count, without its iterations.
fn place(line: &str) -> Option<&str> {
    Some(line.strip_prefix("entry ")?.rsplit_once(' ')?.0)
}

fn saved_files(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Parcel> {
    // Any trial leaves an empty file of magnitudes, which stands for none.
    let has_data = |name: &OsString| folder.join(name).metadata().is_ok_and(|facts| facts.len() > 0);
    Parcel::of_folder(folder, &|name| name.to_str().is_some_and(&is_wanted) && has_data(name))
}

impl<'s> Dialogue<'s> {
    pub fn new(turn: Turn<'s>, folder: &'s Path) -> Result<Dialogue<'s>> {
        let mut history = None;
        if let Some((cache, key)) = turn.cache().zip(turn.key()?) {
            let saved = saved_files(folder, |name| SAVED.iter().any(|start| name.starts_with(start)))?;
            history = Some(cache.next_of(key.with(&saved)));
        }
        Ok(Dialogue {
            turn,
            folder,
            history,
            program: None,
            trace: None,
            departures: HashMap::new(),
            entry: None,
            end: None,
        })
    }

    /// `None` once the program has ended. An empty `command` only listens.
    pub fn say(&mut self, command: &str) -> Option<String> {
        if self.end.is_some() {
            return None;
        }
        let line = match self.step(command) {
            Ok(Step::Line(line, time, _)) => {
                clock::spend(time);
                line
            }
            ended => {
                self.program = None;
                self.end = Some(ended.and_then(|step| match step {
                    Step::Ended(record) => self.turn.outcome(record),
                    Step::Line(..) => Err(Error::Interrupted),
                }));
                return None;
            }
        };
        if let Some(place) = place(&line) {
            let left = self.entry.replace((place.into(), None));
            self.departures.extend(left.map(|(place, _)| (place, command.into())));
        } else if let Some((_, expectation)) = self.entry.as_mut().filter(|_| line.starts_with("done "))
            && ["trial e", "trial r"].iter().any(|start| command.starts_with(start))
        {
            *expectation = Some(command.into());
        }
        Some(line)
    }

    pub fn end(mut self) -> Result<Outcome> {
        self.end.take().unwrap_or(Err(Error::Interrupted))
    }

    fn step(&mut self, command: &str) -> Result<Step> {
        let key = self.history.map(|history| Key::new("reply").with(history).with(command).finish());
        if let Some((cache, key)) = self.turn.cache().zip(key).filter(|_| self.program.is_none())
            && let Some((step, digest)) = cache.recall::<Step>(key, Some(self.turn.stage()), |_| true)?
        {
            if let Step::Line(_, _, saved) = &step {
                saved.unpack(self.folder)?;
            }
            self.history = Some(digest);
            return Ok(step);
        }
        let (step, is_repeatable) = match self.ask(command) {
            Ok(Reply::Line(line, time)) => {
                let site = self.entry.as_ref().and_then(|(place, _)| place.split(' ').next()).unwrap_or_default();
                let stem = ["trial w", "trial m"].iter().position(|start| command.starts_with(start));
                let saved = match stem.filter(|_| key.is_some()) {
                    Some(stem) => saved_files(self.folder, |name| name.strip_prefix(SAVED[stem]) == Some(site))?,
                    None => Parcel::default(),
                };
                let was_starved = ["(Terminated)", "no memory"].iter().any(|sign| line.contains(sign));
                (Step::Line(line, time, saved), !was_starved)
            }
            Ok(Reply::Ended(ended)) => {
                let record = self.turn.collect(Ok(ended))?;
                let is_repeatable = self.turn.is_repeatable(&record);
                (Step::Ended(record), is_repeatable)
            }
            Err(error) => {
                self.program = None;
                return self.turn.undo().and(Err(error));
            }
        };
        self.history = None;
        if let Some(cache) = self.turn.cache() {
            let trace = self.trace.as_mut().filter(|_| is_repeatable && key.is_some());
            let footprint = cache.footprint(trace, Some(self.turn.stage()))?;
            self.history = key.zip(footprint).and_then(|(key, footprint)| cache.keep(key, &footprint, &step));
        }
        Ok(step)
    }

    fn ask(&mut self, command: &str) -> Result<Reply> {
        let mut attempts = Attempts::default();
        loop {
            let caught_up = if self.program.is_none() { self.catch_up(command.starts_with("trial")) } else { Ok(None) };
            match caught_up.and_then(|ended| ended.map_or_else(|| self.tell(command), Ok)) {
                Err(Error::JobLost(why)) => {
                    self.program = None;
                    attempts.fail(why)?;
                    self.turn.undo()?;
                }
                reply => return reply,
            }
        }
    }

    /// Starts the program and leads it to the entry in hand. Gives a reply only if it ends before that.
    fn catch_up(&mut self, is_for_trial: bool) -> Result<Option<Reply>> {
        let (launch, trace) = self.turn.prepare(self.history.is_some())?;
        self.trace = trace;
        self.program = Some(match self.turn.cluster() {
            Some(cluster) => Program::OnNode(cluster.converse(&launch, self.folder)?),
            None => Program::Here(Pipes::start(launch, self.folder)?),
        });
        let Some((goal, expectation)) = self.entry.clone() else { return Ok(None) };
        let mut command = String::new();
        loop {
            let line = match self.tell(&command)? {
                Reply::Line(line, _) => line,
                ended => {
                    self.history = None;
                    self.trace = None;
                    return Ok(Some(ended));
                }
            };
            match place(&line) {
                Some(place) if place == goal => break,
                // A program that differs from run to run may stop where it did not before.
                Some(place) => command = self.departures.get(place).map_or("resume -1 0".into(), String::clone),
                None => command.clear(),
            }
        }
        match expectation.filter(|_| is_for_trial).map(|trial| self.tell(&trial)).transpose()? {
            Some(Reply::Line(line, _)) if line.starts_with("done ") => Ok(None),
            None => Ok(None),
            Some(_) => Err(Error::Io(
                "the search can't be resumed, as a loop that ran before now fails; try again, or with --cache off"
                    .into(),
            )),
        }
    }

    fn tell(&mut self, command: &str) -> Result<Reply> {
        match (&mut self.program, self.turn.cluster()) {
            (Some(Program::Here(pipes)), _) => pipes.say(command),
            (Some(Program::OnNode(line)), Some(cluster)) => cluster.say(line, command),
            _ => Err(Error::Interrupted),
        }
    }
}
