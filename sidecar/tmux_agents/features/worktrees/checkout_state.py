"""Reads what is unfinished in a checkout: changes that are not committed, a merge or a rebase."""

from __future__ import annotations

import os

from tmux_agents.host.git import Checkout, first_line
from tmux_agents.host.git_program import Git

_UNDER_WAY = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "BISECT_LOG": "bisect",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
}
_LEFT_BRANCH = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


def uncommitted_paths(git: Git, *, untracked: bool = True) -> list[str]:
    # The user's settings could hide untracked files and changed submodules.
    which = f"--untracked-files={'all' if untracked else 'no'}"
    submodules = f"--ignore-submodules={'none' if untracked else 'untracked'}"
    listed = git.fields("status", "--porcelain", "-z", "--no-renames", which, submodules)
    return [entry[3:] for entry in listed]


def has_uncommitted(git: Git) -> bool:
    return bool(uncommitted_paths(git))


def submodule_work(git: Git) -> str | None:
    """Say so if a submodule here has commits that no remote has. They are stored only here."""
    if not os.path.exists(os.path.join(git.directory, ".gitmodules")):
        return None
    own_commits = "git rev-list -1 HEAD --branches --not --remotes"
    found = git.run("submodule", "--quiet", "foreach", "--recursive", own_commits)
    return (
        "a submodule in it has commits that are not pushed"
        if found.output or not found.ok
        else None
    )


def operation_in(checkout: Checkout) -> str | None:
    """Name the merge, rebase or the like that has begun in this checkout and not ended."""
    begun = (what for file, what in _UNDER_WAY.items() if os.path.exists(_in(checkout, file)))
    return next(begun, None)


def returns_to(checkout: Checkout, branch: str) -> bool:
    """Whether a rebase or bisect has detached this checkout from the branch for the time being."""
    names = (first_line(_in(checkout, file)).removeprefix("refs/heads/") for file in _LEFT_BRANCH)
    return branch in names


def _in(checkout: Checkout, name: str) -> str:
    return os.path.join(checkout.git_dir, name)
