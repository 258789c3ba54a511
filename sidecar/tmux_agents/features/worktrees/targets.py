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
    agent, name = await watcher.find_live_or_exited(name), name.strip()
    exited = watcher.roster.exited.get(agent.id) if agent else None
    config, ended = watcher.config, exited.verdict.since if exited else None
    found = await in_own_thread(_of_agent, config, agent, environment) if agent else None
    if found and ended is None:
        return found
    if found and ended and found.worktree and not found.worktree.existed_at(ended):
        found = None
    branch = await in_own_thread(_of_branch, config, name, here, environment)
    if found and branch and found.repository.common_dir != branch.repository.common_dir:
        both = f"{name} is an agent that worked in {found.checkout.root}, and also a branch here"
        raise Failure("usage", f"{both}; say {agent.id if agent else ''} or refs/heads/{name}")
    if target := found or branch:
        return target
    if agent:
        raise Failure("not_found", f"what {agent.name} worked in, {agent.cwd}, has been removed")
    hint = "`tmux-agents list --all` and `tmux-agents worktree list` show the names"
    raise Failure("not_found", f"{name!r} is no agent, and no checkout here has it; {hint}")


def _of_agent(
    config: Config, agent: AgentInfo, environment: Mapping[str, str] | None
) -> Target | None:
    if agent.remote:
        cause = f"{agent.name} is reached through {agent.remote}"
        raise Failure("not_found", f"{cause}, and has no directory on this machine")
    place = agent.worktree.path if agent.worktree else agent.cwd
    if place and os.path.isdir(place):
        checkout = checkout_of(place)
        # What is left of a broken worktree must not be taken for the checkout around it.
        if checkout is None or (agent.worktree and checkout.root != place):
            raise Failure("usage", f"{agent.name} works in {place}, which is no git checkout")
        repository = configured_repository(config, place, environment)
        worktree = next((w for w in repository.worktrees() if w.checkout == checkout), None)
        return Target(repository, checkout, worktree, agent)
    if place and agent.repository and os.path.isdir(agent.repository):
        # Its folder is missing, but git may still have it registered.
        repository = configured_repository(config, agent.repository, environment)
        if worktree := repository.worktree_at(place):
            return Target(repository, worktree.checkout, worktree, agent)
    return None


def _of_branch(
    config: Config, name: str, here: str, environment: Mapping[str, str] | None
) -> Target | None:
    try:
        repository = configured_repository(config, here, environment)
    except Failure:
        return None
    worktrees, branch = repository.worktrees(), name.removeprefix("refs/heads/").rstrip("/")
    on_branch = [each for each in worktrees if each.branch == branch]
    if found := on_branch or [each for each in worktrees if branch in (each.name, each.path)]:
        return Target(repository, found[0].checkout, found[0], None)
    main = repository.main_checkout()
    return Target(repository, main, None, None) if main and main.branch == branch else None
