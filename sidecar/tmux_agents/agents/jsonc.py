"""Reads JSON that may have comments and trailing commas, as Gemini CLI and OpenCode accept."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from functools import reduce
from pathlib import Path

from tmux_agents.agents.records import table_at
from tmux_agents.core.errors import Failure
from tmux_agents.host.json_lines import Record

_STRING = r'("[^"\\]*(?:\\.[^"\\]*)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")


def read_jsonc(path: str) -> object:
    """Return the file's value, or None if the file is missing or empty."""
    try:
        return parse_jsonc(Path(path).read_text(encoding="utf-8-sig", errors="replace"), path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Failure("config", f"{path}: {error.strerror}") from error


def object_or_empty(path: str) -> Record:
    """Return the file's object, or an empty one if the file is missing, broken or has none."""
    try:
        return merged([read_jsonc(path)])
    except Failure:
        return {}


def parse_jsonc(text: str, source: str) -> object:
    # The newlines of a comment stay, so that an error names the right line.
    text = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    text = _TRAILING_COMMA.sub(lambda found: found[1] or "", text)
    try:
        return json.loads(text) if text.strip() else None
    except json.JSONDecodeError as error:
        raise Failure("config", f"{source}:{error.lineno}: not valid JSON") from error
    except (ValueError, RecursionError) as error:
        raise Failure("config", f"{source}: a number is too long, or a value too deep") from error


def merged(layers: Iterable[object]) -> Record:
    """Merge objects key by key, with the later ones winning. Any other value is left out."""
    return reduce(_over, (layer for layer in layers if isinstance(layer, dict)), {})


def _over(base: Record, layer: Record) -> Record:
    return base | {
        key: _over(table_at(base, key), value) if isinstance(value, dict) else value
        for key, value in layer.items()
    }
