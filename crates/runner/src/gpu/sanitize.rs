//! Looks for races and stray accesses in a design's kernels.

use std::ffi::OsString;
use std::time::Duration;

use bstr::ByteSlice;
use hotloop_targets::gpu::Model;
use hotloop_targets::gpu::runtime::EXACT_BUFFERS;

use super::report::run_with;
use super::toolchain::{locate, vendor_compiler};
use crate::{Error, Executable, Result, Sandbox};

const LINES_SHOWN: usize = 12;
/// Oclgrind can't run all that its own optimiser makes, and is four times slower without that.
const UNKNOWN_INSTRUCTION: &str = "Undefined external function: llvm.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sanitized {
    Clean,
    /// The start of the tool's log.
    Faulty(String),
    /// It found no fault before the time ran out.
    Unfinished,
    /// Why not, as a clause.
    NotRun(String),
}

/// Runs the workload under Oclgrind, or under compute-sanitizer. `limit` is for each run.
pub fn sanitize(sandbox: &Sandbox, executable: &Executable, model: Model, limit: Duration) -> Result<Sanitized> {
    let (name, passes): (_, &[&str]) = match model {
        Model::OpenCl => ("oclgrind", &["--data-races --max-errors 4 --log"]),
        Model::Cuda => (
            "compute-sanitizer",
            &[
                "--target-processes application-only --tool memcheck --report-api-errors no --log-file",
                "--target-processes application-only --tool racecheck --log-file",
            ],
        ),
        Model::Hip => return Ok(Sanitized::NotRun("HIP has no sanitizer".into())),
    };
    let Some(tool) = locate(name, vendor_compiler(model).as_deref()) else {
        return Ok(Sanitized::NotRun(format!("{name} is not installed")));
    };
    let mut verdict = Sanitized::Clean;
    for options in passes {
        let folder = tempfile::tempdir_in(sandbox.mailbox()).map_err(Error::io("write in", sandbox.mailbox()))?;
        let log = folder.path().join("log");
        let run = |options: &str| {
            let words = options.split(' ').map(OsString::from);
            let launcher = [tool.clone().into()].into_iter().chain(words).chain([log.clone().into()]).collect();
            run_with(sandbox, &Executable { launcher, ..executable.clone() }, None, Some(EXACT_BUFFERS), limit)
        };
        let mut ran = run(options);
        if ran.as_ref().is_ok_and(|(outcome, _)| outcome.stderr.contains_str(UNKNOWN_INSTRUCTION)) {
            ran = run(&format!("--build-options -cl-opt-disable {options}"));
        }
        // Oclgrind's exit status is the program's, whatever it finds.
        let log = String::from_utf8_lossy(&std::fs::read(&log).unwrap_or_default()).into_owned();
        let findings: Vec<&str> = log.lines().filter(|line| is_finding(line)).take(LINES_SHOWN).collect();
        match ran {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Ok((_, report)) if model == Model::Cuda && report.device.is_none() && !log.contains("Invalid") => {
                return Ok(Sanitized::NotRun(format!("no loop ran on a device under {name}")));
            }
            _ if !findings.is_empty() => return Ok(Sanitized::Faulty(findings.join("\n"))),
            Ok((_, report)) => match report.failure() {
                Some(why) => return Ok(Sanitized::NotRun(format!("under {name}, {why}"))),
                None => continue,
            },
            Err(Error::TimedOut(_)) => verdict = Sanitized::Unfinished,
            Err(error) => return Err(error),
        }
    }
    Ok(verdict)
}

/// compute-sanitizer also logs its name, the program's exit status, and a count.
fn is_finding(line: &str) -> bool {
    let routine = ["COMPUTE-SANITIZER", "SUMMARY: 0 ", "Target application returned an error"];
    !line.trim_matches(['=', ' ', '\t']).is_empty() && !routine.iter().any(|text| line.contains(text))
}
