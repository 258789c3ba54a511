"""Decides in which directory a past conversation goes on."""

from __future__ import annotations

import glob
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from tmux_agents.core.errors import Failure
from tmux_agents.features.launch.conversations import Resumable
from tmux_agents.features.worktrees.removing.trash import Trash
from tmux_agents.features.worktrees.repository import repository_of
from tmux_agents.host.git import checkout_of


@dataclass(frozen=True)
class ResumeDirectory:
    path: str
    # Where it last worked, if that no longer exists.
    gone: str | None = None

    @property
    def warnings(self) -> list[str]:
        return [f"{self.gone} is gone, so it goes on in {self.path}"] if self.gone else []


def resume_directory(found: Resumable) -> ResumeDirectory:
    past, info = found.past, found.agent.info if found.agent else None
    worktree = info.worktree if info else None
    last = (info and info.cwd) or past.cwd
    if not last:
        raise Failure("not_found", f"conversation {past.id} does not say which directory it was in")
    checkout = checkout_of(worktree.path) if worktree else None
    # What is left of a worktree inside the repository would count as part of the main checkout.
    lost = worktree.path if worktree and not (checkout and checkout.root == worktree.path) else None

    def is_usable(path: str) -> bool:
        return os.path.isdir(path) and not (lost and Path(path).is_relative_to(lost))

    if is_usable(last):
        has_gone = past.last_cwd and not os.path.isdir(past.last_cwd)
        return ResumeDirectory(last, past.last_cwd if has_gone else None)
    _refuse_if_in_trash(lost or last, found)
    others = filter(None, (worktree.path if worktree else None, past.moved_to, past.cwd))
    if other := next(filter(is_usable, others), None):
        return ResumeDirectory(other, last)
    cause = f"the directory {last}, in which it worked, is gone"
    if worktree and worktree.branch:
        again = f"tmux-agents spawn KIND --worktree {shlex.quote(worktree.branch)}"
        raise Failure("not_found", f"{cause}; `{again}` starts a new agent on that branch")
    raise Failure("not_found", cause)


def _refuse_if_in_trash(path: str, found: Resumable) -> None:
    agent = found.agent
    repository = agent.info.repository if agent else None
    times = (agent.info.started, agent.verdict.since) if agent else (found.updated, found.updated)
    # Without an agent of ours to name the repository, a worktree in the trash beside it does.
    beside = glob.iglob(os.path.join(glob.escape(os.path.dirname(path)), ".trash", "*"))
    for place in [repository] if repository else beside:
        try:
            owner = repository_of(place)
        except Failure:
            continue
        trash = Trash(owner)
        if (entry := trash.entry_of(path, *times)) and entry.had_folder:
            is_only = sum(each.name == entry.name for each in trash.entries()) == 1
            undo = f"tmux-agents worktree undo {shlex.quote(entry.name if is_only else entry.id)}"
            hint = f"run `{undo}` in {owner.path}, and then resume it"
            detail = {"in_trash": True, "repository": owner.path, "trash_id": entry.id}
            raise Failure("not_found", f"its worktree {path} is in the trash; {hint}", detail)
