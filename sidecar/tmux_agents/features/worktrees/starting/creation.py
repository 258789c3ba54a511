"""Finds or makes the worktree that an agent starts in."""

from __future__ import annotations

import contextlib
import os
import shlex
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.folders import claim_folder, hide_from_git
from tmux_agents.features.worktrees.removing.removal import forget_missing, take_back
from tmux_agents.features.worktrees.removing.trash import Trash
from tmux_agents.features.worktrees.repository import Repository, Worktree
from tmux_agents.features.worktrees.starting import records
from tmux_agents.features.worktrees.starting.bases import Base, default_base, git_in, named_base
from tmux_agents.features.worktrees.starting.branch_names import first_free
from tmux_agents.features.worktrees.starting.branches import (
    Branch,
    check_name,
    find_branch,
    taken_names,
)
from tmux_agents.host.busy_folders import run_marking_busy, wait_while_busy
from tmux_agents.host.git import Checkout, WorktreeRecord
from tmux_agents.host.git_program import PATIENCE


@dataclass(frozen=True)
class WorktreeOrder:
    """A worktree that was asked for, and checked as far as it can be without making it."""

    repository: Repository
    # Where it was asked for.
    directory: str
    # With `is_new`, a number is added to this name if it is taken.
    branch: str
    is_new: bool
    # None while the directory's branch has no commit.
    base: Base | None
    base_was_named: bool
    # For a fork: the checkout whose uncommitted changes it gets. The branch must then be new.
    copy_of: Checkout | None = None

    def directory_in(self, worktree: str) -> str:
        """Return where its agent starts. A fork keeps its subdirectory, unless git ignores that."""
        below = os.path.relpath(self.directory, self.copy_of.root) if self.copy_of else "."
        inside = Path(worktree, below)
        return str(next((each for each in (inside, *inside.parents) if each.is_dir()), worktree))


@dataclass
class Opened:
    path: str
    branch: str
    # None for the main checkout.
    worktree: Worktree | None
    # Whether this launch made the worktree, and the branch.
    made: bool = False
    made_branch: bool = False
    warnings: list[str] = field(default_factory=list)


def order_worktree(
    repository: Repository, directory: str, branch: str, base: str | None, *, is_new: bool
) -> WorktreeOrder:
    check_name(repository, branch)
    found = Branch(branch) if is_new else find_branch(repository, branch)
    if base is not None:
        start: Base | None = named_base(repository, directory, base)
    else:
        start = default_base(repository, directory)
    if start is None and not (found.exists or found.remote):
        hint = "make a first commit, or name one with --base"
        raise Failure("usage", f"{directory} has no commit for a new branch to start from; {hint}")
    return WorktreeOrder(repository, directory, branch, is_new, start, base is not None)


def open_worktree(order: WorktreeOrder, launch: str, promised: Collection[str] = ()) -> Opened:
    """Find the checkout that has the branch, or make one. Hold the repository's lock.

    `launch` is the same for a retry, and `promised` are the branches of other launches.
    """
    repository = order.repository
    # git lists a worktree before it has its files, and an earlier sidecar may have begun one.
    wait_while_busy(repository.common_dir, PATIENCE)
    try:
        records.move_into_place(repository)
        Trash(repository).settle()
        for each in repository.worktrees():
            if (record := each.checkout.record) and record.launch == launch and each.is_present:
                return Opened(each.path, each.name, each, True, record.made_branch)
        if order.is_new:
            taken = taken_names(repository) | {name.casefold() for name in promised}
            return _make(order, Branch(first_free(order.branch, taken)), order.base, launch)
        branch = find_branch(repository, order.branch)
        if order.copy_of and (branch.exists or branch.remote):
            cause = f"the branch {branch.name if branch.exists else branch.remote} exists already"
            raise Failure("usage", f"{cause}, and a fork needs a new one; choose another name")
        warnings = _warnings(order, branch)
        opened = _open_named(order, branch, launch)
    except OSError as error:
        raise Failure("spawn_failed", f"the worktree cannot be made: {error}") from None
    opened.warnings += warnings
    return opened


