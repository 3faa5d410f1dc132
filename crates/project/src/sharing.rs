//! The files of a program that other programs may use too. A rewrite there must be right for any caller.

use std::collections::BTreeSet;
use std::path::PathBuf;

use hotloop_runner::paths::{folder_of, real};
use hotloop_source::lex::included_names;

use crate::compilation::Compilation;
use crate::graph::{Graph, Link, Part, Product};
use crate::link::Linked;

/// By their real paths: the sources of libraries and of other programs, with their headers.
pub fn shared_files(graph: &Graph, program: &Link, linked: &Linked) -> BTreeSet<PathBuf> {
    let others = graph.programs.iter().filter(|other| other.output != program.output);
    let parts = others.flat_map(|other| other.parts.iter().map(move |part| (part, other.step)));
    let objects = parts.filter_map(|(part, step)| match part {
        Part::File(path) => graph.product(path, step),
        _ => None,
    });
    let linked_elsewhere = objects.filter_map(|it| if let Product::Object(it) = it { Some(it) } else { None });
    with_headers(foreign(graph, linked).chain(linked_elsewhere).chain(linked.of_libraries.iter().copied()))
}

/// What the build compiles for anything else than this program.
pub fn foreign<'g>(graph: &'g Graph, linked: &Linked) -> impl Iterator<Item = &'g Compilation> {
    graph.compilations().filter(|it| linked.compilations.iter().all(|own| !std::ptr::eq(*own, *it)))
}

/// The real paths of the sources, and of all that they may include under any `#if`.
pub fn with_headers<'c>(compilations: impl Iterator<Item = &'c Compilation>) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    for compilation in compilations {
        let (headers, folders): (Vec<_>, Vec<_>) = compilation.header_paths().into_iter().partition(|it| it.is_file());
        let mut pending = [headers, vec![compilation.source.clone()]].concat();
        while let Some(file) = pending.pop() {
            if !found.insert(real(&file)) {
                continue;
            }
            for (name, _) in included_names(&std::fs::read(&file).unwrap_or_default()) {
                let searched = std::iter::once(folder_of(&file)).chain(folders.iter().map(|folder| &**folder));
                pending.extend(searched.map(|folder| folder.join(name)).filter(|header| header.is_file()));
            }
        }
    }
    found
}
