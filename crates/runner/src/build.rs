//! Builds trees in a scratch folder, side by side, and compiles nothing twice.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use bstr::BString;
use hotloop_source::{Span, is_opencl};
use rayon::prelude::*;

use crate::cache::{Digest, Errand, Key, date_in};
use crate::launch::Launch;
use crate::process::TOOL_TIME_LIMIT;
use crate::{Campaign, Compiler, Error, Machine, Result, Source, Tree, clock, paths, remarks};

/// A build has a folder whose name starts so, with the tree in `TOP`.
const BUILD: &str = "hotloop-build-";
const TOP: &str = "tree";

/// One of hotloop's own C files, linked into a scratch build. It is compiled with `-O2` and none of the user's flags.
#[derive(Clone, Debug, Hash)]
pub struct Runtime {
    pub name: &'static str,
    pub text: String,
}

impl Runtime {
    /// Makes clocks, `getpid` and `std::random_device` read the same on every run, for all code in the executable.
    pub fn pinned_clock() -> Runtime {
        Runtime { name: "pinned_clock.c", text: include_str!("runtime/pinned_clock.c").into() }
    }

    pub(crate) fn private_files() -> Runtime {
        Runtime { name: "private_files.c", text: include_str!("runtime/private_files.c").into() }
    }
}

#[derive(Clone, Debug)]
pub struct Recipe<'a> {
    pub compiler: &'a Compiler,
    pub tree: &'a Tree,
    /// After the tree's own, for compiling and linking.
    pub flags: Vec<String>,
    /// For linking only, last.
    pub link_flags: Vec<String>,
    pub runtimes: Vec<Runtime>,
}

impl<'a> Recipe<'a> {
    pub fn new(compiler: &'a Compiler, tree: &'a Tree) -> Recipe<'a> {
        Recipe { compiler, tree, flags: Vec::new(), link_flags: Vec::new(), runtimes: Vec::new() }
    }

    pub fn flags<S: AsRef<str>>(mut self, flags: impl IntoIterator<Item = S>) -> Recipe<'a> {
        self.flags.extend(flags.into_iter().map(|flag| flag.as_ref().to_owned()));
        self
    }

    pub fn runtime(mut self, runtime: Runtime) -> Recipe<'a> {
        self.runtimes.push(runtime);
        self
    }

    pub fn pinned(self) -> Recipe<'a> {
        self.runtime(Runtime::pinned_clock())
    }
}

#[derive(Clone, Debug)]
pub struct Executable {
    pub path: PathBuf,
    /// The loops that the compiler says it vectorised, as paths and lines in the tree that was built.
    pub vectorised: BTreeSet<(PathBuf, u32)>,
    /// What the compiler printed.
    pub log: String,
    /// Sources that it reads as it runs, by the paths of the user's files that they stand for.
    pub(crate) kernels: Vec<(PathBuf, BString)>,
    /// The command, if any, under which it runs.
    pub(crate) launcher: Vec<OsString>,
}

impl Executable {
    /// Whether a loop was vectorised in what `tree`, which this was built from, has for `span` of the user's text.
    pub fn vectorised_in(&self, tree: &Tree, span: Span) -> bool {
        let lines = tree.lines_of(span);
        self.vectorised.iter().any(|(path, line)| path == tree.path(span.file) && lines.contains(line))
    }
}

#[derive(Clone)]
struct Object {
    path: PathBuf,
    log: String,
}

/// What came of a step, and when by the [`clock`].
type Timed<T> = (Result<T>, Instant);

pub struct Builder {
    scratch: PathBuf,
    pool: rayon::ThreadPool,
    builds: AtomicUsize,
    objects: Mutex<HashMap<Digest, Arc<OnceLock<Timed<Object>>>>>,
}

impl Builder {
    /// Keeps everything in `scratch`, which it creates and the caller removes.
    pub fn new(scratch: &Path) -> Result<Builder> {
        let scratch = paths::create_scratch(scratch)?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(Machine::detect().cores * Campaign::nodes()).build();
        let pool = pool.map_err(|cause| Error::Io(format!("cannot start threads: {cause}")))?;
        Ok(Builder { scratch, pool, builds: AtomicUsize::new(0), objects: Mutex::default() })
    }

    pub fn build(&self, recipe: &Recipe) -> Result<Executable> {
        self.build_all(std::slice::from_ref(recipe)).remove(0)
    }

    /// One result for each recipe, in order.
    pub fn build_all(&self, recipes: &[Recipe]) -> Vec<Result<Executable>> {
        let start = clock::now();
        let build = |recipe| {
            let mut end = start;
            (self.compile_and_link(recipe, &mut end), end)
        };
        let (built, ends): (_, Vec<_>) = self.pool.install(|| recipes.par_iter().map(build).unzip());
        ends.into_iter().for_each(clock::advance_to);
        built
    }

    /// The tree's own path for a file that debug information names. A reused object names an earlier build's copy,
    /// perhaps in the scratch folder of another run.
    pub(crate) fn path_in_tree(&self, path: &Path) -> Option<PathBuf> {
        let path = paths::resolve(Path::new("/"), path);
        let is_top = |folder: &&Path| {
            folder.ends_with(TOP)
                && paths::folder_of(folder)
                    .file_name()
                    .is_some_and(|name| name.as_encoded_bytes().starts_with(BUILD.as_bytes()))
        };
        Some(path.strip_prefix(path.ancestors().filter(is_top).last()?).ok()?.into())
    }

