//! The rewrites worth measuring for one loop.

use std::rc::Rc;

use bstr::BString;
use hotloop_analysis::{Analyzer, FpMode, Independence, LoopFacts};
use hotloop_ir::LoopId;
use hotloop_transform::support::Support;
use hotloop_transform::{Nest, Recipe, Rendered, Threshold, Vectors};

pub use hotloop_transform::Knobs;

/// Below this many iterations, the next loop's are shared out too.
const FEW_ITERATIONS: f64 = 256.0;
/// A loop shorter than this may do better without threads.
const BRIEF_SECONDS: f64 = 1e-3;
/// How many depths of a nest are tried as the vector loop.
const MOST_LEVELS: usize = 2;

/// What the profile and the machine say, to guide the choice of candidates.
#[derive(Clone, Copy, Debug)]
pub struct Guidance {
    pub fp: FpMode,
    pub vector_bytes: u32,
    /// Iterations for each entry of the loop, on average.
    pub trip_count: Option<f64>,
    pub seconds_per_entry: Option<f64>,
}

/// One way to write a loop.
pub struct Candidate<'p> {
    /// Unique among a loop's candidates: `threads`, `threads+lanes1x4`.
    pub name: String,
    /// What it does, as phrases for the report.
    pub steps: Vec<String>,
    /// Built with `-ffp-contract=off`, it gives the original's bits.
    pub is_exact: bool,
    pub uses_threads: bool,
    pub takes_schedule: bool,
    pub can_stop_early: bool,
    /// It has `omp simd` loops, which the compiler's remarks should confirm.
    pub expects_vectors: bool,
    /// Some of those run over the lanes of a block.
    pub has_lanes: bool,
    pub has_vector_math: bool,
    /// The memory that a check compares, the same for all of a loop's candidates.
    pub proof: Independence<'p>,
    subject: Rc<Subject<'p>>,
    recipe: Recipe,
    plain: Rendered,
}

/// A candidate's text.
pub struct Rewrite {
    /// One statement to put in the place of the loop's span, indented and with line ends to match.
    pub text: BString,
    pub support: Support,
}

impl Candidate<'_> {
    pub fn render(&self, knobs: &Knobs) -> Rewrite {
        // Knobs only fill gaps in text that has been printed once already.
        let Rendered { text, support, .. } =
            self.subject.render(self.recipe, knobs).unwrap_or_else(|_| self.plain.clone());
        Rewrite { text, support }
    }

    /// The user's loop, changed only to obey [`Knobs::iterations`].
    pub fn render_original(&self, knobs: &Knobs) -> BString {
        hotloop_transform::original(&self.subject.nest, knobs)
    }
}

/// A loop, with the other instances of it if it is in a template.
struct Subject<'p> {
    nest: Nest<'p>,
    others: Vec<Nest<'p>>,
    threshold: Threshold,
    is_interchanged: bool,
}

impl Subject<'_> {
    fn render(&self, recipe: Recipe, knobs: &Knobs) -> Result<Rendered, String> {
        let mut rendered = hotloop_transform::render(&self.nest, recipe, &self.threshold, knobs)?;
        for other in &self.others {
            let instance = hotloop_transform::render(other, recipe, &self.threshold, knobs)?;
            if instance.text != rendered.text {
                return Err("the instances of its template need different code".into());
            }
            rendered.is_exact &= instance.is_exact;
        }
        Ok(rendered)
    }
}

