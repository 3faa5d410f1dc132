//! Arithmetic on paths, and writing files.

use std::path::{Component, Path, PathBuf};

use crate::{Error, Result};

/// `path` seen from `base`, with `.` and `..` folded away and links left alone.
pub fn resolve(base: &Path, path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            Component::CurDir => {}
            other => resolved.push(other),
        }
    }
    resolved
}

/// An absolute path with the links resolved in as much of it as exists.
pub fn real(path: &Path) -> PathBuf {
    let resolved = |start: &Path| Some(resolve(&start.canonicalize().ok()?, path.strip_prefix(start).ok()?));
    path.ancestors().find_map(resolved).unwrap_or(path.into())
}

/// The way from `folder` to `path`, both resolved.
pub fn relative(folder: &Path, path: &Path) -> PathBuf {
    let shared = folder.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(Error::io("find", Path::new("the working folder")))
}

/// Unless it is unset or empty.
pub fn from_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Where `scripts/setup.sh` installs tools.
pub fn data() -> Option<PathBuf> {
    own_folder("XDG_DATA_HOME", ".local/share")
}

pub fn cache() -> Option<PathBuf> {
    own_folder("XDG_CACHE_HOME", ".cache")
}

fn own_folder(variable: &str, usual: &str) -> Option<PathBuf> {
    Some(from_variable(variable).or_else(|| Some(from_variable("HOME")?.join(usual)))?.join("hotloop"))
}

pub fn create_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).map_err(Error::io("create", path))
}

/// Creates a folder, and gives the path that a process working in it sees.
pub fn create_scratch(path: &Path) -> Result<PathBuf> {
    create_folder(path)?;
    path.canonicalize().map_err(Error::io("find", path))
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    create_folder(folder_of(path))?;
    std::fs::write(path, bytes).map_err(Error::io("write", path))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(Error::io("read", path))
}
