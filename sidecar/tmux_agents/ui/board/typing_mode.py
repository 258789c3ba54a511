"""Types into an agent's pane from the board, until Ctrl-]."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from rich.text import Text

from tmux_agents.client.controller import Keystroke
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.dialog import CONSENTS
from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line
from tmux_agents.ui.board.binding import Binding, key_name
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.frame import Line, plain, wrapped
from tmux_agents.ui.board.key_guard import Care, Press, Subject
from tmux_agents.ui.board.mode import Mode
from tmux_agents.ui.monitor.feed import Focus
from tmux_agents.ui.terminal.input_decoder import Key, Paste


class TypingMode(Mode):
    """When its keys cannot be passed on it stays open, or they would become the board's keys."""

    def __init__(self, board: Board, agent: AgentInfo) -> None:
        self._board, self._agent = board, agent
        # A dialog's id changes as the user types in it. `_began_as` is the first that we saw.
        self._dialog = self._began_as = board.subject.dialog
        self._queue: deque[Keystroke] = deque()
        self._is_sending = False
        # A dialog has come or gone since the last key, and the next may still be meant for it.
        self._has_changed = False
        # Why keys are being dropped, until the user presses Tab.
        self._paused_by = ""
        self._scrolled = 0

    def bindings(self) -> Sequence[Binding]:
        leave = Binding(["C-]"], "back to the board", "", self._leave, essential=True)
        if self._paused_by:
            return Binding(["Tab"], "go on typing", "", self._go_on, Care.DRAWN), leave
        # This is only a hint, which is dim for as long as a dialog would get no key.
        care = Care.SETTLED if self._dialog or self._has_changed else Care.NONE
        return Binding([], "go to its pane", "", str, care, shown_as="Keys"), leave

    def on_other_input(self, event: Key | Paste, press: Press) -> None:
        board, self._scrolled = self._board, 0
        if self._paused_by:
            board.warn(f"Not typed: {key_name(press.key) or 'the paste'}")
        elif not board.guard.saw_agent(press, self._agent.id):
            self._pause(f"Keys came before {self._agent.name} was on the screen")
        elif refusal := self._refusal(press):
            board.warn(f"Not typed: {refusal}.")
        else:
            self._queue.append(self._keystroke(event))
            self._send_next()

    def page(self, width: int, height: int) -> list[Line]:
        name, room = one_line(self._agent.name), max(1, height - 1)
        style = "bold reverse yellow" if self._paused_by else "bold reverse cyan"
        title = f" {'Not typing' if self._paused_by else 'Typing'} into {name}".ljust(width)
        screen = self._board.view.screen_lines(self._agent.id, cursor=True)
        self._scrolled = max(0, min(self._scrolled, len(screen) - room))
        return [Line(Text(title, style)), *screen[: len(screen) - self._scrolled][-room:]]

    def prompt(self, width: int, height: int) -> list[Line]:
        if not self._paused_by:
            return []
        parts = wrapped(f"{one_line(self._paused_by)}. Keys are dropped.", width)
        return plain(Text(part, "bold yellow") for part in parts[:height])

    def focus(self) -> Focus:
        return Focus(screen=self._agent.id, typing=True)

    def subject(self, chosen: Subject) -> Subject:
        return Subject(self._agent.id, self._began_as, (self, self._paused_by))

    def scroll(self, down: int) -> None:
        self._scrolled -= down

    def on_update(self) -> None:
        row, before = self._board.view.live_row(self._agent.id), self._dialog
        self._dialog = row.dialog.id if row and row.dialog else None
        is_another = self._dialog != before and not (row and before in row.earlier_dialogs)
        if is_another:
            self._began_as, self._has_changed = self._dialog, True
        if row is None:
            self._pause(f"{self._agent.name} has exited")
        elif is_another and row.dialog and (not before or row.dialog.reason in CONSENTS):
            # Someone who types without looking would go on, and answer it.
            self._pause("A dialog has opened")

    def _refusal(self, press: Press) -> str | None:
        if self._dialog is None and not self._has_changed:
            return None
        # Quick typing arrives several keys at a time.
        press = press._replace(alone=True)
        refusal = self._board.guard.judge(press, self._board.subject, Care.SETTLED)
        self._has_changed = refusal is not None
        return refusal

    def _keystroke(self, event: Key | Paste) -> Keystroke:
        if isinstance(event, Key) and not event.text:
            return Keystroke(self._dialog, key=event.name)
        return Keystroke(self._dialog, text=event.text, paste=isinstance(event, Paste))

    def _send_next(self) -> None:
        if self._is_sending or not self._queue:
            return
        stroke, self._is_sending = self._queue.popleft(), True
        # In a dialog any letter may be the answer, so each of them is checked by itself.
        while self._queue and _is_plain_text(stroke) and _is_plain_text(self._queue[0]):
            stroke = replace(stroke, text=f"{stroke.text}{self._queue.popleft().text}")
        self._board.in_background(
            lambda: self._board.controller.type(self._agent.id, stroke), self._sent, self._failed
        )

    def _sent(self, _: None) -> None:
        self._is_sending = False
        self._send_next()

    def _failed(self, failure: Failure) -> None:
        self._is_sending = False
        self._pause(f"Not typed: {failure}")
        if self._board.mode is not self:
            self._board.warn(self._paused_by)

    def _pause(self, reason: str) -> None:
        self._queue.clear()
        self._paused_by = reason

    def _go_on(self, _key: str) -> None:
        if self._board.view.live_row(self._agent.id):
            self._paused_by = ""

    def _leave(self, _key: str) -> None:
        self._board.close(self)


def _is_plain_text(stroke: Keystroke) -> bool:
    return stroke.text is not None and not stroke.paste and stroke.dialog is None
