"""Copies the ignored files that `.worktreeinclude` lists into a new worktree."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.repository import Repository, Worktree
from tmux_agents.features.worktrees.starting.bases import checkout_in
from tmux_agents.host.git_program import Git

_LIST = ".worktreeinclude"


def copy_included(repository: Repository, directory: str, worktree: Worktree) -> list[str]:
    """Copy from the first checkout that has the list, and return warnings."""
    # A bare repository has no main checkout.
    checkouts = [repository.main_checkout(), checkout_in(repository, directory)]
    checkouts += repository.checkouts_of(worktree.base) if worktree.base else []
    roots = (each.root for each in checkouts if each and each.root != worktree.path)
    source = next((root for root in roots if os.path.isfile(os.path.join(root, _LIST))), None)
    if source is None:
        return []
    git = repository.git.at(source)
    try:
        listed = git.fields("ls-files", "-z", "--others", "--ignored", f"--exclude-from={_LIST}")
    except Failure as failure:
        return [f"nothing was copied for {_LIST}: {failure}"]
    # Other worktrees and the trash may be inside the checkout.
    others = [os.path.join(repository.folder, ".trash"), *(w.path for w in repository.worktrees())]
    left_out = tuple(f"{os.path.relpath(path, source)}/" for path in others)
    wanted = [name for name in listed if not name.startswith(left_out)]
    copied, problems = [], []
    for name in _ignored(git, wanted):
        try:
            if copy_file(Path(source), Path(worktree.path), name):
                copied.append(name)
        except OSError as error:
            problems.append(f"{name} ({error.strerror})")
    exposed = sorted(set(copied) - set(_ignored(git.at(worktree.path), copied)))
    warnings = [f"{_LIST}: could not copy {_some(problems)}"] if problems else []
    if exposed:
        warnings.append(f"{_LIST}: git does not ignore {_some(exposed)} on {worktree.name}")
    return warnings


def _ignored(git: Git, names: Sequence[str]) -> list[str]:
    # Without `./`, git would read a leading colon as a pathspec's magic.
    paths = "".join(f"./{name}\0" for name in names)
    found = git.run("check-ignore", "-z", "--stdin", "--no-index", stdin=paths).output
    return [name.removeprefix("./") for name in found.split("\0")[:-1]]


def copy_file(source: Path, target: Path, name: str) -> bool:
    """Return False if the worktree has a file of that name already."""
    old, new = source / name, target / name
    if os.path.realpath(new.parent) != str(new.parent):
        raise OSError(0, "its folder is a symbolic link in the worktree")
    if os.path.lexists(new):
        return False
    mode = old.lstat().st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
        raise OSError(0, "it is a repository of its own")
    for folder in reversed(Path(name).parents):
        if not (target / folder).exists():
            (target / folder).mkdir()
            (target / folder).chmod((source / folder).stat().st_mode | stat.S_IRWXU)
    if stat.S_ISLNK(mode):
        new.symlink_to(os.readlink(old))
        return True
    # A secret must not be readable by others even while it is being written.
    new.touch(0o600, exist_ok=False)
    try:
        shutil.copy2(old, new)
    except OSError:
        new.unlink()
        raise
    return True


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
