use std::process::Command;

use crate::{Folder, Ran, assert_mentions};

/// Some of its names are also the runtime's.
const PROGRAM: &[u8] = br#"#include <stdio.h>
static double a[600]; int hl_gpu_compare, hl_gpu_data, HL_DATA_A;
int main(void) {
    for (int i = 0; i < 600; i++) a[i] = i / 3.0;
    for (int i = 0; i < 600; i += 20)
        printf("%f\n", a[i]);
}
"#;

#[test]
fn every_model_gets_a_design_whose_results_are_read_back() {
    let folder = Folder::with(&[("a.c", PROGRAM)]);
    let doctor = folder.hotloop("doctor").result();
    if !doctor.contains("GPUs present: none")
        || doctor
            .lines()
            .skip_while(|it| !it.contains("CUDA"))
            .take_while(|it| !it.contains("Verilator"))
            .any(|it| it.starts_with("missing"))
    {
        return crate::skip("it is for a machine with every GPU tool and no GPU");
    }
    let summary = folder.hotloop("optimize a.c --target gpu -o out").result();
    assert_mentions(&summary, &["on the GPU", "stays on the CPU: at a.c:6", "(estimated)", "`make check`", "no fault"]);
    assert_mentions(&folder.read("out/report.html"), &["gpu-hip, for mi250", "evidence estimated", "stays on the CPU"]);
    for (name, status) in [("gpu-cuda", "built"), ("gpu-hip", "built"), ("gpu-opencl", "verified")] {
        let design = folder.design(name);
        assert_eq!([&design["status"], &design["evidence"]["speedup"]], [status, "estimated"], "{design:#}");
        assert!(
            design["gpu"]["kernels"][0]["registers"].is_u64() && design["gpu"]["bytes_to_host"] == 4800,
            "{design:#}"
        );
    }

    let shell = |line: &str| Ran::of(Command::new("sh").args(["-c", line]).current_dir(&folder.0)).result();
    shell("cp -r out/designs/gpu-opencl copy && make -s -j2 -C copy check");
    let (results, before) = (folder.read("copy/results.tsv"), folder.read("out/result.json"));
    let read_back = |results: &str| {
        std::fs::write(folder.0.path().join("copy/results.tsv"), results).unwrap();
        folder.hotloop("report out --from copy")
    };
    assert_eq!((read_back("nonsense").status, folder.read("out/result.json")), (Some(1), before));
    assert_mentions(&read_back(&results).result(), &["which gives no time"]);
    assert_eq!(folder.design("gpu-opencl")["evidence"]["speedup"], "estimated");

    let is_device = |line: &&str| line.starts_with("device\t");
    let on_gpu = results.replace(results.lines().find(is_device).unwrap(), "device\tSome GPU\tgpu");
    assert_mentions(
        &read_back(&on_gpu).result(),
        &["measured on Some GPU", "Nothing beat the original on this machine"],
    );
    assert_eq!(folder.design("gpu-opencl")["evidence"]["speedup"], "measured");

    let failed =
        |line: &str| read_back(&on_gpu.replace("verdict\tpassed", &format!("{line}\nverdict\tfailed\tso"))).result();
    assert_mentions(&failed("refused\ta.c:4\ttoo large"), &["did not pass", "verified"]);
    failed("mismatch\ta.c:4\ta[3] is 0");
    let rejected = folder.design("gpu-opencl");
    assert!(rejected["status"] == "rejected" && rejected["speedup"].is_null(), "{rejected:#}");

    shell("echo >> out/designs/gpu-opencl/a.c");
    assert_mentions(&folder.hotloop("report out").result(), &["were edited"]);
}

#[test]
fn wrong_devices_and_folders_are_refused() {
    let folder = Folder::with(&[("a.c", PROGRAM)]);
    for (line, status, phrase) in [
        ("optimize a.c --device h1000", 2, "rtx2080ti"),
        ("optimize a.c --target cpu --device h100", 2, "--target cpu"),
        ("report out", 1, "out/result.json"),
    ] {
        let ran = folder.hotloop(line);
        assert_eq!(ran.status, Some(status), "{line}");
        assert_mentions(&ran.stderr, &[phrase]);
    }
}
