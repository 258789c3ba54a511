"""A pane's terminal device: its unread input, and the modes that its program fails to reset."""

from __future__ import annotations

import contextlib
import fcntl
import os
import termios

from tmux_agents.core.layout import Pane
from tmux_agents.host.tmux import Tmux, show

# Mouse reports, focus reports, synchronized output, extended keys, colours, cursor and title.
_MODES = "\x1b[?1000;1002;1003;1006;1004;2026l\x1b[>4;0m\x1b[0m\x1b[?25h\x1b]2;\x07"


def restore_modes(tmux: Tmux, pane: Pane, *, before_exit: bool) -> None:
    """Reset the terminal modes that an agent left on.

    The line discipline and bracketed paste are reset only with `before_exit`, since afterwards the
    shell has set them as it wants.
    """
    [answer] = tmux.ask([show("#{pane_id} #{pane_pid} #{pane_dead} #{alternate_on}", pane.id)])
    about = answer.split()
    if about[:3] != [pane.id, str(pane.pid), "0"]:
        return
    leave_alternate_screen = "\x1b[?1049l" if about[3] == "1" else ""
    end_bracketed_paste = "\x1b[?2004l\r\n" if before_exit else ""
    text = leave_alternate_screen + _MODES + end_bracketed_paste
    _write(pane, text, cook=before_exit)


def bracket_pastes(pane: Pane) -> None:
    """Turn bracketed paste on. A shell turns it off at `fg`, and agents may leave it off."""
    _write(pane, "\x1b[?2004h", cook=False)


def has_unread_input(pane: Pane) -> bool:
    """Return whether keys wait in the terminal, as they do while its program is too busy."""
    try:
        terminal = os.open(pane.tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            return any(fcntl.ioctl(terminal, termios.FIONREAD, bytes(4)))
        finally:
            os.close(terminal)
    except OSError:
        # The pane has gone, or is another user's. tmux's own guard still applies.
        return False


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
