//! Runs a workload among copies of the user's files.

mod acceptance;
mod turn;

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bstr::{BString, ByteSlice};
pub(crate) use turn::{Record, Turn};

use crate::cache::{Digest, Footprint};
use crate::paths::{self, folder_of};
use crate::staging::{Stage, is_virtual};
use crate::{Campaign, Ending, Error, Executable, Result};

/// How much of a workload's files a [`Recording`] holds.
const MAX_RECORDED_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, Default)]
pub struct Workload {
    pub name: String,
    pub args: Vec<OsString>,
    pub stdin: Option<PathBuf>,
    /// Files and folders that are copied whatever their size.
    pub inputs: Vec<PathBuf>,
    /// Added to hotloop's own.
    pub environment: Vec<(OsString, OsString)>,
    /// Where the user would run the program. Empty for the working folder.
    pub folder: PathBuf,
    /// Patterns for the files that count as its results. Without any, all that it writes do.
    pub outputs: Vec<String>,
    /// A line for the shell, which succeeds if the results are acceptable.
    pub check: Option<String>,
}

/// A workload that can be run on another machine. Its paths are from the working folder.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub args: Vec<OsString>,
    pub stdin: Option<BString>,
    pub environment: Vec<(OsString, OsString)>,
    pub files: Vec<(PathBuf, BString)>,
    /// Those that are too large to hold, each with its absolute path.
    pub large_files: Vec<(PathBuf, PathBuf)>,
    /// Those that must exist, though they may be empty.
    pub folders: Vec<PathBuf>,
}

/// All that a run leaves behind.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub ending: Ending,
    pub stdout: BString,
    pub stderr: BString,
    /// What it wrote, by paths from its working folder. `None` for a file that it deleted.
    pub files: BTreeMap<PathBuf, Option<BString>>,
    pub elapsed: Duration,
}

impl Outcome {
    /// An error that says what to try, if a signal ended it.
    pub fn survived(self) -> Result<Outcome> {
        if matches!(self.ending, Ending::Exited(_)) { Ok(self) } else { self.succeeded() }
    }

    /// An error that says what to try, unless the exit status is 0.
    pub fn succeeded(self) -> Result<Outcome> {
        let said = last_lines(if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr });
        match self.ending {
            Ending::Exited(0) => Ok(self),
            Ending::Exited(status) => Err(Error::Failed { status, output: said }),
            Ending::Signalled(_) => Err(Error::Crashed { signal: self.ending.to_string(), stderr: said }),
        }
    }
}

fn last_lines(text: &[u8]) -> String {
    let mut lines: Vec<String> =
        text.trim_end().lines().rev().take(6).map(|line| format!("\n  | {:.200}", line.to_str_lossy())).collect();
    lines.reverse();
    if lines.is_empty() { String::new() } else { format!(", after it printed:{}", lines.concat()) }
}

/// Every run starts from the same files, in the same folder, under the same name. Runs take turns.
pub struct Sandbox {
    scratch: PathBuf,
    /// The user's working folder.
    home: PathBuf,
    args: Vec<OsString>,
    stdin: Option<PathBuf>,
    environment: Vec<(OsString, OsString)>,
    outputs: Vec<String>,
    check: Option<String>,
    stage: Mutex<Stage>,
    /// Of each run that has been followed, so that its repeats need not be.
    footprints: Mutex<HashMap<Digest, Footprint>>,
}

impl Sandbox {
    /// Keeps everything in `scratch`, which it creates and the caller removes.
    pub fn new(scratch: &Path, workload: &Workload) -> Result<Sandbox> {
        let here = paths::current_folder()?;
        let (scratch, home) = (paths::create_scratch(scratch)?, paths::resolve(&here, &workload.folder));
        let is_cached = Campaign::over(Some(&scratch)).is_some_and(|campaign| campaign.cache.is_some());
        let mut stage = Stage::new(scratch.join("root"), is_cached);
        let skipped: Vec<PathBuf> = scratch.ancestors().map(Path::to_owned).collect();
        stage.add_some(&home, &skipped)?;
        workload.inputs.iter().try_for_each(|input| stage.add_all(&paths::resolve(&home, input)))?;
        let args = workload.args.iter().map(|arg| stage_argument(&mut stage, &home, &skipped, arg));
        let args = args.collect::<Result<_>>()?;
        // A copy can be read again and again, which a pipe cannot.
        let stdin = workload.stdin.as_ref().map(|path| {
            let copy = scratch.join("stdin");
            paths::write(&copy, &paths::read(&home.join(path))?).map(|()| copy)
        });
        Ok(Sandbox {
            environment: workload.environment.clone(),
            outputs: workload.outputs.clone(),
            check: workload.check.clone(),
            stdin: stdin.transpose()?,
            scratch,
            home,
            args,
            stage: Mutex::new(stage),
            footprints: Mutex::default(),
        })
    }

