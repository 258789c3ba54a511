"""Edit JSON text in place, so that comments and layout survive. Errors are ValueErrors."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

Where = tuple[str | int, ...]

_STRING_OR_IGNORED = re.compile(
    r'"[^"\\]*(?:\\.[^"\\]*)*"|(//[^\r\n]*|/\*.*?\*/|\A\ufeff)', re.DOTALL
)
_FILLER = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_SPACE = " \t\r\n"
_decode = json.JSONDecoder().raw_decode


@dataclass(frozen=True)
class _Item:
    key: str | int
    # The offset of the item's key, or of its value if it has no key.
    start: int
    value: int
    end: int


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def with_final_newline(text: str) -> str:
    """End the last line, if the text has one that is unfinished."""
    is_finished = text.lstrip("\ufeff")[-1:] in ("", "\n")
    return text if is_finished else text + newline_of(text)


def is_plain(text: str) -> bool:
    """Return whether the text has no comments and no byte order mark."""
    return _masked(text) == text


def value_at(text: str, where: Where = ()) -> Any:
    """Return the value at `where`, or None. An empty file counts as an empty object."""
    try:
        value: Any = json.loads(_masked(text).rstrip(_SPACE) or "{}")
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    for depth, key in enumerate(where):
        is_right: bool = isinstance(value, dict if isinstance(key, str) else list)
        if not is_right:
            name = ".".join(map(str, where[:depth])) or "the top level"
            raise ValueError(f"{name} is not {'an object' if isinstance(key, str) else 'a list'}")
        if key not in (value if isinstance(key, str) else range(len(value))):
            return None
        value = value[key]
    return value


def put(text: str, where: Where, value: object) -> str:
    """Replace the value at `where`, or append it, creating any containers that are missing."""
    if value_at(text, where) == value:
        return text
    if not _masked(text).strip():
        end = newline_of(text)
        text = with_final_newline(text) + "{}" + end
    masked = _masked(text)
    trail = _trail(masked, where)
    item, missing = trail[-1], where[len(trail) - 1 :]
    if not missing:
        return text[: item.value] + _dumped(value) + text[item.end :]
    for key in reversed(missing[1:]):
        value = {key: value} if isinstance(key, str) else [value]
    return _appended(text, masked, item, missing[0], value)


def drop(text: str, where: Where) -> str:
    """Remove an existing item and its comma."""
    masked = _masked(text)
    *_, parent, item = _trail(masked, where)
    start, end = len(text[: item.start].rstrip(_SPACE)), item.end
    after = len(masked) - len(masked[end:].lstrip())
    before = len(masked[:start].rstrip()) - 1
    head, tail = text[:start], text[end:]
    if masked[after] == ",":
        tail = text[end:after] + text[after + 1 :]
    elif masked[before] == ",":
        head = text[:before] + text[before + 1 : start]
    elif start == parent.value + 1 and not text[end:after].strip():
        return head + text[after:]
    # What follows on its line must not end up in a comment on the line before.
    if tail.partition("\n")[0].strip() and ("\n" in text[start : item.start] or head[-1] in "[{"):
        return head + text[start : item.start] + tail.lstrip(" ")
    return head + tail


def forget() -> None:
    """Clear the cached text, which may be megabytes long."""
    _masked.cache_clear()


@lru_cache(maxsize=1)
def _masked(text: str) -> str:
    """Replace comments with spaces, so that offsets and line numbers stay the same."""
    return _STRING_OR_IGNORED.sub(lambda m: re.sub(r"[^\n]", " ", m[1]) if m[1] else m[0], text)


def _past(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _items(masked: str, container: _Item) -> list[_Item]:
    items: list[_Item] = []
    end = container.value + 1
    while (start := _past(_FILLER, masked, end)) < container.end - 1:
        key, value = len(items), start
        if masked[container.value] == "{":
            key, end = _decode(masked, start)
            value = _past(_FILLER, masked, end)
        end = _decode(masked, value)[1]
        items.append(_Item(key, start, value, end))
    return items


def _trail(masked: str, where: Where) -> list[_Item]:
    """Return the whole document, followed by the items along `where` as far as they exist."""
    start = _past(_FILLER, masked, 0)
    trail = [_Item("", start, start, len(masked.rstrip()))]
    for key in where:
        found = [item for item in _items(masked, trail[-1]) if item.key == key]
        if len(found) > 1:
            raise ValueError(f'"{key}" is there twice')
        if not found:
            break
        trail += found
    return trail


def _appended(text: str, masked: str, container: _Item, key: str | int, value: object) -> str:
    items, close = _items(masked, container), container.end - 1
    last = items[-1].end if items else container.value + 1
    spot = len(text[:close].rstrip(_SPACE))
    head = text[:last] + ("," if items else "") + text[last:spot]
    label = f"{_dumped(key)}: " if isinstance(key, str) else ""
    if items and "\n" not in text[container.value : items[0].start] + text[last:close]:
        return f"{head} {label}{_dumped(value)}{text[spot:]}"
    first = re.search(r'^([ \t]+)"', masked, re.MULTILINE)
    step, end = first[1] if first else "  ", newline_of(text)
    outer = _indent_at(text, container.value)
    inner = _indent_at(text, items[-1].start) if items else outer + step
    lines = (label + _dumped(value, step)).split("\n")
    closing = text[spot:close] if items or "\n" in text[spot:close] else end + outer
    return head + "".join(end + inner + line for line in lines) + closing + text[close:]


def _indent_at(text: str, offset: int) -> str:
    line = text.rfind("\n", 0, offset) + 1
    return text[line : _past(_INDENT, text, line)]


def _dumped(value: object, indent: str | None = None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False)
