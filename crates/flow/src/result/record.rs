//! The parts of `result.json` that tell what was run, and how often.

use std::collections::BTreeMap;
use std::path::Path;

use hotloop_project::Project;
use hotloop_runner::{Tree, paths};
use hotloop_source::{File, Files};
use serde::{Deserialize, Serialize};

use crate::Options;

/// The reason of a candidate that the search did not reach.
pub const OUT_OF_BUDGET: &str = "the budget ran out";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProgramResult {
    /// The sources that are compiled, by their paths in a design's folder.
    pub sources: Vec<String>,
    /// That path for each source and header, by the name that loops give it.
    pub files: BTreeMap<String, String>,
    pub arguments: Vec<String>,
    /// The user's folder that a design's stands for. It is from the result's, if both are in the working folder.
    #[serde(default)]
    pub folder: String,
    /// Of the files that were analysed, by their paths in a design's folder.
    #[serde(default)]
    pub digests: BTreeMap<String, String>,
    /// Those of them that the user's build writes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub generated: Vec<String>,
    /// The headers among them that other programs of the build may include.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared: Vec<String>,
    /// The flags for compiling that hotloop was given, or assumed, and that no build of the user's showed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub given_flags: Vec<String>,
}

pub(crate) fn digest(text: &[u8]) -> String {
    format!("{:.32}", blake3::hash(text).to_hex())
}

/// A design's whole run on one workload, timed in turns with the original as the user builds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkloadResult {
    pub name: String,
    pub seconds: f64,
    pub speedup: f64,
}

impl ProgramResult {
    pub(crate) fn new(files: &Files, tree: &Tree, options: &Options) -> ProgramResult {
        let text = |path: &Path| path.display().to_string();
        let those = |test: &dyn Fn(&Project, &Path) -> bool| {
            let holds = |file: &File| options.project.iter().any(|it| test(it, &files.folder().join(&file.path)));
            Vec::from_iter(files.iter().filter(|(_, file)| holds(file)).map(|(id, _)| text(tree.path(id))))
        };
        let mut shared =
            those(&|project, path| path.canonicalize().is_ok_and(|it| project.settings.shared.contains(&it)));
        shared.retain(|path| tree.sources.iter().all(|source| text(&source.path) != *path));
        let here = paths::current_folder().unwrap_or_default();
        let output = paths::real(&here.join(&options.output));
        let moves_along = output.starts_with(&here) && tree.origin.starts_with(&here);
        let of_build = options.project.as_ref().map_or(&[][..], |project| &project.settings.flags);
        ProgramResult {
            given_flags: options.flags.strip_prefix(of_build).unwrap_or(&options.flags).to_vec(),
            folder: text(&if moves_along { paths::relative(&output, &tree.origin) } else { tree.origin.clone() }),
            digests: files
                .iter()
                .flat_map(|(id, file)| tree.places_of(id).iter().map(move |it| (text(it), digest(file.bytes()))))
                .collect(),
            generated: those(&|project, path| project.place.is_generated(&paths::resolve(Path::new("/"), path))),
            shared,
            sources: tree.sources.iter().map(|source| text(&source.path)).collect(),
            files: files.iter().map(|(id, file)| (text(&file.path), text(tree.path(id)))).collect(),
            arguments: options.args.iter().map(|argument| argument.to_string_lossy().into()).collect(),
        }
    }
}

/// One candidate with one setting of its knobs, as timed on its loop alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SettingResult {
    pub candidate: String,
    pub compiler: String,
    pub schedule: Option<String>,
    pub thread_limit: Option<u32>,
    pub speedup: f64,
}

/// The seconds of each run of two whole programs that were timed in turns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunsResult {
    pub design: Vec<f64>,
    /// As the user builds it.
    pub original: Vec<f64>,
}