/// The candidates for a loop, most promising first; or why there are none, as a clause. A serial loop may have some,
/// through an interchange.
pub fn candidates<'p>(
    analyzer: &Analyzer<'p>,
    site: LoopId,
    facts: &LoopFacts<'p>,
    guidance: &Guidance,
) -> Result<Vec<Candidate<'p>>, String> {
    let written = &analyzer.whole.program[site];
    if let Some(why) = &written.frozen {
        return Err(why.clone());
    } else if written.has_openmp {
        return Err("it already has an OpenMP directive".into());
    } else if !written.pragmas.is_empty() {
        return Err("it has a pragma of its own, which a rewrite would separate from it".into());
    }
    let is_interchanged = facts.proofs.is_empty();
    let nests: Option<Vec<Nest>> = if is_interchanged {
        written.functions.iter().map(|function| hotloop_transform::interchanged(analyzer, site, *function)).collect()
    } else {
        facts.proofs.iter().map(|proof| Nest::new(analyzer, proof.clone())).collect()
    };
    let mut others = nests.unwrap_or_default();
    let nest = others.pop().ok_or("its iterations are not known to be independent")?;
    let per_iteration =
        guidance.seconds_per_entry.zip(guidance.trip_count).map(|(seconds, trips)| seconds / trips.max(1.0));
    let threshold = hotloop_transform::threshold(&nest, per_iteration.filter(|_| !is_interchanged));

    let subject = Rc::new(Subject { nest, others, threshold, is_interchanged });
    let mut menu = Menu { subject, guidance, chosen: Vec::new(), refusal: None };
    menu.fill();
    match menu.refusal {
        Some(why) if menu.chosen.is_empty() => Err(why),
        _ => Ok(menu.chosen),
    }
}

struct Menu<'g, 'p> {
    subject: Rc<Subject<'p>>,
    guidance: &'g Guidance,
    chosen: Vec<Candidate<'p>>,
    refusal: Option<String>,
}

fn kernel(threads: bool, vectors: Option<Vectors>, may_round: bool) -> Recipe {
    Recipe::Kernel { threads, vectors, may_round }
}

impl Menu<'_, '_> {
    fn fill(&mut self) {
        let may_round = self.guidance.fp != FpMode::Exact;
        let threads = self.try_out(kernel(true, None, false)).is_some();
        let shapes = self.vector_shapes(threads, may_round);
        let mut shapes = shapes.into_iter();
        let favourite = shapes.next();
        favourite.into_iter().for_each(|vectors| self.offer(kernel(threads, Some(vectors), may_round)));

        let has_text = !self.subject.is_interchanged && self.try_out(Recipe::InPlace { collapses: false }).is_some();
        self.offer(if has_text { Recipe::InPlace { collapses: false } } else { kernel(true, None, false) });
        if has_text && self.guidance.trip_count.is_some_and(|trips| trips < FEW_ITERATIONS) {
            self.offer(Recipe::InPlace { collapses: true });
        }
        shapes.for_each(|vectors| self.offer(kernel(threads, Some(vectors), may_round)));
        if self.guidance.seconds_per_entry.is_some_and(|seconds| seconds < BRIEF_SECONDS)
            || self.subject.nest.has_histograms()
        {
            favourite.into_iter().for_each(|vectors| self.offer(kernel(false, Some(vectors), may_round)));
        }
        if !threads {
            self.offer(Recipe::Atomic);
        }

        // For a program that turns out too sensitive to rounding.
        let has_exact_vectors = self.chosen.iter().any(|it| it.is_exact && it.expects_vectors);
        if may_round && !has_exact_vectors {
            let threads = self.try_out(kernel(true, None, false)).is_some_and(|it| it.is_exact);
            let exact = self.vector_shapes(threads, false).into_iter().next();
            exact.into_iter().for_each(|vectors| self.offer(kernel(threads, Some(vectors), false)));
        }
    }

