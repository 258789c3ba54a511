"""A picker of conversations. Below the rows that pass its filter, it adds what a search finds."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.formatted_text import StyleAndTextTuples

from tmux_agents.core.text import one_line
from tmux_agents.features.search.match import Match
from tmux_agents.host.paths import ServerPaths
from tmux_agents.ui.live_search import LiveSearch
from tmux_agents.ui.picker import Picker, aligned

_KEYS = "Enter picks  Esc cancels"


class SearchPicker(Picker):
    """The indexes after those of its own rows stand for `found`."""

    def __init__(
        self,
        paths: ServerPaths,
        rows: Sequence[Sequence[str]],
        ids: Sequence[str],
        row_of: Callable[[Match], Sequence[str]],
    ) -> None:
        """`ids` are the conversations of the first `rows`."""
        super().__init__()
        self._own_rows, self._ids, self._row_of = rows, ids, row_of
        self.search = LiveSearch(paths, self._post)
        self.found: list[Match] = []
        # This is a dummy until the first key, and the search's thread cannot look it up.
        self._application = get_app()
        self._taken = 0
        # The match of each row that has one, by its index.
        self._match_of: dict[int, Match] = {}
        self.fill("Resume", rows)

    def hints(self) -> str:
        if self.query.text.strip():
            return f"{_KEYS}  {one_line(self.search.status)}"
        return f"Type to search  {_KEYS}"

    def _filter(self, query: Buffer) -> None:
        self._lines = aligned(self._own_rows)
        self.found, self._taken, self._match_of = [], 0, {}
        super()._filter(query)
        self._application = get_app()
        self.search.look_for(query.text)
        self._take_matches()

    def _post(self, job: Callable[[], object]) -> None:
        def run() -> None:
            job()
            self._take_matches()
            self._application.invalidate()

        # The picker may have closed, and its loop with it.
        if loop := self._application.loop:
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(run)

    def _take_matches(self) -> None:
        """Add rows only at the end, so that the chosen conversation stays chosen."""
        shown = {self._ids[index]: index for index in self._matches if index < len(self._ids)}
        for match in self.search.matches[self._taken :]:
            index = shown.get(match.conversation_id)
            if index is None:
                index = len(self._own_rows) + len(self.found)
                self._matches.append(index)
                self.found.append(match)
            self._match_of[index] = match
        self._taken = len(self.search.matches)

    def _rows(self) -> StyleAndTextTuples:
        if not self._matches and self.search.is_running:
            return []
        rows = [*self._own_rows, *map(self._row_of, self.found)]
        for index, match in self._match_of.items():
            # A match knows more, such as the branch, but the last cell is what passed the filter.
            rows[index] = (*self._row_of(match)[:-1], rows[index][-1])
        self._lines = aligned(rows)
        return super()._rows()

    def _note(self, index: int) -> str | None:
        return self._match_of[index].excerpt if index in self._match_of else None
