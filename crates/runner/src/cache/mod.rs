//! Keeps trials by all that they depend on, so that none is done twice.
//!
//! An entry's [`Key`] holds what hotloop knows beforehand: the command, the scratch files, the variables, the machine
//! and its own build. Its [`Footprint`] holds what the process was seen to use: tools, headers, libraries and data, and
//! the places where it looked in vain. An entry is used only if both still hold, and a process that can't be followed
//! is not kept.

mod footprint;
mod key;
mod parcel;
mod store;
mod tool;

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use bstr::ByteSlice;
pub use footprint::{Footprint, Sighting, Stamp, Trace, Use, sight};
pub use key::{Digest, Key, date_in, digest_of};
pub use parcel::Parcel;
use serde::Serialize;
use serde::de::DeserializeOwned;
use store::Store;
use tempfile::TempDir;
pub use tool::Errand;

use crate::campaign::{CacheSettings, private_folder_in};
use crate::launch::{Launch, Streams};
use crate::machine::Node;
use crate::process::run_tool;
use crate::staging::{Stage, is_virtual};
use crate::{Campaign, Compiler, Error, Result, paths, was_interrupted};

/// With less room for scratch files, a trial may have failed for that alone.
const LEAST_FREE_BYTES: u64 = 16 << 20;
/// Clang's OpenMP runtime has a file of its own for each process.
const OPENMP_REGISTRATION: &[u8] = b"/__KMP_REGISTERED_LIB_";

/// Builds, runs and replayed loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub performed: u64,
    pub reused: u64,
}

pub struct Cache {
    store: Store,
    /// Of the machine, of hotloop's build, and of the variables that its jobs were given.
    base: Key,
    /// The campaign's scratch, whose name differs from run to run.
    root: PathBuf,
    own_files: TempDir,
    tracer: OnceLock<Option<PathBuf>>,
    /// How often each run has been asked for.
    repeats: Mutex<HashMap<Digest, u64>>,
    performed: AtomicU64,
    reused: AtomicU64,
    /// The first thing that kept a trial from being stored.
    trouble: Mutex<Option<String>>,
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.store.trim();
    }
}

impl Cache {
    pub fn open(settings: &CacheSettings, root: &Path, node: &Node) -> Result<Cache> {
        let build = key::own_file().map(|file| sight(Use::Contents, &file.canonicalize().unwrap_or(file)).stamp);
        let (tracer, repeats, performed, reused, trouble) = Default::default();
        Ok(Cache {
            store: Store::new(&paths::current_folder()?.join(&settings.folder), settings.most_bytes),
            base: Key::new("trial").with((build, node)).with_environment(&[]),
            root: root.into(),
            own_files: private_folder_in(root)?,
            tracer,
            repeats,
            performed,
            reused,
            trouble,
        })
    }

    pub fn tally(&self) -> Tally {
        Tally { performed: self.performed.load(Ordering::Relaxed), reused: self.reused.load(Ordering::Relaxed) }
    }

    pub fn take_note(&self) -> Option<String> {
        let trouble = self.trouble.lock().unwrap_or_else(PoisonError::into_inner).take()?;
        Some(format!("Some trials are not kept in {}: {trouble}.", self.store.folder().display()))
    }

    fn complain(&self, trouble: impl ToString) {
        self.trouble.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(trouble.to_string());
    }

    /// A word that names a scratch file counts by what that holds, and one of `outputs` only by its place there.
    /// `program` is the executable, if it is the user's.
    pub fn key_of(&self, launch: &Launch, program: &[u8], outputs: &[&Path]) -> Result<Key> {
        let values = launch.environment.iter().map(|(_, value)| value.as_deref().unwrap_or(OsStr::new("\0")));
        let mut key = self.base.clone().with_environment(program).with((launch.args.len(), outputs.len()));
        key = key.with(Vec::from_iter(launch.environment.iter().map(|(name, _)| name)));
        for word in [&launch.program].into_iter().chain(&launch.args).map(OsString::as_os_str).chain(values) {
            let path = Path::new(word);
            key = match outputs.iter().position(|output| *output == path) {
                Some(place) => key.with(("output", place)),
                None if !path.starts_with(&self.root) => key.with(("word", word)),
                None if path.is_file() => key.with(("file", digest_of(path).map_err(Error::io("read", path))?)),
                None => key.with("scratch"),
            };
        }
        Ok(key)
    }

