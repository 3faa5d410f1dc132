//! A copy of the user's folder in which their build can run, and compiles every source.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use hotloop_source::versions::is_source;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::{Error, Result, paths, scratch_folder, was_interrupted};

const MOST_GB: u64 = 8;
const MOST_ENTRIES: usize = 500_000;
/// Larger files are data, and are not searched for paths.
const LARGEST_SCRIPT: u64 = 4 << 20;
/// A folder with one of these is a result of hotloop's, or is configured to write to its own absolute path.
const MARKS: [&str; 3] = [".hotloop", "CMakeCache.txt", "meson-private"];
const LEFT_OUT: [&str; 5] = [".git", ".hg", ".svn", "CMakeCache.txt", "CMakeFiles"];

#[derive(Debug)]
pub struct FolderCopy {
    original: PathBuf,
    top: PathBuf,
    scratch: TempDir,
}

struct Copier<'c> {
    copy: &'c FolderCopy,
    /// The time of the sources, which all other files are older than.
    now: SystemTime,
    bytes: u64,
    entries: usize,
    /// The real folders that are being copied, so that a link to one is not followed for ever.
    open: Vec<PathBuf>,
}

impl FolderCopy {
    /// `folder` is a real path.
    pub fn of(folder: &Path) -> Result<FolderCopy> {
        let Some(name) = folder.file_name() else { return Err(too_large(folder)) };
        let scratch = scratch_folder()?;
        // The parser takes its folder as UTF-8.
        let top = paths::create_scratch(&scratch.path().join("copy").join(&*name.to_string_lossy()))?;
        let copy = FolderCopy { original: folder.into(), top, scratch };
        let (now, open) = (SystemTime::now() - Duration::from_secs(2), vec![folder.into()]);
        Copier { copy: &copy, now, bytes: 0, entries: 0, open }.fill(folder, &copy.top)?;
        Ok(copy)
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// For files that are no part of the copy.
    pub(super) fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// `text` with the copy's path in the place of the user's folder.
    pub fn inward(&self, text: &[u8]) -> Vec<u8> {
        with_folder_replaced(text, &self.original, &self.top)
    }

    pub fn outward(&self, text: &[u8]) -> Vec<u8> {
        with_folder_replaced(text, &self.top, &self.original)
    }

    /// After the build, so that no generated header names a folder that is about to go.
    pub(super) fn restore_paths(&self) -> Result<()> {
        for entry in WalkDir::new(&self.top).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
            let path = entry.path();
            edit_text(path, |text| self.outward(text)).map_err(Error::io("write", path))?;
        }
        Ok(())
    }
}

impl Copier<'_> {
    fn fill(&mut self, from: &Path, to: &Path) -> Result<()> {
        // What the user can't read, their build can't either.
        for entry in fs::read_dir(from).into_iter().flatten().flatten() {
            self.entries += 1;
            if was_interrupted() {
                return Err(Error::Interrupted);
            } else if self.entries > MOST_ENTRIES || self.bytes > MOST_GB << 30 {
                return Err(too_large(&self.copy.original));
            } else if !LEFT_OUT.iter().any(|name| entry.file_name() == *name) {
                self.add(&entry.path(), &to.join(entry.file_name()))?;
            }
        }
        Ok(())
    }

    /// A link that leads out of the folder becomes a copy of its target, so that nothing is written through it.
    fn add(&mut self, from: &Path, to: &Path) -> Result<()> {
        let (Ok(real), Ok(facts)) = (from.canonicalize(), from.metadata()) else {
            // The build may make the target.
            let target = from.read_link().map(|target| paths::resolve(paths::folder_of(from), &target));
            return target.map_or(Ok(()), |target| self.link(&target, to).map(drop));
        };
        if from.is_symlink() && self.link(&real, to)? {
            return Ok(());
        }
        if facts.is_file() && fs::File::open(from).is_ok() {
            self.bytes += facts.len();
            self.add_file(from, to, &facts).map_err(Error::io("copy", from))?;
        } else if facts.is_dir() && !self.is_left_out(&real) {
            paths::create_folder(to)?;
            self.open.push(real);
            self.fill(from, to)?;
            self.open.pop();
        }
        Ok(())
    }

    /// Whether `target` is in the user's folder, and so has been linked to in the copy.
    fn link(&self, target: &Path, at: &Path) -> Result<bool> {
        let Ok(inside) = target.strip_prefix(&self.copy.original) else { return Ok(false) };
        let way = paths::relative(paths::folder_of(at), &self.copy.top.join(inside));
        symlink(way, at).map(|()| true).map_err(Error::io("create", at))
    }

    fn is_left_out(&self, folder: &Path) -> bool {
        let is_made = MARKS.iter().any(|name| folder.join(name).exists()) && !folder.join("CMakeLists.txt").exists();
        is_made || self.open.iter().chain([&self.copy.top]).any(|open| open.starts_with(folder))
    }

    fn add_file(&self, from: &Path, to: &Path, facts: &fs::Metadata) -> io::Result<()> {
        io::copy(&mut fs::File::open(from)?, &mut fs::File::create(to)?)?;
        // A configured Makefile may name the user's folder, and would write there.
        edit_text(to, |text| self.copy.inward(text))?;
        let file = fs::File::open(to)?;
        file.set_modified(if is_source(from) {
            self.now
        } else {
            facts.modified()?.min(self.now - Duration::from_secs(2))
        })?;
        let mode = std::os::unix::fs::MetadataExt::mode(facts);
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode & 0o777 | 0o600))
    }
}

fn too_large(folder: &Path) -> Error {
    Error::Io(format!(
        "{} has over {MOST_GB} GB or {MOST_ENTRIES} files, which is too much to copy for a build\nStart hotloop in the \
         project's own folder, or give -p a folder with compile_commands.json.",
        folder.display()
    ))
}

/// Leaves alone what is large or binary.
fn edit_text(path: &Path, edit: impl Fn(&[u8]) -> Vec<u8>) -> io::Result<()> {
    let facts = path.metadata()?;
    if facts.len() > LARGEST_SCRIPT || facts.permissions().readonly() {
        return Ok(());
    }
    let text = fs::read(path)?;
    match (!text.contains(&0)).then(|| edit(&text)) {
        Some(edited) if edited != text => fs::write(path, edited),
        _ => Ok(()),
    }
}

/// `/a/b` is not replaced in `/a/bc` or in `/x/a/b`, but is in `-I/a/b`.
fn with_folder_replaced(text: &[u8], from: &Path, to: &Path) -> Vec<u8> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"._-+~".contains(byte);
    let (from, mut edited, mut copied) = (from.as_os_str().as_bytes(), Vec::new(), 0);
    for at in text.find_iter(from) {
        let before = text[..at].rsplit(|byte| !is_in_name(byte) && *byte != b'/').next().unwrap_or_default();
        let starts_path = before.is_empty() || (before.starts_with(b"-") && !before.contains(&b'/'));
        if starts_path && !text.get(at + from.len()).is_some_and(is_in_name) {
            edited.extend([&text[copied..at], to.as_os_str().as_bytes()].concat());
            copied = at + from.len();
        }
    }
    edited.extend(&text[copied..]);
    edited
}

#[test]
fn only_the_whole_path_is_replaced() {
    let edited =
        with_folder_replaced(b"/a/b -I/a/b/c T=/a/b /a/bc /x/a/b x/a/b '/a/b'", "/a/b".as_ref(), "/z".as_ref());
    assert_eq!(edited.as_bstr(), "/z -I/z/c T=/z /a/bc /x/a/b x/a/b '/z'");
}
