"""One agent's messages, with keys that cancel, edit, release and resend them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rich.text import Text

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.message import (
    EDITABLE,
    FAILED_TURN,
    TROUBLED,
    WAITING,
    Message,
    MessageStatus,
)
from tmux_agents.core.text import one_line, shorten
from tmux_agents.features.messages.status_text import describe_status
from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.frame import Line, Target, filled, plain, wrapped
from tmux_agents.ui.board.key_guard import Care, Press, Subject
from tmux_agents.ui.board.mode import Mode
from tmux_agents.ui.board.text_prompt import TextPrompt
from tmux_agents.ui.monitor.feed import Focus
from tmux_agents.ui.tables import age
from tmux_agents.ui.terminal.input_decoder import Key, Paste

_CANCELLABLE = (MessageStatus.QUEUED, MessageStatus.HELD, *TROUBLED)
_RESENDABLE = (*TROUBLED, MessageStatus.CANCELLED)
_STEPS = {"Up": -1, "k": -1, "Down": 1, "j": 1, "PPage": -10, "NPage": 10}
_STYLES = {
    **dict.fromkeys(WAITING, "yellow"),
    **dict.fromkeys(TROUBLED, "red"),
    MessageStatus.DELIVERED: "dim",
    MessageStatus.CANCELLED: "dim",
}
# On a narrower board, the rows leave out the sender and the age.
_WIDE = 60


class OutboxPage(Mode):
    ignores_sentences = True

    def __init__(self, board: Board, agent: AgentInfo) -> None:
        self._board, self._agent, self._controller = board, agent, board.controller
        # This is None until the first answer. A message keeps its row while the page is open.
        self._messages: list[Message] | None = None
        self._index = self._top = 0
        self._is_fetching = self._is_stale = False
        self.on_update()

    @property
    def _chosen(self) -> Message | None:
        return self._messages[self._index] if self._messages else None

    def bindings(self) -> Sequence[Binding]:
        def on_message(
            key: str,
            label: str,
            statuses: Sequence[MessageStatus],
            run: Callable[[Message], object],
        ) -> Binding:
            chosen = self._chosen
            obstacle = f"That message is {chosen.status}." if chosen else "It has no messages."
            can = chosen is not None and chosen.status in statuses
            return Binding(
                [key],
                label,
                "",
                lambda _: chosen and run(chosen),
                Care.DRAWN,
                None if can else obstacle,
            )

        is_held = any(m.reason == FAILED_TURN or m.is_stalled for m in self._messages or ())
        no_hold = None if is_held else "No failed turn holds a message."
        return (
            on_message("e", "edit", EDITABLE, self._begin_edit),
            on_message("c", "cancel", _CANCELLABLE, self._cancel),
            on_message("r", "resend", _RESENDABLE, self._resend),
            Binding(["R"], "release", "", self._release, Care.DRAWN, no_hold),
            Binding(list(_STEPS), "", "", lambda key: self.scroll(_STEPS[key]), only_moves=True),
            Binding(["Escape", "o", "q", "C-c"], "back", "", self._close, essential=True),
        )

    def on_other_input(self, event: Key | Paste, press: Press) -> None:
        self._board.guard.note_ignored(press)

    def page(self, width: int, height: int) -> list[Line]:
        title = Line(self._board.view.title("outbox"))
        if not (self._messages and self._chosen):
            return [title, Line(Text("" if self._messages is None else "  No messages."))]
        status = wrapped(one_line(describe_status(self._chosen.as_json())), width)[: height // 3]
        room = max(1, height - 2 - min(3, height // 3))
        self._top = max(0, min(self._top, self._index), self._index - room + 1)
        rows = [self._row(each, width) for each in self._messages[self._top : self._top + room]]
        rule = Line(Text("─" * width, "dim"))
        return [
            title,
            *filled(rows, min(room, len(self._messages))),
            rule,
            *plain(map(Text, status)),
        ]

    def focus(self) -> Focus:
        return Focus()

    def subject(self, chosen: Subject) -> Subject:
        return Subject(self._agent.id, context=(self, self._chosen and self._chosen.id))

    def choose(self, item: str) -> None:
        ids = [message.id for message in self._messages or ()]
        self._index = ids.index(item) if item in ids else self._index

    def scroll(self, down: int) -> None:
        self._index = max(0, min(self._index + down, len(self._messages or ()) - 1))

    def on_update(self) -> None:
        if self._is_fetching:
            self._is_stale = True
            return
        self._is_fetching, self._is_stale = True, False
        self._board.in_background(
            lambda: self._controller.messages(self._agent.id),
            self._take,
            self._fetch_failed,
            must_finish=False,
        )

    def _take(self, messages: list[Message]) -> None:
        is_first = self._messages is None
        merged = {each.id: each for each in (*(self._messages or ()), *messages)}
        self._messages, self._is_fetching = list(merged.values()), False
        if is_first:
            open_ones = (n for n, each in enumerate(messages) if each.status in _CANCELLABLE)
            self._index = next(open_ones, max(0, len(messages) - 1))
        if self._is_stale:
            self.on_update()

    def _fetch_failed(self, failure: Failure) -> None:
        self._is_fetching = False
        self._board.warn(str(failure))

    def _row(self, message: Message, width: int) -> Line:
        is_chosen = message is self._chosen
        sender = shorten(one_line(message.sender), 12)
        more = f"{sender:<12} {age(message.created):<5} " if width >= _WIDE else ""
        status = f"{message.status:<11} " if width >= _WIDE else f"{message.status} "
        text = Text.assemble(
            "> " if is_chosen else "  ",
            (status, "" if is_chosen else _STYLES[message.status]),
            more + one_line(message.preview),
            style="reverse" if is_chosen else "",
        )
        text.truncate(width, overflow="ellipsis", pad=True)
        return Line(text, [Target(item=message.id)])

    def _begin_edit(self, message: Message) -> None:
        def save(prompt: TextPrompt) -> None:
            text = prompt.text

            def saved(edited: Message) -> None:
                prompt.close()
                self._board.say("Saved." + " Press r to send it." * (edited.status in _RESENDABLE))
                self.on_update()

            self._board.in_background(
                lambda: self._controller.edit(message.id, text), saved, prompt.fail
            )

        # This blocks, or what is typed meanwhile would be taken for this page's keys.
        try:
            text = self._controller.message_text(message.id)
        except Failure as failure:
            self._board.warn(str(failure))
        else:
            heading = f"Edit the message to {message.to}:"
            self._board.open(TextPrompt(self._board, heading, save, text=text, verb="save"))

    def _cancel(self, message: Message) -> None:
        self._board.in_background(lambda: [self._controller.cancel(message.id)], self._tell)

    def _resend(self, message: Message) -> None:
        self._board.in_background(lambda: [self._controller.resend(message.id)], self._tell)

    def _release(self, _key: str) -> None:
        self._board.in_background(lambda: self._controller.release(self._agent.id), self._tell)

    def _tell(self, messages: list[Message]) -> None:
        self._board.say("; ".join(describe_status(each.as_json()) for each in messages[:3]))
        self.on_update()

    def _close(self, _key: str) -> None:
        self._board.close(self)
