//! The user's files as bytes, and places in them.

use std::path::{Path, PathBuf};

use bstr::{BStr, BString, ByteSlice};

const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// The bytes `start..end` of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    /// The empty span just before this one.
    pub fn before(self) -> Span {
        Span { end: self.start, ..self }
    }

    /// The empty span just after this one.
    pub fn after(self) -> Span {
        Span { start: self.end, ..self }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A line and a byte column, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A source file or a header that is not the system's, exactly as saved.
#[derive(Clone, Debug)]
pub struct File {
    /// As the user, or their `#include`, named it.
    pub path: PathBuf,
    bytes: BString,
    line_starts: Vec<u32>,
}

impl File {
    pub fn new(path: PathBuf, bytes: BString) -> File {
        let mut line_starts = vec![0];
        let ends_line = |at: usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
        line_starts.extend((0..bytes.len()).filter(|&at| ends_line(at)).map(|at| at as u32 + 1));
        File { path, bytes, line_starts }
    }

    pub fn bytes(&self) -> &BStr {
        self.bytes.as_bstr()
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Position { line: line as u32, column: offset - self.line_starts[line - 1] + 1 }
    }

    /// The offset at which the line that holds `offset` starts.
    pub fn line_start(&self, offset: u32) -> u32 {
        offset + 1 - self.position(offset).column
    }

    /// The blanks that start the line that holds `offset`.
    pub fn indentation(&self, offset: u32) -> &BStr {
        let line = &self.bytes[self.line_start(offset) as usize..];
        line[..line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()].as_bstr()
    }

    /// Whether only blanks stand before `offset` on its line.
    pub fn starts_line(&self, offset: u32) -> bool {
        let before = &self.bytes[self.line_start(offset) as usize..offset as usize];
        before.strip_prefix(BOM).unwrap_or(before).trim_ascii().is_empty()
    }

    /// The offset after any byte-order mark.
    pub fn text_start(&self) -> u32 {
        if self.bytes.starts_with(BOM) { BOM.len() as u32 } else { 0 }
    }

    /// How the file's first line ends, so that inserted lines end alike.
    pub fn newline(&self) -> &'static str {
        match self.line_starts.get(1).map(|&end| &self.bytes[..end as usize]) {
            Some([.., b'\r', b'\n']) => "\r\n",
            Some([.., b'\r']) => "\r",
            _ => "\n",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Files {
    files: Vec<File>,
    folder: PathBuf,
    /// The user's folder, if `folder` is a copy of it.
    pub stands_for: Option<PathBuf>,
}

/// OpenCL C, which a program reads and compiles as it runs.
pub fn is_opencl(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "cl")
}

impl Files {
    pub fn new(folder: PathBuf) -> Files {
        Files { files: Vec::new(), folder, stands_for: None }
    }

    /// Where relative paths start: the working folder when the sources were first read.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where the user has what is at the absolute `path`.
    pub fn users_path(&self, path: &Path) -> PathBuf {
        let inside = self.stands_for.as_ref().zip(path.strip_prefix(&self.folder).ok());
        inside.map_or(path.into(), |(top, inside)| top.components().chain(inside.components()).collect())
    }

    pub fn add(&mut self, file: File) -> FileId {
        self.files.push(file);
        FileId(self.files.len() as u32 - 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (FileId, &File)> {
        self.files.iter().enumerate().map(|(index, file)| (FileId(index as u32), file))
    }

    pub fn text(&self, span: Span) -> &BStr {
        self[span.file].bytes[span.range()].as_bstr()
    }

    pub fn path(&self, span: Span) -> &Path {
        &self[span.file].path
    }

    pub fn position(&self, span: Span) -> Position {
        self[span.file].position(span.start)
    }

    /// `path:line`, for messages.
    pub fn describe(&self, span: Span) -> String {
        format!("{}:{}", self.path(span).display(), self.position(span).line)
    }
}

impl std::ops::Index<FileId> for Files {
    type Output = File;

    fn index(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }
}
