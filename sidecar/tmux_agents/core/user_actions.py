"""The user's own `[actions]`, and the keys that they cannot have."""

from __future__ import annotations

from dataclasses import dataclass

# Every character that the board gives a meaning to. An agent's menu keeps to these as well.
BOARD_KEYS = frozenset("0123456789ynNsixrfodMXaugqvhjkl/?")
# These turn the pages of a menu that does not fit its client.
PAGE_KEYS = frozenset("<>")


@dataclass(frozen=True)
class UserAction:
    name: str
    key: str
    # A line for `sh -c`.
    command: str
