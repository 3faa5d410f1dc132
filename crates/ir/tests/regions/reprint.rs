//! A program whose loops are replaced by their printed regions.

use std::path::{Path, PathBuf};
use std::process::Command;

use hotloop_ir::print::{Needs, Printer, Unprintable, accessor};
use hotloop_ir::{LoopId, Program, Region};
use hotloop_source::{Edit, Model, apply_edits};

pub fn lowered(sources: &[PathBuf], flags: &[String]) -> Program {
    hotloop_ir::lower(&Model::parse(sources, flags).unwrap())
}

/// The text that stands for a loop in every function that has it.
pub fn printed(program: &Program, site: LoopId) -> Result<(String, Needs), Unprintable> {
    let mut versions = Vec::new();
    for &function in &program[site].functions {
        let region = Region::close(program, site, function).ok_or(Unprintable("it is opaque".into()))?;
        let mut printer = Printer::new(&region);
        versions.push((printer.stmts(&region.stmts())?, printer.finish()));
    }
    versions.dedup();
    match (&program[site].frozen, versions.pop()) {
        (Some(reason), _) => Err(Unprintable(reason.clone())),
        (None, Some(only)) if versions.is_empty() => Ok(only),
        _ => Err(Unprintable("it has no one text".into())),
    }
}

/// The loops by how many others are written around them.
pub fn levels(program: &Program) -> Vec<Vec<LoopId>> {
    let depth = |site: LoopId| program.loops.iter().filter(|outer| outer.span.contains(program[site].span)).count();
    let level = |wanted| program.loop_ids().filter(|&site| depth(site) == wanted).collect::<Vec<_>>();
    (1..).map(level).take_while(|sites| !sites.is_empty()).collect()
}

/// Writes the program's files to `folder`, with those of `sites` replaced that can be printed.
pub fn write_reprinted(program: &Program, sites: &[LoopId], folder: &Path) {
    let mut edits = Vec::new();
    for &site in sites {
        let Ok((text, needs)) = printed(program, site) else { continue };
        let top = program[program[site].functions[0]].top_level.before();
        let includes = needs.headers.iter().map(|header| Edit::new(top, format!("\n#include <{header}>\n")));
        let methods = needs.accessors.iter().map(|&field| accessor(program, field));
        for edit in includes.chain(methods).chain([Edit::new(program[site].span, format!("{{\n{text}}}"))]) {
            if !edits.contains(&edit) {
                edits.push(edit);
            }
        }
    }
    let edited = apply_edits(&program.files, &edits).unwrap();
    for (id, file) in program.files.iter() {
        let bytes: &[u8] = edited.get(&id).map_or(file.bytes(), |text| text.as_ref());
        std::fs::write(folder.join(file.path.file_name().unwrap()), bytes).unwrap();
    }
}

/// Builds the sources of these names in `folder`; the compiler's complaints if that fails.
pub fn build(compiler: &str, sources: &[PathBuf], flags: &[String], folder: &Path) -> Result<PathBuf, String> {
    let names = sources.iter().map(|source| source.file_name().unwrap());
    let mut command = Command::new(compiler);
    command
        .current_dir(folder)
        .args(["-O1", "-ffp-contract=off"])
        .args(flags)
        .args(names)
        .args(["-lm", "-o", "program"]);
    let built = command.output().unwrap();
    if built.status.success() { Ok(folder.join("program")) } else { Err(String::from_utf8_lossy(&built.stderr).into()) }
}
