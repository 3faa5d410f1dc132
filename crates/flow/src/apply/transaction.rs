//! Changes several files, or none.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use hotloop_runner::paths::{folder_of, real};
use tempfile::NamedTempFile;

use crate::Error;

/// `None` stands for no file.
pub struct Change {
    pub path: PathBuf,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

/// A change that only needs a rename, as does undoing it.
struct Staged {
    /// A link is followed, and stays a link.
    target: PathBuf,
    old: Option<NamedTempFile>,
    new: Option<NamedTempFile>,
}

pub fn perform(changes: &[Change]) -> Result<(), Error> {
    let failure =
        |path: &Path, cause| Error::Refused(format!("nothing was written, as {} can't be: {cause}", path.display()));
    let staged = changes.iter().map(|change| stage(change).map_err(|cause| failure(&change.path, cause)));
    let mut staged = staged.collect::<Result<Vec<_>, _>>()?;
    for at in 0..staged.len() {
        if let Err(cause) = place(staged[at].new.take(), &staged[at].target) {
            staged.drain(..at).for_each(|done| _ = place(done.old, &done.target));
            return Err(failure(&changes[at].path, cause));
        }
    }
    Ok(())
}

fn stage(change: &Change) -> io::Result<Staged> {
    let target = real(&change.path);
    let permissions = target.metadata().ok().map(|facts| facts.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::other("it is read-only"));
    }
    let write = |text: &Vec<u8>| {
        let usual = fs::Permissions::from_mode(0o666);
        let mut file =
            tempfile::Builder::new().prefix(".hotloop-").permissions(usual).tempfile_in(folder_of(&target))?;
        permissions.iter().try_for_each(|own| file.as_file().set_permissions(own.clone()))?;
        file.write_all(text).and_then(|()| file.as_file().sync_all()).map(|()| file)
    };
    let [old, new] = [&change.before, &change.after].map(|text| text.as_ref().map(write).transpose());
    Ok(Staged { old: old?, new: new?, target })
}

fn place(file: Option<NamedTempFile>, target: &Path) -> io::Result<()> {
    match file {
        Some(file) => Ok(file.persist(target).map(drop)?),
        None => fs::remove_file(target),
    }
}

#[test]
fn a_late_failure_undoes_the_earlier_changes() {
    let folder = tempfile::tempdir().unwrap();
    let [edited, added, blocked] = ["edited", "added", "blocked"].map(|name| folder.path().join(name));
    fs::write(&edited, "old").and_then(|()| fs::create_dir(&blocked)).unwrap();
    let change = |path: &PathBuf, before: Option<&str>| Change {
        path: path.clone(),
        before: before.map(Vec::from),
        after: Some("new".into()),
    };
    assert!(perform(&[change(&edited, Some("old")), change(&added, None), change(&blocked, None)]).is_err());
    assert_eq!((fs::read(&edited).unwrap(), fs::read_dir(&folder).unwrap().count()), ("old".into(), 2));
}
