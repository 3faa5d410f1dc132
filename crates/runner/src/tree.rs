//! A copy of the user's sources and headers that builds by itself, from its own top folder.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};
use hotloop_ir::{Language, Program};
use hotloop_source::lex::included_names;
use hotloop_source::{Edit, File, FileId, Files, Span, apply_edits, is_opencl};
use hotloop_targets::cpu::project::{Build, ProjectFile, Tool};

use crate::paths::{self, folder_of};
use crate::{Compiler, Error, Result};

/// Flags whose value is a folder of the user's headers, or one such header.
const HEADER_FLAGS: [&str; 5] = ["-I", "-iquote", "-idirafter", "-include", "-imacros"];
/// Flags whose value is a folder that is not copied.
const OUTSIDE_FLAGS: [&str; 2] = ["-isystem", "-L"];
/// What every design's folder has beside the tree.
const RESERVED: [&str; 2] = ["program", "changes.patch"];

#[derive(Clone, Debug)]
pub struct Source {
    pub path: PathBuf,
    pub language: Language,
    /// They come before the tree's.
    pub own_flags: Vec<String>,
    /// The other sources that it includes.
    included: Vec<PathBuf>,
}

/// Its paths are relative to its top, where compilers must run.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The user's folder that the top stands for.
    pub origin: PathBuf,
    pub sources: Vec<Source>,
    /// The user's, with folders renamed. See [`Tree::flags_for`].
    pub flags: Vec<String>,
    /// With `-lm`.
    pub link_flags: Vec<String>,
    contents: BTreeMap<PathBuf, BString>,
    folders: BTreeSet<PathBuf>,
    originals: Arc<Files>,
    places: Vec<PathBuf>,
    /// For each file, its place and any others at which links put it too.
    all_places: Vec<Vec<PathBuf>>,
    edits: Vec<Edit>,
}

