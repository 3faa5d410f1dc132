//! One version of the user's program, and what is worked out from it once.

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::{BString, ByteSlice};
use hotloop_analysis::whole::WholeProgram;
use hotloop_analysis::{Analyzer, FpMode};
use hotloop_ir::{LoopId, Program};
use hotloop_runner::Tree;
use hotloop_source::query::{Entity, ItemId};
use hotloop_source::versions::{Changes, History, Settings, Snapshot, Version};
use hotloop_source::{Model, Prefix, enables_openmp, is_own_header};
use hotloop_transform::rewrite::Subject;

use crate::Error;
use crate::judge::NO_CONTRACTION;

pub struct Source {
    pub history: Arc<History>,
    pub snapshot: Arc<Snapshot>,
    pub fp: FpMode,
    program: OnceLock<Arc<Program>>,
    analysed: OnceLock<Analysed>,
}

type SharedFacts<'p> = Arc<WholeProgram<'p>>;

self_cell::self_cell!(
    struct Analysed {
        owner: (Arc<Snapshot>, Arc<Program>),
        #[not_covariant]
        dependent: SharedFacts,
    }
);

pub fn is_for_linking(flag: &str) -> bool {
    flag.len() > 2 && ["-l", "-L", "-Wl,"].iter().any(|prefix| flag.starts_with(prefix))
}

/// Whether `path` names something inside the folder that it starts from.
pub fn is_downward(path: &Path) -> bool {
    path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)))
}

/// What turns OpenMP on in a program that was analysed with `flags`.
pub fn openmp_flags(model: &Model, flags: &[String]) -> Vec<String> {
    if flags.iter().any(|flag| enables_openmp(flag)) {
        return Vec::new();
    }
    let own_macro = Prefix::of(model).openmp_macro();
    // The analysis has not seen the code that this macro lets in.
    let mut texts = model.files().iter().map(|(_, file)| file.bytes()).filter(|text| !is_own_header(text));
    let is_tested =
        texts.any(|text| text.lines().any(|line| line.contains_str("_OPENMP") && !line.contains_str(own_macro)));
    let mut added = vec!["-fopenmp".into()];
    added.extend((is_tested && !model.has_openmp()).then(|| "-U_OPENMP".into()));
    // Where only some sources have OpenMP, the others undefine the macro by their own flags.
    added.extend((is_tested || model.has_openmp()).then(|| format!("-D{own_macro}")));
    added
}

/// The typed form, in which a file that other programs use may be called and changed by unknown code.
pub fn lower(model: &Model, settings: &Settings) -> Program {
    let mut program = hotloop_ir::lower(model);
    program.files.stands_for.clone_from(&settings.stands_for);
    let is_shared =
        |path: &Path| settings.folder.join(path).canonicalize().is_ok_and(|it| settings.shared.contains(&it));
    let shared = Vec::from_iter(model.files().iter().map(|(_, file)| is_shared(&file.path)));
    program.is_partial |= shared.contains(&true);
    for function in &mut program.functions {
        let is_in_header = model.units().iter().all(|unit| unit.main_file != function.span.file);
        function.has_hidden_callers |= is_in_header && shared[function.span.file.0 as usize];
    }
    program
}

impl Source {
    fn new(history: Arc<History>, snapshot: Arc<Snapshot>, fp: FpMode) -> Arc<Source> {
        Arc::new(Source { history, snapshot, fp, program: OnceLock::new(), analysed: OnceLock::new() })
    }

    /// `flags` are for compiling and linking.
    pub fn read(sources: &[PathBuf], flags: Vec<String>, fp: FpMode) -> Result<Arc<Source>, Error> {
        let folder =
            std::env::current_dir().map_err(hotloop_runner::Error::io("find", Path::new("the working folder")))?;
        Source::read_by(sources, Settings { folder, flags, ..Settings::default() }, fp)
    }

    pub(crate) fn read_by(sources: &[PathBuf], settings: Settings, fp: FpMode) -> Result<Arc<Source>, Error> {
        let (history, snapshot) = History::new(sources, Settings { fp: fp.to_string(), ..settings })?;
        Ok(Source::new(Arc::new(history), snapshot, fp))
    }

    /// The head of a version store.
    pub fn load(store: &Path) -> Result<Arc<Source>, Error> {
        let (history, head) = History::open(store)?;
        let (snapshot, fp) = (history.checkout(head)?, history.settings.fp.parse().map_err(Error::Refused)?);
        Ok(Source::new(Arc::new(history), snapshot, fp))
    }

    fn sibling(&self, snapshot: Arc<Snapshot>) -> Arc<Source> {
        Source::new(self.history.clone(), snapshot, self.fp)
    }

    pub fn commit(&self, changes: &Changes, message: &str) -> Result<Arc<Source>, Error> {
        Ok(self.sibling(self.history.commit(&self.snapshot, changes, message)?))
    }

