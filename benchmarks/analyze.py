#!/usr/bin/env python3
"""Times `hotloop analyze` beside `clang -fsyntax-only`, on generated C and C++ files that are dense with loops.

Prints Markdown. The goal is to take under twice Clang's time plus a second.
"""

import json
import random
import re
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from timing import common_options, machine, positive, print_table, run

PATTERNS = Path(__file__).resolve().parent / "loops"


def generate(patterns: str, lines: int) -> str:
    """Repeats the paragraphs after the first, each time with new names and constants, so that no two are the same."""
    text, *paragraphs = patterns.strip().split("\n\n")
    generator = random.Random(1)
    copy = 0
    while text.count("\n") + 1 < lines:
        paragraph = paragraphs[copy % len(paragraphs)].replace("_ID", f"_{copy}")
        text += "\n\n" + re.sub(r"\bK\b", str(generator.randint(2, 40)), paragraph)
        copy += 1
    return text + "\n"


def measure(hotloop: Path, source: Path, repeats: int) -> list[str]:
    commands: list[list[str | Path]] = [["clang-19", "-fsyntax-only", source], [hotloop, "analyze", "--json", source]]
    turns = [[run(command, source.parent) for command in commands] for _ in range(repeats)]
    if failures := [result for turn in turns for result in turn if result.status != 0]:
        sys.exit(f"{source.name} failed:\n{failures[0].errors}")
    clang, analyze = (statistics.median(result.seconds for result in results) for results in zip(*turns, strict=True))
    verdicts = Counter(loop["verdict"] for loop in json.loads(turns[0][1].output)["loops"])
    loops = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    lines = source.read_text().count("\n")
    return [source.name, str(lines), loops, f"{clang:.2f}", f"{analyze:.2f}", f"{2 * clang + 1:.2f}"]


def main() -> None:
    parser = common_options(__doc__)
    parser.add_argument("--lines", type=positive, default=1000, help="the length of each file (default: 1000)")
    options = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for patterns in sorted(PATTERNS.iterdir()):
            source = Path(folder) / patterns.name
            source.write_text(generate(patterns.read_text(), options.lines))
            rows.append(measure(options.hotloop, source, options.repeats))
    print(f"Seconds, the median of {options.repeats} runs, on {machine()}.\n")
    print_table(["file", "lines", "loops", "clang -fsyntax-only", "hotloop analyze", "goal"], rows)


if __name__ == "__main__":
    main()
