"""The request that says what a diff compares. The front end runs git, since diffs can be large."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from tmux_agents.core.protocol import Answer, Handlers, TargetRequest
from tmux_agents.features.worktrees.targets import find_target
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class LocateDiffRequest(TargetRequest):
    # The caller's directory, in whose repository a branch is looked for.
    here: str = "/"


class DiffRequests:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self.handlers: Handlers = {"locate_diff": self._locate}

    async def _locate(self, request: LocateDiffRequest) -> Answer:
        target = await find_target(self._watcher, request.target, request.here)
        checkout, base = target.checkout, target.worktree.base if target.worktree else None
        return {"checkout": asdict(checkout), "base": base, "made_at": checkout.made_at}
