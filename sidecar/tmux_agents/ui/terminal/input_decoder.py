"""Turns the bytes that a terminal sends into keys, pastes and mouse events."""

from __future__ import annotations

import codecs
import re
from typing import NamedTuple


class Key(NamedTuple):
    # As tmux names it, such as `y`, `Space`, `Up` or `C-c`.
    name: str

    @property
    def text(self) -> str:
        """What the key types, or nothing if it is not a printing key."""
        return " " if self.name == "Space" else self.name if len(self.name) == 1 else ""


class Paste(NamedTuple):
    text: str


class Click(NamedTuple):
    x: int
    y: int


class Wheel(NamedTuple):
    y: int
    down: int


class FocusGained:
    pass


Event = Key | Paste | Click | Wheel | FocusGained

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_SEQUENCE = re.compile(r"\x1b(?:\[M...|\[(?!M)([0-?]*)[ -/]*([@-~])|O([@-~]))", re.DOTALL)
_UNFINISHED = re.compile(r"\x1b(?:\[M.{0,2}|\[[0-?]*[ -/]*|O)?\Z", re.DOTALL)
_NAMED = {
    "\r": "Enter",
    "\t": "Tab",
    "\x1b": "Escape",
    "\x7f": "BSpace",
    " ": "Space",
    "\x00": "C-Space",
}
_BY_LETTER = {
    "A": "Up",
    "B": "Down",
    "C": "Right",
    "D": "Left",
    "H": "Home",
    "F": "End",
    "Z": "BTab",
    "P": "F1",
    "Q": "F2",
    "R": "F3",
    "S": "F4",
}
_BY_NUMBER = {
    1: "Home",
    2: "IC",
    3: "DC",
    4: "End",
    5: "PPage",
    6: "NPage",
    7: "Home",
    8: "End",
    **{code: f"F{n}" for n, code in enumerate((11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24), 1)},
}
_LEFT_BUTTON, _WHEEL_UP, _WHEEL_DOWN = 0, 64, 65


class InputDecoder:
    def __init__(self) -> None:
        self._utf8 = codecs.getincrementaldecoder("utf-8")("replace")
        self._pending = ""

    @property
    def is_waiting(self) -> bool:
        """Whether the input so far ends in the middle of a sequence, or with a lone Esc."""
        return bool(self._pending)

    @property
    def is_in_paste(self) -> bool:
        return self._pending.startswith(_PASTE_START)

    def feed(self, data: bytes) -> list[Event]:
        text, at = self._pending + self._utf8.decode(data), 0
        events: list[Event | None] = []
        while at < len(text) and not _UNFINISHED.match(text, at):
            if text.startswith(_PASTE_START, at):
                if (end := text.find(_PASTE_END, at)) < 0:
                    break
                events.append(Paste(text[at + len(_PASTE_START) : end]))
                at = end + len(_PASTE_END)
            elif found := _SEQUENCE.match(text, at):
                events.append(_from_sequence(found[1] or "", found[2] or found[3] or ""))
                at = found.end()
            elif text[at] == "\x1b" and text[at + 1] != "\x1b":
                events.append(Key(f"M-{_name_of(text[at + 1])}"))
                at += 2
            else:
                events.append(Key(_name_of(text[at])))
                at += 1
        self._pending = text[at:]
        return [event for event in events if event is not None]

    def flush(self) -> list[Event]:
        """Give up waiting for the rest of a sequence."""
        text, self._pending = self._pending, ""
        if text.startswith(_PASTE_START):
            return [Paste(text.removeprefix(_PASTE_START))]
        if text == "\x1b":
            return [Key("Escape")]
        return [Key(f"M-{text[1]}")] if len(text) == 2 else []


def _name_of(character: str) -> str:
    if character in _NAMED:
        return _NAMED[character]
    return f"C-{chr(ord(character) + 64).lower()}" if character < " " else character


def _from_sequence(parameters: str, final: str) -> Event | None:
    numbers = [int(digits[:7]) for digits in re.findall(r"\d+", parameters)]
    if parameters.startswith("<"):
        return _mouse(*numbers) if final == "M" and len(numbers) == 3 else None
    if final == "I":
        return FocusGained()
    code, modifiers, other = [*numbers, 1, 1, 1][:3]
    name: str | None
    if final == "u" or (final, code) == ("~", 27):
        # These are the two forms of extended keys, such as Shift-Enter.
        code = code if final == "u" else other
        name = _name_of(chr(code)) if code < 0xD800 else None
    else:
        name = _BY_NUMBER.get(code) if final == "~" else _BY_LETTER.get(final)
    held = (mark for bit, mark in ((4, "C-"), (2, "M-"), (1, "S-")) if max(modifiers - 1, 0) & bit)
    return Key("".join(held) + name) if name else None


def _mouse(button: int, column: int, row: int) -> Event | None:
    if button in (_WHEEL_UP, _WHEEL_DOWN):
        return Wheel(row - 1, 1 if button == _WHEEL_DOWN else -1)
    return Click(column - 1, row - 1) if button == _LEFT_BUTTON else None
