//! Learns the commands of the user's own build: by watching it run in a copy of their folder, or by asking Ninja.

mod copy;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use bstr::ByteSlice;
pub use copy::FolderCopy;

use crate::process::{run_tool, run_tool_within};
use crate::{Compiler, Error, Result, paths, scratch_folder};

const BUILD_TIME_LIMIT: Duration = Duration::from_secs(6 * 3600);
const LINES_SHOWN: usize = 15;

/// One command of a build.
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub folder: PathBuf,
    pub words: Vec<OsString>,
    /// Response files as they were when it ran, by the names that it gives them.
    pub responses: BTreeMap<PathBuf, Vec<u8>>,
}

/// Runs the shell command `line` in `copy`, and gives those of its processes that may be compilers or archivers.
pub fn watch(copy: &FolderCopy, line: &str) -> Result<Vec<Step>> {
    let (recorder, log) = (build_recorder(copy.scratch())?, copy.scratch().join("commands"));
    paths::write(&log, b"")?;
    let mut preloaded = recorder.into_os_string();
    preloaded.extend(std::env::var_os("LD_PRELOAD").into_iter().flat_map(|others| [":".into(), others]));
    let mut command = Command::new("sh");
    command.arg("-c").arg(OsStr::from_bytes(&copy.inward(line.as_bytes())));
    command.current_dir(copy.top()).env("PWD", copy.top()).env("LD_PRELOAD", preloaded).env("HOTLOOP_COMMANDS", &log);
    // A compiler's cache would answer in its place, and a server would run it unseen.
    command.env("CCACHE_DISABLE", "1").env("TMPDIR", copy.scratch());
    let output = run_tool_within(&mut command, BUILD_TIME_LIMIT)?;
    if !output.succeeded {
        let said = copy.outward(output.log.as_bytes());
        let lines: Vec<_> = said.trim_end().lines().collect();
        let last = lines[lines.len().saturating_sub(LINES_SHOWN)..].iter();
        let last: String = last.map(|line| format!("\n  | {:.300}", line.to_str_lossy())).collect();
        return Err(Error::Io(format!(
            "the build failed: {line}{last}\nIt runs in a copy of the working folder, so start hotloop at the top of the \
             project. The copy has no configured CMake or Meson folder: name that with -p, or configure in the command."
        )));
    }
    copy.restore_paths()?;
    Ok(steps(&paths::read(&log)?))
}

fn build_recorder(folder: &Path) -> Result<PathBuf> {
    let library = folder.join("recorder.so");
    if library.as_os_str().as_bytes().find_byteset(" :").is_some() {
        let why = "a build can't be watched from a temporary folder with a blank or a colon in its path; set TMPDIR";
        return Err(Error::Io(why.into()));
    }
    paths::write(&folder.join("recorder.c"), include_bytes!("recorder.c"))?;
    let compiler = Compiler::find_all()?.remove(0).name;
    let mut command = Command::new(&compiler);
    let output = run_tool(command.args(["-shared", "-fPIC", "recorder.c", "-o"]).arg(&library).current_dir(folder))?;
    if output.succeeded { Ok(library) } else { Err(Error::DoesNotBuild { compiler, log: output.log }) }
}

/// See `recorder.c`.
fn steps(log: &[u8]) -> Vec<Step> {
    let mut fields = log.split(|&byte| byte == 0);
    let next = || {
        let count: usize = fields.next()?.to_str().ok()?.parse().ok()?;
        let mut step = Step { folder: OsStr::from_bytes(fields.next()?).into(), ..Step::default() };
        for _ in 0..count {
            let (word, response) = (fields.next()?, fields.next()?);
            step.words.push(OsStr::from_bytes(word).into());
            step.responses
                .extend(word.strip_prefix(b"@").map(|name| (OsStr::from_bytes(name).into(), response.into())));
        }
        Some(step)
    };
    std::iter::from_fn(next).collect()
}

/// The object that a compiler makes in `folder`, where nothing is written.
pub fn object(compiler: &Path, folder: &Path, arguments: impl Iterator<Item = OsString>) -> Result<Vec<u8>> {
    let scratch = scratch_folder()?;
    let path = scratch.path().join("source.o");
    run_tool(Command::new(compiler).args(arguments).args(["-c", "-o"]).arg(&path).current_dir(folder))?;
    paths::read(&path)
}

/// Every command of the `build.ninja` in `folder`, in the form of `compile_commands.json`. Nothing is built.
pub fn ninja_commands(folder: &Path) -> Result<String> {
    let ninja = which::which("ninja").or_else(|_| which::which("ninja-build"));
    let ninja = ninja.map_err(|_| Error::MissingTool { tool: "ninja".into(), package: "ninja-build".into() })?;
    let output = run_tool(Command::new(ninja).args(["-t", "compdb", "-x"]).current_dir(folder))?;
    if output.succeeded { Ok(output.log) } else { Err(Error::ToolFailed { tool: "ninja", why: output.log }) }
}
