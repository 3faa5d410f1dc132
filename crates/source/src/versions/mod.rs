//! The versions of a program: each commit's files, which can be parsed again, compared and stored.

mod store;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::parse::{Request, parse};
use crate::query::{Entity, ItemId, Outline};
use crate::{Edit, EditError, Model, OwnFlags, ParseError, apply_edits, unified_diff, with_deep_stack};

/// How many parsed versions are kept, so that going back costs nothing.
const RECENT: usize = 6;
const SOURCE_ENDINGS: [&str; 7] = ["c", "cc", "cpp", "cxx", "c++", "C", "cl"];

#[derive(Debug, thiserror::Error)]
pub enum VersionError {
    #[error(transparent)]
    Parse(#[from] ParseError),
    #[error(transparent)]
    Edit(#[from] EditError),
    #[error("there is no version {0}; the history lists them")]
    Unknown(u32),
    #[error("{0}")]
    Store(String),
}

/// What every version is read and built with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Where relative paths start.
    pub folder: PathBuf,
    pub flags: Vec<String>,
    /// The name of the floating-point mode.
    pub fp: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub own_flags: OwnFlags,
    /// Those that are for linking, whatever they look like.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub link_flags: Vec<String>,
    /// The real paths of the sources and headers that other programs use too.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub shared: BTreeSet<PathBuf>,
    /// The user's folder, if `folder` is a copy of it.
    #[serde(skip)]
    pub stands_for: Option<PathBuf>,
}

impl Settings {
    pub(crate) fn request<'r>(&'r self, sources: &'r [PathBuf]) -> Request<'r> {
        Request { own_flags: &self.own_flags, ..Request::new(&self.folder, sources, &self.flags) }
    }
}

#[derive(Debug)]
pub struct Version {
    /// 0 is the original.
    pub number: u32,
    pub parent: Option<u32>,
    pub message: String,
    pub sources: Vec<PathBuf>,
    pub files: BTreeMap<PathBuf, Arc<BString>>,
    /// For each file, the edits that made it from the parent's, in order: their start, end and new length.
    edits: BTreeMap<PathBuf, Vec<[u32; 3]>>,
}

/// A version, parsed.
#[derive(Debug)]
pub struct Snapshot {
    pub version: Arc<Version>,
    pub model: Model,
    pub outline: Outline,
}

/// Versions form a tree, and any number of threads may add to it.
pub struct History {
    pub settings: Settings,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    versions: Vec<Arc<Version>>,
    recent: VecDeque<Arc<Snapshot>>,
    store: Option<PathBuf>,
}

/// What a commit changes.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub edits: Vec<Edit>,
    /// Those with a source's ending become units.
    pub new_files: Vec<(PathBuf, BString)>,
}

impl Changes {
    pub fn files_after(&self, base: &Snapshot) -> Result<BTreeMap<PathBuf, Arc<BString>>, VersionError> {
        let files = base.model.files();
        let edited = apply_edits(files, &self.edits)?.into_iter().map(|(id, text)| (files[id].path.clone(), text));
        let changed = edited.chain(self.new_files.iter().cloned()).map(|(path, text)| (path, Arc::new(text)));
        Ok(base.version.files.clone().into_iter().chain(changed).collect())
    }
}

/// By its ending.
pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|ending| SOURCE_ENDINGS.iter().any(|it| ending == *it))
}

pub fn diff(old: &BTreeMap<PathBuf, Arc<BString>>, new: &BTreeMap<PathBuf, Arc<BString>>) -> BString {
    let paths: BTreeSet<&PathBuf> = old.keys().chain(new.keys()).collect();
    let of_file = |path: &PathBuf| {
        let [old, new] = [old, new].map(|files| files.get(path).map(|text| text.as_slice()));
        unified_diff(path.strip_prefix("/").unwrap_or(path), old, new.unwrap_or_default())
    };
    bstr::concat(paths.into_iter().map(of_file)).into()
}

