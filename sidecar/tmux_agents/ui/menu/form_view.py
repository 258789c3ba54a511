"""Defines the fields and the layout of the form for a new agent."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout import (
    BufferControl,
    Dimension,
    FormattedTextControl,
    HSplit,
    Layout,
    ScrollablePane,
    VSplit,
    Window,
)
from prompt_toolkit.layout.processors import AfterInput, ConditionalProcessor, TabsProcessor

from tmux_agents.core.text import one_line, shorten

_LABEL = 13
_FIELD_ROWS = 3


class Field:
    """A form field. A `fixed` field holds one of its options; any other can also be typed in."""

    def __init__(
        self, label: str, blank: str = "", options: Sequence[str] = (), *, fixed: bool = False
    ) -> None:
        self.label, self.blank, self.options, self.fixed = label, blank, options, fixed
        self.buffer = Buffer(document=Document(options[0] if fixed else ""), read_only=fixed)

    @property
    def text(self) -> str:
        return self.buffer.text

    def cycle(self, steps: int) -> None:
        options = list(self.options) if self.fixed else ["", *self.options]
        # Typed text joins the options, so that cycling does not lose it.
        if self.text not in options:
            options.insert(1, self.text)
            self.options = options[1:]
        text = options[(options.index(self.text) + steps) % len(options)]
        self.buffer.set_document(Document(text), bypass_readonly=True)


def layout(fields: Sequence[Field], notice: Callable[[], tuple[str, str]]) -> Layout:
    """Lay out the form. `notice` returns a style and a text, which replace the hints."""

    def lines() -> list[tuple[str, str]]:
        rows, columns = get_app().output.get_size()
        style, text = notice()
        if not text:
            field = next(f for f in fields if get_app().layout.has_focus(f.buffer))
            hints = (_hint(field), "Enter start  Tab next  Esc cancel")
            return [("italic", shorten(one_line(hint), columns)) for hint in hints]
        parts = [p for line in text.split("\n") for p in textwrap.wrap(one_line(line), columns)]
        room = max(2, rows - _FIELD_ROWS - 1)
        kept = parts if len(parts) <= room else parts[: room // 2] + parts[room // 2 - room :]
        return [(style, part) for part in kept]

    def footer() -> StyleAndTextTuples:
        return [(style, f"\n{text}" if n else text) for n, (style, text) in enumerate(lines())]

    rows = HSplit([_row(field) for field in fields])
    parts = HSplit(
        [
            ScrollablePane(rows, show_scrollbar=False, height=Dimension(min=1)),
            Window(height=1, char="─"),
            Window(FormattedTextControl(footer), height=lambda: len(lines())),
        ]
    )
    return Layout(parts, focused_element=fields[0].buffer)


def _hint(field: Field) -> str:
    if field.fixed:
        return f"←/→ {', '.join(field.options)}"
    if field.options:
        return f"Type, or ^N/^P: {', '.join(field.options)}"
    return "^J adds a line" if field.label == "Prompt" else ""


def _row(field: Field) -> VSplit:
    def label() -> StyleAndTextTuples:
        return [("reverse" if get_app().layout.has_focus(field.buffer) else "bold", field.label)]

    def blank() -> StyleAndTextTuples:
        return [("ansibrightblack", one_line(field.blank))]

    hint = ConditionalProcessor(AfterInput(blank), Condition(lambda: not field.text))
    control = BufferControl(field.buffer, [hint, TabsProcessor(char1=" ", char2=" ")])
    tall = field.label == "Prompt"
    value = Window(control, wrap_lines=tall, height=Dimension(min=1) if tall else 1)
    return VSplit([Window(FormattedTextControl(label), width=_LABEL), value])
