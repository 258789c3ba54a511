"""Holds the monitor's page, selection and scroll position, and lays out its lines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from enum import Enum

from rich.console import Console
from rich.text import Text

from tmux_agents.client.observer import OverviewRow, PaneScreen
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.states import State
from tmux_agents.core.text import one_line
from tmux_agents.ui.monitor.colored_screen import screen_lines
from tmux_agents.ui.monitor.details import Section, detail_lines
from tmux_agents.ui.monitor.feed import FeedUpdate, Focus
from tmux_agents.ui.monitor.history import PAGE, History
from tmux_agents.ui.monitor.table import LOOKS, Columns, cells_of, matches, state_shown

# From this height on, the details also show under the table.
_TALL, _DETAIL_ROWS = 30, 18
_ABOVE_ROWS = 2
NO_SCREEN = "  Its screen is unavailable: it has exited, or only reports its state."


class Page(Enum):
    """A page of the monitor. Its value is the key hints for the footer."""

    TABLE = "↑↓ choose  Enter details  v screen  g go there  / filter  q quit"
    DETAILS = "↑↓ scroll  v screen  g go there  Esc back  q quit"
    SCREEN = "↑↓←→ scroll  Enter details  g go there  Esc back  q quit"


class MonitorView:
    def __init__(self, snapshot: FeedUpdate) -> None:
        self.page, self.width, self.height = Page.TABLE, 80, 24
        self.filter, self.typing = "", False
        # `notice` answers the last key, and `trouble` says why the data may be out of date.
        self.notice = self.trouble = ""
        self.selected: AgentInfo | None = None
        # The last screen that arrived, which may be that of an agent chosen earlier.
        self.screen: PaneScreen | None = None
        # What each agent has cost, in words, as far as that has been worked out.
        self.costs: dict[str, str | None] = {}
        self._snapshot = snapshot
        self._rows: list[OverviewRow] = []
        # The exited agents that pass the filter, and what they were last picked from and by.
        self._exited: list[OverviewRow] = []
        self._picked_by: tuple[History, str, str | None] | None = None
        # The row that a key asked for, while that row has not been fetched.
        self._aim: int | None = None
        self._index = self._top = self._left = 0
        # Lines scrolled: from the top in the details, and from the bottom on a screen.
        self._scrolled = 0
        self._choose()

    @property
    def focus(self) -> Focus:
        chosen = self.selected.id if self.selected else None
        if self.page is Page.SCREEN:
            return Focus(screen=chosen)
        return Focus(details=chosen if self.page is Page.DETAILS or self._split else None)

    @property
    def depth(self) -> int:
        """How many exited agents are needed: all for a filter, else a page past the selection."""
        if self.filter:
            return max(PAGE, self._snapshot.history.total)
        last = (self._aim or self._index) + self.height - len(self._snapshot.live)
        return PAGE * (max(0, last) // PAGE + 1)

    @property
    def page_rows(self) -> int:
        if self.page is not Page.TABLE:
            return max(1, self.height - 2)
        rows = self.height - _ABOVE_ROWS - 1
        return max(1, min(rows - _DETAIL_ROWS, len(self._rows) + 1) if self._split else rows)

    @property
    def _split(self) -> bool:
        return self.height >= _TALL and bool(self._rows)

    def take(self, snapshot: FeedUpdate) -> None:
        self._snapshot, self.trouble = snapshot, ""
        self._choose()
        if self._aim is not None and self.page is Page.TABLE:
            self._move_to(self._aim)

    def narrow(self, text: str) -> None:
        self.filter, self._aim = text, None
        self._choose()

    def open(self, page: Page) -> None:
        self.page, self._scrolled, self._left = page if self.selected else Page.TABLE, 0, 0
        self._aim = None
        self._choose()

    def move(self, down: int, right: int = 0) -> None:
        if self.page is Page.TABLE:
            self._move_to(self._index + down)
        else:
            self._scrolled += -down if self.page is Page.SCREEN else down
            self._left += right

    def point_at(self, line: int) -> None:
        row = line - _ABOVE_ROWS
        if self.page is Page.TABLE and 0 <= row < min(self.page_rows, len(self._rows)):
            self._move_to(self._top + row)

    def lines(self, console: Console) -> list[Text]:
        if self.page is Page.TABLE:
            lines = [self.summary(), *self._table()]
            if self._split:
                lines += [self.title("details"), *self._details(console)]
        else:
            lines = self.open_page(console)
        lines += [Text()] * self.height
        return [*lines[: self.height - 1], self._footer()]

    def open_page(self, console: Console) -> list[Text]:
        """Lay out the details or the screen, under its title."""
        if self.page is Page.DETAILS:
            return self._window("details", self._details(console))
        return self._window("screen, read-only", self._screen())

    def _choose(self) -> None:
        """Filter the rows, keeping the selection on its agent.

        An open page stays on its agent even if the filter now hides it.
        """
        chosen = self.selected.id if self.selected else None
        held = None if self.page is Page.TABLE else chosen
        history = self._snapshot.history

        def passing(rows: Iterable[OverviewRow]) -> list[OverviewRow]:
            return [each for each in rows if each.agent.id == held or matches(each, self.filter)]

        if self._picked_by != (history, self.filter, held):
            self._picked_by, self._exited = (history, self.filter, held), passing(history.rows)
        self._rows = self._arranged(passing(self._snapshot.live) + self._exited)
        index = next((n for n, each in enumerate(self._rows) if each.agent.id == chosen), None)
        if index is None:
            self.page = Page.TABLE
        self._select(index or 0)

    def _arranged(self, rows: list[OverviewRow]) -> list[OverviewRow]:
        """Put the rows in the order in which they are shown. They come in order of need."""
        return rows

    def _move_to(self, index: int) -> None:
        self._aim = index if index >= len(self._rows) and self._unfetched else None
        self._select(index)

    @property
    def _unfetched(self) -> int:
        history = self._snapshot.history
        return history.total - len(history.rows)

    def _select(self, index: int) -> None:
        self._index = max(0, min(index, len(self._rows) - 1))
        self.selected = self._rows[self._index].agent if self._rows else None

    def summary(self, *, in_words: bool = True) -> Text:
        counts = Counter(state_shown(each.agent) for each in self._snapshot.live)
        counts[State.EXITED] += self._snapshot.history.total
        position = self._index + 1 if self._rows else self._index
        total = len(self._rows) + (0 if self.filter else self._unfetched)
        line = Text.assemble((f"{position} of {total}", "bold"))
        for state, (mark, style) in LOOKS.items():
            if counts[state]:
                line.append(
                    f"  {mark} {counts[state]} {state}" if in_words else f" {mark}{counts[state]}",
                    style,
                )
        return line

    def _scroll_to_selection(self) -> range:
        """Return the indexes of the rows that are on the screen."""
        room, count = self.page_rows, len(self._rows)
        top = min(self._top, self._index, count - room)
        self._top = max(0, top, self._index - room + 1)
        return range(self._top, min(self._top + room, count))

    def _table(self) -> list[Text]:
        room, count, shown = self.page_rows, len(self._rows), self._scroll_to_selection()
        # The columns fit every live agent, so that they stay in place as those scroll by.
        cells = {n: cells_of(self._rows[n]) for n in {*range(count - len(self._exited)), *shown}}
        columns = Columns(list(cells.values()), self.width)
        if not cells:
            empty = "No agent matches." if self.filter else "No agents yet. Start one in any pane."
            return [columns.head(), Text(f"  {empty}")]
        rows = [
            columns.row(cells[n], state_shown(self._rows[n].agent), selected=n == self._index)
            for n in shown
        ]
        return [columns.head(), *rows, *[Text()] * (room - len(rows))]

    def _details(self, console: Console) -> list[Text]:
        details = self._snapshot.details
        if details is None or self._snapshot.focus.details != self.focus.details:
            return []
        agent = details.agent
        cost = self.costs.get(agent.id, "…") if agent.tokens.lifetime_total else None
        return detail_lines(details, cost, self.width, console, self._more_details(agent))

    def _more_details(self, agent: AgentInfo) -> Iterable[Section]:
        return ()

    def _screen(self) -> list[Text]:
        if self.screen is None or self.screen.agent_id != self.focus.screen:
            return []
        if self.screen.text is None:
            return [Text(NO_SCREEN)]
        lines = screen_lines(self.screen.text)
        widest = max((line.cell_len for line in lines), default=0)
        self._left = max(0, min(self._left, widest - self.width))
        return [line.divide([self._left])[-1] for line in lines] if self._left else lines

    def _window(self, what: str, lines: list[Text]) -> list[Text]:
        hidden = max(0, len(lines) - self.page_rows)
        self._scrolled = max(0, min(self._scrolled, hidden))
        top = hidden - self._scrolled if self.page is Page.SCREEN else self._scrolled
        where = f", lines {top + 1}–{top + self.page_rows} of {len(lines)}" if hidden else ""
        return [self.title(what + where), *lines[top : top + self.page_rows]]

    def title(self, what: str) -> Text:
        name = one_line(self.selected.name) if self.selected else ""
        return Text.assemble(("─ ", "dim"), (f"{name}: {what} ", "bold"), ("─" * self.width, "dim"))

    def _footer(self) -> Text:
        if self.typing:
            return Text.assemble(f"/{self.filter}", (" ", "reverse"), ("  Enter keeps it", "dim"))
        if said := self.notice or self.trouble:
            return Text(one_line(said), "bold")
        if self.filter and self.page is Page.TABLE:
            return Text.assemble(f"/{self.filter}", (f"  Esc clears  {self.page.value}", "dim"))
        return Text(self.page.value, "dim")
