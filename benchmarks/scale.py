#!/usr/bin/env python3
"""How the time and memory of `hotloop analyze` grow with the source, for generated sources of several shapes.

Prints Markdown. The goal is at most twelve times either, at ten times the size.
"""

import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from analyze import PATTERNS, generate
from timing import common_options, machine, positive, print_table, run

FUNCTION = re.compile(r"^(?:void|int|double) \w+_\d+\((.*?)\) \{\n(.*?)^\}", re.MULTILINE | re.DOTALL)


def many_functions(name: str, lines: int) -> str:
    return generate((PATTERNS / name).read_text(), lines)


def one_function(lines: int) -> str:
    """The same loops, each group in a block of one `main`, whose parameters are now read from the input."""
    text, blocks = many_functions("loops.c", lines), []
    for parameters, body in FUNCTION.findall(text):
        declarations = " ".join(f"{it} = ({re.sub(r'[a-z]+$', '', it)})next();" for it in parameters.split(", "))
        blocks.append("{ " + declarations + "\n" + re.sub(r"return (\w+);", r'printf("%g", 1.0 * \1);', body) + "}\n")
    return FUNCTION.sub("", text) + "long next(void);\nint main(void) {\n" + "".join(blocks) + "}\n"


def shared_variables(lines: int) -> str:
    """One function in the old style, whose loops all use the same few variables."""
    loops = "".join(
        f"    for (i = 0; i < n; i++) {{\n        t = a[i] * {k};\n        b[i] += t;\n        sum += t;\n    }}\n"
        for k in range(lines // 5)
    )
    head = "#include <stdlib.h>\nint main(int n, char **words) {\n    int i;\n"
    return head + "    double t, sum = 0, *a = calloc(n, 8), *b = calloc(n, 8);\n" + loops + "    return sum;\n}\n"


SHAPES: list[tuple[str, str, Callable[[int], str]]] = [
    ("many C functions", "a.c", lambda lines: many_functions("loops.c", lines)),
    ("many C++ classes", "a.cpp", lambda lines: many_functions("loops.cpp", lines)),
    ("one function", "a.c", one_function),
    ("one function, shared variables", "a.c", shared_variables),
]


def measure(hotloop: Path, name: str, text: str, repeats: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / name).write_text(text)
        runs = [run([hotloop, "analyze", name], Path(folder)) for _ in range(repeats)]
    if failures := [result for result in runs if result.status != 0]:
        sys.exit(f"{name} failed:\n{failures[0].errors}")
    return statistics.median(it.processor_seconds for it in runs), max(it.peak_megabytes for it in runs)


def main() -> None:
    parser = common_options(__doc__, repeats=3)
    parser.add_argument("--lines", type=positive, default=2000, help="the smaller size (default: 2000)")
    options = parser.parse_args()

    rows = []
    for shape, name, source in SHAPES:
        small, large = (measure(options.hotloop, name, source(options.lines * k), options.repeats) for k in (1, 10))
        times, sizes = f"{small[0]:.2f}, {large[0]:.2f}", f"{small[1]:.0f}, {large[1]:.0f}"
        rows.append([shape, times, f"{large[0] / small[0]:.1f}", sizes, f"{large[1] / small[1]:.1f}"])
    print(f"{options.lines} and {10 * options.lines} lines, the median of {options.repeats} runs, on {machine()}.\n")
    print_table(["shape", "processor seconds", "ratio", "MB", "ratio"], rows)


if __name__ == "__main__":
    main()
