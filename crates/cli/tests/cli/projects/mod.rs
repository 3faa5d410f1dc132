//! Projects with their own builds, `hotloop.toml`, and `hotloop apply`.

mod databases;
mod make;
mod names;
mod workloads;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Folder, Ran};

impl Folder {
    fn shell(&self, line: &str) -> Ran {
        Ran::of(Command::new("sh").args(["-c", line]).current_dir(&self.0).env("OMP_WAIT_POLICY", "passive"))
    }

    /// The bytes of each file outside `out`, and the target of each link.
    fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        fn add(path: &Path, all: &mut BTreeMap<PathBuf, Vec<u8>>) {
            if let Ok(target) = path.read_link() {
                all.insert(path.into(), target.into_os_string().into_encoded_bytes());
            } else if path.is_file() {
                all.insert(path.into(), std::fs::read(path).unwrap());
            } else if !path.ends_with("out") {
                path.read_dir().unwrap().for_each(|entry| add(&entry.unwrap().path(), all));
            }
        }
        let mut all = BTreeMap::new();
        add(self.0.path(), &mut all);
        all
    }
}

impl Ran {
    #[track_caller]
    fn refusal(self) -> String {
        assert_eq!(self.status, Some(1), "{}{}", self.stdout, self.stderr);
        self.stderr
    }
}
