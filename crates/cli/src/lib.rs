//! The `hotloop` command, for its own executable and for the Python package.

mod advice;
mod analyze;
mod apply;
mod cc;
mod doctor;
mod execution;
mod optimize;
mod policy;
mod poly;
mod query;
mod report;
mod serve;
mod sources;
mod synth;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};

use clap::Parser;
pub use execution::OWN_COMMAND;
use hotloop_source::STACK_BYTES;

/// Its text is the whole message for the user.
type Failure = Box<dyn std::error::Error>;

const INTERRUPTED: u8 = 130;

/// Makes plain C and C++ faster, and shows that it is still right.
#[derive(Parser)]
#[command(name = "hotloop", version, arg_required_else_help = true)]
enum Command {
    /// Find the hot loops, rewrite them, check and time the candidates, and keep the fastest
    Optimize(Box<optimize::Args>),
    /// Patch your own files with a design, and say which flags to add
    Apply(apply::Args),
    /// Turn one function into Verilog, check that in simulation, and count its cycles and area
    Synth(Box<synth::Args>),
    /// Show a result again, with what `make check` and `make tune` have found in its GPU designs' folders
    Report(report::Args),
    /// Give each loop's verdict and the reason; runs nothing
    Analyze(analyze::Args),
    /// List the places that match a pattern, such as 'f:FnDef => l:ForLoop'
    Query(query::Args),
    /// Rewrite a function's affine loop nests for a CPU or for hardware; runs nothing
    Poly(poly::Args),
    /// Compile C as GCC does, with OpenMP's target regions for an FPGA or its emulations
    #[command(disable_help_flag = true)]
    Cc(cc::Args),
    /// The same for C++
    #[command(name = "c++", disable_help_flag = true)]
    Cpp(cc::Args),
    /// Run the target regions of programs built by `hotloop cc` for clients, over TCP
    Serve(serve::Args),
    /// Show what is installed, what each tool enables, and how to get the rest
    Doctor,
    /// Do the trials that appear in a folder, as a job of --executor slurm
    #[command(hide = true)]
    Work { folder: std::path::PathBuf },
}

/// Gives the exit status, unless wrong usage or `--help` ends the process first.
pub fn main(args: impl Iterator<Item = OsString>) -> u8 {
    let command = parse(args.collect());
    let usage = match &command {
        Command::Optimize(args) => args.check_usage(),
        Command::Synth(args) => args.check_usage(),
        Command::Poly(args) => args.check_usage(),
        Command::Analyze(analyze::Args { sources, .. }) | Command::Query(query::Args { sources, .. }) => {
            sources.check_usage()
        }
        _ => Ok(()),
    };
    usage.unwrap_or_else(|error| error.exit());
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| run(command).map_err(|e| e.to_string()));
    let message = match worker.map(|worker| worker.join()) {
        Ok(Ok(Ok(status))) => return status,
        _ if hotloop_runner::was_interrupted() => return INTERRUPTED,
        Ok(Ok(Err(message))) => message,
        Ok(Err(_)) => "this is a bug in hotloop; your files are unchanged".into(),
        Err(cause) => format!("cannot start a thread: {cause}"),
    };
    let _ = writeln!(std::io::stderr(), "error: {}", message.trim_end());
    1
}

/// A compiler's arguments are taken as they are.
fn parse(args: Vec<OsString>) -> Command {
    match args.get(1).and_then(|name| name.to_str()) {
        Some("cc") => Command::Cc(cc::Args { arguments: args[2..].to_vec() }),
        Some("c++") => Command::Cpp(cc::Args { arguments: args[2..].to_vec() }),
        _ => Command::try_parse_from(respell(args)).unwrap_or_else(|error| advice::for_usage(error).exit()),
    }
}

/// Gives the exit status.
fn run(command: Command) -> Result<u8, Failure> {
    let done = match command {
        Command::Cc(args) => return cc::run(args, false),
        Command::Cpp(args) => return cc::run(args, true),
        Command::Optimize(args) => optimize::run(*args),
        Command::Apply(args) => apply::run(args),
        Command::Synth(args) => synth::run(*args),
        Command::Report(args) => report::run(args),
        Command::Analyze(args) => analyze::run(args),
        Command::Query(args) => query::run(args),
        Command::Poly(args) => poly::run(args),
        Command::Serve(args) => serve::run(args),
        Command::Doctor => doctor::run(),
        Command::Work { folder } => hotloop_runner::work(&folder).map_err(Failure::from),
    };
    done.map(|()| 0)
}

/// Clap would read a compiler's long flags as short ones: `-pthread` as `-p thread`.
fn respell(mut args: Vec<OsString>) -> Vec<OsString> {
    for at in 1..args.iter().position(|arg| arg == "--").unwrap_or(args.len()) {
        let Some(flag) = args[at].to_str().filter(|_| args[at - 1] != "--cflags") else { continue };
        if flag.starts_with("-std=") {
            args[at] = format!("-{flag}").into();
        } else if ["-g", "-pthread", "-pedantic", "-pipe"].contains(&flag) {
            args[at] = format!("--compiler-flag={flag}").into();
        }
    }
    args
}

/// Writes a result to stdout, in colour on a terminal. A reader that has had enough is no failure.
fn print(text: &str) -> Result<(), Failure> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(format!("cannot write the result: {cause}").into()),
        _ => Ok(()),
    }
}