impl History {
    /// Reads version 0 from the user's files.
    pub fn new(sources: &[PathBuf], settings: Settings) -> Result<(History, Arc<Snapshot>), VersionError> {
        let history = History { settings, state: Mutex::default() };
        let (files, edits) = Default::default();
        let sources = sources.iter().map(|path| path.strip_prefix(".").unwrap_or(path).into()).collect();
        let first = history
            .add(Version { number: 0, parent: None, message: "original".into(), sources, files, edits }, None)?;
        Ok((history, first))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn versions(&self) -> Vec<Arc<Version>> {
        self.state().versions.clone()
    }

    pub fn version(&self, number: u32) -> Result<Arc<Version>, VersionError> {
        self.state().versions.get(number as usize).cloned().ok_or(VersionError::Unknown(number))
    }

    /// Version `number` and those that it comes from, the original first.
    pub fn lineage(&self, number: u32) -> Vec<Arc<Version>> {
        let mut line: Vec<_> =
            std::iter::successors(self.version(number).ok(), |it| self.version(it.parent?).ok()).collect();
        line.reverse();
        line
    }

    /// Adds a version, if it parses. Only the units that hold a changed file are parsed again.
    pub fn commit(&self, base: &Snapshot, changes: &Changes, message: &str) -> Result<Arc<Snapshot>, VersionError> {
        let added = changes.new_files.iter().map(|(path, _)| path).filter(|path| is_source(path));
        let mut edits: BTreeMap<PathBuf, Vec<[u32; 3]>> = BTreeMap::new();
        for Edit { span, text } in &changes.edits {
            edits.entry(base.model.files().path(*span).into()).or_default().push([
                span.start,
                span.end,
                text.len() as u32,
            ]);
        }
        let sources = base.version.sources.iter().chain(added).cloned().collect();
        let (parent, files) = (Some(base.version.number), changes.files_after(base)?);
        self.add(Version { number: 0, parent, message: message.into(), sources, files, edits }, Some(&base.model))
    }

    fn add(&self, mut version: Version, earlier: Option<&Model>) -> Result<Arc<Snapshot>, VersionError> {
        let (model, outline) = self.parse(&version, earlier)?;
        for (_, file) in model.files().iter() {
            version.files.entry(file.path.clone()).or_insert_with(|| Arc::new(file.bytes().into()));
        }
        let version = self.state().append(version)?;
        Ok(self.remember(Snapshot { version, model, outline }))
    }

    pub fn checkout(&self, number: u32) -> Result<Arc<Snapshot>, VersionError> {
        let (version, recent) = (self.version(number)?, self.state().recent.clone());
        if let Some(known) = recent.iter().find(|snapshot| snapshot.version.number == number) {
            return Ok(known.clone());
        }
        let (model, outline) = self.parse(&version, recent.front().map(|snapshot| &snapshot.model))?;
        Ok(self.remember(Snapshot { version, model, outline }))
    }

    fn remember(&self, snapshot: Snapshot) -> Arc<Snapshot> {
        let (snapshot, mut state) = (Arc::new(snapshot), self.state());
        state.recent.push_front(snapshot.clone());
        state.recent.truncate(RECENT);
        snapshot
    }

    fn parse(&self, version: &Version, earlier: Option<&Model>) -> Result<(Model, Outline), ParseError> {
        let overlay: Vec<_> = version.files.iter().map(|(path, text)| (path.clone(), text.to_vec())).collect();
        let request = Request { overlay: &overlay, earlier, ..self.settings.request(&version.sources) };
        with_deep_stack(|| {
            parse(&request).map(|model| (Outline::new(&model), model)).map(|(outline, model)| (model, outline))
        })
    }

    /// What `mark` has become in `now`, which is its version or comes from it. Of one that was itself replaced, the
    /// first of its kind in the new text.
    pub fn follow(&self, mark: &Mark, now: &Snapshot) -> Option<ItemId> {
        let line = self.lineage(now.version.number);
        let first = line.iter().position(|version| version.number == mark.version)?;
        let (mut start, mut end, mut is_replaced) = (mark.start, mark.end, false);
        for edits in line[first + 1..].iter().filter_map(|version| version.edits.get(&mark.path)) {
            let growth = |is_earlier: &dyn Fn(u32, u32) -> bool| -> i64 {
                let earlier = edits.iter().filter(|[from, to, _]| is_earlier(*from, *to));
                earlier.map(|&[from, to, length]| i64::from(length) - i64::from(to - from)).sum()
            };
            let is_whole_file = mark.entity == Entity::File;
            if !is_whole_file
                && edits.iter().any(|&[from, to, _]| (from < start && start < to) || (from < end && end < to))
            {
                return None;
            }
            is_replaced |= edits.iter().any(|&[from, to, _]| from == start && to > start);
            let moved = [growth(&|_, to| to <= start), growth(&|from, to| to <= end && from < end)];
            (start, end) = ((i64::from(start) + moved[0]) as u32, (i64::from(end) + moved[1]) as u32);
        }
        let alike = now.outline.ids().filter(|&id| {
            let item = &now.outline[id];
            let is_placed = item.span.start == start || (is_replaced && (start..end).contains(&item.span.start));
            item.entity == mark.entity
                && (is_placed || item.entity == Entity::File)
                && now.model.files().path(item.span) == mark.path
        });
        let exact = |id: &ItemId| (now.outline[*id].span.start, now.outline[*id].span.end) == (start, end);
        let alike: Vec<ItemId> = alike.collect();
        alike.iter().copied().find(exact).or(alike.first().copied())
    }

    pub fn store(&self) -> Option<PathBuf> {
        self.state().store.clone()
    }
}

/// Where an item was in a version, without the version's tree.
#[derive(Clone, Debug)]
pub struct Mark {
    version: u32,
    entity: Entity,
    path: PathBuf,
    start: u32,
    end: u32,
}

impl Snapshot {
    pub fn mark(&self, id: ItemId) -> Mark {
        let (entity, span) = (self.outline[id].entity, self.outline[id].span);
        let path = self.model.files().path(span).into();
        Mark { version: self.version.number, entity, path, start: span.start, end: span.end }
    }

    /// The main files of the units that Clang had to read for it.
    pub fn parsed_sources(&self) -> impl Iterator<Item = &Path> {
        self.model.units().iter().filter(|unit| !unit.is_reused).map(|unit| &*self.model.files()[unit.main_file].path)
    }
}