    /// A folder that runs may write to, outside what is compared. It is for a harness's own files.
    pub fn mailbox(&self) -> &Path {
        &self.scratch
    }

    /// The workload, with the files that were named as its inputs or that runs have read so far.
    pub fn recording(&self) -> Result<Recording> {
        let stage = self.stage.lock().unwrap_or_else(PoisonError::into_inner);
        let mut recording = Recording {
            args: self.args.clone(),
            stdin: self.stdin.as_deref().map(paths::read).transpose()?.map(BString::from),
            environment: self.environment.clone(),
            ..Recording::default()
        };
        let mut room = MAX_RECORDED_BYTES;
        for path in stage.needed() {
            let (copy, name) = (stage.copy_of(path), paths::relative(&self.home, path));
            let facts = copy.metadata().map_err(Error::io("read", &copy))?;
            if facts.is_dir() {
                recording.folders.extend((!self.home.starts_with(path)).then_some(name));
            } else if let Some(rest) = room.checked_sub(facts.len()) {
                room = rest;
                recording.files.push((name, paths::read(&copy)?.into()));
            } else {
                recording.large_files.push((name, path.clone()));
            }
        }
        Ok(recording)
    }

    /// A crash or a failure is an outcome; see [`Outcome::succeeded`]. A value in `environment` may name a file or a
    /// folder of files in the mailbox, through which the program is told or tells more.
    pub fn run(&self, executable: &Executable, environment: &[(&str, &OsStr)], limit: Duration) -> Result<Outcome> {
        Turn::new(self, executable, environment, limit).run(None)
    }

    /// The time of a run that does not crash.
    pub fn time(&self, executable: &Executable, environment: &[(&str, &OsStr)], limit: Duration) -> Result<Duration> {
        Ok(Turn::new(self, executable, environment, limit).run(Some(&[]))?.survived()?.elapsed)
    }

    /// Likewise, in turns with `rivals`. A time from the cache was taken beside the same ones.
    pub fn time_among(&self, executable: &Executable, rivals: &[&Executable], limit: Duration) -> Result<Duration> {
        Ok(Turn::new(self, executable, &[], limit).run(Some(rivals))?.survived()?.elapsed)
    }
}

/// Copies what an argument names, and turns an absolute path into one that leads to the copy.
fn stage_argument(stage: &mut Stage, home: &Path, skipped: &[PathBuf], argument: &OsStr) -> Result<OsString> {
    let bytes = argument.as_bytes();
    let value_start = bytes.find_byte(b'=').filter(|_| !bytes.starts_with(b"/") && !home.join(argument).exists());
    let (option, value) = bytes.split_at(value_start.map_or(0, |at| at + 1));
    let named = Path::new(OsStr::from_bytes(value));
    let path = paths::resolve(home, named);
    let is_new_at_top = !path.exists() && folder_of(&path) == Path::new("/");
    if value.is_empty() || path.parent().is_none() || is_new_at_top || is_virtual(&path) {
        return Ok(argument.into());
    }
    if path.is_file() {
        stage.add_file(&path)?;
    } else if path.is_dir() {
        stage.add_some(&path, skipped)?;
    } else if folder_of(&path).is_dir() {
        stage.add_folder(folder_of(&path))?;
    } else {
        return Ok(argument.into());
    }
    if named.is_relative() {
        return Ok(argument.into());
    }
    let slash: &[u8] = if value.ends_with(b"/") { b"/" } else { b"" };
    Ok(OsStr::from_bytes(&[option, paths::relative(home, &path).as_os_str().as_bytes(), slash].concat()).into())
}
