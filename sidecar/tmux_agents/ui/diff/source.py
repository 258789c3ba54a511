"""What a target's diff compares. The sidecar finds that, and git runs in a front end."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.errors import Failure
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.features.worktrees.changes import ChangedFile, Changes, read_changes
from tmux_agents.host.git import Checkout, checkout_of
from tmux_agents.host.git_program import Git
from tmux_agents.host.paths import ServerPaths


@dataclass(frozen=True)
class DiffSource:
    checkout: Checkout
    base: str | None

    @property
    def is_removed(self) -> bool:
        return not os.path.isdir(self.checkout.root)

    def read(self, *, patch: bool = True, binary: bool = False) -> Changes:
        root = self.checkout.root
        # In what is left of a worktree, git would find the checkout around it.
        if checkout_of(root) != self.checkout:
            raise Failure("not_found", f"the checkout at {root} is gone")
        git = Git(root)
        return read_changes(git, self.checkout, self.base, patch=patch, binary=binary)


@dataclass(frozen=True)
class HostDiffSource(DiffSource):
    """A checkout on another host, where git runs too. None of its paths is on this machine."""

    host: str
    made_at: float | None
    target: str
    paths: ServerPaths

    @property
    def is_removed(self) -> bool:
        return False

    def read(self, *, patch: bool = True, binary: bool = False) -> Changes:
        form = "stat" if not patch else "binary" if binary else "patch"
        request = {"target": self.target, "form": form}
        found = SidecarClient(self.paths).ask("host_diff", request, timeout=None)
        files = [from_known_fields(ChangedFile, each) for each in found["files"]]
        return from_known_fields(Changes, found, files=files)


def locate_diff(sidecar: SidecarClient, request: Mapping[str, str]) -> DiffSource:
    answer = sidecar.ask("locate_diff", dict(request), timeout=60)
    found = source_of(answer)
    if "host" not in answer:
        return found
    there = (answer["host"], answer["made_at"], request["target"], sidecar.paths)
    return HostDiffSource(found.checkout, found.base, *there)


def source_of(answer: Mapping[str, Any]) -> DiffSource:
    """Read the answer to `locate_diff`, for a checkout on this machine."""
    return DiffSource(from_known_fields(Checkout, answer["checkout"]), answer["base"])
