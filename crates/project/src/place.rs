//! Where a build's files are, and which of the user's they stand for.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use hotloop_runner::users_build::FolderCopy;
use hotloop_runner::{Workload, paths};

use crate::{Error, Result};

#[derive(Debug)]
pub struct Place {
    /// The user's working folder.
    here: PathBuf,
    /// In which the build ran.
    copy: Option<FolderCopy>,
    /// All that is in it is generated.
    build_folder: Option<PathBuf>,
}

impl Place {
    pub(crate) fn configured(here: PathBuf, folder: PathBuf) -> Place {
        let has = |name: &str| folder.join(name).exists();
        let is_apart = (has("CMakeCache.txt") || has("meson-private")) && !has("CMakeLists.txt");
        Place { here, copy: None, build_folder: is_apart.then_some(folder) }
    }

    pub(crate) fn copied(here: PathBuf, copy: FolderCopy) -> Place {
        Place { here, copy: Some(copy), build_folder: None }
    }

    /// The working folder as the build saw it.
    pub(crate) fn top(&self) -> &Path {
        self.copy.as_ref().map_or(&self.here, FolderCopy::top)
    }

    /// The absolute path that the build has for one of the user's.
    pub(crate) fn inward(&self, path: &Path) -> PathBuf {
        let path = paths::resolve(&self.here, path);
        let inside = path.strip_prefix(&self.here).ok().filter(|_| !path.starts_with(self.top()));
        inside.map_or(path.clone(), |inside| self.top().join(inside))
    }

    /// The user's absolute path for one of the build's.
    pub(crate) fn outward(&self, path: &Path) -> PathBuf {
        paths::resolve(&self.here, &self.shortened(path))
    }

    /// From the top, if it is below that.
    pub(crate) fn shortened(&self, path: &Path) -> PathBuf {
        if path.starts_with(self.top()) { paths::relative(self.top(), path) } else { path.into() }
    }

    /// A flag or the like, with the user's paths in it.
    pub(crate) fn outward_text(&self, text: &OsStr) -> Result<String> {
        let text = self.copy.as_ref().map_or(text.into(), |copy| OsString::from_vec(copy.outward(text.as_bytes())));
        utf8(&text)
    }

    /// Whether the user has just what the build has at `path`, so that it outlasts the copy.
    pub(crate) fn is_lasting(&self, path: &Path) -> bool {
        let users = self.outward(path);
        let are_equal = || std::fs::read(&users).is_ok_and(|text| std::fs::read(path).is_ok_and(|own| own == text));
        users == path || (path.is_dir() && users.is_dir()) || are_equal()
    }

    pub fn is_generated(&self, file: &Path) -> bool {
        !self.is_lasting(file) || self.build_folder.as_ref().is_some_and(|folder| file.starts_with(folder))
    }

    /// Moves a workload into the copy if it names something that only the build has made.
    pub fn settle(&self, mut workload: Workload) -> Workload {
        let folder = paths::resolve(&self.here, &workload.folder);
        let named =
            workload.args.iter().map(Path::new).chain(workload.inputs.iter().chain(&workload.stdin).map(|it| &**it));
        let is_made = |path: PathBuf| !path.exists() && self.inward(&path).exists();
        if named.map(|path| folder.join(path)).chain([folder.clone()]).any(is_made) {
            for path in workload.inputs.iter_mut().chain(&mut workload.stdin) {
                *path = self.inward(&folder.join(&*path));
            }
            workload.folder = self.inward(&folder);
        }
        workload
    }
}

pub fn utf8(text: &OsStr) -> Result<String> {
    let refusal = || Error::Refused(format!("the build has an argument that is not UTF-8: {}", text.display()));
    text.to_str().map(String::from).ok_or_else(refusal)
}
