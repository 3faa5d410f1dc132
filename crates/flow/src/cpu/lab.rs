//! The compilers, scratch folders and sandbox in which one program is built and run.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use hotloop_ir::{LoopId, Program};
use hotloop_runner::{Builder, Compiler, Executable, Recipe, Result, Sandbox, Tree};
use hotloop_runner::{clock, replay};
use hotloop_source::Edit;
use hotloop_source::versions::Changes;
use hotloop_targets::cpu::Machine;
use hotloop_transform::support::{Support, gather};
use tempfile::TempDir;

use crate::Options;

pub struct Lab {
    /// The first builds the original.
    pub compilers: Vec<Compiler>,
    pub tree: Tree,
    pub builder: Builder,
    pub sandbox: Arc<Sandbox>,
    pub machine: Machine,
    pub scratch: PathBuf,
    _removed_on_drop: TempDir,
}

impl Lab {
    pub fn new(program: &Program, options: &Options) -> Result<Lab> {
        let compilers = match &options.compiler {
            Some(name) => vec![Compiler::choose(name)?],
            None => Compiler::find_all()?,
        };
        let tree = Tree::new(program, &options.flags, &options.link_flags)?;
        let check = |compiler: &Compiler| compiler.driver(tree.link_language()).and_then(|_| compiler.check_openmp());
        let checks = in_parallel(&compilers, check);
        if let Some(Err(missing)) = checks.first().filter(|_| checks.iter().all(Result::is_err)) {
            return Err(missing.clone());
        }
        let compilers: Vec<_> = compilers.into_iter().zip(checks).filter(|each| each.1.is_ok()).map(|e| e.0).collect();

        compilers.iter().try_for_each(|compiler| check_macros(compiler, &tree))?;

        let mut folder = hotloop_runner::scratch_folder()?;
        folder.disable_cleanup(options.keep_scratch);
        let scratch = std::path::absolute(folder.path()).unwrap_or(folder.path().into());
        Ok(Lab {
            builder: Builder::new(&scratch.join("builds"))?,
            sandbox: Arc::new(Sandbox::new(&scratch.join("runs"), &options.workload())?),
            machine: describe_machine(&compilers[0], &options.flags)?,
            compilers,
            tree,
            scratch,
            _removed_on_drop: folder,
        })
    }

    /// The user's tree with `edits`, and with the headers that they need.
    pub fn edited(
        &self,
        program: &Program,
        edits: Vec<Edit>,
        supports: &[(LoopId, &Support)],
    ) -> Result<(Tree, Changes)> {
        let (includes, headers) = gather(program, supports);
        let mut changes = Changes { edits: [includes, edits].concat(), new_files: Vec::new() };
        let mut tree = self.tree.edited(&changes.edits)?;
        for mut header in headers {
            header.text = super::warnings::quiet_header(&self.tree, &program.files[header.beside], header.text);
            let path = program.files[header.beside].path.with_file_name(&header.name);
            changes.new_files.push((path, header.text.clone()));
            tree.add_beside(header.beside, &header.name, header.text);
        }
        Ok((tree, changes))
    }

    /// With the clock pinned, so that every run does the same work.
    pub fn build(&self, tree: &Tree, compiler: usize, flags: &[String]) -> Result<Executable> {
        self.builder.build(&Recipe::new(&self.compilers[compiler], tree).flags(flags).pinned())
    }

    pub fn build_harness(&self, tree: &Tree, compiler: usize, flags: &[String]) -> Result<Executable> {
        let recipe = Recipe::new(&self.compilers[compiler], tree).flags(flags);
        self.builder.build(&replay::harness(recipe, &self.scratch)?)
    }

    pub fn run(&self, executable: &Executable, limit: Duration) -> Result<hotloop_runner::Outcome> {
        self.sandbox.run(executable, &[], limit)
    }
}

/// What is proved of the sources here must hold of those that a compute node compiles.
fn check_macros(compiler: &Compiler, tree: &Tree) -> Result<()> {
    let is_used = |name: &String| tree.files().any(|(_, text)| text.contains_str(name));
    match compiler.macros_unlike_nodes(&Vec::from_iter(tree.all_flags().cloned()))?.into_iter().find(is_used) {
        Some(name) => Err(hotloop_runner::Error::Io(format!(
            "the sources use {name}, which {} defines otherwise here than on the compute nodes\nName the nodes' \
             processor, as in --cflags \"-O3 -march=znver3\".",
            compiler.name
        ))),
        None => Ok(()),
    }
}

/// The machine that runs the trials, with the vectors that `flags` allow.
pub fn describe_machine(compiler: &Compiler, flags: &[String]) -> Result<Machine> {
    let hotloop_runner::Machine { threads, caches, .. } = hotloop_runner::Machine::detect();
    Ok(Machine::new(threads.try_into().unwrap_or(1), compiler.vector_bytes(flags)?, caches))
}

/// `work` of each item, in order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let start = clock::now();
    let timed_work = |item| {
        clock::advance_to(start);
        (work(item), clock::now())
    };
    let (results, ends): (_, Vec<_>) = std::thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| timed_work(item))).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results.map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).unzip()
    });
    ends.into_iter().for_each(clock::advance_to);
    results
}
