"""Describes a repository's worktrees, as `worktree list` shows them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer
from tmux_agents.features.worktrees.changes import ChangedFile, changed_files, totals, touched_paths
from tmux_agents.features.worktrees.checkout_state import uncommitted_paths
from tmux_agents.features.worktrees.folders import is_inside
from tmux_agents.features.worktrees.merged import is_merged
from tmux_agents.features.worktrees.repository import Repository, Worktree
from tmux_agents.features.worktrees.tracking.overlaps import overlaps_of


@dataclass(frozen=True)
class WorktreeState:
    worktree: Worktree
    files: Sequence[ChangedFile] = ()
    # The changed paths, without those whose changes the base already has.
    unmerged: frozenset[str] = frozenset()
    uncommitted: bool = False
    # Whether the base has all of its work, so nothing of it is uncommitted either.
    merged: bool = False
    # Why git could not read it.
    problem: str | None = None


def state_of(repository: Repository, worktree: Worktree) -> WorktreeState:
    if not worktree.is_present:
        return WorktreeState(worktree, problem="its folder is missing")
    git = repository.git.at(worktree.path)
    try:
        files, uncommitted = (
            changed_files(git, worktree.checkout, worktree.base),
            uncommitted_paths(git),
        )
    except Failure as failure:
        return WorktreeState(worktree, problem=str(failure))
    base, tip = worktree.base and git.commit(worktree.base), git.commit("HEAD")
    is_in_base = bool(base and tip and is_merged(git, base, tip))
    unmerged = frozenset(uncommitted) if is_in_base else touched_paths(files)
    return WorktreeState(
        worktree, files, unmerged, bool(uncommitted), is_in_base and not uncommitted
    )


def describe_all(repository: Repository, agents: Sequence[AgentInfo]) -> list[Answer]:
    """Give each worktree as the WORKTREE object of the JSON output."""
    states = [state_of(repository, each) for each in repository.worktrees()]
    touched = {s.worktree: s.unmerged for s in states}
    described = []
    for state in states:
        worktree = state.worktree
        others = {each.name: paths for each, paths in touched.items() if each != worktree}
        described.append(
            {
                "path": worktree.path,
                "branch": worktree.branch,
                "base": worktree.base,
                "repository": repository.path,
                "ours": worktree.ours,
                "agents": [each.name for each in agents if is_inside(each.cwd, worktree.path)],
                "changes": asdict(totals(state.files)),
                "uncommitted": state.uncommitted,
                "merged": state.merged,
                "overlaps": [asdict(each) for each in overlaps_of(touched[worktree], others)],
                "problem": state.problem,
            }
        )
    return described
