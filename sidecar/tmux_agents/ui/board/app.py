"""The board's terminal application. It passes each key and click to what was on the screen."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from rich.text import Text

from tmux_agents.client.observer import Observer
from tmux_agents.ui.board.binding import Binding, is_in_sentences, key_name
from tmux_agents.ui.board.board import Board, Place
from tmux_agents.ui.board.checkout_feed import follow_checkouts
from tmux_agents.ui.board.frame import Line
from tmux_agents.ui.board.key_guard import IN_A_BURST, STILL_TYPING, Press
from tmux_agents.ui.board.key_table import begin_with, load_user_actions
from tmux_agents.ui.board.layout import current_keys, lay_out_board
from tmux_agents.ui.board.view import BoardView
from tmux_agents.ui.monitor.fed_app import FedApp
from tmux_agents.ui.monitor.feed import FeedUpdate, News
from tmux_agents.ui.monitor.view import Page
from tmux_agents.ui.terminal.full_screen_app import Arrival
from tmux_agents.ui.terminal.input_decoder import Click, Event, Key, Paste, Wheel
from tmux_agents.ui.usage.agent_cost import describe_cost

_CLICK = "the click"


class BoardApp(FedApp):
    def __init__(
        self,
        place: Place,
        observer: Observer,
        first: FeedUpdate,
        chosen: str | None,
        key: str | None = None,
    ) -> None:
        """Start on the `chosen` agent, as if `key` had been pressed on it."""
        view = BoardView(first)
        if chosen:
            view.choose(chosen)
        elif place.popup_client and place.pane:
            # The user was reading this dialog, and expects `y` to answer it.
            view.choose_blocked_in(place.pane)
        super().__init__(observer, first, view, partial(describe_cost, place.call.paths))
        self._board = Board(self, place, view, observer)
        self._lines: list[Line] = []
        load_user_actions(self._board)
        follow_checkouts(self._board)
        if key and chosen:
            begin_with(self._board, chosen, key)

    def lay_out(self, width: int, height: int) -> Sequence[Text]:
        board = self._board
        board.clear_outdated_notice()
        self._lines = lay_out_board(board, self.display.console, width, height, self.empty_at)
        wanted = (mode.focus() for mode in reversed(board.modes))
        self.feed.look_at(next(filter(None, wanted), board.view.focus), board.view.depth)
        return [line.text for line in self._lines]

    def on_drawn(self, now: float) -> Iterable[float]:
        guard = self._board.guard
        guard.note_drawn(self._board.subject, now)
        places = ((y, target) for y, line in enumerate(self._lines) for target in line.targets)
        guard.note_buttons(((self._board.mode, *place) for place in places), now)
        return guard.deadlines

    def on_news(self, news: News) -> None:
        super().on_news(news)
        if isinstance(news, FeedUpdate):
            self._board.on_update()

    def on_input(self, event: Event, arrival: Arrival) -> None:
        board = self._board
        before = board.subject
        if not (arrival.alone or board.mode):
            # The end of a paste without brackets may come in a read of its own.
            board.guard.unsettle(arrival.latest)
        if isinstance(event, Key):
            self._on_key(event, Press(event.name, *arrival), key_name(event.name))
        elif isinstance(event, Paste):
            self._on_other_input(event, Press("", *arrival))
        elif isinstance(event, Click):
            self._on_click(event, Press(_CLICK, *arrival))
        elif isinstance(event, Wheel):
            self._on_wheel(event)
        else:
            # The click that gives a pane the focus may land on anything.
            board.guard.unsettle(arrival.latest)
        if board.subject.agent != before.agent:
            board.awaited = None

    def _on_key(self, key: Key, press: Press, called: str, button: object = None) -> None:
        board = self._board
        board.begin_key()
        had_own_keys = board.has_own_keys
        binding = next((each for each in current_keys(board) if key.name in each.keys), None)
        if binding is None:
            self._on_other_input(key, press)
        elif binding.obstacle:
            # The key is noted, or holding it down would answer a dialog that opens later.
            board.guard.judge(press, board.subject, binding.care)
            board.refuse(binding.obstacle)
        elif refusal := self._refusal(binding, press, button):
            self._ignore(binding, called, refusal)
            if had_own_keys:
                board.guard.note_ignored(press)
        else:
            binding.run(key.name)
        if key.name in ("Escape", "Tab"):
            board.guard.end_typing()
        elif had_own_keys and board.is_warning and button is None:
            board.guard.note_ignored(press)
        elif is_in_sentences(key.name):
            board.guard.note_character(press)

    def _refusal(self, binding: Binding, press: Press, button: object) -> str | None:
        """Return why a key does not count, or None."""
        board = self._board
        refusal = board.guard.judge(press, board.subject, binding.care, button)
        if refusal or not (board.has_own_keys and binding.waits_for_pause(press.key)):
            return refusal
        if board.guard.is_typing(press.earliest):
            return STILL_TYPING
        # Only what follows counts, because a slow connection may join a quick `j` and `s`.
        text_follows = any(isinstance(each, Key) and each.text for each in self._events)
        return IN_A_BURST if text_follows and not binding.takes_text else None

    def _ignore(self, binding: Binding, called: str, reason: str) -> None:
        if binding.if_ignored:
            binding.if_ignored(reason)
        else:
            self._board.warn(f"Ignored {called}: {reason}.")

    def _on_other_input(self, event: Key | Paste, press: Press) -> None:
        board = self._board
        if board.mode:
            board.mode.on_other_input(event, press)
        else:
            # This may be a sentence that was meant for an agent, and its next letter may be `y`.
            board.guard.note_ignored(press)
            what = "the paste" if isinstance(event, Paste) else key_name(event.name)
            board.warn(f"Ignored {what}. Press Tab to type into the agent, or ? for the keys.")

    def _on_click(self, click: Click, press: Press) -> None:
        board = self._board
        line = self._lines[click.y] if 0 <= click.y < len(self._lines) else None
        target = line.target_at(click.x) if line else None
        if target is None:
            return
        # What lies under a prompt is only there to be read.
        if target.key and any(target.key in each.keys for each in current_keys(board)):
            self._on_key(Key(target.key), press, _CLICK, (board.mode, click.y, target))
        elif target.item and board.mode:
            board.mode.choose(target.item)
        elif target.item:
            board.view.choose(target.item)

    def _on_wheel(self, wheel: Wheel) -> None:
        board, view = self._board, self._board.view
        if board.mode:
            board.mode.scroll(wheel.down)
        elif view.page is Page.TABLE and wheel.y > view.rows_shown:
            view.scroll_body(lines=wheel.down)
        else:
            view.move(wheel.down)
