"""What can be proved or estimated without running the program."""

from dataclasses import dataclass
from typing import Literal

from . import _native
from ._native import Node
from ._records import record


@dataclass(frozen=True)
class LoopFacts:
    """What `hotloop analyze` says of a loop."""

    verdict: Literal["parallel", "guarded", "serial", "unknown"]
    reason: str
    advice: str | None
    blame: list[str]
    """The accesses or the call that keep it serial, each with its place."""
    assumptions: list[str]
    """The user's assertions that the verdict relies on."""

    @property
    def is_parallel(self) -> bool:
        """Whether its iterations may run at once, if need be behind a guard at run time."""
        return self.verdict in ("parallel", "guarded")


def analyze(loop: Node) -> LoopFacts:
    """Decides whether the loop's iterations are independent."""
    return record(LoopFacts, _native.analyze(loop))


@dataclass(frozen=True)
class Dependence:
    """Two accesses in different iterations that must keep their order."""

    kind: Literal["flow", "anti", "output", "unknown"]
    variable: str
    source: Node
    """The access that comes first."""
    sink: Node
    carrier: Node
    """The outermost loop in which the two are in different iterations."""
    directions: list[str]
    """For each loop around both, outermost first: the source's iteration compared with the sink's."""
    distances: list[int | None]
    is_certain: bool
    """If not, it could only not be ruled out."""
    is_reduction: bool
    text: str

    def __str__(self) -> str:
        return self.text


def dependences(loop: Node) -> list[Dependence]:
    """Those that the loop or a loop inside it carries, outer loops first."""
    return [record(Dependence, each) for each in _native.dependences(loop)]


@dataclass(frozen=True)
class StaticIntensity:
    """The estimated work of one iteration of a loop, or of one call of a function."""

    flops: float
    math_calls: float
    bytes: float
    """Of every load and store as written."""
    intensity: float | None
    """`flops / bytes`."""
    assumed_trips: int
    assumed_loops: list[str]
    """The places of the inner loops that were taken to run `assumed_trips` times."""
    unseen: list[str]
    """The calls and constructs whose work is left out."""
    evidence: Literal["estimated"]


def static_intensity(node: Node, *, assumed_trips: int = 100) -> StaticIntensity:
    """Estimates the arithmetic intensity of a loop or a function from its source."""
    return record(StaticIntensity, _native.static_intensity(node, assumed_trips))
