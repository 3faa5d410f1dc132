//! The run-time library of GPU designs, under hand-written host code and kernels, on PoCL and Oclgrind.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use hotloop_analysis::FpMode;
use hotloop_ir::MathFn;
use hotloop_targets::gpu::{Model, Settings, runtime};

const WARNINGS: &str = "-Wall -Wextra -Wpedantic -Werror";
const OBJECTS: &str = "runtime.o host.o data.o program.o";
const TOLERANCES: (&str, &str) = ("HOTLOOP_GPU_CHECK", "1e-9,1e-4");

fn shell(folder: &Path, command: &str) {
    let output = Command::new("sh").args(["-ec", command]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{command}\n{}", String::from_utf8_lossy(&output.stderr));
}

fn write_design(name: &str, model: Model, settings: &Settings) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("gpu_runtime").join(name);
    fs::create_dir_all(&folder).unwrap();
    let call = |name: String, arity, operand| format!("*next++ = {name}({});", vec![operand; arity].join(", "));
    let calls = MathFn::ALL
        .iter()
        .map(|f| call(f.name().into(), f.arity(), "x") + &call(format!("{}f", f.name()), f.arity(), "y"));
    let launch = format!("#define BLOCK 8\n#define EACH_FUNCTION {}", calls.collect::<String>());
    let interface = runtime::interface(&["HL_A".into(), "HL_B".into()], &["int hl_double_all(double *, long);".into()]);
    let own = [
        ("launch.h", launch.as_str()),
        ("hotloop_gpu.h", &interface),
        (model.kernel_file(), include_str!("kernels.txt")),
        ("loops.h", include_str!("loops.h")),
        ("host.cpp", include_str!("host.cpp")),
        ("data.cpp", include_str!("data.cpp")),
        ("program.c", include_str!("program.c")),
    ];
    let library = runtime::files(model, settings);
    for (name, text) in library.iter().map(|(name, text)| (name.as_str(), text.as_str())).chain(own) {
        fs::write(folder.join(name), text).unwrap();
    }
    folder
}

/// It has the objects that all models share, and the program for OpenCL.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = write_design("opencl", Model::OpenCl, &Settings::full(FpMode::Exact));
    let compile = format!("g++ -std=c++11 -g -ffp-contract=off -D_GLIBCXX_ASSERTIONS {WARNINGS} -c");
    shell(
        &folder,
        &format!("{compile} runtime.cpp backend.cpp host.cpp data.cpp; gcc -std=c89 {WARNINGS} -c program.c"),
    );
    shell(&folder, &format!("g++ -pthread {OBJECTS} backend.o -lOpenCL -o program"));
    folder
});

/// Links another backend, and `rest`, with the shared objects.
fn link(folder: &Path, compiler: &str, rest: &str) -> PathBuf {
    for object in OBJECTS.split(' ') {
        fs::copy(BUILT.join(object), folder.join(object)).unwrap();
    }
    shell(folder, &format!("{compiler} -std=c++11 {WARNINGS} -pthread backend.cpp {OBJECTS} {rest} -o program"));
    folder.join("program")
}

#[derive(Debug)]
struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
    report: String,
}

impl Outcome {
    fn of(command: &mut Command, environment: &[(&str, &str)]) -> Outcome {
        let report = tempfile::NamedTempFile::new().unwrap();
        let output =
            command.env("HOTLOOP_GPU_REPORT", report.path()).envs(environment.iter().copied()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let report = fs::read_to_string(report.path()).unwrap();
        Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr), report }
    }

    /// The rest of the report's lines of that kind.
    fn lines(&self, kind: &str) -> Vec<&str> {
        self.report.lines().filter_map(|line| line.strip_prefix(kind)?.strip_prefix('\t')).collect()
    }

    /// Bytes to the device, bytes to the host, and copies.
    fn moved(&self) -> Vec<u64> {
        self.lines("moved")[0].split('\t').take(3).map(|number| number.parse().unwrap()).collect()
    }

    #[track_caller]
    fn passed(self, stderr: &str) -> Outcome {
        assert!(self.status == Some(0) && self.stderr == stderr, "{self:#?}");
        self
    }
}

fn run(cases: &str, environment: &[(&str, &str)]) -> Outcome {
    Outcome::of(Command::new(BUILT.join("program")).arg(cases), environment)
}

#[test]
fn data_and_kernels_are_right_on_the_device() {
    for cases in ["data", "table", "kernel", "process_state", "process_threads"] {
        assert_eq!(run(cases, &[]).passed("").lines("device").len(), 1);
    }
    run("data", &[("NO_PROCESS_VM_READV", "1")]).passed("");
    run("table", &[("READS_LATE", "1")]).passed("");
    // Nothing waits for the device merely to time it.
    assert_eq!(run("data", &[("HOTLOOP_GPU_REPORT", "")]).passed("").report, "");
}