    /// Moves `now` to the end of the build.
    fn compile_and_link(&self, recipe: &Recipe, now: &mut Instant) -> Result<Executable> {
        let start = *now;
        let Recipe { compiler, tree, .. } = recipe;
        let folder = self.scratch.join(format!("{BUILD}{}", self.builds.fetch_add(1, Ordering::Relaxed)));
        let top = folder.join(TOP);
        tree.write(&top)?;
        let sources = tree.sources.par_iter().map(|source| self.compile_source(recipe, &top, source, start));
        // Diverting a call needs the dynamic linker.
        let is_static = tree.all_flags().any(|flag| flag == "-static" || flag == "-static-pie");
        let diversion = (!is_static).then(Runtime::private_files);
        let runtimes = recipe
            .runtimes
            .par_iter()
            .chain(&diversion)
            .map(|runtime| self.compile_runtime(compiler, &folder, runtime, start));
        let (objects, ends): (Vec<_>, Vec<_>) =
            sources.chain(runtimes).collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let times = ends.iter().map(|end| end.saturating_duration_since(start));
        *now += (times.clone().sum::<Duration>() / self.pool.current_num_threads() as u32)
            .max(times.max().unwrap_or_default());
        let objects: Vec<Object> = objects.into_iter().collect::<Result<_>>()?;

        let path = folder.join("program");
        let mut link = Command::new(compiler.driver(tree.link_language())?);
        link.args(tree.flags_for(tree.link_language())).args(&recipe.flags).args(["-w", "-x", "none"]);
        link.args(objects.iter().map(|object| &object.path)).args(&tree.link_flags).args(&recipe.link_flags);
        // A flag may name a file of the tree, such as a linker's script.
        let linked;
        (linked, *now) = self.invoke(link.arg("-ldl").current_dir(&top), Vec::from_iter(tree.files()), &path, *now);
        linked?;
        let kernels = tree.files().filter(|(path, _)| is_opencl(path));
        let kernels = kernels.map(|(path, text)| (tree.origin.join(path), text.into())).collect();
        let log: String = objects.into_iter().map(|object| object.log).collect();
        let vectorised = remarks::vectorised_loops(&log).into_iter().collect();
        Ok(Executable { path, kernels, vectorised, log, launcher: Vec::new() })
    }

    fn compile_source(&self, recipe: &Recipe, top: &Path, source: &Source, start: Instant) -> Result<Timed<Object>> {
        let mut command = Command::new(recipe.compiler.driver(source.language)?);
        command.args(&source.own_flags).args(recipe.tree.flags_for(source.language)).args(&recipe.flags);
        command.arg(remarks::flag(recipe.compiler.family)).current_dir(top);
        if source.path.as_os_str().as_encoded_bytes().starts_with(b"-") {
            command.arg(Path::new(".").join(&source.path));
        } else {
            command.arg(&source.path);
        }
        let inputs = Vec::from_iter(recipe.tree.inputs_of(source));
        let date = date_in(inputs.iter().map(|(_, text)| text.as_ref()));
        Ok(self.compile(command, (inputs, date), start))
    }

    fn compile_runtime(
        &self,
        compiler: &Compiler,
        folder: &Path,
        runtime: &Runtime,
        start: Instant,
    ) -> Result<Timed<Object>> {
        paths::write(&folder.join(runtime.name), runtime.text.as_bytes())?;
        let mut command = Command::new(&compiler.name);
        command.args(["-O2", "-fPIC", runtime.name]).current_dir(folder);
        Ok(self.compile(command, runtime, start))
    }

    fn compile(&self, mut command: Command, inputs: impl Hash, start: Instant) -> Timed<Object> {
        let inputs = Key::new("inputs").with(inputs).finish();
        let key = Key::new("object").with((command.get_program(), Vec::from_iter(command.get_args()), inputs)).finish();
        let slot = self.objects.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let object = slot.get_or_init(|| {
            let path = self.scratch.join(format!("{:.16}.o", key.to_hex()));
            let (log, end) = self.invoke(command.arg("-c"), inputs, &path, start);
            (log.map(|log| Object { path, log }), end)
        });
        object.clone()
    }

    /// Gives what the compiler printed.
    fn invoke(&self, command: &mut Command, inputs: impl Hash, output: &Path, start: Instant) -> Timed<String> {
        // A compiler that is stopped leaves its temporary files where they are cleaned up.
        let launch = Launch::of_tool(command.arg("-o").arg(output).env("TMPDIR", &self.scratch), TOOL_TIME_LIMIT);
        let before = clock::now();
        let log = Errand::new(launch, inputs, &[output]).run().and_then(|output| match output.succeeded {
            true => Ok(output.log),
            false => {
                let compiler = command.get_program().to_string_lossy().into_owned();
                Err(Error::DoesNotBuild { compiler, log: remarks::without_remarks(&output.log) })
            }
        });
        (log, start + (clock::now() - before))
    }
}
