"""The declaration of one key, from which the key, the footer, the help and the mouse all work."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tmux_agents.ui.board.key_guard import Care

_SHORT_NAMES = {"Escape": "Esc", "NPage": "PgDn", "PPage": "PgUp"}


@dataclass(frozen=True)
class Binding:
    # Their names in tmux. A click on the footer presses the first.
    keys: Sequence[str]
    # A word or two for the footer. Without one, the key is only in the help.
    label: str
    help: str
    # It is given the key that was pressed.
    run: Callable[[str], object]
    care: Care = Care.NONE
    # Why the key does nothing now. It is then left out of the footer, and says this if pressed.
    obstacle: str | None = None
    # How the footer and the help name the keys, if not by the first.
    shown_as: str = ""
    # It stays in the footer when there is no room for all.
    essential: bool = False
    clickable: bool = True
    # It only moves or scrolls, so it counts even in the middle of typing.
    only_moves: bool = False
    # It opens a field, so a text may follow it at once.
    takes_text: bool = False
    # It runs when the key does not count, and is given the reason.
    if_ignored: Callable[[str], object] | None = None

    @property
    def name(self) -> str:
        return self.shown_as or key_name(self.keys[0])

    def waits_for_pause(self, key: str) -> bool:
        """Return whether this key of it is ignored in the middle of typing."""
        return is_in_sentences(key) and not self.only_moves


def is_in_sentences(key: str) -> bool:
    return len(key) == 1 or key in ("Space", "Enter")


def key_name(key: str) -> str:
    """Return a key's name as people write it."""
    if key.startswith("C-") and len(key) == 3:
        key = key.upper()
    return _SHORT_NAMES.get(key, key).replace("C-", "Ctrl-").replace("M-", "Alt-")
