"""Find out what is installed for one kind of agent, and whether it can work."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from tmux_agents.agents.profiles import Profile
from tmux_agents.features.integrations import json_text, receipts, user_files
from tmux_agents.features.integrations.catalog import INTEGRATIONS
from tmux_agents.features.integrations.install_targets import InstallTarget, integration_of
from tmux_agents.features.integrations.pieces import Obstacle, Part, Piece
from tmux_agents.host.paths import heard_stamp


@dataclass
class InstallStatus:
    parts: set[Part] = field(default_factory=set)
    files: list[str] = field(default_factory=list)
    obstacles: list[Obstacle] = field(default_factory=list)
    # When the hooks were last written, and when one was last heard.
    since: float | None = None
    heard: float | None = None
    # Whether something of ours is in a file that cannot be read.
    is_in_unreadable_file: bool = False

    @property
    def state(self) -> str:
        if self.obstacles:
            return self.obstacles[0].state
        return "installed" if self.parts else "absent"


def status_of(target: InstallTarget) -> InstallStatus:
    status, again = InstallStatus(), f"run `tmux-agents hooks install {target.kind}`"
    lacking = []
    for piece in target.integration.pieces:
        try:
            if not _inspect_file(piece, status, again) and Part.HOOKS in piece.offers:
                lacking.append(piece.path)
        except user_files.ERRORS as error:
            summary = f"{piece.path} cannot be read: {user_files.cause_of(error)}"
            status.obstacles.append(Obstacle("unreadable", summary, "correct the file"))
            status.is_in_unreadable_file |= receipts.has_ours(piece.path)
    if Part.HOOKS in status.parts:
        for path in lacking:
            what = "has nothing of ours" if os.path.exists(path) else "is missing"
            status.obstacles.append(Obstacle("outdated", f"{path} {what}", again))
        # A file that cannot be read has been named above.
        with contextlib.suppress(*user_files.ERRORS):
            if obstacle := target.integration.obstacle(lambda path: user_files.read(path) or ""):
                status.obstacles.append(obstacle)
    with contextlib.suppress(OSError):
        status.heard = os.stat(heard_stamp(target.kind)).st_mtime
    return status


def has_server(profile: Profile, environment: Mapping[str, str]) -> bool:
    """Return whether an agent with this environment finds our MCP server in its own settings."""
    if profile.kind not in INTEGRATIONS:
        return False
    found = False
    for piece in integration_of(profile, environment).pieces:
        if Part.MCP in piece.offers:
            with contextlib.suppress(*user_files.ERRORS):
                found |= Part.MCP in piece.find(user_files.read(piece.path) or "").parts
    json_text.forget()
    return found


def _inspect_file(piece: Piece, status: InstallStatus, again: str) -> bool:
    text = user_files.read(piece.path) or ""
    found = piece.find(text)
    if not found.parts:
        return False
    status.parts |= found.parts
    status.files.append(piece.path)
    if Part.HOOKS in found.parts:
        receipt = receipts.load(piece.path)
        status.since = receipt.time if receipt else os.stat(piece.path).st_mtime
    if gone := [program for program in found.programs if not os.access(program, os.X_OK)]:
        summary = f"{piece.path} points at {gone[0]}, which is gone"
        status.obstacles.append(Obstacle("gone", summary, again))
    elif piece.added(text, found.parts) != text:
        summary = f"{piece.path} is not as this copy of the plugin would write it"
        status.obstacles.append(Obstacle("outdated", summary, again))
    return True
