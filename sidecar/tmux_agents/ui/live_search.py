"""Searches conversations while the user types, on a thread, for the resume picker and the board."""

from __future__ import annotations

import itertools
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import counted
from tmux_agents.features.search.match import Match
from tmux_agents.features.search.query import terms_in
from tmux_agents.host.paths import ServerPaths
from tmux_agents.ui.tables import age

if TYPE_CHECKING:
    from tmux_agents.client.conversation_search import ConversationSearch

# A search begins once no key has come for this many seconds.
_PAUSE = 0.12
_MOST = 100
_DAY = 24 * 3600


class LiveSearch:
    """Its attributes change only in the jobs that it gives to `post`, and in its own methods.

    While the query stays the same, `matches` only grows at its end, so no row ever moves.
    """

    def __init__(self, paths: ServerPaths, post: Callable[[Callable[[], object]], object]) -> None:
        self._paths, self._post = paths, post
        self.matches: list[Match] = []
        self.is_running = False
        self.warnings: list[str] = []
        self._query = ""
        self._cancelled = threading.Event()
        # One thread scans at a time.
        self._turn = threading.Lock()
        self._search: ConversationSearch | None = None

    @property
    def status(self) -> str:
        if self.is_running:
            return "searching…"
        if len(self.matches) == _MOST:
            return f"the newest {_MOST}; add a word for older ones"
        return "; ".join((counted(len(self.matches), "conversation"), *self.warnings))

    def look_for(self, query: str) -> None:
        """Drop the last search and its matches, and begin this one."""
        if query.strip() == self._query:
            return
        self.cancel()
        self._query, self._cancelled = query.strip(), threading.Event()
        self.matches, self.warnings, self.is_running = [], [], bool(terms_in(query))
        if self.is_running:
            threading.Thread(target=self._run, args=(query, self._cancelled), daemon=True).start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _run(self, query: str, cancelled: threading.Event) -> None:
        def post(job: Callable[[], object]) -> None:
            # The query can change between posting a job and running it.
            if not cancelled.is_set():
                self._post(lambda: cancelled.is_set() or job())

        with self._turn:
            try:
                search = self._search = self._search or self._prepare()
                if cancelled.wait(_PAUSE):
                    return
                scan = search.scan(query, is_cancelled=cancelled.is_set)
                for match in itertools.islice(search.named_matches(scan), _MOST):
                    post(partial(self._add, match))
                warnings = [*search.warnings, *scan.warnings]
            except (Failure, OSError) as error:
                warnings = [str(error)]
        post(partial(self._finish, warnings))

    def _prepare(self) -> ConversationSearch:
        # This loads every agent's code, which no key should wait for.
        from tmux_agents.client.conversation_search import ConversationSearch

        return ConversationSearch(self._paths, with_shell=True)

    def _add(self, match: Match) -> None:
        self.matches.append(match)

    def _finish(self, warnings: list[str]) -> None:
        self.is_running, self.warnings = False, warnings


def age_in_days(since: float) -> str:
    """Format an age that may be months."""
    days = int((time.time() - since) // _DAY)
    return f"{days}d" if days > 1 else age(since)
