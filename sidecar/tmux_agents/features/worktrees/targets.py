"""Finds the checkout that a TARGET means: a live agent's, an exited agent's, or a branch's."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tmux_agents.agents.config import Config
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.repository import Repository, Worktree, repository_of
from tmux_agents.host.git import Checkout, checkout_of
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True)
class Target:
    repository: Repository
    checkout: Checkout
    # None for the main checkout.
    worktree: Worktree | None
    # The agent that was named, if one was.
    agent: AgentInfo | None


def configured_repository(
    config: Config, directory: str, environment: Mapping[str, str] | None = None
) -> Repository:
    found = repository_of(directory, environment)
    return replace(found, configured_folder=config.in_repository(directory, found.path).folder)


async def find_target(
    watcher: Watcher, name: str, here: str, environment: Mapping[str, str] | None = None
) -> Target:
    """A name is tried as an agent first, and then as a branch of the repository at `here`."""
    agent = await watcher.find_live_or_exited(name)
    return await in_own_thread(_locate, watcher.config, name.strip(), agent, here, environment)


def _locate(
    config: Config,
    name: str,
    agent: AgentInfo | None,
    here: str,
    environment: Mapping[str, str] | None,
) -> Target:
    if agent and agent.remote:
        cause = f"{agent.name} is reached through {agent.remote}"
        raise Failure("not_found", f"{cause}, and has no directory on this machine")
    place = agent and (agent.worktree.path if agent.worktree else agent.cwd)
    if agent and place and os.path.isdir(place):
        checkout = checkout_of(place)
        # What is left of a broken worktree must not be taken for the checkout around it.
        if checkout is None or (agent.worktree and checkout.root != place):
            raise Failure("usage", f"{agent.name} works in {place}, which is no git checkout")
        repository = configured_repository(config, place, environment)
        worktree = next((w for w in repository.worktrees() if w.checkout == checkout), None)
        return Target(repository, checkout, worktree, agent)
    if agent:
        known = agent.repository if agent.repository and os.path.isdir(agent.repository) else None
        repository_there = configured_repository(config, known, environment) if known else None
        if repository_there and place and (worktree := repository_there.worktree_at(place)):
            return Target(repository_there, worktree.checkout, worktree, agent)
    if found := _of_branch(config, name, here, environment):
        return found
    if agent:
        raise Failure("not_found", f"{agent.name} worked in {place}, which no longer exists")
    hint = "`tmux-agents list --all` and `tmux-agents worktree list` show the names"
    raise Failure("not_found", f"{name!r} is no agent, and no checkout here has it; {hint}")


def _of_branch(
    config: Config, branch: str, here: str, environment: Mapping[str, str] | None
) -> Target | None:
    try:
        repository = configured_repository(config, here, environment)
    except Failure:
        return None
    worktrees = repository.worktrees()
    on_branch = [each for each in worktrees if each.branch == branch]
    if found := on_branch or [each for each in worktrees if each.name == branch]:
        return Target(repository, found[0].checkout, found[0], None)
    main = repository.main_checkout()
    is_there = main and repository.branch_at(main.git_dir) == branch
    return Target(repository, main, None, None) if main and is_there else None
