"""Times queries, commits and analyses on a generated program of 10,000 lines, through the installed Python package.

Usage: python benchmarks/model.py
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import hotloop

FILES, FUNCTIONS, REPEATS = 10, 100, 9
FUNCTION = """\
double kernel_{name}(double *x, const double *y, int n) {{
    double sum = 0;
    for (int i = 1; i < n; i++) {{
        for (int j = 0; j < {width}; j++)
            x[i] += y[i - 1] * sqrt(j + 0.5);
        if (x[i] > sum) sum = x[i];
    }}
    while (n > 1) n /= 2;
    return sum + n;
}}
"""


def write_program(folder: Path) -> list[Path]:
    paths = [folder / f"part{file}.c" for file in range(FILES)]
    for path in paths:
        functions = (FUNCTION.format(name=f"{path.stem}_{index}", width=index + 1) for index in range(FUNCTIONS))
        path.write_text("#include <math.h>\n" + "".join(functions))
    return paths


def report(label: str, work: Callable[[], object]) -> None:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        result = work()
        times.append(1e3 * (time.perf_counter() - start))
    print(f"| {label} | {result} | {statistics.median(times):.1f} | {max(times):.1f} |")


def count_rows(ast: hotloop.Model, pattern: str, where: Callable[..., bool] | None = None) -> str:
    return f"{len(list(ast.query(pattern, where)))} rows"


def commit_one_file(ast: hotloop.Model) -> str:
    ast.files[0].instrument("end", "/* edited */")
    ast.commit()
    return f"{len(ast.parsed)} parsed"


def main(folder: Path) -> None:
    paths = write_program(folder)
    ast = hotloop.model(paths)
    print(f"{sum(file.end_line for file in ast.files)} lines\n")
    print("| call | result | median, ms | slowest, ms |\n|---|---|---:|---:|")
    report("`model`", lambda: f"{len(hotloop.model(paths).parsed)} parsed")
    for pattern in ("f:FnDef => l:ForLoop", "f:FnDef => l:Loop => s:Subscript", "n:Node"):
        report(f"`{pattern}`, iterated", partial(count_rows, ast, pattern))
    report(
        "`f:FnDef => l:ForLoop` with a `where`",
        lambda: count_rows(ast, "f:FnDef => l:ForLoop", lambda f, l: f.name != "main" and l.is_outermost()),
    )
    loop = ast.query("l:ForLoop")[0].l
    report("`analyze` of one loop", lambda: hotloop.analyze(loop).verdict)
    report("`commit` of an edit to one file", lambda: commit_one_file(ast))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
