//! Builds a design, and holds its runs against the original.

use std::time::Duration;

use bstr::ByteSlice;
use hotloop_ir::Type;
use hotloop_runner::fpga::Run;
use hotloop_runner::{Error as RunError, Executable, Outcome, Result, Sandbox};
use hotloop_targets::fpga::KernelReport;

use super::Job;
use super::draft::{Draft, Site};
use super::hardware::{Accelerator, Hardware, Runner};
use super::trial::Examiner;
use crate::Status;
use crate::cpu::OtherWorkload;
use crate::judge::{Expectation, failure_clause, time_limit};
use crate::offload::{Lab, without_messages};

/// About how long each of a check's two runs simulates.
const SIMULATED_SECONDS: f64 = 15.0;
/// A kernel's first run may take this many times its budget before it is stopped.
const PATIENCE: u64 = 6;
/// A run that is stopped has hung if it has taken this many times its likely cycles.
const HUNG: f64 = 20.0;
/// It is stopped sooner at this many times those of all runs.
const SURELY_HUNG: f64 = 1000.0;
/// Beyond what is expected, for a slow or busy machine, and for an emulator's own compiler.
const SPARE_TIME: Duration = Duration::from_secs(300);
/// The kernels' twins in software, and emulators, are slower than the user's own build.
const SLOWDOWN: u32 = 6;

/// For each site, unless it was never entered.
type Reports = Vec<Option<KernelReport>>;

pub struct Verdict {
    pub status: Status,
    /// Unless it is verified.
    pub reason: Option<String>,
    /// Of the run that compared the kernels' results, for each site that it entered.
    pub reports: Vec<Option<KernelReport>>,
    /// The indices of the sites that may have caused a difference.
    pub blamed: Vec<usize>,
    /// As sentences.
    pub notes: Vec<String>,
}

impl Verdict {
    pub fn of(status: Status, reason: String) -> Verdict {
        Verdict { status, reason: Some(reason), reports: Vec::new(), blamed: Vec::new(), notes: Vec::new() }
    }

    fn wrong(difference: String, blamed: Vec<usize>) -> Verdict {
        Verdict { blamed, ..Verdict::of(Status::Rejected, difference) }
    }
}

struct Check<'c> {
    job: &'c Job,
    lab: &'c Lab,
    sites: &'c [Site],
    hardware: &'c Hardware,
    executable: Executable,
    run: Run,
}

impl Examiner<'_> {
    pub fn check(&self, draft: &Draft, hardware: &Hardware) -> Result<Verdict> {
        let mut verdict = self.examine(draft, hardware).or_else(|error| {
            Ok::<_, RunError>(match error {
                RunError::TimedOut(limit) => {
                    Verdict::of(Status::Built, format!("its check was stopped after {limit:.0?}"))
                }
                RunError::ToolTooSlow(_) => Verdict::of(Status::Generated, "it takes too long to build here".into()),
                RunError::MissingTool { .. } => Verdict::of(Status::Generated, error.to_string()),
                error => Verdict::of(Status::Rejected, failure_clause(error)?),
            })
        })?;
        if let Some(excess) = hardware.excess().filter(|_| verdict.status != Status::Rejected) {
            (verdict.status, verdict.reason) = (Status::Rejected, Some(excess));
        }
        Ok(verdict)
    }

    fn examine(&self, draft: &Draft, hardware: &Hardware) -> Result<Verdict> {
        let (sources, runner) = match (&self.fault, &draft.sources, &hardware.runner) {
            (Some(fault), ..) => {
                return Ok(Verdict::of(Status::Rejected, format!("before anything is offloaded, {fault}")));
            }
            (_, Err(why), _) => return Ok(Verdict::of(Status::Rejected, format!("it can't be generated, as {why}"))),
            _ if !self.runs_here => {
                return Ok(Verdict::of(Status::Generated, "it does not run on this machine".into()));
            }
            (.., Err(missing)) => return Ok(Verdict::of(Status::Generated, missing.clone())),
            (None, Ok(sources), Ok(runner)) => (sources, runner),
        };
        self.job.status(format!("building the design for {}", runner.name));
        let (workshop, tool) =
            (self.workshop.clone()?, runner.tool.as_ref().map(|(name, path)| (*name, path.as_path())));
        let (model, backend) = (draft.plan.model, &hardware.backend);
        let Some(lab) = self.lab else {
            self.with_design(model, sources, backend, tool, |design| design.compile(workshop))?;
            return Ok(Verdict::of(Status::Built, "the sources have no `main` to run it with".into()));
        };
        let executable = self.with_design(model, sources, backend, tool, |design| design.build(workshop))?;
        let run = terms(lab, &draft.sites, hardware, runner);
        Check { job: self.job, lab, sites: &draft.sites, hardware, executable, run }.verdict()
    }
}

