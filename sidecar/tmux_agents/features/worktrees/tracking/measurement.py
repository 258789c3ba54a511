"""Asks git what a checkout has changed, and says for how long that answer holds."""

from __future__ import annotations

import os
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.worktree_info import ChangeTotals
from tmux_agents.features.worktrees.changes import changed_files, totals, touched_paths
from tmux_agents.features.worktrees.merged import is_merged
from tmux_agents.host.git import Checkout, checkout_of, modified_at
from tmux_agents.host.git_program import Git, offline_environment


@dataclass(frozen=True)
class Measurement:
    checkout: Checkout
    # The worktree's name, and the branch that it was on.
    name: str
    branch: str | None
    identity: str
    totals: ChangeTotals
    # The changed paths, without those whose changes the base already has.
    paths: frozenset[str]
    # When git last wrote its index and moved its head.
    stamp: tuple[int | None, ...]
    # Where the base was. This is None if it cannot matter, because there are no commits to merge.
    base_commit: str | None

    @property
    def is_in_place(self) -> bool:
        """Whether the same checkout is still there, on the same branch. This runs no git."""
        checkout = self.checkout
        is_same = checkout_of(checkout.root) == checkout and identity(checkout) == self.identity
        return is_same and checkout.branch == self.branch

    def holds(self, base_commit: str | None) -> bool:
        """Whether git has done nothing since that could change it. Edits are not noticed."""
        is_still = self.stamp == _stamp(self.checkout) and self.base_commit in (None, base_commit)
        return is_still and self.is_in_place


def identity(checkout: Checkout) -> str:
    """Name a worktree so that a later one in the same folder has another name."""
    return f"{checkout.git_dir}@{modified_at(os.path.join(checkout.git_dir, 'commondir'))}"


def measure(
    checkout: Checkout, name: str, base: str | None, base_commit: str | None
) -> Measurement | None:
    """Return None if git fails, as it does when the checkout is being removed."""
    git, stamp = Git(checkout.root, offline_environment()), _stamp(checkout)
    branch, which = checkout.branch, identity(checkout)
    try:
        files = unmerged = changed_files(git, checkout, base)
        tip = git.commit("HEAD") if base_commit else None
        if not (tip and base_commit) or git.is_ancestor(tip, base_commit):
            base_commit = None
        elif is_merged(git, base_commit, tip):
            unmerged = changed_files(git, checkout, None)
    except (Failure, OSError):
        return None
    paths = touched_paths(unmerged)
    return Measurement(checkout, name, branch, which, totals(files), paths, stamp, base_commit)


def _stamp(checkout: Checkout) -> tuple[int | None, ...]:
    names = ("index", "HEAD", "logs/HEAD", "reftable")
    return tuple(modified_at(os.path.join(checkout.git_dir, name)) for name in names)
