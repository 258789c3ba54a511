"""A text that the user edits, with the usual keys."""

from __future__ import annotations

import re

from rich.text import Text

from tmux_agents.core.message import without_controls
from tmux_agents.core.text import printable
from tmux_agents.ui.board.frame import wrapped
from tmux_agents.ui.terminal.input_decoder import Key, Paste

_SAME_AS = {"C-a": "Home", "C-e": "End", "C-b": "Left", "C-f": "Right"}
_SAME_AS |= {"C-Left": "M-b", "C-Right": "M-f"}
# Each of these keys deletes as far as another key would move.
_DELETES = {"BSpace": "Left", "C-h": "Left", "DC": "Right", "C-d": "Right"}
_DELETES |= {"C-u": "Home", "C-k": "End", "C-w": "M-b", "M-BSpace": "M-b"}
_NEW_LINE = ("C-j", "M-Enter", "S-Enter")
_WORD = re.compile(r"\s*\S*")


class TextField:
    def __init__(self, text: str = "") -> None:
        self.text, self._cursor = text, len(text)

    def take(self, event: Key | Paste) -> None:
        if isinstance(event, Paste) or event.text:
            self._replace(self._cursor, without_controls(event.text))
        elif event.name in _NEW_LINE:
            self._replace(self._cursor, "\n")
        elif event.name in _DELETES:
            self._replace(self._moved_by(_DELETES[event.name]), "")
        else:
            self._cursor = self._moved_by(_SAME_AS.get(event.name, event.name))

    def lines(self, width: int, height: int) -> list[Text]:
        """Lay out the text, or as much of it around the cursor as fits."""
        start = max(0, self._cursor - width * height)
        cursor, row = self._cursor - start, 0
        lines: list[Text] = []
        for line in self.text[start : self._cursor + width * height].split("\n"):
            # The space at the end stands for the line break, and gives the cursor a cell there.
            shown = "".join(printable(each).replace("\t", " ") or " " for each in line) + " "
            for part in wrapped(shown, width):
                lines.append(Text(part))
                if 0 <= cursor < len(part):
                    lines[-1].stylize("reverse", cursor, cursor + 1)
                    row = len(lines) - 1
                cursor -= len(part)
        top = max(0, min(row - height // 2, len(lines) - height))
        return lines[top : top + height]

    def _replace(self, other_end: int, new: str) -> None:
        start, end = sorted((self._cursor, other_end))
        self.text, self._cursor = self.text[:start] + new + self.text[end:], start + len(new)

    def _moved_by(self, key: str) -> int:
        text, at = self.text, self._cursor
        home, end = self._line_around(at)
        above, below = self._line_around(max(0, home - 1)), self._line_around(end + 1)
        places = {
            "Left": at - 1,
            "Right": at + 1,
            "Home": home,
            "End": end,
            "Up": min(above[0] + at - home, above[1]) if home else at,
            "Down": min(below[0] + at - home, below[1]) if end < len(text) else at,
            "M-b": at - _word_length(text[:at][::-1]),
            "M-f": at + _word_length(text[at:]),
        }
        return max(0, min(places.get(key, at), len(text)))

    def _line_around(self, at: int) -> tuple[int, int]:
        end = self.text.find("\n", at)
        return self.text.rfind("\n", 0, at) + 1, len(self.text) if end < 0 else end


def _word_length(text: str) -> int:
    found = _WORD.match(text)
    return found.end() if found else 0
