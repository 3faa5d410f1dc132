//! Chooses the loops to rewrite.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use hotloop_analysis::{Analyzer, FpMode, LoopFacts};
use hotloop_ir::{LoopId, Node, Program};
use hotloop_runner::replay::{MOST_SITES, MOST_VARIANTS};
use hotloop_runner::{LoopProfile, Profile};
use hotloop_targets::cpu::{Candidate, Guidance, Machine, candidates, pipeline, schedules};
use hotloop_transform::watch::Watch;

use super::balance::Balance;
use super::nesting::loops_inside;
use super::search::FIRST_CANDIDATE;
use crate::{LoopResult, Options};

/// Once the main loops are ten times faster, even this share of the original's time matters.
pub const LEAST_SHARE: f64 = 0.005;
const MOST_HOT_LOOPS: usize = 48;
/// Candidates take long to compile, so a loop with a small share gets only the most promising.
const MINOR_SHARE: f64 = 0.03;
const MINOR_CANDIDATES: usize = 3;

/// What the profile says of a loop.
#[derive(Clone, Copy, Debug)]
pub struct Heat {
    pub share: f64,
    pub seconds: f64,
    /// `None` for a loop that was not counted.
    pub entries: Option<u64>,
    pub trip_count: Option<f64>,
}

impl Heat {
    /// `seconds` is the whole run's.
    pub fn of_profile(profile: Profile, seconds: f64) -> BTreeMap<LoopId, Heat> {
        let heat = |LoopProfile { share, entries, trip_count, .. }| Heat {
            share,
            seconds: share * seconds,
            entries,
            trip_count,
        };
        profile.loops.into_iter().map(|(id, found)| (id, heat(found))).collect()
    }

    pub fn seconds_per_entry(self) -> Option<f64> {
        Some(self.seconds / self.entries?.max(1) as f64)
    }
}

/// What a search needs to know of a candidate.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub steps: usize,
    pub is_exact: bool,
    pub uses_threads: bool,
    pub takes_schedule: bool,
    pub expects_vectors: bool,
}

impl Shape {
    pub fn of(candidate: &Candidate) -> Shape {
        let Candidate { is_exact, uses_threads, takes_schedule, expects_vectors, .. } = *candidate;
        Shape { steps: candidate.steps.len(), is_exact, uses_threads, takes_schedule, expects_vectors }
    }
}

/// A loop that is to be tuned.
pub struct HotLoop<'p> {
    pub id: LoopId,
    pub heat: Option<Heat>,
    pub candidates: Vec<Candidate<'p>>,
    pub watch: Watch,
    /// It is too long to run whole, so trials run only this many iterations.
    pub iterations: Option<u64>,
    /// It can't be cut short, and one entry would use up the budget.
    pub is_vast: bool,
    /// The reference has saved its results at its first entry.
    pub has_saved_results: bool,
    /// It has saved those of all the iterations instead, though trials run only some.
    pub has_whole_results: bool,
    /// A serial nest around it that is tuned too. Whichever gains more is rewritten.
    pub rival: Option<LoopId>,
}

pub struct Chooser<'c, 'p> {
    pub analyzer: &'c Analyzer<'p>,
    pub options: &'c Options,
    pub heats: &'c BTreeMap<LoopId, Heat>,
    pub machine: Machine,
}

impl HotLoop<'_> {
    pub fn entries(&self) -> Option<u64> {
        self.heat?.entries
    }

    /// Candidates are held against the reference's results of all its iterations. Those of a nest with a schedule may
    /// build on each other, so that the first say little of what rounding does to the last.
    pub fn needs_whole_check(&self) -> bool {
        self.is_vast || (self.iterations.is_some() && self.candidates.iter().any(|it| it.schedule().is_some()))
    }

    pub fn has_product(&self) -> bool {
        self.candidates.iter().any(|candidate| candidate.schedule().is_some_and(|traits| traits.has_product))
    }

    pub fn has_node(&self, test: &mut dyn FnMut(Node) -> bool) -> bool {
        let mut body = self.candidates.iter().take(1).flat_map(|candidate| &candidate.region().root.body);
        body.any(|stmt| Node::Stmt(stmt).any(&mut |node| test(node)))
    }

    pub fn balance(&self) -> Balance {
        self.candidates.first().map_or(Balance::Unknown, |candidate| Balance::of(&candidate.region().root))
    }
}

