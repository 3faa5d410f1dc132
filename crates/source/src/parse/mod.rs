//! Runs Clang on each source and gathers the results into one model.

// The patterns are libclang's own names.
#![allow(non_upper_case_globals)]

mod clang;
mod copy;
mod declarations;
mod editable;
mod expressions;
mod flags;
mod limits;
mod preprocessor;
mod reuse;
mod statements;
#[cfg(test)]
mod tests;
mod types;

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

pub use self::clang::load_parser;
pub use self::limits::MOST_BYTES;
use crate::model::{finish, spawn_deep};
use crate::{
    File, FileId, Files, Language, Model, Node, NodeId, NodeKind, OwnFlags, ParseError, Position, Span, TypeKind, ffi,
};

/// Where libraries are installed, whose headers are not the user's even when `-I` names them.
const LIBRARY_FOLDERS: [&str; 3] = ["/usr/include", "/usr/local/include", "/usr/lib"];

#[derive(Clone, Copy)]
pub struct Request<'r> {
    pub folder: &'r Path,
    pub sources: &'r [PathBuf],
    pub flags: &'r [String],
    pub own_flags: &'r OwnFlags,
    /// Files to read from memory.
    pub overlay: &'r [(PathBuf, Vec<u8>)],
    /// Made with the same folder and flags. Its units are reused where `overlay` has all their files unchanged.
    pub earlier: Option<&'r Model>,
    /// Errors are kept in the model, and do not end the parse.
    pub is_lenient: bool,
}

impl<'r> Request<'r> {
    pub fn new(folder: &'r Path, sources: &'r [PathBuf], flags: &'r [String]) -> Request<'r> {
        static NONE: OwnFlags = OwnFlags::new();
        Request { folder, sources, flags, own_flags: &NONE, overlay: &[], earlier: None, is_lenient: false }
    }
}

pub fn parse(request: &Request) -> Result<Model, ParseError> {
    ffi::load().map_err(ParseError::MissingLibclang)?;
    let (flags, own_flags) = (request.flags.to_vec(), request.own_flags.clone());
    let model = Model { files: Files::new(request.folder.into()), flags, own_flags, ..Model::default() };
    let mut parser = Parser { model, known: HashMap::new(), request: *request };
    parser.add_units(request.overlay)?;
    let model = &parser.model;
    let subjects = model.nodes.iter().filter(|node| node.kind == NodeKind::Function || node.kind.is_loop());
    let starts =
        subjects.filter_map(|node| node.span.map(|span| (span.file, span.start, node.kind.is_loop()))).collect();
    for pragma in &model.pragmas {
        if let Some(mistake) = pragma.mistake(model, &starts) {
            return Err(error_at(model, pragma.span, &mistake));
        }
    }
    if let Some(overlay) = with_extents_as_code(model, request.overlay) {
        parser.model = Model { units: Vec::new(), nodes: Vec::new(), types: Vec::new(), ..parser.model };
        parser.add_units(&overlay)?;
    }
    let model = parser.model;
    match model.nodes.iter().filter(|node| node.kind == NodeKind::Extent).find(|node| !has_extent_types(&model, node)) {
        Some(&Node { span: Some(span), .. }) => {
            Err(error_at(&model, span, "`extent(pointer[start:count])` needs a pointer and two integers"))
        }
        _ => Ok(model),
    }
}

fn error_at(model: &Model, span: Span, message: &str) -> ParseError {
    error_in(&model.files[span.file], span.start, message)
}

fn error_in(file: &File, offset: u32, message: &str) -> ParseError {
    let (path, Position { line, column }) = (file.path.display(), file.position(offset));
    ParseError::DoesNotCompile(format!("{path}:{line}:{column}: error: {message}{}", excerpt(file, offset)))
}

fn has_extent_types(model: &Model, extent: &Node) -> bool {
    let kind = |node: NodeId| model[node].ty.map_or(&TypeKind::Other, |ty| &model[ty].kind);
    let is_integer = |node| matches!(kind(node), TypeKind::Int { .. } | TypeKind::Other);
    extent.children.as_chunks().0.iter().all(|&[pointer, start, count]| {
        matches!(kind(pointer), TypeKind::Pointer(_) | TypeKind::Array(..) | TypeKind::Other)
            && is_integer(start)
            && is_integer(count)
    })
}

/// `None` if the sources assert no extent.
fn with_extents_as_code(model: &Model, overlay: &[(PathBuf, Vec<u8>)]) -> Option<Vec<(PathBuf, Vec<u8>)>> {
    let mut changed: HashMap<PathBuf, Vec<u8>> = HashMap::new();
    for pragma in model.pragmas.iter().filter(|pragma| pragma.assertion() == Some("extent")) {
        let file = &model.files[pragma.span.file];
        let bytes = changed.entry(file.path.clone()).or_insert_with(|| file.bytes().to_vec());
        bytes[pragma.span.range()].copy_from_slice(&pragma.extent_as_code(model)?);
    }
    (!changed.is_empty()).then(|| overlay.iter().cloned().chain(changed).collect())
}

struct Parser<'r> {
    request: Request<'r>,
    model: Model,
    /// By canonical path.
    known: HashMap<PathBuf, FileId>,
}

