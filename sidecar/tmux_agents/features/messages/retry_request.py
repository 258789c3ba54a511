"""The request behind `retry`, the board's `r` and the menu's entry."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Handlers, TargetRequest
from tmux_agents.core.states import State
from tmux_agents.features.messages.messenger import Messenger, message_ids
from tmux_agents.features.messages.retries import Retries
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.features.teamwork.target_lists import ALL, targets_in
from tmux_agents.features.teamwork.target_results import result_for_each
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class RetryRequest(TargetRequest):
    now: bool = False


@dataclass(frozen=True, kw_only=True)
class RetryEachRequest(RetryRequest):
    # These are the ids that `find_targets` gave for `target`.
    targets: tuple[str, ...]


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
        self.handlers: Handlers = {"retry": self._retry, "retry_each": self._retry_each}

    async def _retry(self, request: RetryRequest) -> Answer:
        [message_id] = message_ids(request.peer.request_id, 1)
        agent = await self._watcher.find(request.target)
        caller = await caller_of(self._watcher, request.peer)
        return await self._continue(request, caller, agent.id, message_id)

    async def _retry_each(self, request: RetryEachRequest) -> Answer:
        roster, targets = self._watcher.roster, request.targets
        ids = dict(zip(targets, message_ids(request.peer.request_id, len(targets)), strict=True))
        if ALL in targets_in(request.target):
            failed = {agent.id for agent in roster if agent.verdict.state is State.ERROR}
            targets = tuple(each for each in targets if each in failed or self._rows.get(ids[each]))
        if not targets:
            raise Failure("not_found", "no agent has failed")
        caller = await caller_of(self._watcher, request.peer)
        answer = await result_for_each(
            roster, targets, lambda each: self._continue(request, caller, each, ids[each])
        )
        return {"messages": [r["message"] for r in answer["results"] if "message" in r], **answer}

    async def _continue(
        self, request: RetryRequest, caller: Caller | None, agent_id: str, message_id: str
    ) -> Answer:
        roster = self._watcher.roster
        # A request that is repeated after a crash finds its message in the store.
        message = self._rows.get(message_id) or self._retries.retry(
            caller, roster.live(agent_id), message_id, now=request.now
        )
        sent = await self._messenger.follow(caller, message)
        return {"message": sent.message.as_json(), "agent": roster.info_of(agent_id).as_json()}
