"""Asks the person at the terminal a question that takes yes or no."""

from __future__ import annotations

import sys
import termios


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str) -> bool:
    # What was typed before the question was on the screen is no answer to it.
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
