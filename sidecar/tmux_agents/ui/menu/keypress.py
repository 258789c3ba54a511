"""A key or a menu entry that was chosen, and the ways to answer on its client."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from functools import cached_property

from tmux_agents.actions.stage import Scene, scene_of
from tmux_agents.actions.tell import tell
from tmux_agents.core import menu
from tmux_agents.core.text import width
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.call import Call
from tmux_agents.ui.keys import show_menu

# Nobody closes a menu this soon.
_DROPPED = 0.15


class Keypress:
    def __init__(self, call: Call, client: str, pane: str) -> None:
        self.call, self.client, self.pane = call, client, pane
        self.ask = call.sidecar.ask
        self._tmux = Tmux(call.places.tmux_socket)

    @property
    def place(self) -> dict[str, object]:
        """What a launch needs to start beside the pane, and take the client there."""
        return {"client": self.client, "pane": self.pane, "go": True}

    @cached_property
    def directory(self) -> str:
        return self._scene().directory

    def offer(
        self, title: str, rows: Sequence[menu.Row], page: int, turn: Callable[[int], str]
    ) -> None:
        stage = self._scene().stage
        show_menu(self.call, menu.display(stage, title, menu.paged(stage, rows, page, turn)))

    def say(self, text: str) -> None:
        tell(self._tmux, text, self.client, 2)

    def warn(self, texts: Sequence[str]) -> None:
        """On the status line if that holds it, else in a box that stays until it is closed."""
        if not texts:
            return
        text, stage = "\n".join(texts), self._scene().stage
        line = f"tmux-agents: {text}"
        if "\n" in text or width(line) > stage.width:
            began = time.monotonic()
            show_menu(self.call, menu.display(stage, "tmux-agents", menu.notice(stage, text)))
            # tmux drops a menu, without a word, while another or a popup is open.
            if time.monotonic() - began > _DROPPED:
                return
        tell(self._tmux, line, self.client, 8)

    def _scene(self) -> Scene:
        return scene_of(self._tmux, self.client, self.pane)
