//! Words for a version of the program that does not build or does not finish.

use hotloop_runner::Error;

/// What became of the version, as a clause. An error that is no fault of its own is passed on.
pub fn failure_clause(error: Error) -> Result<String, Error> {
    match error {
        Error::DoesNotBuild { log, .. } => Ok(format!("it does not compile: {}", first_error(&log))),
        Error::Interrupted | Error::Io(_) => Err(error),
        _ => Ok(error.to_string().lines().next().unwrap_or_default().into()),
    }
}

/// The words of a compiler's first error, without its place.
pub fn first_error(diagnostics: &str) -> String {
    let error = diagnostics.lines().find_map(|line| line.split_once("error: ")).map(|(_, words)| words);
    let undefined = diagnostics.lines().find_map(|line| line.find("undefined reference").map(|at| &line[at..]));
    undefined.or(error).or(diagnostics.lines().next()).unwrap_or_default().trim().into()
}
