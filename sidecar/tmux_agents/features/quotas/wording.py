"""Puts a quota's window, share and reset into words."""

from __future__ import annotations

from tmux_agents.core.text import duration

_DAY = 24 * 60
_NAMED = {_DAY: "day", 7 * _DAY: "week", 30 * _DAY: "month"}


def window_name(minutes: int, model: str | None = None) -> str:
    """Name a window, as in `5h`, `week`, or `opus week` for a limit on one model."""
    units = ((_DAY, "d"), (60, "h"), (1, "m"))
    length = next(f"{minutes // size}{unit}" for size, unit in units if minutes % size == 0)
    return " ".join(filter(None, (model, _NAMED.get(minutes, length))))


def share(used_percent: float) -> str:
    """Round down, so that `100%` is only said of a window that is full."""
    return f"{int(used_percent)}%"


def time_left(resets_at: float, now: float) -> str:
    """Say how long it is until the reset, as in `12m`, `1h05` or `3d4h`."""
    days, hours = divmod(int(resets_at - now) // 3600, 24)
    return f"{days}d{hours}h" if days >= 2 else duration(resets_at - now)
