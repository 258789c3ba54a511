"""Lays out a dialog: its whole text if there is room, and its options with what each does."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from rich.text import Text

from tmux_agents.core.dialog import Dialog, Effect, Option
from tmux_agents.core.text import one_line, shorten, width
from tmux_agents.ui.board.frame import Line, Target, wrapped

# Dropping these, as other text does, could hide a part of the command that is being approved.
_UNPRINTABLE = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)
_EFFECTS = {
    Effect.ALLOW: ("once", "green"),
    Effect.ALLOW_ALWAYS: ("LASTS", "bold magenta"),
    Effect.DENY: ("deny", "red"),
    None: ("", ""),
}
_WARNING = "bold reverse yellow"
# Options are cut to one line each, rather than leave the text fewer lines than this.
_LEAST_TEXT = 4


class DialogLayout(NamedTuple):
    lines: list[Line]
    # The first line of the text that is shown, and how many of its lines there is room for.
    top: int = 0
    page: int = 0
    scrolls: bool = False


def lay_out_dialog(dialog: Dialog, cells: int, height: int, top: int) -> DialogLayout | None:
    """Return None if there is no room for the options and at least a line of the text."""
    text = _text_lines(dialog.text, cells - 1)
    marks = [_mark("CUT OFF: its pane shows only part of this", cells)] if dialog.cut else []
    options = _options(dialog, cells, whole=True)
    # Where each option's mark says what it does, the command matters more than their wording.
    least = height // 2 if all(option.effect for option in dialog.options) else 0
    if height - len(marks) - len(options) < min(len(text), max(least, _LEAST_TEXT)):
        options = _options(dialog, cells, whole=False)
    room = height - len(marks) - len(options)
    if len(text) <= room:
        gap = [Line(Text())] if len(text) < room else []
        return DialogLayout([*map(_indented, text), *marks, *gap, *options])
    if (page := room - 1) < 1:
        return None
    top = max(0, min(top, len(text) - page))
    shown = map(_indented, text[top : top + page])
    more = _more(top, len(text) - top - page, cells)
    return DialogLayout([*shown, more, *marks, *options], top, page, scrolls=True)


@lru_cache(maxsize=4)
def _text_lines(text: str, cells: int) -> list[str]:
    visible = _UNPRINTABLE.sub(_escaped, text.strip("\n"))
    return [part for line in visible.split("\n") for part in wrapped(line.rstrip(" "), cells)]


def _escaped(found: re.Match[str]) -> str:
    return "    " if found[0] == "\t" else ascii(found[0])[1:-1]


def _indented(text: str) -> Line:
    return Line(Text(f" {text}"))


def _mark(text: str, cells: int, key: str | None = None) -> Line:
    return Line(Text(shorten(f" {text} ", cells), _WARNING), [Target(key)] if key else [])


def _more(above: int, below: int, cells: int) -> Line:
    counts = [f"▲ {above}"] * bool(above) + [f"▼ {below}"] * bool(below)
    lines = "line" if above + below == 1 else "lines"
    text = f"{' '.join(counts)} more {lines}: ← →"
    return _mark(text + (" scroll" if cells > 40 else ""), cells, "Right" if below else "Left")


def _options(dialog: Dialog, cells: int, *, whole: bool) -> list[Line]:
    tag_width = max((len(_tag(option)[0]) for option in dialog.options), default=0)
    lines = []
    for option in dialog.options:
        tag, style = _tag(option)
        lead = Text.assemble(
            (f" {option.number} ", "bold"), (tag.ljust(tag_width + 1) if tag_width else "", style)
        )
        label = ": ".join(filter(None, map(one_line, (option.label, option.description))))
        room = cells - width(lead.plain)
        first, *rest = wrapped(label, room) if whole else [shorten(label, max(2, room))]
        targets = [Target(str(option.number))]
        lines.append(Line(lead + first, targets))
        lines += [Line(Text(" " * lead.cell_len + part), targets) for part in rest]
    return lines


def _tag(option: Option) -> tuple[str, str]:
    if option.needs_text and option.effect is None:
        return "text", "cyan"
    return _EFFECTS[option.effect]
