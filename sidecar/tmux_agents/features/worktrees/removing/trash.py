"""Moves a worktree into its repository's trash, and out again.

Call its methods under the repository's lock, and from `removal.py`, which has the guards.

A worktree is three things: its folder, git's registration of it, and its branch. The registration
moves first on the way in and last on the way out. So whenever a crash leaves an entry `moving`,
either nothing is missing, or the registration is in the trash and `_put_back` can do the rest.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import logging
import os
import re
import shutil
import stat
import time
from dataclasses import replace
from pathlib import Path

from tmux_agents.core.errors import Failure
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.features.worktrees.removing.kept_objects import keeping_commit
from tmux_agents.features.worktrees.removing.trash_entry import FORMAT, TrashEntry
from tmux_agents.features.worktrees.repository import Repository, Worktree
from tmux_agents.host.git import RECORD_FILE, checkout_of, read_record

log = logging.getLogger(__name__)


class Trash:
    def __init__(self, repository: Repository) -> None:
        self._repository, self._git = repository, repository.git
        # This is as deep as `worktrees`, so git still works in a folder that is in the trash.
        self._index = Path(repository.common_dir, "tmux-agents-trash")

    def entries(self) -> list[TrashEntry]:
        """List what can be brought back, the newest first."""
        return [entry for entry in self._stored() if entry.state != "erasing"]

    def entry_of(self, path: str, began: float, ended: float) -> TrashEntry | None:
        """Find the worktree that was at this path between two times. Several may have had it."""

        def made_at(entry: TrashEntry) -> float:
            record = read_record(str(self._index / entry.id / RECORD_FILE))
            return record.made_at if record else 0

        there = (each for each in reversed(self.entries()) if each.path == path)
        then = (each for each in there if made_at(each) <= ended and began <= each.removed_at)
        return max(then, key=made_at, default=None)

    def undeletable(self) -> list[TrashEntry]:
        """List what could not be erased, perhaps because another user owns some of its files."""
        return [entry for entry in self._stored() if entry.state == "erasing"]

    def is_anothers(self, entry: TrashEntry) -> bool:
        """A copy of a repository has the original's entries, which name the original's folders."""
        marker = os.path.join(entry.folder, ".git")
        owner = checkout_of(entry.folder) if os.path.exists(marker) else None
        return owner is not None and owner.common_dir != self._repository.common_dir

    def is_unsettled(self) -> bool:
        return any(map(_is_unsettled, self._stored()))

    def settle(self) -> None:
        """Put back what a crash left half moved, and erase what is half erased or too old."""
        for entry in filter(_is_unsettled, self._stored()):
            try:
                if entry.state == "moving":
                    self._put_back(entry)
                else:
                    self.erase(entry)
            except (Failure, OSError) as error:
                log.warning("%s stays in the trash: %s", entry.name, error)

    def add(self, worktree: Worktree, *, with_branch: bool, asked_for: bool) -> TrashEntry:
        entry = self._new_entry(worktree, with_branch=with_branch, asked_for=asked_for)
        kept = keeping_commit(self._git, worktree, entry.commit)
        self._save(entry)
        try:
            self._git.text("update-ref", entry.ref, kept, "")
            self._move_in(entry, worktree)
        except (Failure, OSError):
            self._put_back(entry)
            raise
        return self._save(replace(entry, state="kept", size=_size(entry.folder)))

    def take_out(self, entry: TrashEntry) -> None:
        self._save(replace(entry, state="moving"))
        try:
            self._put_back(entry)
        except (Failure, OSError):
            if os.path.exists(entry.folder):
                self._save(entry)
            raise

    def erase(self, entry: TrashEntry) -> None:
        """Delete it for good. Nothing else in tmux-agents deletes a worktree's files."""
        # A full disk is the very reason to erase.
        with contextlib.suppress(OSError):
            self._save(replace(entry, state="erasing"))
        if not self.is_anothers(entry):
            _delete_tree(entry.folder)
        _delete_tree(str(self._index / entry.id))
        self._forget(entry)

    def _new_entry(self, worktree: Worktree, *, with_branch: bool, asked_for: bool) -> TrashEntry:
        branch, git_dir = worktree.branch, worktree.checkout.git_dir
        commit = self._git.with_variables(GIT_DIR=git_dir).commit("HEAD")
        with_branch = bool(with_branch and branch and commit)
        settings = self._git.fields("config", "--local", "--list", "-z") if with_branch else []
        own = [s for s in settings if s.partition("\n")[0].rpartition(".")[0] == f"branch.{branch}"]
        words = re.findall(r"[A-Za-z0-9]+", worktree.name[:40])
        return TrashEntry(
            id="-".join([*words, os.urandom(4).hex()]),
            number=max((entry.number for entry in self._stored()), default=0) + 1,
            removed_at=time.time(),
            name=worktree.name,
            path=worktree.path,
            registration=os.path.basename(git_dir),
            branch=branch,
            commit=commit,
            with_branch=with_branch,
            had_folder=worktree.is_present,
            asked_for=asked_for,
            branch_settings=tuple(own),
        )

    def _move_in(self, entry: TrashEntry, worktree: Worktree) -> None:
        os.rename(worktree.checkout.git_dir, self._index / entry.id)
        if entry.had_folder:
            trash = Path(entry.folder).parent
            trash.mkdir(exist_ok=True)
            # The worktrees' folder may be inside the repository.
            (trash / ".gitignore").write_text("*\n")
            os.rename(entry.path, entry.folder)
            # Otherwise git would take it for the next worktree of that name.
            _point(entry.folder, self._index / entry.id)
        if entry.with_branch and entry.commit:
            ref = f"refs/heads/{entry.branch}"
            self._git.text("update-ref", "--no-deref", "-d", ref, entry.commit)
            self._write_settings(entry, ())

    def _put_back(self, entry: TrashEntry) -> None:
        """Do whichever steps are still to do."""
        if (self._index / entry.id).exists():
            self._put_back_branch(entry)
            registrations = Path(self._repository.common_dir, "worktrees")
            registrations.mkdir(exist_ok=True)
            names = (f"{entry.registration}{number or ''}" for number in itertools.count())
            git_dir = next(registrations / n for n in names if not (registrations / n).exists())
            self._put_back_folder(entry, git_dir)
            os.rename(self._index / entry.id, git_dir)
        self._forget(entry)

    def _put_back_branch(self, entry: TrashEntry) -> None:
        if entry.with_branch and entry.branch and entry.commit:
            if not self._repository.has_branch(entry.branch):
                self._git.text("update-ref", f"refs/heads/{entry.branch}", entry.commit, "")
            self._write_settings(entry, entry.branch_settings)

    def _put_back_folder(self, entry: TrashEntry, git_dir: Path) -> None:
        if os.path.exists(entry.folder):
            # A rename would replace an empty folder, and fails for anything else.
            os.rename(entry.folder, entry.path)
        if os.path.isfile(os.path.join(entry.path, ".git")) and entry.had_folder:
            _point(entry.path, git_dir)

    def _write_settings(self, entry: TrashEntry, settings: tuple[str, ...]) -> None:
        if entry.branch_settings:
            self._git.run("config", "--local", "--remove-section", f"branch.{entry.branch}")
        for setting in settings:
            key, has_value, value = setting.partition("\n")
            self._git.text("config", "--local", "--add", key, value if has_value else "true")

    def _forget(self, entry: TrashEntry) -> None:
        self._git.text("update-ref", "-d", entry.ref)
        (self._index / f"{entry.id}.json").unlink(missing_ok=True)
        trash = Path(entry.folder).parent
        with contextlib.suppress(OSError):
            if os.listdir(trash) == [".gitignore"]:
                (trash / ".gitignore").unlink()
                trash.rmdir()
                trash.parent.rmdir()

    def _stored(self) -> list[TrashEntry]:
        entries = filter(None, map(_read, self._index.glob("*.json")))
        return sorted(entries, key=lambda entry: -entry.number)

    def _save(self, entry: TrashEntry) -> TrashEntry:
        self._index.mkdir(exist_ok=True)
        _replace(self._index / f"{entry.id}.json", json.dumps(vars(entry)).encode())
        return entry


