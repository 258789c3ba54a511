"""Keeps a checkout's unsent comments. Each has a private file, so two boards overwrite nothing."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from tmux_agents.core.errors import Failure
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.host.paths import make_private, state_folder
from tmux_agents.host.private_files import replace_private
from tmux_agents.ui.board.review.anchor import Anchor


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
    def __init__(self, root: str) -> None:
        name = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
        self._folder = Path(state_folder(), "comments", name)

    def all(self) -> list[Comment]:
        found = (_read(path) for path in sorted(self._folder.glob("*.json")))
        return [comment for comment in found if comment]

    def keep(self, comment: Comment, instead_of: Comment) -> Comment:
        """Store a comment. If another board has changed it meanwhile, both versions are kept."""
        if _read(self._path(comment)) not in (None, instead_of):
            comment = replace(comment, id=_new_id())
        make_private(str(self._folder))
        with self._failing_clearly():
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


def _read(path: Path) -> Comment | None:
    try:
        found = json.loads(path.read_bytes())
        lists = {key: tuple(found["anchor"][key]) for key in ("quote", "above", "below")}
        anchor = from_known_fields(Anchor, found["anchor"], **lists)
        return from_known_fields(Comment, found, anchor=anchor, id=path.stem)
    except (OSError, ValueError, TypeError, KeyError):
        return None
