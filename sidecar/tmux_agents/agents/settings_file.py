"""Reads a user's settings file, and reports the line of any mistake in it."""

from __future__ import annotations

import json
import re
import shlex
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import tomli

from tmux_agents.core.errors import BadSetting, Failure
from tmux_agents.core.keys import is_key_name

_T = TypeVar("_T")
Where = tuple[str | int, ...]
_HEADER = re.compile(r"\s*(\[\[?)([^\]]+)\]")


def read_settings(path: Path, parse: Callable[[dict[str, Any]], _T]) -> _T:
    """Read a TOML file through `parse`. A `config` failure names the file, line and cause."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return parse(_toml(path, text))
    except OSError as error:
        raise Failure("config", f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise Failure("config", f"{path}:{line}: not UTF-8; save the file as UTF-8") from error
    except BadSetting as error:
        raise Failure("config", _described(path, text, error)) from error


def describe_mistake(path: Path, mistake: BadSetting) -> str:
    """Name the file, line and cause of a mistake that did not stop the file from being read."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        text = ""
    return _described(path, text, mistake)


def _described(path: Path, text: str, mistake: BadSetting) -> str:
    key = ".".join(part for part in mistake.where if isinstance(part, str))
    return f"{path}:{_line_of(text, mistake.where)}: {key} {mistake}"


