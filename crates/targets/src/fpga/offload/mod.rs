//! One of the user's loops or functions as a kernel, and the sources that call it.

mod apart;
mod host;
pub(super) mod pragmas;
mod refusals;
mod site;
mod twin;

use hotloop_analysis::{Analyzer, FpMode, Remark};
use hotloop_ir::print::{Needs, accessor};
use hotloop_ir::{Expr, LoopId, Region, VarId};
use hotloop_poly::hls::Tiling;
use hotloop_rtl::Kernel;
use hotloop_rtl::extract::{Extraction, Guard, Handover, extract};
pub use hotloop_rtl::extract::{Hindrance, HindranceKind, Options, Subject};
use hotloop_rtl::tile::{Nest, TiledKernel};
use hotloop_source::Edit;
use hotloop_transform::support::{self, Header};

use super::{KernelReport, Model, runtime, vendor};
use crate::common::UPDATE_SCRIPT;

const INTERFACE: &str = "hotloop_fpga.h";

#[derive(Clone, Debug)]
pub struct Offload<'p> {
    pub subject: Subject,
    /// Only its likely trips and bytes may be changed from outside.
    pub kernel: Kernel,
    /// What was done, as phrases.
    pub steps: Vec<String>,
    /// The user's assertions that it relies on.
    pub assumptions: Vec<Remark>,
    region: Region<'p>,
    result: Option<VarId>,
    handover: Handover,
    sites: Vec<Option<LoopId>>,
}

/// The error lists all that keeps the code on the CPU, and is never empty.
pub fn offload<'p>(
    analyzer: &Analyzer<'p>,
    subject: Subject,
    options: &Options,
) -> Result<Offload<'p>, Vec<Hindrance>> {
    let program = analyzer.whole.program;
    let reserved = options.reserved.iter().cloned().chain(vendor::reserved_names()).chain(host::reserved_names());
    let extraction = extract(analyzer, subject, &Options { reserved: reserved.collect(), ..options.clone() });
    let mut fixed = refusals::of_text(program, subject);
    let Extraction { region, result, mut kernel, handover, sites, steps, assumptions } = match extraction {
        Ok(extraction) if fixed.is_empty() => extraction,
        other => {
            fixed.extend(other.err().into_iter().flatten());
            return Err(fixed);
        }
    };
    kernel.pragmas = pragmas::of(program, subject, &kernel);
    let offload = Offload { subject, kernel, steps, assumptions, region, result, handover, sites };
    let printed = site::call(&offload).and_then(|_| host::file(&[&offload], Model::Verilog));
    printed.map_err(|text| vec![Hindrance::other(subject.span(program), text)])?;
    Ok(offload)
}

/// The synthesisability check: all that keeps the code, or anything that it calls, from becoming a kernel.
pub fn hindrances(analyzer: &Analyzer, subject: Subject, fp: FpMode) -> Vec<Hindrance> {
    offload(analyzer, subject, &Options { fp, ..Options::default() }).err().unwrap_or_default()
}

