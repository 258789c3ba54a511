"""Formats everything that is known about one agent as labelled lines."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.text import Text

from tmux_agents.client.observer import AgentDetails
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.states import State
from tmux_agents.core.text import duration, one_line
from tmux_agents.ui.monitor.table import lifespan
from tmux_agents.ui.tables import directory, state_of, whereabouts

_UNAVAILABLE = "unavailable"
_MARGIN = 12
# A label and its values.
Section = tuple[str, list[str | None]]


def detail_lines(
    details: AgentDetails,
    cost: str | None,
    width: int,
    console: Console,
    first: Iterable[Section] = (),
) -> list[Text]:
    lines = []
    for label, values in (*first, *_sections(details, cost)):
        texts = [Text(one_line(value or "") or _UNAVAILABLE) for value in values or ["none"]]
        wrapped = (line for text in texts for line in text.wrap(console, max(8, width - _MARGIN)))
        for number, line in enumerate(wrapped):
            lead = "" if number else f"  {label}"
            lines.append(Text.assemble((lead.ljust(_MARGIN), "bold"), line))
    return lines


def _sections(details: AgentDetails, cost: str | None) -> Iterator[Section]:
    agent = details.agent
    if agent.warning:
        yield "Warning", [agent.warning]
    if agent.state is State.EXITED:
        yield "State", [f"{state_of(agent.as_json())}; ran {lifespan(agent)}"]
        yield "Task", [agent.task]
    else:
        lasted = duration(time.time() - agent.since)
        yield "State", [f"{state_of(agent.as_json())} for {lasted}, {whereabouts(agent.as_json())}"]
        yield "Now", [details.now]
    yield "Result", [details.result]
    yield "Recent", list(_recent(details)) if details.recent or agent.conversation_id else [None]
    yield "Tokens", _tokens(agent)
    yield "Cost", [cost]
    yield "Context", [_context(details)]
    yield "Subagents", _subagents(details)
    yield "Messages", list(_messages(details))
    yield "Directory", [directory(agent.cwd)]
    yield "Branch", [agent.branch]
    yield "Model", [agent.model and ", ".join(filter(None, (agent.model, agent.effort)))]
    yield "Agent", [" ".join(filter(None, (agent.kind, agent.version))) + f", id {agent.id}"]


def _recent(details: AgentDetails) -> Iterator[str]:
    for work in details.recent:
        said = " → ".join(filter(None, (work.prompt, work.result)))
        yield f"{time.strftime('%H:%M', time.localtime(work.at))} {work.ending}: {said}"


def _messages(details: AgentDetails) -> Iterator[str]:
    for message in details.messages:
        why = f" ({message.reason})" if message.reason else ""
        yield f"{message.status}{why}, from {message.sender}: {message.preview}"


def _tokens(agent: AgentInfo) -> list[str | None]:
    used = agent.tokens
    if used.total is None:
        return [None]
    more = "+" if used.partial else ""
    parts = f"{used.input:,} in ({used.cached:,} cached), {used.output:,} out"
    return [
        f"{used.total:,}{more} this launch: {parts}",
        f"{used.lifetime_total:,}{more} lifetime" + ("; not all was read" if more else ""),
    ]


def _context(details: AgentDetails) -> str | None:
    if details.context is None:
        return None
    if not details.window:
        return f"{details.context:,} tokens; window {_UNAVAILABLE}"
    return f"{details.context:,} of {details.window:,} ({100 * details.context // details.window}%)"


def _subagents(details: AgentDetails) -> list[str | None]:
    if details.subagents:
        return [f"{each.state}: {each.name}, {each.tokens:,} tokens" for each in details.subagents]
    total = details.agent.subagents
    return [] if total == 0 else [f"{total}; their states are {_UNAVAILABLE}" if total else None]
