"""The board's `/`. It filters the agents, and lists the conversations that have the same words."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text

from tmux_agents.core.text import one_line, place_of, shorten
from tmux_agents.features.search.match import Match
from tmux_agents.ui.board.agent_actions import open_conversation
from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.frame import Line, Target
from tmux_agents.ui.board.key_guard import Care, Press, Subject
from tmux_agents.ui.board.mode import Mode
from tmux_agents.ui.live_search import LiveSearch, age_in_days
from tmux_agents.ui.monitor.navigation import edit_filter
from tmux_agents.ui.monitor.view import Page
from tmux_agents.ui.terminal.input_decoder import Key, Paste

_STEPS = {"Down": 1, "C-n": 1, "Up": -1, "C-p": -1}
_LINES_FOR_EACH = 2


class SearchMode(Mode):
    def __init__(self, board: Board) -> None:
        self._board, self._view = board, board.view
        self._search = LiveSearch(board.place.call.paths, board.post)
        # The match that the user has moved to. With None, an agent is chosen if there is one.
        self._index: int | None = None
        self._top = 0
        self._view.open(Page.TABLE)
        self._search.look_for(self._view.filter)

    @property
    def _chosen(self) -> Match | None:
        matches = self._search.matches
        is_on_agent = self._index is None and self._view.selected is not None
        return matches[self._index or 0] if matches and not is_on_agent else None

    def bindings(self) -> Sequence[Binding]:
        is_early = self._search.is_running and self._view.selected is None
        wait = "Nothing has been found yet." if is_early else None
        enter = Binding(
            ["Enter"], "keep", "", lambda _: self._close(), obstacle=wait, essential=True
        )
        if match := self._chosen:
            # A slash command that was meant for an agent also ends in Enter.
            verb = "go" if match.is_live else "resume"
            enter = Binding(
                ["Enter"], verb, "", lambda _: self._open(match), Care.SETTLED, essential=True
            )
        return (
            enter,
            Binding(["Escape", "C-c"], "clear", "", lambda _: self._clear(), essential=True),
            Binding(
                list(_STEPS), "choose", "", lambda key: self.scroll(_STEPS[key]), shown_as="↑ ↓"
            ),
        )

    def on_other_input(self, event: Key | Paste, press: Press) -> None:
        before = self._view.filter
        edit_filter(self._view, event)
        if self._view.filter != before:
            self._index, self._top = None, 0
            self._search.look_for(self._view.filter)

    def page(self, width: int, height: int) -> list[Line] | None:
        if not self._view.filter.strip():
            return None
        chosen, matches = self._chosen, self._search.matches
        lines = self._view.list_lines(with_cursor=chosen is None)
        heading = shorten(f"─ said: {one_line(self._search.status)} ", width)
        lines.append(Line(Text(heading.ljust(width, "─"), "dim", no_wrap=True)))
        room, at = max(1, (height - len(lines)) // _LINES_FOR_EACH), self._index or 0
        self._top = max(min(self._top, at), at - room + 1)
        for match in matches[self._top : self._top + room]:
            lines += self._lines_of(match, width, is_chosen=match is chosen)
        return lines

    def prompt(self, width: int, height: int) -> list[Line]:
        text = shorten(f"/{self._view.filter}", width - 1, keep_end=True)
        return [Line(Text.assemble(text, (" ", "reverse")))]

    def subject(self, chosen: Subject) -> Subject:
        match = self._chosen
        return Subject(context=(self, match.conversation_id)) if match else chosen

    def choose(self, item: str) -> None:
        ids = [match.conversation_id for match in self._search.matches]
        self._index = None if self._view.choose(item) or item not in ids else ids.index(item)

    def scroll(self, down: int) -> None:
        """Move through the agents, and on from the last of them into the matches."""
        view, last = self._view, len(self._search.matches) - 1
        if self._chosen:
            index = min((self._index or 0) + down, last)
            self._index = index if index >= 0 else None
            return
        before = view.selected
        view.move(down)
        if down > 0 and last >= 0 and view.selected is before:
            self._index = 0

    def _lines_of(self, match: Match, width: int, *, is_chosen: bool) -> list[Line]:
        when = "live" if match.is_live else age_in_days(match.time)
        about = (match.name or match.kind, when, place_of(match.cwd, match.branch), match.title)
        head = one_line("  ".join(filter(None, about)))
        title = Text(f"> {head}", "reverse") if is_chosen else Text(f"  {head}")
        excerpt = Text(f"    {match.excerpt}", "dim")
        words = self._view.filter.replace('"', " ").split()
        excerpt.highlight_words(words, "bold not dim", case_sensitive=False)
        for text in (title, excerpt):
            text.truncate(width, overflow="ellipsis", pad=True)
        return [Line(text, [Target(item=match.conversation_id)]) for text in (title, excerpt)]

    def _open(self, match: Match) -> None:
        self._clear()
        open_conversation(self._board, match.conversation_id, match.name or match.kind)

    def _clear(self) -> None:
        self._view.narrow("")
        self._close()

    def _close(self) -> None:
        self._search.cancel()
        self._board.close(self)
