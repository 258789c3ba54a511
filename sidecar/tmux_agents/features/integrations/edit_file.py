"""Add our parts to one file, or remove them and restore the file."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass, replace

from tmux_agents.features.integrations import receipts, user_files
from tmux_agents.features.integrations.pieces import Parts, Piece
from tmux_agents.features.integrations.receipts import Receipt, digest


@dataclass(frozen=True)
class Change:
    path: str
    # created, edited, restored or deleted
    action: str
    backup: str | None = None


def add_to_file(kind: str, piece: Piece, text: str | None, parts: Parts) -> Change | None:
    path, new = piece.path, piece.added(text or "", parts)
    if new == text:
        return None
    user_files.require_writable(path)
    old, backup = receipts.load(path), None
    is_first = not piece.find(text or "").parts
    if old and text is not None and old.written == digest(text):
        receipt = replace(old, written=digest(new), time=time.time())
    else:
        backup = None if text is None else receipts.back_up(path, kind, text)
        folders = [*(old.folders if old else ()), *user_files.missing_folders(path)]
        if is_first:
            receipt = Receipt(backup, digest(new), time.time(), folders, digest(text or ""))
        else:
            original, kept = (old.original, old.kept) if old else (None, None)
            receipt = Receipt(original, None, time.time(), folders, kept)
    receipts.save(path, receipt)
    try:
        _write(path, text, new)
    except (OSError, ValueError):
        receipts.save(path, old)
        raise
    return Change(path, "created" if text is None else "edited", backup)


def remove_from_file(kind: str, piece: Piece, text: str) -> Change:
    path, receipt = piece.path, receipts.load(piece.path)
    kept = receipt.original if receipt else None
    original = receipts.original_of(receipt) if receipt else None
    is_lost = kept is not None and original is None
    is_exact = receipt is not None and receipt.written == digest(text) and not is_lost
    if original is None and not is_exact and (is_lost or os.path.islink(path)):
        # The file was there before us, or the user has made it one of their dotfiles.
        original = ""
    new = original if is_exact else piece.removed(text, original)
    user_files.require_writable(path)
    backup = None if is_exact else receipts.back_up(path, kind, text)
    _write(path, text, new)
    receipts.save(path, None)
    if new is None and os.path.islink(path) and not is_exact:
        # Our file was moved among the user's dotfiles, and the link would now lead nowhere.
        os.unlink(path)
    if is_exact and kept:
        os.unlink(kept)
    return Change(path, "deleted" if new is None else "restored" if is_exact else "edited", backup)


def _write(path: str, before: str | None, after: str | None) -> None:
    if user_files.read(path) != before:
        raise ValueError("another program has just changed it")
    if after is None:
        os.unlink(os.path.realpath(path))
    else:
        user_files.write(path, after)
