"""What the summary and the menu say about lost agents."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tmux_agents.core.text import shorten
from tmux_agents.core.tmux_options import LAUNCHER

# The last is there so that the answer changes when the menu is given another key.
KEY_SETTINGS = "#{prefix} #{prefix2} #{@agents-spawn-key}"
_MENU_BINDING = rf"(?m)^bind-key +(?:-r +)?-T prefix +(\S+) .*{LAUNCHER}}} key spawn "
# `list-keys` quotes a key such as `#` or `M-{`.
_QUOTED_KEY = r"""^\\(.)$|^["'](.+)["']$"""


def menu_keys(settings: str, bindings: str) -> str | None:
    """Return the keys that open the menu, from `KEY_SETTINGS` and from `list-keys`."""
    prefix = next((key for key in settings.split(" ")[:2] if key != "None"), None)
    found = re.search(_MENU_BINDING, bindings)
    if not (prefix and found):
        return None
    return " ".join((prefix, re.sub(_QUOTED_KEY, r"\1\2", found[1])))


def notice_texts(names: Sequence[str], keys: str | None) -> tuple[str, str]:
    """Return the notice's short form and its long one."""
    remedy = f"{keys} to restore" if keys else "tmux-agents restore"
    lost = f"{_agents(names)} lost"
    return f"{lost}: {remedy}", f"{lost} ({shorten(', '.join(names), 32)}): {remedy}"


def restore_label(names: Sequence[str]) -> str:
    return f"Restore {_agents(names, 'lost ')}: {shorten(', '.join(names), 40)}"


def _agents(names: Sequence[str], adjective: str = "") -> str:
    return f"{len(names)} {adjective}{'agent' if len(names) == 1 else 'agents'}"