#[test]
fn oclgrind_finds_no_race_and_no_access_out_of_bounds() {
    for cases in ["data", "table", "kernel"] {
        let mut command = Command::new("oclgrind");
        command.args(["--num-threads", "1", "--data-races", "--check-api"]).arg(BUILT.join("program")).arg(cases);
        assert_eq!(Outcome::of(&mut command, &[]).passed("").lines("device"), ["Oclgrind Simulator\tcpu"]);
    }
}

#[test]
fn only_what_is_needed_moves() {
    // Three arrays go and two come back, each in three chunks.
    assert_eq!(run("moves_large", &[]).passed("").moved(), [3 * 5_600_008 + 16, 2 * 5_600_008 + 16, 15]);
    assert_eq!(run("moves_creeping", &[]).passed("").moved()[..2], [128_000, 128_000]);
    let swapped = run("moves_swapped", &[]).passed("");
    assert_eq!(swapped.moved(), [224, 224, 8]);
    assert_eq!(swapped.lines("site"), ["a.c:1\t2000\t2000\t0\t0"]);
    assert!(swapped.lines("kernel")[0].starts_with("records\t2000\t4000\t"), "{swapped:#?}");
}

#[test]
fn a_design_without_pinned_memory_works_and_clang_gives_no_warning() {
    let settings = Settings { pins_memory: false, ..Settings::full(FpMode::Fast) };
    let folder = write_design("unpinned", Model::OpenCl, &settings);
    shell(&folder, &format!("clang++-19 -std=c++11 {WARNINGS} -fsyntax-only runtime.cpp"));
    let program = link(&folder, "clang++-19", "-lOpenCL");
    for cases in ["data", "moves_large"] {
        Outcome::of(Command::new(&program).arg(cases), &[]).passed("");
    }
}

#[test]
fn each_cause_of_a_fall_back_is_said_once() {
    let said = |place: &str, why: &str| format!("hotloop: the loop at {place} runs on the CPU: {why}\n");
    let too_large = said("a.c:1", "its data does not fit in the device's memory");
    let causes = said("b.c:2", "the arrays overlap")
        + &said("b.c:2", "a kernel's block is too large for the device")
        + &said("a.c:1", "it needs more blocks than a grid can have");
    let refused = run("refused_loops", &[]).passed(&causes);
    assert_eq!(refused.lines("site"), ["a.c:1\t5\t4\t0\t0", "b.c:2\t3\t0\t0\t0"]);
    assert_eq!(refused.lines("refused").len(), 3);
    run("too_large", &[("HOTLOOP_GPU_MEMORY", "10000")]).passed(&too_large);
    run("refused_ranges", &[])
        .passed(&(too_large + &said("a.c:1", "it reaches separate parts of one row of a table under two names")));
    run("forked", &[]).passed("hotloop: the loops run on the CPU: a forked process cannot use its parent's device\n");
}

#[test]
fn loops_run_before_and_after_main_with_or_without_a_device() {
    let outside_main =
        |setting| Outcome::of(&mut Command::new(BUILT.join("program")), &[("OUTSIDE_MAIN", "1"), setting]);
    for (setting, why, on_device) in [
        (("HOTLOOP_GPU_DEVICE", "0"), "the program is exiting, and the device has shut down", 2),
        (("HOTLOOP_GPU_DEVICE", "abacus"), "no OpenCL device matches HOTLOOP_GPU_DEVICE=abacus", 0),
        (("OCL_ICD_VENDORS", BUILT.to_str().unwrap()), "there is no OpenCL device", 0),
    ] {
        let outcome = outside_main(setting).passed(&format!("hotloop: the loops run on the CPU: {why}\n"));
        assert_eq!(outcome.stdout, "3\n7\n");
        assert_eq!(outcome.lines("site"), [format!("a.c:1\t3\t{on_device}\t0\t0")]);
    }
}

#[test]
fn what_cannot_go_on_ends_with_a_message() {
    for (cases, setting, message) in [
        ("refused_loops", ("HOTLOOP_REQUIRE_DEVICE", "1"), "b.c:2 cannot use one: the arrays overlap"),
        ("lost", ("HOTLOOP_REQUIRE_DEVICE", "0"), "results that only the device had are lost: clSetKernelArg"),
        ("data", ("HOTLOOP_GPU_MEMORY", "1G"), "HOTLOOP_GPU_MEMORY must be"),
        ("data", ("HOTLOOP_GPU_CHECK", "1e-9"), "HOTLOOP_GPU_CHECK must be"),
    ] {
        let outcome = run(cases, &[setting]);
        assert!(outcome.status == Some(70) && outcome.stderr.contains(message), "{outcome:#?}");
    }
}

