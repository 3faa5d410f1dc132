//! Reads reports in each vendor's shapes, and drives stand-ins for their compilers through the generated rules.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hotloop_analysis::{Analyzer, FpMode};
use hotloop_rtl::{Kernel, Settings};
use hotloop_runner::Result;
use hotloop_runner::fpga::vendor::{Compiler, Report, read_report};
use hotloop_targets::fpga::vendor::{Tuned, WorkGroup, backend, top_name};
use hotloop_targets::fpga::{Device, Model};

use crate::LIMIT;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/runner/fpga/reports").join(name)
}

fn summary(report: &Report) -> String {
    let used = report.resources();
    let (scarcest, share) = report.shares().into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    let loops: Vec<_> = report.loops.iter().map(|it| format!("{}={}", it.name, it.interval)).collect();
    let figures = [used.lut, used.ff, used.dsp, used.bram];
    format!(
        "{figures:?} {scarcest} {share} {:?} {:?} {loops:?} {:?}",
        report.clock_mhz,
        report.cycles,
        report.interval()
    )
}

/// The fixture's files with `old` replaced, but for the one that is `left_out`.
fn edited(model: Model, name: &str, (old, new): (&str, &str), left_out: &str) -> Result<Report> {
    let folder = tempfile::tempdir().unwrap();
    for entry in walkdir::WalkDir::new(fixture(name)).into_iter().map(Result::unwrap) {
        let copy = folder.path().join(entry.path().strip_prefix(fixture(name)).unwrap());
        if entry.file_type().is_dir() {
            std::fs::create_dir_all(copy).unwrap();
        } else if entry.file_name() != left_out {
            std::fs::write(copy, std::fs::read_to_string(entry.path()).unwrap().replace(old, new)).unwrap();
        }
    }
    read_report(model, folder.path())
}

