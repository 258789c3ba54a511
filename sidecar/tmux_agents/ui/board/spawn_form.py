"""The menu's form for a new agent, as the board opens it."""

from __future__ import annotations

import math
import select
import time
from functools import cached_property

from tmux_agents.ui.board.key_guard import SETTLE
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


class _BoardForm(Form):
    """The key that opens it may be the first letter of a sentence that was meant for an agent."""

    def __init__(self, press: Keypress, pressed_at: float) -> None:
        super().__init__(press)
        self._seen_from = pressed_at + SETTLE
        self._began_unseen = bool(select.select([0], [], [], 0)[0])
        # The prompt that Enter was last refused for, and when.
        self._refused_prompt, self._refused_at = "", math.inf
        self._app.key_processor.before_key_press += self._note_key

    def _note_key(self, _: object) -> None:
        self._began_unseen |= time.time() < self._seen_from

    def _start(self) -> None:
        prompt, now = self._fields["prompt"].text, time.monotonic()
        is_confirmed = prompt == self._refused_prompt and now >= self._refused_at + SETTLE
        if self._began_unseen and prompt and not is_confirmed:
            self._refused_prompt, self._refused_at = prompt, now
            cause = "You began to type before this form had opened, so nothing has started."
            self._failure = f"{cause} Press Enter again to start a new agent, or Esc."
        else:
            self._began_unseen = False
            super()._start()


def run_form(call: Call, client: str, pane: str, pressed_at: float) -> int:
    _BoardForm(_BoardKeypress(call, client, pane), pressed_at).run()
    return 0