#[test]
fn check_mode_finds_mismatches_and_only_those() {
    assert_eq!(run("checked_often", &[TOLERANCES]).passed("").lines("site"), ["a.c:1\t100\t100\t5\t0"]);
    let exact = ("HOTLOOP_GPU_CHECK", "exact");
    for (cases, setting, mismatch) in [
        ("checked_neighbour", exact, None),
        ("table_records", exact, None),
        ("checked_cancellation", TOLERANCES, None),
        ("checked_lattice", TOLERANCES, None),
        ("checked_cancellation", exact, Some("`to[0]` is 0 and should be 9.9999999999999998e-13")),
        ("checked_omission", TOLERANCES, Some("`to[3]` is 0 and should be 1")),
        ("checked_error", TOLERANCES, Some("`to[2]` is 7 and should be 7.5")),
        ("checked_nan", TOLERANCES, Some("`to[2]` is inf and should be nan")),
        ("checked_store", TOLERANCES, Some("`count` is -5 and should be 6")),
    ] {
        let outcome = run(cases, &[setting]).passed("");
        assert_eq!(outcome.lines("mismatch"), Vec::from_iter(mismatch.map(|text| format!("a.c:1\t{text}"))), "{cases}");
        assert_ne!(outcome.lines("site")[0].split('\t').nth(3), Some("0"), "{cases}");
    }
}

/// The tool on the PATH, or where a toolkit usually is.
fn vendor_compiler(tool: &str) -> Option<PathBuf> {
    let set = |name| std::env::var_os(name).map(PathBuf::from);
    let data = set("XDG_DATA_HOME").or_else(|| Some(set("HOME")?.join(".local/share")));
    let toolkits = [set("CUDA_HOME"), Some("/usr/local/cuda".into()), data.map(|data| data.join("hotloop/cuda"))];
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = toolkits.into_iter().flatten().map(|toolkit| toolkit.join("bin")).chain(std::env::split_paths(&path));
    let found = folders.map(|folder| folder.join(tool)).find(|command| command.exists());
    if found.is_none() {
        println!("skipped: there is no {tool}");
    }
    found
}

/// With a device the kernels are right, and without one the program says so.
fn runs_or_falls_back(program: &Path, api: &str) {
    let outcome = Outcome::of(Command::new(program).arg("kernel"), &[]);
    if outcome.lines("device").is_empty() {
        assert!(
            outcome.stderr.contains(&format!("the loops run on the CPU: there is no {api} device")),
            "{outcome:#?}"
        );
        return;
    }
    for cases in ["kernel", "data", "table", "moves", "process_threads"] {
        Outcome::of(Command::new(program).arg(cases), &[]).passed("");
    }
}

#[test]
fn the_cuda_backend_links_and_works_on_a_mock_of_the_runtime() {
    let Some(nvcc) = vendor_compiler("nvcc") else { return };
    let toolkit = shlex::try_quote(nvcc.ancestors().nth(2).unwrap().to_str().unwrap()).unwrap();
    let folder = write_design("cuda", Model::Cuda, &Settings::full(FpMode::Exact));
    shell(&folder, &format!("{toolkit}/bin/nvcc -arch=sm_75 --fmad=false -Werror all-warnings -c kernels.cu"));
    let compiler = format!("g++ -isystem {toolkit}/include");
    runs_or_falls_back(
        &link(&folder, &compiler, &format!("kernels.o -L{toolkit}/lib64 -lcudart_static -ldl -lrt")),
        "CUDA",
    );

    fs::write(folder.join("mock.cpp"), include_str!("cuda_on_host.cpp")).unwrap();
    let program = link(&folder, &compiler, "mock.cpp");
    let run = |cases, environment: &[_]| Outcome::of(Command::new(&program).arg(cases), environment);
    // A report waits for the device around each copy, which would hide a missing wait.
    for cases in ["data", "moves_large", "moves_creeping", "process_threads"] {
        run(cases, &[("HOTLOOP_GPU_REPORT", "")]).passed("");
        run(cases, &[("NO_PINNING", "1")]).passed("");
    }
    assert_eq!(run("moves_creeping", &[]).lines("kernel"), ["scale\t999\t31968\t0.999000000"]);
    run("refused_allocation", &[])
        .passed("hotloop: the loop at a.c:1 runs on the CPU: its data does not fit in the device's memory\n");
    let early = run("data_kept", &[("OUTSIDE_MAIN", "1")]);
    assert!(early.stderr.contains("not registered yet") && early.lines("device") == ["Mock\tgpu"], "{early:#?}");
}

#[test]
fn the_hip_backend_links() {
    let Some(hipcc) = vendor_compiler("hipcc") else { return };
    let hipcc = shlex::try_quote(hipcc.to_str().unwrap()).unwrap();
    let folder = write_design("hip", Model::Hip, &Settings::full(FpMode::Exact));
    shell(
        &folder,
        &format!(
            "{hipcc} --offload-arch=gfx90a -O1 -fPIC -Wall -Werror -Wno-unused-command-line-argument -c kernels.hip"
        ),
    );
    runs_or_falls_back(&link(&folder, "g++", "kernels.o -lamdhip64"), "HIP");
}
