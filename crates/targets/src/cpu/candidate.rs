//! One way to write a loop.

use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::BString;
use hotloop_analysis::{FpMode, Pipeline, Remark};
use hotloop_ir::{LoopId, Region};
use hotloop_poly::{Machine, Plan, Scop, Traits};
use hotloop_transform::support::Support;
use hotloop_transform::watch::{Watch, watch, watch_nest};
use hotloop_transform::{Knobs, Recipe, Rendered, Shortening, affine, pipeline};

use super::independent::Subject;

/// What the profile and the machine say, to guide the choice of candidates.
#[derive(Clone, Copy, Debug)]
pub struct Guidance<'g> {
    pub fp: FpMode,
    pub machine: Machine,
    /// Iterations for each entry of the loop, on average, and of any other loop.
    pub trip_count: Option<f64>,
    pub trip_counts: &'g BTreeMap<LoopId, f64>,
    pub seconds_per_entry: Option<f64>,
}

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
    writer: Writer<'p>,
    pub(super) plain: Rendered,
}

pub(super) enum Writer<'p> {
    Loop(Rc<Subject<'p>>, Recipe),
    Nest { scop: Rc<Scop<'p>>, plan: Box<Plan> },
    Pipeline(Box<Pipeline<'p>>),
}

/// A candidate's text.
pub struct Rewrite {
    /// One statement to put in the place of the loop's span, indented and with line ends to match.
    pub text: BString,
    pub support: Support,
}

impl<'p> Writer<'p> {
    fn shortening(&self) -> Option<Shortening<'_>> {
        match self {
            Writer::Loop(subject, _) => Shortening::of(&subject.nest).filter(|_| !subject.is_interchanged),
            Writer::Nest { scop, .. } => Shortening::of_nest(scop),
            Writer::Pipeline(_) => None,
        }
    }

    pub fn render(&self, knobs: &Knobs) -> Result<Rendered, String> {
        match self {
            Writer::Loop(subject, recipe) => subject.render(*recipe, knobs),
            Writer::Nest { scop, plan } => affine::render(scop, plan, knobs),
            Writer::Pipeline(found) => pipeline::render(found, knobs),
        }
    }
}

impl<'p> Candidate<'p> {
    pub(super) fn new(name: String, writer: Writer<'p>, plain: Rendered) -> Candidate<'p> {
        Candidate {
            name,
            steps: plain.steps.clone(),
            is_exact: plain.is_exact,
            uses_threads: plain.uses_threads,
            takes_schedule: plain.takes_schedule,
            can_stop_early: writer.shortening().is_some(),
            expects_vectors: plain.vectorised.loops() > 0,
            has_lanes: plain.vectorised.lane_loops > 0,
            has_vector_math: !plain.support.needs.vector_math.is_empty(),
            writer,
            plain,
        }
    }

    pub fn render(&self, knobs: &Knobs) -> Rewrite {
        // Text without the knobs has no marker, and so is never taken for verified.
        let Rendered { text, support, .. } = self.writer.render(knobs).unwrap_or_else(|_| self.plain.clone());
        Rewrite { text, support }
    }

    /// The user's loop, changed only to obey [`Knobs::iterations`], if it can stop early.
    pub fn render_original(&self, knobs: &Knobs) -> Option<BString> {
        self.writer.shortening().map(|shortening| shortening.original(knobs))
    }

    pub fn region(&self) -> &Region<'p> {
        match &self.writer {
            Writer::Loop(subject, _) => &subject.nest.proof.region,
            Writer::Nest { scop, .. } => &scop.region,
            Writer::Pipeline(found) => &found.proof.region,
        }
    }

    /// The user's assertions that it relies on, where the loop's verdict does not list them.
    pub fn assumptions(&self) -> &[Remark] {
        if let Writer::Pipeline(found) = &self.writer { &found.assumptions } else { &[] }
    }

    /// What its schedule does, if it has one of its own.
    pub fn schedule(&self) -> Option<Traits> {
        self.plan().map(|plan| plan.traits)
    }

    pub(super) fn plan(&self) -> Option<&Plan> {
        match &self.writer {
            Writer::Loop(..) | Writer::Pipeline(_) => None,
            Writer::Nest { plan, .. } => Some(plan),
        }
    }

    /// The memory that a check compares. That of a candidate without a schedule suits all the loop's candidates.
    pub fn watch(&self) -> Result<Watch, String> {
        match &self.writer {
            Writer::Loop(subject, _) => watch(&subject.nest.proof),
            Writer::Nest { scop, .. } => watch_nest(scop),
            Writer::Pipeline(found) => watch(&found.proof),
        }
        .map_err(|why| why.0)
    }
}
