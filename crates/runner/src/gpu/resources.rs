//! What the vendors' compilers give each kernel, and the shapes that follow from it.

use std::collections::BTreeMap;

use hotloop_targets::gpu::{Choice, Device, Launch, Model, Resources, choose};

use super::{Design, Workshop};
use crate::{Error, Result};

/// Each round compiles the kernels once.
const ROUNDS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// One for each launch.
    pub choices: Vec<Choice>,
    /// What the user should know, as a sentence.
    pub note: Option<String>,
}

impl Workshop {
    /// Shapes for `device`, by the occupancy model. `points` are those of one launch of each kernel.
    pub fn fit(&self, design: &Design, device: &Device, points: &[Option<f64>]) -> Result<Fit> {
        let launches = &design.sources.launches;
        let mut known: Vec<Vec<Option<Resources>>> = launches.iter().map(|it| vec![None; it.shapes.len()]).collect();
        let choose_all = |known: &[Vec<Option<Resources>>]| -> Vec<Choice> {
            let one = |(index, launch): (usize, &Launch)| {
                choose(device, launch, &known[index], points.get(index).copied().flatten())
            };
            launches.iter().enumerate().map(one).collect()
        };
        let mut fit = Fit { choices: choose_all(&known), note: None };
        let mut trial =
            Design { architecture: device.architecture.clone(), choices: vec![0; launches.len()], ..design.clone() };
        for round in 0..if design.model == Model::OpenCl { 0 } else { ROUNDS } {
            let log = match self.make_only(&trial, "resources") {
                // What was last counted is known to compile.
                Err(Error::DoesNotBuild { .. }) if round > 0 => {
                    let is_counted = |index: usize| fit.choices[index].resources.is_some();
                    for (index, &shape) in trial.choices.iter().enumerate().filter(|(index, _)| !is_counted(*index)) {
                        known[index][shape] = Some(Resources { registers: u32::MAX, ..Resources::default() });
                    }
                    fit.choices = choose_all(&known);
                    trial.choices = fit.choices.iter().map(|choice| choice.shape).collect();
                    continue;
                }
                made => made?,
            };
            let counts = if design.model == Model::Cuda { read_ptxas(&log) } else { read_amdgpu(&log) };
            for ((launch, known), &shape) in launches.iter().zip(&mut known).zip(&trial.choices) {
                known.get_mut(shape).into_iter().for_each(|slot| *slot = counts.get(&launch.kernel).copied());
            }
            fit = Fit { choices: choose_all(&known), note: substitution(&log, device) };
            if fit.choices.iter().all(|choice| choice.resources.is_some()) {
                break;
            }
            trial.choices = fit.choices.iter().map(|choice| choice.shape).collect();
        }
        Ok(fit)
    }
}

fn substitution(log: &str, device: &Device) -> Option<String> {
    let used = log.lines().find_map(|line| line.split_once("Compiling entry function")?.1.split('\'').nth(3))?;
    (used != device.architecture).then(|| {
        format!(
            "This nvcc does not have {}, the architecture of {}, so registers were counted for {used}.",
            device.architecture, device.name
        )
    })
}

/// From `nvcc -Xptxas -v`.
fn read_ptxas(log: &str) -> BTreeMap<String, Resources> {
    let mut kernels: BTreeMap<String, Resources> = BTreeMap::new();
    // A kernel's lines are mixed with those of the functions that it calls.
    let (mut entry, mut function) = ("", "");
    for line in log.lines() {
        let before = |unit: &str| line.split_once(unit)?.0.split_whitespace().next_back()?.parse::<u32>().ok();
        if let Some((_, rest)) = line.split_once("Compiling entry function '") {
            entry = rest.split('\'').next().unwrap_or_default();
        } else if let Some((_, name)) = line.split_once("Function properties for ") {
            function = name.trim();
        } else if let Some(bytes) = before(" bytes spill stores").filter(|_| function == entry) {
            kernels.entry(entry.into()).or_default().spill_bytes = bytes;
        } else if let Some(registers) = before(" registers") {
            let kernel = kernels.entry(entry.into()).or_default();
            (kernel.registers, kernel.shared_bytes) = (registers, before(" bytes smem").unwrap_or(0));
        }
    }
    kernels
}

/// From the metadata in AMD's assembly, which is a YAML list of kernels.
fn read_amdgpu(assembly: &str) -> BTreeMap<String, Resources> {
    let metadata = assembly.split_once("amdhsa.kernels:").map_or("", |(_, rest)| rest);
    let read = |entry: &str| {
        let field = |name: &str| {
            let mut lines = entry.lines().map(|line| line.strip_prefix("    ").unwrap_or(line));
            lines.find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
        };
        let number = |name| field(name)?.parse::<u32>().ok();
        let resources = Resources {
            registers: number(".vgpr_count:")?,
            shared_bytes: number(".group_segment_fixed_size:")?,
            spill_bytes: number(".vgpr_spill_count:").unwrap_or(0).saturating_mul(4),
        };
        Some((field(".name:")?, resources))
    };
    metadata.split("\n  - ").filter_map(read).collect()
}

#[test]
fn damaged_logs_give_counts_or_none() {
    let samples = [
        "ptxas info : Compiling entry function 'step' for 'sm_90'\nptxas info : Function properties for step\n\
         0 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads\nptxas info : Used 32 registers, 64 bytes smem\n",
        "amdhsa.kernels:\n  - .group_segment_fixed_size: 64\n    .name: step\n    .vgpr_count: 32\n    .vgpr_spill_count: 2\n",
    ];
    let expected = Resources { registers: 32, shared_bytes: 64, spill_bytes: 8 };
    hotloop_random::fuzz(0..2000, &samples, |log| {
        let log = String::from_utf8_lossy(log);
        [read_ptxas(&log), read_amdgpu(&log)].iter().any(|kernels| kernels.get("step") == Some(&expected))
    });
}
