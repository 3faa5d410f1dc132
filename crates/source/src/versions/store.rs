//! A history on disk.
//!
//! ```text
//! store.json                 the format's number and the settings
//! head                       the number of the version to open
//! versions/N/version.json    its parent, message, sources, edits, and the paths of the files that differ from the parent's
//! versions/N/0, 1, ...       the contents of those files
//! ```
//!
//! A version appears whole, by a rename that fails if another process has taken its number.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::{History, Settings, State, Version, VersionError};

const FORMAT: u32 = 1;
const HEADER: &str = "store.json";

#[derive(Serialize, Deserialize)]
struct Header<S> {
    format: u32,
    #[serde(flatten)]
    settings: S,
}

#[derive(Serialize, Deserialize)]
struct Record {
    parent: Option<u32>,
    message: String,
    sources: Vec<PathBuf>,
    changed: Vec<PathBuf>,
    edits: BTreeMap<PathBuf, Vec<[u32; 3]>>,
}

fn failure<'f>(action: &'f str, folder: &'f Path) -> impl FnOnce(io::Error) -> VersionError + 'f {
    move |cause| VersionError::Store(format!("cannot {action} the version store {}: {cause}", folder.display()))
}

impl History {
    /// Writes every version to `folder`, which must be new or empty, and each later one as it is committed.
    pub fn save(&self, folder: &Path) -> Result<(), VersionError> {
        let mut state = self.state();
        let mut write = || {
            let folder = std::path::absolute(folder)?;
            if state.store.as_ref() == Some(&folder) {
                return Ok(());
            }
            fs::create_dir_all(&folder)?;
            if fs::read_dir(&folder)?.next().is_some() {
                return Err(io::Error::other("the folder is not empty; load it to go on with it, or name another"));
            }
            state.versions.iter().try_for_each(|version| state.write(&folder, version))?;
            fs::write(
                folder.join(HEADER),
                serde_json::to_vec_pretty(&Header { format: FORMAT, settings: &self.settings })?,
            )?;
            state.store = Some(folder);
            Ok(())
        };
        write().map_err(failure("write", folder))
    }

    /// The history in `folder`, and the number of its head.
    pub fn open(folder: &Path) -> Result<(History, u32), VersionError> {
        let read = || {
            let header =
                fs::read(folder.join(HEADER)).map_err(|cause| io::Error::other(format!("{HEADER}: {cause}")))?;
            let format = serde_json::from_slice::<Header<()>>(&header)?.format;
            if format > FORMAT {
                return Err(io::Error::other(format!("it has format {format}, which needs a later hotloop")));
            }
            let Header { settings, .. } = serde_json::from_slice::<Header<Settings>>(&header)?;
            let mut state = State { store: Some(std::path::absolute(folder)?), ..State::default() };
            state.read_new(folder)?;
            let head = serde_json::from_slice(&fs::read(folder.join("head"))?)?;
            Ok((History { settings, state: Mutex::new(state) }, head))
        };
        read().map_err(failure("read", folder))
    }

    /// Notes which version to open, if there is a store.
    pub fn set_head(&self, number: u32) -> Result<(), VersionError> {
        let Some(folder) = self.store() else { return Ok(()) };
        let write = || {
            let file = tempfile::Builder::new().make_in(&folder, |path| fs::write(path, format!("{number}\n")))?;
            Ok(file.persist(folder.join("head"))?)
        };
        write().map_err(failure("write", &folder))
    }
}

impl State {
    /// Gives `version` the next free number.
    pub(super) fn append(&mut self, mut version: Version) -> Result<Arc<Version>, VersionError> {
        version.number = self.versions.len() as u32;
        while let Some(folder) = self.store.clone() {
            match self.write(&folder, &version) {
                Err(taken) if matches!(taken.kind(), ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists) => {
                    self.read_new(&folder).map_err(failure("read", &folder))?;
                    version.number = self.versions.len() as u32;
                }
                Err(cause) => return Err(failure("write", &folder)(cause)),
                Ok(()) => break,
            }
        }
        let version = Arc::new(version);
        self.versions.push(version.clone());
        Ok(version)
    }

    fn write(&self, folder: &Path, version: &Version) -> io::Result<()> {
        let versions = folder.join("versions");
        fs::create_dir_all(&versions)?;
        let staging = tempfile::Builder::new().prefix(".staging-").tempdir_in(&versions)?;
        let draft = staging.path().join("version");
        fs::create_dir(&draft)?;
        let inherited = version.parent.map(|parent| &self.versions[parent as usize].files);
        let mut changed = Vec::new();
        for (path, text) in
            version.files.iter().filter(|(path, text)| inherited.and_then(|it| it.get(*path)) != Some(text))
        {
            fs::write(draft.join(changed.len().to_string()), &**text)?;
            changed.push(path.clone());
        }
        let Version { parent, message, sources, edits, .. } = version;
        let record = Record {
            parent: *parent,
            message: message.clone(),
            sources: sources.clone(),
            changed,
            edits: edits.clone(),
        };
        fs::write(draft.join("version.json"), serde_json::to_vec(&record)?)?;
        fs::rename(draft, versions.join(version.number.to_string()))
    }

    /// Reads the versions that this process does not have yet.
    fn read_new(&mut self, folder: &Path) -> io::Result<()> {
        loop {
            let number = self.versions.len() as u32;
            let place = folder.join("versions").join(number.to_string());
            if number > 0 && !place.exists() {
                return Ok(());
            }
            let Record { parent, message, sources, changed, edits } =
                serde_json::from_slice(&fs::read(place.join("version.json"))?)?;
            let is_ordered = |[start, end, _]: &[u32; 3]| start <= end;
            if parent.is_some_and(|parent| parent >= number) || !edits.values().flatten().all(is_ordered) {
                return Err(io::Error::other(format!("version {number} is damaged")));
            }
            let mut files = parent.map(|parent| self.versions[parent as usize].files.clone()).unwrap_or_default();
            for (index, path) in changed.into_iter().enumerate() {
                files.insert(path, Arc::new(fs::read(place.join(index.to_string()))?.into()));
            }
            self.versions.push(Arc::new(Version { number, parent, message, sources, files, edits }));
        }
    }
}
