//! What a user's build compiles and links, and `hotloop.toml`.

mod compilation;
pub mod config;
mod database;
mod graph;
mod link;
mod members;
mod place;
mod sharing;
mod shell;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hotloop_runner::paths;
use hotloop_runner::users_build::{self, FolderCopy};
use hotloop_source::versions::Settings;
pub use place::Place;
pub use shell::RunLine;

use self::compilation::Compilation;
use self::graph::Graph;
use self::link::Linked;

/// Its text is the whole message for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Runner(#[from] hotloop_runner::Error),
}

type Result<T> = std::result::Result<T, Error>;

/// Where the commands of a build are learnt.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// A folder with `compile_commands.json`, or that file.
    Database(PathBuf),
    /// A line for the shell, which builds the working folder.
    Command(String),
}

/// Everything that a build makes.
pub struct Build {
    place: Place,
    graph: Graph,
    notes: Vec<String>,
}

/// One program of a build, or some of its sources.
#[derive(Debug)]
pub struct Project {
    pub sources: Vec<PathBuf>,
    pub settings: Settings,
    pub compiler: String,
    pub place: Place,
    /// What the user should know, as sentences.
    pub notes: Vec<String>,
    /// What else the build compiles.
    others: Vec<Compilation>,
}

impl Build {
    pub fn learn(origin: &Origin) -> Result<Build> {
        let (here, mut notes) = (paths::current_folder()?, Vec::new());
        let (place, mut graph) = match origin {
            Origin::Database(path) => {
                let (folder, steps) = database::read(&paths::resolve(&here, path), &mut notes)?;
                (Place::configured(here, folder), Graph::new(&steps)?)
            }
            Origin::Command(line) => {
                let copy = FolderCopy::of(&here)?;
                let graph = Graph::new(&users_build::watch(&copy, line)?)?.without_vanished_programs();
                (Place::copied(here, copy), graph)
            }
        };
        if graph.compilations().next().is_none() {
            return Err(Error::Refused(match origin {
                Origin::Database(path) => format!(
                    "the commands in {} compile no C or C++ file that exists; if the \
                     project has moved, configure it again",
                    path.display()
                ),
                Origin::Command(line) => format!(
                    "the build compiled no C or C++: {line}\nIf it found everything up to date, make it clean first, \
                     as in --build 'make clean all'."
                ),
            }));
        }
        if graph.programs.is_empty() {
            graph.guess_programs();
        }
        Ok(Build { place, graph, notes })
    }

    /// The first of the workloads' `names`, which must all mean one program.
    pub fn only_one_of<'n>(&self, names: &'n [PathBuf]) -> Result<Option<&'n Path>> {
        let outputs = names.iter().map(|name| Ok(&self.graph.choose(Some(name), &self.place)?.output));
        match outputs.collect::<Result<BTreeSet<_>>>()?.len() {
            0 | 1 => Ok(names.first().map(|name| &**name)),
            _ => Err(Error::Refused(
                "the workloads run different programs; give each its own file, with --config".into(),
            )),
        }
    }

    /// The program that `name` is the path or the name of. Without one there must be no other.
    pub fn program(self, name: Option<&Path>) -> Result<Project> {
        let program = self.graph.choose(name, &self.place)?;
        let linked = Linked::of(program, &self.graph, &self.place)?;
        let shared = sharing::shared_files(&self.graph, program, &linked);
        let mut notes = self.notes;
        if program.is_guessed {
            notes.push("The build does not show its link, so name any libraries with -l and -L.".into());
        }
        let mut project = Project::new(&linked.compilations, shared, self.place, notes)?;
        project.others = sharing::foreign(&self.graph, &linked).cloned().collect();
        let is_new = |flag: &&Vec<String>| flag.len() > 1 || !project.settings.flags.contains(&flag[0]);
        project.settings.link_flags = linked.flags.iter().filter(is_new).flatten().cloned().collect();
        Ok(project)
    }

    /// The sources among `only`, or all if that is empty, for work that runs nothing.
    pub fn sources(self, only: &[PathBuf]) -> Result<Project> {
        let mut seen = BTreeSet::new();
        let mut all: Vec<&Compilation> = self.graph.compilations().filter(|it| seen.insert(&it.source)).collect();
        let find = |path: &PathBuf| {
            let wanted = paths::real(&self.place.inward(path));
            let found = all.iter().copied().find(|it| paths::real(&it.source) == wanted);
            found.ok_or_else(|| Error::Refused(format!("the build does not compile {}", path.display())))
        };
        if !only.is_empty() {
            all = only.iter().map(find).collect::<Result<_>>()?;
        } else if self.graph.programs.len() == 1 && !self.graph.has_libraries() {
            return self.program(None);
        }
        Project::new(&all, sharing::with_headers(all.iter().copied()), self.place, self.notes)
    }
}

impl Project {
    /// The sources outside the program that may include the header of this real path, each with how it is read.
    pub fn other_users_of(&self, header: &Path) -> Result<Vec<(PathBuf, Settings)>> {
        let users = self.others.iter().filter(|other| sharing::with_headers([*other].into_iter()).contains(header));
        let read = |other: &Compilation| {
            let (folder, flags) = (self.place.top().into(), other.flags_from(&self.place)?.concat());
            Ok((self.place.shortened(&other.source), Settings { folder, flags, ..Settings::default() }))
        };
        users.map(read).collect()
    }

    /// A sentence, if no source is optimised by its own flags or by `shared` ones.
    pub fn lack_of_optimisation(&self, shared: &[String]) -> Option<String> {
        let mut flags = self.settings.own_flags.values().flatten().chain(shared);
        let advice = "The build has no -O flag, so its times say little. Use a release build, or add --cflags -O3.";
        (!flags.any(|flag| flag.starts_with("-O") && flag != "-O0")).then(|| advice.into())
    }

    fn new(compiled: &[&Compilation], shared: BTreeSet<PathBuf>, place: Place, notes: Vec<String>) -> Result<Project> {
        let sources: Vec<PathBuf> = compiled.iter().map(|it| place.shortened(&it.source)).collect();
        let lists = compiled.iter().map(|it| it.flags_from(&place)).collect::<Result<Vec<_>>>()?;
        let (flags, own) = compilation::divide(&lists);
        let own_flags = sources.iter().cloned().zip(own).filter(|(_, own)| !own.is_empty()).collect();
        let (folder, stands_for) = (place.top().into(), Some(place.outward(place.top())));
        let settings = Settings { folder, stands_for, flags, own_flags, shared, ..Settings::default() };
        let compiler = compiled.first().map(|it| place.outward_text(it.compiler.as_os_str())).transpose()?;
        Ok(Project { sources, settings, compiler: compiler.unwrap_or_default(), place, notes, others: Vec::new() })
    }
}
