"""Reading a program, and reopening its versions."""

import inspect
import os
import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from ._native import Model
from .errors import PatternError

StrPath: TypeAlias = str | os.PathLike[str]
Words: TypeAlias = str | Iterable[object]
"""A list of flags or arguments, or one string that is split as a shell would split it."""

DEFAULT_FLAGS = ("-O3", "-march=native")


class Version(NamedTuple):
    """One entry of a model's history."""

    number: int
    parent: int | None
    message: str


def model(
    *sources: StrPath | Iterable[StrPath],
    flags: Words = (),
    fp: Literal["exact", "reorder", "fast"] = "reorder",
    store: StrPath | None = None,
    build_dir: StrPath | None = None,
    build: str | None = None,
    run: str | None = None,
    program: StrPath | None = None,
    config: StrPath | None = None,
) -> Model:
    """Parses a program's C, C++ and OpenCL C (`.cl`) files, with the user's headers that they include.

    `flags` are a compiler's and a linker's, and follow `-O3 -march=native`. `fp` says how far rewrites and checks let
    floating-point results move. With `store`, every version is kept in that folder, as by `Model.save`.

    Without sources, the program is that of `build_dir` (the command's `-p`), of the shell line `build`, or of the file
    `config`, by default `hotloop.toml`. `flags` then follow its own, and `program` picks one of several. Flows run it
    by the line `run`, or else on the file's workloads.
    """
    paths = [path for each in sources for path in ([each] if isinstance(each, str | os.PathLike) else each)]
    described = {"build_dir": build_dir, "build": build, "run": run, "program": program, "config": config}
    if paths and any(value is not None for value in described.values()):
        raise ValueError(f"{', '.join(described)} are given in the place of sources")
    if build is not None and build_dir is not None:
        raise ValueError("give only one of `build_dir` and `build`")
    if paths:
        parsed = Model._read(paths, [*DEFAULT_FLAGS, *_words(flags)], fp)
    else:
        parsed = Model._read_build({**described, "flags": _words(flags), "fp": fp})
    if store is not None:
        parsed.save(store)
    return parsed


def load(store: StrPath) -> Model:
    """Reopens a version store, at the version where the model that wrote it was left."""
    return Model._load(store)


def _words(given: Words) -> list[str]:
    return shlex.split(given) if isinstance(given, str) else [str(word) for word in given]


def _wanted_columns(where: Callable[..., object], labels: Sequence[str]) -> list[tuple[str, int]]:
    """The labels that `where` takes, each with its column."""
    parameters = inspect.signature(where).parameters
    for name, parameter in parameters.items():
        if name not in labels and parameter.default is parameter.empty and parameter.kind != parameter.VAR_KEYWORD:
            raise PatternError(f"`where` takes `{name}`, but the pattern's labels are {', '.join(labels)}")
    takes_all = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values())
    return [(label, column) for column, label in enumerate(labels) if takes_all or label in parameters]
