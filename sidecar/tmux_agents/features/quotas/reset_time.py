"""Gives a reset as a local time, which unlike a countdown never has to be written again."""

from __future__ import annotations

import time

from tmux_agents.features.quotas.readings import Quota


def reset_time(quota: Quota) -> str:
    """Say as much of the date as the window's length calls for: `14:30`, `Fri 14:30`, `Jan 07`."""
    days = quota.window_minutes / (24 * 60)
    form = "%H:%M" if days < 1 else "%a %H:%M" if days <= 7 else "%b %d"
    return time.strftime(form, time.localtime(quota.resets_at))
