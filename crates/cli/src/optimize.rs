//! `hotloop optimize`

use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use hotloop_flow::fpga::Goals;
use hotloop_flow::{Event, Listener, Options, Outcome, Target};
use hotloop_project::RunLine;
use hotloop_project::config::Usage;
use hotloop_report::Progress;
use hotloop_targets::devices::Device;
use hotloop_targets::fpga;

use crate::policy::{Policy, one_of};
use crate::sources::{Fp, Sources, without_headers};
use crate::{Failure, INTERRUPTED, advice, print};

/// How long the flow has, after Ctrl-C, to write its result and remove its scratch folder.
const CLEANUP_TIME: Duration = Duration::from_secs(5);
/// Keeps sums and multiples of times from overflowing.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(clap::Args)]
pub struct Args {
    /// What to generate code for; auto chooses among the CPU, the named devices and any GPU that is present
    #[arg(long, value_parser = one_of::<Target>(&Target::NAMES), default_value = "auto")]
    target: Target,
    /// A GPU or an FPGA to design for, such as h100 or xc7z020, or the file that describes one; may be repeated
    #[arg(long = "device", value_name = "NAME", value_parser = device)]
    devices: Vec<String>,
    /// Make a device's designs only in this model; may be repeated
    #[arg(long = "model", value_name = "MODEL", value_parser = Options::MODELS)]
    models: Vec<String>,
    /// Rewrite this function's loops in the place of the hot ones; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// Rewrite this loop in the place of the hot ones; may be repeated
    #[arg(long = "loop", value_name = "FILE:LINE", value_parser = place)]
    loops: Vec<(PathBuf, u32)>,
    #[command(flatten)]
    fpga: Fpga,
    #[command(flatten)]
    run: Run,
    #[command(flatten)]
    policy: Policy,
}

#[derive(clap::Args)]
pub struct Fpga {
    /// How much of each of an FPGA's resources a design may take
    #[arg(long, value_name = "PERCENT", value_parser = percentage, default_value = "90")]
    fill: f64,
    /// Place and route the design for an ECP5, which gives its clock and may take minutes
    #[arg(long)]
    route: bool,
}

/// How the program is built, run and checked, and where the result goes.
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    sources: Sources,
    /// Use only this compiler; by default a build's own, or else GCC and Clang compete
    #[arg(long, value_name = "CC")]
    cc: Option<String>,
    /// How you run the program, such as 'bin/app -n 100 < in.txt'
    #[arg(long, value_name = "COMMAND", conflicts_with = "args")]
    run: Option<RunLine>,
    /// A file or folder that the program reads; may be repeated
    #[arg(long = "input", value_name = "PATH")]
    inputs: Vec<PathBuf>,
    /// The program's standard input
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,
    #[command(flatten)]
    fp: Fp,
    /// The relative error allowed in floating-point results [default: 1e-9 for double, 1e-4 for float]
    #[arg(long, value_name = "T", value_parser = tolerance, allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// How long to tune; generating and checking come on top
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "60s")]
    budget: Duration,
    /// How long one run of the original may take
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "10min")]
    time_limit: Duration,
    /// Where the results go
    #[arg(short, long, value_name = "DIR", default_value = "hotloop-out")]
    output: PathBuf,
    /// Show every measurement and decision
    #[arg(short, long)]
    verbose: bool,
    /// Keep the scratch folder, with every candidate's source and executable
    #[arg(long)]
    keep_scratch: bool,
    /// The program's own arguments
    #[arg(last = true, value_name = "PROGRAM ARGS")]
    args: Vec<OsString>,
    #[command(flatten)]
    execution: crate::execution::Args,
}

impl Args {
    pub fn check_usage(&self) -> Result<(), clap::Error> {
        self.devices.iter().try_for_each(|name| self.target.device(name).map(drop).map_err(conflict))?;
        self.run.check_usage()?;
        self.fpga.check_usage(&self.devices)
    }
}

