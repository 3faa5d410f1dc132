#!/usr/bin/env python3
"""Times hotloop's design for each example beside the best that compilers do alone, on an input that tuning never saw.

Prints Markdown. Fails if hotloop fails or its design prints a wrong result. Needs Python 3.11.
"""

import json
import re
import statistics
import sys
import tomllib
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from timing import CORES, ROOT, Command, common_options, machine, print_table, progress, run

PLAIN = ["-O3", "-march=native"]
FAST = [*PLAIN, "-ffast-math"]
POLLY = [*FAST, "-mllvm", "-polly", "-mllvm", "-polly-parallel"]
GCC, CLANG = ("gcc", "g++"), ("clang-19", "clang++-19")

# The drivers for C and C++, the flags, and the libraries.
PEERS = {
    "gcc -O3": (GCC, PLAIN, []),
    "gcc fast": (GCC, FAST, []),
    "gcc parallel": (GCC, [*FAST, f"-ftree-parallelize-loops={CORES}"], []),
    "clang fast": (CLANG, FAST, []),
    "Polly": (CLANG, POLLY, ["-lgomp"]),
    "Polly stripmine": (CLANG, [*POLLY, "-mllvm", "-polly-vectorizer=stripmine"], ["-lgomp"]),
}
REFERENCE = (GCC, [*PLAIN, "-ffp-contract=off"], list[str]())

NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
# Peers may approximate, so they are held to less.
PEER_TOLERANCE = Decimal("1e-3")
HOTLOOP_TOLERANCE = Decimal("1e-9")


@dataclass(frozen=True)
class Example:
    name: str
    sources: list[Path]
    tune: list[str]
    benchmark: list[str]


@dataclass
class Entrant:
    """One build of an example."""

    program: Path
    failure: str | None = None
    times: list[float] = field(default_factory=list)

    def seconds(self) -> float:
        return statistics.median(self.times)

    def cell(self) -> str:
        return self.failure or f"{self.seconds():.3f}"


def read_examples() -> dict[str, Example]:
    folder = ROOT / "examples"
    return {
        name: Example(name, [folder / source for source in entry["sources"]], entry["tune"], entry["benchmark"])
        for name, entry in tomllib.loads((folder / "examples.toml").read_text()).items()
    }


def agrees(output: str, reference: str, tolerance: Decimal) -> bool:
    """The words must match. A number may differ by `tolerance` of its size, and a fraction by one in its last digit."""
    found, expected = NUMBER.split(output), NUMBER.split(reference)
    if found[::2] != expected[::2]:
        return False
    for text, expected_text in zip(found[1::2], expected[1::2], strict=True):
        value = Decimal(expected_text)
        last_digit = Decimal(1).scaleb(int(value.as_tuple().exponent)) if "." in expected_text else 0
        if abs(Decimal(text) - value) > tolerance * abs(value) + last_digit:
            return False
    return True


def build(command: Command, folder: Path, program: Path) -> Entrant:
    result = run(command, folder)
    if result.status != 0:
        progress(f"  {program.name} does not build: {result.errors.strip()[:300]}")
    return Entrant(program, "no build" if result.status != 0 else None)


def compile_example(example: Example, recipe: tuple[tuple[str, str], list[str], list[str]], program: Path) -> Entrant:
    drivers, flags, libraries = recipe
    driver = drivers[any(source.suffix == ".cpp" for source in example.sources)]
    return build([driver, *flags, *example.sources, "-o", program, "-lm", *libraries], program.parent, program)


def optimize(example: Example, hotloop: Path, folder: Path, reuse: bool) -> tuple[Entrant, list[str]]:
    """hotloop's design, and the cells that say what it cost to find."""
    output, record = folder / "hotloop-out", folder / "cost.json"
    program = output / "best/program"
    if not (reuse and record.exists()):
        record.unlink(missing_ok=True)
        result = run([hotloop, "optimize", *example.sources, "-o", output, "--", *example.tune], folder)
        (folder / "optimize.log").write_text(result.errors + result.output)
        if result.status != 0:
            progress(f"  hotloop failed: see {folder / 'optimize.log'}")
            return Entrant(program, "failed"), ["-", "-"]
        record.write_text(json.dumps([f"{result.seconds:.0f}", f"{result.peak_megabytes:.0f}"]))
    return build(["make"], program.parent, program), json.loads(record.read_text())


def race(example: Example, entrants: dict[str, Entrant], folder: Path, repeats: int) -> None:
    """Runs the entrants in turns, so that a slow spell of the machine falls on them all."""
    program = compile_example(example, REFERENCE, folder / "reference").program
    reference = run([program, *example.benchmark], folder)
    if reference.status != 0:
        sys.exit(f"{example.name} itself fails: {reference.errors}")
    order = list(entrants.items())
    for turn in range(repeats):
        for name, entrant in order[turn:] + order[:turn]:
            if entrant.failure:
                continue
            result = run([entrant.program, *example.benchmark], folder)
            tolerance = HOTLOOP_TOLERANCE if name == "hotloop" else PEER_TOLERANCE
            if result.status != 0:
                entrant.failure = "crashed"
            elif not agrees(result.output, reference.output, tolerance):
                entrant.failure = "wrong"
                progress(f"  {name} printed {result.output!r}, not {reference.output!r}")
            entrant.times.append(result.seconds)


def main() -> int:
    examples = read_examples()
    parser = common_options(__doc__)
    parser.add_argument("names", nargs="*", metavar="EXAMPLE", help=f"any of {', '.join(examples)} (default: all)")
    parser.add_argument("--reuse", action="store_true", help="keep the designs that an earlier run found")
    parser.add_argument("--work", type=Path, default=ROOT / "target/benchmarks", help="where designs and builds go")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in examples]:
        parser.error(f"no example is called {unknown[0]}; there are {', '.join(examples)}")

    rows, ratios = [], []
    for name in options.names or examples:
        example, folder = examples[name], options.work.resolve() / name
        folder.mkdir(parents=True, exist_ok=True)
        progress(f"{name}: optimising")
        design, cost = optimize(example, options.hotloop, folder, options.reuse)
        peers = {peer: compile_example(example, recipe, folder / peer) for peer, recipe in PEERS.items()}
        progress(f"{name}: timing")
        race(example, {**peers, "hotloop": design}, folder, options.repeats)

        finishers = [peer.seconds() for peer in peers.values() if not peer.failure]
        ratio = "-"
        if finishers and not design.failure:
            ratios.append(min(finishers) / design.seconds())
            ratio = f"**{ratios[-1]:.2f}**"
        rows.append([name, *(peer.cell() for peer in peers.values()), design.cell(), ratio, *cost])
        progress("  " + "  ".join(rows[-1]))

    print(f"Seconds, the median of {options.repeats} runs, on {machine()}.\n")
    print_table(["example", *PEERS, "hotloop", "best peer / hotloop", "optimize, s", "optimize, MB"], rows)
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"Geometric mean {mean:.2f}, lowest {min(ratios):.2f}, over {len(ratios)} of {len(rows)} examples.")
    return 0 if len(ratios) == len(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
