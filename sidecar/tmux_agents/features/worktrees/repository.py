"""Finds a repository and lists its worktrees."""

from __future__ import annotations

import contextlib
import fcntl
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.checkout_state import returns_to
from tmux_agents.features.worktrees.folders import earlier_folders, folder_name, worktrees_folder
from tmux_agents.host.git import Checkout, checkout_of, default_branch, first_line
from tmux_agents.host.git_program import Git


@dataclass(frozen=True)
class Worktree:
    """A linked worktree, as git has it registered. Its folder may be missing."""

    checkout: Checkout
    # None while its head is detached.
    branch: str | None
    base: str | None
    ours: bool

    @property
    def path(self) -> str:
        return self.checkout.root

    @property
    def name(self) -> str:
        """Its branch, or while its head is detached the branch that it was made for."""
        record = self.checkout.record
        return self.branch or (record.branch if record else os.path.basename(self.path))

    @property
    def is_present(self) -> bool:
        """Whether its folder and its registration name each other."""
        return checkout_of(self.path) == self.checkout

    @property
    def is_locked(self) -> bool:
        return os.path.exists(os.path.join(self.checkout.git_dir, "locked"))

    def existed_at(self, moment: float) -> bool:
        """An agent that exited before it was made worked in an earlier worktree at this path."""
        record = self.checkout.record
        return record is None or record.made_at <= moment


@dataclass(frozen=True)
class Repository:
    # The main checkout, or a bare repository's own folder.
    path: str
    common_dir: str
    # This runs in `common_dir`. Use `git.at(checkout)` for a command that needs files.
    git: Git
    # `worktrees.folder` in config.toml.
    configured_folder: str | None = None

    @property
    def folder(self) -> str:
        """The folder that new worktrees go in."""
        return worktrees_folder(self.path, self.configured_folder)

    @property
    def default_branch(self) -> str | None:
        return default_branch(self.common_dir)

    def has_branch(self, branch: str) -> bool:
        return self.git.run("show-ref", "-q", "--verify", f"refs/heads/{branch}").ok

    def main_checkout(self) -> Checkout | None:
        """Return the main checkout. A bare repository has none."""
        found = checkout_of(self.path)
        is_bare = self.git.run("config", "--bool", "core.bare").output.strip() == "true"
        return found if found and found.git_dir == self.common_dir and not is_bare else None

    def worktrees(self) -> list[Worktree]:
        folder = os.path.join(self.common_dir, "worktrees")
        names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        found = (self._worktree(os.path.join(folder, name)) for name in names)
        return [worktree for worktree in found if worktree]

    def worktree_at(self, path: str) -> Worktree | None:
        return next((each for each in self.worktrees() if each.path == path), None)

    def checkouts_of(self, branch: str) -> list[Checkout]:
        """List the checkouts that are on this branch, or will be after a rebase or bisect."""
        every = filter(None, (self.main_checkout(), *(each.checkout for each in self.worktrees())))
        return [c for c in every if c.branch == branch or returns_to(c, branch)]

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep every other thread and sidecar from making, merging or removing worktrees here."""
        with open(os.path.join(self.common_dir, "tmux-agents.lock"), "ab") as lock:
            # Some file systems have no locks.
            with contextlib.suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _worktree(self, git_dir: str) -> Worktree | None:
        pointer = first_line(os.path.join(git_dir, "gitdir"))
        if not pointer:
            return None
        path = os.path.realpath(os.path.dirname(os.path.join(git_dir, pointer)))
        checkout = Checkout(path, git_dir, self.common_dir)
        branch = checkout.branch
        ours = checkout.record is not None or self._was_ours_earlier(path, branch)
        return Worktree(checkout, branch, checkout.base, ours)

    def _was_ours_earlier(self, path: str, branch: str | None) -> bool:
        """Releases that left no record put it in our folder, and named it for its branch."""
        parent, name = os.path.split(path)
        is_named = branch is not None and name == folder_name(branch)
        return is_named and parent in (self.folder, *earlier_folders(self.path, self.common_dir))


def repository_of(directory: str, environment: Mapping[str, str] | None = None) -> Repository:
    """Find the repository that a directory is in. The caller adds its `configured_folder`."""
    checkout = checkout_of(os.path.realpath(directory))
    # A bare repository may lie inside another's checkout, such as a home folder.
    is_storage = all(
        os.path.exists(os.path.join(directory, n)) for n in ("HEAD", "objects", "refs")
    )
    if checkout and not (is_storage and checkout.common_dir != os.path.realpath(directory)):
        common = checkout.common_dir
        return Repository(checkout.repository, common, _in_git_dir(common, environment))
    bare = Git(directory, environment).run("rev-parse", "--absolute-git-dir")
    if not bare.ok:
        raise Failure("usage", f"{directory} is in no git repository")
    return repository_at(bare.output.removesuffix("\n"), environment)


def repository_at(common_dir: str, environment: Mapping[str, str] | None = None) -> Repository:
    """Take git's own folder for the repository, as if it were bare."""
    return Repository(common_dir, common_dir, _in_git_dir(common_dir, environment))


def _in_git_dir(common_dir: str, environment: Mapping[str, str] | None) -> Git:
    # With `safe.bareRepository = explicit`, git does not find a repository from inside its folder.
    return Git(common_dir, environment, {"GIT_DIR": common_dir})
