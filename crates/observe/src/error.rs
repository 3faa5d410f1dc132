//! What can go wrong. Each text is a whole message for the user.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{place}: cannot measure this: {reason}")]
    Unmeasurable { place: String, reason: String },
    #[error("the program builds, but not with the probes that measure it:\n{0}")]
    ProbesDoNotBuild(String),
    #[error(
        "the program ended without running its exit handlers, so its measurements were lost\nMake it return from \
         `main` or call `exit`, in place of `_exit`, `quick_exit` or `exec`."
    )]
    NoReport,
    #[error(transparent)]
    Runner(#[from] hotloop_runner::Error),
}
