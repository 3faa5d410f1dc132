//! Chooses the loops to rewrite.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hotloop_analysis::{Analyzer, FpMode, LoopFacts};
use hotloop_ir::{FunctionId, LoopId, Node, Program, Stmt, StmtKind};
use hotloop_runner::replay::{MOST_SITES, MOST_VARIANTS};
use hotloop_targets::cpu::{Candidate, Guidance, candidates};
use hotloop_transform::watch::{Watch, watch};

use super::nesting::{loops_inside, loops_under};
use super::search::FIRST_CANDIDATE;
use crate::{Error, LoopResult, Options};

/// Once the main loops are ten times faster, even this share of the original's time matters.
const LEAST_SHARE: f64 = 0.005;
const MOST_HOT_LOOPS: usize = 16;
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
    /// The reference has saved its results at its first entry.
    pub has_saved_results: bool,
}

pub struct Chooser<'c, 'p> {
    pub analyzer: &'c Analyzer<'p>,
    pub options: &'c Options,
    pub heats: &'c BTreeMap<LoopId, Heat>,
    pub cores: u32,
    pub vector_bytes: u32,
}

/// The loops that `--function` and `--loop` name; `None` if there are no such options.
pub fn named_loops(program: &Program, options: &Options) -> Result<Option<BTreeSet<LoopId>>, Error> {
    let mut named = BTreeSet::new();
    for name in &options.functions {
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

impl HotLoop<'_> {
    pub fn entries(&self) -> Option<u64> {
        self.heat?.entries
    }

    pub fn has_node(&self, test: &mut dyn FnMut(Node) -> bool) -> bool {
        let mut body = self.candidates.iter().take(1).flat_map(|candidate| &candidate.proof.region.root.body);
        body.any(|stmt| Node::Stmt(stmt).any(&mut |node| test(node)))
    }

    /// Whether it holds a loop that ends when the data say so.
    pub fn has_open_ended_work(&self) -> bool {
        let is_exit = &mut |node: Node| matches!(node, Node::Stmt(Stmt { kind: StmtKind::Exit(_), .. }));
        self.has_node(&mut |node| match node {
            Node::Stmt(stmt) => stmt.as_loop().is_some_and(|inner| inner.counter().is_none() || node.any(is_exit)),
            _ => false,
        })
    }
}

/// A loop that might be chosen.
struct Considered<'p> {
    id: LoopId,
    share: f64,
    inside: BTreeSet<LoopId>,
    /// Or why it can't be tuned.
    hot: Result<HotLoop<'p>, String>,
}

