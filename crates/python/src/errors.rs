//! The core's errors as the package's exceptions.

use hotloop_flow::Error;
use hotloop_source::versions::VersionError as Versioning;
use hotloop_transform::rewrite::Refusal;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::{PyErr, import_exception};

import_exception!(hotloop.errors, HotloopError);
import_exception!(hotloop.errors, BuildError);
import_exception!(hotloop.errors, EditError);
import_exception!(hotloop.errors, IllegalRewrite);
import_exception!(hotloop.errors, OverBudget);
import_exception!(hotloop.errors, ParseError);
import_exception!(hotloop.errors, PatternError);
import_exception!(hotloop.errors, RewriteError);
import_exception!(hotloop.errors, RunError);
import_exception!(hotloop.errors, StaleNodeError);
import_exception!(hotloop.errors, VersionError);

/// The command's advice, and the same for a script.
const ADVICE: [(&str, &str); 10] = [
    ("Check its arguments, which go after `--`,", "Check the workload's `args`,"),
    ("Put its arguments after `--`", "Give its arguments as the workload's `args`"),
    ("--input PATH or --stdin FILE", "`inputs` or `stdin`"),
    ("--time-limit", "the workload's `time_limit`"),
    ("--stdin FILE, or no input with --stdin /dev/null", "the workload's `stdin`, which may be \"/dev/null\""),
    ("problem after `--`", "problem"),
    ("--function NAME or --loop FILE:LINE", "a flow's `loops`"),
    ("give --cc a name", "give a name"),
    ("folder with -o", "folder"),
    ("--function: ", ""),
];

pub struct Raised(pub PyErr);

impl From<Raised> for PyErr {
    fn from(raised: Raised) -> PyErr {
        raised.0
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Raised {
        Raised(error)
    }
}

fn reworded(error: &dyn std::error::Error) -> String {
    ADVICE.iter().fold(error.to_string(), |text, (command, script)| text.replace(command, script))
}

impl From<hotloop_runner::Error> for Raised {
    fn from(error: hotloop_runner::Error) -> Raised {
        use hotloop_runner::Error::*;
        Raised(match &error {
            Interrupted => PyKeyboardInterrupt::new_err(()),
            MissingTool { .. } | UnknownCompiler(_) | Io(_) => HotloopError::new_err(reworded(&error)),
            DoesNotBuild { .. } => BuildError::new_err(error.to_string()),
            Edit(_) => EditError::new_err(error.to_string()),
            _ => RunError::new_err(reworded(&error)),
        })
    }
}

impl From<Versioning> for Raised {
    fn from(error: Versioning) -> Raised {
        Raised(match error {
            Versioning::Parse(_) => ParseError::new_err(error.to_string()),
            Versioning::Edit(_) => EditError::new_err(error.to_string()),
            Versioning::Unknown(_) | Versioning::Store(_) => VersionError::new_err(error.to_string()),
        })
    }
}

impl From<Error> for Raised {
    fn from(error: Error) -> Raised {
        match error {
            Error::Parse(error) => Versioning::Parse(error).into(),
            Error::Version(error) => error.into(),
            Error::Runner(error) => error.into(),
            Error::OverBudget(reason) => Raised(OverBudget::new_err(reason)),
            Error::Task(error) => {
                Raised(error.downcast().map_or_else(|it| HotloopError::new_err(it.to_string()), |it| *it))
            }
            Error::Refused(_) => Raised(HotloopError::new_err(reworded(&error))),
        }
    }
}

impl From<Refusal> for Raised {
    fn from(refusal: Refusal) -> Raised {
        Raised(match refusal {
            Refusal::Illegal(why) => IllegalRewrite::new_err(why),
            Refusal::Unsuitable(why) => RewriteError::new_err(why),
        })
    }
}

impl From<hotloop_observe::Error> for Raised {
    fn from(error: hotloop_observe::Error) -> Raised {
        match error {
            hotloop_observe::Error::Runner(error) => error.into(),
            error => Raised(HotloopError::new_err(error.to_string())),
        }
    }
}