    pub fn checkout(self: &Arc<Source>, number: u32) -> Result<Arc<Source>, Error> {
        Ok(if number == self.number() { self.clone() } else { self.sibling(self.history.checkout(number)?) })
    }

    pub fn number(&self) -> u32 {
        self.snapshot.version.number
    }

    pub fn model(&self) -> &Model {
        &self.snapshot.model
    }

    pub fn program(&self) -> &Arc<Program> {
        self.program.get_or_init(|| Arc::new(lower(self.model(), &self.history.settings)))
    }

    /// Runs `work` on the analysed program.
    pub fn with_subject<T>(&self, work: impl FnOnce(Subject) -> T) -> T {
        let analyse = || {
            Analysed::new((self.snapshot.clone(), self.program().clone()), |(_, program)| {
                Arc::new(WholeProgram::new(program))
            })
        };
        self.analysed.get_or_init(analyse).with_dependent(|(snapshot, _), whole| {
            work(Subject { model: &snapshot.model, analyzer: &Analyzer::sharing(whole.clone(), self.fp), fp: self.fp })
        })
    }

    /// The user's flags and then `added`: those for compiling, and those for linking.
    pub fn flags(&self, added: Vec<String>) -> (Vec<String>, Vec<String>) {
        let mut words = self.history.settings.flags.iter().cloned().chain(added);
        let joined = std::iter::from_fn(|| {
            let word = words.next()?;
            Some(if word == "-l" || word == "-L" { word + &words.next().unwrap_or_default() } else { word })
        });
        let (compiling, linking): (_, Vec<_>) = joined.partition(|flag| !is_for_linking(flag));
        (compiling, [&self.history.settings.link_flags[..], &linking].concat())
    }

    /// `extra`, after what turns OpenMP on if this version has directives that the original lacks.
    pub fn added_flags(&self, extra: &[String]) -> Vec<String> {
        let count = |version: &Version, text: &[u8]| {
            version.files.values().map(|file| file.find_iter(text).count()).sum::<usize>()
        };
        let original = self.history.version(0).ok();
        let mut directives =
            self.model().pragmas().iter().filter(|it| it.is_openmp()).map(|it| self.model().files().text(it.span));
        let has_new = directives
            .any(|text| original.as_ref().is_none_or(|it| count(&self.snapshot.version, text) > count(it, text)));
        let openmp = has_new.then(|| openmp_flags(self.model(), &self.flags(extra.to_vec()).0));
        openmp.into_iter().flatten().chain(extra.iter().cloned()).collect()
    }

    /// [`Source::added_flags`], and what keeps every bit if that is asked for.
    pub fn build_flags(&self, extra: &[String]) -> Vec<String> {
        self.added_flags(extra).into_iter().chain((self.fp == FpMode::Exact).then(|| NO_CONTRACTION.into())).collect()
    }

    /// With [`Source::build_flags`].
    pub fn tree(&self, extra: &[String]) -> Result<Tree, Error> {
        let (compiling, linking) = self.flags(self.build_flags(extra));
        let mut tree = Tree::new(self.program(), &compiling, &linking)?;
        // Added files lie below the first source, and no unit need include them.
        if let Some(first) = self.model().units().first().map(|unit| unit.main_file) {
            let files = self.model().files();
            let unparsed = self
                .snapshot
                .version
                .files
                .iter()
                .filter(|(path, _)| files.iter().all(|(_, file)| file.path != **path));
            for (path, text) in unparsed {
                let folder = files[first].path.parent().unwrap_or(Path::new(""));
                if let Some(name) = path.strip_prefix(folder).ok().filter(|name| is_downward(name)) {
                    tree.add(tree.path(first).with_file_name(name), BString::clone(text));
                }
            }
        }
        Ok(tree)
    }

    pub fn loop_item(&self, id: LoopId) -> Option<ItemId> {
        let (outline, span) = (&self.snapshot.outline, self.program()[id].span);
        outline.ids().find(|&item| outline[item].span == span && outline[item].entity.is(Entity::Loop))
    }

    pub fn loop_id(&self, item: ItemId) -> Option<LoopId> {
        let item = Some(&self.snapshot.outline[item]).filter(|item| item.entity.is(Entity::Loop))?;
        self.program().loop_ids().find(|&id| self.program()[id].span == item.span)
    }

    /// Writes the sources and headers to `folder` as they lie to each other, unless that replaces the user's own.
    pub fn export(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let tree = self.tree(&[])?;
        let targets: Vec<PathBuf> = tree.files().map(|(path, _)| folder.join(path)).collect();
        let is_users = |target: &&PathBuf| {
            tree.files().any(|(path, _)| same_file::is_same_file(target, tree.origin.join(path)).unwrap_or(false))
        };
        if let Some(file) = targets.iter().find(is_users) {
            return Err(Error::Refused(format!("{} is one of the sources; export to another folder", file.display())));
        }
        tree.write(&std::path::absolute(folder).map_err(hotloop_runner::Error::io("find", folder))?)?;
        Ok(targets)
    }
}
