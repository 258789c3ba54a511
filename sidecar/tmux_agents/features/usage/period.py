"""Turns the value of `--since` into a time."""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta

from tmux_agents.core.errors import Failure

_DAYS = {"today": 1, "yesterday": 2}
_SPAN = re.compile(r"(\d{1,6}) ?(h|hours?|d|days?|w|weeks?)", re.ASCII)
_DATE = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)|(\d{4})(\d\d)(\d\d)", re.ASCII)


def start_of(text: str, now: float) -> float:
    """Days are whole local days, and today is one of them. Hours count back from now."""
    word = text.strip().lower()
    span, day = _SPAN.fullmatch(word), _DATE.fullmatch(word)
    if span and span[2][0] == "h":
        return max(0, now - 3600 * int(span[1]))
    days = int(span[1]) * (7 if span[2][0] == "w" else 1) if span else _DAYS.get(word, 0)
    today = datetime.fromtimestamp(now).date()  # noqa: DTZ006
    try:
        if day:
            return _midnight(date(*map(int, filter(None, day.groups()))))
        if days:
            return _midnight(today - timedelta(min(days - 1, today.toordinal() - 1)))
    except ValueError:
        pass
    forms = f"today, yesterday, 12h, 7d, 4w or a date such as {today}"
    raise Failure("usage", f"--since is {text!r}; use {forms}")


def _midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp() if day.year > 1970 else 0
