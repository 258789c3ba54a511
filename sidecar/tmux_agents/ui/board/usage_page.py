"""The board's page of tokens, cost and quotas. It runs `usage`, which starts several processes."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable, Sequence
from typing import Any

from rich.text import Text

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line
from tmux_agents.host.installation import launcher
from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.frame import Line, wrapped
from tmux_agents.ui.board.scrolling_page import ScrollingPage
from tmux_agents.ui.usage.progress import PROGRESS_PREFIX
from tmux_agents.ui.usage.table import usage_table

_GROUPS = ("day", "model", "repo", "kind")
_PERIODS = {"all time": None, "today": "today", "7 days": "7d", "30 days": "30d"}
_END = 1 << 30


class UsagePage(ScrollingPage):
    def __init__(self, board: Board) -> None:
        self._board = board
        self._by, self._period = "day", next(iter(_PERIODS))
        self._answer: dict[str, Any] | None = None
        self._status = ""
        self._is_running = False
        self._load()

    def bindings(self) -> Sequence[Binding]:
        return (
            Binding(["b"], f"by {_after(self._by, _GROUPS)}", "", lambda _: self._next_group()),
            Binding(["t"], _after(self._period, list(_PERIODS)), "", lambda _: self._next_period()),
            self._scroll_keys(),
            Binding(
                ["Escape", "u", "q", "C-c"],
                "back",
                "",
                lambda _: self._board.close(self),
                essential=True,
            ),
        )

    def page(self, width: int, height: int) -> list[Line]:
        name = f"Usage by {self._by}, {self._period}"
        if self._answer is None:
            return self._titled(name, list(map(Text, wrapped(self._status, width))), width, height)
        table, warnings = usage_table(self._answer, width), self._answer["warnings"]
        lines = [Text(row) for row in table.rows]
        for texts, style in ((table.foot, ""), (map(one_line, warnings), "yellow")):
            lines += [Text(part, style) for text in texts for part in wrapped(text, width)]
        return self._titled(name, lines, width, height, [Text(each, "bold") for each in table.head])

    def _next_group(self) -> None:
        self._by = _after(self._by, _GROUPS)
        self._load()

    def _next_period(self) -> None:
        self._period = _after(self._period, list(_PERIODS))
        self._load()

    def _load(self) -> None:
        """Run one scan at a time. If the user has chosen another view by its end, load that."""
        self._answer, self._status = None, f"{PROGRESS_PREFIX.rstrip(': ')}…"
        if self._is_running:
            return
        self._is_running, asked, since = True, (self._by, self._period), _PERIODS[self._period]
        words = ["--by", self._by, *(["--since", since] if since else [])]

        def end(answer: dict[str, Any] | None, status: str) -> None:
            self._is_running = False
            if asked != (self._by, self._period) and self in self._board.modes:
                self._load()
            else:
                # The latest day is at the end.
                self._answer, self._status = answer, status
                self._top = _END if self._by == "day" else 0

        def on_progress(line: str) -> None:
            self._board.post(lambda: setattr(self, "_status", line))

        self._board.in_background(
            lambda: _run_usage(words, on_progress),
            lambda answer: end(answer, ""),
            lambda failure: end(None, one_line(str(failure))),
            must_finish=False,
        )


def _after(name: str, names: Sequence[str]) -> str:
    return names[(names.index(name) + 1) % len(names)]


def _run_usage(words: Sequence[str], on_progress: Callable[[str], object]) -> dict[str, Any]:
    """If the board closes first, the scan ends at its next report, and the cache keeps its work."""
    command = [*launcher(), "usage", "--json", "--progress", *words]
    pipe, said = subprocess.PIPE, ""
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=subprocess.STDOUT, errors="replace"
    ) as scan:
        for line in scan.stdout or ():
            if line.startswith(PROGRESS_PREFIX):
                on_progress(line.strip())
            elif line.startswith("{") and "rows" in (answer := json.loads(line)):
                return dict(answer)
            else:
                said = line.strip().removeprefix("tmux-agents: ")
    raise Failure("internal", said or f"`usage` ended with status {scan.returncode}")
