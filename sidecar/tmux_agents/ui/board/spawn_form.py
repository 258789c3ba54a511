"""The menu's form for a new agent, as the board opens it."""

from __future__ import annotations

from functools import cached_property

from tmux_agents.ui.call import Call, surroundings
from tmux_agents.ui.menu.form import Form
from tmux_agents.ui.menu.keypress import Keypress


class _BoardKeypress(Keypress):
    """The board may have no client and no pane, and the user stays on it."""

    @property
    def place(self) -> dict[str, object]:
        return {"client": self.client or None, "pane": self.pane or None, "go": False}

    @cached_property
    def directory(self) -> str:
        return str(surroundings(self.call)["here"])


def run_form(call: Call, client: str, pane: str) -> int:
    Form(_BoardKeypress(call, client, pane)).run()
    return 0
