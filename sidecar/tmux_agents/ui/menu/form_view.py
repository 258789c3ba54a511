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
# A long prompt scrolls, so that the branch and the base stay in view.
_PROMPT_ROWS = 6
_MOST_HINTED = 30


class Field:
    """A form field. A `fixed` field holds one of its options; any other can also be typed in."""

    def __init__(
        self,
        label: str,
        blank: str = "",
        options: Sequence[str] = (),
        *,
        fixed: bool = False,
        hint: str = "",
    ) -> None:
        self.label, self.blank, self.options, self.fixed = label, blank, options, fixed
        self.hint = hint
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
        self.show(options[(options.index(self.text) + steps) % len(options)])

    def show(self, text: str) -> None:
        self.buffer.set_document(Document(text), bypass_readonly=True)


class ListField(Field):
    """A fixed field that holds one or more of its options. Cycling changes the last of them."""

    @property
    def chosen(self) -> list[str]:
        return self.text.split(", ")

    def choose(self, chosen: Sequence[str]) -> None:
        self.show(", ".join(chosen))

    def cycle(self, steps: int) -> None:
        self.choose([*self.chosen[:-1], self._after_last(steps)])

    def add(self) -> None:
        self.choose([*self.chosen, self._after_last(1)])

    def drop(self) -> None:
        self.choose(self.chosen[:-1] or self.chosen)

    def _after_last(self, steps: int) -> str:
        return self.options[(self.options.index(self.chosen[-1]) + steps) % len(self.options)]


def layout(fields: Sequence[Field], notice: Callable[[], tuple[str, str]]) -> Layout:
    """Lay out the form. `notice` returns a style and a text, which replace the hints."""

    def lines() -> list[tuple[str, str]]:
        rows, columns = get_app().output.get_size()
        style, text = notice()
        if not text:
            field = next(f for f in fields if get_app().layout.has_focus(f.buffer))
            hints = (_hint(field), "Enter start  Tab next  Esc cancel  ^T worktree")
            return [("italic", shorten(one_line(hint), columns)) for hint in hints]
        parts = [p for line in text.split("\n") for p in textwrap.wrap(one_line(line), columns)]
        room = max(2, rows - _FIELD_ROWS - 1)
        kept = parts if len(parts) <= room else parts[: room // 2] + parts[room // 2 - room :]
        return [(style, part) for part in kept]

    def footer() -> StyleAndTextTuples:
        return [(style, f"\n{text}" if n else text) for n, (style, text) in enumerate(lines())]

    rows = HSplit([*map(_row, fields), Window()])
    parts = HSplit(
        [
            ScrollablePane(rows, show_scrollbar=False, height=Dimension(min=1)),
            Window(height=1, char="─"),
            Window(FormattedTextControl(footer), height=lambda: len(lines())),
        ]
    )
    return Layout(parts, focused_element=fields[0].buffer)


def _hint(field: Field) -> str:
    options = ", ".join(field.options[:_MOST_HINTED])
    keys = f"←/→ {options}" if field.fixed else options and f"Type, or ^N/^P: {options}"
    return "  ".join(filter(None, (field.hint, keys)))


def _row(field: Field) -> VSplit:
    def label() -> StyleAndTextTuples:
        return [("reverse" if get_app().layout.has_focus(field.buffer) else "bold", field.label)]

    def blank() -> StyleAndTextTuples:
        return [("ansibrightblack", one_line(field.blank))]

    hint = ConditionalProcessor(AfterInput(blank), Condition(lambda: not field.text))
    control = BufferControl(field.buffer, [hint, TabsProcessor(char1=" ", char2=" ")])
    tall = field.label == "Prompt"
    height = Dimension(min=1, max=_PROMPT_ROWS if tall else 1)
    value = Window(control, wrap_lines=tall, height=height, dont_extend_height=True)
    return VSplit([Window(FormattedTextControl(label), width=_LABEL), value])