    /// The ways to vectorise the nest, most promising first.
    fn vector_shapes(&mut self, threads: bool, may_round: bool) -> Vec<Vectors> {
        let mut levels: Vec<(Vectors, Rendered)> = Vec::new();
        for level in 0..self.subject.nest.depth().min(4) {
            let vectors = Vectors {
                level,
                registers: Some(4),
                vector_bytes: self.guidance.vector_bytes as usize,
                skips_idle_branches: false,
                packs_members: false,
            };
            let rendered = self.try_out(kernel(threads, Some(vectors), may_round));
            let is_new =
                |it: &Rendered| it.vectorised.loops() > 0 && levels.iter().all(|(_, known)| known.text != it.text);
            levels.extend(rendered.filter(is_new).map(|rendered| (vectors, rendered)));
        }
        // Fewer gathers first, then no idle lanes, then no sum across a vector.
        levels.sort_by_key(|(_, it)| {
            (it.vectorised.traffic.scattered, it.vectorised.traffic.has_uneven_loops, it.vectorised.sums_across_lanes)
        });
        let least = levels.first().map_or(0, |(_, it)| it.vectorised.traffic.scattered);
        levels.retain(|(vectors, it)| vectors.level == 0 || it.vectorised.traffic.scattered == least);
        let innermost = levels.iter().position(|(vectors, _)| vectors.level == 0);
        let kept = levels.into_iter().enumerate().filter(|(rank, _)| *rank < MOST_LEVELS || Some(*rank) == innermost);

        let (mut shapes, mut variations) = (Vec::new(), Vec::new());
        for (rank, (vectors, Rendered { vectorised, .. })) in kept {
            let has_gathers = vectorised.traffic.scattered > 0;
            let packed = Vectors { packs_members: true, ..vectors };
            shapes.push(if has_gathers && vectorised.simd_loops > 0 { packed } else { vectors });
            if rank == 0 && vectorised.has_costly_branch {
                variations.push(Vectors { skips_idle_branches: true, registers: Some(2), ..vectors });
            }
            if vectorised.lane_loops > 0 && vectorised.traffic.scattered == least && variations.len() < 2 {
                variations.push(Vectors { registers: Some(if vectorised.is_light { 8 } else { 2 }), ..vectors });
                variations
                    .extend((vectorised.traffic.contiguous > 0).then_some(Vectors { registers: None, ..vectors }));
            }
        }
        [shapes, variations].concat()
    }

    fn try_out(&mut self, recipe: Recipe) -> Option<Rendered> {
        self.subject.render(recipe, &Knobs::default()).map_err(|why| self.refusal = Some(why)).ok()
    }

    fn offer(&mut self, recipe: Recipe) {
        let Some(plain) = self.try_out(recipe) else { return };
        if self.chosen.iter().any(|known| known.plain.text == plain.text) {
            return;
        }
        let nest = &self.subject.nest;
        let mut name = name(recipe, &plain, self.guidance.fp);
        if self.subject.is_interchanged {
            name.insert_str(0, "interchange+");
        }
        self.chosen.push(Candidate {
            name,
            steps: plain.steps.clone(),
            is_exact: plain.is_exact,
            uses_threads: plain.uses_threads,
            takes_schedule: plain.takes_schedule,
            can_stop_early: !self.subject.is_interchanged && hotloop_transform::can_stop_early(nest),
            expects_vectors: plain.vectorised.loops() > 0,
            has_lanes: plain.vectorised.lane_loops > 0,
            has_vector_math: !plain.support.needs.vector_math.is_empty(),
            proof: nest.proof.clone(),
            subject: self.subject.clone(),
            recipe,
            plain,
        });
    }
}

fn name(recipe: Recipe, rendered: &Rendered, fp: FpMode) -> String {
    let mut parts: Vec<String> = rendered.uses_threads.then(|| "threads".into()).into_iter().collect();
    match recipe {
        Recipe::InPlace { collapses } => parts.extend(collapses.then(|| "collapse".into())),
        Recipe::Atomic => parts.push("atomic".into()),
        Recipe::Kernel { vectors: None, .. } => {}
        Recipe::Kernel { vectors: Some(vectors), may_round, .. } => {
            parts.push(match rendered.vectorised.width {
                0 => "simd".into(),
                width if vectors.level > 1 => format!("outer{}-lanes{width}", vectors.level),
                width if vectors.level == 1 => format!("outer-lanes{width}"),
                width => format!("lanes{width}"),
            });
            parts.extend(rendered.vectorised.is_packed.then(|| "packed".into()));
            parts.extend(vectors.skips_idle_branches.then(|| "skip".into()));
            parts.extend((!may_round && fp != FpMode::Exact).then(|| "exact".into()));
        }
    }
    parts.join("+")
}
