"""Lets the user pick a row of a list on the terminal, leaving stdin and stdout to the command."""

from __future__ import annotations

import asyncio
import contextlib
import os
import selectors
from collections.abc import Callable, Sequence

from prompt_toolkit.application import Application, get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.data_structures import Point
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.input import create_input
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import BufferControl, Dimension, FormattedTextControl, HSplit, Layout
from prompt_toolkit.layout.containers import ScrollOffsets, Window
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.output.vt100 import Vt100_Output

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line, width
from tmux_agents.ui.call import Call
from tmux_agents.ui.recipients import list_targets
from tmux_agents.ui.tables import NO_AGENTS

_TERMINAL = "/dev/tty"
_MOST_ROWS = 12
_HINTS = "Type to filter  Enter picks  Esc cancels"


def pick_target(call: Call) -> str:
    """Let the user pick an agent, and return its id."""
    targets = list_targets(call)
    if not targets:
        raise Failure("not_found", NO_AGENTS)
    rows = [(target.name, target.state, target.place, target.task) for target in targets]
    return targets[pick("Send to", rows)].id


def pick(title: str, rows: Sequence[Sequence[str]]) -> int:
    """Return the index of the row that the user picks. Cancelling raises KeyboardInterrupt."""
    picker = Picker()
    picker.fill(title, rows)
    index = show_picker(picker)
    if index is None:
        cause = "there is no terminal to choose on; name one of these:"
        raise Failure("usage", "\n".join([cause, *aligned(rows)]))
    return index


def show_picker(picker: Picker) -> int | None:
    """Do as `pick` does, but return None if there is no terminal."""
    with contextlib.ExitStack() as files:
        try:
            keyboard = files.enter_context(open(_TERMINAL, encoding="utf-8"))
            screen = files.enter_context(open(_TERMINAL, "w", encoding="utf-8"))
        except OSError:
            return None
        hints = Window(FormattedTextControl(picker.hints), height=1, style="italic")
        keys = picker.keys(
            lambda index: get_app().exit(result=index),
            lambda: get_app().exit(exception=KeyboardInterrupt),
        )
        application: Application[int] = Application(
            Layout(HSplit([picker.windows(_MOST_ROWS), hints])),
            key_bindings=keys,
            erase_when_done=True,
            input=create_input(keyboard),
            output=Vt100_Output.from_pty(screen, term=os.environ.get("TERM")),
        )
        application.ttimeoutlen = application.timeoutlen = 0.05
        # On macOS only select() can wait on /dev/tty. The default, kqueue, refuses it.
        loop = asyncio.SelectorEventLoop(selectors.SelectSelector())
        files.callback(loop.close)
        try:
            return loop.run_until_complete(application.run_async())
        except EOFError:
            raise KeyboardInterrupt from None


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    # A column that is empty in every row is left out.
    return [
        "  ".join(c + " " * (w - width(c)) for c, w in zip(row, widths, strict=True) if w).rstrip()
        for row in cells
    ]


class Picker:
    """A list that is filtered as the user types. It can be part of a larger layout."""

    def __init__(self) -> None:
        self._title = ""
        self._lines: list[str] = []
        self._matches: list[int] = []
        self._at = 0
        self.query = Buffer(multiline=False, on_text_changed=self._filter)

    def fill(self, title: str, rows: Sequence[Sequence[str]]) -> None:
        self._title, self._lines = one_line(title), aligned(rows)
        self.query.reset()
        self._filter(self.query)

    def windows(self, most_rows: int | None = None) -> HSplit:
        """Lay out the filter and the rows. With no `most_rows`, they take all the room there is."""
        query = BufferControl(self.query, [BeforeInput(lambda: f"{self._title}: ", "bold")])
        rows = FormattedTextControl(self._rows, get_cursor_position=self._cursor)
        height = Dimension(max=most_rows)
        # The line below the cursor may be its row's note.
        below = ScrollOffsets(bottom=lambda: self._notes_in(self._matches[self._at :][:1]))
        listed = Window(
            rows, height=height, dont_extend_height=most_rows is not None, scroll_offsets=below
        )
        return HSplit([Window(query, height=1), listed])

    def hints(self) -> str:
        return _HINTS

    def keys(self, picked: Callable[[int], None], cancelled: Callable[[], None]) -> KeyBindings:
        keys = KeyBindings()
        for key in ("down", "tab", "c-n"):
            keys.add(key)(lambda _: self._move(1))
        for key in ("up", "s-tab", "c-p"):
            keys.add(key)(lambda _: self._move(-1))
        for key in ("escape", "c-c", "c-d", "<sigint>"):
            keys.add(key)(lambda _: cancelled())
        # Without this, an Alt key would count as Esc and another key.
        keys.add("escape", "<any>")(lambda _: None)
        keys.add("escape", "enter")(lambda _: None)
        keys.add("enter")(lambda _: picked(self._matches[self._at]) if self._matches else None)
        return keys

    def _filter(self, query: Buffer) -> None:
        words = query.text.casefold().split()
        lines = enumerate(line.casefold() for line in self._lines)
        self._matches = [n for n, line in lines if all(word in line for word in words)]
        self._at = 0

    def _move(self, steps: int) -> None:
        self._at = (self._at + steps) % max(1, len(self._matches))

    def _note(self, index: int) -> str | None:
        """Return a line to show below a row."""
        return None

    def _notes_in(self, indexes: Sequence[int]) -> int:
        return sum(self._note(index) is not None for index in indexes)

    def _cursor(self) -> Point:
        return Point(0, self._at + self._notes_in(self._matches[: self._at]))

    def _rows(self) -> StyleAndTextTuples:
        shown: StyleAndTextTuples = []
        for at, index in enumerate(self._matches):
            style, mark = ("reverse", ">") if at == self._at else ("", " ")
            shown += [(style, f"{mark} {self._lines[index]}"), ("", "\n")]
            if (note := self._note(index)) is not None:
                shown += [("italic", f"    {note}"), ("", "\n")]
        return shown[:-1] or [("", "  Nothing matches.")]
