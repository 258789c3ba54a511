"""Telling who makes a request, from the caller's process or thread and not from what it says."""

from __future__ import annotations

import asyncio
import os
import re

from tmux_agents.core.errors import Failure
from tmux_agents.core.identify import invocation
from tmux_agents.core.layout import Pane
from tmux_agents.core.protocol import Peer
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.host.processes import lineage
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# A thread's first turn may call before its record has been tied to its pane.
_TRIES, _PAUSE = 15, 0.2


async def caller_of(watcher: Watcher, peer: Peer) -> Caller | None:
    """Return the agent that is asking, or None for a person or a person's script."""
    agent, thread = _nearest(watcher, peer)
    for _ in range(_TRIES if thread else 0):
        sharing = [each for each in watcher.roster if each.facts.shared]
        await watcher.observe([each.pane.id for each in sharing])
        agent = next((each for each in sharing if thread in each.facts.threads), None)
        if agent or not sharing:
            break
        await asyncio.sleep(_PAUSE)
    if agent:
        return Caller(agent.id, agent.name, agent.noted.permissions == "skip")
    # It is an agent all the same, in another tmux server or in none.
    if thread is not None or peer.via == "mcp":
        # Each shell command has a new pid, so those under one daemon share its name and its limits.
        unnamed = "daemon" if thread == "" and peer.via != "mcp" else peer.pid
        return Caller(f"outside-{thread or unnamed}", "outside-agent")
    return None


async def is_an_agent(watcher: Watcher, peer: Peer) -> bool:
    """Unlike `caller_of`, this also counts the user's agents that run in none of our panes."""
    if await caller_of(watcher, peer):
        return True
    table, profiles = watcher.table, watcher.config.profiles.values()
    return any(
        any(called.is_of(profile.process) for profile in profiles)
        and table.environment(process.pid).get("HOME") == os.environ.get("HOME")
        for process in lineage(table, peer.pid)
        if (called := invocation(table.argv(process.pid)))
    )


def ancestor_of(watcher: Watcher, peer: Peer) -> LiveAgent | None:
    return _nearest(watcher, peer)[0]


def pane_of(watcher: Watcher, peer: Peer) -> str | None:
    """Find the caller's pane. Its TMUX_PANE can name another, so that is the last resort."""
    agent, thread = _nearest(watcher, peer)
    if thread is not None:
        agent = next((each for each in watcher.roster if thread in each.facts.threads), None)
        return agent.pane.id if agent else None
    by_pid = {pane.pid: pane.id for pane in watcher.panes.values()}
    above = (by_pid.get(process.pid) for process in lineage(watcher.table, peer.pid))
    return next(filter(None, above), None) or peer.own_pane


async def named_or_own_pane(watcher: Watcher, named: str | None, peer: Peer) -> Pane:
    await watcher.observe(rescan=True)
    if named is None:
        named = pane_of(watcher, peer)
    if named is None:
        raise Failure("usage", "this is not running in a pane; name one, such as %3")
    if not re.fullmatch(r"%\d+", named):
        raise Failure("usage", f"{named!r} is no pane id; they look like %3")
    if named not in watcher.panes:
        raise Failure("not_found", f"there is no pane {named}")
    return watcher.panes[named]


def _nearest(watcher: Watcher, peer: Peer) -> tuple[LiveAgent | None, str | None]:
    """Find the nearest ancestor that is an agent, or the thread if a shared daemon comes first.

    That daemon is a child of whichever agent started it, and runs every pane's commands.
    """
    agents = {agent.process.pid: agent for agent in watcher.roster if agent.profile}
    for process in lineage(watcher.table, peer.pid):
        if process.pid in agents:
            return agents[process.pid], None
        argv = watcher.table.argv(process.pid)
        for profile in watcher.config.profiles.values():
            if profile.is_shared_daemon(argv):
                variable = profile.adapter.thread_variable if profile.adapter else None
                own = watcher.table.environment(peer.pid).get(variable) if variable else None
                return None, peer.thread or own or ""
    return None, None
