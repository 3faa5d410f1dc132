//! Where the tests' designs run: as OpenCL, or with `HOTLOOP_TEST_CUDA=1` as CUDA on this machine's GPU.

use std::process::Command;
use std::sync::LazyLock;

use hotloop_analysis::FpMode;
use hotloop_targets::gpu::Model;

pub static MODEL: LazyLock<Model> =
    LazyLock::new(|| if std::env::var_os("HOTLOOP_TEST_CUDA").is_some() { Model::Cuda } else { Model::OpenCl });

/// Builds the kernels and `inputs` into a program, in a design's `gpu` folder.
pub fn compiler(inputs: &[&str], fp: FpMode) -> Command {
    let (name, flags) = match (*MODEL, fp) {
        (Model::Cuda, FpMode::Exact) => ("nvcc", "kernels.cu -arch=native --fmad=false"),
        (Model::Cuda, FpMode::Reorder) => ("nvcc", "kernels.cu -arch=native"),
        (Model::Cuda, FpMode::Fast) => ("nvcc", "kernels.cu -arch=native -ftz=true -prec-div=false -prec-sqrt=false"),
        _ => ("g++", "-std=c++11 -Wall -lOpenCL -pthread"),
    };
    let mut command = Command::new(name);
    command.args(inputs).args(flags.split(' '));
    command
}

/// Commands that each take a program, and write the file `log`.
pub fn sanitizers() -> &'static [&'static str] {
    match *MODEL {
        Model::Cuda => {
            &["compute-sanitizer --tool memcheck --log-file log", "compute-sanitizer --tool racecheck --log-file log"]
        }
        // Tests already run side by side, and with one thread a failure repeats.
        _ => &["oclgrind --num-threads 1 --data-races --log log"],
    }
}

pub fn is_clean(log: &str) -> bool {
    match *MODEL {
        // A program that runs no loop never opens the device.
        Model::Cuda => log.contains("SUMMARY: 0 ") || log.contains("before first instrumented API call"),
        _ => log.is_empty(),
    }
}
