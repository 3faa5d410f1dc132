//! Takes what `make check` and `make tune` found on another machine into a result.

use std::fs;
use std::path::{Path, PathBuf};

use hotloop_ir::LoopId;
use hotloop_runner::gpu::{RESULTS_FILE, Report, Results, Standing};
use hotloop_targets::gpu::{Launch, Shape, launch_header};

use super::describe::{note_evidence, reject};
use crate::publish::{read_outcome, replace, replace_best};
use crate::{DesignResult, Error, GpuResult, KernelResult, Outcome, Status};

/// Reads the results in the folders of `output`'s GPU designs, or in those `copies` of them, and updates `result.json`.
/// If any can't be read, nothing is changed.
pub fn read_back(output: &Path, copies: &[PathBuf]) -> Result<Outcome, Error> {
    let mut outcome = read_outcome(&output.join("result.json"))?;
    let folder_of = |design: &DesignResult| output.join("designs").join(&design.name);
    let mut copied = Vec::new();
    for copy in copies {
        let file = if copy.is_file() { copy.clone() } else { copy.join(RESULTS_FILE) };
        if !file.is_file() {
            return Err(Error::Refused(format!("there is no {}; run `make check` in that folder", file.display())));
        }
        copied.push((owner(&outcome, output, &file, &Results::read(&file)?)?, file));
    }

    let mut writes = Vec::new();
    for (index, design) in outcome.designs.iter_mut().enumerate().filter(|(_, design)| design.gpu.is_some()) {
        let (folder, copy) = (folder_of(design), copied.iter().rfind(|(owner, _)| *owner == index));
        let own = folder.join(RESULTS_FILE);
        let Some(file) = copy.map(|(_, file)| file).or(own.is_file().then_some(&own)) else { continue };
        let results = Results::read(file)?;
        let takes_shapes = match results.standing(&folder)? {
            Standing::Current => take(design, &results),
            Standing::Stale => decline(design, "they are of sources that were edited since hotloop wrote them"),
            Standing::Foreign => decline(design, "they are of another design"),
        };
        if let Some(gpu) = design.gpu.as_ref().filter(|_| takes_shapes && copy.is_some()) {
            writes.push((folder.join("gpu/launch.h"), header(gpu).into_bytes()));
        }
        if copy.is_some() && results.standing(&folder)? == Standing::Current {
            writes.push((own.clone(), fs::read(file).map_err(hotloop_runner::Error::io("read", file))?));
        }
    }

    let best = outcome.best.clone();
    outcome.rank();
    let text = serde_json::to_string_pretty(&outcome).map_err(|error| Error::Refused(error.to_string()))? + "\n";
    writes.iter().try_for_each(|(path, text)| replace(path, text))?;
    if outcome.best != best {
        replace_best(output, &outcome.best)?;
    }
    replace(&output.join("result.json"), text.as_bytes())?;
    Ok(outcome)
}

/// The index of the design that a copy was made from.
fn owner(outcome: &Outcome, output: &Path, file: &Path, results: &Results) -> Result<usize, Error> {
    let mut owners = Vec::new();
    for (index, design) in outcome.designs.iter().enumerate().filter(|(_, design)| design.model == results.model.name())
    {
        let folder = output.join("designs").join(&design.name);
        if folder.is_dir() && results.standing(&folder)? != Standing::Foreign {
            owners.push(index);
        }
    }
    // Designs for two devices may differ only in their shapes.
    let has_name =
        |index: &&usize| file.parent().is_some_and(|folder| folder.ends_with(&outcome.designs[**index].name));
    let foreign = || Error::Refused(format!("{} is of no design in {}", file.display(), output.display()));
    owners.iter().find(has_name).or(owners.first()).copied().ok_or_else(foreign)
}

fn remark(design: &mut DesignResult, text: String) {
    design.gpu.iter_mut().for_each(|gpu| gpu.read_back = Some(text.clone()));
}

fn decline(design: &mut DesignResult, why: &str) -> bool {
    remark(design, format!("the results of its check are not taken, as {why}"));
    false
}

/// Whether the design now has the shapes of `results`.
fn take(design: &mut DesignResult, results: &Results) -> bool {
    let report = &results.report;
    let device = report.device.as_ref().map_or("a machine with no device", |device| &device.name);
    let arguments = results.other_arguments.iter().map(|arguments| format!(", with the arguments {arguments}"));
    let place = format!("{device}{}", arguments.collect::<String>());
    if let Some(failure) = &results.failure {
        if !shows_fault(report, failure) {
            return decline(design, &format!("on {place} it did not pass: {failure}"));
        }
        reject(design, format!("on {place}, {failure}"));
        return false;
    }
    if design.status == Status::Rejected {
        return decline(design, "a check that passes does not undo a rejection");
    }
    let (speedup, was_verified) = (results.speedup(), design.status == Status::Verified);
    let Some(gpu) = &mut design.gpu else { return false };
    design.status = Status::Verified;
    design.max_error = report.max_error().into_iter().chain(design.max_error).reduce(f64::max);
    let takes_time = speedup.is_some() && !gpu.is_timed_here;
    if takes_time || !was_verified {
        gpu.checked_on = Some(device.into());
        design.reason = (!takes_time).then(|| format!("it ran on {device}, whose time does not rank it"));
    }
    gpu.read_back = Some(match speedup {
        Some(speedup) => format!("its check passed on {place}, at {speedup:.2} times that machine's original"),
        None => format!("its check passed on {place}, which gives no time"),
    });
    if takes_time {
        (design.seconds, design.speedup, design.compiler_speedup) = (results.design_seconds, speedup, None);
        (gpu.estimate, gpu.measured_on) = (None, Some(place));
        (gpu.bytes_to_device, gpu.bytes_to_host) =
            (Some(report.moved.to_device as u64), Some(report.moved.to_host as u64));
        gpu.kernels.iter_mut().for_each(|kernel| take_kernel(kernel, results));
    }
    note_evidence(design);
    takes_time
}

/// A fall-back, a time-out or a missing library shows that the kernels did not run, not that they are wrong.
fn shows_fault(report: &Report, failure: &str) -> bool {
    let has_run_through = report.failure().is_none() && !failure.starts_with("it did not end");
    !report.mismatches.is_empty() || has_run_through || failure.starts_with("it ended with signal")
}

fn take_kernel(kernel: &mut KernelResult, results: &Results) {
    let tuned = results.shapes.iter().find(|(name, shape)| *name == kernel.name && shape.len() == kernel.knobs.len());
    if let Some((_, shape)) = tuned.filter(|(_, shape)| *shape != kernel.shape) {
        kernel.shape.clone_from(shape);
        (kernel.threads, kernel.shared_bytes, kernel.registers, kernel.occupancy) = Default::default();
    }
    let timed = results.report.kernels.iter().find(|timed| timed.name == kernel.name);
    (kernel.launches, kernel.seconds) = timed.map(|timed| (timed.launches, timed.seconds)).unzip();
}

/// `launch.h`, with the shapes that the result has.
fn header(gpu: &GpuResult) -> String {
    let launch = |kernel: &KernelResult| Launch {
        kernel: kernel.name.clone(),
        site: LoopId(0),
        knobs: kernel.knobs.clone(),
        shapes: vec![Shape { values: kernel.shape.clone(), threads: 0, points: 0, shared_bytes: 0 }],
    };
    launch_header(&gpu.kernels.iter().map(launch).collect::<Vec<_>>(), &vec![0; gpu.kernels.len()])
}
