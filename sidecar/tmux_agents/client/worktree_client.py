"""The board's client for the sidecar's worktree requests. Any thread may use it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.worktree_info import WorktreeInfo
from tmux_agents.features.worktrees.tracking.checkout_status import CheckoutStatus, parse_statuses
from tmux_agents.host.paths import ServerPaths


@dataclass(frozen=True)
class MergeChoice:
    # This is `merge`, `squash` or `rebase`.
    how: str
    keep: bool
    commit: bool = False


@dataclass(frozen=True)
class Done:
    """What a merge or a discard has done."""

    # The name that the trash has for the worktree. It is None if the worktree stays.
    removed: str | None
    # The branch that was merged, and the one that it was merged into.
    merged: str | None
    into: str | None
    warnings: tuple[str, ...]


class WorktreeClient:
    def __init__(self, paths: ServerPaths, surroundings: Mapping[str, Any]) -> None:
        self._paths, self._surroundings = paths, surroundings
        # The connections of the merges that are under way, by the agents' ids.
        self._merging: dict[str, SidecarClient] = {}

    def follow(self, on_change: Callable[[dict[str, CheckoutStatus]], None]) -> None:
        """Have every checkout measured, and pass on their statuses whenever those change."""

        def on_item(item: dict[str, Any]) -> None:
            on_change(parse_statuses(item["checkouts"]))

        SidecarClient(self._paths).ask("follow_checkouts", timeout=None, on_item=on_item)

    def measure(self, agent: AgentInfo) -> None:
        """Have its checkout measured again. The result arrives through `follow`."""
        SidecarClient(self._paths).ask("checkouts", {"id": agent.id}, timeout=None)

    def why_it_stays(self, agent: AgentInfo) -> str | None:
        """Give the reason why no merge or discard would remove its worktree, if there is one."""
        reason = SidecarClient(self._paths).ask("worktree_stays", {"target": agent.id})["reason"]
        return str(reason) if reason else None

    def merge(
        self,
        agent: AgentInfo,
        shown: WorktreeInfo,
        choice: MergeChoice,
        progress: Callable[[str], None],
    ) -> Done:
        request = self._about_worktree(agent, shown, **vars(choice))
        self._merging[agent.id] = sidecar = SidecarClient(self._paths)
        try:
            answer = sidecar.ask_once("worktree_merge", request, lambda i: progress(i["progress"]))
        except Failure:
            if sidecar.aborted:
                said = "the merge was called off, unless its check had passed already"
                raise Failure("interrupted", said) from None
            raise
        finally:
            del self._merging[agent.id]
        return _done(answer)

    def call_off_merge(self, agent: AgentInfo) -> None:
        """Hang up, which ends a `check` that is still running."""
        if sidecar := self._merging.get(agent.id):
            sidecar.abort()

    def discard(self, agent: AgentInfo, shown: WorktreeInfo, *, force: bool) -> Done:
        request = self._about_worktree(agent, shown, force=force)
        return _done(SidecarClient(self._paths).ask_once("worktree_discard", request))

    def undo(self, agent: AgentInfo) -> list[str]:
        """Bring this agent's worktree back, and return the warnings."""
        request = self._about(agent, {"agent": agent.id})
        return list(SidecarClient(self._paths).ask_once("worktree_undo", request)["warnings"])

    def undo_entry(self, repository: str, trash_id: str) -> None:
        """Bring back a worktree on this machine, which need not be any agent's."""
        request = {**self._surroundings, "here": repository, "branch": trash_id}
        SidecarClient(self._paths).ask_once("worktree_undo", request)

    def _about_worktree(
        self, agent: AgentInfo, shown: WorktreeInfo, **arguments: object
    ) -> dict[str, Any]:
        """The sidecar refuses if the agent is no longer in the worktree that was `shown`."""
        which = {"target": agent.id, "shown_path": shown.path, "shown_branch": shown.branch}
        return self._about(agent, {**which, **arguments})

    def _about(self, agent: AgentInfo, arguments: Mapping[str, object]) -> dict[str, Any]:
        return {**self._surroundings, "here": agent.repository, **arguments}


def _done(answer: Mapping[str, Any]) -> Done:
    removed, merged = answer["removed"] or {}, answer.get("merged") or {}
    return Done(
        removed.get("branch"), merged.get("branch"), merged.get("into"), tuple(answer["warnings"])
    )
