"""The request behind `retry`, the board's `r` and the menu's entry."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.protocol import Answer, Handlers, TargetRequest
from tmux_agents.features.messages.messenger import Messenger, message_ids
from tmux_agents.features.messages.retries import Retries
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class RetryRequest(TargetRequest):
    now: bool = False


class RetryRequests:
    def __init__(
        self, watcher: Watcher, retries: Retries, messenger: Messenger, rows: MessageRows
    ) -> None:
        self._watcher, self._retries, self._messenger, self._rows = (
            watcher,
            retries,
            messenger,
            rows,
        )
        self.handlers: Handlers = {"retry": self._retry}

    async def _retry(self, request: RetryRequest) -> Answer:
        [message_id] = message_ids(request.peer.request_id, 1)
        agent = await self._watcher.find(request.target)
        caller = await caller_of(self._watcher, request.peer)
        # A request that is repeated after a crash finds its message in the store.
        message = self._rows.get(message_id) or self._retries.retry(
            caller, agent, message_id, now=request.now
        )
        sent = await self._messenger.follow(caller, message)
        return {**sent.as_json(), "agent": self._watcher.roster.info_of(agent.id).as_json()}
