"""The requests that list the user's actions, and prepare one. The front end runs it."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Handlers, Request, TargetRequest
from tmux_agents.core.user_actions import UserAction
from tmux_agents.features.launch.shell_environment import ShellEnvironment
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.watcher.description import describe
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class PrepareActionRequest(TargetRequest):
    name: str
    # The caller's PATH.
    path: str | None = None
    # The action's command, if it is from the config of another machine, whose host this is.
    command: str | None = None


class ActionRequests:
    def __init__(self, watcher: Watcher, shell: ShellEnvironment) -> None:
        self._watcher, self._shell = watcher, shell
        self.handlers: Handlers = {"actions": self._list, "prepare_action": self._prepare}

    async def _list(self, request: Request) -> Answer:
        self._watcher.check_config()
        config = self._watcher.config
        answer: Answer = {"actions": [asdict(action) for action in config.actions.values()]}
        return answer | ({"warnings": config.problems} if config.problems else {})

    async def _prepare(self, request: PrepareActionRequest) -> Answer:
        """In the answer, `variables` is what the user's shell adds to tmux's environment."""
        name, command = request.name, request.command
        action = UserAction(name, "", command) if command else action_named(self._watcher, name)
        agent = await self._agent(request.target)
        await _check_directory(agent, action)
        variables = await self._shell.variables(request.path)
        return {"action": asdict(action), "agent": agent.as_json(), "variables": variables}

    async def _agent(self, target: str) -> AgentInfo:
        """Find a live agent, or else an exited one, whose work is still in its directory."""
        found = await self._watcher.find_live_or_exited(target)
        # With no such agent, this raises the error that lists the live ones.
        return found or describe(self._watcher.roster.resolve(target))


def action_named(watcher: Watcher, name: str) -> UserAction:
    watcher.check_config()
    config = watcher.config
    if action := config.actions.get(name.lower()):
        return action
    hint = "add [actions.NAME] to config.toml"
    hint = f"use one of {', '.join(config.actions)}" if config.actions else hint
    raise Failure("not_found", f"there is no action {name!r}; {'; '.join(config.problems) or hint}")


async def _check_directory(agent: AgentInfo, action: UserAction) -> None:
    cannot, cwd = f"cannot run {action.name}: {agent.name}", agent.cwd
    if agent.remote:
        raise Failure(
            "not_found",
            f"{cannot} is reached through {agent.remote}, and has no directory on this machine",
        )
    if not cwd:
        raise Failure("not_found", f"{cannot} has no known directory")
    if not await in_own_thread(lambda: os.path.isdir(cwd)):
        raise Failure("not_found", f"{cannot} worked in {cwd}, which no longer exists")
