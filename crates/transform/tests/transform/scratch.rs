//! A folder in which to parse, build and run small programs.

use std::path::PathBuf;
use std::process::Command;

use hotloop_ir::Program;
use hotloop_source::Model;
use tempfile::TempDir;

/// Every warning that a careful user might have turned on.
pub const STRICT: &str = "-Wall -Wextra -pedantic -Wshadow -Wconversion -Wdouble-promotion -Werror";

/// Each compiler, for the oldest and the newest language.
pub const DIALECTS: [&str; 4] =
    ["gcc -std=c89", "clang-19 -std=c89", "g++ -x c++ -std=c++20", "clang++-19 -x c++ -std=c++98"];

pub struct Scratch(TempDir);

impl Scratch {
    pub fn with(files: &[(&str, &str)]) -> Scratch {
        let scratch = Scratch(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// What a shell command prints on both streams. It must succeed.
    pub fn run(&self, command: &str) -> String {
        let output = Command::new("sh").args(["-c", command]).current_dir(&self.0).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "`{command}` failed:\n{text}");
        text
    }

    pub fn lower(&self, name: &str, flags: &[&str]) -> Program {
        let flags: Vec<String> = flags.iter().map(|flag| flag.to_string()).collect();
        hotloop_ir::lower(&Model::parse(&[self.path(name)], &flags).unwrap())
    }
}