def _is_unsettled(entry: TrashEntry) -> bool:
    return entry.state != "kept" or entry.expires < time.time()


def _read(file: Path) -> TrashEntry | None:
    try:
        fields = json.loads(file.read_bytes())
        settings = tuple(fields["branch_settings"])
        entry = from_known_fields(TrashEntry, fields, branch_settings=settings)
    except (OSError, ValueError, TypeError, KeyError):
        return None
    # The id becomes part of the path that is erased.
    is_sound = entry.id == file.stem and re.fullmatch(r"[A-Za-z0-9-]+", entry.id)
    return entry if is_sound and entry.format == FORMAT else None


def _point(folder: str, git_dir: Path) -> None:
    _replace(Path(folder, ".git"), b"gitdir: " + bytes(git_dir) + b"\n")


def _replace(file: Path, content: bytes) -> None:
    """Write the file whole or not at all, and so that it outlasts a loss of power."""
    draft = file.with_name(f"{file.name}.tmux-agents-new")
    with draft.open("wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)


def _size(folder: str) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def _delete_tree(folder: str) -> None:
    if not os.path.lexists(folder):
        return
    # Go's module cache, for one, has folders that may not be written.
    for parent, names, _ in os.walk(folder):
        for inner in (os.path.join(parent, name) for name in names):
            if not os.path.islink(inner):
                os.chmod(inner, stat.S_IRWXU)
    shutil.rmtree(folder)
