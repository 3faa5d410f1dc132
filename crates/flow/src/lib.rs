//! Tasks, the search over candidates, and the result.

mod event;
mod options;
mod result;

pub use event::Event;
pub use options::Options;
pub use result::*;

/// Its text is the whole message for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Refused(String),
}

/// Runs the built-in flow, and writes its designs and `result.json` to [`Options::output`].
pub fn optimize(_options: &Options, _listener: &dyn Fn(Event)) -> Result<Outcome, Error> {
    todo!()
}
