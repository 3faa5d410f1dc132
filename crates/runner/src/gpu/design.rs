//! A design, and the files of its folder.

use std::path::{Path, PathBuf};

use bstr::BString;
use hotloop_analysis::FpMode;
use hotloop_ir::Language;
use hotloop_targets::gpu::project::{BUILD_FOLDER, Project};
use hotloop_targets::gpu::{Model, Sources};

use super::{RESULTS_FILE, plan, toolchain};
use crate::workshop::check_names;
use crate::{Closeness, Compiler, Recording, Result, Runtime, Tree};

const HARNESS: [(&str, &str); 7] = [
    ("main.cpp", include_str!("harness/main.cpp")),
    ("files.h", include_str!("harness/files.h")),
    ("plan.h", include_str!("harness/plan.h")),
    ("run.h", include_str!("harness/run.h")),
    ("compare.h", include_str!("harness/compare.h")),
    ("check.h", include_str!("harness/check.h")),
    ("tune.h", include_str!("harness/tune.h")),
];

#[derive(Clone)]
pub struct Design<'a> {
    /// The user's.
    pub original: &'a Tree,
    /// See [`edited`].
    pub tree: &'a Tree,
    pub sources: &'a Sources,
    pub model: Model,
    /// `sm_90` or `gfx90a`. OpenCL needs none.
    pub architecture: String,
    /// A shape for each launch. Any that is missing is the first.
    pub choices: Vec<usize>,
    pub compiler: &'a Compiler,
    /// After the tree's own.
    pub flags: Vec<String>,
    pub fp: FpMode,
    /// For the loops' results in `float`, and in `double`.
    pub tolerances: [f64; 2],
    /// For what the program prints and writes.
    pub closeness: Closeness,
    pub recording: &'a Recording,
}

/// `base` with the calls of the device, and their header.
pub fn edited(base: &Tree, sources: &Sources) -> Result<Tree> {
    let mut tree = base.edited(&sources.edits)?;
    sources.headers.iter().for_each(|header| tree.add_beside(header.beside, &header.name, header.text.clone()));
    Ok(tree)
}

impl Design<'_> {
    /// Every file of its folder, by its path there.
    pub fn folder(&self) -> Result<Vec<(PathBuf, BString)>> {
        let vendor_compiler = toolchain::vendor_compiler(self.model);
        let project = Project {
            files: &self.tree.project_files(self.original),
            build: &self.tree.project_build(self.compiler, &[])?,
            flags: &self.flags,
            original_files: &self.original.files().collect::<Vec<_>>(),
            original_build: &self.original.project_build(self.compiler, &[])?,
            cpp_compiler: self.compiler.driver(Language::Cpp(2011))?,
            sources: self.sources,
            choices: &self.choices,
            model: self.model,
            architecture: &self.architecture,
            vendor_compiler: vendor_compiler.as_deref(),
            fp: self.fp,
        };
        let mut folder = project.sources();
        plan::add(self, &mut folder);
        folder.extend(project.scaffolding());
        let pins = [Runtime::pinned_clock(), Runtime::private_files()];
        let harness = HARNESS.into_iter().chain(pins.iter().map(|pin| (pin.name, pin.text.as_str())));
        folder.extend(harness.map(|(name, text)| (Path::new("harness").join(name), text.into())));
        check_names(&folder, ["program", BUILD_FOLDER, RESULTS_FILE], "a GPU design")?;
        Ok(folder)
    }
}
