//! Rewrites a function's affine nests without running anything: `hotloop poly`.

use std::path::Path;

use bstr::BString;
use hotloop_analysis::{Analyzer, FpMode};
use hotloop_ir::{LoopId, Program};
use hotloop_runner::Compiler;
use hotloop_source::{Edit, Model, apply_edits};
use hotloop_targets::cpu::{Candidate, Guidance, Knobs, best_guess};
use hotloop_transform::support::gather_inline;

use crate::Error;
use crate::cpu::{describe_machine, functions_named};

pub struct Request<'r> {
    pub source: &'r Path,
    pub flags: &'r [String],
    pub function: &'r str,
    pub fp: FpMode,
    /// For the loops of each band, outermost first. `None` leaves the schedule and its tiles to the cost model.
    pub tile_sizes: Option<&'r [u32]>,
}

pub struct Rewritten {
    /// The whole file.
    pub text: BString,
    /// For each nest, its place, and what was done or why nothing was.
    pub nests: Vec<(String, Result<Vec<String>, String>)>,
    /// Every file that was read.
    pub inputs: Vec<std::path::PathBuf>,
}

pub fn rewrite_nests(request: &Request) -> Result<Rewritten, Error> {
    let program = hotloop_ir::lower(&Model::parse(&[request.source.into()], request.flags)?);
    let functions = functions_named(&program, request.function)?;
    let file = program.units.first().map(|unit| unit.main_file).ok_or(Error::Refused("the source is empty".into()))?;
    let is_own =
        |id: &LoopId| program[*id].span.file == file && program[*id].functions.iter().any(|it| functions.contains(it));
    let loops: Vec<LoopId> = program.loop_ids().filter(is_own).collect();

    let analyzer = Analyzer::new(&program, request.fp);
    let mut machine = describe_machine(&Compiler::find_all()?[0], request.flags)?;
    // The file may be built for another machine, where threads cost nothing if there is only one.
    machine.threads = machine.threads.max(2);
    let guidance = Guidance {
        fp: request.fp,
        machine,
        trip_count: None,
        trip_counts: &Default::default(),
        seconds_per_entry: None,
    };
    let (mut chosen, mut nests) = (Vec::<(LoopId, Candidate)>::new(), Vec::new());
    for &id in &loops {
        if chosen.iter().all(|(outer, _)| !program[*outer].span.contains(program[id].span)) {
            let candidate = best_guess(&analyzer, id, &guidance, request.tile_sizes);
            nests.push((
                program.files.describe(program[id].span),
                candidate.as_ref().map(|it| it.steps.clone()).map_err(String::clone),
            ));
            chosen.extend(candidate.ok().map(|candidate| (id, candidate)));
        }
    }
    if chosen.is_empty() {
        let reasons =
            nests.iter().filter_map(|(place, outcome)| Some(format!("\n{place}: {}", outcome.as_ref().err()?)));
        let (function, source) = (request.function, request.source.display());
        return Err(Error::Refused(format!(
            "`{function}` has no affine nest in {source}{}",
            reasons.collect::<String>()
        )));
    }
    let text = assemble(&program, &chosen)?.remove(&file).unwrap_or_default();
    Ok(Rewritten { text, nests, inputs: program.files.iter().map(|(_, file)| file.path.clone()).collect() })
}

fn assemble(
    program: &Program,
    chosen: &[(LoopId, Candidate)],
) -> Result<std::collections::BTreeMap<hotloop_source::FileId, BString>, Error> {
    let rewrites: Vec<_> = chosen.iter().map(|(id, candidate)| (*id, candidate.render(&Knobs::default()))).collect();
    let mut edits =
        gather_inline(program, &rewrites.iter().map(|(id, rewrite)| (*id, &rewrite.support)).collect::<Vec<_>>());
    edits.extend(rewrites.iter().map(|(id, rewrite)| Edit::new(program[*id].span, rewrite.text.clone())));
    let files = apply_edits(&program.files, &edits).map_err(|why| Error::Refused(why.to_string()))?;
    if files.len() > 1 {
        return Err(Error::Refused(
            "the nest uses private members of a class in another file; use `hotloop optimize`".into(),
        ));
    }
    Ok(files)
}
