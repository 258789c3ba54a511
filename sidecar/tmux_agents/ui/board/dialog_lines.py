"""Lays out a dialog: its whole text if there is room, and its options with what each does."""

from __future__ import annotations

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from rich.text import Text

from tmux_agents.core.dialog import Dialog, Effect, Option
from tmux_agents.core.text import one_line, shorten, spelled_out
from tmux_agents.ui.board.frame import Line, Target, wrapped

_EFFECTS = {
    Effect.ALLOW: ("once", "green"),
    Effect.ALLOW_ALWAYS: ("LASTS", "bold magenta"),
    Effect.DENY: ("deny", "red"),
    None: ("", ""),
}
_WARNING = "bold reverse yellow"
# Options are cut, down to one line each, rather than leave the text fewer lines than this.
_LEAST_TEXT = 4


class DialogLayout(NamedTuple):
    lines: list[Line]
    # The first line of the text that is shown, and how many of its lines there is room for.
    top: int = 0
    page: int = 0
    scrolls: bool = False


class _Question(NamedTuple):
    """A dialog's text, wrapped."""

    lines: list[str]
    # The same without the blank lines, and which of these have the command.
    compact: list[str]
    command: range


def height_needed(dialog: Dialog, cells: int) -> int:
    """Return the least height at which nothing but blank lines is left out."""
    question = _question(dialog.text, dialog.summary, cells - 1)
    return len(question.compact) + dialog.cut + len(_options(dialog, cells))


def lay_out_dialog(dialog: Dialog, cells: int, height: int, top: int | None) -> DialogLayout | None:
    """Return None if there is no room for the options and at least a line of the text.

    Without a `top`, a text that does not fit is scrolled to its command.
    """
    question = _question(dialog.text, dialog.summary, cells - 1)
    marks = [_mark("CUT OFF: its pane shows only part of this", cells)] if dialog.cut else []
    most = height - len(marks) - len(dialog.options)
    options = _options(dialog, cells, spare=most - _kept_for_text(dialog, question, most, height))
    room = height - len(marks) - len(options)
    text = question.lines if len(question.lines) <= room else question.compact
    if len(text) <= room:
        gap = [Line(Text())] if len(text) < room else []
        return DialogLayout([*map(_indented, text), *marks, *gap, *options])
    if (page := room - 1) < 1:
        return None
    if top is None:
        top = min(question.command.start, question.command.stop - page)
    top = max(0, min(top, len(text) - page))
    shown = map(_indented, text[top : top + page])
    more = _more(top, len(text) - top - page, cells)
    return DialogLayout([*shown, more, *marks, *options], top, page, scrolls=True)


def _kept_for_text(dialog: Dialog, question: _Question, most: int, height: int) -> int:
    """Return how many lines the options must leave for the text, which can have `most`."""
    whole = len(question.compact)
    if not all(option.effect for option in dialog.options):
        return min(whole, _LEAST_TEXT)
    # Where each option's mark says what it does, the command matters more than their wording.
    least = min(whole, max(height // 2, _LEAST_TEXT))
    with_bar = min(whole, len(question.command) + 1) if question.command else whole
    return max(least, with_bar) if with_bar <= most else least


@lru_cache(maxsize=4)
def _question(text: str, summary: str, cells: int) -> _Question:
    visible = _visible(text.strip("\n"))
    lines = [part for line in visible.split("\n") for part in wrapped(line.rstrip(" "), cells)]
    compact = [line for line in lines if line.strip(" ")]
    return _Question(lines, compact, _lines_with(summary, compact))


def _lines_with(summary: str, lines: list[str]) -> range:
    """Find the summary, whatever its white space. A shortened one goes on to the last line."""
    wanted = "".join(_visible(summary).split()).strip("…")
    squeezed = ["".join(line.split()) for line in lines]
    starts = [0, *accumulate(map(len, squeezed))]
    found = re.finditer(re.escape(wanted), "".join(squeezed)) if wanted else ()
    places = [
        range(bisect_right(starts, each.start()) - 1, bisect_left(starts, each.end()))
        for each in found
    ]
    # A reason may quote the command, so take the place that has the least other text.
    best = min(places, key=lambda each: starts[each.stop] - starts[each.start], default=range(0))
    return range(best.start, len(lines)) if best and summary.endswith("…") else best


def _visible(text: str) -> str:
    return spelled_out(text).replace("\t", "    ")


def _indented(text: str) -> Line:
    return Line(Text(f" {text}"))


def _mark(text: str, cells: int, key: str | None = None) -> Line:
    return Line(Text(shorten(f" {text} ", cells), _WARNING), [Target(key)] if key else [])


def _more(above: int, below: int, cells: int) -> Line:
    counts = [f"▲ {above}"] * bool(above) + [f"▼ {below}"] * bool(below)
    lines = "line" if above + below == 1 else "lines"
    text = f"{' '.join(counts)} more {lines}: ← →"
    return _mark(text + (" scroll" if cells > 40 else ""), cells, "Right" if below else "Left")


def _options(dialog: Dialog, cells: int, spare: float = math.inf) -> list[Line]:
    """Give each option a line, and share out `spare` more."""
    tag_width = max((len(_tag(option)[0]) for option in dialog.options), default=0)
    leads = [_lead(option, tag_width) for option in dialog.options]
    room = max(2, cells - max((lead.cell_len for lead in leads), default=0))
    heights = _heights(dialog.options, room, spare)
    lines = []
    for option, lead, height in zip(dialog.options, leads, heights, strict=True):
        parts = wrapped(_wording(option), room)
        first, *rest = [*parts[: height - 1], shorten("".join(parts[height - 1 :]), room)]
        targets = [Target(str(option.number))]
        lines.append(Line(lead + first, targets))
        lines += [Line(Text(" " * lead.cell_len + part), targets) for part in rest]
    return lines


def _heights(options: Sequence[Option], cells: int, spare: float) -> list[int]:
    """The labels of options that last come first, then the other labels, then the descriptions."""
    claims = []
    for index, option in enumerate(options):
        label = len(wrapped(one_line(option.label), cells))
        for line in range(1, len(wrapped(_wording(option), cells))):
            rank = 2 if line >= label else 0 if option.effect is Effect.ALLOW_ALWAYS else 1
            claims.append((rank, line, index))
    granted = Counter(index for n, (_, _, index) in enumerate(sorted(claims)) if n < spare)
    return [1 + granted[index] for index in range(len(options))]


def _wording(option: Option) -> str:
    return ": ".join(filter(None, map(one_line, (option.label, option.description))))


def _lead(option: Option, tag_width: int) -> Text:
    tag, style = _tag(option)
    padded = tag.ljust(tag_width + 1) if tag_width else ""
    return Text.assemble((f" {option.number} ", "bold"), (padded, style))


def _tag(option: Option) -> tuple[str, str]:
    if option.needs_text and option.effect is None:
        return "text", "cyan"
    return _EFFECTS[option.effect]
