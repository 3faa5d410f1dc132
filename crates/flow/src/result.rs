//! What a flow found: the contents of `result.json`.

use std::collections::BTreeMap;

use hotloop_analysis::{FpMode, Verdict};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub format: u32,
    /// The fastest design that is verified and measured on this machine.
    pub best: String,
    pub recommended: String,
    pub fp: FpMode,
    /// The loops that were considered, in source order.
    pub loops: Vec<LoopResult>,
    /// The original comes first.
    pub designs: Vec<DesignResult>,
    /// What the user should know about the run, as sentences.
    pub notes: Vec<String>,
}

impl Outcome {
    pub const FORMAT: u32 = 1;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoopResult {
    pub file: String,
    pub line: u32,
    pub function: String,
    /// Of the original's time, inner loops and callees included. `None` without a profile.
    pub share: Option<f64>,
    pub entries: Option<u64>,
    /// Iterations for each entry, on average.
    pub trip_count: Option<f64>,
    pub verdict: Verdict,
    pub reason: String,
    pub advice: Option<String>,
    /// The user's assertions that the verdict relies on.
    pub assumptions: Vec<String>,
    /// Why the best design leaves the loop as it is, where the verdict does not say.
    pub left_alone: Option<String>,
    pub candidates: Vec<CandidateResult>,
}

/// One way to write one loop, as checked and timed on that loop alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CandidateResult {
    pub name: String,
    pub compiler: String,
    pub status: Status,
    pub reason: Option<String>,
    pub speedup: Option<f64>,
    pub max_error: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Ran and matched.
    Verified,
    Rejected,
    /// Compiled, and not run.
    Built,
    /// Written out, for another machine.
    Generated,
}

/// Where a figure came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    Measured,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DesignResult {
    pub name: String,
    pub target: String,
    pub model: String,
    pub status: Status,
    /// Why it was rejected, or why it is not the best although verified.
    pub reason: Option<String>,
    pub compiler: String,
    pub flags: Vec<String>,
    /// The whole program's time.
    pub seconds: Option<f64>,
    /// Of the whole program, against the original built with this design's compiler and the user's flags.
    pub speedup: Option<f64>,
    /// Where the compiler is not the original design's: how much faster it makes the unchanged program.
    pub compiler_speedup: Option<f64>,
    /// The largest relative error of a floating-point result of any loop.
    pub max_error: Option<f64>,
    pub evidence: BTreeMap<String, Evidence>,
    pub rewrites: Vec<RewriteResult>,
}

impl DesignResult {
    /// Verified, and without figures.
    pub(crate) fn new(name: &str, target: &str, model: &str, compiler: &str) -> DesignResult {
        DesignResult {
            name: name.into(),
            target: target.into(),
            model: model.into(),
            status: Status::Verified,
            reason: None,
            compiler: compiler.into(),
            flags: Vec::new(),
            seconds: None,
            speedup: None,
            compiler_speedup: None,
            max_error: None,
            evidence: BTreeMap::new(),
            rewrites: Vec::new(),
        }
    }

    /// Marks each figure that it has as measured.
    pub(crate) fn note_evidence(&mut self) {
        let figures = [
            ("seconds", self.seconds),
            ("speedup", self.speedup),
            ("compiler_speedup", self.compiler_speedup),
            ("max_error", self.max_error),
        ];
        self.evidence = figures
            .iter()
            .filter_map(|(name, figure)| figure.map(|_| (name.to_string(), Evidence::Measured)))
            .collect();
    }
}

/// What a design does to one loop.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RewriteResult {
    pub file: String,
    pub line: u32,
    pub candidate: String,
    pub steps: Vec<String>,
    pub schedule: Option<String>,
    pub thread_limit: Option<u32>,
    /// Of the loop alone.
    pub speedup: Option<f64>,
    pub max_error: f64,
    /// What the compiler's remarks say, where the rewrite asks for vectors.
    pub vectorised: Option<bool>,
}
