"""The exited agents that the monitor has fetched. It fetches only as many as it needs."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.client.observer import Observer, OverviewRow

PAGE = 100


@dataclass(frozen=True, eq=False)
class History:
    """The latest `rows` of the `total` exited agents, as of the sidecar's `revision`."""

    rows: tuple[OverviewRow, ...] = ()
    total: int = 0
    revision: str | None = None

    def updated(self, observer: Observer, revision: str | None, wanted: int) -> History:
        """Fetch what is missing of the latest `wanted` rows. This asks nothing if none is."""
        is_current = revision == self.revision
        if is_current and len(self.rows) >= min(wanted, self.total):
            return self
        rows = list(self.rows if is_current else ())
        while True:
            page, total = observer.exited(len(rows), PAGE)
            rows += page
            if len(page) < PAGE or len(rows) >= wanted:
                return History(tuple(rows), total, revision)
