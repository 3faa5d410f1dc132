"""Compilers, executables, checks and the machine."""

import platform
import statistics
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from . import _native
from ._native import Model, Node
from ._records import record
from .source import StrPath, Words, _words


@dataclass(init=False)
class Workload:
    """How to run a program. Each run takes place among copies of the files in the working folder.

    `env` is added to the script's own environment. `stdin` names a file. `inputs` names the files and folders that the
    program reads and that are large or elsewhere. `time_limit` is in seconds, for one run.
    """

    args: list[str]
    env: dict[str, str]
    stdin: StrPath | None
    inputs: list[StrPath]
    time_limit: float

    def __init__(
        self,
        args: Words = (),
        *,
        env: Mapping[str, object] | None = None,
        stdin: StrPath | None = None,
        inputs: Iterable[StrPath] = (),
        time_limit: float = 600,
    ) -> None:
        self.args = _words(args)
        self.env = {name: str(value) for name, value in (env or {}).items()}
        self.stdin = stdin
        self.inputs = [inputs] if isinstance(inputs, str | Path) else list(inputs)
        self.time_limit = time_limit


WorkloadLike: TypeAlias = Workload | Words
"""A workload, or just its arguments."""


def _workload(given: WorkloadLike) -> Workload:
    return given if isinstance(given, Workload) else Workload(given)


def _tolerance(given: float | None) -> float | None:
    if given is not None and not 0 <= given < 1:
        raise ValueError("give a tolerance from 0 to below 1, such as 1e-6")
    return given


@dataclass(frozen=True)
class Machine:
    """This machine, as far as hotloop may use it."""

    cores: int
    threads: int
    """`OMP_NUM_THREADS` if that is set, or else `cores`."""
    vector_bits: int
    l1_bytes: int
    l2_bytes: int
    architecture: str


def machine() -> Machine:
    """Describes this machine. The cores are those that its affinity mask and control group allow."""
    return Machine(*_native.machine(), platform.machine())


@dataclass(frozen=True)
class Compiler:
    """An installed GCC or Clang. `name` is its command for C, and `family` is "gcc" or "clang"."""

    name: str
    family: str
    version: int

    def build(self, model: Model, flags: Words = ()) -> "Executable":
        """`hotloop.build` with this compiler."""
        return build(model, compiler=self, flags=flags)


def compilers() -> list[Compiler]:
    """GCC, then Clang, of those that are installed. The first is the default."""
    return [Compiler(*found) for found in _native.compilers(None)]


def compiler(name: str) -> Compiler:
    """The compiler with this command or path. "clang" also finds `clang-19`."""
    return Compiler(*_native.compilers(name)[0])


def _toolchain(compiler: Compiler | str | None, flags: Words = ()) -> tuple[str | None, list[str]]:
    return compiler.name if isinstance(compiler, Compiler) else compiler, _words(flags)


@dataclass(frozen=True)
class Run:
    """What one run left behind."""

    status: int
    """The exit status, or the negated number of the signal that ended it."""
    stdout: str
    stderr: str
    files: dict[str, bytes | None]
    """What it wrote, by paths from its working folder. `None` stands for a file that it deleted."""
    seconds: float


@dataclass(frozen=True)
class Timing:
    """The wall times of several runs."""

    samples: list[float]

    @property
    def seconds(self) -> float:
        """Their lower median, since noise only adds time."""
        return statistics.median_low(self.samples)

    def is_faster_than(self, other: "Timing") -> bool:
        """Whether the gain is at least 3% and beyond the noise, by the test that `hotloop optimize` uses."""
        return _native.is_faster(self.samples, other.samples)


class Executable:
    """One version of a program, built. Its file lasts for as long as this object does."""

    path: Path
    compiler: str
    flags: list[str]
    log: str
    """What the compiler printed: its warnings, its remarks on vectors, and any report that a flag asked for."""

    def __init__(self, binary: _native.Binary) -> None:
        self._binary = binary
        self.path, self.compiler, self.flags, self.log = binary.describe()

    @property
    def vectorized(self) -> list[Node]:
        """The loops that the compiler says it vectorised."""
        return self._binary.vectorized()

    def run(self, workload: WorkloadLike = (), *, env: Mapping[str, object] | None = None, check: bool = True) -> Run:
        """Runs it once. With `check`, a crash or an exit status other than 0 raises `RunError`."""
        given = _workload(workload)
        return Run(*self._binary.run(Workload(**{**vars(given), "env": {**given.env, **(env or {})}}), check))

    def time(self, workload: WorkloadLike = (), *, repeats: int = 5) -> Timing:
        """Times whole runs, while hotloop does nothing for the script's other threads."""
        if repeats < 1:
            raise ValueError("give at least one repeat")
        return Timing(self._binary.time(_workload(workload), repeats))

    def __repr__(self) -> str:
        return f"<Executable by {self.compiler} {' '.join(self.flags)}>"


def build(
    model: Model, *, compiler: Compiler | str | None = None, flags: Words = (), pin_clock: bool = False
) -> Executable:
    """Builds the model's current version in a scratch folder, with `flags` after its own.

    A version that has gained OpenMP directives is built with `-fopenmp`. With `pin_clock`, clocks and process numbers
    read the same on every run, as they do in checks, so that a program which seeds itself from them repeats its work.
    """
    return Executable(_native.Binary(model, _toolchain(compiler, flags), pin_clock))


@dataclass(frozen=True)
class Check:
    """Whether a version does what the original does on one workload. It is true if so."""

    difference: str | None
    """The first thing that is wrong."""
    max_error: float | None
    """The largest relative error in the floating-point data that were compared."""
    compared: list[str]
    """The places in the original whose data were compared."""
    changes_ran: bool
    """False if the workload reaches none of the changed code, which leaves that unchecked."""
    notes: list[str]
    """What the check could not cover."""

    def __bool__(self) -> bool:
        return self.difference is None


class Reference:
    """What a model's version 0 does on a workload, recorded once so that many versions can be held against it.

    `tolerance` is the relative error allowed: by default 1e-9 for `double` and 1e-4 for `float`.
    """

    def __init__(self, model: Model, workload: WorkloadLike = (), *, tolerance: float | None = None) -> None:
        self._referee = _native.Referee(model, _workload(workload), _tolerance(tolerance))

    def check(
        self, model: Model, *, compiler: Compiler | str | None = None, flags: Words = (), compare_data: bool = True
    ) -> Check:
        """Compares the exit status, the output, the files written, and the data that the changed code leaves behind.

        Pass `compare_data=False` for an edit that changes the layout or the type of those data on purpose.
        """
        return record(Check, self._referee.check(model, _toolchain(compiler, flags), compare_data))


def check(
    model: Model,
    workload: WorkloadLike = (),
    *,
    compiler: Compiler | str | None = None,
    flags: Words = (),
    tolerance: float | None = None,
    compare_data: bool = True,
) -> Check:
    """Runs the model's current version and its original, and compares them. See `Reference`."""
    reference = Reference(model, workload, tolerance=tolerance)
    return reference.check(model, compiler=compiler, flags=flags, compare_data=compare_data)
