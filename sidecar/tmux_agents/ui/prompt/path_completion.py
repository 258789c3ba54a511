"""Completes the path that follows an `@`, as a shell would."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line

# An `@` inside a word, as in an email address, starts no path. A path with blanks is in quotes.
_MENTION = re.compile(r"""(?<![^\s(\[`'])@(?:"(?P<quoted>[^"\n]*)"?|(?P<plain>[^\s"]*))\Z""")


@dataclass(frozen=True)
class Mention:
    # From the `@` to the cursor.
    typed: str
    path: str


@dataclass(frozen=True)
class Match:
    name: str
    # What takes the place of the mention.
    text: str


def mention_at_end(text: str) -> Mention | None:
    found = _MENTION.search(text)
    return Mention(found[0], found["quoted"] or found["plain"] or "") if found else None


class PathCompletion:
    """The paths that a mention may stand for, and the one that Tab has reached among them."""

    def __init__(self, mention: Mention, directory: str) -> None:
        folder, slash, start = mention.path.rpartition("/")
        folder += slash
        names = _names(os.path.join(directory, os.path.expanduser(folder)), start)
        if not names:
            raise Failure("not_found", f"No file matches {mention.typed} in {directory}")
        self.matches = [Match(name, _written(folder + name, name[-1] != "/")) for name in names]
        self.index: int | None = None
        shared = os.path.commonprefix(names)  # noqa: RUF071 (a start of names is wanted)
        if len(names) == 1:
            self.text = self.matches[0].text
        elif len(shared) > len(start):
            self.text = _written(folder + shared, is_whole=False)
        else:
            self.text = mention.typed

    def move(self, steps: int) -> None:
        first = 0 if steps > 0 else -1
        self.index = (first if self.index is None else self.index + steps) % len(self.matches)
        self.text = self.matches[self.index].text


def _names(folder: str, start: str) -> list[str]:
    """List the names that begin with `start`, in any case if need be. A folder's ends in `/`."""
    try:
        with os.scandir(folder) as entries:
            names = [
                entry.name + ("/" if os.path.isdir(entry) else "")
                for entry in entries
                if entry.name.casefold().startswith(start.casefold())
                and (start or not entry.name.startswith("."))
                and _can_be_written(entry.name)
            ]
    except (OSError, ValueError):
        return []
    names += ["../"] if start == ".." else []
    return sorted([name for name in names if name.startswith(start)] or names, key=str.casefold)


def _can_be_written(name: str) -> bool:
    return '"' not in name and one_line(name) == name


def _written(path: str, is_whole: bool) -> str:
    if not re.search(r"\s", path):
        return f"@{path}"
    return f'@"{path}"' if is_whole else f'@"{path}'
