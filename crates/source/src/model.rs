//! A program's sources, parsed.

use std::path::PathBuf;

use crate::Files;

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("libclang 19 or later was not found ({0}); install it with: sudo apt install libclang-19-dev")]
    MissingLibclang(String),
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: std::io::Error },
    /// Clang's own diagnostics.
    #[error("{0}")]
    DoesNotCompile(String),
}

#[derive(Debug)]
pub struct Model {
    files: Files,
}

impl Model {
    pub fn parse(_sources: &[PathBuf], _flags: &[String]) -> Result<Model, ParseError> {
        todo!()
    }

    pub fn files(&self) -> &Files {
        &self.files
    }
}
