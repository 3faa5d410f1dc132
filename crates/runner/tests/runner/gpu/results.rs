//! Results that come back from another machine.

use hotloop_runner::gpu::Results;

const PASSED: &str = "hotloop-gpu-results\t1\ndesign\tab\nsources\tcd\nmodel\tcuda\ndevice\tNVIDIA H100\tgpu\n\
                      site\ta.c:3\t5\t5\t1\t2e-16\nseconds\t12\t0.5\nshape\tstep\t32,8\nverdict\tpassed\n";

#[test]
fn only_a_pass_on_a_gpu_gives_a_speed_up() {
    let speedup = |old, new| Results::parse(&PASSED.replace(old, new)).unwrap().speedup();
    assert_eq!(speedup("\n", "\r\n"), Some(24.0));
    assert_eq!(speedup("hotloop", "\u{feff}hotloop"), Some(24.0));
    assert_eq!(speedup("\tgpu", "\tcpu"), None);
    assert_eq!(speedup("passed", "failed\tit crashed"), None);
    assert_eq!(speedup("\t0.5", "\t0"), None);
}

#[test]
fn a_damaged_file_is_refused_with_its_line() {
    let check =
        |old, new, expected| assert_eq!(Results::parse(&PASSED.replace(old, new)).unwrap_err().to_string(), expected);
    check("results\t1", "results\t2", "1: this version of hotloop reads only format 1");
    check("hotloop-gpu-results\t1\n", "", "1: this is not what `make check` writes");
    check("\t0.5", "\t-1", "7: `-1` is not a number of 0 or more");
    check("32,8", "32,x", "8: `x` is not a count");
    check("model\tcuda", "model cuda", "4: `model cuda` is not a line that hotloop knows");
    check("verdict\tpassed\n", "", "8: the file ends without a `verdict` line");
    check("5\t5", "5\t4", "9: the check can't have passed, as the loop at a.c:3 ran on the CPU 1 of 5 times");
    check(PASSED, "", "1: the file ends without a `hotloop-gpu-results` line");
}

#[test]
fn damaged_results_are_read_or_refused() {
    let more =
        "kernel\tstep\t5\t1e6\t0.25\nmoved\t8\t8\t2\t0.1\ntrial\tstep\t16,16\tfailed\nrefused\ta.c:9\ta guard failed\n";
    let failed = PASSED.replace("passed", "failed\tit crashed") + more;
    hotloop_random::fuzz(0..2000, &[PASSED, &failed], |text| {
        let results = Results::parse(&String::from_utf8_lossy(text));
        results.inspect(|it| assert!(it.speedup().is_none() || it.report.failure().is_none())).is_ok()
    });
}
