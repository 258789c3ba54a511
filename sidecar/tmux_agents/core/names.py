"""Checks and picks agents' names. Names are plain words, safe in formats, shells and menus."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line
from tmux_agents.core.worktree_info import WorktreeInfo

_NAME = re.compile(r"\w[\w.-]{0,31}")


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def lowest_free(kind: str, taken: Iterable[str]) -> str:
    used = {name.casefold() for name in taken}
    names = (f"{kind}-{number}" for number in itertools.count(1))
    return next(name for name in names if name.casefold() not in used)


def window_name_for(name: str, worktree: WorktreeInfo | None) -> str:
    """Name an agent's window: for its worktree's branch, or else for the agent. It is any text."""
    if worktree is None:
        return name
    return one_line(worktree.branch or worktree.path.rpartition("/")[2]) or name


def check_word(text: str, what: str) -> None:
    if not is_name(text):
        raise Failure(
            "usage",
            f"{text!r} cannot be a {what}: use up to 32 letters, digits, '_', '.' and '-', "
            "starting with a letter or digit",
        )


def check_free(name: str, taken: Iterable[str]) -> None:
    check_word(name, "name")
    if name.casefold() == "user":
        raise Failure(
            "name_in_use", "messages from people are labelled `user`; choose another name"
        )
    if name.casefold() in {other.casefold() for other in taken}:
        raise Failure("name_in_use", f"a live agent is already called {name}; choose another name")
