//! The loops that the user's options name.

use std::collections::BTreeSet;
use std::path::Path;

use hotloop_ir::{FunctionId, LoopId, Program};

use super::nesting::loops_under;
use crate::{Error, Options};

/// The loops that `--function` and `--loop` name; `None` if there are no such options.
pub fn named_loops(program: &Program, options: &Options) -> Result<Option<BTreeSet<LoopId>>, Error> {
    let mut named = BTreeSet::new();
    for name in &options.functions {
        let functions = functions_named(program, name)?;
        let loops: Vec<LoopId> = functions.into_iter().flat_map(|function| loops_under(program, function)).collect();
        if loops.is_empty() {
            return Err(Error::Refused(format!("--function: `{name}` has no loop, nor has anything that it calls")));
        }
        named.extend(loops);
    }
    for (path, line) in &options.loops {
        named.insert(loop_at(program, path, *line)?);
    }
    Ok(Some(named).filter(|named| !named.is_empty()))
}

fn loop_at(program: &Program, path: &Path, line: u32) -> Result<LoopId, Error> {
    let real = path.canonicalize().ok();
    let is_in_file = |id: &LoopId| {
        let own = program.files.path(program[*id].span);
        own.ends_with(path) || (real.is_some() && own.canonicalize().ok() == real)
    };
    let line_of = |id: LoopId| program.files.position(program[id].span).line;
    let place = format!("--loop: no loop starts at {}:{line}", path.display());
    match program.loop_ids().filter(is_in_file).min_by_key(|&id| line_of(id).abs_diff(line)) {
        Some(id) if line_of(id) == line => Ok(id),
        Some(id) => Err(Error::Refused(format!("{place}; the nearest is at line {}", line_of(id)))),
        None => Err(Error::Refused(format!("{place}; `hotloop analyze` lists the loops of the sources"))),
    }
}

/// At least one.
pub fn functions_named(program: &Program, name: &str) -> Result<Vec<FunctionId>, Error> {
    let functions = (0..program.functions.len() as u32).map(FunctionId).filter(|&id| {
        let qualified = format!("::{}{}", program[id].qualifier, program[id].name);
        qualified.ends_with(&format!("::{name}"))
    });
    let functions: Vec<FunctionId> = functions.collect();
    if functions.is_empty() {
        let known = program.functions.iter().map(|function| &function.name);
        let nearest = known.max_by(|a, b| strsim::jaro(a, name).total_cmp(&strsim::jaro(b, name)));
        let hint = nearest.map_or(String::new(), |nearest| format!("; the nearest name is `{nearest}`"));
        return Err(Error::Refused(format!("--function: the sources define no function `{name}`{hint}")));
    }
    Ok(functions)
}
