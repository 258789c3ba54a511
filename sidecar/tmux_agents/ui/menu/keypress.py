"""The context of a pressed key or a chosen menu entry, with ways to answer on its client."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from functools import cached_property

from tmux_agents.core.text import width
from tmux_agents.features.menu import tmux_menu
from tmux_agents.features.menu.menu_context import MenuContext, read_menu_context
from tmux_agents.host.display_message import display_message
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.call import Call

# Nobody closes a menu this soon, so a menu that returns sooner was never shown.
_DROPPED = 0.15


class Keypress:
    def __init__(self, call: Call, client: str, pane: str) -> None:
        self.call, self.client, self.pane = call, client, pane
        self.ask = call.sidecar.ask
        self._tmux = Tmux(call.paths.tmux_socket)

    @property
    def place(self) -> dict[str, object]:
        """Return the arguments that make a launch start beside the pane and switch to it."""
        return {"client": self.client, "pane": self.pane, "go": True}

    @cached_property
    def directory(self) -> str:
        return self._context().directory

    def offer(
        self, title: str, rows: Sequence[tmux_menu.Row], page: int, turn: Callable[[int], str]
    ) -> None:
        client = self._context().menu_client
        self._tmux.show_menu(
            tmux_menu.display(client, title, tmux_menu.paged(client, rows, page, turn))
        )

    def say(self, text: str) -> None:
        display_message(self._tmux, text, self.client, 2)

    def warn(self, texts: Sequence[str]) -> None:
        """Show warnings on the status line if they fit, or else in a box that must be closed."""
        if not texts:
            return
        text, client = "\n".join(texts), self._context().menu_client
        line = f"tmux-agents: {text}"
        if "\n" in text or width(line) > client.width:
            began = time.monotonic()
            self._tmux.show_menu(
                tmux_menu.display(client, "tmux-agents", tmux_menu.notice(client, text))
            )
            # tmux silently drops a menu while another menu or a popup is open.
            if time.monotonic() - began > _DROPPED:
                return
        display_message(self._tmux, line, self.client, 8)

    def _context(self) -> MenuContext:
        return read_menu_context(self._tmux, self.client, self.pane)
