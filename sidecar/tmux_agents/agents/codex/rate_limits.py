"""Reads the plan's limits that Codex records with each count of tokens."""

from __future__ import annotations

from collections.abc import Iterator

from tmux_agents.agents.records import moment_at, number_at, table_at, text_at
from tmux_agents.core.quota_reading import QuotaReading
from tmux_agents.core.text import headline
from tmux_agents.host.json_lines import Record

# A share can be a little over 100, since the call that fills a window is served whole.
_LARGEST_SHARE = 1000


def quota_readings(count: Record, at: float) -> Iterator[QuotaReading]:
    """Either slot can hold either window, so only its length says which one it is."""
    limits = table_at(count, "rate_limits")
    tokens = number_at(table_at(count, "info", "total_token_usage"), "total_tokens")
    limit_id = None if limits.get("limit_id") == "codex" else text_at(limits, "limit_id")
    model = headline(text_at(limits, "limit_name") or limit_id, 40) if limit_id else None
    for window in (table_at(limits, slot) for slot in ("primary", "secondary")):
        share, minutes = window.get("used_percent"), number_at(window, "window_minutes")
        if (type(share) is int or type(share) is float) and 0 <= share <= _LARGEST_SHARE:
            used, resets_at = min(float(share), 100.0), moment_at(window, "resets_at")
            yield QuotaReading(at, minutes, used, resets_at, limit_id, model, tokens=tokens)
