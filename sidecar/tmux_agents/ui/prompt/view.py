"""Lays out the prompt. Agents' text goes in as plain fragments, never as markup."""

from __future__ import annotations

import textwrap
from collections.abc import Callable

from prompt_toolkit.application import get_app
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window

from tmux_agents.core.text import one_line, shorten, width
from tmux_agents.ui.recipients import RecipientList
from tmux_agents.ui.tables import NO_AGENTS

_HINTS = ("Enter send", "Esc keep", "Tab agent", "^T mark", "^O all", "^J line", "^G editor")
_RECALL_HINT = "Up recall"
_MOST_AGENTS = 5
_MOST_NOTICE_LINES = 4
# Enough for the other parts and three lines of text.
_RESERVED_ROWS = 10

Line = tuple[str, str]


def layout(choice: RecipientList, editor: BufferControl, notice: Callable[[], str]) -> Layout:
    parts = [
        _panel(lambda columns, rows: _header(choice, columns, rows)),
        Window(height=1, char="─"),
        Window(editor, wrap_lines=True),
        _panel(lambda columns, _: _footer(notice(), columns)),
    ]
    return Layout(HSplit(parts), focused_element=editor)


def _panel(lines: Callable[[int, int], list[Line]]) -> Window:
    def fitted() -> list[Line]:
        rows, columns = get_app().output.get_size()
        return [(style, shorten(text, columns)) for style, text in lines(columns, rows)]

    def fragments() -> StyleAndTextTuples:
        return [(style, f"\n{text}" if n else text) for n, (style, text) in enumerate(fitted())]

    return Window(FormattedTextControl(fragments), height=lambda: len(fitted()))


def _header(choice: RecipientList, columns: int, rows: int) -> list[Line]:
    if not choice.rows:
        return [("bold", line) for line in textwrap.wrap(NO_AGENTS, columns)]
    names = ", ".join(target.name for target in choice.recipients)
    count = f" {len(choice.marked)} of {len(choice.rows)}" if choice.marked else ""
    current = choice.rows[choice.index]
    branch = f" @ {shorten(current.branch, columns // 2)}" if current.branch else ""
    folder = shorten(current.directory, max(1, columns - width(branch)), keep_end=True)
    return [
        ("bold", f"To{count}: {names}"),
        *_agents(choice, max(1, min(_MOST_AGENTS, rows - _RESERVED_ROWS + 1))),
        ("", folder + branch),
        ("italic", current.task),
    ]


def _agents(choice: RecipientList, room: int) -> list[Line]:
    first = max(0, min(choice.index - room // 2, len(choice.rows) - room))
    shown = choice.rows[first : first + room]
    states = ["exited" if row.id in choice.exited else row.state for row in shown]
    names_width = max(width(row.name) for row in shown)
    lines = []
    for number, (row, state) in enumerate(zip(shown, states, strict=True), first):
        mark = "[x]" if row.id in choice.marked else "[ ]"
        name = row.name + " " * (names_width - width(row.name))
        position = f"{number + 1}/{len(choice.rows)} " if len(choice.rows) > room else ""
        text = f"{mark} {position}{name}  {state:<{max(map(len, states))}}  {row.place}"
        lines.append(("reverse" if number == choice.index else "", text))
    return lines


def _footer(notice: str, columns: int) -> list[Line]:
    if notice:
        lines = textwrap.wrap(one_line(notice), columns)[:_MOST_NOTICE_LINES]
        return [("bold ansired", line) for line in lines]
    lines = [_HINTS[0]]
    for hint in (*_HINTS[1:], _RECALL_HINT):
        if len(f"{lines[-1]}  {hint}") <= columns:
            lines[-1] += f"  {hint}"
        elif hint != _RECALL_HINT:
            lines.append(hint)
    return [("italic", line) for line in lines]