impl Fpga {
    pub fn check_usage(&self, devices: &[String]) -> Result<(), clap::Error> {
        let is_routable = |name: &String| fpga::Device::named(name).is_ok_and(|device| device.is_routable());
        match self.route && !devices.iter().any(is_routable) {
            true => Err(conflict("--route is for an ECP5; add --device ecp5-85".into())),
            false => Ok(()),
        }
    }

    pub fn goals(&self) -> Goals {
        Goals { fill: self.fill / 100.0, routes: self.route, ..Goals::default() }
    }
}

fn conflict(message: String) -> clap::Error {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message + "\n")
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let value = text.trim_end_matches('%').parse().ok().filter(|&value| value > 0.0 && value <= 100.0);
    value.ok_or("give a number above 0 and up to 100")
}

fn device(name: &str) -> Result<String, String> {
    Device::named(name).map(|_| name.into()).map_err(|error| error.to_string())
}

fn place(text: &str) -> Result<(PathBuf, u32), &'static str> {
    let place = text.rsplit_once(':').and_then(|(file, line)| Some((file.into(), line.parse().ok()?)));
    place.ok_or("give a file and a line, such as solver.c:42")
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..1.0).contains(value)).ok_or("give a number from 0 to below 1, such as 1e-6")
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(text).ok());
    duration.map(|duration| duration.min(LONGEST)).ok_or("give a time such as 30s or 5min")
}

pub fn run(args: Args) -> Result<(), Failure> {
    let Args { target, devices, models, functions, loops, fpga, run, policy } = args;
    let policy = policy.into();
    let complete =
        |options| Options { target, devices, models, functions, loops, policy, fpga: fpga.goals(), ..options };
    run.perform(complete, hotloop_flow::optimize).map(drop)
}

pub fn catch_interrupts() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| {
        hotloop_runner::interrupt();
        hotloop_runner::Campaign::cancel_jobs();
        std::thread::sleep(CLEANUP_TIME);
        std::process::exit(INTERRUPTED.into());
    })
}

impl Run {
    pub fn check_usage(&self) -> Result<(), clap::Error> {
        self.sources.check_usage()?;
        if self.sources.has_build() && !self.sources.paths.is_empty() {
            return Err(conflict("the build gives the sources; choose among them with --function or --loop".into()));
        }
        self.execution.execution().map(drop).map_err(conflict)
    }

    /// The options that say what the program is, and how it is run.
    fn program(&self, listener: &Listener) -> Result<Options, Failure> {
        let mut config = self.sources.config()?;
        config.sources = without_headers(config.sources);
        let given =
            Usage { run: self.run.clone(), stdin: self.stdin.clone(), inputs: self.inputs.clone(), ..Usage::default() };
        let (usages, (flags, link_flags)) = (config.usages(given, &self.args), self.sources.flags(&config));
        usages.iter().find_map(advice::for_launcher).into_iter().for_each(|note| listener(Event::Note(note)));
        let (compiler, tolerance) = (self.cc.clone(), self.tolerance);
        let options = Options { flags, link_flags, compiler, tolerance, ..Options::default() };
        Ok(options.with_program(&config, &usages, listener)?.with_usages(usages)?)
    }

    /// Runs `flow` with the options that `complete` makes of these, and reports its result.
    pub fn perform(
        self,
        complete: impl FnOnce(Options) -> Options,
        flow: impl FnOnce(&Options, Listener) -> Result<Outcome, hotloop_flow::Error>,
    ) -> Result<Outcome, Failure> {
        catch_interrupts()?;
        let progress = Progress::new(self.verbose);
        let listener: Listener = Rc::new(move |event| progress.show(event));
        let program = self.program(&listener)?;
        let options = complete(Options {
            fp: self.fp.mode,
            budget: self.budget,
            time_limit: self.time_limit,
            output: self.output,
            keep_scratch: self.keep_scratch,
            execution: self.execution.execution()?,
            ..program
        });
        let outcome = flow(&options, listener).map_err(|error| advice::for_failure(error, &options.sources))?;
        hotloop_report::write_html(&outcome, &options.output)?;
        print(&hotloop_report::summary(&outcome, &options.output))?;
        if outcome.interrupted { Err(hotloop_runner::Error::Interrupted.into()) } else { Ok(outcome) }
    }
}