fn terms(lab: &Lab, sites: &[Site], hardware: &Hardware, runner: &Runner) -> Run {
    let budget = runner.cycles_per_second.map_or(0, |speed| (speed * SIMULATED_SECONDS / sites.len() as f64) as u64);
    let simulating = Duration::from_secs_f64(SIMULATED_SECONDS * PATIENCE as f64);
    let likely = |(site, kernel): (&Site, &Accelerator)| {
        Some(kernel.likely_cycles?.iter().sum::<f64>().max(1000.0) * site.launches()? as f64)
    };
    let all: Option<f64> = sites.iter().zip(&hardware.kernels).map(likely).sum();
    Run {
        requires_device: sites.iter().all(|site| site.survey.as_ref().is_some_and(|it| it.fallbacks.is_empty())),
        budget,
        cycle_limit: (PATIENCE * budget).min(all.map_or(u64::MAX, |all| (SURELY_HUNG * all) as u64)),
        limit: SPARE_TIME + simulating + SLOWDOWN * time_limit(lab.original_time),
        ..Run::default()
    }
}

impl Check<'_> {
    /// In the first run the CPU's results are kept, so only the second shows where the hardware's lead.
    fn verdict(&self) -> Result<Verdict> {
        let job = self.job;
        job.status("comparing each kernel's results with the original's");
        let reports = match self.perform(Run { check: Some(job.options.terms().tolerances()), ..self.run })? {
            Ok(reports) => reports,
            Err(verdict) => return Ok(verdict),
        };
        let ran = || reports.iter().flatten();
        if !ran().any(KernelReport::is_verified) {
            let reason = match ran().flat_map(|report| &report.fallbacks).next() {
                Some((_, why)) => format!("it always fell back to the CPU: {why}"),
                None if ran().next().is_some() => "it has no results that could be compared".into(),
                None => "on this input it never runs".into(),
            };
            return Ok(Verdict::of(Status::Built, reason));
        }
        if ran().any(|report| report.on_device > 0) {
            job.status("comparing the whole program with the original");
            if let Err(verdict) = self.perform(self.run)? {
                return Ok(verdict);
            }
        }
        let mut notes = self.gaps(&reports);
        for other in self.lab.other_workloads.iter() {
            let name = &other.name;
            job.status(format!("comparing the design with the original on the workload `{name}`"));
            match self.perform_other(other)? {
                Ok(gaps) => notes.extend(gaps.iter().map(|gap| format!("On the workload `{name}`: {gap}"))),
                Err(verdict) => {
                    let reason = verdict.reason.map(|reason| format!("on the workload `{name}`, {reason}"));
                    return Ok(Verdict { reason, ..verdict });
                }
            }
        }
        Ok(Verdict { status: Status::Verified, reason: None, reports, blamed: Vec::new(), notes })
    }

    fn gaps(&self, reports: &Reports) -> Vec<String> {
        self.sites.iter().zip(reports).filter_map(|(site, report)| gap(site, report.as_ref())).collect()
    }

    /// The sites' reports on the first workload, if nothing is amiss.
    fn perform(&self, run: Run) -> Result<Result<Reports, Verdict>> {
        let (outcome, reports) = self.launch(run, &self.lab.sandbox)?;
        let fault = reports.iter().enumerate().find_map(|(index, report)| self.fault(index, report.as_ref()?));
        let fault = fault
            .map_or_else(|| self.difference(outcome, &self.lab.sandbox, &self.lab.expectation), |it| Ok(Some(it)))?;
        Ok(fault.map_or(Ok(reports), Err))
    }

    /// What the hardware left undone, if it is right. It was sized for the first workload, so it may fall back on another.
    fn perform_other(&self, other: &OtherWorkload) -> Result<Result<Vec<String>, Verdict>> {
        let (limit, cycle_limit) = (self.run.limit + SLOWDOWN * time_limit(other.elapsed), PATIENCE * self.run.budget);
        let (run, mut gaps) = (Run { requires_device: false, limit, cycle_limit, ..self.run }, None);
        for check in [Some(self.job.options.terms().tolerances()), None] {
            let (outcome, reports) = self.launch(Run { check, ..run }, &other.sandbox)?;
            let mismatch =
                reports.iter().enumerate().find_map(|(index, report)| self.mismatch(index, report.as_ref()?));
            if let Some(verdict) = mismatch {
                return Ok(Err(verdict));
            } else if let Some(verdict) = self.difference(outcome, &other.sandbox, &other.expectation)? {
                return Ok(Err(verdict));
            }
            gaps.get_or_insert_with(|| self.gaps(&reports));
        }
        Ok(Ok(gaps.unwrap_or_default()))
    }

    fn launch(&self, run: Run, sandbox: &Sandbox) -> Result<(Outcome, Reports)> {
        let (outcome, all) = run.perform(sandbox, &self.executable)?;
        self.job.detail(format!("the design ran for {:.1?}, with a budget of {} cycles", outcome.elapsed, run.budget));
        let own = |site: &Site| all.iter().find(|report| report.name == site.kernel.name).cloned();
        Ok((outcome, self.sites.iter().map(own).collect()))
    }

    /// From the original's results, or what the user's check has against them.
    fn difference(
        &self,
        mut outcome: Outcome,
        sandbox: &Sandbox,
        expectation: &Expectation,
    ) -> Result<Option<Verdict>> {
        let job = self.job;
        let has_float = self.sites.iter().any(|site| site.computes_in(&Type::FLOAT));
        let closeness = job.options.terms().closeness(has_float, self.sites.iter().any(Site::has_floats));
        let last_words =
            outcome.stderr.trim().lines().next_back().filter(|_| outcome.ending != expectation.reference.ending);
        let last_words = last_words.map_or(String::new(), |line| format!("; it said: {:.200}", line.to_str_lossy()));
        outcome.stderr = without_messages(&outcome.stderr, &expectation.reference.stderr);
        let difference = match expectation.check_within(&outcome, closeness) {
            Ok(()) => sandbox.objection(&outcome, job.options.time_limit)?,
            Err(difference) => Some(difference.0 + &last_words),
        };
        Ok(difference.map(|difference| Verdict::wrong(difference, (0..self.sites.len()).collect())))
    }

    fn mismatch(&self, index: usize, report: &KernelReport) -> Option<Verdict> {
        let (place, mismatch) = (&self.sites[index].place, report.mismatches.first()?);
        Some(Verdict::wrong(format!("after the code at {place}, {mismatch}"), vec![index]))
    }

    /// A mismatch, or a fall-back that the data do not explain.
    fn fault(&self, index: usize, report: &KernelReport) -> Option<Verdict> {
        let Site { place, survey, .. } = &self.sites[index];
        if let Some(verdict) = self.mismatch(index, report) {
            return Some(verdict);
        }
        let likely = self.hardware.kernels[index].likely_cycles.map(|[computing, moving]| computing + moving);
        let hang = |limit: u64, likely: Option<f64>| {
            let likely = likely.filter(|likely| HUNG * likely < limit as f64)?;
            let stopped = format!("it was stopped after {limit} cycles, where about {likely:.0} were expected");
            Some(Verdict::wrong(format!("the hardware of {place} hangs: {stopped}"), vec![index]))
        };
        let is_known = |why: &String| survey.iter().flat_map(|it| &it.fallbacks).any(|(_, known)| known == why);
        match report.fallbacks.iter().find(|(_, why)| !is_known(why)) {
            Some((_, why)) if why.contains("HOTLOOP_FPGA_CYCLE_LIMIT") => {
                hang(self.run.cycle_limit, likely).or_else(|| {
                    let stopped =
                        format!("the simulation of {place} was stopped after {} cycles", self.run.cycle_limit);
                    Some(Verdict::of(Status::Built, stopped + "; check it on a smaller input"))
                })
            }
            Some((_, why)) => {
                // An emulator may only lack a device.
                let status = if survey.is_some() && self.run.budget > 0 { Status::Rejected } else { Status::Built };
                Some(Verdict::of(status, format!("the code at {place} fell back to the CPU: {why}")))
            }
            // A later run that hangs only uses the budget up.
            None if report.is_bounded() => {
                let scaled = report.all_cycles() + report.all_transfer_cycles();
                hang(self.run.budget, likely.map(|likely| scaled.max(likely * report.entries as f64)))
            }
            None => None,
        }
    }
}

/// A sentence on what the hardware of one site did not do.
fn gap(site: &Site, report: Option<&KernelReport>) -> Option<String> {
    let place = &site.place;
    let Some(report) = report else {
        return Some(format!("The code at {place} did not run on this input, so its hardware is unchecked."));
    };
    let fell_back: u64 = report.fallbacks.iter().map(|(count, _)| count).sum();
    match report.fallbacks.first() {
        Some((_, why)) => Some(format!(
            "The code at {place} fell back to the CPU in {fell_back} of its {} entries: {why}.",
            report.entries
        )),
        None => (!report.is_verified()).then(|| format!("The code at {place} has no results that could be compared.")),
    }
}
