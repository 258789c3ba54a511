"""Reading the notification options, as part of a listing that happens anyway."""

from __future__ import annotations

from tmux_agents.features.notifications.settings import OPTIONS, NotifySettings, parse_settings
from tmux_agents.host.tmux import as_stored, show

# The agents that were warned of their context, kept in tmux so that no new sidecar warns again.
WARNED = "TMUX_AGENTS_WARNED"
NOTIFY_OPTIONS = show("\t".join(["$a", *(f"#{{{name}}}" for name in (WARNED, *OPTIONS))]))


def read_notify_options(answer: str) -> tuple[NotifySettings, list[str]]:
    """Parse the settings and the warned agents from what NOTIFY_OPTIONS printed."""
    _, _, rest = as_stored(answer, answer).partition("\t")
    warned, *values = rest.split("\t", len(OPTIONS))
    return parse_settings(dict(zip(OPTIONS, values, strict=False))), warned.split()
