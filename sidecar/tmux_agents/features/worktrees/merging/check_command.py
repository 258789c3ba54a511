"""Runs the user's `check` command in a worktree."""

from __future__ import annotations

from collections.abc import Callable

from tmux_agents.features.worktrees.merging.merge_failures import check_failed
from tmux_agents.features.worktrees.repository import Repository, Worktree
from tmux_agents.host.busy_folders import run_marking_busy
from tmux_agents.host.programs import Watch
from tmux_agents.host.slow_work import from_any_thread, in_own_thread

_PATIENCE = 3600


async def run_check(
    repository: Repository,
    worktree: Worktree,
    into: str,
    command: str,
    progress: Callable[[str], None],
) -> None:
    path = worktree.path
    own = {"TMUX_AGENTS_REPOSITORY": repository.path, "TMUX_AGENTS_BASE": into}
    environment = {**repository.git.at(path).environment, **own}
    progress(f"Running {command}")
    argv, watch = ["/bin/sh", "-c", command], Watch(from_any_thread(progress))
    try:
        ran = await in_own_thread(run_marking_busy, path, argv, path, environment, _PATIENCE, watch)
    finally:
        # This ends it if the caller has hung up.
        watch.called_off.set()
    if not ran.ok:
        raise check_failed(worktree.name, command, ran.output + ran.errors)
