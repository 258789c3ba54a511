"""Lays out the prompt. Agents' text goes in as plain fragments, never as markup."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from prompt_toolkit.application import get_app
from prompt_toolkit.filters import has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout import (
    BufferControl,
    ConditionalContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
)

from tmux_agents.core.text import one_line, shorten, width
from tmux_agents.ui.picker import Picker
from tmux_agents.ui.prompt.path_completion import PathCompletion
from tmux_agents.ui.recipients import RecipientList
from tmux_agents.ui.tables import NO_AGENTS

_HINTS = (
    *("Enter send", "Esc keep", "^S now", "^X command", "^R buffer", "^L output", "@Tab path"),
    *("Tab agent", "^T mark", "^O all", "^Q after", "^J line", "^G editor"),
)
_RECALL_HINT = "Up recall"
_PICKER_HINTS = ("Enter pick", "Esc back", "Type to filter")
_MOST_AGENTS = 5
_MOST_NOTICE_LINES = 6
_MOST_MATCH_LINES = 3
# The recipients, one agent, the rule and a line of text, which always show.
_NEEDED_ROWS = 4
# The directory, the task and two more lines of text, which come before more agents.
_WANTED_ROWS = 4
# From this height on, the note about a kept draft may take a second line.
_ROWS_FOR_NOTE = 12

Line = tuple[str, str]


@dataclass
class Footer:
    """What the bottom of the prompt shows in place of the hints, until the next key."""

    notice: str = ""
    is_problem: bool = False
    completion: PathCompletion | None = None


def layout(
    choice: RecipientList,
    editor: BufferControl,
    picker: Picker,
    footer: Callable[[], Footer],
    draft_note: Callable[[], str],
    chain_line: Callable[[], str],
) -> Layout:
    writing = [
        _panel(lambda columns, rows: _header(choice, chain_line(), columns, rows)),
        _panel(lambda columns, rows: _rule(draft_note(), columns, rows)),
        Window(editor, wrap_lines=True),
        _panel(lambda columns, rows: _footer(footer(), columns, rows)),
    ]
    picking = [picker.windows(), _panel(lambda columns, _: _in_rows(_PICKER_HINTS, columns))]
    is_picking = has_focus(picker.query)
    parts = [
        ConditionalContainer(HSplit(writing), ~is_picking),
        ConditionalContainer(HSplit(picking), is_picking),
    ]
    return Layout(HSplit(parts), focused_element=editor)


def _panel(lines: Callable[[int, int], list[Line]]) -> Window:
    def fitted() -> list[Line]:
        rows, columns = get_app().output.get_size()
        return [(style, shorten(text, columns)) for style, text in lines(columns, rows)]

    def fragments() -> StyleAndTextTuples:
        return [(style, f"\n{text}" if n else text) for n, (style, text) in enumerate(fitted())]

    return Window(FormattedTextControl(fragments), height=lambda: len(fitted()))


def _header(choice: RecipientList, chain: str, columns: int, rows: int) -> list[Line]:
    if not choice.rows:
        return [("bold", line) for line in textwrap.wrap(NO_AGENTS, columns)]
    names = ", ".join(target.name for target in choice.recipients)
    count = f" {len(choice.marked)} of {len(choice.rows)}" if choice.marked else ""
    current = choice.rows[choice.index]
    branch = f" @ {shorten(current.branch, columns // 2)}" if current.branch else ""
    folder = shorten(current.directory, max(1, columns - width(branch)), keep_end=True)
    after = [("bold ansicyan", one_line(chain))] if chain else []
    spare = rows - _NEEDED_ROWS - len(_hints(columns)) - len(after)
    details = [("", folder + branch), ("italic", current.task)]
    return [
        ("bold", f"To{count}: {names}"),
        *after,
        *_agents(choice, max(1, min(_MOST_AGENTS, 1 + spare - _WANTED_ROWS))),
        *details[: max(0, spare - 1)],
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


def _rule(note: str, columns: int, rows: int) -> list[Line]:
    """Draw the line above the text. A note takes its place, and wraps if there is room."""
    if not note:
        return [("", "─" * columns)]
    lines = textwrap.wrap(one_line(note), columns) if rows >= _ROWS_FOR_NOTE else [one_line(note)]
    *first, last = lines[:2]
    rest = columns - width(last) - 1
    return [("bold ansiyellow", line) for line in (*first, f"{last} {'─' * rest}".rstrip())]


def _footer(footer: Footer, columns: int, rows: int) -> list[Line]:
    if footer.completion:
        lines = _matches(footer.completion, columns)
    elif footer.notice:
        wrapped = textwrap.wrap(one_line(footer.notice), columns)[:_MOST_NOTICE_LINES]
        lines = [("bold ansired" if footer.is_problem else "bold", line) for line in wrapped]
    else:
        lines = _hints(columns)
    return lines[: max(1, rows - _NEEDED_ROWS)]


def _hints(columns: int) -> list[Line]:
    needed, with_recall = _in_rows(_HINTS, columns), _in_rows((*_HINTS, _RECALL_HINT), columns)
    return with_recall if len(with_recall) == len(needed) else needed


def _matches(completion: PathCompletion, columns: int) -> list[Line]:
    """List the matches, starting with the one that is in the text."""
    first, count = completion.index or 0, len(completion.matches)
    place = f"{count:,} matches:" if completion.index is None else f"{first + 1:,}/{count:,}:"
    shown = (completion.matches[(first + n) % count].name for n in range(min(count, columns)))
    return _in_rows([place, *shown], columns, style="")[:_MOST_MATCH_LINES]


def _in_rows(items: Sequence[str], columns: int, style: str = "italic") -> list[Line]:
    lines = [items[0]]
    for item in items[1:]:
        if width(f"{lines[-1]}  {item}") <= columns:
            lines[-1] += f"  {item}"
        else:
            lines.append(item)
    return [(style, line) for line in lines]
