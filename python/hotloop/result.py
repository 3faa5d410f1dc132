"""What a flow found: the contents of its `result.json`."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from . import _native
from ._records import record
from .choice import Choice, Cost, LinesAdded
from .errors import HotloopError
from .fpga import FpgaFacts, Resources
from .gpu import GpuFacts, Placement
from .source import StrPath

FORMAT = 1


@dataclass(frozen=True)
class Design:
    """One whole program. A figure is `None` where it is unknown, and `evidence` says where the others are from."""

    name: str
    target: str
    model: str
    status: Literal["verified", "rejected", "built", "generated"]
    reason: str | None
    """Why it is rejected or unchecked, or why it can't be the best although verified."""
    compiler: str
    flags: list[str]
    seconds: float | None
    speedup: float | None
    """Against the original built with the same compiler."""
    compiler_speedup: float | None
    """What that compiler gains by itself, where it is not the original's."""
    max_error: float | None
    evidence: dict[str, str]
    rewrites: list[dict[str, Any]]
    """What the built-in tasks did to each loop."""
    device: str | None = None
    """The one that it is made for."""
    gpu: GpuFacts | None = None
    cycles: int | None = None
    """Of an FPGA's computation, in the part of the run that was checked."""
    transfer_cycles: int | None = None
    resources: Resources | None = None
    clock_mhz: float | None = None
    fpga: FpgaFacts | None = None
    """Its kernels and pipelines, the search's trials, and what was checked."""
    cost: Cost | None = None
    lines: LinesAdded | None = None


@dataclass(frozen=True)
class LoopResult:
    """A loop that the built-in tasks considered."""

    file: str
    line: int
    function: str
    share: float | None
    entries: int | None
    trip_count: float | None
    verdict: Literal["parallel", "guarded", "serial", "unknown"]
    reason: str
    advice: str | None
    assumptions: list[str]
    left_alone: str | None
    candidates: list[dict[str, Any]]
    gpu: Placement | None = None
    """Where the GPU designs run it."""
    fpga: Placement | None = None
    """Where the FPGA designs run it."""


@dataclass(frozen=True)
class Result:
    """A result folder. It prints as `hotloop optimize` reports it, and is indexed by a design's name."""

    folder: Path
    best: str
    """The name of the fastest design that is verified and measured, which may be "original"."""
    recommended: str
    """The one with the least of the objective on any of the devices, by estimate where there is no measurement."""
    fp: str
    designs: list[Design]
    loops: list[LoopResult]
    notes: list[str]
    data: dict[str, Any] = field(repr=False)
    """All of `result.json`."""
    choice: Choice | None = None
    """How the target was chosen."""
    interrupted: bool = False
    """Ctrl-C ended the search, so it has only the designs that were checked by then."""

    @property
    def report(self) -> Path:
        """`report.html`, which opens in a browser and needs no other file."""
        return self.folder / "report.html"

    def __getitem__(self, name: str) -> Design:
        return {design.name: design for design in self.designs}[name]

    def __str__(self) -> str:
        return _native.summary(self.data, self.folder).rstrip()


def read_result(folder: StrPath) -> Result:
    """Reads what `hotloop optimize` or a flow wrote."""
    path = Path(folder, "result.json")
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise HotloopError(f"{path} has format {data['format']}, which needs a later hotloop")
        return record(Result, {**data, "folder": Path(folder), "data": data})
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise HotloopError(f"cannot read {path} as a result: {error!r}") from error


@dataclass(frozen=True)
class Applied:
    """What `apply` did. It prints as the command reports it."""

    design: str
    files: list[Path]
    """Those that were written or removed."""
    flags: list[str]
    """To add to your build, for compiling and linking."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text.rstrip()


def apply(folder: StrPath, design: str | None = None, *, undo: bool = False) -> Applied:
    """`hotloop apply`: patches your own files with a design of a result, by default the best. All change, or none."""
    name, files, flags, text = _native.apply(folder, design, undo)
    return Applied(name, [Path(file) for file in files], flags, text)


def read_back(folder: StrPath, *copies: StrPath) -> Result:
    """`hotloop report`: updates a result with what `make check` and `make tune` left in its GPU designs' folders.

    `copies` are such folders that lie elsewhere. If anything can't be read, nothing is changed.
    """
    _native.read_back(folder, copies)
    return read_result(folder)
