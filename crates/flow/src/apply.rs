//! Puts a design into the user's own files, or takes it out again.

mod transaction;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hotloop_runner::paths;
use hotloop_source::versions::is_source;

use self::transaction::Change;
use crate::cpu::ORIGINAL;
use crate::publish::{Folder, read_outcome};
use crate::result::digest;
use crate::source::is_downward;
use crate::{DesignResult, Error, Outcome, ProgramResult, Status};

/// A design's folder has these for itself.
const SCAFFOLDING: [&str; 2] = ["Makefile", "changes.patch"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Apply,
    Undo,
}

#[derive(Debug, Default)]
pub struct Applied {
    pub design: String,
    /// Those that were written or removed. None is if the files already were as asked for.
    pub files: Vec<PathBuf>,
    /// To add for compiling and linking.
    pub flags: Vec<String>,
    /// What goes wrong without them, as a clause.
    pub without_flags: Option<String>,
    /// What else the user should know, as sentences.
    pub notes: Vec<String>,
}

/// The digest of each file that `design` has otherwise than `original`.
pub fn changes(original: &Folder, design: &Folder) -> BTreeMap<String, String> {
    let changed = design.1.iter().filter(|file| !original.1.contains(file));
    let changed = changed.map(|(path, text)| (path.display().to_string(), digest(text)));
    changed.filter(|(path, _)| !SCAFFOLDING.contains(&path.as_str())).collect()
}

/// `name` is of a design in the result `output`, by default the best, or the one to undo. All files change, or none.
pub fn apply(output: &Path, name: Option<&str>, direction: Direction) -> Result<Applied, Error> {
    let outcome = read_outcome(&output.join("result.json"))?;
    let undone = present_design(output, &outcome)?.filter(|_| direction == Direction::Undo);
    let design = find(&outcome, name.unwrap_or(undone.map_or(&outcome.best, |design| &design.name)))?;
    let (program, mut applied) = (&outcome.program, Applied { design: design.name.clone(), ..Applied::default() });
    if design.name == ORIGINAL {
        return Ok(applied);
    }
    if let Some(why) = obstacle(program, design) {
        return Err(Error::Refused(format!("{} can't be applied: {why}", design.name)));
    }
    let top = top_of(output, program)?;
    let stored = |design: &str, path: &String, expected: &String| {
        let file = output.join("designs").join(design).join(path);
        let edited = || Error::Refused(format!("{} has been edited since it was checked", file.display()));
        Some(paths::read(&file)?).filter(|text| digest(text) == *expected).ok_or_else(edited)
    };
    let (mut changes, mut stale, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (path, expected) in &design.changes {
        let old = program.digests.get(path).map(|expected| stored(ORIGINAL, path, expected)).transpose()?;
        let new = Some(stored(&design.name, path, expected)?);
        let (before, after) = if direction == Direction::Apply { (old, new) } else { (new, old) };
        let is_new = !program.digests.contains_key(path);
        let path = top.join(path);
        for path in
            [path.clone()].into_iter().chain(is_new.then(|| beside_targets(&path, &top, design)).into_iter().flatten())
        {
            let present = present(&path)?;
            if !seen.insert(paths::real(&path)) || present == after {
                continue;
            } else if present == before {
                changes.push(Change { path, before: before.clone(), after: after.clone() });
            } else {
                stale.push(path);
            }
        }
    }
    if direction == Direction::Apply {
        stale.extend(stale_inputs(program, design, &top)?);
        applied.flags = design.flags.strip_prefix(&outcome.designs[0].flags[..]).unwrap_or(&design.flags).to_vec();
        (applied.without_flags, applied.notes) = (design.without_flags.clone(), notes(&outcome, design));
    }
    if !stale.is_empty() {
        let (since, advice) = match direction {
            Direction::Apply => ("hotloop optimize read them", "\nOptimize again, or undo those changes."),
            Direction::Undo => ("the design was applied", ""),
        };
        let list: String = stale.iter().map(|path| format!("\n  {}", path.display())).collect();
        return Err(Error::Refused(format!(
            "nothing was written, as these files differ from when {since}:{list}{advice}"
        )));
    }
    transaction::perform(&changes)?;
    applied.files = changes.into_iter().map(|change| change.path).collect();
    Ok(applied)
}

/// Refuses to replace a result whose design is in the user's files, as only that result can take it out again.
pub(crate) fn check_not_applied(output: &Path) -> Result<(), Error> {
    let Ok(outcome) = read_outcome(&output.join("result.json")) else { return Ok(()) };
    match present_design(output, &outcome)? {
        Some(design) => Err(Error::Refused(format!(
            "your files have {} from {}, which this run would replace, so it could not be undone\nTake it out with \
             apply's --undo. To keep it, name another output folder with -o, or delete that one.",
            design.name,
            output.display()
        ))),
        None => Ok(()),
    }
}

/// The design whose changes are all in the user's files.
fn present_design<'o>(output: &Path, outcome: &'o Outcome) -> Result<Option<&'o DesignResult>, Error> {
    let top = top_of(output, &outcome.program)?;
    let is_there = |(path, expected): (&String, &String)| {
        paths::read(&top.join(path)).is_ok_and(|text| digest(&text) == *expected)
    };
    Ok(outcome.designs.iter().find(|design| !design.changes.is_empty() && design.changes.iter().all(is_there)))
}

