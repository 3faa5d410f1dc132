//! Damaged pragmas and reports, none of which may cause a panic.

use hotloop_analysis::{Analyzer, FpMode};
use hotloop_ir::{LoopId, lower_text};
use hotloop_random::fuzz;
use hotloop_rtl::Settings;
use hotloop_targets::fpga::vendor::{self, Tuned, WorkGroup};
use hotloop_targets::fpga::{self, Device, Model, Options, Subject, read_report};

#[test]
fn pragmas_are_followed_or_refused() {
    let samples = [
        "#pragma hotloop extent(a[0:n], r.p[n / 2:N * (n ? 2 : 1)])",
        "#pragma hotloop parallel\n#pragma hotloop extent(a[0:8])",
        "_Pragma(\"hotloop parallel\") /* why */",
        "#pragma hotloop \\\n fallback",
        "#pragma HLS array_partition variable=local type=cyclic factor = 2 * N dim=1\n#pragma HLS unroll factor=2",
        "#pragma ivdep array(a) safelen((2) * N)\n#pragma unroll 4",
        "#ifdef _OPENMP\n#pragma omp parallel for\n#endif",
    ];
    let head = b"#define N 4\nstruct { int *p; } r;\nvoid f(int *a, int n) { int local[8] = {1};\n";
    let tail = b"\nfor (int i = 0; i < n; i++) a[i] += local[i % 8];\n}\n";
    fuzz(0..100, &samples, |text| {
        hotloop_source::with_deep_stack(|| {
            let Ok(program) = lower_text("a.c", [head, text, tail].concat()) else { return false };
            let analyzer = Analyzer::new(&program, FpMode::Exact);
            let offload = |site: LoopId| {
                assert!(!analyzer.analyze(site).reason.is_empty());
                fpga::offload(&analyzer, Subject::Loop(site), &Options::default()).ok()
            };
            for offload in program.loop_ids().filter_map(offload) {
                for model in [Model::Vitis, Model::OpenclTask] {
                    let device = Device::default_for(model);
                    let settings = Settings::new(FpMode::Exact, device.fabric());
                    let tuned = Tuned { kernel: &offload.kernel, settings, group: WorkGroup::default() };
                    _ = vendor::backend(model, &[tuned], &device);
                }
            }
            true
        })
    });
}

#[test]
fn a_designs_report_gives_finite_cycles() {
    let sample = "kernel\tf\nentries\t3\non device\t1\nskipped\t2\ncompared\t8\ncycles\t90\ntransfer cycles\t7\n\
                  outer iterations\t4\t12\npart\t2\t4\t50\t3\t90\t7\narray\ta\t16\t48\nfallback\t1\tthey overlap\n";
    fuzz(0..5000, &[sample], |text| {
        let kernels = read_report(&String::from_utf8_lossy(text));
        assert!(kernels.iter().all(|it| (it.all_cycles() + it.all_transfer_cycles()).is_finite()));
        kernels.iter().any(|it| it.is_verified())
    });
}
