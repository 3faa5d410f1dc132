"""S-6: puts `#pragma omp parallel for num_threads(N)` above a loop, with the clauses and guards that it needs."""

import hotloop


def openmp_loop(app: hotloop.Model, loop: hotloop.Node, threads: int) -> None:
    """Raises `hotloop.IllegalRewrite`, which names the dependence, if the iterations are not independent."""
    hotloop.parallelize(loop, threads)
    app.commit(f"{threads} threads")