    /// A run is repeated to see how it varies, so each repeat is a trial of its own.
    pub fn next_of(&self, key: Key) -> Digest {
        let mut repeats = self.repeats.lock().unwrap_or_else(PoisonError::into_inner);
        let count = repeats.entry(key.clone().finish()).or_default();
        *count += 1;
        key.with(*count).finish()
    }

    /// An entry whose footprint still holds, with a digest that stands for it.
    pub fn recall<T: DeserializeOwned>(
        &self,
        key: Digest,
        stage: Option<&Stage>,
        is_usable: impl FnOnce(&T) -> bool,
    ) -> Result<Option<(T, Digest)>> {
        Ok(self.recall_with_footprint(key, stage, is_usable)?.map(|(value, _, digest)| (value, digest)))
    }

    pub fn recall_with_footprint<T: DeserializeOwned>(
        &self,
        key: Digest,
        stage: Option<&Stage>,
        is_usable: impl FnOnce(&T) -> bool,
    ) -> Result<Option<(T, Footprint, Digest)>> {
        if was_interrupted() {
            return Err(Error::Interrupted);
        }
        let Some((payload, digest)) = self.store.read(key) else { return Ok(None) };
        let Ok((footprint, value)) = postcard::from_bytes::<(Footprint, T)>(&payload) else { return Ok(None) };
        let is_as_staged = |((usage, path), stamp): (&(Use, OsString), &Stamp)| {
            stage.is_some_and(|stage| stage.stamp(*usage, Path::new(path)) == *stamp)
        };
        if !is_usable(&value) || !footprint.staged.iter().all(is_as_staged) {
            return Ok(None);
        }
        let sightings = sight_all(footprint.outside.keys().cloned().collect())?;
        if !sightings.iter().map(|sighting| &sighting.stamp).eq(footprint.outside.values()) {
            return Ok(None);
        }
        self.reused.fetch_add(1, Ordering::Relaxed);
        Ok(Some((value, footprint, digest)))
    }

    /// Gives a digest that stands for the entry, if it could be stored.
    pub fn keep(&self, key: Digest, footprint: &Footprint, value: &impl Serialize) -> Option<Digest> {
        let room = nix::sys::statvfs::statvfs(&self.root).ok().filter(|disk| disk.blocks() > 0);
        if room.is_some_and(|disk| disk.blocks_available().saturating_mul(disk.fragment_size()) < LEAST_FREE_BYTES) {
            self.complain("the disk of the scratch folder is nearly full");
            return None;
        }
        let payload = postcard::to_stdvec(&(footprint, value)).ok()?;
        self.store.write(key, &payload).map_err(|cause| self.complain(cause)).ok()
    }

    /// For figures that depend on nothing but `key` and a tool's executable.
    pub fn key_of_figures(&self, tool: &Path, key: impl std::hash::Hash) -> Result<Digest> {
        let stamps = Vec::from_iter(sight_all(vec![(Use::Contents, tool.into())])?.into_iter().map(|it| it.stamp));
        Ok(self.base.clone().with(("figures", stamps, key)).finish())
    }

    /// Counts a trial that was not found.
    pub fn count(&self) {
        self.performed.fetch_add(1, Ordering::Relaxed);
    }

    /// Whether text has the name of this run's scratch, and so would mislead another.
    pub fn is_named_in(&self, text: &[u8]) -> bool {
        self.root.file_name().is_some_and(|name| text.contains_str(name.as_encoded_bytes()))
    }

    /// The same process under the tracer, if that works here.
    pub fn traced(&self, launch: &Launch) -> Result<(Launch, Option<Trace>)> {
        if self.tracer.get().is_none() {
            static BUILDING: Mutex<()> = Mutex::new(());
            let _turn = BUILDING.lock().unwrap_or_else(PoisonError::into_inner);
            if self.tracer.get().is_none() {
                _ = self.tracer.set(self.build_tracer()?);
            }
        }
        match self.tracer.get() {
            Some(Some(tracer)) => self.under(tracer, launch).map(|(launch, trace)| (launch, Some(trace))),
            _ => Ok((launch.clone(), None)),
        }
    }

