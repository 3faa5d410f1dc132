//! A process as a value, so that it can be started here or on a compute node.

use std::ffi::OsString;
use std::fs::File;
use std::io::{PipeReader, PipeWriter, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};

use crate::appetite::Appetite;
use crate::cores::{self, Claim};
use crate::process::{Watch, supervise};
use crate::{Campaign, Ending, Error, Result};

const MAX_OUTPUT_MB: u64 = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub program: OsString,
    /// What the program is told that it is called.
    pub name: OsString,
    pub args: Vec<OsString>,
    pub folder: Option<OsString>,
    /// `None` removes a variable.
    pub environment: Vec<(OsString, Option<OsString>)>,
    pub streams: Streams,
    pub limit: Duration,
    /// It goes to the one node that takes times, and has that to itself.
    pub is_timed: bool,
    pub takes_turns: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Streams {
    /// No input, and both outputs in [`Ended::log`].
    Log,
    /// Without a file for stdin, reading it is an error. The program's own files are under `root`.
    Files { stdin: Option<OsString>, outputs: [OsString; 2], root: OsString },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ended {
    pub ending: Ending,
    pub elapsed: Duration,
    pub log: String,
}

impl Launch {
    pub fn new(command: &Command, streams: Streams, limit: Duration) -> Launch {
        Launch {
            program: command.get_program().into(),
            name: command.get_program().into(),
            args: command.get_args().map(OsString::from).collect(),
            folder: command.get_current_dir().map(OsString::from),
            environment: command.get_envs().map(|(name, value)| (name.into(), value.map(OsString::from))).collect(),
            is_timed: matches!(streams, Streams::Files { .. }),
            streams,
            limit,
            takes_turns: Campaign::takes_turns(),
        }
    }

    /// A compiler or the like, in English.
    pub fn of_tool(command: &mut Command, limit: Duration) -> Launch {
        Launch::new(command.env("LC_ALL", "C"), Streams::Log, limit)
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref().map(Path::new)
    }

    /// Wherever the campaign says. `undo` clears away an attempt that was lost with its job.
    pub fn perform(&self, undo: &mut dyn FnMut() -> Result<()>) -> Result<Ended> {
        match Campaign::over(self.folder()).as_ref().and_then(|campaign| campaign.cluster.as_ref()) {
            Some(cluster) => cluster.run(self, undo),
            None => self.clone().perform_here(&AtomicBool::new(false)),
        }
    }

    /// Waits for this machine's cores. The caller then holds them, in the place of the launch.
    pub fn claim_cores(&mut self) -> Result<Option<File>> {
        let claim = if self.is_timed { Claim::Sole } else { Claim::Shared };
        if std::mem::take(&mut self.takes_turns) { cores::claim(claim) } else { Ok(None) }
    }

    pub fn perform_here(mut self, is_abandoned: &AtomicBool) -> Result<Ended> {
        let _cores = self.claim_cores()?;
        let mut command = Command::new(&self.program);
        command.arg0(&self.name).args(&self.args);
        if let Some(folder) = self.folder() {
            command.current_dir(folder);
        }
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let watch = |_, elapsed| match is_abandoned.load(Ordering::Relaxed) {
            true => Err(Error::Interrupted),
            false if elapsed > self.limit => Err(Error::TimedOut(self.limit)),
            false => Ok(()),
        };
        match &self.streams {
            Streams::Log => with_log(&mut command, &watch),
            Streams::Files { stdin, outputs, root } => {
                let (stdin, outputs) = (stdin.as_deref().map(Path::new), outputs.each_ref().map(Path::new));
                with_files(&mut command, stdin, outputs, &Appetite::new(root.as_ref())?, &watch)
            }
        }
    }
}

fn with_log(command: &mut Command, watch: Watch) -> Result<Ended> {
    let scratch = std::env::temp_dir();
    let failure = || Error::io("keep a file in", &scratch);
    let mut file = tempfile::tempfile().map_err(failure())?;
    command
        .stdin(Stdio::null())
        .stdout(file.try_clone().map_err(failure())?)
        .stderr(file.try_clone().map_err(failure())?);
    let (ending, elapsed) = supervise(command, watch)?;
    let mut log = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut log)).map_err(failure())?;
    Ok(Ended { ending, elapsed, log: String::from_utf8_lossy(&log).into_owned() })
}

fn with_files(
    command: &mut Command,
    stdin: Option<&Path>,
    outputs: [&Path; 2],
    appetite: &Appetite,
    watch: Watch,
) -> Result<Ended> {
    let [stdout, stderr] = outputs.map(|path| File::create(path).map_err(Error::io("create", path)));
    let bait = Bait::new().map_err(Error::io("open", Path::new("a pipe")))?;
    let stdin: Stdio = match stdin {
        Some(path) => File::open(path).map_err(Error::io("read", path))?.into(),
        None => bait.reader.try_clone().map_err(Error::io("open", Path::new("a pipe")))?.into(),
    };
    let (ending, elapsed) = supervise(command.stdin(stdin).stdout(stdout?).stderr(stderr?), &|group, elapsed| {
        appetite.restrain(group)?;
        let printed: u64 = outputs.iter().flat_map(|path| path.metadata()).map(|facts| facts.len()).sum();
        if printed > MAX_OUTPUT_MB << 20 {
            Err(Error::TooMuchOutput(MAX_OUTPUT_MB))
        } else if bait.is_taken() {
            Err(Error::WaitsOnStdin)
        } else {
            watch(group, elapsed)
        }
    })?;
    if let Some(complaint) = appetite.complaint().filter(|_| ending == Ending::Signalled(Signal::SIGKILL as i32)) {
        return Err(complaint);
    }
    if bait.is_taken() { Err(Error::WaitsOnStdin) } else { Ok(Ended { ending, elapsed, log: String::new() }) }
}

/// An open pipe that holds one byte, which is gone once the program has read from it.
struct Bait {
    reader: PipeReader,
    _writer: PipeWriter,
}

impl Bait {
    fn new() -> std::io::Result<Bait> {
        let (reader, mut writer) = std::io::pipe()?;
        writer.write_all(b"\n")?;
        Ok(Bait { reader, _writer: writer })
    }

    fn is_taken(&self) -> bool {
        poll(&mut [PollFd::new(self.reader.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO) == Ok(0)
    }
}
