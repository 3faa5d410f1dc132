//! Tasks, the search over candidates, and the result.

mod cpu;
pub mod engine;
mod event;
mod guess;
mod options;
mod publish;
mod result;

pub use event::Event;
pub use guess::{Request, Rewritten, rewrite_nests};
use hotloop_analysis::Analyzer;
use hotloop_source::Model;
pub use options::Options;
pub use result::*;

/// Its text is the whole message for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Parse(#[from] hotloop_source::ParseError),
    #[error(transparent)]
    Runner(#[from] hotloop_runner::Error),
}

/// Runs the built-in flow, and writes its designs and `result.json` to [`Options::output`].
pub fn optimize(options: &Options, listener: &dyn Fn(Event)) -> Result<Outcome, Error> {
    listener(Event::Task("parse".into()));
    let program = hotloop_ir::lower(&Model::parse(&options.sources, &options.flags)?);
    let sources = program.files.iter().map(|(_, file)| &file.path);
    publish::check_output(&options.output, sources.chain(&options.inputs).chain(&options.stdin).map(|path| &**path))?;

    let analyzer = Analyzer::new(&program, options.fp);
    let mut session = cpu::Session::new(&analyzer, options, listener)?;
    cpu::flow().run(&mut session, listener)?;

    listener(Event::Task("write".into()));
    let (outcome, folders) = cpu::conclude(session)?;
    publish::publish(&options.output, &outcome, &folders)?;
    Ok(outcome)
}