impl Tree {
    /// The program as the user wrote it. A file that `link_flags` name from `./` is copied too.
    pub fn new(program: &Program, flags: &[String], link_flags: &[String]) -> Result<Tree> {
        let here = program.files.folder();
        let flags = split_flags(flags, here);
        let own_flags = Vec::from_iter(program.units.iter().map(|unit| split_flags(&unit.own_flags, here)));
        // A stored version outlives the folders that it was read from.
        let is_folder = |path: &&Path| {
            here.join(path).is_dir() || program.files.iter().any(|(_, file)| folder_of(&file.path).starts_with(path))
        };
        let mut seen = BTreeSet::new();
        let named = own_flags.iter().flatten().chain(&flags).filter_map(Flag::header_path);
        let searched: Vec<&Path> = named.filter(|folder| seen.insert(*folder)).filter(is_folder).collect();
        let mains = program.units.iter().map(|unit| folder_of(&program.files[unit.main_file].path));
        let locator = Locator { here, bases: mains.chain(searched.iter().copied()).collect() };

        let homes: Vec<PathBuf> = program.files.iter().map(|(_, file)| locator.locate(&file.path)).collect();
        let mut contents: BTreeMap<PathBuf, BString> =
            homes.iter().cloned().zip(program.files.iter().map(|(_, file)| file.bytes().into())).collect();
        let mut folders: Vec<PathBuf> = searched.iter().map(|folder| locator.locate(folder)).collect();
        add_unparsed_headers(&mut contents, &folders);
        let is_linked_file = |flag: &&String| flag.starts_with("./") && here.join(flag).is_file();
        for path in link_flags.iter().filter(is_linked_file).map(|flag| locator.locate(flag.as_ref())) {
            contents.insert(path.clone(), paths::read(&path)?.into());
        }
        folders.retain(|folder| contents.keys().any(|file| file.starts_with(folder)));
        let users = |path: &PathBuf| program.files.users_path(path);
        let origin = top_of(&Vec::from_iter(contents.keys().map(users)), &Vec::from_iter(folders.iter().map(users)));
        let inside = |path: &Path| paths::relative(&origin, &program.files.users_path(path));

        let rename = |flag: &Flag| match flag.path.as_deref().map(|path| locator.locate(path)) {
            None => vec![flag.name.clone()],
            Some(path) => {
                let is_copied =
                    flag.header_path().is_some() && (folders.contains(&path) || contents.contains_key(&path));
                let path = if is_copied { inside(&path) } else { users(&path) };
                match flag.name.len() {
                    2 => vec![format!("{}{}", flag.name, path.display())],
                    _ => vec![flag.name.clone(), path.display().to_string()],
                }
            }
        };
        let places: Vec<PathBuf> = homes.iter().map(|home| inside(home)).collect();
        let mut by_target: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        contents.keys().for_each(|path| by_target.entry(paths::real(path)).or_default().push(inside(path)));
        let all_places =
            homes.iter().map(|home| by_target.remove(&paths::real(home)).unwrap_or(vec![inside(home)])).collect();
        let mut flags: Vec<String> = flags.iter().flat_map(rename).collect();
        for ((_, file), place) in program.files.iter().zip(&places) {
            if file.path != *place && file.bytes().contains_str("__FILE__") {
                flags.push(format!("-fmacro-prefix-map={}={}", place.display(), file.path.display()));
            }
        }
        let mut link_flags: Vec<String> = split_flags(link_flags, here).iter().flat_map(rename).collect();
        for flag in link_flags.iter_mut().filter(|flag| is_linked_file(&&**flag)) {
            *flag = Path::new(".").join(inside(&locator.locate(flag.as_ref()))).display().to_string();
        }
        link_flags.retain(|flag| flag != "-lm");
        link_flags.push("-lm".into());

        let place = |id: &FileId| places[id.0 as usize].clone();
        let compiled = program.units.iter().zip(&own_flags);
        let compiled = compiled.filter(|(unit, _)| !is_opencl(&program.files[unit.main_file].path));
        let sources = compiled.map(|(unit, own_flags)| Source {
            own_flags: own_flags.iter().flat_map(rename).collect(),
            path: place(&unit.main_file),
            language: unit.language,
            included: unit.files.iter().map(place).collect(),
        });
        Ok(Tree {
            sources: sources.collect(),
            flags,
            link_flags,
            contents: contents.iter().map(|(path, text)| (inside(path), text.clone())).collect(),
            folders: folders.iter().map(|folder| inside(folder)).collect(),
            originals: Arc::new(program.files.clone()),
            places,
            all_places,
            edits: Vec::new(),
            origin,
        })
    }

    /// A copy with `edits` made to the user's text, after any that this tree has already.
    pub fn edited(&self, edits: &[Edit]) -> Result<Tree> {
        let mut tree = self.clone();
        tree.edits.extend_from_slice(edits);
        for (id, text) in apply_edits(&self.originals, &tree.edits).map_err(|error| Error::Edit(error.to_string()))? {
            tree.contents.extend(self.places_of(id).iter().map(|path| (path.clone(), text.clone())));
        }
        Ok(tree)
    }

    pub fn add(&mut self, path: impl Into<PathBuf>, text: impl Into<BString>) {
        self.contents.insert(path.into(), text.into());
    }

    /// Adds a file, such as a header, in the folder of one of the user's.
    pub fn add_beside(&mut self, neighbour: FileId, name: &str, text: impl Into<BString>) {
        let (text, places) = (text.into(), self.places_of(neighbour).to_vec());
        places.iter().for_each(|place| self.add(place.with_file_name(name), text.clone()));
    }

    /// With those that lead to it through links.
    pub fn places_of(&self, file: FileId) -> &[PathBuf] {
        &self.all_places[file.0 as usize]
    }

    pub fn path(&self, file: FileId) -> &Path {
        &self.places[file.0 as usize]
    }

    pub fn text(&self, path: &Path) -> Option<&BStr> {
        self.contents.get(path).map(|text| text.as_bstr())
    }

    pub fn files(&self) -> impl Iterator<Item = (&Path, &BStr)> {
        self.contents.iter().map(|(path, text)| (path.as_path(), text.as_bstr()))
    }

