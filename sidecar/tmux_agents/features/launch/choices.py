"""Finding out what can be started or resumed, without starting anything."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from tmux_agents.agents.config_dirs import ConfigDir, find_config_dirs
from tmux_agents.core.errors import Failure
from tmux_agents.core.recipe import LaunchChoice, Recipe
from tmux_agents.features.launch import conversations
from tmux_agents.features.launch.plan import Plan
from tmux_agents.features.launch.planner import Planner
from tmux_agents.features.launch.resume_directory import ResumeDirectory, resume_directory
from tmux_agents.features.launch.shell_environment import ShellEnvironment, locate
from tmux_agents.features.launch.surroundings import Surroundings
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.store.agent_rows import StoredAgent
from tmux_agents.watcher.watcher import Watcher

_RECENT = 30
# How many conversations are opened to find those. Most of them may have lost their directories.
_TRIED = 150
# How many exited agents the recent directories are taken from.
_SEARCHED = 300


class LaunchChoices:
    def __init__(self, watcher: Watcher, planner: Planner, shell: ShellEnvironment) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self._planner, self._shell = planner, shell

    async def kinds_and_presets(self, here: str, *, again: bool = False) -> list[LaunchChoice]:
        """With `again`, ask the user's shell for its PATH again, which can take seconds."""
        self._watcher.check_config()
        config = self._watcher.config
        variables = await self._shell.variables(None, again=again)
        kinds = {kind: Recipe(kind=kind) for kind in config.profiles}
        choices = []
        for name, recipe in (kinds | dict(config.presets)).items():
            profile = config.profiles[recipe.kind or ""]
            # A preset's own directory decides its repository, and where a relative command is.
            cwd = os.path.join(here, recipe.cwd or "")
            defaults = config.at(cwd).agents.get(profile.kind, Recipe())
            whole, is_kind = recipe.over(defaults), name in kinds
            program = (whole.command or profile.launch.command)[0]
            choices.append(
                LaunchChoice(
                    name=name,
                    kind=profile.kind,
                    label=profile.label if is_kind else name,
                    key=whole.key or profile.launch.key if is_kind else recipe.key,
                    installed=locate(program, {**variables, **whole.env}, cwd) is not None,
                    preset=not is_kind,
                )
            )
        return choices

    async def for_any_directory(self, here: str) -> list[LaunchChoice]:
        """Also count as installed what a repository in config.toml has its own command for."""
        for again in (False, True):
            choices = await self.kinds_and_presets(here, again=again)
            found = {each.name for each in choices if each.installed}
            for root in self._watcher.config.repositories:
                found |= {
                    each.name for each in await self.kinds_and_presets(root) if each.installed
                }
            # Before saying that there is none, ask the shell whether its PATH has changed.
            if found:
                break
        return [replace(each, installed=each.name in found) for each in choices]

    def recent_directories(self) -> list[str]:
        used = [*self._roster.infos.values(), *self._roster.exited.latest(_SEARCHED)]
        return list(dict.fromkeys(info.cwd for info in used if info.cwd))[:_RECENT]

    async def config_dirs(
        self, variables: Mapping[str, str], exited: Sequence[StoredAgent]
    ) -> list[ConfigDir]:
        """List the config folders that these variables lead to, and that these agents used."""
        environment = await self._shell.whole(await self._shell.variables(None))
        used = [(row.info.kind, row.origin.home) for row in exited]
        found = find_config_dirs(self._watcher.config, {**environment, **variables}, used)
        return [each for each in found if each.profile.launch.resume]

    async def recent_conversations(
        self, config_dirs: list[ConfigDir], exited: Sequence[StoredAgent]
    ) -> list[tuple[conversations.Resumable, ResumeDirectory]]:
        """List the latest conversations that no live agent has open, and that can go on."""
        open_now = {agent.conversation_id for agent in self._roster}
        recent = conversations.recent(config_dirs, exited)
        tried = itertools.islice(recent, _TRIED)
        closed = (each for each in tried if each.past.id not in open_now)
        return await in_own_thread(
            lambda: list(itertools.islice(_with_directories(closed), _RECENT))
        )

    async def outline(self, what: str, asked: Recipe, around: Surroundings) -> Plan:
        """Begin the plan for a kind or a preset, as far as finding its program."""
        config = self._watcher.config
        plan = await self._planner.outline(config, what, asked, around.directory, around.path)
        adapter = plan.profile.adapter
        # It gets the caller's own config folder, unless the user's settings name another.
        variable = adapter.home_variable if adapter else ""
        if variable not in plan.recipe.env and (home := around.variables.get(variable)):
            plan.set_variable(variable, home)
        return plan


def _with_directories(
    found: Iterable[conversations.Resumable],
) -> Iterator[tuple[conversations.Resumable, ResumeDirectory]]:
    for each in found:
        with contextlib.suppress(Failure):
            yield each, resume_directory(each)
