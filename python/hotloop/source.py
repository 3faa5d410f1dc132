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
) -> Model:
    """Parses a program's C, C++ and OpenCL C (`.cl`) files, with the user's headers that they include.

    `flags` are a compiler's and a linker's, and follow `-O3 -march=native`. `fp` says how far rewrites and checks let
    floating-point results move. With `store`, every version is kept in that folder, as by `Model.save`.
    """
    paths = [path for each in sources for path in ([each] if isinstance(each, str | os.PathLike) else each)]
    if not paths:
        raise ValueError("give at least one source file")
    parsed = Model._read(paths, [*DEFAULT_FLAGS, *_words(flags)], fp)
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
