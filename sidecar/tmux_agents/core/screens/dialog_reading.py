"""Reads a dialog from a screen: what it asks, and which options it has."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass

from tmux_agents.core.dialog import Option
from tmux_agents.core.screens.excerpt import Excerpt
from tmux_agents.core.screens.menu import Menu, find_menu, without_margins
from tmux_agents.core.screens.reading import View
from tmux_agents.core.screens.rules import AnswerRules, ScreenRules
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.screens.sidebar import main_area

# A timer can appear above a dialog that waits, and grow from `59s` to `1m 0s`.
_NOT_A_WORD = re.compile(r"\d+(?:ms|[hms])(?![^\W\d])|[\W\d]")


@dataclass(frozen=True)
class DialogReading:
    rules: AnswerRules
    # What stands above the options, without its frame. With no menu, this is the whole dialog.
    question: str = ""
    menu: Menu | None = None
    # Keys go into a text field of the dialog.
    typing: bool = False
    # As much of a shell command as shows, and the lines of `question` that it takes up.
    command: str = ""
    command_lines: str = ""
    summary: str = ""
    cut: bool = False
    # The line of `question` which says that it is cut, if there is one.
    cut_note: str = ""
    # The screen rows of the dialog, and the letters of all that stands above it.
    rows: range = range(0)
    above: str = ""

    @property
    def options(self) -> tuple[Option, ...]:
        """There are none once a person has begun to write an answer, since that is their draft."""
        if self.menu is None:
            return ()
        options = self.menu.options
        is_unwritten = any(o.needs_text and o.number == self.menu.selected for o in options)
        is_untouched = is_unwritten and not self.rules.text_key
        return () if self.typing and not is_untouched else options


def read_dialog(rules: ScreenRules, reason: str | None, view: View, width: int) -> DialogReading:
    """Read the dialog that the screen was classified as. `reason` is None if it showed none."""
    own = rules.answers.get(reason) or rules.answers.get(None) or AnswerRules()
    try:
        return _read(rules, own, view, width)
    except TimeoutError:
        return DialogReading(own, Screen(view.screen).text)


def _read(rules: ScreenRules, own: AnswerRules, view: View, width: int) -> DialogReading:
    screen, cursor = main_area(rules.sidebar, view)
    menu = find_menu(own, screen, width)
    end = menu.start if menu else len(screen.text)
    top = Excerpt(screen, 0, end).first_of(own.top)
    body = Excerpt(screen, top.start if top else 0, end)
    command, summary = body.first_of(own.command), body.first_of(own.summary)
    shown = _tidy(own, command.content.text) if command else ""
    question = _tidy(own, body.text)
    sign = Excerpt.whole(screen).first_of(own.cut)
    notes = (line for line in question.split("\n") if sign and sign.content.text.strip() in line)
    # With no menu and no top, `question` is the whole screen, and its start says nothing.
    fallback = question if menu or top else ""
    if own.typing:
        typing = bool(menu and Excerpt.whole(screen).since(menu.start).first_of(own.typing))
    elif own.types_text:
        typing = bool(menu and any(o.needs_text for o in menu.options if o.number == menu.selected))
    elif rules.composer.shows_cursor:
        typing = bool(view.cursor_visible)
    else:
        typing = bool(menu and own.free_text and cursor and _is_in_label(screen, menu, cursor))
    return DialogReading(
        rules=own,
        question=question,
        menu=menu,
        typing=typing,
        command=shown,
        command_lines=_lines_holding(question, shown),
        summary=shown or (_tidy(own, summary.content.text) if summary else fallback),
        cut=bool(menu and ((own.top and not top) or sign)),
        cut_note=next(notes, ""),
        rows=range(screen.place(body.start)[0], screen.text.count("\n") + 1),
        above=_NOT_A_WORD.sub("", screen.text[: body.start]),
    )


def _tidy(rules: AnswerRules, text: str) -> str:
    rows = [row.rstrip() for row in without_margins(rules, text).split("\n")]
    return re.sub(r"\n{3,}", "\n\n", textwrap.dedent("\n".join(rows))).strip("\n")


def _lines_holding(question: str, command: str) -> str:
    """Find the command in the question, where it can be indented differently."""
    rows = (re.escape(row.strip()) for row in command.split("\n"))
    found = list(re.finditer(r"\n *".join(rows), question)) if command else []
    return found[-1][0] if found else ""


def _is_in_label(screen: Screen, menu: Menu, cursor: tuple[int, int]) -> bool:
    """An agent that hides the cursor still moves it to the place where text is typed."""
    (first, column), (last, _) = map(screen.place, menu.selected_label)
    return first <= cursor[1] <= last and cursor[0] >= column
