"""The requests behind `spawn`, `run` and `resume`."""

from __future__ import annotations

import uuid
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Handlers
from tmux_agents.core.recipe import SPAWN_FLAGS, Recipe
from tmux_agents.core.states import State
from tmux_agents.features.launch.launches import Launches, LaunchOrder, LaunchResult
from tmux_agents.features.launch.surroundings import SurroundingsRequest
from tmux_agents.features.messages.messenger import Messenger
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class RecipeRequest(SurroundingsRequest):
    # A kind or a preset.
    what: str
    cwd: str | None = None
    name: str | None = None
    model: str | None = None
    effort: str | None = None
    permissions: str | None = None
    prompt: str | None = None
    role: str | None = None
    worktree: str | None = None
    split: bool = False
    args: tuple[str, ...] = ()

    @property
    def recipe(self) -> Recipe:
        flags = {flag: getattr(self, flag) for flag in SPAWN_FLAGS}
        return Recipe(**flags, split=self.split or None, args=self.args)


@dataclass(frozen=True, kw_only=True)
class SpawnRequest(RecipeRequest):
    picker: bool = False
    wait: bool = False
    deadline: float | None = None


@dataclass(frozen=True, kw_only=True)
class ResumeRequest(SurroundingsRequest):
    # An exited agent, or a conversation's id.
    target: str
    kind: str | None = None
    name: str | None = None
    split: bool = False


class LaunchRequests:
    def __init__(self, watcher: Watcher, launches: Launches, messenger: Messenger) -> None:
        self._watcher, self._launches, self._messenger = watcher, launches, messenger
        self.handlers: Handlers = {"spawn": self._spawn, "resume": self._resume}

    async def _spawn(self, request: SpawnRequest) -> Answer:
        order = await self._order(request)
        launched = await self._launches.spawn(
            order, request.what, request.recipe, picker=request.picker, needs_prompt=request.wait
        )
        return await self._answer(order, launched, wait=request.wait, deadline=request.deadline)

    async def _resume(self, request: ResumeRequest) -> Answer:
        order = await self._order(request)
        launched = await self._launches.resume(
            order, request.target, kind=request.kind, name=request.name, split=request.split
        )
        return await self._answer(order, launched)

    async def _order(self, request: SurroundingsRequest) -> LaunchOrder:
        try:
            agent_id = uuid.UUID(request.peer.request_id, version=4)
        except ValueError:
            raise Failure("usage", "the `id` of this request must be 32 hex digits") from None
        self._watcher.check_config()
        await self._watcher.observe(rescan=True)
        caller = await caller_of(self._watcher, request.peer)
        return LaunchOrder(agent_id, caller, request.surroundings(self._watcher))

    async def _answer(
        self,
        order: LaunchOrder,
        launched: LaunchResult,
        *,
        wait: bool = False,
        deadline: float | None = None,
    ) -> Answer:
        agent, warnings = launched.agent, list(launched.warnings)
        answer: Answer = {}
        if launched.messages:
            last = launched.messages[-1]
            sent = await self._messenger.follow(order.caller, last, wait=wait, deadline=deadline)
            answer = sent.as_json()
        if agent.verdict.state in (State.STARTING, State.UNKNOWN):
            warnings.append(f"{agent.name} runs, but its composer does not show; look at its pane")
        warnings += answer.get("warnings", [])
        info = self._watcher.roster.info_of(agent.id)
        return {**answer, "agent": info.as_json(), "warnings": warnings}