    /// The files whose change means that `source` must be compiled again.
    pub(crate) fn inputs_of<'a>(&'a self, source: &'a Source) -> impl Iterator<Item = (&'a Path, &'a BStr)> {
        let is_source = |path: &Path| self.sources.iter().any(|other| other.path == path);
        // The parser may have skipped an `#include` that a compiler does not.
        let named = Vec::from_iter(self.files().flat_map(|(_, text)| quoted_includes(text)));
        let is_named = move |path: &Path| named.iter().any(|name| name.file_name() == path.file_name());
        self.files().filter(move |(path, _)| {
            !is_source(path) || is_named(path) || source.included.iter().any(|own| own == path)
        })
    }

    /// The language whose driver links the program.
    pub fn link_language(&self) -> Language {
        let languages = self.sources.iter().map(|source| source.language);
        languages.max_by_key(|language| matches!(language, Language::Cpp(_))).unwrap_or(Language::C(2017))
    }

    /// The flags, without a `-std=` that is for the other language.
    pub fn flags_for(&self, language: Language) -> Vec<String> {
        let suits = |flag: &str| match flag.strip_prefix("-std=") {
            Some(standard) => standard.contains("++") == matches!(language, Language::Cpp(_)),
            None => !flag.starts_with("-cl-std="),
        };
        self.flags.iter().filter(|flag| suits(flag)).cloned().collect()
    }

    /// Those of any source, and of the link.
    pub fn all_flags(&self) -> impl Iterator<Item = &String> {
        self.sources.iter().flat_map(|source| &source.own_flags).chain(&self.flags).chain(&self.link_flags)
    }

    /// Each list of flags for compiling.
    pub fn flag_lists(&mut self) -> impl Iterator<Item = &mut Vec<String>> {
        self.sources.iter_mut().map(|source| &mut source.own_flags).chain([&mut self.flags])
    }

    /// The lines that `span` of the user's text, with the edits in it and at its ends, has in this tree.
    pub fn lines_of(&self, span: Span) -> RangeInclusive<u32> {
        let (file, span) = (self.file(span.file), self.moved(span, true));
        file.position(span.start).line..=file.position(span.end).line
    }

    /// One of the user's files as it is in this tree.
    pub(crate) fn file(&self, id: FileId) -> File {
        File::new(self.path(id).into(), self.text(self.path(id)).unwrap_or_default().into())
    }

    /// Where `span` of the user's text is in this tree, with or without what was inserted at its ends.
    pub(crate) fn moved(&self, span: Span, with_ends: bool) -> Span {
        let shifted = |offset: u32, past_insertions: bool| {
            let is_before = |edit: Span| edit.end <= offset && (past_insertions || edit.start < offset);
            let edits = self.edits.iter().filter(|edit| edit.span.file == span.file && is_before(edit.span));
            let growth: i64 = edits.map(|edit| edit.text.len() as i64 - edit.span.range().len() as i64).sum();
            (i64::from(offset) + growth) as u32
        };
        Span { start: shifted(span.start, !with_ends), end: shifted(span.end, with_ends), ..span }
    }

    /// Its files for a design's folder, each with what `original` has in its place.
    pub fn project_files<'a>(&'a self, original: &'a Tree) -> Vec<ProjectFile<'a>> {
        let before = |path| original.text(self.origin.join(path).strip_prefix(&original.origin).ok()?);
        self.files().map(|(path, text)| ProjectFile { path, original: before(path), text }).collect()
    }

    /// How a design's Makefile builds it. `flags` follow its own.
    pub fn project_build(&self, compiler: &Compiler, flags: &[String]) -> Result<Build> {
        let tool = |is_cpp: bool| {
            let sources = self.sources.iter().filter(|source| matches!(source.language, Language::Cpp(_)) == is_cpp);
            let language = sources.clone().next()?.language;
            Some(compiler.driver(language).map(|command| Tool {
                command: command.into(),
                flags: [&self.flags_for(language), flags].concat(),
                sources: sources.map(|source| source.path.clone()).collect(),
            }))
        };
        Ok(Build {
            c: tool(false).transpose()?,
            cpp: tool(true).transpose()?,
            own_flags: self.sources.iter().map(|source| (source.path.clone(), source.own_flags.clone())).collect(),
            link_flags: self.link_flags.clone(),
        })
    }

    pub fn write(&self, top: &Path) -> Result<()> {
        self.folders.iter().try_for_each(|folder| paths::create_folder(&paths::resolve(top, folder)))?;
        self.files().try_for_each(|(path, text)| paths::write(&top.join(path), text))
    }
}

