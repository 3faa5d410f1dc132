//! Starts a process in a group of its own, and makes sure that the whole group ends.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use crate::appetite::offer_as_victim;
use crate::launch::{Ended, Launch};
use crate::{Error, Result};

const WATCH_PERIOD: Duration = Duration::from_millis(50);
pub const TOOL_TIME_LIMIT: Duration = Duration::from_secs(600);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Stops every running process and refuses new ones, with [`Error::Interrupted`].
pub fn interrupt() {
    INTERRUPTED.store(true, Ordering::Relaxed);
}

/// Ends an interruption.
pub fn resume() {
    INTERRUPTED.store(false, Ordering::Relaxed);
}

pub fn was_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
}

impl std::fmt::Display for Ending {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let number = match *self {
            Ending::Exited(status) => return write!(out, "exit status {status}"),
            Ending::Signalled(number) => number,
        };
        match Signal::try_from(number) {
            Ok(Signal::SIGSEGV) => write!(out, "SIGSEGV (segmentation fault)"),
            Ok(Signal::SIGABRT) => write!(out, "SIGABRT (abort)"),
            Ok(Signal::SIGFPE) => write!(out, "SIGFPE (arithmetic error)"),
            Ok(Signal::SIGKILL) => write!(out, "SIGKILL (killed, perhaps for lack of memory)"),
            Ok(signal) => write!(out, "{signal}"),
            Err(_) => write!(out, "signal {number}"),
        }
    }
}

pub type Watch<'w> = &'w dyn Fn(Pid, Duration) -> Result<()>;

/// Runs `command` until it ends or `watch`, which is told its group and the time so far, objects.
pub fn supervise(command: &mut Command, watch: Watch) -> Result<(Ending, Duration)> {
    use std::os::unix::process::ExitStatusExt;

    let go_on = || if was_interrupted() { Err(Error::Interrupted) } else { Ok(()) };
    go_on()?;
    let program = Path::new(command.get_program()).to_owned();
    let start = Instant::now();
    let mut child = command.process_group(0).spawn().map_err(Error::io("start", &program))?;
    let group = Pid::from_raw(child.id() as i32);
    offer_as_victim(group);
    let (sender, ended) = mpsc::channel();
    let elapsed = std::thread::scope(|scope| {
        scope.spawn(move || {
            // The child is not reaped yet, so its number still names this group when the group is killed.
            while waitid(Id::Pid(group), WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT) == Err(Errno::EINTR) {}
            sender.send(start.elapsed())
        });
        let elapsed = loop {
            match ended.recv_timeout(WATCH_PERIOD) {
                Err(RecvTimeoutError::Timeout) => match go_on().and_then(|()| watch(group, start.elapsed())) {
                    Ok(()) => {}
                    Err(objection) => break Err(objection),
                },
                ended => break Ok(ended.unwrap_or(start.elapsed())),
            }
        };
        let _ = killpg(group, Signal::SIGKILL);
        let _ = child.kill();
        elapsed
    });
    let status = child.wait().map_err(Error::io("wait for", &program))?;
    let ending = status.signal().map_or(Ending::Exited(status.code().unwrap_or(0)), Ending::Signalled);
    Ok((ending, elapsed?))
}

pub struct ToolOutput {
    pub succeeded: bool,
    /// Both of its streams.
    pub log: String,
}

impl ToolOutput {
    pub fn of(program: &OsStr, ended: Result<Ended>) -> Result<ToolOutput> {
        match ended {
            Ok(Ended { ending, log, .. }) => Ok(ToolOutput { succeeded: ending == Ending::Exited(0), log }),
            Err(Error::TimedOut(limit)) => Err(Error::DoesNotBuild {
                compiler: program.to_string_lossy().into(),
                log: format!("it ran for {limit:?}"),
            }),
            Err(error) => Err(error),
        }
    }
}

/// Runs a compiler or the like, in English, on the machine that runs the trials.
pub fn run_tool(command: &mut Command) -> Result<ToolOutput> {
    run_tool_within(command, TOOL_TIME_LIMIT)
}

pub fn run_tool_within(command: &mut Command, limit: Duration) -> Result<ToolOutput> {
    let launch = Launch::of_tool(command, limit);
    ToolOutput::of(&launch.program, launch.perform(&mut || Ok(())))
}
