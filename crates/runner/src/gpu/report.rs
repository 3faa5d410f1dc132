//! What a design says of its own run.

use std::ffi::OsStr;
use std::str::FromStr;
use std::time::Duration;

use hotloop_targets::gpu::Transfers;

use crate::{Error, Executable, Outcome, Result, Sandbox};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub device: Option<ReportedDevice>,
    pub sites: Vec<SiteReport>,
    /// Each a loop's place, and a clause.
    pub refusals: Vec<(String, String)>,
    pub mismatches: Vec<(String, String)>,
    pub kernels: Vec<KernelReport>,
    pub moved: Transfers,
    pub moving_seconds: f64,
    /// Read and written by those of the program's own copies and fills that ran on the device.
    pub bytes_within: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReportedDevice {
    pub name: String,
    pub is_gpu: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SiteReport {
    pub place: String,
    pub entries: u64,
    /// With those that were compared.
    pub on_device: u64,
    pub compared: u64,
    pub max_error: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KernelReport {
    pub name: String,
    pub launches: u64,
    pub points: f64,
    pub seconds: f64,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{line}: {text}")]
pub struct BadLine {
    pub line: usize,
    pub text: String,
}

/// Gives `read` the fields of each line. Its error is a clause.
pub(super) fn read_rows(text: &str, mut read: impl FnMut(&[&str]) -> Result<(), String>) -> Result<(), BadLine> {
    let mut rows = text.trim_start_matches('\u{feff}').lines().enumerate().filter(|(_, row)| !row.trim().is_empty());
    rows.try_for_each(|(index, row)| {
        read(&row.split('\t').collect::<Vec<_>>()).map_err(|text| BadLine { line: index + 1, text })
    })
}

pub(super) fn count<T: FromStr>(field: &str) -> Result<T, String> {
    field.trim().parse().map_err(|_| format!("`{field:.40}` is not a count"))
}

pub(super) fn amount(field: &str) -> Result<f64, String> {
    let value = field.trim().parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0);
    value.ok_or_else(|| format!("`{field:.40}` is not a number of 0 or more"))
}

impl Report {
    pub fn parse(text: &str) -> Result<Report, BadLine> {
        let mut report = Report::default();
        read_rows(text, |fields| report.add(fields)).map(|()| report)
    }

    pub(super) fn add(&mut self, fields: &[&str]) -> Result<(), String> {
        match *fields {
            ["device", name, kind @ ("gpu" | "cpu")] => {
                self.device = Some(ReportedDevice { name: name.into(), is_gpu: kind == "gpu" });
            }
            ["site", place, entries, on_device, compared, error] => self.sites.push(SiteReport {
                place: place.into(),
                entries: count(entries)?,
                on_device: count(on_device)?,
                compared: count(compared)?,
                // A mismatch may be infinite.
                max_error: if error.contains("inf") || error.contains("nan") { f64::INFINITY } else { amount(error)? },
            }),
            ["refused", place, ref why @ ..] => self.refusals.push((place.into(), why.join(" "))),
            ["mismatch", place, ref text @ ..] => self.mismatches.push((place.into(), text.join(" "))),
            ["kernel", name, launches, points, seconds] => self.kernels.push(KernelReport {
                name: name.into(),
                launches: count(launches)?,
                points: amount(points)?,
                seconds: amount(seconds)?,
            }),
            ["moved", to_device, to_host, copies, seconds] => {
                self.moved =
                    Transfers { to_device: amount(to_device)?, to_host: amount(to_host)?, copies: amount(copies)? };
                self.moving_seconds = amount(seconds)?;
            }
            ["within", bytes] => self.bytes_within = amount(bytes)?,
            _ => return Err(format!("`{:.60}` is not a line that hotloop knows", fields.join(" "))),
        }
        Ok(())
    }

    /// Why this was not a sound run on a device, as a clause.
    pub fn failure(&self) -> Option<String> {
        let mismatch = self.mismatches.first().map(|(place, text)| format!("the loop at {place} is wrong: {text}"));
        let refusal = self.refusals.first().map(|(place, why)| format!("the loop at {place} ran on the CPU: {why}"));
        let silent = self.sites.iter().find(|site| site.on_device < site.entries).map(|site| {
            format!(
                "the loop at {} ran on the CPU {} of {} times",
                site.place,
                site.entries - site.on_device,
                site.entries
            )
        });
        let is_idle = self.device.is_none() || self.sites.iter().all(|site| site.on_device == 0);
        mismatch.or(refusal).or(silent).or(is_idle.then(|| "no loop ran on a device".into()))
    }

    /// The largest of any loop that was compared.
    pub fn max_error(&self) -> Option<f64> {
        self.sites.iter().filter(|site| site.compared > 0).map(|site| site.max_error).reduce(f64::max)
    }
}

/// The value of `HOTLOOP_GPU_CHECK` and `HOTLOOP_FPGA_CHECK`.
pub(crate) fn check_setting([float, double]: [f64; 2]) -> String {
    if float == 0.0 && double == 0.0 { "exact".into() } else { format!("{double:e},{float:e}") }
}

/// With `check`, the tolerances for `float` and `double`, the design also holds its loops' results against the CPU's.
/// The report is empty if the program crashed.
pub fn run(
    sandbox: &Sandbox,
    executable: &Executable,
    check: Option<[f64; 2]>,
    limit: Duration,
) -> Result<(Outcome, Report)> {
    run_with(sandbox, executable, check, None, limit)
}

/// `setting` is one more variable of the design's run-time library, with its value.
pub(super) fn run_with(
    sandbox: &Sandbox,
    executable: &Executable,
    check: Option<[f64; 2]>,
    setting: Option<(&str, &str)>,
    limit: Duration,
) -> Result<(Outcome, Report)> {
    let folder = tempfile::tempdir_in(sandbox.mailbox()).map_err(Error::io("create a folder in", sandbox.mailbox()))?;
    let (file, check) = (folder.path().join("report.tsv"), check.map(check_setting).unwrap_or_default());
    let mut environment = vec![
        ("HOTLOOP_GPU_REPORT", file.as_os_str()),
        ("HOTLOOP_GPU_CHECK", check.as_ref()),
        ("HOTLOOP_REQUIRE_DEVICE", OsStr::new("")),
    ];
    environment.extend(setting.map(|(name, value)| (name, OsStr::new(value))));
    let outcome = sandbox.run(executable, &environment, limit)?;
    let report = Report::parse(&String::from_utf8_lossy(&std::fs::read(&file).unwrap_or_default()));
    Ok((outcome, report.map_err(|bad| Error::Io(format!("cannot read the design's report, at line {bad}")))?))
}
