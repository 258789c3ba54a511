"""The colours of the terminal in the pictures."""

from __future__ import annotations

from rich.color_triplet import ColorTriplet
from rich.terminal_theme import TerminalTheme


def colour(digits: str) -> ColorTriplet:
    return ColorTriplet(*bytes.fromhex(digits))


def _palette(background: str, foreground: str, basic: str) -> TerminalTheme:
    colours: list[tuple[int, int, int]] = [colour(each) for each in basic.split()]
    return TerminalTheme(colour(background), colour(foreground), colours)


DARK = _palette("171b24", "d9dfe9", "171b24 ff7b80 6fd58c f2cc60 79b0ff d6a4ff 62d0e0 d9dfe9")
LIGHT = _palette("ffffff", "1f2328", "000000 cf222e 3fb950 9a6700 0969da 8250df 0b7285 d0d7de")
