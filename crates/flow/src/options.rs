//! What the user asks for.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hotloop_analysis::FpMode;
use hotloop_project::Project;
use hotloop_runner::Workload;
use hotloop_targets::devices::{Device, DeviceError};

use crate::fpga::Goals;
use crate::judge::Terms;
use crate::{Error, Policy};

/// What to generate code for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    /// The CPU, and what the strategy chooses among the named devices and any GPU that is present.
    #[default]
    Auto,
    Cpu,
    Gpu,
    Fpga,
    All,
}

impl Target {
    pub const NAMES: [&str; 5] = ["auto", "cpu", "gpu", "fpga", "all"];

    pub fn name(self) -> &'static str {
        Target::NAMES[self as usize]
    }

    /// Whether it may have designs for `kind`, which is the CPU, a GPU or an FPGA.
    pub fn allows(self, kind: Target) -> bool {
        self == kind || matches!(self, Target::Auto | Target::All)
    }

    /// The device of that name, unless this target leaves it out.
    pub fn device(self, name: &str) -> Result<Device, String> {
        let device = Device::named(name).map_err(|error| error.to_string())?;
        let (kind, noun) = match device {
            Device::Gpu(_) => (Target::Gpu, "a GPU"),
            Device::Fpga(_) => (Target::Fpga, "an FPGA"),
        };
        let [own, needed] = [self, kind].map(Target::name);
        match self.allows(kind) {
            true => Ok(device),
            false => {
                Err(format!("{name} is {noun}, so it can't go with --target {own}; give the target {needed} or all"))
            }
        }
    }
}

impl std::str::FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Target, String> {
        let mut all =
            Target::NAMES.into_iter().zip([Target::Auto, Target::Cpu, Target::Gpu, Target::Fpga, Target::All]);
        let found = all.find_map(|(known, target)| (known == name).then_some(target));
        found.ok_or_else(|| format!("unknown target `{name}`; give auto, cpu, gpu, fpga or all"))
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    pub sources: Vec<PathBuf>,
    /// Every flag for compiling: `--cflags` or the default `-O3 -march=native`, then `-I`, `-D` and `-std=`.
    pub flags: Vec<String>,
    /// `-L` and `-l`.
    pub link_flags: Vec<String>,
    /// The build that the sources and flags were learnt from.
    pub project: Option<Arc<Project>>,
    /// `None` lets GCC and Clang compete.
    pub compiler: Option<String>,
    pub target: Target,
    /// The names of device descriptions, or their paths.
    pub devices: Vec<String>,
    /// Of [`Options::MODELS`], those to make designs in for a device. Without any, all are.
    pub models: Vec<String>,
    pub policy: Policy,
    pub fpga: Goals,
    pub args: Vec<OsString>,
    /// Files and folders that the program reads.
    pub inputs: Vec<PathBuf>,
    pub stdin: Option<PathBuf>,
    /// Added to hotloop's own for each run of the program.
    pub environment: Vec<(OsString, OsString)>,
    /// With the fields above, the [`Workload`] that is profiled and tuned on.
    pub run_folder: PathBuf,
    pub outputs: Vec<String>,
    pub check: Option<String>,
    /// A design must be right on these too, and no slower.
    pub other_workloads: Vec<Workload>,
    /// With `loops`, what to rewrite in the place of the hot loops.
    pub functions: Vec<String>,
    pub loops: Vec<(PathBuf, u32)>,
    pub fp: FpMode,
    /// `None` is 1e-9 for `double` and 1e-4 for `float`.
    pub tolerance: Option<f64>,
    /// Limits tuning, not generation or checking.
    pub budget: Duration,
    /// How long the original may run.
    pub time_limit: Duration,
    pub output: PathBuf,
    /// Leaves the scratch folder in place, and names it in a [`crate::Event::Note`].
    pub keep_scratch: bool,
    /// Where trials are run and kept.
    pub execution: hotloop_runner::Execution,
}

impl Options {
    pub const MODELS: [&str; 6] = ["cuda", "hip", "opencl", "verilog", "vitis", "sycl"];

    pub(crate) fn allows_model(&self, name: &str) -> bool {
        self.models.is_empty() || self.models.iter().any(|model| model == name)
    }

    pub(crate) fn workload(&self) -> Workload {
        let Options { args, stdin, inputs, environment, run_folder: folder, outputs, check, .. } = self.clone();
        Workload { name: String::new(), args, stdin, inputs, environment, folder, outputs, check }
    }

    /// The first of `workloads` is tuned on.
    pub(crate) fn with_workloads(self, workloads: Vec<Workload>) -> Options {
        let mut all = workloads.into_iter();
        let Workload { args, stdin, inputs, environment, folder, outputs, check, .. } = all.next().unwrap_or_default();
        Options {
            args,
            stdin,
            inputs,
            environment,
            run_folder: folder,
            outputs,
            check,
            other_workloads: all.collect(),
            ..self
        }
    }

    pub fn terms(&self) -> Terms {
        Terms { fp: self.fp, tolerance: self.tolerance }
    }

    /// Whether the user asks for a GPU or an FPGA, by the target or by a device.
    pub(crate) fn names_device(&self) -> bool {
        !matches!(self.target, Target::Auto | Target::Cpu) || !self.devices.is_empty()
    }

    /// Those among the named devices that `of_kind` takes, each once.
    pub(crate) fn named_devices<Own>(
        &self,
        of_kind: fn(Device) -> Result<Own, DeviceError>,
    ) -> Result<Vec<Own>, Error> {
        let (mut names, mut devices) = (Vec::new(), Vec::new());
        for name in &self.devices {
            let device = self.target.device(name).map_err(Error::Refused)?;
            if !names.iter().any(|known| known == device.name()) {
                names.push(device.name().to_owned());
                devices.extend(of_kind(device));
            }
        }
        Ok(devices)
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            sources: Vec::new(),
            flags: vec!["-O3".into(), "-march=native".into()],
            link_flags: Vec::new(),
            project: None,
            compiler: None,
            target: Target::Auto,
            devices: Vec::new(),
            models: Vec::new(),
            policy: Policy::default(),
            fpga: Goals::default(),
            args: Vec::new(),
            inputs: Vec::new(),
            stdin: None,
            environment: Vec::new(),
            run_folder: PathBuf::new(),
            outputs: Vec::new(),
            check: None,
            other_workloads: Vec::new(),
            functions: Vec::new(),
            loops: Vec::new(),
            fp: FpMode::default(),
            tolerance: None,
            budget: Duration::from_secs(60),
            time_limit: Duration::from_secs(600),
            output: "hotloop-out".into(),
            keep_scratch: false,
            execution: hotloop_runner::Execution::default(),
        }
    }
}
