//! What can go wrong. Each text is a whole message for the user.

use std::path::Path;
use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error, serde::Serialize, serde::Deserialize)]
pub enum Error {
    #[error("{tool} was not found; install it with: sudo apt install {package}")]
    MissingTool { tool: String, package: String },
    #[error("{tool} was not found; {advice}")]
    MissingToolkit {
        #[serde(skip)]
        tool: &'static str,
        #[serde(skip)]
        advice: &'static str,
    },
    #[error("`{0}` is not GCC or Clang, or is not on the PATH; give --cc a name such as gcc or clang-19")]
    UnknownCompiler(String),
    #[error("{compiler} cannot build the program:\n{log}")]
    DoesNotBuild { compiler: String, log: String },
    #[error("{tool} failed: {why}")]
    ToolFailed {
        #[serde(skip)]
        tool: &'static str,
        why: String,
    },
    #[error("{0} did not end in time")]
    ToolTooSlow(#[serde(skip)] &'static str),
    #[error("{0}")]
    Io(String),
    #[error("{0}")]
    Edit(String),
    #[error(
        "the program crashed with {signal}{stderr}\nCheck its arguments, which go after `--`, and look for the fault \
         with a build that has -g -fsanitize=address."
    )]
    Crashed { signal: String, stderr: String },
    #[error(
        "the program failed with exit status {status}{output}\nPut its arguments after `--`, and name what it reads \
         with --input PATH or --stdin FILE."
    )]
    Failed { status: i32, output: String },
    #[error(
        "the program did not end within {0:.1?}, so it was stopped\nIf it does not hang, give it a smaller problem or \
         raise --time-limit."
    )]
    TimedOut(Duration),
    #[error(
        "the program waits for input on stdin\nGive it a file with --stdin FILE, or no input with --stdin /dev/null."
    )]
    WaitsOnStdin,
    #[error(
        "the program printed more than {0} MB, so it was stopped\nIf it does not hang, give it a smaller problem or \
         make it print less."
    )]
    TooMuchOutput(u64),
    #[error(
        "the program ran out of the {0} of memory that it may take, so it was stopped\nIf that is no fault, give it a \
         smaller problem."
    )]
    TooMuchMemory(String),
    #[error(
        "the program wrote more than {0} to files, so it was stopped\nIf that is no fault, give it a smaller problem."
    )]
    TooMuchWritten(String),
    #[error(
        "the program ends too quickly to time: it computes for under {0:?}\nGive it a larger problem after `--`, or name what to rewrite \
         with --function NAME or --loop FILE:LINE."
    )]
    TooQuick(Duration),
    #[error("Slurm's {0}")]
    JobLost(String),
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// For `map_err`: "cannot ACTION PATH: why".
    pub fn io<'a>(action: &'a str, path: &'a Path) -> impl FnOnce(std::io::Error) -> Error + 'a {
        move |cause| Error::Io(format!("cannot {action} {}: {cause}", path.display()))
    }
}