def give_up(order: WorktreeOrder, opened: Opened, failure: Failure) -> Failure:
    """Take back what a failed launch made, and return what to report. Hold the lock."""
    repository = order.repository
    worktree = repository.worktree_at(opened.path) if opened.made else None
    if worktree and order.copy_of:
        from tmux_agents.features.worktrees.starting.uncommitted import drop_copies

        drop_copies(repository.git, order.copy_of, worktree.path)
    if worktree is None or take_back(repository, worktree, with_branch=opened.made_branch):
        return failure
    hint = f"`tmux-agents worktree discard {shlex.quote(opened.branch)}` removes it"
    return Failure(failure.code, f"{failure}\n{opened.path} has work in it, and stays; {hint}")


def _open_named(order: WorktreeOrder, branch: Branch, launch: str) -> Opened:
    repository, base = order.repository, order.base
    worktrees = repository.worktrees()
    having = repository.checkouts_of(branch.name)
    if having and not having[0].is_linked:
        return Opened(having[0].root, branch.name, None)
    for each in (each for each in worktrees if each.checkout in having):
        record = each.checkout.record
        if each.is_present and each.is_locked and record and not record.is_prepared:
            # git holds this lock while it checks the files out, and has been killed.
            hint = f"`git worktree unlock {each.path}`, and then discard it"
            raise Failure("spawn_failed", f"git never finished making {each.path}; run {hint}")
        if each.is_present:
            return Opened(each.path, branch.name, each)
        # Its folder was deleted by hand. The branch goes on from where it was.
        if record and record.base and record.start and not order.base_was_named:
            base = Base(record.base, record.start)
        try:
            forget_missing(repository, each)
        except Failure as failure:
            cause = f"{branch.name} is checked out in {each.path}, which is missing"
            hint = "Bring that folder back, or drop it with `git worktree remove`"
            raise Failure(failure.code, f"{cause}; {failure}. {hint}") from None
    return _make(order, branch, base, launch)


def _make(order: WorktreeOrder, branch: Branch, base: Base | None, launch: str) -> Opened:
    repository, name = order.repository, branch.name
    if branch.exists:
        how, source = [], name
    elif branch.remote:
        how, source = ["-b", name], f"refs/remotes/{branch.remote}"
    elif base:
        # Starting from a commit's id also keeps the base from becoming the upstream.
        how, source = ["--no-track", "-b", name], base.commit
    else:
        raise Failure("not_found", f"the branch {name} has gone meanwhile")
    record = WorktreeRecord(
        repository.path,
        name,
        base.name if base and base.name != name else None,
        base.commit if base else None,
        launch=launch,
        made_at=time.time(),
        made_branch=not branch.exists,
        is_prepared=False,
    )
    trashed = [each.path for each in Trash(repository).entries() if each.name != name]
    in_use = {*trashed, *(each.path for each in repository.worktrees())}
    records.write_ahead(repository, record)
    path = claim_folder(repository.folder, name, in_use)
    git = git_in(repository, order.directory)
    argv = git.argv("worktree", "add", "--quiet", *how, path, source)
    added = run_marking_busy(repository.common_dir, argv, git.directory, git.environment, PATIENCE)
    records.move_into_place(repository)
    opened = Opened(path, name, repository.worktree_at(path), True, not branch.exists)
    if not added.ok:
        if opened.worktree is None:
            for empty in (path, repository.folder):
                with contextlib.suppress(OSError):
                    os.rmdir(empty)
            if not branch.exists and (start := git.commit(source)):
                git.run("update-ref", "-d", f"refs/heads/{name}", start)
        # A hook that fails leaves the worktree made.
        failure = Failure("spawn_failed", f"git worktree add: {added.last_words}")
        raise give_up(order, opened, failure)
    if main := repository.main_checkout():
        hide_from_git(repository.git.at(main.root), main, path)
    return opened


def _warnings(order: WorktreeOrder, branch: Branch) -> list[str]:
    git, name, warnings = order.repository.git, branch.name, []
    if order.base and order.base_was_named and (branch.exists or branch.remote):
        had = name if branch.exists else branch.remote
        warnings.append(f"{had} exists already, so it does not start from {order.base.name}")
    if branch.exists and branch.remote and git.commit(name) != git.commit(branch.remote):
        warnings.append(f"it works on your branch {name}, which differs from {branch.remote}")
    if not branch.exists and any(e.name == name for e in Trash(order.repository).entries()):
        warnings.append(f"an earlier {name} is in the trash, and cannot come back beside this one")
    return warnings
