"""Folds long text into one character, since the editor would take seconds per key to lay it out."""

from __future__ import annotations

import bisect
import itertools

from prompt_toolkit.layout.processors import Processor, Transformation, TransformationInput

from tmux_agents.core.text import one_line, shorten, size_of

_LONGEST_UNFOLDED = 4000
# More inserted lines than this would push the user's own words out of view.
_MOST_INSERTED_LINES = 8
_TITLE_CELLS = 24
# The last private-use plane.
_FIRST = 0x100000


class Folds(Processor):
    def __init__(self) -> None:
        self._texts: dict[int, str] = {}
        self._labels: dict[str, str] = {}

    def fold(self, text: str) -> str:
        if len(text) <= _LONGEST_UNFOLDED and ord(max(text, default=" ")) < _FIRST:
            return text
        return self._folded(text, "")

    def fold_inserted(self, text: str) -> str:
        """Fold text that the user has not read here yet. Its label shows how it begins."""
        if len(text.splitlines()) <= _MOST_INSERTED_LINES and len(text) <= _LONGEST_UNFOLDED:
            return self.fold(text)
        first = one_line(text[:_LONGEST_UNFOLDED].partition("\n")[0])
        return self._folded(text, f"{shorten(first, _TITLE_CELLS)}: ")

    def _folded(self, text: str, title: str) -> str:
        code, lines = _FIRST + len(self._texts), len(text.splitlines())
        size = size_of(len(text.encode(errors="replace")))
        self._texts[code] = text
        unit = "line" if lines == 1 else "lines"
        self._labels[chr(code)] = f"[{title}{lines:,} {unit}, {size}]"
        return chr(code)

    def unfold(self, text: str) -> str:
        return text.translate(self._texts)

    def apply_transformation(self, transformation_input: TransformationInput) -> Transformation:
        line = "".join(fragment[1] for fragment in transformation_input.fragments)
        if self._labels.keys().isdisjoint(line):
            return Transformation(transformation_input.fragments)
        cells = [("reverse", self._labels[c]) if c in self._labels else ("", c) for c in line]
        starts = [0, *itertools.accumulate(len(text) for _, text in cells)]
        return Transformation(
            [*cells],
            source_to_display=lambda index: starts[min(index, len(line))],
            display_to_source=lambda column: bisect.bisect_right(starts, column) - 1,
        )
