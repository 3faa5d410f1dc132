//! Tasks, the search over candidates, and the result.

mod apply;
mod builtin;
pub mod cc;
mod choice;
mod context;
mod cpu;
pub mod engine;
mod event;
pub mod fpga;
mod gpu;
mod guess;
pub mod judge;
mod offload;
mod options;
mod proposal;
mod publish;
mod result;
pub mod serve;
mod setup;
mod source;
mod trials;

use std::path::PathBuf;
use std::sync::Arc;

pub use apply::{Applied, Direction, apply};
pub use builtin::builtin_flow;
pub use choice::{CostLimit, Method, Policy, rounded};
pub use context::{Context, Making};
pub use cpu::Heat;
use engine::Flow;
pub use event::{Event, Listener};
pub use guess::{Nest, Request, Rewritten, Style, edit_nests, reasons, rewrite_nests};

pub use gpu::read_back;
use hotloop_source::versions::Settings;
pub use options::{Options, Target};
pub use publish::replace as replace_file;
pub use result::*;
pub use source::{Source, is_downward, is_for_linking, lower};

/// Its text is the whole message for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Parse(#[from] hotloop_source::ParseError),
    #[error(transparent)]
    Version(#[from] hotloop_source::versions::VersionError),
    #[error(transparent)]
    Runner(#[from] hotloop_runner::Error),
    /// A task gives up its path, which sends the flow back to the last branch point.
    #[error("{0}")]
    OverBudget(String),
    /// Of a task that is not built in.
    #[error(transparent)]
    Task(Box<dyn std::error::Error + Send + Sync>),
}

/// Runs the built-in flow, and writes its designs and `result.json` to [`Options::output`].
pub fn optimize(options: &Options, listener: Listener) -> Result<Outcome, Error> {
    run(&builtin_flow(), read(options, &listener)?, options, listener)
}

/// Parses the program that `options` name.
pub fn read(options: &Options, listener: &Listener) -> Result<Arc<Source>, Error> {
    listener(Event::Task("parse".into()));
    let flags = [&options.flags[..], &options.link_flags].concat();
    match &options.project {
        Some(project) => Source::read_by(&options.sources, Settings { flags, ..project.settings.clone() }, options.fp),
        None => Source::read(&options.sources, flags, options.fp),
    }
}

/// Likewise for any flow, over a program that gives the sources, flags and floating-point mode. After Ctrl-C it writes
/// what it has, once the original has run.
pub fn run(flow: &Flow<Context>, source: Arc<Source>, options: &Options, listener: Listener) -> Result<Outcome, Error> {
    let settings = &source.history.settings;
    let top = settings.stands_for.as_ref().unwrap_or(&settings.folder);
    let mut files: Vec<PathBuf> = source.model().files().iter().map(|(_, file)| top.join(&file.path)).collect();
    for workload in [&options.workload()].into_iter().chain(&options.other_workloads) {
        files.extend(workload.inputs.iter().chain(&workload.stdin).map(|path| workload.folder.join(path)));
    }
    publish::check_output(&options.output, files.iter().map(|path| &**path))?;
    apply::check_not_applied(&options.output)?;

    let _trials = trials::Trials::begin(&options.execution, &listener)?;
    let mut context = Context::new(source.clone(), Options { fp: source.fp, ..options.clone() }, listener.clone())?;
    context.notes.extend(options.project.iter().flat_map(|project| project.notes.clone()));
    match flow.run(&mut context) {
        _ if hotloop_runner::was_interrupted() => {
            builtin::keep_unfinished_work(&mut context)?;
            let has_design = context.designs().any(|design| design.status != Status::Rejected);
            if !has_design && options.output.join("result.json").exists() {
                listener(Event::Note("No design was done yet, so the earlier result stays.".into()));
                return Err(hotloop_runner::Error::Interrupted.into());
            }
            context
                .notes
                .push("The search was interrupted. With the cache, the same command goes on from here.".into());
        }
        Err(Error::OverBudget(reason)) => context.notes.push(format!("No path is within the budget: {reason}.")),
        ended => ended?,
    }
    listener(Event::Task("write".into()));
    let (outcome, folders) = context.conclude()?;
    if let Some(kept) = publish::publish(&options.output, &outcome, &folders)? {
        listener(Event::Note(format!("What you added to or changed in the last result is now in {}.", kept.display())));
    }
    Ok(outcome)
}
