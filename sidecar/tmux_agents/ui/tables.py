"""Formats tables that fit the terminal, and the descriptions of agents that go in them."""

from __future__ import annotations

import os
import shutil
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any

from tmux_agents.core.text import duration, one_line, place_of, shorten, width

NOBODY_NEEDS_YOU = "No agent needs you."
NO_AGENTS = "No agents. Start one, such as claude or codex, in any pane."
_NARROWEST = 10


def table(
    head: Sequence[str], rows: Sequence[Sequence[str | None]], elastic: Sequence[str] = ()
) -> str:
    """Format a table. On a terminal, the widest `elastic` column shrinks until it all fits."""
    cells = [list(head), *([one_line(cell or "") or "-" for cell in row] for row in rows)]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    while elastic and sum(widths) + 2 * (len(widths) - 1) > room:
        widest = max((head.index(name) for name in elastic), key=widths.__getitem__)
        if widths[widest] <= _NARROWEST:
            break
        widths[widest] -= 1

    def fitted(cell: str, cells: int, name: str) -> str:
        text = shorten(cell, cells, keep_end=name == "DIRECTORY")
        return text + " " * (cells - width(text))

    return "\n".join("  ".join(map(fitted, row, widths, head)).rstrip() for row in cells)


def state_of(agent: Mapping[str, Any]) -> str:
    notes = [agent["reason"], agent["unseen"] and "unseen", agent["background"] and "background"]
    notes += prospects(agent.get("resets_at"), will_continue=agent.get("will_continue", False))
    notes.append(agent["permissions"] == "skip" and "skips permissions")
    said = ", ".join(filter(None, notes))
    return f"{agent['state']}{f' ({said})' if said else ''}{' !' if agent['attention'] else ''}"


def prospects(resets_at: float | None, *, will_continue: bool) -> list[str]:
    """Say when a failed agent's limit resets, and whether it will go on."""
    left = (resets_at or 0) - time.time()
    resets = [f"resets in {duration(left)}"] if left > 0 else []
    return [*resets, "will continue"] if will_continue else resets


def age(since: float | None) -> str:
    return duration(time.time() - since) if since else ""


def tokens_of(agent: Mapping[str, Any]) -> str:
    """Format this launch's tokens, then the lifetime's if more. `+` marks a partial count."""
    tokens = agent["tokens"]
    if tokens["total"] is None:
        return ""
    text = count(tokens["total"]) + ("+" if tokens["partial"] else "")
    more = tokens["lifetime_total"] > tokens["total"]
    return f"{text} ({count(tokens['lifetime_total'])})" if more else text


def count(number: int) -> str:
    for size, unit in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if number >= 10 * size:
            return f"{number / size:.0f}{unit}"
        if number >= size > 10**3:
            return f"{number / size:.1f}{unit}"
    return str(number)


def directory(path: str | None) -> str:
    home = os.path.expanduser("~")
    inside = path and (path + "/").startswith(home + "/")
    return "~" + path[len(home) :] if path and inside else path or ""


def about(agent: Mapping[str, Any]) -> str:
    place = remote_label(agent) or place_of(
        agent["cwd"], agent["branch"], agent.get("worktree") and agent["repository"]
    )
    details = filter(None, (place, agent["task"]))
    return f"{agent['name']} ({': '.join(details)})"


def whereabouts(agent: Mapping[str, Any]) -> str:
    return f"on {agent['host']}" if agent.get("host") else f"in pane {agent['pane']}"


def remote_label(agent: Mapping[str, Any]) -> str:
    return f"via {agent['remote']}" if agent.get("remote") else ""
