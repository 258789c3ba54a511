"""The requests with which menus and forms find out what can be started or resumed."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.core.states import State
from tmux_agents.features.launch.choices import LaunchChoices
from tmux_agents.features.launch.launch_worktrees import outlook_for
from tmux_agents.features.launch.planner import Planner, efforts_for
from tmux_agents.features.launch.requests import RecipeRequest
from tmux_agents.features.launch.shell_environment import ShellEnvironment
from tmux_agents.features.launch.surroundings import SurroundingsRequest
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class EffortsRequest(RecipeRequest):
    # Whether the agent's models are wanted too.
    models: bool = False


@dataclass(frozen=True, kw_only=True)
class KnownRequest(Request):
    # Whether to add the config folders that the user's shell leads to.
    with_shell: bool = False


class ChoiceRequests:
    def __init__(
        self, watcher: Watcher, choices: LaunchChoices, planner: Planner, shell: ShellEnvironment
    ) -> None:
        self._watcher, self._choices, self._planner, self._shell = watcher, choices, planner, shell
        self.handlers: Handlers = {
            "choices": self._list_choices,
            "efforts": self._efforts,
            "worktree_outlook": self._worktree_outlook,
            "conversations": self._conversations,
            "known_conversations": self._known_conversations,
            "search_path": self._search_path,
        }

    async def _list_choices(self, request: SurroundingsRequest) -> Answer:
        choices = await self._choices.for_any_directory(request.here or "/")
        return {
            "choices": [asdict(choice) for choice in choices],
            "directories": self._choices.recent_directories(),
            "hosts": list(self._watcher.config.hosts),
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

    async def _worktree_outlook(self, request: RecipeRequest) -> Answer:
        around = request.surroundings(self._watcher)
        plan = await self._choices.outline(request.what, request.recipe, around)
        return asdict(await in_own_thread(outlook_for, plan))

    async def _conversations(self, request: SurroundingsRequest) -> Answer:
        """List the conversations that can be resumed, and the kinds that have their own picker."""
        self._watcher.check_config()
        exited = await self._watcher.roster.exited.all()
        config_dirs = await self._choices.config_dirs(request.variables, exited)
        listed = [
            {
                "id": each.past.id,
                "kind": each.config_dir.profile.kind,
                "name": each.agent.info.name if each.agent else None,
                "cwd": directory.path,
                "gone": directory.gone,
                "branch": each.agent.info.branch if each.agent else None,
                "task": each.past.conversation.task,
                "updated": int(each.updated),
            }
            for each, directory in await self._choices.recent_conversations(config_dirs, exited)
        ]
        profiles = [each.profile for each in config_dirs]
        pickers = {profile.kind: profile.label for profile in profiles if profile.launch.picker}
        return {"conversations": listed, "pickers": pickers}

    async def _known_conversations(self, request: KnownRequest) -> Answer:
        """Tell a search which agent has or last had each conversation, and where else to look."""
        roster = self._watcher.roster
        exited = await roster.exited.all()
        config_dirs = await self._choices.config_dirs({}, exited) if request.with_shell else []
        agents = {
            info.conversation_id: {
                "name": info.name,
                "branch": info.branch,
                "is_live": info.state is not State.EXITED,
            }
            for info in (*(row.info for row in reversed(exited)), *roster.infos.values())
            if info.conversation_id
        }
        homes = [(each.profile.kind, each.home) for each in config_dirs]
        return {"agents": agents, "config_dirs": homes}

    async def _search_path(self, request: SurroundingsRequest) -> Answer:
        return {"path": (await self._shell.variables(request.path))["PATH"]}
