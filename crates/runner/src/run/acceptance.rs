//! What the user says of a workload's results: which files they are, and a command that judges them.

use std::path::Path;
use std::process::Command;
use std::sync::PoisonError;
use std::time::Duration;

use bstr::ByteSlice;
use wildmatch::WildMatch;

use super::{Outcome, Sandbox};
use crate::launch::{Launch, Streams};
use crate::{Ending, Result, paths};

/// A pattern that names a folder takes in all below it.
fn matches(pattern: &str, path: &Path) -> bool {
    pattern == "." || path.ancestors().any(|path| WildMatch::new(pattern).matches(&path.to_string_lossy()))
}

impl Sandbox {
    pub(super) fn is_result(&self, path: &Path) -> bool {
        self.outputs.is_empty() || self.outputs.iter().any(|pattern| matches(pattern, path))
    }

    pub fn has_check(&self) -> bool {
        self.check.is_some()
    }

    /// Why the user would not accept `outcome`, as a clause.
    pub fn objection(&self, outcome: &Outcome, limit: Duration) -> Result<Option<String>> {
        let is_missing = |pattern: &&String| !outcome.files.keys().any(|path| matches(pattern, path));
        if let Some(pattern) = self.outputs.iter().find(is_missing) {
            return Ok(Some(format!("it does not write {pattern}, which is among its `outputs`")));
        }
        let Some(line) = &self.check else { return Ok(None) };
        let mut stage = self.stage.lock().unwrap_or_else(PoisonError::into_inner);
        for (path, text) in &outcome.files {
            let path = paths::resolve(&self.home, path);
            match text {
                Some(text) => stage.substitute(&path, text)?,
                None => _ = std::fs::remove_file(stage.copy_of(&path)),
            }
        }
        let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|it| self.scratch.join(format!("check-{it}")));
        paths::write(&stdin, &outcome.stdout)?;
        let (mut command, folder) = (Command::new("sh"), stage.copy_of(&self.home));
        command.args(["-c", line]).envs(self.environment.iter().cloned()).env("PWD", &folder).current_dir(&folder);
        let streams = Streams::Files {
            stdin: Some(stdin.into()),
            outputs: [&stdout, &stderr].map(Into::into),
            root: stage.root().into(),
        };
        let ended = Launch::new(&command, streams, limit).perform(&mut || Ok(()));
        stage.reset(&mut |_, _| Ok(()))?;
        let ending = ended?.ending;
        let said = [paths::read(&stdout)?, paths::read(&stderr)?].concat();
        let said = said.trim_end().lines().next_back().map(|line| format!(", and said: {:.200}", line.to_str_lossy()));
        Ok((ending != Ending::Exited(0))
            .then(|| format!("the check `{line}` ended with {ending}{}", said.unwrap_or_default())))
    }
}
