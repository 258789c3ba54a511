"""The request that says what a diff compares. The front end runs git, since diffs can be large."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Handlers, TargetRequest
from tmux_agents.features.worktrees.targets import find_target
from tmux_agents.host.slow_work import in_own_thread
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
        worktree = target.worktree
        if worktree and not await in_own_thread(lambda: worktree.is_present):
            raise Failure("not_found", f"the folder of {worktree.name}, {worktree.path}, is gone")
        return {"checkout": asdict(target.checkout), "base": worktree.base if worktree else None}
