"""Who is asking. It follows from the caller's process or thread, never from what it says."""

from __future__ import annotations

import asyncio

from tmux_agents.core.identify import invocation
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.host.processes import lineage
from tmux_agents.server.request_socket import Request
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# A thread's first turn may call before its record has been tied to its pane.
_TRIES, _PAUSE = 15, 0.2


async def caller_of(watcher: Watcher, request: Request) -> Caller | None:
    """None for a person, or a person's script."""
    agent, thread = _nearest(watcher, request)
    for _ in range(_TRIES if thread else 0):
        sharing = [each for each in watcher.roster if each.facts.shared]
        await watcher.observe([each.pane.id for each in sharing])
        agent = next((each for each in sharing if thread in each.facts.threads), None)
        if agent or not sharing:
            break
        await asyncio.sleep(_PAUSE)
    if agent:
        return Caller(agent.id, agent.name, agent.noted.permissions == "skip")
    # An agent all the same, in another tmux server or in none.
    if thread is not None or request["via"] == "mcp":
        return Caller(f"outside-{thread or request.pid}", "outside-agent")
    return None


def ancestor_of(watcher: Watcher, request: Request) -> LiveAgent | None:
    return _nearest(watcher, request)[0]


def pane_of(watcher: Watcher, request: Request) -> str | None:
    """The pane that the caller runs in. Its TMUX_PANE can be another's, so that comes second."""
    agent, thread = _nearest(watcher, request)
    if thread is not None:
        agent = next((each for each in watcher.roster if thread in each.facts.threads), None)
        return agent.pane.id if agent else None
    by_pid = {pane.pid: pane.id for pane in watcher.panes.values()}
    above = (by_pid.get(process.pid) for process in lineage(watcher.table, request.pid))
    return next(filter(None, above), None) or request["own_pane"]


def _nearest(watcher: Watcher, request: Request) -> tuple[LiveAgent | None, str | None]:
    """The nearest ancestor that is an agent; or, if a shared daemon comes first, the thread.

    That daemon is a child of whichever agent started it, and runs every pane's commands.
    """
    agents = {agent.process.pid: agent for agent in watcher.roster if agent.profile}
    for process in lineage(watcher.table, request.pid):
        if process.pid in agents:
            return agents[process.pid], None
        called = invocation(watcher.table.argv(process.pid))
        for profile in watcher.config.profiles.values():
            variable = profile.adapter.thread_variable if profile.adapter else None
            shared = called and not set(called.arguments[:1]).isdisjoint(profile.stop.spare)
            if variable and called and shared and called.is_of(profile.process):
                own = watcher.table.environment(request.pid).get(variable)
                return None, request["thread"] or own or ""
    return None, None