impl Parser<'_> {
    fn add_units(&mut self, overlay: &[(PathBuf, Vec<u8>)]) -> Result<(), ParseError> {
        let overlay = &self.with_other_spellings(overlay);
        let (request, mut seen) = (self.request, HashSet::new());
        let sources = Vec::from_iter(request.sources.iter().filter(|source| seen.insert(self.canonical(source))));
        let sources = Vec::from_iter(sources.into_iter().map(|source| (source, request.reusable(source))));
        std::thread::scope(|scope| {
            let mut waiting = sources.iter().filter(|(_, reusable)| reusable.is_none());
            let (threads, mut running) = (clang::threads(), VecDeque::new());
            for &(source, reusable) in &sources {
                if let Some((earlier, unit)) = reusable {
                    self.copy_from(earlier, unit);
                    continue;
                }
                for (next, _) in waiting.by_ref().take(threads - running.len()) {
                    running.push_back(spawn_deep(scope, move || request.run_clang(next, overlay)));
                }
                let (language, unit) = finish(running.pop_front().expect("it was started"))?;
                self.add_unit(source, language, unit)?;
            }
            Ok(())
        })?;
        self.model.pragmas.sort_by_key(|pragma| pragma.span);
        self.model.pragmas.dedup_by_key(|pragma| pragma.span);
        Ok(())
    }

    fn add_unit(&mut self, source: &Path, language: Language, unit: ffi::Unit) -> Result<(), ParseError> {
        let errors = unit.errors();
        if self.request.is_lenient {
            let is_main = |file: ffi::SourceFile| file.path() == source;
            let placed = errors
                .iter()
                .filter_map(|all| Some((all.iter().find_map(|it| it.at.filter(|at| is_main(at.0)))?.1, &all[0])));
            let bare = |message: &str| message.split_once("error: ").map_or(message, |it| it.1).into();
            self.model.errors = placed.map(|(offset, error)| (offset, bare(&error.message))).collect();
        } else if !errors.is_empty() {
            let lines: Vec<String> = errors.iter().flatten().map(|error| self.describe(&unit, error)).collect();
            return Err(ParseError::DoesNotCompile(lines.join("\n")));
        }
        let mut files = unit.files();
        files.sort_by_key(|&(_, is_main)| !is_main);
        let is_library = |file: ffi::SourceFile| {
            unit.is_system(file) || LIBRARY_FOLDERS.iter().any(|folder| file.path().starts_with(folder))
        };
        files.retain(|&(file, is_main)| is_main || !is_library(file));
        if let Some((file, _)) = files.iter().find(|(file, _)| unit.contents(*file).len() > limits::MOST_BYTES) {
            return Err(ParseError::TooLarge(file.path()));
        }
        let files: Vec<_> =
            files.into_iter().map(|(file, _)| (file, self.file_id(&file.path(), unit.contents(file)))).collect();
        if let Some((own, &(_, main))) = self.request.own_flags.get(source).zip(files.first()) {
            // An earlier unit may have included it by another name.
            self.model.own_flags.insert(self.model.files[main].path.clone(), own.clone());
        }
        let first_node = self.model.nodes.len();
        let too_deep = copy::copy_unit(&mut self.model, &unit, language, &files).err();
        let nodes = self.model.node_ids().skip(first_node);
        match too_deep.map(|span| (span, limits::too_deep())).or_else(|| limits::overnested_loop(&self.model, nodes)) {
            Some((span, message)) => Err(error_at(&self.model, span, &message)),
            None => Ok(()),
        }
    }

    fn file_id(&mut self, path: &Path, contents: &[u8]) -> FileId {
        *self.known.entry(self.canonical(path)).or_insert_with(|| {
            self.model.files.add(File::new(path.strip_prefix(".").unwrap_or(path).into(), contents.into()))
        })
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        let path = self.request.folder.join(path);
        path.canonicalize().unwrap_or(path)
    }

    /// Clang knows a file that is not on disk only by its exact name, and looks for a neighbour's header in `./`.
    fn with_other_spellings(&self, overlay: &[(PathBuf, Vec<u8>)]) -> Vec<(PathBuf, Vec<u8>)> {
        let unsaved = overlay.iter().filter(|(path, _)| path.is_relative() && !self.request.folder.join(path).exists());
        unsaved.map(|(path, text)| (Path::new(".").join(path), text.clone())).chain(overlay.iter().cloned()).collect()
    }

    fn describe(&self, unit: &ffi::Unit, diagnostic: &ffi::Diagnostic) -> String {
        let excerpt = diagnostic.at.map(|(file, offset)| match self.known.get(&self.canonical(&file.path())) {
            Some(&id) => excerpt(&self.model.files[id], offset),
            None => excerpt(&File::new(file.path(), unit.contents(file).into()), offset),
        });
        format!("{}{}", diagnostic.message, excerpt.unwrap_or_default())
    }
}

/// The line that holds `offset` with a caret below, as Clang shows it. Of a very long line, only what is near.
fn excerpt(file: &File, offset: u32) -> String {
    const NEAR: usize = 160;
    let (before, after) = file.bytes().split_at((offset as usize).min(file.bytes().len()));
    let before = before
        .get(before.len().saturating_sub(NEAR).max(file.line_start(offset) as usize)..)
        .unwrap_or_default()
        .to_str_lossy();
    let before = before.trim_start_matches('\u{feff}');
    let after = after[..after.len().min(NEAR)]
        .split(|byte| matches!(byte, b'\n' | b'\r'))
        .next()
        .unwrap_or_default()
        .to_str_lossy();
    let padding: String = before.chars().map(|letter| if letter == '\t' { letter } else { ' ' }).collect();
    format!("\n{:5} | {before}{after}\n      | {padding}^", file.position(offset).line)
}
