//! The rewrites worth measuring for a loop whose iterations are independent.

use std::rc::Rc;

use hotloop_analysis::{Analyzer, FpMode, LoopFacts};
use hotloop_ir::{LoopId, walk};
use hotloop_transform::{Knobs, Nest, Recipe, Rendered, Threshold, Vectors, refuse_fixed_text};

use super::candidate::{Candidate, Guidance, Writer};

/// Below this many iterations, the next loop's are shared out too.
const FEW_ITERATIONS: f64 = 256.0;
/// A loop shorter than this may do better without threads.
const BRIEF_SECONDS: f64 = 1e-3;
/// How many depths of a nest are tried as the vector loop.
const MOST_LEVELS: usize = 2;
/// A larger nest gets only threads: each copy of it takes seconds to write and to compile.
const MOST_NODES: usize = 2500;

/// A loop, with the other instances of it if it is in a template.
pub(super) struct Subject<'p> {
    pub nest: Nest<'p>,
    others: Vec<Nest<'p>>,
    threshold: Threshold,
    pub is_interchanged: bool,
}

impl Subject<'_> {
    pub fn render(&self, recipe: Recipe, knobs: &Knobs) -> Result<Rendered, String> {
        hotloop_transform::render_alike(&self.nest, &self.others, recipe, &self.threshold, knobs)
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
    refuse_fixed_text(written)?;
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
    guidance: &'g Guidance<'g>,
    chosen: Vec<Candidate<'p>>,
    refusal: Option<String>,
}

fn kernel(threads: bool, vectors: Option<Vectors>, may_round: bool) -> Recipe {
    Recipe::Kernel { threads, vectors, may_round }
}

impl Menu<'_, '_> {
    fn fill(&mut self) {
        if self.is_bulky() {
            let recipes = [Recipe::InPlace { collapses: false }, kernel(true, None, false)];
            for recipe in recipes.into_iter().skip(self.subject.is_interchanged.into()) {
                self.offer(recipe);
                if !self.chosen.is_empty() {
                    return;
                }
            }
        }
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

    fn is_bulky(&self) -> bool {
        let (nest, mut nodes) = (&self.subject.nest, 0);
        walk(&nest.proof.region.root.body, &mut |_| nodes += 1);
        nodes > MOST_NODES && nest.depth() > 1
    }

    /// The ways to vectorise the nest, most promising first.
    fn vector_shapes(&mut self, threads: bool, may_round: bool) -> Vec<Vectors> {
        let mut levels: Vec<(Vectors, Rendered)> = Vec::new();
        for level in 0..self.subject.nest.depth().min(4) {
            let vectors = Vectors {
                level,
                registers: Some(4),
                vector_bytes: self.guidance.machine.vector_bytes as usize,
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
        let mut name = name(recipe, &plain, self.guidance.fp);
        if self.subject.is_interchanged {
            name.insert_str(0, "interchange+");
        }
        self.chosen.push(Candidate::new(name, Writer::Loop(self.subject.clone(), recipe), plain));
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
