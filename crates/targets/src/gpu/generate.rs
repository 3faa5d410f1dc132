//! The sources of a GPU design.

use std::collections::BTreeSet;

use hotloop_analysis::Analyzer;
use hotloop_ir::LoopId;
use hotloop_ir::print::{Needs, accessor};
use hotloop_source::Edit;
use hotloop_transform::support::{self, Header};

use super::offload::Function;
use super::print::{self, Groups};
use super::residence::{self, Residence};
use super::{Model, Offload, Settings, runtime};

const INTERFACE: &str = "hotloop_gpu.h";

pub struct Sources {
    /// Of the user's files.
    pub edits: Vec<Edit>,
    /// `hotloop_gpu.h`, beside each edited file.
    pub headers: Vec<Header>,
    /// By their names in the design's `gpu` folder, from which they include each other. Each `.cpp` file is C++11 for
    /// the host's compiler, with the vendor's headers. `launch.h` has each kernel's first shape.
    pub files: Vec<(String, String)>,
    pub launches: Vec<Launch>,
    /// What the user should know, as sentences.
    pub notes: Vec<String>,
}

/// A kernel's launch parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// Its name in the kernels' file, where it has C linkage, and in the run-time report.
    pub kernel: String,
    pub site: LoopId,
    /// The macros of `launch.h` that set its shape: `HL_STEP_30_BLOCK_X`.
    pub knobs: Vec<String>,
    /// Those that are worth trying, the likeliest first.
    pub shapes: Vec<Shape>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// One for each knob.
    pub values: Vec<u32>,
    /// Of a block.
    pub threads: u32,
    /// The iterations that a block runs at a time.
    pub points: u32,
    pub shared_bytes: u32,
}

/// `launch.h`, with each kernel's shape of that index.
pub fn launch_header(launches: &[Launch], choices: &[usize]) -> String {
    let mut text =
        String::from("/* Written by hotloop: the shapes of the kernels' blocks. `make tune` searches them. */\n");
    for (launch, &choice) in launches.iter().zip(choices) {
        for (knob, value) in launch.knobs.iter().zip(&launch.shapes[choice].values) {
            text += &format!("#define {knob} {value}\n");
        }
    }
    text
}

/// No two of the loops may be nested as they are written. The error is a clause.
pub fn generate(
    source: &hotloop_source::Model,
    analyzer: &Analyzer,
    offloads: &[Offload],
    model: Model,
    settings: &Settings,
) -> Result<Sources, String> {
    let program = analyzer.whole.program;
    let visitors: Vec<_> = offloads.iter().map(Offload::visitor).collect();
    let residence = residence::plan(source, &analyzer.whole, &visitors, settings.keeps_data);
    let groups = offloads.iter().enumerate().map(|(at, offload)| groups(offload, at, &residence));
    let (host, prototypes) = print::host_file(offloads, &groups.collect::<Result<Vec<_>, _>>()?)?;

    let (mut edits, mut needs, mut callers) = (residence.edits, Needs::default(), residence.callers);
    for offload in offloads {
        let (edit, own) = print::call(offload)?;
        callers.push((edit.span, offload.region.function));
        edits.push(edit);
        needs.accessors.extend(own.accessors);
    }
    edits.extend(needs.accessors.into_iter().map(|field| accessor(program, field)));
    let interface = runtime::interface(&residence.groups, &prototypes);
    let (includes, headers) = support::include(program, INTERFACE, &interface, &callers);
    edits.splice(0..0, includes);

    let launches: Vec<Launch> = offloads.iter().flat_map(launches).collect();
    let own = [
        (INTERFACE, program.prefix.aliases(&interface) + &interface),
        ("hotloop_guard.h", support::GUARD_HEADER.into()),
        ("host.cpp", host),
        ("launch.h", launch_header(&launches, &vec![0; launches.len()])),
        (model.kernel_file(), print::kernels_file(offloads, model)?),
    ];
    let files =
        own.into_iter().map(|(name, text)| (name.into(), text)).chain(runtime::files(model, settings)).collect();
    Ok(Sources { edits, headers, files, launches, notes: residence.notes })
}

fn launches(offload: &Offload) -> Vec<Launch> {
    let launch = |function: &Function| Launch {
        kernel: function.name.clone(),
        site: offload.region.site,
        knobs: function
            .block
            .knobs
            .iter()
            .map(|&it| print::knob_macro(function, &offload.unit.closed.var(it).name))
            .collect(),
        shapes: function.shapes.clone(),
    };
    offload.unit.functions.iter().map(launch).collect()
}

/// The groups of the visitor of that number.
fn groups(offload: &Offload, at: usize, residence: &Residence) -> Result<Groups, String> {
    let mut of_bases = residence.device[at].iter();
    let mut arrays = Vec::new();
    for array in &offload.unit.arrays {
        let own: BTreeSet<_> = of_bases.by_ref().take(array.bases.len()).collect();
        arrays.push(match Vec::from_iter(own)[..] {
            [] => "0".into(),
            [&group] => residence.groups[group].clone(),
            _ => return Err(format!("the parts of `{}` can't be kept together on the device", array.name)),
        });
    }
    let host: BTreeSet<_> =
        residence.host[at].iter().flatten().map(|&group| residence.groups[group].as_str()).collect();
    Ok(Groups { arrays, host: Vec::from_iter(host).join(" | ") })
}
