"""Talks to the person at the terminal. It writes to stderr, since stdout is for the verdict."""

from __future__ import annotations

import select
import shutil
import sys
import termios
import textwrap


def say(text: str = "", end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


def say_wrapped(text: str) -> None:
    say(textwrap.fill(text, min(80, columns()), break_on_hyphens=False, break_long_words=False))


def columns() -> int:
    return max(20, shutil.get_terminal_size().columns - 1)


def ask(prompt: str) -> str:
    """Return the answer. Raise `EOFError` at Ctrl-D."""
    # An Enter that was pressed too early would capture the screen of another step.
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    say(prompt, end="")
    if not (line := sys.stdin.buffer.readline()):
        say()
        raise EOFError
    return line.decode(errors="replace").strip()


def enter_pressed(within: float) -> bool:
    """Wait this many seconds for Enter. The next `ask` discards that line."""
    return bool(select.select([sys.stdin], [], [], within)[0])
