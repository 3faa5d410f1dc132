use crate::{Folder, Ran, assert_mentions};

const PROGRAM: &[u8] = br#"#include <stdio.h>
static int in[300], out[300];
void smooth(const int *from, int *to, int count) {
    for (int i = 0; i < count; i++) {
        int sum = 0;
        for (int k = 0; k < 4; k++) sum += from[i + k] >> k;
        to[i] = sum;
    }
}
int main(void) {
    for (int i = 0; i < 300; i++) in[i] = i * i;
    smooth(in, out, 296);
    for (int i = 0; i < 296; i += 10)
        printf("%d\n", out[i]);
}
"#;

/// Its large terms cancel only in the written order, and otherwise swallow small ones. Some names are also the runtime's.
const CANCELLING: &[u8] = br#"#include <stdio.h>
int hl_fpga_compare, HL_THE_WORK;
float total(const float *terms, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++) sum += terms[i];
    return sum;
}
int main(void) {
    static float terms[400];
    for (int i = 0; i < 400; i++) terms[i] = i == 0 ? 1e20f : i == 1 ? -1e20f : 1;
    printf("%g\n", total(terms, 400));
}
"#;

const LIBRARY: &[u8] = br#"#include <stdio.h>
#include <stdlib.h>
void cube(const float in[64], float out[64]) {
    for (int i = 0; i < 64; i++) out[i] = in[i] * in[i] * in[i] * in[i] * in[i] / (in[i] + 1) / (in[i] + 2);
}
int depth(int n) { return n ? 1 + depth(n / 2) : 0; }
void awkward(int *out, int n) {
    out[0] = depth(n);
    printf("%d\n", n);
}
"#;

impl Folder {
    /// As if the tools that these variables name were missing.
    fn without(&self, tools: &[&str], line: &str) -> Ran {
        Ran::of(self.command(line).envs(tools.iter().map(|tool| (tool, "/nowhere"))))
    }

    fn has(&self, tools: &[&str]) -> bool {
        let doctor = self.hotloop("doctor").stdout;
        let missing = tools.iter().find(|tool| !doctor.contains(&format!("ok       {tool}")));
        missing.inspect(|tool| crate::skip(&format!("{tool} is missing"))).is_none()
    }
}

#[test]
fn the_hot_loop_becomes_verified_hardware_in_every_model() {
    let folder = Folder::with(&[("a.c", PROGRAM)]);
    if !folder.has(&["Verilator", "Yosys"]) {
        return;
    }
    let line = "optimize a.c --target fpga --device cyclone5 --budget 0 -o out";
    let summary = folder.without(&["ICPX", "AOC", "VITIS_HLS"], line).result();
    assert_mentions(
        &summary,
        &[
            "on the FPGA",
            "not on the FPGA: at a.c:14",
            "too little of the work",
            "a.c:4 is a pipeline",
            "the whole run",
        ],
    );
    assert_mentions(&folder.read("out/report.html"), &["fpga-rtl, for cyclone5", "fpga-vitis, for xc7z020", "chosen"]);

    let design = folder.design("fpga-rtl");
    let evidence = ["cycles", "resources", "clock_mhz", "speedup"].map(|figure| &design["evidence"][figure]);
    assert_eq!(evidence, ["simulated", "synthesised", "assumed", "estimated"], "{design:#}");
    assert_eq!([&design["status"], &design["model"]], ["verified", "verilog"]);
    assert!((296..400).contains(&design["cycles"].as_u64().unwrap()), "{design:#}");
    assert!(design["fpga"]["pipelines"][0]["initiation_interval"] == 1 && design["resources"]["bram"] != 0);
    assert_eq!(
        ["fpga-vitis", "fpga-sycl"].map(|name| folder.design(name)["status"].clone()),
        ["verified", "generated"]
    );
    assert_mentions(&folder.read("out/result.json"), &["\"best\": \"original\"", "fpga-opencl", "fpga-ndrange"]);
    assert_eq!(folder.hotloop("report out").result(), summary);
}

#[test]
fn a_sum_that_is_sensitive_keeps_its_order() {
    let folder = Folder::with(&[("a.c", CANCELLING)]);
    if !folder.has(&["Verilator"]) {
        return;
    }
    let summary = folder.without(&["YOSYS"], "synth a.c --function total --unroll 1 -o out").result();
    assert_mentions(&summary, &["is verified", "sensitive to rounding", "recurrence through `sum`", "setup.sh --fpga"]);
    let design = folder.design("fpga-rtl");
    assert!(design["max_error"] == 0.0 && design["evidence"]["resources"] == "estimated", "{design:#}");
}