impl Offload<'_> {
    /// Whether the loop is this one, or one inside it or inside a function that it calls.
    pub fn runs(&self, site: LoopId) -> bool {
        self.kernel.span.contains(self.region.program[site].span) || self.sites.contains(&Some(site))
    }

    /// `trips` gives a loop's iterations for each run of it. Those that are constant keep theirs.
    pub fn set_likely_trips(&mut self, trips: &dyn Fn(LoopId) -> Option<f64>) {
        for (info, site) in self.kernel.loops.iter_mut().zip(&self.sites) {
            info.likely_trips = info.likely_trips.or_else(|| site.and_then(trips));
        }
    }

    pub fn set_likely_bytes(&mut self, report: &KernelReport) {
        for array in &mut self.kernel.arrays {
            let seen = report.arrays.iter().find(|it| it.name == self.kernel.closed.var(array.var).name);
            array.likely_bytes = seen.map(|it| it.most_bytes).filter(|&bytes| bytes > 0).or(array.likely_bytes);
        }
    }

    /// What its host function is handed, in the terms of the user's code.
    pub fn arguments(&self) -> impl Iterator<Item = &Expr> {
        self.handover.arguments.iter().map(|argument| &argument.value)
    }

    /// The inputs that a simulation may lower, to run only a part.
    pub fn brakes(&self) -> Vec<VarId> {
        self.handover.brakes.iter().map(|brake| brake.input).collect()
    }

    /// After the likely trips have been set. The error is a clause.
    pub fn tile(&mut self, tiling: &Tiling) -> Result<(), String> {
        let TiledKernel { kernel, tests, steps } = Nest::of(&self.kernel, &self.brakes())?.tile(tiling)?;
        let reason = "a size or a stride is outside the range that its tiles were made for";
        self.handover.guards.extend(tests.into_iter().map(|test| Guard { test, reason: reason.into() }));
        self.kernel = kernel;
        for pragma in self.kernel.pragmas.iter_mut().filter(|it| it.is_of_a_loop && !pragmas::is_of_storage(it)) {
            pragma.obstacle = Some("the kernel's loops have been tiled".into());
        }
        self.steps.extend(steps);
        Ok(())
    }

    /// What a device that has no bounds checks must assume. The error names an array that it can't be given.
    pub fn without_bounds_checks(&self) -> Result<Vec<Remark>, Remark> {
        let unproved = self.kernel.arrays.iter().zip(&self.handover.windows).filter(|(_, window)| !window.is_proved());
        let remarks = unproved.map(|(array, window)| {
            let (name, span) = (&self.kernel.closed.var(array.var).name, self.kernel.span);
            if window.declared_bytes.is_some() {
                return Ok(Remark {
                    span,
                    text: format!("`{name}` is used only within the length that it is declared with"),
                });
            }
            let advice = match self.subject {
                Subject::Loop(_) => format!("give it with `#pragma hotloop extent({name}[0:COUNT])`"),
                Subject::Function(_) => "declare the parameter with its length".into(),
            };
            Err(Remark { span, text: format!("the extent of `{name}` can't be worked out beforehand; {advice}") })
        });
        remarks.collect()
    }
}

pub struct Sources {
    /// Of the user's files.
    pub edits: Vec<Edit>,
    /// `hotloop_fpga.h`, beside each edited file.
    pub headers: Vec<Header>,
    /// By their names in the design's `fpga` folder.
    pub files: Vec<(String, String)>,
}

/// None of the offloads may lie inside another as they are written. The error is a clause.
pub fn generate(offloads: &[Offload], model: Model) -> Result<Sources, String> {
    let program = offloads.first().ok_or("nothing runs on the device")?.region.program;
    for offload in offloads.iter().filter(|_| model != Model::Verilog) {
        offload.without_bounds_checks().map_err(|remark| remark.text)?;
    }
    let (host, prototypes) = host::file(&Vec::from_iter(offloads), model)?;
    let (mut edits, mut needs) = (Vec::new(), Needs::default());
    for offload in offloads {
        let (own, own_needs) = site::call(offload)?;
        edits.extend(own);
        needs.accessors.extend(own_needs.accessors);
    }
    edits.extend(needs.accessors.into_iter().map(|field| accessor(program, field)));
    let interface = runtime::interface(&prototypes)?;
    let callers: Vec<_> = offloads.iter().map(|it| (it.region.span, it.region.function)).collect();
    let (includes, headers) = support::include(program, INTERFACE, &interface, &callers);
    edits.splice(0..0, includes);
    let own = [(INTERFACE.into(), program.prefix.aliases(&interface) + &interface), ("host.cpp".into(), host)];
    Ok(Sources { edits, headers, files: own.into_iter().chain(runtime::files()).collect() })
}

/// The host functions alone, with the headers that declare what they call, for a caller that has its own `hl::Entry`.
pub fn host_files(offloads: &[&Offload], model: Model) -> Result<Vec<(String, String)>, String> {
    let (host, prototypes) = host::file(offloads, model)?;
    let host = apart::portable(&host, offloads);
    let own = [(INTERFACE, runtime::interface(&prototypes)?), ("host.cpp", host), ("update.sh", UPDATE_SCRIPT.into())];
    let headers = runtime::files().filter(|(name, _)| ["runtime.h", "backend.h", "twin.h"].contains(&name.as_str()));
    Ok(own.into_iter().map(|(name, text)| (name.into(), text)).chain(headers).collect())
}
