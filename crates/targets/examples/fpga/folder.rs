//! Writes an FPGA design's folder, with the user's files laid out as they are under the folder that holds them all.

use std::error::Error;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use hotloop_analysis::FpMode;
use hotloop_ir::{Language, Program};
use hotloop_source::Span;
use hotloop_targets::cpu::project::{Build, ProjectFile, Tool};
use hotloop_targets::fpga::project::Project;
use hotloop_targets::fpga::{Backend, Sources};

pub type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// `flags` are for the user's sources.
pub fn write(
    folder: &Path,
    program: &Program,
    flags: &[String],
    sources: &Sources,
    backend: &Backend,
    fp: FpMode,
) -> Outcome<()> {
    let paths: Vec<&Path> = program.files.iter().map(|(_, file)| &*file.path).collect();
    let root = paths[0].ancestors().skip(1).find(|it| paths.iter().all(|path| path.starts_with(it)));
    let inside = |path: &Path| PathBuf::from(root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path));
    let mut texts = Vec::new();
    for (id, file) in program.files.iter() {
        let whole = Span { file: id, start: 0, end: file.bytes().len() as u32 };
        let edits: Vec<_> = sources.edits.iter().filter(|edit| edit.span.file == id).cloned().collect();
        texts.push((inside(&file.path), Some(file.bytes().as_bstr()), program.files.edited_text(whole, &edits)?));
    }
    for header in &sources.headers {
        texts.push((
            inside(&program.files[header.beside].path).with_file_name(&header.name),
            None,
            header.text.clone(),
        ));
    }
    let files: Vec<_> = texts
        .iter()
        .map(|(path, original, text)| ProjectFile { path, original: *original, text: text.as_bstr() })
        .collect();

    let tool = |command: &str, is_cpp: bool| {
        let units = program.units.iter().filter(|unit| matches!(unit.language, Language::Cpp(_)) == is_cpp);
        let sources: Vec<_> = units.map(|unit| inside(&program.files[unit.main_file].path)).collect();
        let flags = ["-O1", "-ffp-contract=off"].map(String::from).into_iter().chain(flags.iter().cloned()).collect();
        (!sources.is_empty()).then(|| Tool { command: command.into(), flags, sources })
    };
    let build = &Build {
        c: tool("gcc", false),
        cpp: tool("g++", true),
        own_flags: Default::default(),
        link_flags: vec!["-lm".into()],
    };
    let project = Project { files: &files, build, flags: &[], cpp_compiler: "g++", sources, backend, fp, args: &[] };
    for (path, text) in project.sources().into_iter().chain(project.scaffolding()) {
        let path = folder.join(path);
        std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
        std::fs::write(path, text)?;
    }
    Ok(())
}
