"""Keep a backup and a receipt for each file that we edit, so that it can be restored exactly."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.features.integrations import user_files
from tmux_agents.host.paths import make_private, state_folder


@dataclass(frozen=True)
class Receipt:
    # The backup of the file as it was without us. None if there was no file.
    original: str | None
    # A digest of what we wrote. None if anything else has changed since `original`.
    written: str | None
    time: float
    # The folders that we created.
    folders: list[str] = field(default_factory=list)
    # A digest of `original`, which a crash or an editor may have changed since.
    kept: str | None = None


def digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()


def load(path: str) -> Receipt | None:
    try:
        return from_known_fields(Receipt, json.loads(_file(path).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def has_ours(path: str) -> bool:
    """Guess whether we installed something in a file that cannot be parsed."""
    content = b""
    with contextlib.suppress(OSError):
        content = Path(path).read_bytes() if os.path.isfile(path) else b""
    return load(path) is not None or b"/scripts/hook'" in content or b"tmux_agents" in content


def original_of(receipt: Receipt) -> str | None:
    """Return the backup's text, or None if there is no backup or it is damaged."""
    with contextlib.suppress(OSError, ValueError):
        text = user_files.read(receipt.original) if receipt.original else None
        if text is not None and digest(text) == receipt.kept:
            return text
    return None


def save(path: str, receipt: Receipt | None) -> None:
    if receipt is None:
        _file(path).unlink(missing_ok=True)
    else:
        make_private(_folder())
        user_files.write(str(_file(path)), json.dumps(vars(receipt)))


def back_up(path: str, kind: str, text: str) -> str:
    """Save a backup in our state folder. The file may hold keys, and may be in a git repository."""
    make_private(_folder())
    descriptor, backup = tempfile.mkstemp(
        f"-{os.path.basename(path)}", f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}-", _folder()
    )
    with open(descriptor, "wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(descriptor)
    return backup


def _folder() -> str:
    return os.path.join(state_folder(), "backups")


def _file(path: str) -> Path:
    return Path(_folder(), f".{digest(os.path.realpath(path))[:16]}.json")
