//! Where a run's time goes, loop by loop: shares from sampled call stacks, and trip counts from counters.

mod counters;
mod locate;
mod recording;

use std::collections::BTreeMap;
use std::time::Duration;

use hotloop_ir::{LoopId, Program};

use crate::{Builder, Compiler, Error, Executable, Family, Outcome, Recipe, Result, Runtime, Sandbox, Tree, paths};
use locate::Locator;
use recording::Recording;

/// Less processor time gives too few samples to rank loops by.
const LEAST_SECONDS: f64 = 0.015;
const TALLY_HEADER: &str = "hotloop_tally.h";

#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// Of the whole run.
    pub elapsed: Duration,
    /// The loops that were seen to run.
    pub loops: BTreeMap<LoopId, LoopProfile>,
    /// Set if the run is too short to sample. Its loops then have only counts.
    pub too_quick: Option<Error>,
}

#[derive(Clone, Debug, Default)]
pub struct LoopProfile {
    /// Of the run's processor time, inner loops and callees included.
    pub share: f64,
    /// `None` for a loop that cannot be counted, or is too small to count without slowing the program.
    pub entries: Option<u64>,
    /// Iterations for each entry, on average.
    pub trip_count: Option<f64>,
    /// `share`, split by the nearest loop around it, in its own function or a caller. `None` stands for no loop.
    pub under: BTreeMap<Option<LoopId>, f64>,
}

impl Profile {
    /// The loops entered directly under `parent`, or under no loop, with their shares there, the largest first.
    pub fn children(&self, parent: Option<LoopId>) -> Vec<(LoopId, f64)> {
        let mut children: Vec<(LoopId, f64)> =
            self.loops.iter().filter_map(|(id, facts)| Some((*id, *facts.under.get(&parent)?))).collect();
        children.sort_by(|a, b| b.1.total_cmp(&a.1));
        children
    }
}

/// Builds `tree`, which has no edits, with the profiler and the pinned clock, and runs it.
/// A crash is an error, and so is a run too short to sample.
pub fn profile(
    program: &Program,
    tree: &Tree,
    compiler: &Compiler,
    builder: &Builder,
    sandbox: &Sandbox,
    limit: Duration,
) -> Result<Profile> {
    let profile = survey(program, Recipe::new(compiler, tree), builder, sandbox, limit)?.0;
    profile.too_quick.clone().map_or(Ok(profile), Err)
}

/// Likewise, for a run of any length, with what the run left.
pub fn survey(
    program: &Program,
    recipe: Recipe,
    builder: &Builder,
    sandbox: &Sandbox,
    limit: Duration,
) -> Result<(Profile, Outcome)> {
    let tree = recipe.tree;
    let tiny = counters::tiny_loops(program);
    // Threads would race for the counters.
    let is_threaded = tree.all_flags().any(|flag| flag.starts_with("-fopenmp") || flag == "-pthread");
    let mut tree_built = tree.edited(&if is_threaded { Vec::new() } else { counters::edits(program, &tiny) })?;
    // Counters do not compile everywhere, as where a `goto` enters a loop. The samples need none.
    let executable = build(program, &tree_built, &recipe, builder).or_else(|_| {
        tree_built = tree.clone();
        build(program, tree, &recipe, builder)
    })?;

    let path = sandbox.mailbox().join("profile");
    paths::write(&path, b"")?;
    let outcome = sandbox.run(&executable, &[("HOTLOOP_PROFILE", path.as_os_str())], limit)?.survived()?;
    let recording = Recording::parse(&paths::read(&path)?);
    let seconds: f64 = recording.samples.iter().map(|sample| sample.seconds).sum();
    let too_quick = (seconds < LEAST_SECONDS).then(|| Error::TooQuick(Duration::from_secs_f64(LEAST_SECONDS)));

    let mut loops: BTreeMap<LoopId, LoopProfile> = BTreeMap::new();
    let mut locator = Locator::new(program, &tree_built, builder, &executable)?;
    for sample in recording.samples.iter().filter(|_| too_quick.is_none()) {
        let mut parent = None;
        for id in locator.loops_around(&sample.addresses) {
            let facts = loops.entry(id).or_default();
            facts.share += sample.seconds / seconds;
            facts.trip_count = tiny.get(&id).copied();
            *facts.under.entry(parent.replace(id)).or_default() += sample.seconds / seconds;
        }
    }
    for (id, [entries, trips]) in program.loop_ids().zip(recording.counts).filter(|(_, [entries, _])| *entries > 0) {
        let facts = loops.entry(id).or_default();
        facts.entries = Some(entries);
        facts.trip_count = Some(trips as f64 / entries as f64);
    }
    Ok((Profile { elapsed: outcome.elapsed, loops, too_quick }, outcome))
}

fn build(program: &Program, tree: &Tree, recipe: &Recipe, builder: &Builder) -> Result<Executable> {
    let mut tree = tree.clone();
    tree.add(TALLY_HEADER, include_str!("../runtime/hotloop_tally.h"));
    tree.link_flags.retain(|flag| flag != "-Wl,-s");
    tree.flags.retain(|flag| flag != "-s");
    let text = format!("#define HOTLOOP_LOOPS {}\n{}", program.loops.len(), include_str!("../runtime/sampler.c"));
    let flags = ["-g1", "-w", "-fasynchronous-unwind-tables", "-include", TALLY_HEADER];
    // Functions that GCC merges would all get the lines of one.
    let unmerged = (recipe.compiler.family == Family::Gcc).then_some("-fno-ipa-icf");
    builder.build(
        &Recipe { tree: &tree, ..recipe.clone() }
            .flags(flags)
            .flags(unmerged)
            .pinned()
            .runtime(Runtime { name: "sampler.c", text }),
    )
}
