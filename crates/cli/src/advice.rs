//! What to try after the usual slips on a command line.

use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue, ErrorKind};
use hotloop_flow::Error;
use hotloop_project::config::Usage;
use hotloop_source::versions::is_source;

use crate::Failure;

/// Clap's own tip would hand a compiler's flag to the program.
pub fn for_usage(mut error: clap::Error) -> clap::Error {
    let has = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let is_stray_flag = error.kind() == ErrorKind::UnknownArgument && has(ContextKind::InvalidArg).starts_with('-');
    if is_stray_flag && has(ContextKind::Usage).contains("SOURCE") && has(ContextKind::SuggestedArg).is_empty() {
        let tip = "other flags for the compiler go in --cflags \"...\", and the program's own arguments after `--`";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

/// `named` are the sources as the user listed them.
pub fn for_failure(error: Error, named: &[PathBuf]) -> Failure {
    let advice =
        match &error {
            Error::Parse(_) | Error::Version(_) => named.iter().skip(1).find(|path| !is_source(path)).map(|path| {
                format!("`{}` was taken for a source. The program's arguments go after `--`.", path.display())
            }),
            Error::Runner(hotloop_runner::Error::DoesNotBuild { log, .. })
                if log.contains("undefined reference") || log.contains("undefined symbol") =>
            {
                Some("Name every source file, and each library with -l and -L.".into())
            }
            _ => None,
        };
    match advice {
        Some(advice) => format!("{}\n{advice}", error.to_string().trim_end()).into(),
        None => error.into(),
    }
}

/// A sentence, if the run starts with what looks like `mpirun`, `time` or another installed command.
pub fn for_launcher(usage: &Usage) -> Option<String> {
    let word = &usage.run.as_ref()?.program;
    (word.parent() == Some(Path::new("")) && which::which(word).is_ok()).then(|| {
        format!(
            "`{}` is taken for your program's name. hotloop starts the program itself, with no launcher.",
            word.display()
        )
    })
}
