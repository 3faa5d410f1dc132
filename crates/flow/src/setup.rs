//! Turns what the user says of a build and its runs into options.

use std::sync::Arc;

use hotloop_project::Build;
use hotloop_project::config::{Config, Usage};

use crate::{Error, Event, Listener, Options};

impl From<hotloop_project::Error> for Error {
    fn from(error: hotloop_project::Error) -> Error {
        match error {
            hotloop_project::Error::Refused(why) => Error::Refused(why),
            hotloop_project::Error::Runner(error) => Error::Runner(error),
        }
    }
}

impl Options {
    /// With the program that `config` describes, whose build this learns. Its flags follow the build's.
    pub fn with_program(mut self, config: &Config, usages: &[Usage], listener: &Listener) -> Result<Options, Error> {
        self.tolerance = self.tolerance.or(config.tolerance);
        let Some(origin) = &config.origin else { return Ok(Options { sources: config.sources.clone(), ..self }) };
        listener(Event::Task("learn the build".into()));
        let build = Build::learn(origin)?;
        let named = Vec::from_iter(usages.iter().filter_map(Usage::program));
        let name = config.program.as_deref().map_or_else(|| build.only_one_of(&named), |name| Ok(Some(name)))?;
        let mut own = build.program(name)?;
        self.flags.splice(..0, own.settings.flags.clone());
        own.notes.extend(own.lack_of_optimisation(&self.flags));
        // The summary comes too late for a search that should not be waited for, and never after a failed link.
        own.notes.iter().for_each(|note| listener(Event::Note(note.clone())));
        let compiler = self.compiler.or(Some(own.compiler.clone()));
        Ok(Options { sources: own.sources.clone(), compiler, project: Some(Arc::new(own)), ..self })
    }

    /// The first of `usages` is tuned on.
    pub fn with_usages(self, usages: Vec<Usage>) -> Result<Options, Error> {
        let here = hotloop_runner::paths::current_folder()?;
        let settled = |workload| self.project.iter().fold(workload, |it, project| project.place.settle(it));
        let workloads = usages.into_iter().map(|usage| settled(usage.workload(&here))).collect();
        Ok(self.with_workloads(workloads))
    }
}
