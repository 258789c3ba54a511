"""The demo's stand-in for an agent: a real composer, with a script where the model would be.

It runs as a file, with the prompts that it gives itself as arguments. conf/demo/stand-in.toml
describes its screen.
"""

from __future__ import annotations

import codecs
import contextlib
import itertools
import os
import random
import re
import select
import signal
import sys
import termios
import time
import tty
from collections.abc import Sequence

from wcwidth import wcwidth

_BANNER = " STAND-IN: a scripted program, not a real agent. It runs nothing. "
_HINTS = "  stand-in: Enter sends, Esc interrupts, Ctrl-C exits"
_PLACEHOLDER = "Type anything. The words 'deploy', 'fail' and 'slow' change what I do."
_DIALOG = (
    "Allow this pretend command?",
    "  ./deploy --staging",
    "",
    "  stand-in: y allows, n refuses",
)
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|.", re.DOTALL)
_UNFINISHED = re.compile(r"\x1b(\[[0-?]*)?")
_TURN_SECONDS, _SLOW_SECONDS, _REST_SECONDS = 2.0, 25.0, 20.0
_KEPT_ENTRIES = 100


class StandIn:
    def __init__(self, script: Sequence[str]) -> None:
        self._script = itertools.cycle(script)
        self._entries: list[tuple[str, str]] = []
        self._draft = self._prompt = ""
        self._turns = 0
        self._working = self._asking = self._allowed = False
        # When the turn moves on, or else when the script starts the next one.
        self._due = 0.0 if script else None

    @property
    def redraw_after(self) -> float | None:
        """Return the seconds until the next redraw, or None if only a key changes the screen."""
        return None if self._due is None else 0.5

    def press(self, key: str) -> None:
        if key == "\x03" or (key == "\x04" and not self._draft):
            raise SystemExit
        if self._asking:
            self._answer(key)
        elif key == "\x1b" and self._working:
            self._end("■", "Stopped")
        elif key == "\r" and self._draft.strip() and not self._working:
            # From now on it speaks only when spoken to.
            self._script = itertools.cycle(())
            self._begin(self._draft)
            self._draft = ""
        elif key in ("\x7f", "\b"):
            self._draft = self._draft[:-1]
        elif key == "\x15":
            self._draft = ""
        elif key.isprintable():
            self._draft += key

    def paste(self, text: str) -> None:
        if not self._asking:
            text = re.sub(r"\r\n?", "\n", text).expandtabs(4)
            self._draft += re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "", text)

    def advance(self) -> None:
        if self._due is None or time.monotonic() < self._due:
            return
        self._due = None
        words = re.findall(r"\w+", self._prompt.lower())
        if not self._working:
            if not self._draft and (prompt := next(self._script, None)):
                self._begin(prompt)
        elif "deploy" in words and not self._allowed:
            self._asking = True
        elif "fail" in words:
            self._end("✗", "Failed with a pretend API error")
        else:
            self._entries.append(("●", f"I only pretended, but I read this: {self._prompt}"))
            self._end("✓", "Finished")

    def frame(self, width: int, height: int) -> str:
        rule = "─" * width
        draft = _wrapped(">", self._draft, width)[-max(1, height - 6) :]
        draft[0] = ">" + draft[0][1:]
        cursor = f"\x1b[{height - 2};{sum(map(wcwidth, draft[-1])) + 1}H\x1b[?25h"
        if not self._draft:
            draft = [f"> \x1b[2m{_PLACEHOLDER[: width - 2]}\x1b[0m"]
        bottom = [rule, *draft, rule, _HINTS[:width]]
        above = [line for entry in self._entries for line in ("", *_wrapped(*entry, width))]
        if self._asking:
            bottom, cursor = [rule, *(line[:width] for line in _DIALOG)], ""
        elif self._working:
            above += ["", "◐◓◑◒"[int(time.monotonic() * 2) % 4] + " Working"]
        banner = f"\x1b[7m{_BANNER[:width]}\x1b[0m"
        lines = [banner, *([""] * height + above + bottom)[1 - height :]]
        rows = (f"\x1b[{row}H\x1b[2K{line}" for row, line in enumerate(lines, 1))
        return "\x1b[?25l" + "".join(rows) + cursor

    def _begin(self, prompt: str) -> None:
        self._entries = [*self._entries[-_KEPT_ENTRIES:], (">", prompt)]
        self._prompt, self._working, self._allowed = prompt, True, False
        self._turns += 1
        slow = re.search(r"\bslow\b", prompt.lower())
        self._due = time.monotonic() + (_SLOW_SECONDS if slow else _TURN_SECONDS)

    def _answer(self, key: str) -> None:
        if key in ("y", "\r"):
            self._asking, self._allowed = False, True
            self._due = time.monotonic() + _TURN_SECONDS
        elif key in ("n", "\x1b"):
            self._end("■", "Stopped")

    def _end(self, mark: str, how: str) -> None:
        # The number tells apart two turns that say the same.
        self._entries.append((mark, f"{how} (turn {self._turns})"))
        self._working = self._asking = False
        self._due = time.monotonic() + _REST_SECONDS * random.uniform(1, 2)


def _wrapped(mark: str, text: str, width: int) -> list[str]:
    """Wrap the text, indenting later lines so that none can be mistaken for the interface."""
    rows = []
    for line in text.split("\n"):
        row, used = "", 0
        for character in line:
            if used + wcwidth(character) > width - 3:
                rows.append(row)
                row, used = "", 0
            row, used = row + character, used + wcwidth(character)
        rows.append(row)
    return [f"{' ' if number else mark} {row}" for number, row in enumerate(rows)]


def _feed(stand_in: StandIn, typed: str, *, more_may_come: bool) -> str:
    """Handle the typed keys, and return any paste or key that has only partly arrived."""
    while key := _KEY.match(typed):
        if key[0] == _PASTE_START:
            pasted, ended, rest = typed[key.end() :].partition(_PASTE_END)
            if not ended:
                break
            stand_in.paste(pasted)
            typed = rest
        elif more_may_come and _UNFINISHED.fullmatch(typed):
            break
        else:
            stand_in.press(key[0])
            typed = typed[key.end() :]
    return typed


def _run(stand_in: StandIn) -> None:
    resized, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    signal.signal(signal.SIGWINCH, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    typed = shown = ""
    while True:
        stand_in.advance()
        if (frame := stand_in.frame(*os.get_terminal_size())) != shown:
            _write(shown := frame)
        ready, _, _ = select.select([0, resized], [], [], 0.05 if typed else stand_in.redraw_after)
        if resized in ready:
            os.read(resized, 64)
            shown = ""
        if 0 in ready:
            if not (data := os.read(0, 1 << 16)):
                return
            typed += decode(data)
        typed = _feed(stand_in, typed, more_may_come=bool(ready))


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def main() -> None:
    modes = termios.tcgetattr(0)
    tty.setraw(0)
    _write("\x1b[?1049h\x1b[?2004h\x1b]2;stand-in\x07")
    try:
        _run(StandIn(sys.argv[1:]))
    finally:
        with contextlib.suppress(OSError, termios.error):
            _write("\x1b[?2004l\x1b[?1049l\x1b[?25h")
            termios.tcsetattr(0, termios.TCSADRAIN, modes)


if __name__ == "__main__":
    main()