impl<'p> Chooser<'_, 'p> {
    /// The loops to tune, hottest first, of which none runs inside another; and a record of each that was considered.
    pub fn choose(&self, named: Option<&BTreeSet<LoopId>>) -> (Vec<HotLoop<'p>>, BTreeMap<LoopId, LoopResult>) {
        let program = self.analyzer.whole.program;
        let share = |id: LoopId| self.heats.get(&id).map_or(0.0, |heat| heat.share);
        let matters = |id: &LoopId| named.map_or(share(*id) >= LEAST_SHARE, |named| named.contains(id));
        let mut results = BTreeMap::new();
        let mut considered = Vec::new();
        for id in program.loop_ids().filter(matters) {
            let facts = self.analyzer.analyze(id);
            let hot = self.prepare(id, &facts, named.is_none() && share(id) < MINOR_SHARE);
            let is_explained = facts.proofs.is_empty();
            let left_alone = hot.as_ref().err().filter(|_| !is_explained).cloned();
            results.insert(id, LoopResult { left_alone, ..self.describe(id, facts) });
            considered.push(Considered { id, share: share(id), inside: loops_inside(program, id), hot });
        }

        let depth = |id: LoopId| considered.iter().filter(|outer| outer.inside.contains(&id)).count();
        let mut order: Vec<&Considered> = considered.iter().filter(|each| each.hot.is_ok()).collect();
        order.sort_by(|a, b| depth(a.id).cmp(&depth(b.id)).then(b.share.total_cmp(&a.share)));
        let mut chosen: Vec<&Considered> = Vec::new();
        for &next in &order {
            let place = |other: &Considered| program.files.describe(program[other.id].span);
            let nested = chosen.iter().find(|other| other.inside.contains(&next.id) || next.inside.contains(&other.id));
            let left_alone = match nested {
                Some(outer) => Some(format!("it runs inside the loop at {}, which was tuned instead", place(outer))),
                None => self.reason_to_descend(next, &order),
            };
            if left_alone.is_none() {
                chosen.push(next);
            }
            results.entry(next.id).and_modify(|result| result.left_alone = left_alone);
        }

        chosen.sort_by(|a, b| b.share.total_cmp(&a.share));
        let mut ids: Vec<LoopId> = chosen.iter().map(|each| each.id).collect();
        for id in ids.split_off(ids.len().min(if named.is_some() { MOST_SITES } else { MOST_HOT_LOOPS })) {
            results.entry(id).and_modify(|result| result.left_alone = Some("too many loops take more time".into()));
        }
        let mut hot: Vec<HotLoop> = considered.into_iter().filter_map(|each| each.hot.ok()).collect();
        hot.retain(|each| ids.contains(&each.id));
        hot.sort_by_key(|each| ids.iter().position(|&id| id == each.id));
        (hot, results)
    }

    /// Why the loops inside `outer` are the better ones to rewrite.
    fn reason_to_descend(&self, outer: &Considered, tunable: &[&Considered]) -> Option<String> {
        let inner: Vec<_> = tunable.iter().filter(|each| outer.inside.contains(&each.id)).collect();
        if inner.iter().any(|each| each.share > 2.0 * outer.share) {
            return Some("a loop that it calls spends more time elsewhere, and threads must not nest".into());
        }
        let busy = |id: LoopId| {
            let (trips, cores) = (self.heats.get(&id)?.trip_count?.max(1.0), f64::from(self.cores));
            Some(trips / ((trips / cores).ceil() * cores))
        };
        let outer_busy = busy(outer.id)?;
        let better: Vec<_> = inner.iter().filter(|each| busy(each.id).is_some_and(|b| 0.8 * b > outer_busy)).collect();
        let outermost = better.iter().filter(|each| !better.iter().any(|other| other.inside.contains(&each.id)));
        let covered: f64 = outermost.map(|each| each.share).sum();
        (covered > 0.7 * outer.share).then(|| format!("it has too few iterations for {} cores", self.cores))
    }

    fn prepare(&self, id: LoopId, facts: &LoopFacts<'p>, is_minor: bool) -> Result<HotLoop<'p>, String> {
        let heat = self.heats.get(&id).copied();
        let guidance = Guidance {
            fp: self.options.fp,
            vector_bytes: self.vector_bytes,
            trip_count: heat.and_then(|heat| heat.trip_count),
            seconds_per_entry: heat.and_then(Heat::seconds_per_entry),
        };
        let mut candidates = candidates(self.analyzer, id, facts, &guidance)?;
        candidates.retain(|candidate| candidate.is_exact || self.options.fp != FpMode::Exact);
        let most = if is_minor { MINOR_CANDIDATES } else { (MOST_VARIANTS - FIRST_CANDIDATE) as usize };
        let first_exact = candidates.iter().position(|candidate| candidate.is_exact);
        let kept = candidates.into_iter().enumerate().filter(|&(index, _)| index < most || Some(index) == first_exact);
        let mut candidates: Vec<Candidate> = kept.map(|(_, candidate)| candidate).collect();

        let iterations = heat.and_then(|heat| self.iterations_to_run(heat, &candidates));
        candidates.retain(|candidate| candidate.can_stop_early || iterations.is_none());
        let first = candidates.first().ok_or("no rewrite suits it")?;
        let watch = watch(&first.proof).map_err(|why| format!("its results can't be checked, as {why}"))?;
        Ok(HotLoop { id, heat, candidates, watch, iterations, has_saved_results: false })
    }

    /// A loop is tuned whole if the budget allows, since its first iterations may be untypical.
    fn iterations_to_run(&self, heat: Heat, candidates: &[Candidate]) -> Option<u64> {
        let (trips, seconds) = (heat.trip_count?, heat.seconds_per_entry()?);
        let affordable = (self.options.budget.as_secs_f64() / 40.0).max(0.5);
        let can_stop = |candidate: &Candidate| candidate.can_stop_early;
        let is_long = seconds > affordable * if candidates.iter().all(can_stop) { 1.0 } else { 5.0 };
        let part = trips * affordable / 4.0 / seconds;
        // Whole blocks of lanes for every thread.
        let block = if trips > f64::from(256 * self.cores) { 32 * self.cores } else { 2 * self.cores };
        let iterations = (part.max(1.0) as u64).next_multiple_of(block.into());
        (is_long && candidates.iter().any(can_stop) && (iterations as f64) < trips).then_some(iterations)
    }

    fn describe(&self, id: LoopId, facts: LoopFacts) -> LoopResult {
        let (program, heat) = (self.analyzer.whole.program, self.heats.get(&id));
        let function = program[id].functions.first().map(|&function| &program[function]);
        let assumption =
            |remark: &hotloop_analysis::Remark| format!("{}: {}", program.files.describe(remark.span), remark.text);
        LoopResult {
            file: program.files.path(program[id].span).display().to_string(),
            line: program.files.position(program[id].span).line,
            function: function.map_or(String::new(), |function| format!("{}{}", function.qualifier, function.name)),
            share: heat.map(|heat| heat.share),
            entries: heat.and_then(|heat| heat.entries),
            trip_count: heat.and_then(|heat| heat.trip_count),
            verdict: facts.verdict,
            reason: facts.reason,
            advice: facts.advice,
            assumptions: facts.assumptions.iter().map(assumption).collect(),
            left_alone: None,
            candidates: Vec::new(),
        }
    }
}