struct Flag {
    name: String,
    path: Option<PathBuf>,
}

impl Flag {
    fn header_path(&self) -> Option<&Path> {
        self.path.as_deref().filter(|_| HEADER_FLAGS.contains(&self.name.as_str()))
    }
}

fn split_flags(flags: &[String], here: &Path) -> Vec<Flag> {
    let mut words = flags.iter();
    let mut split = Vec::new();
    while let Some(word) = words.next() {
        split.push(match HEADER_FLAGS.iter().chain(&OUTSIDE_FLAGS).find(|name| word.starts_with(**name)) {
            Some(name) => {
                let value = if word == name { words.next().map_or("", |next| next) } else { &word[name.len()..] };
                match name.starts_with("-include") && !here.join(value).exists() {
                    // A header that is found on the search path.
                    true => Flag { name: format!("{name}{value}"), path: None },
                    false => Flag { name: (*name).into(), path: Some(value.into()) },
                }
            }
            None => Flag { name: word.clone(), path: None },
        });
    }
    split
}

/// Gives each file one absolute path, such that every `#include` still leads to it in a copy without links.
struct Locator<'a> {
    here: &'a Path,
    /// The folders from which includes start.
    bases: Vec<&'a Path>,
}

impl Locator<'_> {
    fn locate(&self, path: &Path) -> PathBuf {
        let path = self.here.join(path);
        let bases = self.bases.iter().map(|base| self.here.join(base));
        let nearest = bases.filter(|base| path.starts_with(base)).max_by_key(|base| base.components().count());
        let real =
            nearest.and_then(|base| Some(paths::resolve(&base.canonicalize().ok()?, path.strip_prefix(base).ok()?)));
        real.unwrap_or_else(|| paths::resolve(self.here, &path))
    }
}

/// Adds headers that the parser skipped under an `#if`, and that another compiler or `-fopenmp` may need, and those
/// that it knows by another path.
fn add_unparsed_headers(contents: &mut BTreeMap<PathBuf, BString>, searched: &[PathBuf]) {
    let mut pending: Vec<PathBuf> = contents.keys().cloned().collect();
    let known = BTreeSet::from_iter(pending.iter().map(|file| paths::real(file)));
    while let Some(file) = pending.pop() {
        for (name, is_quoted) in included_names(&contents[&file].clone()) {
            let folders =
                is_quoted.then(|| folder_of(&file)).into_iter().chain(searched.iter().map(|folder| &**folder));
            let found = folders.map(|folder| paths::resolve(folder, name)).find(|header| header.is_file());
            if let Some(header) = found.filter(|header| name.is_relative() && !contents.contains_key(header))
                && (is_quoted || known.contains(&paths::real(&header)))
                && let Ok(text) = paths::read(&header)
            {
                contents.insert(header.clone(), text.into());
                pending.push(header);
            }
        }
    }
}

fn quoted_includes(text: &[u8]) -> Vec<PathBuf> {
    included_names(text).filter(|(_, is_quoted)| *is_quoted).map(|(name, _)| name.into()).collect()
}

/// The lowest folder around them all, in which none has a name that a design's folder needs.
fn top_of<'a>(files: &'a [PathBuf], folders: &'a [PathBuf]) -> PathBuf {
    let shared = |a: &'a Path, b: &'a Path| a.ancestors().find(|above| b.starts_with(above)).unwrap_or(a);
    let all = files.iter().map(|file| folder_of(file)).chain(folders.iter().map(|folder| &**folder));
    let is_free = |top: &&Path| RESERVED.iter().all(|name| files.iter().all(|file| !file.starts_with(top.join(name))));
    all.reduce(shared).and_then(|lowest| lowest.ancestors().find(is_free)).unwrap_or(Path::new("/")).into()
}
