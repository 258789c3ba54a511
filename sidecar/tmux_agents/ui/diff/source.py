"""What a target's diff compares. The sidecar finds that, and git runs in this process."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.features.worktrees.changes import Changes, read_changes
from tmux_agents.host.git import Checkout, checkout_of
from tmux_agents.host.git_program import Git


@dataclass(frozen=True)
class DiffSource:
    checkout: Checkout
    base: str | None

    def read(self, *, patch: bool = True, binary: bool = False) -> Changes:
        root = self.checkout.root
        # In what is left of a worktree, git would find the checkout around it.
        if checkout_of(root) != self.checkout:
            raise Failure("not_found", f"the checkout at {root} is gone")
        git = Git(root)
        return read_changes(git, self.checkout, self.base, patch=patch, binary=binary)


def source_of(answer: Mapping[str, Any]) -> DiffSource:
    """Read the answer to `locate_diff`."""
    return DiffSource(from_known_fields(Checkout, answer["checkout"]), answer["base"])
