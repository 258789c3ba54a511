"""Opens and removes git worktrees. One that has work in it is never removed."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.host.busy_folders import run_marking_busy, wait_while_busy
from tmux_agents.host.programs import RunResult, run

_PATIENCE = 300


@dataclass(frozen=True)
class Worktree:
    repository: str
    path: str
    branch: str
    made: bool = False
    new_branch: bool = False


def main_repository(directory: str) -> str | None:
    """Return the path of the main checkout, which is the same from all of its worktrees."""
    return next(iter(_checkouts(directory)), None)


def open_worktree(directory: str, branch: str, folder: str | None) -> Worktree:
    """Return the worktree that has the branch, creating the worktree and branch if needed."""
    checkouts = _checkouts(directory)
    if not checkouts:
        raise Failure("usage", f"--worktree needs a git repository, and {directory} is in none")
    if branch.startswith("-") or not _git(directory, "check-ref-format", f"refs/heads/{branch}").ok:
        raise Failure("usage", f"{branch!r} cannot be a git branch's name")
    repository = next(iter(checkouts))
    # Git lists a worktree before it has its files, and an earlier sidecar may have begun one.
    wait_while_busy(repository, _PATIENCE)
    for path, checked_out in checkouts.items():
        if checked_out == branch and os.path.isdir(path):
            return Worktree(repository, path, branch)
    parent = os.path.join(repository, os.path.expanduser(folder or f"{repository}.worktrees"))
    path = os.path.realpath(os.path.join(parent, branch.replace("/", "-")))
    if os.path.lexists(path):
        raise Failure("spawn_failed", f"{path} exists, but is not the worktree of {branch}")
    refs = _git(directory, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    local = f"refs/heads/{branch}" in refs.output.split()
    remote = any(ref.split("/", 3)[1::2] == ["remotes", branch] for ref in refs.output.split())
    add = ["git", "worktree", "add", *([path, branch] if local or remote else ["-b", branch, path])]
    added = run_marking_busy(repository, add, directory, _environment(), _PATIENCE)
    if not added.ok:
        raise Failure("spawn_failed", f"git worktree add: {added.errors.strip()}")
    return Worktree(repository, path, branch, made=True, new_branch=not local)


def undo(worktree: Worktree) -> bool:
    """Remove a worktree that we just made. Return False if changes or commits keep it there."""
    if not worktree.made:
        return True
    elsewhere = (f"--exclude={worktree.branch}", "--branches", "--remotes")
    commits = _git(worktree.path, "rev-list", "-1", "HEAD", "--not", *elsewhere).output
    # A user's setting can hide untracked files from the check that `remove` makes.
    changes = _git(worktree.path, "status", "--porcelain", "--untracked-files=all").output
    if changes or (commits and worktree.new_branch):
        return False
    if not _git(worktree.repository, "worktree", "remove", worktree.path).ok:
        return False
    if worktree.new_branch:
        _git(worktree.repository, "branch", "-D", worktree.branch)
    with contextlib.suppress(OSError):
        os.rmdir(os.path.dirname(worktree.path))
    return True


def _checkouts(directory: str) -> dict[str, str | None]:
    """Return each worktree's branch, keyed by path, with the main worktree first."""
    listing = _git(directory, "worktree", "list", "--porcelain").output
    entries = [
        {key: value for key, _, value in (line.partition(" ") for line in block.split("\n"))}
        for block in listing.split("\n\n")
        if block.startswith("worktree ")
    ]
    return {e["worktree"]: e.get("branch", "").removeprefix("refs/heads/") or None for e in entries}


def _git(directory: str, *arguments: str) -> RunResult:
    return run(["git", *arguments], directory, _environment(), _PATIENCE)


def _environment() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
