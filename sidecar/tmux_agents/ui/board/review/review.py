"""One agent's diff and the comments on it: loading the diff, and sending the comments."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import on_host
from tmux_agents.core.message import Message
from tmux_agents.core.states import State
from tmux_agents.core.text import counted
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.review.comments import Comment, Comments, delete_orphans
from tmux_agents.ui.board.review.document import Document
from tmux_agents.ui.board.review.message import review_message
from tmux_agents.ui.diff.source import DiffSource, HostDiffSource, locate_diff


class Review:
    def __init__(self, board: Board, agent: AgentInfo) -> None:
        self._board, self.agent = board, agent
        # These are None until the first diff has come.
        self.document: Document | None = None
        self.store: Comments | None = None
        self._source: DiffSource | None = None
        # Why there is no diff to show.
        self.failure = ""
        self.is_loading = self.is_sending = False
        # When the agent's state began, as of the last load.
        self._since = agent.since

    @property
    def live_agent(self) -> AgentInfo | None:
        """The agent, or the one that has resumed its conversation."""
        row = self._board.view.live_row(self.agent.id)
        return row.agent if row else self._board.view.successor_of(self.agent)

    @property
    def may_be_stale(self) -> bool:
        live = self.live_agent
        return live is not None and (live.since != self._since or live.state is State.RUNNING)

    @property
    def is_removed(self) -> bool:
        return self._source is not None and self._source.is_removed

    def load(self) -> None:
        def fetch() -> tuple[DiffSource, Document]:
            delete_orphans()
            source = locate_diff(SidecarClient(self._board.place.call.paths), {"target": agent.id})
            return source, Document(source.read())

        def take(found: tuple[DiffSource, Document]) -> None:
            if self.document:
                self._board.say("Reloaded.")
            self._source, self.document = found
            self.store = _comments_on(self._source)
            self.is_loading, self._since = False, agent.since
            if self.document.changes.warnings:
                self._board.report("", self.document.changes.warnings)

        def fail(failure: Failure) -> None:
            self.is_loading, self.failure = False, str(failure)
            if self.document:
                self._board.warn(self.failure)

        agent = self.live_agent or self.agent
        if not self.is_loading:
            self.is_loading, self.failure = True, ""
            self._board.in_background(fetch, take, fail, must_finish=False)

    def send(self) -> None:
        agent, source, store = self.live_agent, self._source, self.store
        if agent is None:
            hint = "Resume it first, with Esc and then r; the comments are kept."
            self._board.refuse(f"{self.agent.name} has exited. {hint}")
        elif source and store:
            self.is_sending = True
            self._board.say("Sending…")
            self._board.in_background(
                lambda: self._post(agent, source, store), self._sent, self._kept
            )

    def _post(self, agent: AgentInfo, source: DiffSource, store: Comments) -> str:
        # The agent may have moved lines since the page was loaded.
        document = Document(source.read())
        with store.sending():
            comments = store.all()
            if not (ready := finished(comments)):
                return "Another board has sent the comments."
            text = review_message(document.placed(ready), source.checkout.root, agent.cwd)
            # If a board died before it had deleted these comments, the outbox knows this id.
            which = repr([agent.id, *((each.id, each.text) for each in ready)])
            request_id = hashlib.sha256(which.encode()).hexdigest()[:32]
            message = self._board.controller.send(agent.id, text, request_id)
            try:
                for comment in ready:
                    store.drop(comment)
            except Failure as failure:
                return f"The comments were sent, so delete them here; {failure}"
        return _receipt(message, len(ready), len(comments) - len(ready))

    def _sent(self, receipt: str) -> None:
        self.is_sending = False
        self._board.say(receipt)

    def _kept(self, failure: Failure) -> None:
        self.is_sending = False
        self._board.warn(f"The comments are kept: {failure}")


def _comments_on(source: DiffSource) -> Comments:
    if isinstance(source, HostDiffSource):
        return Comments(on_host(source.host, source.checkout.root), source.made_at)
    return Comments(source.checkout.root, source.checkout.made_at)


def finished(comments: Sequence[Comment]) -> list[Comment]:
    return [comment for comment in comments if comment.draft is None]


def _receipt(message: Message, sent: int, left: int) -> str:
    kept = f" Kept {counted(left, 'unfinished comment')}." if left else ""
    return f"Put {counted(sent, 'comment')} in the outbox of {message.to}.{kept}"
