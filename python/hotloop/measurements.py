"""What runs show. Each function builds an instrumented copy of the model's current version and runs it once.

A measurement guides a strategy and proves nothing: another input may behave differently.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from . import _native
from ._native import Model, Node
from ._records import record
from .tools import Compiler, WorkloadLike, _toolchain, _workload

_Figures = TypeVar("_Figures")
_Tool = Compiler | str | None


@dataclass(frozen=True)
class HotLoop:
    """A loop's part of one run, with its inner loops and callees."""

    loop: Node
    share: float
    """From 0 to 1."""
    seconds: float
    entries: int | None
    """`None` for a loop that is too small to count without slowing the program."""
    trip_count: float | None
    """Iterations for each entry, on average."""


def hot_loops(
    model: Model, workload: WorkloadLike = (), *, threshold: float = 0.1, compiler: _Tool = None
) -> list[HotLoop]:
    """The loops with at least `threshold` of the run's time, the hottest first, by sampling."""
    return _ranked(_native.hot_loops(model, _workload(workload), _toolchain(compiler)), threshold)


def _ranked(profile: Iterable[tuple[Any, ...]], threshold: float) -> list[HotLoop]:
    if not 0 <= threshold <= 1:
        raise ValueError("give the threshold as a share from 0 to 1")
    found = (HotLoop(*each) for each in profile)
    return sorted(
        (each for each in found if each.share >= threshold), key=lambda each: (-each.share, each.entries or 1e99)
    )


@dataclass(frozen=True)
class KernelTime:
    """The wall time inside a loop or a function, and that of the same whole run."""

    seconds: float
    calls: int
    program_seconds: float


def kernel_time(node: Node, workload: WorkloadLike = (), *, compiler: _Tool = None) -> KernelTime:
    """Times a loop or a function over all its calls, while hotloop does nothing for the script's other threads."""
    return _observe(KernelTime, "kernel_time", node, workload, compiler)


@dataclass(frozen=True)
class TripCount:
    """How often a loop ran. `least`, `most` and `mean` are iterations of one entry, and `None` without one."""

    loop: Node
    place: str
    entries: int
    total: int
    least: int | None
    most: int | None
    mean: float | None
    constant: int | None
    """What the source fixes for every input."""
    uncounted: str | None
    """Why it could not be counted, which leaves its counts at zero."""


def trip_counts(node: Node | Model, workload: WorkloadLike = (), *, compiler: _Tool = None) -> list[TripCount]:
    """Counts each loop that is, or is written in, a loop, a function or a whole model, in source order."""
    model, targets = (node, node.query("f:FnDef")["f"]) if isinstance(node, Model) else (node.model, [node])
    counts = _native.trip_counts(model, targets, _workload(workload), _toolchain(compiler))
    return [record(TripCount, each) for each in counts]


@dataclass(frozen=True)
class Unseen:
    """Code that may have run, and whose work is missing from the figures."""

    what: str
    place: str


@dataclass(frozen=True)
class Overlap:
    """Two names through which some byte was accessed within one entry."""

    first: str
    second: str
    is_written: bool
    entries: int


@dataclass(frozen=True)
class Aliasing:
    """The arrays that were accessed, and those of them that overlapped. With no entries, nothing was seen."""

    entries: int
    arrays: list[str]
    overlaps: list[Overlap]
    unseen: list[Unseen]


def aliasing(node: Node, workload: WorkloadLike = (), *, compiler: _Tool = None) -> Aliasing:
    """Finds the pointers of a loop or a function, with its callees, that lead to the same bytes."""
    return _observe(Aliasing, "aliasing", node, workload, compiler)


@dataclass(frozen=True)
class ArrayMovement:
    """One array's part of a `DataMovement`."""

    name: str
    place: str | None
    bytes_in: int
    bytes_out: int
    largest_in: int
    largest_out: int


@dataclass(frozen=True)
class DataMovement:
    """Distinct bytes read before they are written (in) and written (out), over all entries and in the largest."""

    entries: int
    bytes_in: int
    bytes_out: int
    largest_in: int
    largest_out: int
    arrays: list[ArrayMovement]
    unseen: list[Unseen]


def data_movement(node: Node, workload: WorkloadLike = (), *, compiler: _Tool = None) -> DataMovement:
    """Measures what an accelerator for a loop or a function would be sent, and would send back."""
    return _observe(DataMovement, "data_movement", node, workload, compiler)


@dataclass(frozen=True)
class Intensity:
    """Work and traffic, summed over the entries."""

    entries: int
    flops: int
    math_calls: int
    bytes_accessed: int
    """Of every load and store as written."""
    bytes_moved: int
    """Distinct bytes in, and out."""
    intensity: float | None
    """`flops / bytes_moved`."""
    unseen: list[Unseen]


def intensity(node: Node, workload: WorkloadLike = (), *, compiler: _Tool = None) -> Intensity:
    """Measures the arithmetic intensity of a loop or a function."""
    return _observe(Intensity, "intensity", node, workload, compiler)


@dataclass(frozen=True)
class ValueRange:
    """The values of a variable, an array, or a field of either."""

    name: str
    callee: str | None
    """The function that declares it, if the target only calls that."""
    place: str | None
    is_float: bool
    is_written: bool
    least: int | float | None
    """Among the finite values, like `greatest`."""
    greatest: int | float | None
    bits: int | None
    """What an integer needs, with a sign bit if it was negative."""
    smallest_magnitude: float | None
    has_nan: bool
    has_infinity: bool


@dataclass(frozen=True)
class ValueRanges:
    """The ranges of a loop's or a function's data. Index it by a name for that one's."""

    entries: int
    ranges: list[ValueRange]
    unseen: list[Unseen]

    def __getitem__(self, name: str) -> ValueRange:
        return {each.name: each for each in sorted(self.ranges, key=lambda each: each.callee is None)}[name]


def value_ranges(node: Node, workload: WorkloadLike = (), *, compiler: _Tool = None) -> ValueRanges:
    """Records the least and greatest value of each number in a loop or a function."""
    return _observe(ValueRanges, "value_ranges", node, workload, compiler)


def _observe(kind: type[_Figures], what: str, node: Node, workload: WorkloadLike, compiler: _Tool) -> _Figures:
    return record(kind, _native.observe(what, node, _workload(workload), _toolchain(compiler)))
