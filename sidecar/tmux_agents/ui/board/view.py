"""The monitor's view, with rows that stay in place and the chosen agent's screen or dialog."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from rich.console import Console
from rich.text import Text

from tmux_agents.client.observer import OverviewRow
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.dialog import Dialog
from tmux_agents.core.rollup import needs_user
from tmux_agents.core.states import State
from tmux_agents.core.text import one_line, shorten
from tmux_agents.features.worktrees.tracking.checkout_status import CheckoutStatus, status_of
from tmux_agents.ui.board.agent_rows import agent_lines, longest_name
from tmux_agents.ui.board.checkout_text import clash_texts, detail_sections, totals_text
from tmux_agents.ui.board.dialog_lines import DialogLayout, height_needed, lay_out_dialog
from tmux_agents.ui.board.fitted_screen import fitted_screen
from tmux_agents.ui.board.frame import Line, Target, filled, plain, wrapped
from tmux_agents.ui.board.row_order import RowOrder
from tmux_agents.ui.monitor.details import Section
from tmux_agents.ui.monitor.feed import FeedUpdate, Focus
from tmux_agents.ui.monitor.table import state_shown
from tmux_agents.ui.monitor.view import NO_SCREEN, MonitorView, Page
from tmux_agents.ui.tables import remote_label, state_of

# A blocked agent's screen shows under its dialog if this many lines are left.
_ROOM_FOR_SCREEN = 10
# The list gets a third of the lines beyond these.
_BODY_FIRST = 4
# The counts above the list, and the title under it.
_HEADINGS = 2
_CLASH_LINES = 3
_NARROW = 60


class BoardView(MonitorView):
    """Its `height` leaves out the notice and the footer."""

    def __init__(self, snapshot: FeedUpdate) -> None:
        self._order = RowOrder()
        # These go by the checkouts' roots.
        self._checkouts: Mapping[str, CheckoutStatus] = {}
        # This does not follow `height`, so that a long notice moves no row.
        self.list_room = 5
        # How many rows the last lines had. A long dialog leaves fewer than `list_room`.
        self.rows_shown = 0
        self._usual_height = 24
        # The layout of the chosen agent's dialog, if the last lines had it.
        self.dialog_layout: DialogLayout | None = None
        self._wants_screen = True
        # How far the dialog or the screen is scrolled, and whose it is.
        self._body_scroll, self._body_page = 0, 1
        self._user_scrolled = False
        self._body_of: tuple[str, str | None] | None = None
        super().__init__(snapshot)
        self.choose_next_in_need(after_chosen=False)

    @property
    def focus(self) -> Focus:
        if self.page is not Page.TABLE:
            return super().focus
        is_live = self.selected and self.selected.state is not State.EXITED
        chosen = self.selected.id if self.selected else None
        if not is_live:
            return Focus(details=chosen)
        return Focus(screen=chosen if self._wants_screen else None)

    @property
    def page_rows(self) -> int:
        if self.page is not Page.TABLE:
            return max(1, self.height - 1)
        return max(1, min(self.list_room, len(self._rows)))

    @property
    def dialog(self) -> Dialog | None:
        return self._rows[self._index].dialog if self._rows else None

    def take_checkouts(self, checkouts: Mapping[str, CheckoutStatus]) -> None:
        self._checkouts = checkouts

    def status_of(self, agent: AgentInfo) -> CheckoutStatus:
        return status_of(agent, self._checkouts)

    def live_row(self, agent_id: str) -> OverviewRow | None:
        return next((row for row in self._snapshot.live if row.agent.id == agent_id), None)

    def live_in(self, worktree_key: str | None) -> list[AgentInfo]:
        agents = (row.agent for row in self._snapshot.live)
        return [each for each in agents if each.worktree_key == worktree_key]

    def successor_of(self, exited: AgentInfo) -> AgentInfo | None:
        """Return the live agent that has this one's conversation open."""
        if exited.conversation_id is None:
            return None
        live = (row.agent for row in self._snapshot.live)
        wanted = (exited.host, exited.kind, exited.conversation_id)
        return next(
            (each for each in live if (each.host, each.kind, each.conversation_id) == wanted), None
        )

    def live_with(self, conversation: str) -> AgentInfo | None:
        live = (row.agent for row in self._snapshot.live)
        return next((each for each in live if each.conversation_id == conversation), None)

    def fit(self, width: int, usual_height: int, height: int) -> None:
        self.width, self.height, self._usual_height = width, height, usual_height
        self.list_room = max(1, (usual_height - _BODY_FIRST) // 3)

    def narrow(self, text: str) -> None:
        self._order.reset()
        super().narrow(text)

    def choose(self, agent_id: str) -> bool:
        """Return False if no row has this agent."""
        index = next((n for n, row in enumerate(self._rows) if row.agent.id == agent_id), None)
        if index is not None:
            self._move_to(index)
        return index is not None

    def sort(self) -> None:
        self.narrow(self.filter)

    def choose_next_in_need(self, *, after_chosen: bool = True) -> bool:
        """Choose the most urgent agent, or the one after it if it is chosen. False if none is."""
        needy = [row.agent.id for row in self._snapshot.live if needs_user(row.agent)]
        if after_chosen and self.selected and self.selected.id in needy:
            start = needy.index(self.selected.id) + 1
            needy = needy[start:] + needy[:start]
        return any(map(self.choose, needy))

    def choose_next_blocked(self, answered: str) -> None:
        """Choose the agent that has been blocked for longest, other than the one `answered`."""
        blocked = (row.agent for row in self._snapshot.live if row.agent.state is State.BLOCKED)
        any(self.choose(agent.id) for agent in blocked if agent.id != answered)

    def choose_blocked_in(self, pane: str) -> None:
        """Choose the agent in this pane, if it is blocked."""
        for row in self._snapshot.live:
            if pane in (row.agent.pane, row.view) and row.agent.state is State.BLOCKED:
                self.choose(row.agent.id)

    def scroll_body(self, lines: int = 0, pages: int = 0) -> None:
        self._body_scroll += lines + pages * max(1, self._body_page - 1)
        self._user_scrolled = True

    def list_lines(self, *, with_cursor: bool = True) -> list[Line]:
        """Lay out the counts and the rows."""
        shown = self._beside_dialog(self._scroll_to_selection())
        self.rows_shown = len(shown)
        more = Text(f"  /{self.filter}" * bool(self.filter), "bold") + self._hidden_need(shown)
        head = self.summary(in_words=self.summary().cell_len + more.cell_len <= self.width)
        lines = [Line(Text.assemble(head, more), [Target("Space")])]
        if not self._rows:
            empty = "No agent matches." if self.filter else "No agents yet. Press a to start one."
            return lines + plain(Text(f"  {part}") for part in wrapped(empty, self.width - 2))
        chosen = self._rows[self._index].agent.id if with_cursor else None
        rows, longest = [self._rows[n] for n in shown], longest_name(self._snapshot.live)
        return lines + agent_lines(rows, chosen, self.width, longest, self._checkouts)

    def body_lines(self, height: int, console: Console) -> list[Line]:
        """Lay out the chosen agent's title, and its dialog or its screen or else its details."""
        agent, dialog, self.dialog_layout = self.selected, self.dialog, None
        if agent is None:
            return []
        if self._body_of != (body_of := (agent.id, dialog.id if dialog else None)):
            self._body_of, self._body_scroll, self._user_scrolled = body_of, 0, False
        about = [state_of({**agent.as_json(), "state": state_shown(agent)})]
        about.append(remote_label(agent.as_json()))
        about.append(agent.place)
        # The title is cut at its end, and a narrow row may have no room for the totals.
        about.insert(0 if self.width < _NARROW else 1, totals_text(self.status_of(agent)))
        title = Line(self.title(one_line(", ".join(filter(None, about)))))
        # An exited agent's details name its overlaps.
        clashes = [] if agent.state is State.EXITED else self._clash_lines(agent, height - 1)
        height -= 1 + len(clashes)
        self._wants_screen = True
        if agent.state is State.EXITED:
            return [title, *self._scrolled_to(plain(self._details(console)), height)]
        if dialog and dialog.options:
            return [title, *clashes, *self._dialog_body(dialog, height)]
        hint = [Line(Text(" Tab answers in its pane ", "reverse"), [Target("Tab")])]
        hint = hint if agent.state is State.BLOCKED and agent.takes_messages else []
        if agent.is_at_usage_limit and not agent.remote:
            offer = Text(" f hands its work over to another agent ", "reverse")
            hint.append(Line(offer, [Target("f")]))
        screen = self.screen_lines(agent.id, cursor=False)
        screen = self._scrolled_to(screen, height - len(hint), from_end=True)
        return [title, *clashes, *screen, *hint]

    def screen_lines(self, agent_id: str, *, cursor: bool) -> list[Line]:
        screen = self.screen
        if screen is None or screen.agent_id != agent_id:
            return []
        if screen.text is None:
            return plain(map(Text, wrapped(NO_SCREEN, self.width)))
        return plain(fitted_screen(screen.text, screen.cursor if cursor else None, self.width))

    def _more_details(self, agent: AgentInfo) -> Iterable[Section]:
        return detail_sections(agent, self.status_of(agent))

    def _clash_lines(self, agent: AgentInfo, height: int) -> list[Line]:
        """Name its overlaps in a few lines, but in none that its dialog needs."""
        texts, room = clash_texts(agent, self.status_of(agent)), min(_CLASH_LINES, height // 3)
        if self.dialog and self.dialog.options:
            room = max(0, min(room, height - height_needed(self.dialog, self.width)))
        lines = [part for text in texts for part in wrapped(text, self.width)]
        if len(lines) > room:
            lines = [shorten(text, self.width) for text in texts]
        if len(lines) > room > 1:
            lines[room - 1 :] = [f"  {len(lines) - room + 1} more; press Enter"]
        return plain(Text(line, "magenta") for line in lines[:room])

    def _arranged(self, rows: list[OverviewRow]) -> list[OverviewRow]:
        known = (*self._snapshot.history.rows, *self._snapshot.live)
        return self._order.arrange(rows, known, self.selected.id if self.selected else None)

    def _beside_dialog(self, shown: range) -> range:
        """Give up the rows that the dialog needs, but never the chosen one."""
        if not (self.dialog and self.dialog.options):
            return shown
        room = max(1, self._usual_height - _HEADINGS - height_needed(self.dialog, self.width))
        start = max(shown.start, self._index - room + 1)
        return range(start, min(shown.stop, start + room))

    def _hidden_need(self, shown: range) -> Text:
        """Count the blocked agents whose rows are out of sight, since no row moves up."""
        blocked = [n for n, row in enumerate(self._rows) if row.agent.state is State.BLOCKED]
        above, below = sum(n < shown.start for n in blocked), sum(n >= shown.stop for n in blocked)
        counts = [f"  ▲ {above} above"] * bool(above) + [f"  ▲ {below} below"] * bool(below)
        return Text.assemble(("".join(counts), "bold yellow"))

    def _dialog_body(self, dialog: Dialog, height: int) -> list[Line]:
        top = self._body_scroll if self._user_scrolled else None
        self.dialog_layout = layout = lay_out_dialog(dialog, self.width, height, top)
        if layout is None:
            return plain(map(Text, wrapped("No room for its dialog. Press Tab or g.", self.width)))
        self._body_scroll, self._body_page = layout.top, layout.page
        room = height - len(layout.lines) - 2
        self._wants_screen = room >= _ROOM_FOR_SCREEN
        if not (self._wants_screen and self.selected):
            return layout.lines
        screen = self.screen_lines(self.selected.id, cursor=False)[-room:]
        return [*layout.lines, Line(Text()), Line(self.title("screen")), *screen]

    def _scrolled_to(self, lines: list[Line], height: int, *, from_end: bool = False) -> list[Line]:
        hidden = max(0, len(lines) - height)
        start = hidden if from_end else 0
        top = max(0, min(start + self._body_scroll, hidden))
        self._body_scroll, self._body_page = top - start, height
        return filled(lines[top:], height)
