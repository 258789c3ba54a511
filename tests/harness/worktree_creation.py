"""Opens worktrees as a launch does, without a tmux server."""

import uuid
from dataclasses import replace

from tmux_agents.features.worktrees import repository
from tmux_agents.features.worktrees.starting import creation


def repository_at(repo, folder=None):
    found = repository.repository_of(str(repo.path), repo.env)
    return replace(found, configured_folder=folder)


def order(repo, branch, base=None, *, is_new=False, folder=None):
    found = repository_at(repo, folder)
    return creation.order_worktree(found, str(repo.path), branch, base, is_new=is_new)


def opened(repo, branch, base=None, *, launch=None, promised=(), **how):
    asked = order(repo, branch, base, **how)
    with asked.repository.locked():
        return creation.open_worktree(asked, launch or uuid.uuid4().hex, promised)
