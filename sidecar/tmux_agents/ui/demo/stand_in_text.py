"""Wraps the text on a stand-in's screen."""

from __future__ import annotations

from wcwidth import wcwidth


def wrapped(mark: str, text: str, width: int) -> list[str]:
    """Wrap the text, indenting later lines so that none can be mistaken for the interface."""
    room, rows = width - len(mark) - 2, []
    for line in text.split("\n"):
        row, used = "", 0
        for character in line:
            if used + wcwidth(character) > room:
                rows.append(row)
                row, used = "", 0
            row, used = row + character, used + wcwidth(character)
        rows.append(row)
    return [f"{' ' * len(mark) if number else mark} {row}" for number, row in enumerate(rows)]


def cells(row: str) -> int:
    return sum(map(wcwidth, row))
