//! The part of a device design's Makefile that compiles the user's sources.

use std::path::Path;

use bstr::{BStr, ByteSlice};
use hotloop_analysis::FpMode;
use minijinja::{Value, context};

use crate::cpu::project::makefile::{source_word, value};
use crate::cpu::project::{Build, Tool};

/// Those of the user's flags that every object of the program must share.
const SHARED_FLAGS: [&str; 4] = ["-stdlib=", "--sysroot=", "--gcc-toolchain=", "-D_GLIBCXX_"];

pub fn shared_flags(build: &Build) -> String {
    let user_flags = build.cpp.iter().flat_map(|tool| &tool.flags);
    value(&Vec::from_iter(user_flags.filter(|it| SHARED_FLAGS.iter().any(|name| it.starts_with(name))).cloned()))
}

/// What follows the user's own flags.
pub fn design_flags(flags: &[String], fp: FpMode) -> String {
    let is_needed = fp == FpMode::Exact && flags.last().is_none_or(|flag| flag != "-ffp-contract=off");
    value(&Vec::from_iter(flags.iter().cloned().chain(is_needed.then(|| "-ffp-contract=off".into()))))
}

fn tools(build: &Build) -> impl Iterator<Item = (&Tool, &'static str, &'static str)> {
    let tools = [(&build.c, "CC", "CFLAGS"), (&build.cpp, "CXX", "CXXFLAGS")];
    tools.into_iter().filter_map(|(tool, compiler, flags)| Some((tool.as_ref()?, compiler, flags)))
}

pub fn flag_variables(build: &Build) -> Vec<(&'static str, String)> {
    // A device's driver is loaded at run time.
    let dynamic = |flags: &[String]| {
        value(&flags.iter().filter(|flag| *flag != "-static" && *flag != "-static-pie").cloned().collect::<Vec<_>>())
    };
    let compiling = tools(build).map(|(tool, _, flags)| (flags, dynamic(&tool.flags)));
    compiling.chain([("LDLIBS", dynamic(&build.link_flags))]).collect()
}

/// The objects of the user's sources, and the files that any of them may include.
pub fn program(build: &Build, files: &[(&Path, &BStr)]) -> Value {
    let sources =
        tools(build).flat_map(|(tool, compiler, flags)| tool.sources.iter().map(move |it| (it, compiler, flags)));
    let sources: Vec<_> = sources.collect();
    let objects = sources.iter().enumerate().map(|(index, &(source, compiler, flags))| {
        let stem = source.file_stem().unwrap_or_default().to_string_lossy();
        let stem: String = stem.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
        let (name, own) = (format!("{}-{stem}.o", index + 1), build.own_words(source));
        context!(name, source => source_word(source), compiler, own, flags)
    });
    let directives: Vec<&[u8]> = files.iter().flat_map(|(_, text)| directives(text)).collect();
    let is_header = |path: &&Path| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        sources.iter().all(|(source, ..)| source != path) || directives.iter().any(|line| line.contains_str(name))
    };
    let headers = files.iter().map(|(path, _)| *path).filter(is_header);
    let headers: Vec<String> = headers.map(|path| Path::new(".").join(path).to_string_lossy().into()).collect();
    context!(objects => objects.collect::<Vec<_>>(), headers => value(&headers), flags => tools(build).last().map(|it| it.2))
}

fn directives(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.lines().filter(|line| line.contains(&b'#'))
}