#[test]
fn hardware_that_hangs_is_rejected() {
    let spoiler = b"#!/bin/sh\n[ ! -d rtl ] || sed -i 's/assign done = .*/assign done = 0;/' rtl/*_core.v\nexec verilator \"$@\"\n";
    let folder = Folder::with(&[("a.c", PROGRAM), ("spoiler", spoiler)]);
    if !folder.has(&["Verilator"]) {
        return;
    }
    let spoiler = folder.0.path().join("spoiler");
    std::fs::set_permissions(&spoiler, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = folder.command("synth a.c --function smooth --unroll 1 -o out");
    let ran = Ran::of(command.env("VERILATOR", spoiler).env("YOSYS", "/nowhere"));
    assert_eq!(ran.status, Some(1), "{}", ran.stdout);
    assert_mentions(&ran.stderr, &["fpga-rtl is rejected: the hardware of a.c:3 hangs"]);
}

#[test]
fn hardware_is_held_to_the_check_on_every_workload() {
    let check = "[[workload]]\nname = 'second'\ncheck = 'test ! -e ONCE && touch ONCE'\n";
    let folder = Folder::with(&[("a.c", PROGRAM)]);
    if !folder.has(&["Verilator"]) {
        return;
    }
    // The original passes the check, and nothing after it does.
    let check = check.replace("ONCE", &format!("\"{}/once\"", folder.0.path().display()));
    folder.write("hotloop.toml", format!("format = 1\nsources = ['a.c']\n[[workload]]\n{check}"));
    let ran = folder.without(&["YOSYS"], "synth --function smooth --unroll 1 -o out");
    assert_mentions(&ran.stderr, &["fpga-rtl is rejected: on the workload `second`"]);
}

#[test]
fn a_kernel_shares_its_operators_until_it_fits() {
    let folder = Folder::with(&[("a.c", LIBRARY)]);
    let synth =
        |flags: &str| folder.without(&["YOSYS", "VERILATOR"], &format!("synth a.c --function cube -o out {flags}"));
    let figures = || {
        let design = folder.design("fpga-rtl");
        [&design["fpga"]["pipelines"][0]["initiation_interval"], &design["resources"]["dsp"]]
            .map(|it| it.as_u64().unwrap())
    };
    assert_mentions(&synth("--unroll 1").result(), &["is generated", "not verified", "sudo apt install verilator"]);
    assert!(folder.read("out/designs/fpga-rtl/rtl/cube_line3_accelerator.v").contains("module cube_line3_accelerator"));
    assert_eq!(figures(), [1, 8]);
    synth("--interval 4").result();
    assert_eq!(figures(), [4, 2]);

    let small = include_str!("../../../targets/src/fpga/devices/data/xc7z020.toml").replace("dsp = 220", "dsp = 5");
    std::fs::write(folder.0.path().join("small.toml"), small).unwrap();
    assert_mentions(&synth("--device small.toml").result(), &["to fit the device"]);
    assert_eq!(figures(), [2, 4]);
    let over = synth("--device small.toml --interval 1");
    assert_eq!(over.status, Some(1));
    assert_mentions(&over.stderr, &["it takes 160% of the device's DSP"]);
}

#[test]
fn wrong_functions_and_flags_are_refused() {
    let folder = Folder::with(&[("a.c", LIBRARY)]);
    for (line, status, phrases) in [
        ("synth a.c --function awkward", 1, &["can't become hardware", "a.c:6: ", "a.c:9: ", "printf"][..]),
        ("synth a.c --function cub", 1, &["the nearest name is `cube`"]),
        ("synth a.c --function cube --device h100", 2, &["h100 is a GPU"]),
        ("synth a.c --function cube --route", 2, &["ecp5-85"]),
        ("synth a.c --function cube --fill 0", 2, &["above 0"]),
        ("synth a.c --function cube --unroll 0", 2, &["--unroll"]),
        ("optimize a.c --target gpu --device u250", 2, &["u250 is an FPGA"]),
    ] {
        let ran = folder.hotloop(line);
        assert_eq!(ran.status, Some(status), "{line}");
        assert_mentions(&ran.stderr, phrases);
    }
}

const PRODUCT: &[u8] = br#"#include <stdio.h>
#include <stdlib.h>
void product(int n, int a[n][n], int b[n][n], int c[n][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
}
int main(int argc, char **argv) {
    int n = atoi(argv[1]), *data = malloc(3 * n * n * sizeof *data);
    unsigned hash = 0;
    for (int at = 0; at < 3 * n * n; at++) data[at] = at % 13;
    product(n, (void *)data, (void *)(data + n * n), (void *)(data + 2 * n * n));
    for (int at = 0; at < 3 * n * n; at++) hash = 31 * hash + data[at];
    printf("%u\n", hash);
}
"#;

#[test]
fn tiled_source_becomes_hardware_that_overlaps_its_transfers() {
    let folder = Folder::with(&[("a.c", PRODUCT)]);
    if !folder.has(&["Verilator"]) {
        return;
    }
    folder.hotloop("poly a.c --function product --style hls --with buffers --tile 8,8,8 -o tiled.c").result();
    let summary = folder.without(&["YOSYS"], "synth tiled.c --function product --unroll 1 -o out -- 21").result();
    assert_mentions(&summary, &["is verified", "checked on the whole run"]);
    assert!(folder.0.path().join("out/designs/fpga-rtl/rtl/hl_halves.v").exists());
}
