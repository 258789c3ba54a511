"""What happened while nobody was there, kept for whoever attaches next."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from tmux_agents.core.layout import Client

SHOWN_FOR = 20.0
# What happened, and the name of the agent.
Missed = tuple[str, str]


class Absence:
    def __init__(self) -> None:
        self.report: list[Missed] = []
        self.until = 0.0
        self._missed: dict[Missed, None] = {}
        self._clients: set[str] = set()

    def review(self, happened: Iterable[Missed], clients: Collection[Client], now: float) -> None:
        names = {client.name for client in clients}
        arrived, self._clients = names - self._clients, names
        # A dropped ssh connection leaves its client attached, so being attached proves nothing.
        present = any(client.is_present(now) for client in clients)
        if arrived and self._missed:
            self.report, self.until = list(self._missed), now + SHOWN_FOR
        elif now >= self.until:
            self.report = []
        if arrived or present:
            self._missed.clear()
        else:
            self._missed |= dict.fromkeys(happened)
