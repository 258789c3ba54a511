"""Describes a directory's git checkout by reading git's files, without starting git."""

from __future__ import annotations

import functools
import json
import os
import re
from dataclasses import dataclass

from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.core.worktree_info import WorktreeInfo
from tmux_agents.host.reftable import read_ref

# This lies in git's own folder for a worktree, so it ends with the worktree's registration.
RECORD_FILE = "tmux-agents.json"


@dataclass(frozen=True)
class WorktreeRecord:
    """What we noted about a worktree when we made it."""

    repository: str
    branch: str
    # The branch that it came from, or the tag or commit. `start` is where that pointed then.
    base: str | None = None
    start: str | None = None
    # The id of the launch that made it, so that a retry after a crash finds it again.
    launch: str | None = None
    made_at: float = 0
    made_branch: bool = False
    # False until the included files are copied and the set-up has begun.
    is_prepared: bool = True


@dataclass(frozen=True)
class Checkout:
    root: str
    # git's folder for this checkout, and the one that all the repository's checkouts share.
    git_dir: str
    common_dir: str

    @property
    def is_linked(self) -> bool:
        return self.git_dir != self.common_dir

    @property
    def branch(self) -> str | None:
        return _target(self.git_dir, "HEAD", "refs/heads/")

    @property
    def head(self) -> str | None:
        """Its branch, or the short commit id if the head is detached."""
        line = _ref(self.git_dir, "HEAD")
        return self.branch if line.startswith("ref: ") else line[:7] or None

    @property
    def record(self) -> WorktreeRecord | None:
        return read_record(os.path.join(self.git_dir, RECORD_FILE))

    @property
    def made_at(self) -> float | None:
        """This tells it from an earlier or a later worktree at the same path."""
        record = self.record
        return record.made_at if record else modified_at(os.path.join(self.git_dir, "commondir"))

    @property
    def repository(self) -> str:
        """The main checkout, or a bare repository's own folder."""
        if not self.is_linked:
            return self.root
        if checkout := _main_checkout(self.common_dir):
            return checkout
        # After --separate-git-dir, nothing in git's own folder says where the main checkout is.
        record = self.record
        return record.repository if record and os.path.isdir(record.repository) else self.common_dir

    @property
    def base(self) -> str | None:
        """What a linked worktree is compared with and merged into."""
        if not self.is_linked:
            return None
        record = self.record
        return (record and record.base) or default_branch(self.common_dir)

    @property
    def worktree_info(self) -> WorktreeInfo | None:
        return WorktreeInfo(self.root, self.branch, self.base) if self.is_linked else None


def read_record(path: str) -> WorktreeRecord | None:
    try:
        found = json.loads(first_line(path))
        return from_known_fields(WorktreeRecord, found) if isinstance(found, dict) else None
    except (ValueError, TypeError):
        return None


def checkout_of(directory: str) -> Checkout | None:
    while not os.path.exists(marker := os.path.join(directory, ".git")):
        directory, child = os.path.split(directory)
        if not child:
            return None
    # In a worktree or submodule, `.git` is a file that names the real folder.
    pointer = first_line(marker).removeprefix("gitdir: ")
    git_dir = os.path.realpath(os.path.join(directory, pointer or ".git"))
    if not os.path.exists(os.path.join(git_dir, "HEAD")):
        return None
    shared = first_line(os.path.join(git_dir, "commondir"))
    return Checkout(directory, git_dir, os.path.normpath(os.path.join(git_dir, shared)))


def default_branch(common_dir: str) -> str | None:
    """Return origin's default branch, else `main` or `master`, else the main checkout's branch."""
    origin = _target(common_dir, "refs/remotes/origin/HEAD", "refs/remotes/origin/")
    usual = (name for name in (origin, "main", "master") if name and _exists(common_dir, name))
    return next(usual, None) or _target(common_dir, "HEAD", "refs/heads/")


def first_line(path: str) -> str:
    """Read one of git's small files. One that cannot be read counts as empty."""
    try:
        with open(path, "rb") as file:
            return _as_text(file.readline(16384)).rstrip("\r\n")
    except (OSError, ValueError):
        return ""


def _as_text(line: bytes) -> str:
    # A crash can leave a file full of zeros, and no path or ref may have one.
    return os.fsdecode(line.partition(b"\0")[0])


def _ref(git_dir: str, name: str) -> str:
    if os.path.isdir(os.path.join(git_dir, "reftable")):
        return read_ref(git_dir, name)
    return first_line(os.path.join(git_dir, name))


def _target(git_dir: str, name: str, prefix: str) -> str | None:
    line = _ref(git_dir, name)
    return line.removeprefix(f"ref: {prefix}") if line.startswith(f"ref: {prefix}") else None


def _exists(common_dir: str, branch: str) -> bool:
    ref, packed = f"refs/heads/{branch}", os.path.join(common_dir, "packed-refs")
    if _ref(common_dir, ref):
        return True
    return _search(packed, modified_at(packed), rf" ({re.escape(ref)})$") is not None


def _main_checkout(common_dir: str) -> str | None:
    # A submodule's config names its checkout. A sparse checkout moves that to the second file.
    for config in (os.path.join(common_dir, name) for name in ("config", "config.worktree")):
        if named := _search(config, modified_at(config), r'^\s*worktree = "?(.*?)"?\r?$'):
            return os.path.realpath(os.path.join(common_dir, re.sub(r"\\(.)", r"\1", named)))
    parent = os.path.dirname(common_dir)
    above = checkout_of(parent) if os.path.exists(os.path.join(parent, ".git")) else None
    return parent if above and above.git_dir == common_dir else None


def modified_at(path: str) -> int | None:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return None


@functools.lru_cache(maxsize=64)
def _search(path: str, _stamp: int | None, pattern: str) -> str | None:
    """Return the first match's group. The file is read again only when its stamp changes."""
    try:
        with open(path, "rb") as lines:
            matches = (re.search(pattern, _as_text(line)) for line in lines)
            return next((match[1] for match in matches if match), None)
    except OSError:
        return None
