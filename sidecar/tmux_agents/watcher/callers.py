"""Who is asking: an agent, or a person."""

from __future__ import annotations

from tmux_agents.agents.live import LiveAgent
from tmux_agents.host.processes import lineage
from tmux_agents.watcher.loop import Watcher
from tmux_agents.watcher.service import Request


def caller_of(watcher: Watcher, request: Request) -> LiveAgent | None:
    """The caller's nearest ancestor that is an agent."""
    agents = {agent.process.pid: agent for agent in watcher.roster if agent.profile}
    above = (agents.get(process.pid) for process in lineage(watcher.table, request.pid))
    return next(filter(None, above), None)


def pane_of(watcher: Watcher, request: Request) -> str | None:
    """The pane that the caller runs in. Its TMUX_PANE can be another's, so that comes second."""
    by_pid = {pane.pid: pane.id for pane in watcher.panes.values()}
    above = (by_pid.get(process.pid) for process in lineage(watcher.table, request.pid))
    return next(filter(None, above), None) or request["own_pane"]
