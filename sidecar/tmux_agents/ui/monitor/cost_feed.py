"""Works out the cost of the agent whose details show, on a thread, so that no key waits."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.tokens import Tokens

# Given an agent's id, this reads its records and returns its cost in words.
FindCost = Callable[[str], str | None]
# A busy agent's records are read for at most this share of the time.
_SHARE = 0.01


class CostFeed:
    def __init__(self, find_cost: FindCost, deliver: Callable[[str, str | None], object]) -> None:
        self._find_cost, self._deliver = find_cost, deliver
        self._agent: AgentInfo | None = None
        self._changed = threading.Event()
        # By agent: the tokens that it had at the last reading, and when the next may begin.
        self._priced: dict[str, tuple[Tokens, float]] = {}
        self._thread = threading.Thread(target=self._run, daemon=True)

    def follow(self, agent: AgentInfo | None) -> None:
        self._agent = agent if agent and agent.tokens.lifetime_total else None
        self._changed.set()
        if self._agent and self._thread.ident is None:
            self._thread.start()

    def _run(self) -> None:
        pause: float | None = None
        while True:
            self._changed.wait(pause)
            self._changed.clear()
            pause = self._update(agent) if (agent := self._agent) else None

    def _update(self, agent: AgentInfo) -> float | None:
        """Return how long to wait before trying again, or None if its cost is up to date."""
        tokens, next_at = self._priced.get(agent.id, (None, 0.0))
        if tokens == agent.tokens:
            return None
        if (left := next_at - time.monotonic()) > 0:
            return left
        # Another host reads its own records, so there it is the wait that counts.
        clock = time.monotonic if agent.host else time.thread_time
        began = clock()
        try:
            self._deliver(agent.id, self._find_cost(agent.id))
        except (Failure, OSError):
            # The sidecar may be restarting, so the next update tries again.
            self._deliver(agent.id, None)
            return None
        # The first reading of all also loads the price list, which says nothing of later ones.
        took = clock() - began if tokens else 0
        self._priced[agent.id] = agent.tokens, time.monotonic() + took / _SHARE
        return None
