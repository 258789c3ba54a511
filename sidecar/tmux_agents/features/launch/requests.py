"""The requests behind `spawn`, `run` and `resume`, and behind the forms that lead to them."""

from __future__ import annotations

import uuid
from dataclasses import asdict, dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Handlers
from tmux_agents.core.recipe import SPAWN_FLAGS, Recipe
from tmux_agents.core.states import State
from tmux_agents.features.launch.choices import LaunchChoices
from tmux_agents.features.launch.launches import Launches, LaunchOrder, LaunchResult
from tmux_agents.features.launch.planner import Planner, efforts_for
from tmux_agents.features.launch.shell_environment import ShellEnvironment
from tmux_agents.features.launch.surroundings import LaunchRequest
from tmux_agents.features.messages.messenger import Messenger
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class RecipeRequest(LaunchRequest):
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
class EffortsRequest(RecipeRequest):
    # Whether the agent's models are wanted too.
    models: bool = False


@dataclass(frozen=True, kw_only=True)
class ResumeRequest(LaunchRequest):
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

    async def _order(self, request: LaunchRequest) -> LaunchOrder:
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


class ChoiceRequests:
    def __init__(
        self, watcher: Watcher, choices: LaunchChoices, planner: Planner, shell: ShellEnvironment
    ) -> None:
        self._watcher, self._choices, self._planner, self._shell = watcher, choices, planner, shell
        self.handlers: Handlers = {
            "choices": self._list_choices,
            "efforts": self._efforts,
            "conversations": self._conversations,
            "search_path": self._search_path,
        }

    async def _list_choices(self, request: LaunchRequest) -> Answer:
        choices = await self._choices.kinds_and_presets(request.here or "/")
        return {
            "choices": [asdict(choice) for choice in choices],
            "directories": self._choices.recent_directories(),
            "warnings": self._watcher.config.problems,
        }

    async def _efforts(self, request: EffortsRequest) -> Answer:
        """In the answer, `ask` means that the agent wants an effort and nothing has given one."""
        around = request.surroundings(self._watcher)
        plan = await self._choices.outline(request.what, request.recipe, around)
        ask = plan.profile.launch.asks_effort and not plan.expected.effort
        catalog = await self._planner.catalog(plan) if ask or request.models else None
        models = list(catalog.efforts) if catalog else []
        return {"ask": ask, "efforts": efforts_for(plan, catalog), "models": models}

    async def _conversations(self, request: LaunchRequest) -> Answer:
        """List the conversations that can be resumed, and the kinds that have their own picker."""
        self._watcher.check_config()
        config_dirs = await self._choices.config_dirs(request.variables)
        listed = [
            {
                "id": each.past.id,
                "kind": each.config_dir.profile.kind,
                "name": each.agent.info.name if each.agent else None,
                "cwd": each.past.cwd,
                "branch": each.agent.info.branch if each.agent else None,
                "task": each.past.conversation.task,
                "updated": int(each.updated),
            }
            for each in await self._choices.recent_conversations(config_dirs)
        ]
        profiles = [each.profile for each in config_dirs]
        pickers = {profile.kind: profile.label for profile in profiles if profile.launch.picker}
        return {"conversations": listed, "pickers": pickers}

    async def _search_path(self, request: LaunchRequest) -> Answer:
        return {"path": (await self._shell.variables(request.path))["PATH"]}
