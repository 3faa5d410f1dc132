#!/usr/bin/env python3
"""Times hotloop's design for each loop nest beside the best that compilers do alone, and matmul's beside OpenBLAS.

Only the kernel's time counts, on an input that tuning never saw. Prints Markdown. Fails if hotloop fails or its design
prints a wrong result. Needs Python 3.11.
"""

import math
import re
import sys
from dataclasses import replace
from pathlib import Path

from contest import GCC, PLAIN, Entrant, Result, compete, compile_example, parse_options, print_results, read_examples
from timing import CORES, ROOT, Run, common_options, machine, print_table, progress, run

NESTS = ROOT / "benchmarks/nests"
THREADS = {"OMP_NUM_THREADS": str(CORES), "OPENBLAS_NUM_THREADS": str(CORES)}
# The product takes a few hundredths of a second at library speed, so it needs more runs for a steady median.
BLAS_REPEATS_FACTOR = 7
# OpenBLAS goes by the processor's model, and takes slow kernels for one that it doesn't know, as in a virtual machine.
# So these race beside its own choice, wherever the processor has the features that they need.
BLAS_KERNELS = {
    "SkylakeX": {"avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl"},
    "Haswell": {"avx2", "fma"},
}


def kernel_seconds(result: Run) -> float:
    found = re.search(r"^kernel: (\S+) s$", result.errors, re.MULTILINE)
    if not found:
        sys.exit(f"a program did not print its kernel's time, but {result.errors!r}")
    return float(found[1])


def blas_entrants(build: Entrant) -> dict[str, Entrant]:
    """One for each kernel of OpenBLAS that is worth trying, under the name that the library itself reports."""
    features = set(Path("/proc/cpuinfo").read_text().split())
    forced = [{"OPENBLAS_CORETYPE": kernel} for kernel, needs in BLAS_KERNELS.items() if needs <= features]
    entrants = {}
    for choice in [{}, *forced]:
        environment = THREADS | choice
        said = run([build.program, "1", "1", "1"], build.program.parent, environment).errors
        if found := re.search(r"^library: (.*)", said, re.MULTILINE):
            entrants[f"OpenBLAS {found[1]}"] = Entrant(build.program, environment=environment)
    return entrants


def compare_with_blas(matmul: Result, repeats: int) -> bool:
    """Prints hotloop's speed as a share of that of the fastest kernel of OpenBLAS. Returns whether both finished."""
    progress("matmul: timing beside OpenBLAS")
    course = matmul.course
    example = replace(course.example, sources=[NESTS / "matmul_blas.c"])
    build = compile_example(example, (GCC, PLAIN, ["-lopenblas"]), course.folder / "OpenBLAS")
    if build.failure:
        progress("  OpenBLAS comes with `scripts/setup.sh --dev`")
        return False
    libraries = blas_entrants(build)
    design = replace(matmul.design, environment=THREADS, times=[])
    entrants = {**libraries, "hotloop": design}
    course.race(entrants, repeats)

    gigaflop = 2e-9 * math.prod(map(int, example.benchmark))
    rows = [
        [name, entrant.failure, "-"]
        if entrant.failure
        else [name, f"{entrant.seconds():.4f}", f"{gigaflop / entrant.seconds():.1f}"]
        for name, entrant in entrants.items()
    ]
    print(f"\nThe matrix product at {' x '.join(example.benchmark)}, the median of {repeats} runs.\n")
    print_table(["program", "seconds", "GFLOP/s"], rows)
    finishers = [(library.seconds(), name) for name, library in libraries.items() if not library.failure]
    if design.failure or not finishers:
        return False
    seconds, name = min(finishers)
    print(f"hotloop reaches **{seconds / design.seconds():.0%}** of the speed of {name}.")
    return True


def main() -> int:
    kernels = read_examples(NESTS / "nests.toml")
    options = parse_options(common_options(__doc__, repeats=3), kernels, "kernel", ROOT / "target/benchmarks/nests")
    results = {name: compete(kernels[name], options, kernel_seconds) for name in options.names}
    print(f"Seconds in the kernel, the median of {options.repeats} runs, on {machine()}.\n")
    is_complete = print_results(list(results.values()), "kernel")
    if "matmul" in results:
        is_complete &= compare_with_blas(results["matmul"], options.repeats * BLAS_REPEATS_FACTOR)
    return 0 if is_complete else 1


if __name__ == "__main__":
    sys.exit(main())
