"""Turns the core's dictionaries into the package's dataclasses."""

import dataclasses
import typing
from collections.abc import Mapping
from typing import Any, TypeVar

Record = TypeVar("Record")


def record(kind: type[Record], fields: Mapping[str, Any]) -> Record:
    """Keys that `kind` lacks are left out."""
    values = {}
    for name, hint in typing.get_type_hints(kind).items():
        values[name] = fields[name]
        if typing.get_origin(hint) is list:
            (element,) = typing.get_args(hint)
            if isinstance(element, type) and dataclasses.is_dataclass(element):
                values[name] = [record(element, each) for each in fields[name]]
    return kind(**values)
