//! `hotloop doctor`

use hotloop_runner::fpga::{SystemC, Tool, ToolKind, vendor};
use hotloop_runner::gpu::{Present, Toolchain, devices_present};
use hotloop_runner::{Compiler, Family, Machine};
use hotloop_source::Model;
use hotloop_targets::fpga;
use hotloop_targets::gpu::{self, Device};

use crate::{Failure, print};

pub fn run() -> Result<(), Failure> {
    let mut text = String::new();
    let mut row = |tool: &str, purpose: &str, state: Result<String, String>| {
        text += &match &state {
            Ok(found) if found.is_empty() => format!("ok       {tool:<16}{purpose}\n"),
            Ok(found) => format!("ok       {tool:<16}{purpose} ({found})\n"),
            Err(remedy) => {
                let lines = remedy.lines().map(|line| format!("         {line}\n"));
                format!("missing  {tool:<16}{purpose}\n{}", String::from_iter(lines))
            }
        };
        state.is_ok()
    };
    let parser = Model::parse(&[], &[]).map(|_| "loaded".into()).map_err(|error| error.to_string());
    let can_parse = row("libclang", "reads C and C++, for every command", parser);
    let mut usable = Vec::new();
    for (family, tool) in [(Family::Gcc, "GCC"), (Family::Clang, "Clang")] {
        let found = family.find().map_err(|error| error.to_string());
        let named = found.as_ref().map(|compiler| format!("{}, version {}", compiler.name, compiler.version));
        row(tool, "builds C designs", named.map_err(String::clone));
        let Ok(compiler) = found else { continue };
        let driver = compiler.driver(hotloop_ir::Language::Cpp(2017)).map(String::from);
        row("  C++", "builds C++ designs", driver.map_err(|error| error.to_string()));
        let openmp = compiler.check_openmp().map(|()| "-fopenmp".into()).map_err(|error| error.to_string());
        if row("  OpenMP", "runs loops on threads", openmp) {
            usable.push(compiler);
        }
    }
    let make = which::which("make").map(|path| path.display().to_string());
    row("make", "builds a design's folder", make.map_err(|_| "install it with: sudo apt install make".into()));
    for (model, tool, purpose) in [
        (gpu::Model::Cuda, "CUDA", "builds gpu-cuda, and counts its registers"),
        (gpu::Model::Hip, "HIP", "builds gpu-hip, and counts its registers"),
        (gpu::Model::OpenCl, "OpenCL", "builds gpu-opencl, and cc's opencl device"),
    ] {
        row(tool, purpose, Toolchain::find(model).map(|found| found.version).map_err(|error| error.to_string()));
    }
    // Looking for them takes a C compiler.
    let present = devices_present().unwrap_or_default();
    let opencl = present.iter().find(|device| device.model == gpu::Model::OpenCl).map(|device| device.name.clone());
    let remedy = "install one that needs no GPU with: sudo apt install pocl-opencl-icd";
    row("  device", "checks the kernels of every model", opencl.ok_or(remedy.into()));
    let oclgrind = which::which("oclgrind").map(|path| path.display().to_string());
    let remedy = |_| "install it with: sudo apt install oclgrind".into();
    row("  Oclgrind", "finds races and stray accesses in them", oclgrind.map_err(remedy));
    for (kind, purpose) in [
        (ToolKind::Verilator, "runs fpga-rtl, to check it and count its cycles"),
        (ToolKind::Yosys, "counts its LUTs, flip-flops, multipliers and memories"),
        (ToolKind::Nextpnr, "routes it on an ECP5, for --route"),
    ] {
        row(kind.name(), purpose, Tool::find(kind).map(|found| found.version).map_err(|error| error.to_string()));
    }
    let systemc = SystemC::find().map(|found| found.version).map_err(|error| error.to_string());
    row("SystemC", "runs target regions on a virtual platform", systemc);
    for (model, tool, purpose) in [
        (fpga::Model::Vitis, "Vitis HLS", "gives the figures of fpga-vitis"),
        (fpga::Model::Sycl, "icpx", "builds and emulates fpga-sycl"),
        (fpga::Model::OpenclTask, "aoc", "gives the figures of fpga-opencl and fpga-ndrange"),
    ] {
        let found = vendor::Compiler::find(model).map(|found| found.command.display().to_string());
        row(tool, purpose, found.map_err(|error| error.to_string()));
    }

    text += &machine(usable.first())?;
    text += &gpus(&present);
    let fpgas = fpga::Device::all().map(|all| Vec::from_iter(all.into_iter().map(|device| device.name)).join(", "));
    text += &format!("FPGAs for --device: {}\n", fpgas.unwrap_or_else(|error| error.to_string()));
    print(&text)?;
    if can_parse && !usable.is_empty() {
        return Ok(());
    }
    Err("optimize needs libclang and one compiler with OpenMP".into())
}

fn gpus(present: &[Present]) -> String {
    let real = present.iter().filter(|device| device.is_gpu).map(|it| format!("{} ({})", it.name, it.model.name()));
    let real = real.reduce(|list, next| format!("{list}, {next}")).unwrap_or("none".into());
    let names = |devices: Vec<Device>| devices.into_iter().map(|device| device.name).collect::<Vec<_>>().join(", ");
    format!(
        "GPUs present: {real}\nGPUs for --device: {}\n",
        Device::all().map_or_else(|error| error.to_string(), names)
    )
}

fn machine(compiler: Option<&Compiler>) -> Result<String, Failure> {
    let Machine { cores, threads, .. } = Machine::detect();
    let bytes = compiler.map(|compiler| compiler.vector_bytes(&["-march=native".into()])).transpose()?;
    let vectors = bytes.map_or(String::new(), |bytes| format!(", vectors: {} bits", bytes * 8));
    Ok(format!("\ncores: {cores}, threads: {threads}{vectors}\n"))
}