def read_json(path: str) -> dict[str, Any] | None:
    """Read a file that holds one JSON object. Return None if it is missing or empty."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
        settings = json.loads(text) if text.strip() else None
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Failure("config", f"{path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise Failure("config", f"{path}:{error.lineno}: not valid JSON") from error
    except (ValueError, RecursionError) as error:
        raise Failure("config", f"{path}: a number is too long, or a value too deep") from error
    if not isinstance(settings, dict | None):
        raise Failure("config", f"{path}: not a JSON object")
    return settings


def _toml(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        cause = error.msg + _name_character(error.doc[error.pos : error.pos + 1])
        raise Failure("config", f"{path}:{error.lineno}: {cause}") from error
    except (ValueError, RecursionError) as error:
        raise Failure("config", f"{path}: a number is too long, or a value too deep") from error


def _name_character(character: str) -> str:
    """Name the character at an error, since curly quotes and no-break spaces look right."""
    if character in ("", "\n"):
        return ""
    name = repr(character) if character.isascii() else unicodedata.name(character, "").lower()
    return f", at {name or ascii(character)}"


class SettingsTable:
    """A TOML table that knows its place in the file, and refuses keys that it does not expect."""

    def __init__(self, values: object, where: Where, keys: Sequence[str] | None) -> None:
        if not isinstance(values, Mapping):
            raise BadSetting(where, "must be a table")
        self.values: Mapping[str, object] = values
        self.where = where
        for key, value in values.items():
            words = (key, *(value if isinstance(value, list) else [value]))
            if any(isinstance(word, str) and "\0" in word for word in words):
                raise self.wrong(key, "has a NUL character, which no path or command can hold")
            if keys is not None and key not in keys:
                # Only a mistake needs this module, so an idle sidecar is spared its memory.
                import difflib

                close = difflib.get_close_matches(key.lower(), keys, 1)
                hint = f"did you mean {close[0]}?" if close else f"use one of {', '.join(keys)}"
                raise self.wrong(key, f"is not a known key; {hint}")

    def wrong(self, key: str, cause: str) -> BadSetting:
        return BadSetting((*self.where, key), cause)

    def text(self, key: str, choices: Collection[str] = ()) -> str | None:
        return self._checked(key, self.values[key], choices) if key in self.values else None

    def word(self, key: str, choices: Collection[str] = (), default: str | None = None) -> str:
        """Return a string value. The key is required unless there is a default."""
        value = self.text(key, choices) or default
        if value is None:
            raise self.wrong(key, "is missing")
        return value

    def words(self, key: str, choices: Collection[str] = ()) -> tuple[str, ...]:
        """Return the strings of a value that is either one string or an array of them."""
        value = self.values.get(key, [])
        values = value if isinstance(value, list) else [value]
        return tuple(self._checked(key, each, choices) for each in values)

    def command(self, key: str) -> tuple[str, ...]:
        """Return a command's words, from an array or a string that is split as a shell would."""
        value = self.values.get(key, [])
        if isinstance(value, list) and all(isinstance(word, str) for word in value):
            return tuple(value)
        line = self.word(key)
        if "\xa0" in line:
            raise self.wrong(key, "has a no-break space; type a plain one, or write an array")
        try:
            return tuple(shlex.split(line))
        except ValueError as error:
            raise self.wrong(key, f"cannot be split into words: {error}") from None

    def key_names(self, key: str) -> tuple[str, ...]:
        """Return tmux key names. Any other name is refused, as tmux would type it out."""
        names = self.words(key)
        for name in names:
            if not is_key_name(name):
                raise self.wrong(key, f"has {name!r}; name keys as tmux does: C-c, Escape, Enter")
        return names

    def count(self, key: str, *, default: int) -> int:
        value = self.values.get(key, default)
        if isinstance(value, bool) or not isinstance(value, int) or not 0 <= value < 1 << 63:
            raise self.wrong(key, "must be a whole number, without quotes")
        return value

    def flag(self, key: str, *, default: bool = False) -> bool:
        value = self.values.get(key, default)
        if not isinstance(value, bool):
            raise self.wrong(key, "must be true or false, without quotes")
        return value

    def table(self, key: str, keys: Sequence[str] | None) -> SettingsTable:
        return SettingsTable(self.values.get(key, {}), (*self.where, key), keys)

    def tables(self, key: str, keys: Sequence[str]) -> Iterator[tuple[str, SettingsTable]]:
        """Return the `[key.NAME]` tables with their names."""
        outer = self.table(key, None)
        return ((name, outer.table(name, keys)) for name in outer.values)

    def named_tables(self, key: str, keys: Sequence[str]) -> dict[str, SettingsTable]:
        """Return the `[key.NAME]` tables by lower-case name, refusing duplicate names."""
        found: dict[str, SettingsTable] = {}
        for name, table in self.tables(key, keys):
            if found.setdefault(name.lower(), table) is not table:
                raise BadSetting(table.where, "is there twice, in another letter case; keep one")
        return found

    def dotted_name(self, key: str) -> tuple[str, str] | None:
        """Find a `[key.NAME.REST]`. TOML takes a name with a dot for a table inside a table."""
        for name, table in self.table(key, None).values.items():
            inner = table.items() if isinstance(table, dict) else ()
            if rest := next((each for each, value in inner if isinstance(value, dict)), None):
                return name, rest
        return None

    def _checked(self, key: str, value: object, choices: Collection[str]) -> str:
        if not isinstance(value, str) or not value:
            raise self.wrong(key, "must be a string in quotes, and not empty")
        if choices and value.lower() not in choices:
            raise self.wrong(key, f"is {value!r}; use one of {', '.join(choices)}")
        return value.lower() if choices else value


def _line_of(text: str, where: Where) -> int:
    """Return the first line that best matches the key path. TOML parsers keep no positions."""
    best, line = 0, 1
    table: Where = ()
    counts: dict[Where, int] = {}
    for number, row in enumerate(text.split("\n"), 1):
        if header := _HEADER.match(row):
            table = place = _dotted(header[2])
            if header[1] == "[[":
                counts[place] = counts.get(place, -1) + 1
                table = place = (*place, counts[place])
        else:
            place = table + _dotted(row.partition("=")[0])
        agreed = max(n for n in range(len(where) + 1) if place[:n] == where[:n])
        if agreed > best:
            best, line = agreed, number
    return line


def _dotted(key: str) -> Where:
    return tuple(part.strip("\"'") for part in re.findall(r"\"[^\"]*\"|'[^']*'|[^.\s]+", key))
