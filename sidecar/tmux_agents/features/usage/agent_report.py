"""Adds up the calls of one agent and its subagents. This writes nothing, not even the cache."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tmux_agents.agents.config import Config
from tmux_agents.core.errors import Failure
from tmux_agents.features.usage.file_calls import Batch, read_calls
from tmux_agents.features.usage.report import Report, add_up, row_key
from tmux_agents.features.usage.scan_warnings import about_damage, about_unopened


@dataclass(frozen=True)
class AgentRecords:
    name: str
    kind: str
    # Its config folder. None stands for the usual one.
    home: str | None
    paths: Sequence[str]
    started: float
    # Later calls belong to an agent that has resumed the conversation.
    exited: float | None = None


def report_on_agent(
    config: Config, agent: AgentRecords, by: str = "kind", since: float = 0
) -> tuple[Report, Report]:
    """Return a report on its conversations, and one on the part of them since it was started."""
    profile = config.profiles.get(agent.kind)
    if not (profile and profile.adapter and (metering := profile.adapter.metering)):
        raise Failure("not_found", f"{agent.name} keeps no token counts that we can read")
    home = agent.home or profile.usual_home or ""
    roots = {metering.identity(path): path for path in agent.paths}.values()
    related = (metering.relatives(home, path, again=False) for path in roots)
    batches: list[tuple[str, Batch]] = []
    unread, unopened = {}, []
    for path in dict.fromkeys([*roots, *(each for some in related for each in some if each)]):
        try:
            found = read_calls(metering, path)
        except OSError as error:
            unopened.append((path, error))
        else:
            batches += ((agent.kind, batch) for batch in found.batches)
            unread[path] = found.unread
    batches.sort(key=lambda each: each[1].start)
    key, until = row_key(by, config), agent.exited or math.inf
    whole = add_up(batches, config.prices, key, since, until)
    whole.warnings += [*about_damage(unread), *about_unopened(unopened)]
    return whole, add_up(batches, config.prices, key, max(since, agent.started), until)
