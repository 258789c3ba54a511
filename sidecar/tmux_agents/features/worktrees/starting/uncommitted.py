"""Copies a checkout's uncommitted changes into a new worktree. The checkout is only read."""

from __future__ import annotations

import contextlib
import filecmp
import os
from dataclasses import dataclass, field
from pathlib import Path

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import first_few
from tmux_agents.features.worktrees.changes import HOME_LEFT_OUT, hidden_edits, holds_home
from tmux_agents.features.worktrees.checkout_state import operation_in, uncommitted_paths
from tmux_agents.features.worktrees.starting.included_files import copy_file
from tmux_agents.host.git import Checkout
from tmux_agents.host.git_program import Git

_HEAD = "# branch.oid "


@dataclass
class _Status:
    head: str = "HEAD"
    # The lines for `git update-index --index-info` that stage what is staged.
    staged: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    # Submodules, and repositories that are untracked.
    nested: list[str] = field(default_factory=list)


def copy_uncommitted(git: Git, source: Checkout, worktree: str) -> list[str]:
    """Give the worktree the source's index and files, and return warnings.

    Files are copied, since a patch would pass through git's filters and line endings.
    """
    old, new = git.at(source.root), git.at(worktree)
    has_home = holds_home(git, source)
    status = _status(old, untracked=not has_home)
    # The source's agent may have committed since the worktree was ordered.
    new.text("reset", "--quiet", "--hard", "--no-recurse-submodules", status.head)
    new.text("update-index", "-z", "--index-info", stdin="".join(status.staged))
    try:
        # All go first, since a file may have become a folder, or a folder a file.
        for name in status.files:
            _remove(Path(worktree), name)
        for name in status.files:
            if _is_file(Path(source.root), name):
                # The source's agent may delete it at any moment.
                with contextlib.suppress(FileNotFoundError):
                    copy_file(Path(source.root), Path(worktree), name)
    except OSError as error:
        raise Failure("spawn_failed", f"the changes cannot be copied: {error}") from None
    warnings = [HOME_LEFT_OUT] * has_home
    if status.nested:
        names = first_few(status.nested)
        warnings.append(f"changes in submodules and nested repositories are not copied: {names}")
    if hidden := hidden_edits(old, source):
        warnings.append(f"edits that git is told to overlook are not copied: {first_few(hidden)}")
    if operation := operation_in(source):
        warnings.append(f"the unfinished {operation} is not copied, but its files are, as they are")
    return warnings


def drop_copies(git: Git, source: Checkout, worktree: str) -> None:
    """Make the worktree clean again, but only if the source has all that this would remove."""
    new = git.at(worktree)
    with contextlib.suppress(Failure, OSError):
        names = uncommitted_paths(new)
        if all(_is_spare(Path(source.root), Path(worktree), name) for name in names):
            for name in names:
                _remove(Path(worktree), name)
            new.text("reset", "--quiet", "--hard", "--no-recurse-submodules")


def _status(git: Git, *, untracked: bool) -> _Status:
    status = _Status()
    flags = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
    which = f"--untracked-files={'all' if untracked else 'no'}"
    for entry in git.fields("status", *flags, which, "--ignore-submodules=none"):
        if entry.startswith(_HEAD):
            status.head = entry.removeprefix(_HEAD)
        elif entry.startswith("1 "):
            _, change, submodule, _, mode, _, _, blob, name = entry.split(" ", 8)
            if change[0] != ".":
                status.staged.append(f"{mode} {blob}\t{name}\0")
            (status.nested if submodule[0] == "S" else status.files).append(name)
        elif entry.startswith("u "):
            status.files.append(entry.split(" ", 10)[10])
        elif entry.startswith("? "):
            (status.nested if entry.endswith("/") else status.files).append(entry[2:])
    return status


def _is_file(root: Path, name: str) -> bool:
    """Whether a file or a link has this name, with no link on the way to it."""
    path = root / name
    is_direct = Path(os.path.realpath(path.parent)) == (root.resolve() / name).parent
    return is_direct and (path.is_symlink() or path.is_file())


def _remove(root: Path, name: str) -> None:
    if _is_file(root, name):
        (root / name).unlink()
        with contextlib.suppress(OSError):
            for folder in list(Path(name).parents)[:-1]:
                (root / folder).rmdir()


def _is_spare(source: Path, worktree: Path, name: str) -> bool:
    old, new = source / name, worktree / name
    if not _is_file(worktree, name):
        # git lists a nested repository with a slash.
        return not name.endswith("/")
    if old.is_symlink() or new.is_symlink():
        return old.readlink() == new.readlink()
    return filecmp.cmp(old, new, shallow=False)
