"""U-1: runs the hotspot on the fewest threads that are fastest. Usage: python multi_cpu.py 'ARGS' SOURCES..."""

import sys

from extract_loop import extract_loop
from hotspots import hotspots
from kernel_timing import kernel_seconds
from openmp_loop import openmp_loop

import hotloop


def multi_cpu(app: hotloop.Model, workload: hotloop.Workload, threshold: float = 0.5) -> int | None:
    """Returns the number of threads, or `None` if no hotspot has a parallel loop."""
    loops = (loop for hot in hotspots(app, workload, threshold) for loop in hot.query("l:ForLoop")["l"])
    parallel = next((loop for loop in loops if hotloop.analyze(loop).is_parallel), None)
    if parallel is None:
        return None
    kernel = extract_loop(app, parallel, "hotspot")

    def seconds(threads: int) -> float:
        variant = app.clone()
        openmp_loop(variant, variant.find(kernel), threads)
        return kernel_seconds(variant, "hotspot", workload)

    doubling = [2 << power for power in range(hotloop.machine().cores.bit_length())]
    threads: int = hotloop.search.hill_climb(seconds, {"threads": doubling}, least_gain=0.03).best["threads"]
    openmp_loop(app, kernel, threads)
    return threads


if __name__ == "__main__":
    app, workload = hotloop.model(sys.argv[2:]), hotloop.Workload(sys.argv[1])
    print(f"threads: {multi_cpu(app, workload)}", app.diff(), hotloop.check(app, workload), sep="\n")
