"""Putting right a terminal's modes where its program does not."""

from __future__ import annotations

import contextlib
import os
import termios

from tmux_agents.core.layout import Pane
from tmux_agents.host.tmux import Tmux, show

# Mouse reports, focus reports, synchronized output, extended keys, colours, cursor and title.
_MODES = "\x1b[?1000;1002;1003;1006;1004;2026l\x1b[>4;0m\x1b[0m\x1b[?25h\x1b]2;\x07"


def restore_modes(tmux: Tmux, pane: Pane, *, before_exit: bool) -> None:
    """Afterwards the shell has set the line discipline and bracketed paste as it wants them."""
    [answer] = tmux.ask([show("#{pane_id} #{pane_pid} #{pane_dead} #{alternate_on}", pane.id)])
    about = answer.split()
    if about[:3] != [pane.id, str(pane.pid), "0"]:
        return
    text = "\x1b[?1049l" * (about[3] == "1") + _MODES + "\x1b[?2004l\r\n" * before_exit
    _write(pane, text, cook=before_exit)


def bracket_pastes(pane: Pane) -> None:
    """A shell turns this off at `fg`, and an agent does not always turn it on again."""
    _write(pane, "\x1b[?2004h", cook=False)


def _write(pane: Pane, text: str, *, cook: bool) -> None:
    with contextlib.suppress(OSError, termios.error):
        terminal = os.open(pane.tty, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            if cook:
                modes = termios.tcgetattr(terminal)
                modes[0] |= termios.ICRNL
                modes[1] |= termios.OPOST | termios.ONLCR
                modes[3] |= termios.ICANON | termios.ECHO | termios.ISIG | termios.IEXTEN
                termios.tcsetattr(terminal, termios.TCSANOW, modes)
            os.write(terminal, text.encode())
        finally:
            os.close(terminal)
