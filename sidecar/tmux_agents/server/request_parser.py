"""Parsing a line from the socket into the frozen type that its handler takes."""

from __future__ import annotations

import functools
import json
import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import MISSING, dataclass, fields
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Handler, Peer, UnparsedRequest

_T = TypeVar("_T")
_CALLED = {str: "text", bool: "true or false", int: "a whole number", float: "a finite number"}
FindHandler = Callable[[str], Handler | None]
_hints_of = functools.cache(get_type_hints)


@dataclass(frozen=True)
class _Envelope:
    id: str
    pid: int
    op: str
    args: Mapping[str, Any]


def read_request(line: bytes, pid: int | None, stream: Callable[[Answer], None]) -> UnparsedRequest:
    """`pid` is the caller's, where the kernel tells."""
    try:
        envelope = _filled(_Envelope, _checked(json.loads(line), Mapping[str, Any], "request"))
    except (ValueError, RecursionError) as error:
        raise Failure("usage", f"a request must be one line of JSON: {error}") from None
    arguments = envelope.args
    peer = _filled(Peer, arguments, request_id=envelope.id, pid=pid or envelope.pid, stream=stream)
    return UnparsedRequest(envelope.op, arguments, peer)


def bind_handler(request: UnparsedRequest, find: FindHandler) -> Callable[[], Awaitable[Answer]]:
    """Return the request's handler, bound to the parsed arguments."""
    handler = find(request.op)
    if handler is None:
        raise Failure("version_mismatch", "run `tmux-agents sidecar restart`, then retry")
    parsed = _filled(_hints_of(handler)["request"], request.arguments, peer=request.peer)
    return functools.partial(handler, parsed)


def _filled(kind: Callable[..., _T], given: Mapping[str, Any], **known: object) -> _T:
    """Make a dataclass from a JSON object. No argument can set the fields that are `known`."""
    values = dict(known)
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name in known:
            continue
        if given.get(field.name) is not None:
            hint = _hints_of(kind)[field.name]
            values[field.name] = _checked(given[field.name], hint, field.name)
        elif field.default is MISSING and field.default_factory is MISSING:
            raise Failure("usage", f"the request lacks `{field.name}`")
    return kind(**values)


def _checked(value: Any, hint: Any, name: str) -> Any:
    """Return a JSON value as the type that `hint` names, or fail with `usage`."""
    origin, inner = get_origin(hint), get_args(hint)
    if hint is Any:
        return value
    if origin is UnionType:
        # This is `X | None`, and None has already been taken to mean the default.
        return _checked(value, inner[0], name)
    if origin is Mapping:
        _require(isinstance(value, dict), name, "an object")
        return {key: _checked(item, inner[1], f"{name}.{key}") for key, item in value.items()}
    if origin is tuple:
        _require(isinstance(value, list), name, "a list")
        return tuple(_checked(item, inner[0], f"{name}[{at}]") for at, item in enumerate(value))
    if issubclass(hint, tuple):
        # A NamedTuple travels as a list of its fields.
        parts = _hints_of(hint)
        fits = isinstance(value, list) and len(value) == len(parts)
        _require(fits, name, f"a list of {', '.join(parts)}")
        pairs = zip(value, parts, strict=True)
        return hint(*(_checked(item, parts[part], f"{name}.{part}") for item, part in pairs))
    if hint is float:
        # NaN fails this comparison too.
        fits = type(value) in (int, float) and abs(value) <= sys.float_info.max
    else:
        fits = type(value) is hint
    _require(fits, name, _CALLED[hint])
    return hint(value)


def _require(fits: bool, name: str, expected: str) -> None:
    if not fits:
        raise Failure("usage", f"`{name}` must be {expected}")
