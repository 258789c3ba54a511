"""Says where a repository's worktrees go."""

from __future__ import annotations

import os

from tmux_agents.host.git import checkout_of


def worktrees_folder(repository: str, configured: str | None) -> str:
    if configured:
        return os.path.realpath(os.path.join(repository, os.path.expanduser(configured)))
    parent, name = os.path.split(repository)
    own, above = checkout_of(repository), checkout_of(parent)
    if own and above and own.git_dir.startswith(os.path.join(above.git_dir, "modules", "")):
        # Beside a submodule, they would be untracked files of the project that contains it.
        parent = worktrees_folder(above.repository, None)
    elif name in (".git", ".bare"):
        parent, name = os.path.split(parent)
    return os.path.realpath(os.path.join(parent, f"{name.removesuffix('.git')}.worktrees"))


def earlier_folders(repository: str, common_dir: str) -> list[str]:
    """List the default folders of earlier releases, which could be named for git's storage."""
    return [os.path.realpath(f"{each}.worktrees") for each in (repository, common_dir)]


def folder_name(branch: str) -> str:
    return branch.replace("/", "-")
