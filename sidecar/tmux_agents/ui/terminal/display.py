"""Takes over the terminal, and draws lines on it. Only the lines that have changed are written."""

from __future__ import annotations

import contextlib
import os
import select
import termios
import tty
from collections.abc import Iterator, Sequence

from rich.color import ColorSystem
from rich.console import Console
from rich.segment import Segment
from rich.text import Text

# The alternate screen, no cursor, no wrapping, and reports of the mouse, the focus and pastes.
_ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?1000h\x1b[?1006h\x1b[?1004h\x1b[?2004h\x1b[2J"
_LEAVE = "\x1b[?2004l\x1b[?1004l\x1b[?1006l\x1b[?1000l\x1b[?7h\x1b[?25h\x1b[0m\x1b[?1049l"


class Display:
    def __init__(self) -> None:
        # It measures and wraps text, and prints nothing.
        self.console = Console(color_system=None)
        exact = "TMUX" in os.environ or os.environ.get("COLORTERM") in ("truecolor", "24bit")
        self._colors = ColorSystem.TRUECOLOR if exact else ColorSystem.EIGHT_BIT
        self._no_color = bool(os.environ.get("NO_COLOR"))
        self._drawn: dict[int, str] = {}

    @property
    def size(self) -> tuple[int, int]:
        columns, lines = os.get_terminal_size(1)
        return columns or 80, lines or 24

    @contextlib.contextmanager
    def taken_over(self) -> Iterator[None]:
        before = termios.tcgetattr(0)
        try:
            self._enter()
            yield
        finally:
            # A killed popup takes its terminal with it.
            with contextlib.suppress(OSError, termios.error):
                _write(_LEAVE)
                termios.tcsetattr(0, termios.TCSANOW, before)

    @contextlib.contextmanager
    def lent(self) -> Iterator[None]:
        """Let another program use the terminal. It gets it without echo, as it would a popup."""
        _write(_LEAVE)
        try:
            yield
        finally:
            self._enter()

    def forget(self) -> None:
        """Write every line at the next `draw`, because the terminal may have lost them."""
        self._drawn.clear()

    def draw(self, lines: Sequence[Text], width: int) -> None:
        rendered = {row: self._rendered(line, width) for row, line in enumerate(lines, 1)}
        changed = [row for row, text in rendered.items() if self._drawn.get(row) != text]
        self._drawn = rendered
        _write("".join(f"\x1b[{row};1H\x1b[K{rendered[row]}" for row in changed))

    def _enter(self) -> None:
        _read_single_keys()
        _write(_ENTER)
        self.forget()

    def _rendered(self, line: Text, width: int) -> str:
        # `render` leaves out the style of a line that has no spans.
        base = self.console.get_style(line.style)
        segments = Segment.adjust_line_length(list(line.render(self.console)), width, pad=False)
        parts = []
        for text, own, _ in segments:
            style = (base + own).without_color if self._no_color else base + own
            parts.append(style.render(text, color_system=self._colors))
        return "".join(parts)


def _read_single_keys() -> None:
    try:
        mode = termios.tcgetattr(0)
        mode[tty.IFLAG] &= ~(termios.ICRNL | termios.IXON)
        mode[tty.LFLAG] &= ~(termios.ICANON | termios.ECHO | termios.ISIG | termios.IEXTEN)
        mode[tty.CC][termios.VMIN], mode[tty.CC][termios.VTIME] = 1, 0
        termios.tcsetattr(0, termios.TCSANOW, mode)
    except termios.error as error:
        raise OSError(*error.args) from None


def _write(text: str) -> None:
    data = text.encode(errors="replace")
    while data:
        # Another program may have left the terminal non-blocking.
        select.select([], [1], [])
        with contextlib.suppress(BlockingIOError):
            data = data[os.write(1, data) :]
