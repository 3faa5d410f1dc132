//! The commands of a configured build folder: `compile_commands.json`, and the links of CMake and Ninja.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use hotloop_runner::paths::{self, folder_of, real};
use hotloop_runner::users_build::{Step, ninja_commands};
use serde::Deserialize;

use crate::{Error, Result, shell};

const NAME: &str = "compile_commands.json";

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// `path` is the folder or the file. Gives the folder too.
pub fn read(path: &Path, notes: &mut Vec<String>) -> Result<(PathBuf, Vec<Step>)> {
    // Editors like a link to it at the top of the project.
    let file = real(&if path.is_file() { path.into() } else { path.join(NAME) });
    let folder = folder_of(&file).to_owned();
    if folder.join("build.ninja").is_file() {
        match ninja_commands(&folder) {
            Ok(text) => return Ok((folder.clone(), steps(text.as_bytes(), &folder.join("build.ninja"))?)),
            Err(error) if !file.is_file() => return Err(error.into()),
            Err(error) => notes.push(format!("The link is not read from build.ninja, as {error}.")),
        }
    }
    if !file.is_file() {
        return Err(Error::Refused(format!(
            "there is no {}\nCMake writes it when it is configured with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON. For another \
             build system, give its command, as in --build make.",
            file.display()
        )));
    }
    let mut steps = steps(&paths::read(&file)?, &file)?;
    if folder.join("CMakeCache.txt").is_file() {
        steps.extend(cmake_links(&folder)?);
    }
    Ok((folder, steps))
}

fn steps(text: &[u8], file: &Path) -> Result<Vec<Step>> {
    let refuse = |why: String| Error::Refused(format!("{} is no compilation database: {why}", file.display()));
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let entries: Vec<Entry> = serde_json::from_slice(text).map_err(|error| refuse(error.to_string()))?;
    let mut steps = Vec::new();
    for (index, Entry { directory, arguments, command }) in entries.into_iter().enumerate() {
        let folder = real(&folder_of(file).join(directory));
        match (arguments, command) {
            (Some(words), _) => {
                steps.push(Step { folder, words: words.into_iter().map(OsString::from).collect(), ..Step::default() });
            }
            (None, Some(line)) => steps.extend(shell::steps(line.as_bytes(), &folder)),
            (None, None) => return Err(refuse(format!("entry {} has neither `arguments` nor `command`", index + 1))),
        }
    }
    Ok(steps)
}

/// CMake's Makefiles run `FOLDER/CMakeFiles/TARGET.dir/link.txt` in `FOLDER`. The list leaves out deleted targets.
fn cmake_links(top: &Path) -> Result<Vec<Step>> {
    let listed = std::fs::read(top.join("CMakeFiles/TargetDirectories.txt")).unwrap_or_default();
    let mut steps = Vec::new();
    for target in listed.lines().filter_map(|line| line.to_path().ok()) {
        let file = target.join("link.txt");
        if file.is_file() {
            let folder = real(folder_of(folder_of(target)));
            steps.extend(paths::read(&file)?.lines().flat_map(|line| shell::steps(line, &folder)));
        }
    }
    Ok(steps)
}
