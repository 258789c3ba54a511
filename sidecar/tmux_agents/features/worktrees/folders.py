"""Says where a repository's worktrees go."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
from collections.abc import Collection
from pathlib import Path

from tmux_agents.host.git import Checkout, checkout_of
from tmux_agents.host.git_program import Git


def worktrees_folder(repository: str, configured: str | None) -> str:
    if configured:
        return os.path.realpath(os.path.join(repository, os.path.expanduser(configured)))
    parent, name = os.path.split(repository)
    own, above = checkout_of(repository), checkout_of(parent)
    if own and above and own.git_dir.startswith(os.path.join(above.git_dir, "modules", "")):
        # Beside a submodule, they would be untracked files of the project that contains it.
        parent = worktrees_folder(above.repository, None)
    elif name in (".git", ".bare"):
        parent, name = os.path.split(parent)
    return os.path.realpath(os.path.join(parent, f"{name.removesuffix('.git')}.worktrees"))


def earlier_folders(repository: str, common_dir: str) -> list[str]:
    """List the default folders of earlier releases, which could be named for git's storage."""
    return [os.path.realpath(f"{each}.worktrees") for each in (repository, common_dir)]


def folder_name(branch: str) -> str:
    return branch.replace("/", "-")


def claim_folder(parent: str, branch: str, in_use: Collection[str]) -> str:
    """Make an empty folder for a branch. `a/b` and `a-b`, or two repositories, may want one."""
    os.makedirs(parent, exist_ok=True)
    numbers = itertools.count(2)
    path = first = os.path.join(parent, folder_name(branch))
    while True:
        if path not in in_use:
            with contextlib.suppress(FileExistsError):
                os.mkdir(path)
                return path
        path = f"{first}-{next(numbers)}"


def hide_from_git(git: Git, main: Checkout, path: str) -> None:
    """Keep a worktree inside the main checkout out of its `git status` and `git add -A`."""
    if not Path(path).is_relative_to(main.root):
        return
    inside = os.path.relpath(path, main.root)
    if "\n" in inside or git.run("check-ignore", "-q", f"./{inside}").ok:
        return
    pattern = re.sub(r"[\\*?\[]", r"\\\g<0>", inside)
    exclude = Path(main.common_dir, "info/exclude")
    with contextlib.suppress(OSError):
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("ab") as file:
            file.write(os.fsencode(f"\n/{pattern}/\n"))


def is_inside(path: str | None, folder: str) -> bool:
    return path is not None and Path(path).is_relative_to(folder)
