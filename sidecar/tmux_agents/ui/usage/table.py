"""Lays out the answer of `usage`, for the command and for the board."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tmux_agents.core.text import one_line, shorten, width
from tmux_agents.features.quotas.wording import account_names, share, time_left, window_name
from tmux_agents.ui.tables import count, directory

LIST_PRICES = "Costs are list prices in US dollars, which a subscriber does not pay."
_HEADS = {"day": "DAY", "model": "MODEL", "repo": "REPOSITORY", "kind": "KIND"}
_COUNTS = ("input", "cached", "output", "total")
_EIGHTHS = " ▏▎▍▌▋▊▉"
_SHORTEST_BAR, _LONGEST_BAR, _SHORTEST_KEY = 8, 30, 12

Row = Mapping[str, Any]


class UsageTable(NamedTuple):
    head: list[str]
    rows: list[str]
    # The total, the note about prices, and the quotas.
    foot: list[str]


def money(row: Row) -> str:
    """A `+` says that some of the row's tokens have no known price."""
    cost = row["cost"]
    if cost is None:
        return "?"
    return f"${cost:,.{4 if 0 < cost < 0.1 else 2}f}{'+' if row['unpriced'] else ''}"


def bar(part: float, cells: int) -> str:
    """Any part above nothing shows."""
    whole, rest = divmod(math.ceil(8 * cells * min(1, part)), 8)
    return "█" * whole + _EIGHTHS[rest].strip()


def usage_table(answer: Row, columns: int | None) -> UsageTable:
    """With the number of a terminal's `columns`, the table fits it, and has a bar for each row."""
    rows, quotas = answer["rows"], list(_quota_lines(answer["quotas"], columns))
    if not rows:
        since = f" since {_moment(answer['since'])}" if answer["since"] else ""
        return UsageTable([], [], [f"The agents' records have no model calls{since}.", *quotas])
    # A narrow terminal keeps the total and the cost.
    counts = _COUNTS if (columns or 80) >= 64 else _COUNTS[-1:]
    summed = [{**answer["total"], "key": "Total"}]
    summed += [{**answer["launch"], "key": "This launch"}] if "launch" in answer else []
    cells = [
        [_HEADS[answer["by"]], *map(str.upper, counts), "COST"],
        *(
            [one_line(directory(row["key"])), *(count(row[name]) for name in counts), money(row)]
            for row in (*rows, *summed)
        ),
    ]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    spare = (columns or 0) - 1 - sum(widths) - 2 * len(widths)
    if columns and spare < _SHORTEST_BAR:
        cut = max(0, min(_SHORTEST_BAR - spare, widths[0] - _SHORTEST_KEY))
        widths[0], spare = widths[0] - cut, spare + cut
    head, *lines = (_line(each, widths, keep_end=answer["by"] == "repo") for each in cells)
    body, foot = lines[: len(rows)], lines[len(rows) :]
    if spare > 0:
        body = _with_bars(body, rows, min(spare, _LONGEST_BAR))
    return UsageTable([head], body, [*foot, LIST_PRICES, *quotas])


def _line(cells: Sequence[str], widths: Sequence[int], *, keep_end: bool) -> str:
    key = shorten(cells[0], widths[0], keep_end=keep_end)
    return "  ".join([key + " " * (widths[0] - width(key)), *map(str.rjust, cells[1:], widths[1:])])


def _with_bars(lines: Sequence[str], rows: Sequence[Row], cells: int) -> list[str]:
    """The bars show the cost, or the tokens if no row has a cost."""
    measure = "cost" if any(row["cost"] for row in rows) else "total"
    most = max(row[measure] or 0 for row in rows)
    bars = (bar((row[measure] or 0) / most, cells) for row in rows)
    return [f"{line}  {its_bar}".rstrip() for line, its_bar in zip(lines, bars, strict=True)]


def _quota_lines(quotas: Sequence[Row], columns: int | None) -> Iterator[str]:
    accounts = [(each["kind"], each["account"]) for each in quotas]
    named = account_names(accounts)
    windows = (window_name(each["window_minutes"], each["model"]) for each in quotas)
    names = [one_line(f"{named[a]} {w}") for a, w in zip(accounts, windows, strict=True)]
    if quotas:
        yield ""
    for name, each in zip(names, quotas, strict=True):
        padding = " " * (max(map(width, names)) - width(name))
        used = share(each["used_percent"]).rjust(4)
        gauge = f"{bar(each['used_percent'] / 100, 10):·<10}  " if columns else ""
        left = time_left(each["resets_at"], time.time())
        yield f"{name}{padding}  {gauge}{used} used, resets in {left}"


def _moment(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at)).removesuffix(" 00:00")
