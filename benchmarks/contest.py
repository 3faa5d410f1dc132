"""Racing hotloop's design for a program against what compilers make of it alone."""

import argparse
import json
import re
import statistics
import sys
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path

from timing import CORES, Command, Run, print_table, progress, run

PLAIN = ["-O3", "-march=native"]
FAST = [*PLAIN, "-ffast-math"]
POLLY = [*FAST, "-mllvm", "-polly", "-mllvm", "-polly-parallel"]
GCC, CLANG = ("gcc", "g++"), ("clang-19", "clang++-19")

# The drivers for C and C++, the flags, and the libraries.
Recipe = tuple[tuple[str, str], list[str], list[str]]

PEERS: dict[str, Recipe] = {
    "gcc -O3": (GCC, PLAIN, []),
    "gcc fast": (GCC, FAST, []),
    "gcc parallel": (GCC, [*FAST, f"-ftree-parallelize-loops={CORES}"], []),
    "clang fast": (CLANG, FAST, []),
    "Polly": (CLANG, POLLY, ["-lgomp"]),
    "Polly stripmine": (CLANG, [*POLLY, "-mllvm", "-polly-vectorizer=stripmine"], ["-lgomp"]),
}
REFERENCE: Recipe = (GCC, [*PLAIN, "-ffp-contract=off"], [])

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
    tolerance: Decimal = PEER_TOLERANCE
    environment: dict[str, str] = field(default_factory=dict)
    times: list[float] = field(default_factory=list)

    def seconds(self) -> float:
        return statistics.median(self.times)

    def cell(self) -> str:
        return self.failure or f"{self.seconds():.3f}"


def read_examples(listing: Path) -> dict[str, Example]:
    return {
        name: Example(name, [listing.parent / source for source in entry["sources"]], entry["tune"], entry["benchmark"])
        for name, entry in tomllib.loads(listing.read_text()).items()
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


def compile_example(example: Example, recipe: Recipe, program: Path) -> Entrant:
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
    design = build(["make"], program.parent, program)
    return replace(design, tolerance=HOTLOOP_TOLERANCE), json.loads(record.read_text())


@dataclass(frozen=True)
class Course:
    """An example on its `benchmark` input: what it must print, and which of a run's time counts."""

    example: Example
    folder: Path
    expected: str
    clock: Callable[[Run], float]

    def race(self, entrants: dict[str, Entrant], repeats: int) -> None:
        """Runs the entrants in turns, so that a slow spell of the machine falls on them all."""
        order = list(entrants.items())
        for turn in range(repeats):
            first = turn % len(order)
            for name, entrant in order[first:] + order[:first]:
                if entrant.failure:
                    continue
                result = run([entrant.program, *self.example.benchmark], self.folder, entrant.environment)
                if result.status != 0:
                    entrant.failure = "crashed"
                elif not agrees(result.output, self.expected, entrant.tolerance):
                    entrant.failure = "wrong"
                    progress(f"  {name} printed {result.output!r}, not {self.expected!r}")
                else:
                    entrant.times.append(self.clock(result))


@dataclass(frozen=True)
class Result:
    course: Course
    peers: dict[str, Entrant]
    design: Entrant
    cost: list[str]

    def ratio(self) -> float | None:
        """The best peer's time over hotloop's, if both finished."""
        finishers = [peer.seconds() for peer in self.peers.values() if not peer.failure]
        return min(finishers) / self.design.seconds() if finishers and not self.design.failure else None

    def row(self) -> list[str]:
        times = [entrant.cell() for entrant in [*self.peers.values(), self.design]]
        ratio = self.ratio()
        return [self.course.example.name, *times, "-" if ratio is None else f"**{ratio:.2f}**", *self.cost]


def parse_options(
    parser: argparse.ArgumentParser, examples: dict[str, Example], noun: str, work: Path
) -> argparse.Namespace:
    """Adds the choice of examples and of a folder to `parser`. No names stand for all."""
    known = ", ".join(examples)
    parser.add_argument("names", nargs="*", metavar=noun.upper(), help=f"any of {known} (default: all)")
    parser.add_argument("--reuse", action="store_true", help="keep the designs that an earlier run found")
    parser.add_argument("--work", type=Path, default=work, help="where designs and builds go")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in examples]:
        parser.error(f"no {noun} is called {unknown[0]}; there are {known}")
    options.names = options.names or list(examples)
    return options


def compete(example: Example, options: argparse.Namespace, clock: Callable[[Run], float]) -> Result:
    folder = options.work.resolve() / example.name
    folder.mkdir(parents=True, exist_ok=True)
    progress(f"{example.name}: optimising")
    design, cost = optimize(example, options.hotloop, folder, options.reuse)
    peers = {peer: compile_example(example, recipe, folder / peer) for peer, recipe in PEERS.items()}

    progress(f"{example.name}: timing")
    program = compile_example(example, REFERENCE, folder / "reference").program
    reference = run([program, *example.benchmark], folder)
    if reference.status != 0:
        sys.exit(f"{example.name} itself fails: {reference.errors}")
    course = Course(example, folder, reference.output, clock)
    course.race({**peers, "hotloop": design}, options.repeats)
    result = Result(course, peers, design, cost)
    progress("  " + "  ".join(result.row()))
    return result


def print_results(results: Sequence[Result], noun: str) -> bool:
    """Returns whether every example has its ratio."""
    header = [noun, *PEERS, "hotloop", "best peer / hotloop", "optimize, s", "optimize, MB"]
    print_table(header, [result.row() for result in results])
    ratios = [ratio for result in results if (ratio := result.ratio()) is not None]
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"Geometric mean {mean:.2f}, lowest {min(ratios):.2f}, over {len(ratios)} of {len(results)} {noun}s.")
    return len(ratios) == len(results)
