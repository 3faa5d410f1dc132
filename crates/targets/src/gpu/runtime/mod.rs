//! The run-time library that ships in every GPU design.
//!
//! `runtime.h` is what generated host code calls, and `device.h` what kernels use. Only `backend.cpp` and `device.h`
//! depend on the model and the settings.

use hotloop_analysis::FpMode;
use hotloop_ir::MathFn;
use minijinja::{Environment, Value, context};

use super::{Model, Settings};
use crate::common::{self, named_files};

const COMMON: &[(&str, &str)] = named_files![
    "runtime.h",
    "runtime.cpp",
    "arrays.h",
    "backend.h",
    "comparison.h",
    "errors.h",
    "group.h",
    "host_uses.h",
    "named_array.h",
    "piece.h",
    "pool.h",
    "process.h",
    "report.h",
    "residence.h",
    "settled.h",
    "transfers.h",
];

/// By their names in a design's `gpu` folder. They also need [`interface`] there, as `hotloop_gpu.h`.
pub fn files(model: Model, settings: &Settings) -> Vec<(String, String)> {
    // HIP's API is CUDA's under other names.
    let (backend, device) = match model {
        Model::Cuda | Model::Hip => (include_str!("cuda.cpp.j2"), include_str!("cuda_device.h.j2")),
        Model::OpenCl => (include_str!("opencl.cpp.j2"), include_str!("opencl_device.h.j2")),
    };
    let math: Vec<_> =
        MathFn::ALL.iter().map(|function| (function.name(), &["x", "y", "z"][..function.arity()])).collect();
    let values = context! {
        api => model.name(),
        is_exact => settings.fp == FpMode::Exact,
        is_fast => settings.fp == FpMode::Fast,
        pins_memory => settings.pins_memory,
        math,
    };
    let rendered = [("backend.cpp", backend), ("device.h", device)].map(|(name, text)| (name, render(text, &values)));
    let common = COMMON.iter().chain(common::RUNTIME).map(|&(name, text)| (name, text.to_owned()));
    common.chain(rendered).map(|(name, text)| (name.to_owned(), text)).collect()
}

/// `hotloop_gpu.h`. `groups` are the names of the macros for the bits, in order, and `prototypes` are whole lines of C.
pub fn interface(groups: &[String], prototypes: &[String]) -> String {
    render(include_str!("hotloop_gpu.h.j2"), &context!(groups, prototypes))
}

fn render(template: &str, values: &Value) -> String {
    Environment::new().render_str(template, values).expect("the templates are valid") + "\n"
}

/// A variable and its value. Under a cap, however high, buffers are not rounded up, so a sanitizer sees their true ends.
pub const EXACT_BUFFERS: (&str, &str) = ("HOTLOOP_GPU_MEMORY", "1000000000000000");
