"""Puts a quota's account, window, share and reset into words."""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.core.text import duration, one_line

_DAY = 24 * 60
_NAMED = {_DAY: "day", 7 * _DAY: "week", 30 * _DAY: "month"}


def account_names(accounts: Sequence[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Name each pair of a kind and a folder: by the kind, and by the folder if a kind has more."""
    return {(kind, folder): _account_name(kind, folder, accounts) for kind, folder in accounts}


def _account_name(kind: str, folder: str, accounts: Sequence[tuple[str, str]]) -> str:
    others = {its_folder for its_kind, its_folder in accounts if its_kind == kind} - {folder}
    if not others:
        return kind
    depths = range(1, folder.count("/") + 1)
    ends = (_end(folder, n) for n in depths if all(_end(o, n) != _end(folder, n) for o in others))
    name = one_line(next(ends, folder))
    return name if name.startswith(kind) else f"{kind}:{name}"


def _end(folder: str, depth: int) -> str:
    return "/".join(folder.split("/")[-depth:]).removeprefix(".")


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
