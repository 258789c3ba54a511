"""Agents behind ssh or in a container. They come and go with what their screen shows."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from dataclasses import replace

from tmux_agents.agents.discovery import Gateway, behind, find_gateway, job_as_gateway
from tmux_agents.agents.profiles import Profile
from tmux_agents.core.decide import REDRAW
from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import Pane
from tmux_agents.core.screens.reading import View
from tmux_agents.core.screens.remote import ends_in_cursor, is_at_prompt, read_remote, recognised
from tmux_agents.host.processes import ProcessTable
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.roster import Roster

# How long a screen that is neither the agent's nor plainly a shell's may last.
_STRANGE = 5.0


class RemoteAgents:
    def __init__(self, roster: Roster, table: ProcessTable) -> None:
        self._roster, self._table = roster, table
        # By pane, the connections behind which no agent is known. Their screens are read.
        self.vacant: dict[str, Gateway] = {}
        # By agent, when it counts as gone unless its screen comes back first.
        self._deadlines: dict[str, float] = {}
        self._profiles: Mapping[str, Profile] = {}

    def reconcile(self, pane: Pane, profiles: Mapping[str, Profile]) -> None:
        """Note the pane's connection. One that we launched or knew before has its agent at once."""
        self._profiles = profiles
        self.vacant.pop(pane.id, None)
        if any(agent.found and agent.in_foreground for agent in self._roster.in_pane(pane.id)):
            return
        gateway = find_gateway(self._table, pane.pid)
        if self._recall(pane, gateway) or gateway is None:
            return
        pending = self._roster.pending_launches.at(pane.id)
        fresh = pending and pending.origin.remote and not self._roster.has_had(pending.id)
        if pending and fresh and pending.kind in profiles:
            self._admit(pane, gateway, profiles[pending.kind])
        else:
            self.vacant[pane.id] = gateway

    def sight(self, pane: Pane, view: View) -> LiveAgent | None:
        """Admit the agent that a connection's screen shows, if there is no doubt about it."""
        kind = recognised({kind: each.screen for kind, each in self._profiles.items()}, view)
        return self._admit(pane, self.vacant[pane.id], self._profiles[kind]) if kind else None

    def adopt(self, pane: Pane, profile: Profile, view: View) -> LiveAgent | None:
        """Let the agent in this pane take messages. Return None if the screen is not its own."""
        shown = (a for a in self._roster.in_pane(pane.id) if a.found and a.in_foreground)
        agent = next(shown, None)
        if agent and not agent.remote:
            hint = "it needs no adoption"
            raise Failure("usage", f"{agent.name} runs on this machine in pane {pane.id}; {hint}")
        gateway = find_gateway(self._table, pane.pid) or job_as_gateway(self._table, pane.pid)
        if gateway is None:
            hint = "connect, and start the agent, first"
            raise Failure("not_found", f"pane {pane.id} holds only a local shell; {hint}")
        if agent and agent.kind != profile.kind and not agent.origin.adopted:
            raise Failure("usage", f"pane {pane.id} shows {agent.name}; use --kind {agent.kind}")
        if read_remote(profile.screen, view).rule is None:
            return None
        if agent and agent.kind != profile.kind:
            self._roster.retire(agent)
        if agent is None or agent.gone:
            agent = self._admit(pane, gateway, profile)
        self._roster.set_origin(agent, replace(agent.origin, adopted=True))
        return agent

    def time_left(self, agent: LiveAgent, now: float) -> float:
        """Return the seconds until it counts as gone. Call this after each look at its screen."""
        deadline = self._deadlines.get(agent.id, math.inf)
        if agent.reading.rule is None:
            self._deadlines[agent.id] = deadline = min(deadline, now + _patience(agent))
        elif now < deadline:
            self._deadlines.pop(agent.id, None)
            return math.inf
        return deadline - now

    def forget(self, agent: LiveAgent) -> None:
        self._deadlines.pop(agent.id, None)

    def forget_pane(self, pane: str) -> None:
        self.vacant.pop(pane, None)

    def is_unchanged(self, pane: str) -> bool:
        """Nothing starts behind a connection without a write to the terminal."""
        gateway = self.vacant.get(pane)
        return gateway is not None and self._table.get(gateway.process.pid) == gateway.process

    def _recall(self, pane: Pane, gateway: Gateway | None) -> bool:
        """Take up the agent that an earlier sidecar knew there."""
        for info in self._roster.remembered_in(pane.id):
            process = self._table.get(info.pid)
            if info.remote and process and info.kind in self._profiles:
                same = gateway if gateway and gateway.process == process else None
                self._admit(pane, same or Gateway(info.remote, process), self._profiles[info.kind])
                return True
        return False

    def _admit(self, pane: Pane, gateway: Gateway, profile: Profile) -> LiveAgent:
        self.vacant.pop(pane.id, None)
        is_known = any(info.remote for info in self._roster.remembered_in(pane.id))
        agent = self._roster.admit(profile.kind, pane, gateway.process)
        if not (is_known or agent.origin.launched):
            # The connection may be far older.
            agent.restart_timers(time.time())
        # A launcher of the user's may have hidden from `spawn` that it leads elsewhere.
        agent.set_origin(
            replace(agent.origin, remote=gateway.name, conversation=None, with_tools=False)
        )
        agent.identify(behind(gateway, profile))
        agent.check_process()
        return agent


def _patience(agent: LiveAgent) -> float:
    view = agent.capture.view
    if is_at_prompt(view):
        return REDRAW
    if agent.origin.launched and agent.verdict.resting_screen is None:
        # It may be asking for a password, or pulling an image.
        return math.inf
    return REDRAW if ends_in_cursor(view) else _STRANGE
