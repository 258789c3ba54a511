"""The requests behind `wait` and `read`."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Handlers, Request, TargetRequest
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.states import State
from tmux_agents.features.messages.messenger import Messenger, WaitResult
from tmux_agents.features.messages.waiting import WaitOutcome
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.features.teamwork.target_results import result_for_each
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class ConditionRequest(Request):
    until: str = ""
    marker: str | None = None
    deadline: float | None = None
    with_reply: bool = False

    def states(self) -> list[State]:
        return [_state(word) for word in self.until.split(",") if word.strip()]


@dataclass(frozen=True, kw_only=True)
class WaitRequest(ConditionRequest):
    # This is an id, so that a repeated request cannot wait for another agent of the same name.
    target: str


@dataclass(frozen=True, kw_only=True)
class WaitEachRequest(ConditionRequest):
    # These are ids, from `find_targets`.
    targets: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ReadRequest(TargetRequest):
    screen: bool = False


class WaitRequests:
    def __init__(self, watcher: Watcher, messenger: Messenger) -> None:
        self._watcher, self._roster, self._messenger = watcher, watcher.roster, messenger
        self.handlers: Handlers = {
            "wait": self._wait,
            "wait_each": self._wait_each,
            "read": self._read,
        }

    async def _wait(self, request: WaitRequest) -> Answer:
        caller = await caller_of(self._watcher, request.peer)
        return await self._wait_for(request, request.states(), caller, request.target)

    async def _wait_each(self, request: WaitEachRequest) -> Answer:
        caller = await caller_of(self._watcher, request.peer)
        wait_for = partial(self._wait_for, request, request.states(), caller)
        return await result_for_each(self._roster, request.targets, wait_for)

    async def _wait_for(
        self,
        request: ConditionRequest,
        states: Collection[State],
        caller: Caller | None,
        agent_id: str,
    ) -> Answer:
        agent = self._roster.get(agent_id)
        if agent is None:
            outcome = WaitOutcome("done" if State.EXITED in states else "exited")
            return WaitResult(self._roster.info_of(agent_id), outcome).as_json()
        waited = await self._messenger.wait(caller, agent, states, request.marker, request.deadline)
        answer = waited.as_json()
        if request.with_reply and waited.outcome.word == "done":
            answer["reply"] = agent.last_reply(of_last_turn=True)
        return answer

    async def _read(self, request: ReadRequest) -> Answer:
        agent = await self._watcher.find(request.target)
        if agent.profile is None:
            raise Failure("not_permitted", f"{agent.name} only reports a state, and is never read")
        if request.screen:
            return {"reply": Screen(agent.capture.view.screen).text}
        return {"reply": agent.last_reply()}


def _state(word: str) -> State:
    try:
        return State(word.strip().lower())
    except ValueError:
        raise Failure("usage", f"{word!r} is no state; use {', '.join(State)}") from None
