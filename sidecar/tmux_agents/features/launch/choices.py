"""What can be started or resumed, for menus and forms."""

from __future__ import annotations

import asyncio
import itertools

from tmux_agents.core.recipe import Recipe
from tmux_agents.features.launch import conversations
from tmux_agents.features.launch.shell_environment import ShellEnvironment, locate
from tmux_agents.features.plugin.config_reload import ConfigReload
from tmux_agents.server.request_socket import Answer, Handler, Request
from tmux_agents.watcher.watcher import Watcher

_RECENT = 30


class OfferRequests:
    def __init__(
        self, watcher: Watcher, config_reload: ConfigReload, shell: ShellEnvironment
    ) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self._config_reload, self._shell = config_reload, shell
        self.handlers: dict[str, Handler] = {
            "choices": self._choices,
            "conversations": self._conversations,
            "search_path": self._search_path,
        }

    async def _search_path(self, request: Request) -> Answer:
        return {"path": (await self._shell.variables(request["path"]))["PATH"]}

    async def _conversations(self, request: Request) -> Answer:
        """The recent ones that no agent here has open, and the kinds with a picker of their own."""
        self._config_reload.check_config()
        config_dirs = await config_dirs_of(self._watcher, self._shell, request)
        open_now = {agent.conversation_id for agent in self._roster}
        closed = (
            r
            for r in conversations.recent(config_dirs, self._roster.exited_rows())
            if r.past.id not in open_now
        )
        found = await asyncio.to_thread(lambda: list(itertools.islice(closed, _RECENT)))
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
            for each in found
        ]
        pickers = {s.profile.kind: s.profile.label for s in config_dirs if s.profile.launch.picker}
        return {"conversations": listed, "pickers": pickers}

    async def _choices(self, request: Request) -> Answer:
        """What a menu can offer: the installed kinds, then the presets; and recent directories."""
        self._config_reload.check_config()
        config, here = self._watcher.config, request["here"] or "/"
        variables = await self._shell.variables(None, again=bool(request["again"]))
        kinds = {kind: Recipe(kind=kind) for kind in config.profiles}
        choices = []
        for name, recipe in (kinds | dict(config.presets)).items():
            profile = config.profiles[recipe.kind or ""]
            defaults = config.at(here).agents.get(profile.kind, Recipe())
            whole, is_kind = recipe.over(defaults), name in kinds
            program = (whole.command or profile.launch.command)[0]
            choices.append(
                {
                    "name": name,
                    "kind": profile.kind,
                    "label": profile.label if is_kind else name,
                    "key": whole.key or profile.launch.key if is_kind else recipe.key,
                    "installed": locate(program, {**variables, **whole.env}, here) is not None,
                    "preset": not is_kind,
                }
            )
        used = [*self._roster.infos.values(), *self._roster.exited()]
        directories = list(dict.fromkeys(info.cwd for info in used if info.cwd))[:_RECENT]
        return {"choices": choices, "directories": directories, "warnings": config.problems}


async def config_dirs_of(
    watcher: Watcher, shell: ShellEnvironment, request: Request
) -> list[conversations.ConfigDir]:
    environment = await shell.whole(await shell.variables(None))
    environment |= request["variables"] or {}
    return conversations.find_config_dirs(watcher.config, environment, watcher.roster.exited_rows())
