//! A program of `hotloop cc`, started so that its runtime serves a device and `main` never runs.

use std::ffi::OsString;
use std::net::TcpStream;
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::process::{run_tool_within, supervise};
use crate::{Ending, Error, Result};

const TIME_TO_START: Duration = Duration::from_secs(60);
/// How long a worker may go on once its client has left.
const TIME_TO_CLOSE: Duration = Duration::from_secs(2);
const WITHHELD_VARIABLES: [&str; 4] =
    ["HOTLOOP_TOKEN", "HOTLOOP_TOKEN_FILE", "HOTLOOP_OFFLOAD_TRACE", "OMP_TARGET_OFFLOAD"];

pub struct Worker {
    /// Absolute, so that the PATH plays no part.
    pub program: PathBuf,
    /// As `HOTLOOP_DEVICE` takes it.
    pub device: OsString,
}

impl Worker {
    fn command(&self, task: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.env("HOTLOOP_WORKER", task).env("HOTLOOP_DEVICE", &self.device);
        WITHHELD_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
        command
    }

    /// What it prints when it is asked which program it is.
    pub fn identify(&self) -> Result<String> {
        match run_tool_within(&mut self.command("identify"), TIME_TO_START) {
            Err(Error::DoesNotBuild { log, .. }) => Ok(log),
            ran => ran.map(|output| output.log),
        }
    }

    /// Lends it the connection until it ends.
    pub fn serve(&self, connection: &TcpStream) -> Result<Ending> {
        let lent = connection.try_clone().map_err(Error::io("hand a connection to", &self.program))?;
        let mut command = self.command("serve");
        command.stdin(OwnedFd::from(lent)).stdout(Stdio::null());
        // A worker that is busy with a region does not see its client leave.
        let left_at = OnceLock::new();
        let watch = |_, now: Duration| match has_left(connection) && now - *left_at.get_or_init(|| now) > TIME_TO_CLOSE
        {
            true => Err(Error::Io("the client left, so its worker was stopped".into())),
            false => Ok(()),
        };
        supervise(&mut command, &watch).map(|(ending, _)| ending)
    }
}

fn has_left(connection: &TcpStream) -> bool {
    let hang_up = PollFlags::from_bits_retain(nix::libc::POLLRDHUP);
    poll(&mut [PollFd::new(connection.as_fd(), hang_up)], PollTimeout::ZERO).is_ok_and(|ready| ready > 0)
}
