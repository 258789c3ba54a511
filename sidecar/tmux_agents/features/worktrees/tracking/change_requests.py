"""The board's requests for the checkouts' changes and overlaps. They change nothing."""

from __future__ import annotations

import asyncio
from dataclasses import asdict, dataclass

from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.features.worktrees.tracking.change_tracker import ChangeTracker
from tmux_agents.features.worktrees.tracking.checkout_status import CheckoutStatus
from tmux_agents.watcher.watcher import Watcher

# The least time between two items, since a repository's worktrees are measured one by one.
_PACE = 0.05


@dataclass(frozen=True, kw_only=True)
class CheckoutsRequest(Request):
    # With an agent's id, only its checkout is sure to be measured afresh.
    id: str | None = None


class ChangeRequests:
    def __init__(self, watcher: Watcher, tracker: ChangeTracker) -> None:
        self._roster, self._tracker = watcher.roster, tracker
        self.handlers: Handlers = {"checkouts": self._checkouts, "follow_checkouts": self._follow}

    async def _checkouts(self, request: CheckoutsRequest) -> Answer:
        tracker = self._tracker
        with tracker.shown():
            agent = self._roster.info_of(request.id) if request.id else None
            if jobs := tracker.measure(agent) if agent else tracker.measure_all():
                await asyncio.wait(jobs)
            return _as_json(tracker.statuses())

    async def _follow(self, request: Request) -> Answer:
        """Measure everything once. Stream the statuses now, and whenever they have changed."""
        tracker, changed, last = self._tracker, asyncio.Event(), None
        with tracker.shown(), tracker.changed.subscribed(changed.set):
            tracker.measure_all()
            while True:
                changed.clear()
                if (statuses := tracker.statuses()) != last:
                    request.peer.stream(_as_json(last := statuses))
                await asyncio.sleep(_PACE)
                await changed.wait()


def _as_json(statuses: dict[str, CheckoutStatus]) -> Answer:
    return {"checkouts": {root: asdict(status) for root, status in statuses.items()}}
