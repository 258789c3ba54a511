"""Check what `hooks install` has installed. It is not a problem if nothing is installed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from tmux_agents.agents.config import Config
from tmux_agents.features.integrations.install_status import status_of
from tmux_agents.features.integrations.install_targets import InstallTarget, targets
from tmux_agents.features.integrations.pieces import Part
from tmux_agents.ui.doctor.findings import Finding, Level

_ONLY_WARNINGS = ("outdated", "disabled")


def check_hooks(config: Config, turns: Mapping[str, float]) -> list[Finding]:
    """Check each kind's hooks. An agent of that kind ended a turn at or after `turns[kind]`."""
    return [
        finding
        for target in targets(config).values()
        for finding in _check(target, turns.get(target.kind, 0))
    ]


def _check(target: InstallTarget, turn: float) -> Iterator[Finding]:
    status = status_of(target)
    if not (status.parts or status.is_in_unreadable_file):
        return
    for obstacle in status.obstacles:
        level = Level.WARNING if obstacle.state in _ONLY_WARNINGS else Level.PROBLEM
        yield Finding("hooks", level, f"{target.label}: {obstacle.summary}", obstacle.remedy)
    if status.obstacles:
        return
    if status.since is not None and (status.heard or 0) < status.since < turn:
        summary = f"{target.label} has had a turn, but its hooks were never heard from"
        remedy = (
            f"restart it; if this stays, check that it reads {status.files[0]}, "
            "and that its settings do not turn hooks or extensions off"
        )
        yield Finding("hooks", Level.WARNING, summary, remedy)
    else:
        parts = ", ".join(part for part in Part if part in status.parts)
        yield Finding("hooks", Level.OK, f"{target.label} has {parts}")
