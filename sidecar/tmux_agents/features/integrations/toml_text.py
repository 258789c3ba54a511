"""Edit one table of a TOML file, and leave every other byte as it is. Errors are ValueErrors.

tomlkit (0.15) cannot do this. It regroups `[[arrays]]` of tables that have other tables between
them, deletes the comments that follow a removed table, and writes LF into a CRLF file. After a
dotted key such as `mcp_servers.a.command`, it also puts the new table above the remaining
top-level keys, which then belong to that table and are removed with it.
"""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import tomli

from tmux_agents.features.integrations.json_text import newline_of

Where = tuple[str, ...]


@dataclass(frozen=True)
class _Statement:
    """A header, an assignment with all its lines, a comment or a blank line."""

    text: str
    table: Where
    key: str | None
    is_header: bool


def value_at(text: str, where: Where = ()) -> Any:
    value: Any = _parsed(text)
    for key in where:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def put(text: str, where: Where, values: Mapping[str, object]) -> str:
    """Set these keys of the table, which goes last if it is new. Keys must need no quotes."""
    end, old = newline_of(text), value_at(text, where)
    if not isinstance(old, dict | None):
        raise ValueError(f"{'.'.join(where)} is not a table")
    lines = {
        key: f"{key} = {json.dumps(value, ensure_ascii=False)}{end}"
        for key, value in values.items()
        if (old or {}).get(key) != value
    }
    if not lines:
        return text
    whole = text + end * (text.lstrip("\ufeff")[-1:] not in ("", "\n"))
    if old is None:
        gap = end * bool(whole.lstrip("\ufeff"))
        edited = f"{whole}{gap}[{'.'.join(where)}]{end}{''.join(lines.values())}"
    else:
        new = "".join(line for key, line in lines.items() if key not in old)
        edited = "".join(
            (each.text + new if each.is_header else lines.get(each.key or "", each.text))
            if each.table == where
            else each.text
            for each in _statements(whole)
        )
    return _checked(text, edited, where, {**(old or {}), **values})


def drop(text: str, where: Where) -> str:
    """Remove the table and those under it. Comments stay."""
    kept: list[str] = []
    for each in _statements(text):
        if each.table[: len(where)] != where or not (each.is_header or each.key):
            kept.append(each.text)
        elif each.is_header and kept and not kept[-1].strip():
            kept.pop()
    return _checked(text, "".join(kept), where, None)


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomli.loads(text.removeprefix("\ufeff"))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _statements(text: str) -> Iterator[_Statement]:
    table: Where = ()
    chunk = ""
    rows = text.removeprefix("\ufeff").split("\n")
    if text.startswith("\ufeff"):
        yield _Statement("\ufeff", table, None, is_header=False)
    for line in (*(f"{row}\n" for row in rows[:-1]), rows[-1]):
        chunk += line
        try:
            value: Any = _parsed(chunk)
        except tomli.TOMLDecodeError:
            continue
        if is_header := chunk.lstrip().startswith("["):
            table = ()
            while isinstance(value, dict) and value:
                key, value = value.popitem()
                table += (key,)
        yield _Statement(chunk, table, next(iter(value), None) if value else None, is_header)
        chunk = ""


def _checked(before: str, after: str, where: Where, wanted: object) -> str:
    """Inline tables and dotted keys are beyond these edits, and must not be harmed by them."""
    with contextlib.suppress(tomli.TOMLDecodeError):
        same_rest = _without(_parsed(before), where) == _without(_parsed(after), where)
        if same_rest and value_at(after, where) == wanted:
            return after
    raise ValueError(f"{where[0]} is not written as [{where[0]}.NAME] tables")


def _without(table: Any, where: Where) -> Any:
    if not isinstance(table, dict):
        return table
    rest = {key: value for key, value in table.items() if key != where[0]}
    inner = where[1:] and _without(table.get(where[0]), where[1:])
    return {**rest, where[0]: inner} if inner else rest
