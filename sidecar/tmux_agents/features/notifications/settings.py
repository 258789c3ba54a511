"""The options that say what the user is told about, and how."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

WAYS = ("summary", "bell", "terminal", "terminal-777", "desktop")
# The most urgent comes first.
KINDS = ("blocked", "error", "context", "quota", "overlap", "shared", "complete")
# The command comes last, because it may hold any character.
OPTIONS = (
    "@agents-notify",
    "@agents-notify-on",
    "@agents-notify-reminder",
    "@agents-context-warning",
    "@agents-notify-command",
)


@dataclass(frozen=True)
class NotifySettings:
    ways: frozenset[str] = frozenset({"summary"})
    kinds: frozenset[str] = frozenset(KINDS)
    # Seconds and percent; None is off.
    reminder: int | None = 300
    context: int | None = 80
    command: str = ""
    problems: tuple[str, ...] = ()


def parse_settings(options: Mapping[str, str]) -> NotifySettings:
    """Parse the options. One that is unset or makes no sense keeps its default."""
    usual, problems = NotifySettings(), []

    def words(name: str, known: tuple[str, ...], default: frozenset[str]) -> frozenset[str]:
        given = frozenset(options.get(name, "").replace(",", " ").split())
        if given == {"off"}:
            return frozenset()
        if wrong := given.difference(known):
            problems.append(f"{name}: unknown word {min(wrong)}")
        return given.intersection(known) or default

    def number(name: str, most: int, default: int | None) -> int | None:
        given = options.get(name, "").strip()
        if given in ("off", "0"):
            return None
        if re.fullmatch(r"[0-9]{1,9}", given) and 0 < int(given) <= most:
            return int(given)
        if given:
            problems.append(f"{name}: 1-{most} or off")
        return default

    ways = words("@agents-notify", WAYS, usual.ways)
    return NotifySettings(
        ways=ways,
        kinds=words("@agents-notify-on", KINDS, usual.kinds),
        reminder=number("@agents-notify-reminder", 86400, usual.reminder),
        context=number("@agents-context-warning", 100, usual.context),
        command=options.get("@agents-notify-command", "").strip() if ways else "",
        problems=tuple(problems),
    )
