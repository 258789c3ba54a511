"""Takes over the terminal for the prompt, and gives it back as it was."""

from __future__ import annotations

import contextlib
import os
import select
import termios
import tty
from collections.abc import Iterator

_BRACKET_PASTES, _PLAIN_PASTES = b"\x1b[?2004h", b"\x1b[?2004l"
# A longer gap than this ends a paste that has no brackets.
_QUIET_SECONDS = 0.03


@contextlib.contextmanager
def reading_keys() -> Iterator[None]:
    """Keep keys and pastes whole from now on, so that they can wait for the editor."""
    modes = termios.tcgetattr(0)
    tty.setcbreak(0, termios.TCSANOW)
    os.write(1, _BRACKET_PASTES)
    try:
        yield
    finally:
        # A killed popup takes its terminal with it.
        with contextlib.suppress(OSError, termios.error):
            os.write(1, _PLAIN_PASTES)
            termios.tcsetattr(0, termios.TCSANOW, modes)


def waiting_keys() -> bytes:
    typed = b""
    while select.select([0], [], [], _QUIET_SECONDS if typed else 0)[0]:
        if not (more := os.read(0, 1 << 16)):
            break
        typed += more
    return typed
