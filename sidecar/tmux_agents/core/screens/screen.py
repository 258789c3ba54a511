"""Parses the output of `capture-pane -e` into plain text and the style of each character."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import IntFlag
from functools import lru_cache
from typing import NamedTuple

# Control sequences, and OSC strings such as links.
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?)")
_PIECES = re.compile(f"({_ESCAPE.pattern})")
# tmux puts these around line-drawing characters.
_SHIFTS = ("\x0e", "\x0f")

_Rgb = tuple[int, int, int]
_BASIC: tuple[_Rgb, ...] = (
    (0, 0, 0), (205, 0, 0), (0, 205, 0), (205, 205, 0),
    (0, 0, 238), (205, 0, 205), (0, 205, 205), (229, 229, 229),
    (127, 127, 127), (255, 0, 0), (0, 255, 0), (255, 255, 0),
    (92, 92, 255), (255, 0, 255), (0, 255, 255), (255, 255, 255),
)  # fmt: skip
_BRIGHT_BLACK = _BASIC[8]


class Style(IntFlag):
    """Describes how a character looks, in terms that hold across colour themes."""

    BOLD = 1
    ITALIC = 2
    REVERSE = 4
    FAINT = 8  # dim, or bright black
    BRIGHT = 16  # not faint
    GREY = 32  # faint, or a grey between black and white
    COLOURED = 64
    RED = 128
    PLAIN = 256  # neither grey, coloured nor reversed
    DARK = 512  # darker than bright black, as grey text is behind a dialog's backdrop


class _Pen(NamedTuple):
    attributes: frozenset[int] = frozenset()
    colour: _Rgb | None = None
    background: _Rgb | None = None


_ATTRIBUTES_ENDED_BY = {22: {1, 2}, 23: {3}, 27: {7}}


def _palette(index: int) -> _Rgb:
    if index < 16:
        return _BASIC[index]
    if index >= 232:
        level = 8 + 10 * (index - 232)
        return level, level, level
    steps = ((index - 16) // 36, (index - 16) // 6 % 6, (index - 16) % 6)
    red, green, blue = (55 + 40 * step if step else 0 for step in steps)
    return red, green, blue


def _numbers(fields: list[str]) -> Iterator[int]:
    return (int(field) if field.isdigit() and len(field) < 6 else 0 for field in fields)


def _extended_colour(codes: Iterator[int]) -> _Rgb:
    if next(codes, 0) == 5:
        return _palette(next(codes, 0))
    return next(codes, 0), next(codes, 0), next(codes, 0)


def _colour(code: int, codes: Iterator[int]) -> _Rgb | None:
    """Return the colour that a foreground code sets. 38 takes it from the codes that follow."""
    if code == 38:
        return _extended_colour(codes)
    return None if code == 39 else _BASIC[code - (30 if code < 90 else 82)]


@lru_cache(maxsize=1024)
def _apply_escape(pen: _Pen, escape: str) -> _Pen:
    """Return the pen as it is after an escape sequence."""
    if not (escape.startswith("\x1b[") and escape.endswith("m")):
        return pen
    attributes, colour, background = pen
    # 38:2::R:G:B means 38;2;R;G;B, but the 3 of 4:3 (a curly underline) is no code of its own.
    parameters = re.sub(r"\b4:\d", "4", escape[2:-1]).replace("::", ":")
    codes = _numbers(re.split("[;:]", parameters))
    for code in codes:
        if code == 0:
            attributes, colour, background = _Pen()
        elif code in (1, 2, 3, 7):
            attributes |= {code}
        elif code in _ATTRIBUTES_ENDED_BY:
            attributes -= _ATTRIBUTES_ENDED_BY[code]
        elif 30 <= code <= 39 or 90 <= code <= 97:
            colour = _colour(code, codes)
        elif 40 <= code <= 49 or 100 <= code <= 107:
            background = _colour(code - 10, codes)
        elif code == 58:
            _extended_colour(codes)
    return _Pen(attributes, colour, background)


@lru_cache(maxsize=1024)
def _style(pen: _Pen) -> int:
    red, green, blue = colour = pen.colour or (0, 0, 0)
    faint = 2 in pen.attributes or colour == _BRIGHT_BLACK
    coloured = max(colour) - min(colour) > 32
    grey = faint or (not coloured and 64 <= max(colour) <= 192)
    reverse = 7 in pen.attributes
    holds = {
        Style.BOLD: 1 in pen.attributes,
        Style.ITALIC: 3 in pen.attributes,
        Style.REVERSE: reverse,
        Style.FAINT: faint,
        Style.BRIGHT: not faint,
        Style.GREY: grey,
        Style.COLOURED: coloured,
        Style.RED: red - max(green, blue) > 56 and green - blue < 40,
        Style.PLAIN: not (grey or coloured or reverse),
        Style.DARK: pen.colour is not None and max(colour) < 100,
    }
    return sum(style for style, held in holds.items() if held)


class Screen:
    """A captured screen. Its `text` has no escapes, trailing spaces or trailing empty lines."""

    def __init__(self, capture: str) -> None:
        for shift in _SHIFTS:
            capture = capture.replace(shift, "")
        self._capture = capture
        self._lines = [line.rstrip(" \r") for line in _ESCAPE.sub("", capture).split("\n")]
        self._styles: dict[int, list[int]] = {}
        self.text = "\n".join(self._lines).rstrip("\n")

    def cropped(self, cuts: Sequence[int]) -> Screen:
        """Return a screen with `cuts[n]` characters removed from the start of row n."""
        rows = []
        for row, cut in zip(self._capture.split("\n"), cuts, strict=False):
            # The escapes stay, since they also style what follows.
            pieces = _PIECES.split(row)
            left = cut
            for index in range(0, len(pieces), 2):
                pieces[index], left = pieces[index][left:], max(left - len(pieces[index]), 0)
            rows.append("".join(pieces))
        # What `trimmed` has removed is still in the capture.
        lengths = [max(len(line) - cut, 0) for line, cut in zip(self._lines, cuts, strict=False)]
        return Screen("\n".join(rows)).trimmed(lengths)

    def trimmed(self, lengths: Sequence[int]) -> Screen:
        """Return a screen that keeps only the first `lengths[n]` characters of row n."""
        screen = Screen(self._capture)
        rows = zip(self._lines, lengths, strict=False)
        screen._lines = [line[:length].rstrip(" ") for line, length in rows]
        screen.text = "\n".join(screen._lines).rstrip("\n")
        return screen

    def place(self, offset: int) -> tuple[int, int]:
        """Return the row and column of an offset into `text`."""
        return self.text.count("\n", 0, offset), offset - self.text.rfind("\n", 0, offset) - 1

    def styles(self, start: int, end: int) -> list[int]:
        """Return the `Style` bits of each character of `text[start:end]`."""
        row, column = self.place(start)
        last_row = row + self.text.count("\n", start, end)
        found: list[int] = []
        for each in range(row, last_row + 1):
            found += self._row_styles(each)
            found.append(0)
        return found[column : column + end - start]

    def has_style(self, start: int, end: int, style: int) -> bool:
        """Return whether every visible character of `text[start:end]` has the style."""
        pairs = zip(self.text[start:end], self.styles(start, end), strict=True)
        return all(bits & style or character.isspace() for character, bits in pairs)

    def background(self, offset: int) -> _Rgb | None:
        row, column = self.place(offset)
        pens = [pen for pen, length in self._runs(row) for _ in range(length)]
        return pens[column].background if column < len(pens) else None

    def _row_styles(self, row: int) -> list[int]:
        if row not in self._styles:
            found: list[int] = []
            for pen, length in self._runs(row):
                found += [_style(pen)] * length
            self._styles[row] = found[: len(self._lines[row])]
        return self._styles[row]

    def _runs(self, row: int) -> Iterator[tuple[_Pen, int]]:
        """Yield each pen of a row, and how many characters it draws."""
        rest = self._capture.split("\n", row)[-1]
        start = len(self._capture) - len(rest)
        # tmux writes only changes of style, so a row inherits from the last reset before it.
        reset = max(self._capture.rfind(code, 0, start) for code in ("\x1b[0m", "\x1b[0;"))
        pen = _Pen()
        for escape in _ESCAPE.findall(self._capture, max(reset, 0), start):
            pen = _apply_escape(pen, escape)
        for index, piece in enumerate(_PIECES.split(rest.partition("\n")[0])):
            if index % 2:
                pen = _apply_escape(pen, piece)
            elif piece:
                yield pen, len(piece)