#[test]
fn reports_of_every_shape_are_read() {
    for (model, name, left_out, expected) in [
        (Model::Vitis, "vitis", "", r#"[2000, 3000, 5, 4] uram 0.9 Some(250.0) Some(1100) ["line_3=2"] Some(2)"#),
        (Model::Vitis, "vivado", "", r#"[600, 700, 30, 0] dsp 1.5 Some(80.0) None ["columns=5"] Some(5)"#),
        (Model::OpenclTask, "tree", "", r#"[5000, 8000, 3, 50] bram 0.25 Some(210.0) None ["hl_scale.B2=6"] Some(6)"#),
        (
            Model::OpenclTask,
            "tree",
            "loop_attr.json",
            r#"[5000, 8000, 3, 50] bram 0.25 None None ["hl_scale.B1=1", "hl_scale.B2=3"] Some(3)"#,
        ),
        (
            Model::Sycl,
            "lines",
            "",
            r#"[1000, 2000, 40, 30] mlab 0.5 Some(480.0) None ["hl_scale.B1=9", "hl_scale.B2=1"] Some(1)"#,
        ),
    ] {
        assert_eq!(summary(&edited(model, name, ("", ""), left_out).unwrap()), expected);
    }
}

#[test]
fn a_malformed_report_says_what_is_wrong() {
    for (model, name, edit, left_out, expected) in [
        (Model::Vitis, "vitis", ("", ""), "csynth.xml", "Vitis HLS failed: it wrote no report"),
        (Model::Vitis, "vitis", ("</profile>", ""), "", "its report is not XML"),
        (Model::Vitis, "vitis", ("AreaEstimates", "Area"), "", "its report has no AreaEstimates"),
        (Model::Vitis, "vitis", (">2000<", ">undef<"), "", "no figure for the `lut` that is used"),
        (Model::Vitis, "vitis", (">100<", ">-3<"), "", "no figure for the `dsp` that is available"),
        (Model::Sycl, "lines", ("", ""), "summary.ndjson", "icpx failed: it wrote no report"),
        (Model::Sycl, "lines", ("\"loop\"}", ""), "", "resources/json/loop_attr.ndjson is not JSON"),
        (Model::Sycl, "lines", ("estimatedResources", "other"), "", "its report has no estimated resources"),
        (Model::OpenclTask, "tree", ("Total", "Sum"), "", "no figure for the `lut` that is used"),
        (Model::OpenclTask, "tree", ("RAMs", "ROMs"), "", "aoc failed: its report has no figure for the `bram`"),
    ] {
        let error = edited(model, name, edit, left_out).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn damaged_reports_are_read_or_refused() {
    for (model, name) in
        [(Model::Vitis, "vitis"), (Model::Vitis, "vivado"), (Model::OpenclTask, "tree"), (Model::Sycl, "lines")]
    {
        let files = walkdir::WalkDir::new(fixture(name)).into_iter().map(Result::unwrap);
        for file in files.filter(|it| it.file_type().is_file()) {
            let sound = std::fs::read_to_string(file.path()).unwrap();
            // The older table of loops is read only where the newer is missing.
            let left_out = if file.file_name() == "loops.json" { "loop_attr.json" } else { "" };
            hotloop_random::fuzz(0..100, &[&sound], |text| {
                let report = edited(model, name, (&sound, &String::from_utf8_lossy(text)), left_out);
                report
                    .inspect(|it| {
                        assert!(
                            it.shares().iter().all(|share| share.1.is_finite())
                                && it.clock_mhz.is_none_or(f64::is_finite),
                            "{}",
                            summary(it)
                        )
                    })
                    .is_ok()
            });
        }
    }
}

/// Runs a script called `name`, in a folder with an awkward name, as the model's compiler.
fn drive(model: Model, device: &str, name: &str, script: &str, limit: Duration) -> Result<Report> {
    let scratch = tempfile::tempdir().unwrap();
    let command = scratch.path().join("the vendor's $tools").join(name);
    std::fs::create_dir(command.parent().unwrap()).unwrap();
    std::fs::write(&command, format!("#!/bin/sh\nset -e\nreports='{}'\n{script}\n", fixture("").display())).unwrap();
    std::fs::set_permissions(&command, PermissionsExt::from_mode(0o755)).unwrap();

    let source = "void scale(float *x, int n) {\n for (int i = 0; i < n; i++) x[i] *= 2; }";
    let kernel = hotloop_source::with_deep_stack(|| {
        let program = hotloop_ir::lower_text("scale.c", source).unwrap();
        Kernel::of_function(&Analyzer::new(&program, FpMode::Reorder), "scale").unwrap()
    });
    let device = Device::named(device).unwrap();
    let settings = Settings::new(FpMode::Reorder, device.fabric());
    let design = backend(model, &[Tuned { kernel: &kernel, settings, group: WorkGroup::default() }], &device).unwrap();
    Compiler { model, command }.report(&design, &top_name(&kernel), limit)
}

#[test]
fn each_compiler_is_called_as_it_expects_and_its_report_is_found() {
    let vitis = |flags: &str| {
        format!(
            r#"test "$*" = "{flags} ../../vitis/project.tcl"; grep -q xcu250 ../../vitis/project.tcl
            mkdir -p scale_line1_kernel/solution/syn; cp -r "$reports/vitis" scale_line1_kernel/solution/syn/report"#
        )
    };
    let aoc = |flags: &str| {
        format!(
            r#"test "$*" = "{flags} ../opencl/kernels.cl"; test -f ../opencl/kernels.cl
            mkdir kernels; cp -r "$reports/tree" kernels/reports"#
        )
    };
    let icpx = r#"case "$*" in *"-Xshardware -Xstarget=intel_s10sx_pac:pac_s10_usm"*"-fsycl-link=early sycl/kernels.cpp -o .build/kernels.a")
        test -f fpga/backend.h; mkdir .build/kernels.prj; cp -r "$reports/lines" .build/kernels.prj/reports; esac"#;
    for (model, device, name, script, luts) in [
        (Model::Vitis, "u250", "vitis_hls", vitis("-f"), 2000),
        (Model::Vitis, "u250", "vitis-run", vitis("--mode hls --tcl"), 2000),
        (Model::OpenclTask, "arria10", "aoc", aoc("-rtl -report -board=pac_a10 -clock=200MHz -ffp-reassociate"), 5000),
        (Model::OpenclNdrange, "cyclone5", "aoc", aoc("-c -report -board=de1soc_sharedonly -fp-relaxed"), 5000),
        (Model::Sycl, "stratix10", "icpx", icpx.into(), 1000),
    ] {
        let report = drive(model, device, name, &script, LIMIT).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(report.resources().lut, luts);
    }
}

#[test]
fn a_compiler_that_fails_hangs_or_writes_nothing_is_reported() {
    for (script, limit, expected) in [
        (
            "echo 'ERROR: [HLS 200-1] no licence'; echo bye; exit 1",
            LIMIT,
            "Vitis HLS failed: ERROR: [HLS 200-1] no licence",
        ),
        ("echo killed; exit 9", LIMIT, "Vitis HLS failed: killed"),
        ("true", LIMIT, "Vitis HLS failed: it wrote no report"),
        ("sleep 600", Duration::from_millis(200), "Vitis HLS did not end in time"),
    ] {
        assert_eq!(drive(Model::Vitis, "u250", "vitis_hls", script, limit).unwrap_err().to_string(), expected);
    }
}
