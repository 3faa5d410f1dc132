//! Writes a flow's result to the output folder, without harm to anything else that is there.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::BString;
use walkdir::WalkDir;

use crate::result::digest;
use crate::source::is_downward;
use crate::{Error, Outcome};

/// Its presence shows that the entries in [`OWNED`] are hotloop's to replace. It lists the digests of the designs' files.
const MARK: &str = ".hotloop";
const OWNED: [&str; 4] = ["designs", "best", "result.json", "report.html"];
/// What a design's Makefile leaves in its folder, beside objects.
const BUILT: [&str; 3] = ["program", ".build", "report.tsv"];

/// A design's name, and its files by their paths in its folder.
pub type Folder = (String, Vec<(PathBuf, BString)>);

/// Refuses a folder where a result would replace something that hotloop did not write, or one of `users_files`.
pub fn check_output<'a>(output: &Path, users_files: impl IntoIterator<Item = &'a Path>) -> Result<(), Error> {
    let refuse = |why: String| Err(Error::Refused(format!("{why}; name another output folder with -o")));
    if let Some(blocker) = output.ancestors().find(|folder| folder.exists()).filter(|found| !found.is_dir()) {
        return refuse(format!("{} is not a folder", blocker.display()));
    }
    let present: Vec<PathBuf> = OWNED.iter().map(|name| output.join(name)).filter(|path| exists(path)).collect();
    if let Some(path) = present.first().filter(|_| !output.join(MARK).is_file()) {
        return refuse(format!("{} exists, and hotloop did not write it", path.display()));
    }
    let replaced: Vec<PathBuf> = present.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let is_replaced = |file: &&Path| file.canonicalize().is_ok_and(|real| replaced.iter().any(|r| real.starts_with(r)));
    match users_files.into_iter().find(is_replaced) {
        Some(file) => refuse(format!("{} is part of the result that this run would replace", file.display())),
        None => Ok(()),
    }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Writes everything beside the earlier result, and only then swaps the two. Gives the folder, if any, to which the
/// user's own files in that were moved.
pub fn publish(output: &Path, outcome: &Outcome, designs: &[Folder]) -> Result<Option<PathBuf>, Error> {
    check_output(output, [])?;
    let write = || -> io::Result<_> {
        fs::create_dir_all(output)?;
        let staging = tempfile::Builder::new().prefix(".staging-").tempdir_in(output)?;
        let (new, old) = (staging.path().join("new"), staging.path().join("old"));
        for (name, files) in designs {
            write_folder(&new.join("designs").join(name), files)?;
            if *name == outcome.best {
                write_folder(&new.join("best"), files)?;
            }
        }
        fs::write(new.join("result.json"), serde_json::to_string_pretty(outcome)? + "\n")?;
        let kept = rescue(output, &["designs", "best"])?;
        let digests = designs.iter().flat_map(|(_, files)| files).map(|(_, text)| digest(text) + "\n");
        let digests = String::from_iter(BTreeSet::from_iter(digests));
        fs::write(output.join(MARK), format!("hotloop replaces these here: {}\n{digests}", OWNED.join(", ")))?;
        fs::create_dir(&old)?;
        for name in OWNED {
            if exists(&output.join(name)) {
                fs::rename(output.join(name), old.join(name))?;
            }
            if exists(&new.join(name)) {
                fs::rename(new.join(name), output.join(name))?;
            }
        }
        Ok(kept)
    };
    write().map_err(|error| Error::Refused(format!("cannot write to {}: {error}", output.display())))
}

/// Moves what hotloop did not write in these `folders` of a result to a new folder, `kept-N`, and gives that.
fn rescue(output: &Path, folders: &[&str]) -> io::Result<Option<PathBuf>> {
    let mark = fs::read_to_string(output.join(MARK)).unwrap_or_default();
    let written = BTreeSet::from_iter(mark.lines());
    let kept = (1..).map(|number| output.join(format!("kept-{number}"))).find(|it| !exists(it)).unwrap_or_default();
    let is_built = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        BUILT.contains(&&*name) || (name.starts_with("program-") && name.ends_with(".o"))
    };
    let walks = folders.iter().flat_map(|name| {
        WalkDir::new(output.join(name)).follow_root_links(false).into_iter().filter_entry(|it| !is_built(it))
    });
    for entry in Vec::from_iter(walks.flatten().filter(|entry| !entry.file_type().is_dir())) {
        let text = entry.file_type().is_file().then(|| fs::read(entry.path()).ok()).flatten();
        if text.is_none_or(|text| !written.contains(&*digest(&text))) {
            let place = kept.join(entry.path().strip_prefix(output).map_err(io::Error::other)?);
            fs::create_dir_all(place.parent().unwrap_or(&kept))?;
            fs::rename(entry.path(), place)?;
        }
    }
    Ok(exists(&kept).then_some(kept))
}

pub fn read_outcome(path: &Path) -> Result<Outcome, Error> {
    let refuse = |why: String| Error::Refused(format!("cannot read {} as a result: {why}", path.display()));
    let text = fs::read(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => refuse("there is no such file\nName a folder that `hotloop optimize` wrote.".into()),
        _ => refuse(error.to_string()),
    })?;
    let outcome: Outcome = serde_json::from_slice(&text).map_err(|error| refuse(error.to_string()))?;
    if outcome.format > Outcome::FORMAT {
        return Err(refuse(format!("it has format {}, which needs a later hotloop", outcome.format)));
    }
    match outcome.designs.iter().find(|design| !is_downward(Path::new(&design.name))) {
        Some(design) => Err(refuse(format!("`{}` is no design's name", design.name))),
        None => Ok(outcome),
    }
}

/// Replaces one file of a result, or leaves it whole.
pub fn replace(path: &Path, text: &[u8]) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        let (folder, usual) = (hotloop_runner::paths::folder_of(path), fs::Permissions::from_mode(0o666));
        let mut staged = tempfile::Builder::new().prefix(".staging-").permissions(usual).tempfile_in(folder)?;
        staged.write_all(text)?;
        Ok(staged.persist(path).map(drop)?)
    };
    write().map_err(|error| Error::Refused(format!("cannot write {}: {error}", path.display())))
}

/// Makes `best/` a copy of another design's folder.
pub fn replace_best(output: &Path, design: &str) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        let staging = tempfile::Builder::new().prefix(".staging-").tempdir_in(output)?;
        copy_folder(&output.join("designs").join(design), &staging.path().join("new"))?;
        rescue(output, &["best"])?;
        if exists(&output.join("best")) {
            fs::rename(output.join("best"), staging.path().join("old"))?;
        }
        fs::rename(staging.path().join("new"), output.join("best"))
    };
    write().map_err(|error| Error::Refused(format!("cannot write to {}: {error}", output.display())))
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &copy)
        } else {
            fs::copy(entry.path(), copy).map(drop)
        }
    })
}

fn write_folder(folder: &Path, files: &[(PathBuf, BString)]) -> io::Result<()> {
    files.iter().try_for_each(|(path, text)| {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)
    })
}
