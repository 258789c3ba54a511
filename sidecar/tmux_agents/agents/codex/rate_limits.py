"""Reads the plan's limits that Codex records with each count of tokens."""

from __future__ import annotations

from collections.abc import Iterator

from tmux_agents.agents.records import moment_at, number_at, table_at, text_at
from tmux_agents.core.quota_reading import QuotaReading
from tmux_agents.core.text import headline
from tmux_agents.host.json_lines import Record

# A share can be a little over 100, since the call that fills a window is served whole.
_LARGEST_SHARE = 1000


def quota_readings(limits: Record, at: float) -> Iterator[QuotaReading]:
    """Either slot can hold either window, so only its length says which one it is."""
    limit_id = text_at(limits, "limit_id") or "codex"
    model = headline(text_at(limits, "limit_name") or "", 40) or headline(limit_id, 40)
    scope = (None, None) if limit_id == "codex" else (limit_id, model)
    for window in (table_at(limits, slot) for slot in ("primary", "secondary")):
        share, minutes = window.get("used_percent"), number_at(window, "window_minutes")
        if (type(share) is int or type(share) is float) and 0 <= share <= _LARGEST_SHARE:
            resets_at = moment_at(window, "resets_at")
            yield QuotaReading(at, minutes, min(float(share), 100.0), resets_at, *scope)
