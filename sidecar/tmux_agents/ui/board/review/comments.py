"""Keeps a checkout's unsent comments. Each has a private file, so two boards overwrite nothing."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from tmux_agents.core.errors import Failure
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.features.worktrees.removing.trash_entry import KEPT_FOR
from tmux_agents.host.git import checkout_of
from tmux_agents.host.paths import make_private, state_folder
from tmux_agents.host.private_files import replace_private
from tmux_agents.ui.board.review.anchor import Anchor

# Beside the comments, one file names their checkout. Another is made when that has gone.
_ROOT, _GONE = "root", "gone"


def _new_id() -> str:
    """Ids sort by age."""
    return f"{time.time_ns()}-{os.urandom(3).hex()}"


@dataclass(frozen=True)
class Comment:
    anchor: Anchor
    text: str = ""
    # What was typed but not yet saved with Enter. A comment that has a draft is not sent.
    draft: str | None = None
    id: str = field(default_factory=_new_id)

    @property
    def latest(self) -> str:
        return self.text if self.draft is None else self.draft


class Comments:
    def __init__(self, root: str, made_at: float | None) -> None:
        """The root of a checkout on another host has that host's name in front."""
        self._root, self._folder = root, _folder_of(root, made_at)

    def all(self) -> list[Comment]:
        found = (_read(path) for path in sorted(self._folder.glob("*.json")))
        return [comment for comment in found if comment]

    def keep(self, comment: Comment, instead_of: Comment) -> Comment:
        """Store a comment. If another board has changed it meanwhile, both versions are kept."""
        if _read(self._path(comment)) not in (None, instead_of):
            comment = replace(comment, id=_new_id())
        make_private(str(self._folder))
        with self._failing_clearly():
            # A checkout on another host always looks gone, so its time counts from here.
            (self._folder / _GONE).unlink(missing_ok=True)
            if not (self._folder / _ROOT).exists():
                replace_private(str(self._folder / _ROOT), json.dumps(self._root))
            replace_private(str(self._path(comment)), json.dumps(asdict(comment)))
        return comment

    def drop(self, comment: Comment) -> None:
        """Delete a comment, unless another board has changed it meanwhile."""
        if _read(self._path(comment)) == comment:
            with self._failing_clearly():
                self._path(comment).unlink(missing_ok=True)

    @contextlib.contextmanager
    def sending(self) -> Iterator[None]:
        """Keep another board from sending the same comments."""
        make_private(str(self._folder))
        folder = os.open(self._folder, os.O_RDONLY)
        try:
            # Some file systems have no locks.
            with contextlib.suppress(OSError):
                fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)

    def _path(self, comment: Comment) -> Path:
        return self._folder / f"{comment.id}.json"

    @contextlib.contextmanager
    def _failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Failure("storage", f"cannot write in {self._folder}: {error.strerror}") from error


def delete_orphans() -> None:
    """Delete the comments on checkouts that have been gone for longer than the trash keeps them."""
    for folder in Path(state_folder(), "comments").glob("*"):
        with contextlib.suppress(OSError, ValueError):
            checkout, gone = checkout_of(json.loads((folder / _ROOT).read_bytes())), folder / _GONE
            if checkout and _folder_of(checkout.root, checkout.made_at) == folder:
                gone.unlink(missing_ok=True)
            elif not gone.exists():
                gone.touch(0o600)
            elif gone.stat().st_mtime + KEPT_FOR < time.time():
                shutil.rmtree(folder)


def _folder_of(root: str, made_at: float | None) -> Path:
    """A later worktree at the same path gets another. One that is back from the trash does not."""
    name = hashlib.sha256(os.fsencode(f"{root}@{made_at}")).hexdigest()[:16]
    return Path(state_folder(), "comments", name)


def _read(path: Path) -> Comment | None:
    try:
        found = json.loads(path.read_bytes())
        lists = {key: tuple(found["anchor"][key]) for key in ("quote", "above", "below")}
        anchor = from_known_fields(Anchor, found["anchor"], **lists)
        return from_known_fields(Comment, found, anchor=anchor, id=path.stem)
    except (OSError, ValueError, TypeError, KeyError):
        return None