/// The folder from which a result's paths start.
fn top_of(output: &Path, program: &ProgramResult) -> Result<PathBuf, Error> {
    Ok(paths::resolve(&paths::real(&paths::current_folder()?.join(output)), Path::new(&program.folder)))
}

fn find<'o>(outcome: &'o Outcome, name: &str) -> Result<&'o DesignResult, Error> {
    let names = || Vec::from_iter(outcome.designs.iter().map(|design| design.name.as_str())).join(", ");
    let found = outcome.designs.iter().find(|design| design.name == name);
    found.ok_or_else(|| Error::Refused(format!("the result has no design `{name}`; its designs are {}", names())))
}

fn obstacle(program: &ProgramResult, design: &DesignResult) -> Option<String> {
    let changed = || design.changes.keys();
    if design.device.is_some() {
        Some(format!(
            "it has sources and libraries of its own, without which your build would fail\nBuild it with the Makefile \
             in designs/{}, or name a design for the CPU with --design.",
            design.name
        ))
    } else if design.status != Status::Verified {
        Some(format!("it is not verified: {}", design.reason.as_deref().unwrap_or("it has not run")))
    } else if program.digests.is_empty() || !changed().chain(program.digests.keys()).all(|it| is_downward(it.as_ref()))
    {
        Some("result.json does not say which files it was made from; optimize again".into())
    } else if let Some(path) = changed().find(|path| program.generated.contains(path)) {
        Some(format!("it changes {path}, which your build generates; take changes.patch to what that is made from"))
    } else {
        let added = changed().find(|path| !program.digests.contains_key(*path) && is_source(path.as_ref()));
        added.map(|path| format!("it adds the source {path}, which your build would not compile"))
    }
}

/// Where else a new header must be: others may reach a changed link's target directly, and look for it there.
fn beside_targets(header: &Path, top: &Path, design: &DesignResult) -> Vec<PathBuf> {
    let links =
        design.changes.keys().map(|path| top.join(path)).filter(|it| it.is_symlink() && it.parent() == header.parent());
    links.map(|link| paths::real(&link).with_file_name(header.file_name().unwrap_or_default())).collect()
}

/// `None` if there is no such file.
fn present(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    Ok(path.symlink_metadata().is_ok().then(|| paths::read(path)).transpose()?)
}

/// The proofs rest on the files that a design leaves alone too. One that is gone has been cleaned away, or else a file
/// that included it has changed.
fn stale_inputs(program: &ProgramResult, design: &DesignResult, top: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut stale = Vec::new();
    for (path, expected) in &program.digests {
        let is_exempt = design.changes.contains_key(path) || program.generated.contains(path);
        if !is_exempt && present(&top.join(path))?.is_some_and(|text| digest(&text) != *expected) {
            stale.push(top.join(path));
        }
    }
    Ok(stale)
}

fn notes(outcome: &Outcome, design: &DesignResult) -> Vec<String> {
    let (program, mut notes) = (&outcome.program, Vec::new());
    notes.extend(design.reason.as_ref().map(|reason| format!("It was not chosen: {reason}.")));
    if design.compiler != outcome.designs[0].compiler {
        notes.push(format!("It was tuned and checked with {}, and the flags are for that compiler.", design.compiler));
    }
    if !program.given_flags.is_empty() {
        notes.push(format!("It was tuned with {}, so build with that too.", program.given_flags.join(" ")));
    }
    let generated = Some(program.generated.join(", ")).filter(|names| !names.is_empty());
    let generated = generated.map(|names| format!(", and for {names} as it was generated")).unwrap_or_default();
    notes.push(format!(
        "It is proved for the present code and macros{generated}. To change those, undo it and optimize again."
    ));
    let shared = program.shared.iter().filter(|path| design.changes.contains_key(*path));
    notes.extend(
        shared.map(|path| format!("Other programs may include {path}. It is proved only for this one's macros.")),
    );
    notes
}