/// A loop that might be chosen.
struct Considered<'p> {
    id: LoopId,
    share: f64,
    inside: BTreeSet<LoopId>,
    facts: LoopFacts<'p>,
    /// The candidates that run its iterations in any order. They take long to write, and most loops are inside another.
    menu: OnceCell<Result<RefCell<Vec<Candidate<'p>>>, String>>,
}

impl Considered<'_> {
    /// It has no such candidates, or they need a flag to be clear, which it may never be.
    fn may_lose(&self) -> bool {
        !self.menu.get().is_some_and(Result::is_ok) || self.facts.proofs.iter().any(|proof| proof.omits_branches)
    }
}

impl<'p> Chooser<'_, 'p> {
    /// The loops to tune, hottest first, of which none runs inside another but its rival; and a record of each that was
    /// considered.
    pub fn choose(&self, named: Option<&BTreeSet<LoopId>>) -> (Vec<HotLoop<'p>>, BTreeMap<LoopId, LoopResult>) {
        let program = self.analyzer.whole.program;
        let share = |id: LoopId| self.heats.get(&id).map_or(0.0, |heat| heat.share);
        let matters = |id: &LoopId| named.map_or(share(*id) >= LEAST_SHARE, |named| named.contains(id));
        let trip_counts = self.heats.iter().filter_map(|(&id, heat)| Some((id, heat.trip_count?))).collect();
        let (mut results, mut considered) = (BTreeMap::new(), Vec::new());
        for id in program.loop_ids().filter(matters) {
            let facts = self.analyzer.analyze(id);
            results.insert(id, describe_loop(program, id, self.heats.get(&id), facts.clone()));
            let inside = loops_inside(program, id);
            considered.push(Considered { id, share: share(id), inside, facts, menu: OnceCell::new() });
        }
        let is_independent = |each: &Considered<'p>| {
            let write = || candidates(self.analyzer, each.id, &each.facts, &self.guidance(each.id, &trip_counts));
            each.menu.get_or_init(|| write().map(RefCell::new)).is_ok()
        };

        let depth = |id: LoopId| considered.iter().filter(|outer| outer.inside.contains(&id)).count();
        let mut order: Vec<&Considered> = considered.iter().collect();
        order.sort_by(|a, b| depth(a.id).cmp(&depth(b.id)).then(b.share.total_cmp(&a.share)));
        let mut chosen: Vec<(&Considered, HotLoop)> = Vec::new();
        for next in order {
            let is_minor = named.is_none() && next.share < MINOR_SHARE;
            let hot = self.rival(next, &chosen).and_then(|rival| {
                let has_menu = is_independent(next);
                if let Some(reason) =
                    has_menu.then(|| self.reason_to_descend(next, &considered, &is_independent)).flatten()
                {
                    return Err(reason);
                }
                let guidance = self.guidance(next.id, &trip_counts);
                let mut scheduled = schedules(self.analyzer, next.id, &guidance, !has_menu).unwrap_or_default();
                if scheduled.is_empty() && !has_menu {
                    scheduled.extend(pipeline(self.analyzer, next.id, &guidance));
                    let relied_on = scheduled.iter().flat_map(Candidate::assumptions).map(|it| assumption(program, it));
                    results.entry(next.id).and_modify(|result| result.assumptions.extend(relied_on));
                }
                let menu = next.menu.get().and_then(|menu| menu.as_ref().ok()).map(RefCell::take);
                let all = interleaved(scheduled, menu.unwrap_or_default());
                self.prepare(next.id, all, is_minor).map(|hot| HotLoop { rival, ..hot })
            });
            let left_alone = match (next.menu.get(), next.facts.proofs.is_empty()) {
                (Some(Ok(_)), _) | (None, false) => hot.as_ref().err(),
                (Some(Err(why)), false) => Some(why),
                (_, true) => None,
            };
            results.entry(next.id).and_modify(|result| result.left_alone = left_alone.cloned());
            chosen.extend(hot.ok().map(|hot| (next, hot)));
        }

        chosen.sort_by(|a, b| b.0.share.total_cmp(&a.0.share));
        let mut hot: Vec<HotLoop> = chosen.into_iter().map(|(_, hot)| hot).collect();
        for HotLoop { id, .. } in
            hot.split_off(hot.len().min(if named.is_some() { MOST_SITES } else { MOST_HOT_LOOPS }))
        {
            results.entry(id).and_modify(|result| result.left_alone = Some("too many loops take more time".into()));
        }
        (hot, results)
    }

    fn guidance<'g>(&self, id: LoopId, trip_counts: &'g BTreeMap<LoopId, f64>) -> Guidance<'g> {
        let (heat, fp, machine) = (self.heats.get(&id), self.options.fp, self.machine);
        let seconds_per_entry = heat.and_then(|heat| heat.seconds_per_entry());
        Guidance { fp, machine, trip_count: trip_counts.get(&id).copied(), trip_counts, seconds_per_entry }
    }

    /// The chosen loop that `next` would compete with, or why it can't be tuned beside those.
    fn rival(&self, next: &Considered, chosen: &[(&Considered, HotLoop)]) -> Result<Option<LoopId>, String> {
        let program = self.analyzer.whole.program;
        let mut nested =
            chosen.iter().rev().filter(|(other, _)| other.inside.contains(&next.id) || next.inside.contains(&other.id));
        let Some((outer, hot)) = nested.next() else { return Ok(None) };
        // Nothing inside a product comes near its panels.
        let is_open = outer.may_lose() && !hot.has_product() && hot.rival.is_none() && !next.inside.contains(&outer.id);
        if is_open && nested.next().is_none() {
            return Ok(Some(outer.id));
        }
        Err(format!(
            "it runs inside the loop at {}, which was tuned instead",
            program.files.describe(program[outer.id].span)
        ))
    }

    /// Why the loops inside `outer` are the better ones to rewrite.
    fn reason_to_descend(
        &self,
        outer: &Considered,
        all: &[Considered<'p>],
        is_independent: &dyn Fn(&Considered<'p>) -> bool,
    ) -> Option<String> {
        let inner: Vec<_> = all.iter().filter(|each| outer.inside.contains(&each.id)).collect();
        // Time in the other loops that call it and get threads is not lost.
        let shared_out = |each: &Considered| -> f64 {
            let is_caller = |it: &&Considered| it.inside.contains(&each.id) && !it.facts.proofs.is_empty();
            let callers: Vec<_> = all.iter().filter(is_caller).collect();
            let outermost = callers.iter().filter(|it| !callers.iter().any(|other| other.inside.contains(&it.id)));
            outermost.map(|it| it.share).sum()
        };
        if inner.iter().any(|each| each.share > 2.0 * outer.share.max(shared_out(each)) && is_independent(each)) {
            return Some("a loop that it calls spends more time elsewhere, and threads must not nest".into());
        }
        let busy = |id: LoopId| {
            let (trips, cores) = (self.heats.get(&id)?.trip_count?.max(1.0), f64::from(self.machine.threads));
            Some(trips / ((trips / cores).ceil() * cores))
        };
        let outer_busy = busy(outer.id)?;
        let better: Vec<_> = inner
            .iter()
            .filter(|each| busy(each.id).is_some_and(|b| 0.8 * b > outer_busy) && is_independent(each))
            .collect();
        let outermost = better.iter().filter(|each| !better.iter().any(|other| other.inside.contains(&each.id)));
        let covered: f64 = outermost.map(|each| each.share).sum();
        (covered > 0.7 * outer.share).then(|| format!("it has too few iterations for {} cores", self.machine.threads))
    }

    fn prepare(&self, id: LoopId, mut candidates: Vec<Candidate<'p>>, is_minor: bool) -> Result<HotLoop<'p>, String> {
        let heat = self.heats.get(&id).copied();
        candidates.retain(|candidate| candidate.is_exact || self.options.fp != FpMode::Exact);
        let most = if is_minor { MINOR_CANDIDATES } else { (MOST_VARIANTS - FIRST_CANDIDATE) as usize };
        let first_exact = candidates.iter().position(|candidate| candidate.is_exact);
        let kept = candidates.into_iter().enumerate().filter(|&(index, _)| index < most || Some(index) == first_exact);
        let mut candidates: Vec<Candidate> = kept.map(|(_, candidate)| candidate).collect();

        let iterations = heat.and_then(|heat| self.iterations_to_run(heat, &candidates));
        candidates.retain(|candidate| candidate.can_stop_early || iterations.is_none());
        let first =
            candidates.iter().min_by_key(|candidate| candidate.schedule().is_some()).ok_or("no rewrite suits it")?;
        let watch = first.watch().map_err(|why| format!("its results can't be checked, as {why}"))?;
        let vast = (self.options.budget.as_secs_f64() / 2.0).max(5.0);
        Ok(HotLoop {
            is_vast: iterations.is_none() && heat.and_then(Heat::seconds_per_entry) > Some(vast),
            id,
            heat,
            candidates,
            watch,
            iterations,
            has_saved_results: false,
            has_whole_results: false,
            rival: None,
        })
    }

    /// A loop is tuned whole if the budget allows, since its first iterations may be untypical.
    fn iterations_to_run(&self, heat: Heat, candidates: &[Candidate]) -> Option<u64> {
        let (trips, seconds) = (heat.trip_count?, heat.seconds_per_entry()?);
        // Tiles and panels show their worth only on a large part.
        let has_schedule = candidates.iter().any(|candidate| candidate.schedule().is_some());
        let affordable = (self.options.budget.as_secs_f64() / if has_schedule { 5.0 } else { 40.0 }).max(0.5);
        let can_stop = |candidate: &Candidate| candidate.can_stop_early;
        let is_long = seconds > affordable * if candidates.iter().all(can_stop) { 1.0 } else { 5.0 };
        let part = trips * affordable / 4.0 / seconds;
        // Whole blocks of lanes for every thread.
        let block = if trips > f64::from(256 * self.machine.threads) {
            32 * self.machine.threads
        } else {
            2 * self.machine.threads
        };
        let iterations = (part.max(1.0) as u64).checked_next_multiple_of(block.into())?;
        (is_long && candidates.iter().any(can_stop) && (iterations as f64) < trips).then_some(iterations)
    }
}

fn assumption(program: &Program, remark: &hotloop_analysis::Remark) -> String {
    format!("{}: {}", program.files.describe(remark.span), remark.text)
}

pub fn describe_loop(program: &Program, id: LoopId, heat: Option<&Heat>, facts: LoopFacts) -> LoopResult {
    let function = program[id].functions.first().map(|&function| &program[function]);
    let (span, file) = (program[id].span, &program.files[program[id].span.file]);
    let rest = &file.bytes()[file.line_start(span.start).max(file.text_start()) as usize..];
    let first_line = rest.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
    LoopResult {
        file: program.files.path(program[id].span).display().to_string(),
        line: program.files.position(program[id].span).line,
        last_line: file.position(span.end).line,
        text: String::from_utf8_lossy(first_line.trim_ascii()).into(),
        function: function.map_or(String::new(), |function| format!("{}{}", function.qualifier, function.name)),
        share: heat.map(|heat| heat.share),
        entries: heat.and_then(|heat| heat.entries),
        trip_count: heat.and_then(|heat| heat.trip_count),
        verdict: facts.verdict,
        reason: facts.reason,
        advice: facts.advice,
        assumptions: facts.assumptions.iter().map(|remark| assumption(program, remark)).collect(),
        left_alone: None,
        candidates: Vec::new(),
        trials: Vec::new(),
        gpu: None,
        fpga: None,
    }
}

/// Both kinds of candidate in turn, as the budget may run out. Beside a product's panels, one of the others is enough.
fn interleaved<'p>(schedules: Vec<Candidate<'p>>, mut others: Vec<Candidate<'p>>) -> Vec<Candidate<'p>> {
    let has_product = schedules.first().and_then(Candidate::schedule).is_some_and(|traits| traits.has_product);
    others.truncate(if has_product { 1 } else { usize::MAX });
    let mut all: Vec<_> = schedules.into_iter().enumerate().chain(others.into_iter().enumerate()).collect();
    all.sort_by_key(|(rank, _)| if has_product { 0 } else { *rank });
    all.into_iter().map(|(_, candidate)| candidate).collect()
}
