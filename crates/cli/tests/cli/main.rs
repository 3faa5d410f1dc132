//! The command as a user runs it.

mod analyze;
mod bad_input;
mod cache;
mod choice;
mod faults;
mod fpga;
mod gpu;
mod offload;
mod optimize;
mod poly;
mod projects;
mod query;
mod report;
mod slurm;

use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

struct Folder(TempDir);

struct Ran {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

fn skip(reason: &str) {
    eprintln!("skipped: {reason}");
}

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Folder {
        let folder = Folder(tempfile::Builder::new().prefix("my work ").tempdir().unwrap());
        for (name, bytes) in files {
            folder.write(name, bytes);
        }
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hotloop"));
        command.args(shlex::split(line).unwrap()).current_dir(&self.0).stdin(Stdio::null());
        command.env("OMP_WAIT_POLICY", "passive").env("HOTLOOP_CACHE", "off").env("HOTLOOP_SHARE_CORES", "1");
        command
    }

    fn hotloop(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    fn design(&self, name: &str) -> Value {
        let result: Value = serde_json::from_str(&self.read("out/result.json")).unwrap();
        result["designs"].as_array().unwrap().iter().find(|design| design["name"] == name).unwrap().clone()
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code(), stdout, stderr }
    }
}

impl Ran {
    fn of(command: &mut Command) -> Ran {
        command.output().unwrap().into()
    }

    #[track_caller]
    fn result(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }
}

#[track_caller]
fn assert_mentions(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}

#[test]
fn doctor_lists_the_tools_and_how_to_get_the_missing() {
    let folder = Folder::with(&[]);
    assert_mentions(&folder.hotloop("doctor").result(), &["ok       libclang", "OpenMP", "cores: "]);
    let bare = Ran::of(folder.command("doctor").env("PATH", folder.0.path()));
    assert_eq!(bare.status, Some(1));
    assert_mentions(&bare.stdout, &["missing  GCC", "sudo apt install g++", "sudo apt install clang-19"]);
    let unparsed = Ran::of(folder.command("doctor").env("LIBCLANG_PATH", folder.0.path()));
    assert_mentions(&unparsed.stdout, &["was not found; install it", "\n         Without root"]);
}