    fn under(&self, tracer: &Path, launch: &Launch) -> Result<(Launch, Trace)> {
        let folder = self.own_files.path();
        let log = tempfile::NamedTempFile::new_in(folder).map_err(Error::io("write to", folder))?.into_temp_path();
        let words = [log.as_os_str().into(), launch.name.clone(), launch.program.clone()];
        let args = [&words[..], &launch.args].concat();
        let trace = Trace::new(log, matches!(launch.streams, Streams::Log));
        // ccache, where it stands in for the compilers, would hide what they read and change its own files.
        let environment = [&launch.environment[..], &[("CCACHE_DISABLE".into(), Some("1".into()))]].concat();
        Ok((Launch { program: tracer.into(), name: tracer.into(), args, environment, ..launch.clone() }, trace))
    }

    fn build_tracer(&self) -> Result<Option<PathBuf>> {
        let folder = self.own_files.path();
        paths::write(&folder.join("tracer.c"), include_bytes!("tracer.c"))?;
        let Ok(compiler) = crate::Family::Gcc.find().or_else(|_| Compiler::choose("clang")) else {
            self.complain("neither gcc nor clang is on the PATH");
            return if was_interrupted() { Err(Error::Interrupted) } else { Ok(None) };
        };
        let mut command = Command::new(compiler.name);
        let is_built = run_tool(command.args(["-w", "tracer.c", "-o", "tracer"]).current_dir(folder))?.succeeded;
        if is_built {
            let probe = Launch::of_tool(Command::new("true").current_dir(folder), crate::process::TOOL_TIME_LIMIT);
            let (launch, mut trace) = self.under(&folder.join("tracer"), &probe)?;
            launch.perform(&mut || Ok(()))?;
            if trace.news().is_some() {
                return Ok(Some(folder.join("tracer")));
            }
        }
        self.complain(
            "this system does not let hotloop see which files a process reads, which needs ptrace and seccomp",
        );
        Ok(None)
    }

    /// Counts a trial, and gives what it has newly used. `None` if that is not known, or has changed meanwhile.
    pub fn footprint(&self, trace: Option<&mut Trace>, stage: Option<&Stage>) -> Result<Option<Footprint>> {
        self.count();
        let Some((news, trace)) = trace.and_then(|trace| Some((trace.news()?, trace))) else { return Ok(None) };
        let (mut footprint, mut outside, mut existed) = (Footprint::default(), Vec::new(), Vec::new());
        for (usage, path, did_exist) in news {
            let plain = paths::resolve(Path::new("/"), Path::new(&path));
            if let Some((stage, original)) = stage.and_then(|stage| Some((stage, stage.original_of(&plain)?))) {
                footprint.staged.insert((usage, original.clone().into()), stage.stamp(usage, &original));
            } else if !plain.starts_with(&self.root)
                && !is_virtual(&plain)
                && !path.as_encoded_bytes().contains_str(OPENMP_REGISTRATION)
            {
                outside.push((usage, if Path::new(&path).starts_with(&self.root) { plain.into() } else { path }));
                existed.push(did_exist);
            }
        }
        let sightings = sight_all(outside.clone())?;
        if let Some(index) = sightings.iter().zip(existed).position(|(sighting, existed)| !trace.saw(sighting, existed))
        {
            self.complain(format!("{} changed while one used it", outside[index].1.display()));
            return Ok(None);
        }
        footprint.outside = outside.into_iter().zip(sightings.into_iter().map(|sighting| sighting.stamp)).collect();
        Ok(Some(footprint))
    }
}

/// On the machine that runs the trials.
fn sight_all(paths: Vec<(Use, OsString)>) -> Result<Vec<Sighting>> {
    match Campaign::current().as_ref().and_then(|campaign| campaign.cluster.as_ref()) {
        Some(cluster) if !paths.is_empty() => cluster.sight(paths),
        _ => Ok(paths.iter().map(|(usage, path)| sight(*usage, Path::new(path))).collect()),
    }
}
