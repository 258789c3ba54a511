"""One look at some panes. It finds their agents, decides each state and plans the next look."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Iterator, Mapping, Sequence

from tmux_agents.agents.profiles import Profile
from tmux_agents.core.layout import Client, Pane
from tmux_agents.core.states import Source, State
from tmux_agents.host.processes import ProcessTable
from tmux_agents.host.tmux import Tmux
from tmux_agents.host.tmux_snapshot import Snapshot, take_snapshot
from tmux_agents.watcher.agent_watches import AgentWatches
from tmux_agents.watcher.events import Events
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.reconcile_agents import Reconciler
from tmux_agents.watcher.roster import Roster
from tmux_agents.watcher.schedule import Schedule
from tmux_agents.watcher.seen_flags import is_watched
from tmux_agents.watcher.token_backlog import TokenBacklog

log = logging.getLogger(__name__)

_RETRY = 2.0


class StateUpdater:
    def __init__(
        self,
        tmux: Tmux,
        table: ProcessTable,
        roster: Roster,
        reconciler: Reconciler,
        schedule: Schedule,
        token_backlog: TokenBacklog,
        watches: AgentWatches,
        events: Events,
    ) -> None:
        self._events = events
        self._tmux, self._table, self._roster, self._reconciler = tmux, table, roster, reconciler
        self._schedule, self._token_backlog, self._watches = schedule, token_backlog, watches

    async def look(
        self, panes: Sequence[Pane], profiles: Mapping[str, Profile]
    ) -> list[Client] | None:
        """Update these panes' agents. Return the clients, if tmux had to be asked anything."""
        live = [pane for pane in panes if not (pane.dead or pane.ignored)]
        self._schedule.arm(live)
        await self._read_foregrounds(live)
        for pane in panes:
            if pane.dead or pane.ignored:
                self._schedule.forget(pane.id)
            with _contained(pane):
                self._reconciler.reconcile(pane, profiles)
        remotes = self._reconciler.remotes
        agents = [agent for pane in panes for agent in self._roster.in_pane(pane.id)]
        vacant = [pane for pane in panes if pane.id in remotes.vacant]
        if not (agents or vacant):
            return None
        screens = [agent.pane for agent in agents if agent.found and not agent.process.stopped]
        ids = list(dict.fromkeys(pane.id for pane in (*screens, *vacant)))
        found = await asyncio.to_thread(take_snapshot, self._tmux, ids)
        for pane in vacant:
            with _contained(pane):
                capture = found.captures.get(pane.id)
                if capture and (sighted := remotes.sight(pane, capture.view)):
                    agents.append(sighted)
        for agent in agents:
            with _contained(agent.pane):
                self._update(agent, found)
        return found.clients

    async def _read_foregrounds(self, panes: list[Pane]) -> None:
        # `fg` of a job that runs in the background changes no process.
        agents = (agent for pane in panes for agent in self._roster.in_pane(pane.id))
        afresh = any(not (agent.in_foreground or agent.process.stopped) for agent in agents)
        if not await self._table.read_foregrounds([pane.pid for pane in panes], afresh=afresh):
            for pane in panes:
                self._schedule.look(pane.id, _RETRY)

    def _update(self, agent: LiveAgent, found: Snapshot) -> None:
        now, pane = time.time(), agent.pane
        if agent.found and not agent.process.stopped:
            if pane.id not in found.captures:
                self._schedule.rescan()
                return
            agent.see(found.captures[pane.id], now)
            if agent.remote and self._has_left(agent, now):
                return
        agent.read_records(now)
        agent.decide(now)
        self._token_backlog.catch_up(agent)
        if keys := [client.activity for client in found.clients if client.types_into(pane)]:
            agent.mark_key(max(keys))
        if is_watched(pane, found.clients, now):
            agent.mark_seen()
        agent.see_dialog(now)
        self._roster.update(agent)
        self._events.agent_read.announce(agent)
        self._plan_next_look(agent)

    def _has_left(self, agent: LiveAgent, now: float) -> bool:
        left = self._reconciler.remotes.time_left(agent, now)
        if left <= 0:
            self._reconciler.retire(agent)
        if left < math.inf:
            self._schedule.look(agent.pane.id, max(left, 0))
        return agent.gone

    def _plan_next_look(self, agent: LiveAgent) -> None:
        pane, verdict, schedule = agent.pane, agent.verdict, self._schedule
        if agent.facts.behind or verdict.recheck is not None:
            schedule.look(pane.id, verdict.recheck or 0.05)
        if (wait := agent.live_controls.recheck(awaited=agent.is_awaited)) is not None:
            schedule.look(pane.id, wait)
        # Spinners and blinking dialogs write without end. A status file will say when that is over.
        told = verdict.state in (State.RUNNING, State.BLOCKED) and agent.facts.status is not None
        waiting = verdict.state is State.BLOCKED and verdict.source is not Source.REPORT
        patience = 3 if told else 0.2 if waiting else 0
        schedule.be_patient(pane.id, 0 if agent.is_awaited else patience)
        schedule.expect_output(pane.id, expected=verdict.state is State.RUNNING)
        self._watches.follow(agent)


@contextlib.contextmanager
def _contained(pane: Pane) -> Iterator[None]:
    """Log a fault in reading one pane, so that the other panes keep their badges."""
    try:
        yield
    except Exception:
        log.exception("cannot read %s", pane.id)
