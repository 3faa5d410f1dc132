//! The rewrites worth measuring for one loop.

use bstr::BString;
use hotloop_analysis::{Analyzer, FpMode, LoopFacts};
use hotloop_ir::LoopId;
use hotloop_transform::support::Support;

/// What the profile and the machine say, to guide the choice of candidates.
#[derive(Clone, Copy, Debug)]
pub struct Guidance {
    pub fp: FpMode,
    pub vector_bytes: u32,
    /// Iterations for each entry of the loop, on average.
    pub trip_count: Option<f64>,
    pub seconds_per_entry: Option<f64>,
}

/// The choices that do not change a candidate's shape. Each is C text, so that a harness can make it a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Knobs {
    /// The inside of `schedule(...)`; `None` is `static`. Used only if [`Candidate::takes_schedule`].
    pub schedule: Option<String>,
    /// An upper limit on the number of threads, which never raises what `OMP_NUM_THREADS` allows.
    pub thread_limit: Option<String>,
    /// A statement to run on the rewritten path, before the loop, by which a check sees that it was taken.
    pub marker: Option<String>,
    /// A positive `long`: run at most this many of the first iterations, to tune a long loop on a part of it. Used only
    /// if [`Candidate::can_stop_early`].
    pub iterations: Option<String>,
}

/// One way to write a loop.
pub struct Candidate<'p> {
    /// Unique among a loop's candidates: `threads`, `threads+lanes16`.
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
    /// The memory that a check compares, the same for all of a loop's candidates.
    pub proof: hotloop_analysis::Independence<'p>,
}

/// A candidate's text.
pub struct Rewrite {
    /// One statement to put in the place of the loop's span, indented and with line ends to match.
    pub text: BString,
    pub support: Support,
}

impl Candidate<'_> {
    pub fn render(&self, _knobs: &Knobs) -> Rewrite {
        todo!()
    }

    /// The user's loop, changed only to obey [`Knobs::iterations`].
    pub fn render_original(&self, _knobs: &Knobs) -> BString {
        todo!()
    }
}

/// The candidates for a loop, most promising first; or why there are none, as a clause. A serial loop may have some,
/// through an interchange.
pub fn candidates<'p>(
    _analyzer: &Analyzer<'p>,
    _site: LoopId,
    _facts: &LoopFacts<'p>,
    _guidance: &Guidance,
) -> Result<Vec<Candidate<'p>>, String> {
    todo!()
}
