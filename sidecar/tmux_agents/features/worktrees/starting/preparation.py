"""Makes a new worktree ready for work: `.worktreeinclude`, and then the `setup` command."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.repository import Worktree
from tmux_agents.features.worktrees.starting import records
from tmux_agents.features.worktrees.starting.creation import WorktreeOrder
from tmux_agents.features.worktrees.starting.included_files import copy_included
from tmux_agents.host.busy_folders import run_marking_busy
from tmux_agents.host.programs import Watch

LONGEST_SETUP = 900.0


def prepare(
    order: WorktreeOrder,
    worktree: Worktree,
    setup: str | None,
    environment: Mapping[str, str],
    on_line: Callable[[str], None],
) -> list[str]:
    """Prepare the worktree unless that has been done, and return warnings."""
    record, path = worktree.checkout.record, worktree.path
    if record is None or record.is_prepared:
        return []
    warnings = []
    if order.copy_of:
        from tmux_agents.features.worktrees.starting.uncommitted import copy_uncommitted

        warnings += copy_uncommitted(order.repository.git, order.copy_of, path)
    warnings += copy_included(order.repository, order.directory, worktree)
    # This is noted first, since a set-up outlives a sidecar that dies and must not run twice.
    try:
        records.rewrite(worktree.checkout, replace(record, is_prepared=True))
    except OSError as error:
        raise Failure("spawn_failed", f"the worktree cannot be set up: {error}") from None
    if setup:
        on_line(f"$ {setup}")
        variables = {**environment, "TMUX_AGENTS_REPOSITORY": order.repository.path}
        argv = ["/bin/sh", "-c", setup]
        ran = run_marking_busy(path, argv, path, variables, LONGEST_SETUP, Watch(on_line))
        if not ran.ok:
            # If the worktree stays, the next launch tries again.
            with contextlib.suppress(OSError):
                records.rewrite(worktree.checkout, record)
            cause = f"the worktree's set-up command failed:\n{ran.last_words}"
            raise Failure("spawn_failed", cause)
    return warnings
