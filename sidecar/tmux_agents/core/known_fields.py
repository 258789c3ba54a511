"""Makes a dataclass from JSON that another release may have written."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar, Protocol, TypeVar


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


_T = TypeVar("_T", bound=_Dataclass)


def from_known_fields(kind: type[_T], found: Mapping[str, Any], /, **parsed: object) -> _T:
    """Make a `kind` from the keys that it has fields for. Values in `parsed` replace those found.

    A later release may add keys, so the others are left out and are no error.
    """
    given = {**found, **parsed}
    names = (field.name for field in dataclasses.fields(kind))
    return kind(**{name: given[name] for name in names if name in given})
