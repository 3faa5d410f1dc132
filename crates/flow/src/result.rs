//! What a flow found: the contents of `result.json`.

mod choice;
mod fpga;
mod gpu;
mod ranking;
mod record;

use std::collections::BTreeMap;

use hotloop_analysis::{FpMode, Verdict};
use serde::{Deserialize, Serialize};

pub use self::choice::*;
pub use self::fpga::*;
pub use self::gpu::*;
pub use self::record::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub format: u32,
    /// The fastest design that is verified and measured on this machine.
    pub best: String,
    /// The one with the least of the objective on any of the devices, by estimate where there is no measurement.
    pub recommended: String,
    /// Ctrl-C ended the search, so it has only the designs that were checked by then.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
    pub fp: FpMode,
    #[serde(default)]
    pub program: ProgramResult,
    /// The one that `hotloop synth` was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// The loops that were considered, in source order.
    pub loops: Vec<LoopResult>,
    /// The original comes first.
    pub designs: Vec<DesignResult>,
    /// What the user should know about the run, as sentences.
    pub notes: Vec<String>,
    #[serde(default)]
    pub choice: Choice,
}

impl Outcome {
    pub const FORMAT: u32 = 1;

    /// Estimates are in proportion to the original's time, so they follow it.
    pub(crate) fn retime_original(&mut self, seconds: f64) {
        let Some(earlier) = self.designs[0].seconds.replace(seconds) else { return };
        for design in &mut self.designs {
            let on_gpu = design.gpu.as_mut().and_then(|gpu| gpu.estimate.as_mut());
            if let Some(estimate) = on_gpu.or(design.fpga.as_mut().and_then(|fpga| fpga.estimate.as_mut())) {
                estimate.host *= seconds / earlier;
                (design.seconds, design.speedup) = (Some(estimate.total()), Some(seconds / estimate.total()));
            }
        }
        self.rank();
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoopResult {
    pub file: String,
    pub line: u32,
    #[serde(default)]
    pub last_line: u32,
    /// Its first line, without the indentation.
    #[serde(default)]
    pub text: String,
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
    /// The verified candidates with each setting of their knobs, in the order of their first timing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trials: Vec<SettingResult>,
    /// Where the GPU designs run it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu: Option<Placement>,
    /// Where the FPGA designs run it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fpga: Option<Placement>,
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
    /// Cycle by cycle.
    Simulated,
    /// By a tool that maps, places or routes the design.
    Synthesised,
    /// By a model.
    Estimated,
    Assumed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DesignResult {
    pub name: String,
    pub target: String,
    pub model: String,
    pub status: Status,
    /// Why it was rejected or is unchecked, or why it is not the best although verified.
    pub reason: Option<String>,
    pub compiler: String,
    pub flags: Vec<String>,
    /// The whole program's time.
    pub seconds: Option<f64>,
    /// Of the whole program, against the original built with this design's compiler and the user's flags.
    pub speedup: Option<f64>,
    /// Where the compiler is not the original design's: how much faster it makes the unchanged program.
    pub compiler_speedup: Option<f64>,
    /// The times behind a speed-up that was measured on this machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs: Option<RunsResult>,
    /// The largest relative error of a floating-point result of any loop.
    pub max_error: Option<f64>,
    /// Of an FPGA's computation, in the part of the run that was checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cycles: Option<u64>,
    /// Those in which it waited for data, likewise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transfer_cycles: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock_mhz: Option<f64>,
    pub evidence: BTreeMap<String, Evidence>,
    pub rewrites: Vec<RewriteResult>,
    /// The one that it is made for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu: Option<GpuResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fpga: Option<FpgaResult>,
    /// Of one run, if it has a time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<LinesAdded>,
    /// Its times on the workloads after the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workloads: Vec<WorkloadResult>,
    /// For a CPU, the digest of each file that it changes or adds, by its path in the folder.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub changes: BTreeMap<String, String>,
    /// What went wrong when it was tried with only the user's own flags, as a clause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without_flags: Option<String>,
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
            runs: None,
            max_error: None,
            cycles: None,
            transfer_cycles: None,
            resources: None,
            clock_mhz: None,
            evidence: BTreeMap::new(),
            rewrites: Vec::new(),
            device: None,
            gpu: None,
            fpga: None,
            cost: None,
            lines: None,
            workloads: Vec::new(),
            changes: BTreeMap::new(),
            without_flags: None,
        }
    }

    /// It is timed on this machine, if at all.
    fn is_local(&self) -> bool {
        self.fpga.is_none() && self.gpu.as_ref().is_none_or(|gpu| gpu.is_timed_here)
    }

    /// Its device is named or present.
    fn has_own_device(&self) -> bool {
        let origin = self.gpu.as_ref().map(|gpu| gpu.origin).or(self.fpga.as_ref().map(|fpga| fpga.origin));
        origin.is_some_and(|origin| origin != DeviceOrigin::Default)
    }

    pub fn is_estimated(&self) -> bool {
        self.evidence.get("speedup") == Some(&Evidence::Estimated)
    }

    /// Over the original as the user builds it.
    pub fn gain(&self) -> Option<f64> {
        Some(self.speedup? * self.compiler_speedup.unwrap_or(1.0))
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
    /// `None` in a design that has not run.
    pub max_error: Option<f64>,
    /// What the compiler's remarks say, where the rewrite asks for vectors.
    pub vectorised: Option<bool>,
}
