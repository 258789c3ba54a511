"""Install and uninstall for one kind of agent.

If a file cannot be edited, the others still are, unless that file is the `folder_marker`.
"""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from pathlib import Path

from tmux_agents.features.integrations import receipts, user_files
from tmux_agents.features.integrations.edit_file import Change, add_to_file, remove_from_file
from tmux_agents.features.integrations.install_targets import InstallTarget
from tmux_agents.features.integrations.own_files import NAME
from tmux_agents.features.integrations.pieces import Parts, Piece


@dataclass(frozen=True)
class Refusal:
    path: str
    cause: str
    # The lines that the user must add or remove by hand.
    by_hand: str


@dataclass
class InstallOutcome:
    changes: list[Change] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)


def install(target: InstallTarget, asked: Parts) -> InstallOutcome:
    """Install the parts that were asked for, and update those that are already installed."""
    outcome = InstallOutcome()
    for piece in target.integration.pieces:
        wanted, found = asked & piece.offers, Parts()
        try:
            text = user_files.read(piece.path)
            found = piece.find(text or "").parts
            wanted |= found
            if wanted and (change := add_to_file(target.kind, piece, text, wanted)):
                outcome.changes.append(change)
        except user_files.ERRORS as error:
            if wanted:
                outcome.refused.append(_refusal(piece, wanted, error))
            if piece is target.integration.folder_marker and not found:
                break
    return outcome


def uninstall(target: InstallTarget, asked: Parts) -> InstallOutcome:
    outcome, made = InstallOutcome(), set()
    for piece in target.integration.pieces:
        if not asked & piece.offers:
            continue
        receipt = receipts.load(piece.path)
        made |= set(receipt.folders if receipt else _named_for_us(piece.path))
        try:
            if change := _remove_parts(target.kind, piece, asked):
                outcome.changes.append(change)
        except user_files.ERRORS as error:
            if receipts.has_ours(piece.path):
                outcome.refused.append(_refusal(piece, asked & piece.offers, error))
    user_files.remove_empty(made)
    return outcome


def _remove_parts(kind: str, piece: Piece, asked: Parts) -> Change | None:
    text = user_files.read(piece.path)
    found = piece.find(text or "").parts
    if text is None or not found & asked:
        return None
    rest = found - asked
    return add_to_file(kind, piece, text, rest) if rest else remove_from_file(kind, piece, text)


def _named_for_us(path: str) -> list[str]:
    """List the folders that have our name. Without a receipt, no others are known to be ours."""
    return [str(folder) for folder in Path(path).parents[:2] if NAME in folder.parts[-2:]]


def _refusal(piece: Piece, parts: Parts, error: Exception) -> Refusal:
    lines = ""
    with contextlib.suppress(OSError, ValueError):
        lines = piece.added("", parts)
    return Refusal(piece.path, user_files.cause_of(error), lines)
