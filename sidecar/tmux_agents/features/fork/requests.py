"""The request behind `fork`."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.protocol import Answer, Handlers
from tmux_agents.core.recipe import Recipe
from tmux_agents.features.launch.choices import LaunchChoices
from tmux_agents.features.launch.launches import Launches
from tmux_agents.features.launch.plan import Plan
from tmux_agents.features.launch.planner import Planner
from tmux_agents.features.launch.requests import answer_for, order_of
from tmux_agents.features.launch.surroundings import SurroundingsRequest
from tmux_agents.features.messages.messenger import Messenger
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class ForkRequest(SurroundingsRequest):
    # A live or an exited agent, or a conversation's id.
    target: str
    # A kind or a preset.
    kind: str | None = None
    name: str | None = None
    worktree: str | None = None
    prompt: str | None = None
    model: str | None = None
    effort: str | None = None
    permissions: str | None = None
    split: bool = False

    @property
    def recipe(self) -> Recipe:
        flags = ("kind", "name", "worktree", "prompt", "model", "effort", "permissions", "split")
        return Recipe(**{flag: getattr(self, flag) for flag in flags})


class ForkRequests:
    def __init__(
        self,
        watcher: Watcher,
        planner: Planner,
        choices: LaunchChoices,
        launches: Launches,
        messenger: Messenger,
    ) -> None:
        self._watcher, self._planner, self._choices = watcher, planner, choices
        self._launches, self._messenger = launches, messenger
        self.handlers: Handlers = {"fork": self._fork}

    async def _fork(self, request: ForkRequest) -> Answer:
        # These are imported late, so that a sidecar that never forks does not hold them.
        from tmux_agents.features.fork.fork_plan import ForkPlanner
        from tmux_agents.features.fork.source import find_source

        watcher = self._watcher
        order = await order_of(watcher, request)

        async def make_plan() -> Plan:
            source = await find_source(watcher, self._choices, request.target, order.around)
            planner = ForkPlanner(self._planner, self._choices, watcher.config, order.around)
            return await planner.plan(source, request.recipe)

        launched = await self._launches.start_one(order, make_plan)
        return await answer_for(watcher, self._messenger, order, launched)
