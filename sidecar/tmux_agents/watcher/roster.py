"""The list of live agents. It names them, and stores and announces each change to them."""

from __future__ import annotations

import asyncio
import logging
import time
import uuid
from collections.abc import Iterator
from dataclasses import replace

from tmux_agents.core import launch_flags, names
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import Pane
from tmux_agents.core.origin import Origin, PendingLaunch
from tmux_agents.core.states import Source, State
from tmux_agents.host.processes import Process, ProcessTable
from tmux_agents.store.agent_rows import AgentRows, StoredAgent
from tmux_agents.store.pending_launches import PendingLaunches
from tmux_agents.store.store import Store
from tmux_agents.watcher.description import describe
from tmux_agents.watcher.events import AgentChange, Events
from tmux_agents.watcher.exited_agents import ExitedAgents
from tmux_agents.watcher.live_agent import LiveAgent

log = logging.getLogger(__name__)

# A server that goes down takes its agents with it, some of them first.
_OUTLIVED = 5.0


class Roster:
    def __init__(self, store: Store, server: str, table: ProcessTable, events: Events) -> None:
        self._rows, self.pending_launches = AgentRows(store), PendingLaunches(store, server)
        self.store = store
        self.exited = ExitedAgents(self._rows)
        self.server, self._table, self._events = server, table, events
        self._exit_timers: dict[str, asyncio.TimerHandle] = {}
        self._agents: dict[str, LiveAgent] = {}
        self._by_pane: dict[str, list[LiveAgent]] = {}
        # Each live agent as last announced, and a number that grows whenever that changes.
        self.infos: dict[str, AgentInfo] = {}
        self.revision = 0
        self._remembered: dict[tuple[int, int], StoredAgent] = {}
        # What an earlier sidecar last announced of the agents that this one has yet to announce.
        self._inherited: dict[str, AgentInfo] = {}

    def load(self) -> None:
        """Read the agents that an earlier sidecar stored. Those of another server are lost."""
        for row in self._rows.live():
            if row.server != self.server:
                self._record_exit(_last_known(row), "stopped" if row.origin.ending else "lost")
            elif row.info.state is State.EXITED:
                self._record_exit(row, "quit")
            else:
                born = self._table.stored_born(row.info.pid, row.born)
                self._remembered[row.info.pid, born] = row

    def __iter__(self) -> Iterator[LiveAgent]:
        return iter(list(self._agents.values()))

    def get(self, agent_id: str) -> LiveAgent | None:
        return self._agents.get(agent_id)

    def live(self, agent_id: str) -> LiveAgent:
        if agent := self.get(agent_id):
            return agent
        raise Failure("agent_exited", f"{self.info_of(agent_id).name} has exited")

    def in_pane(self, pane: str) -> list[LiveAgent]:
        """List a pane's agents. The one that it shows comes first, and the rest are suspended."""
        return sorted(self._by_pane.get(pane, ()), key=lambda a: (not a.in_foreground, -a.started))

    def resolve(self, target: str) -> LiveAgent:
        wanted = target.strip().casefold()
        matches = self.in_pane(wanted) or [a for a in self if wanted in (a.id, a.name.casefold())]
        if not matches:
            live = ", ".join(sorted(agent.name for agent in self)[:12])
            hint = f"live agents: {live}" if live else "no agent is running"
            if "," in wanted or wanted.startswith("@") or wanted == "all":
                hint += "; only send, wait, retry and stop take a list, or @all"
            raise Failure("not_found", f"no live agent is {target!r}; {hint}")
        return matches[0]

    def stored(self, agent_id: str) -> StoredAgent:
        if row := self._rows.get(agent_id):
            return row
        raise Failure("not_found", f"no agent has the id {agent_id}")

    async def rows(self) -> list[StoredAgent]:
        """Return the live agents and the exited ones, as they are stored."""
        live = {row.info.id: row for row in self.live_rows()}
        exited = [row for row in await self.exited.all() if row.info.id not in live]
        return [*live.values(), *exited]

    def live_rows(self) -> list[StoredAgent]:
        return [self._row(agent, describe(agent)) for agent in self]

    def is_free(self, name: str) -> bool:
        return name.casefold() not in map(str.casefold, self._names())

    def reserve(self, agent_id: str, kind: str, name: str | None, origin: Origin) -> PendingLaunch:
        """Hold a name and a conversation for an agent that has no pane yet."""
        held = {each.origin.conversation: each.name for each in self.pending_launches.held.values()}
        held |= {agent.conversation_id: agent.name for agent in self}
        if origin.conversation and origin.conversation in held:
            raise Failure(
                "conversation_open", f"{held[origin.conversation]} has that conversation open"
            )
        if name is not None:
            names.check_free(name, self._names())
        pending = PendingLaunch(
            agent_id, name or names.lowest_free(kind, self._names()), kind, origin
        )
        self.pending_launches.hold(pending)
        return pending

    def forget(self, agent_id: str) -> None:
        """Delete the record of an agent that never came up."""
        if timer := self._exit_timers.pop(agent_id, None):
            timer.cancel()
        self._rows.delete(agent_id)
        self.exited.note_change()

    def info_of(self, agent_id: str) -> AgentInfo:
        """Describe the live or exited agent that has this id."""
        agent = self.get(agent_id)
        return describe(agent) if agent else self.stored(agent_id).info

    def admit(self, kind: str, pane: Pane, process: Process) -> LiveAgent:
        """Add an agent. One that an earlier sidecar knew keeps its id, name and timer."""
        row = self._remembered.pop((process.pid, process.born), None)
        if row:
            agent = LiveAgent(row.info.id, row.info.name, kind, pane, process, self._table)
            agent.continue_from(row)
            self._inherited[agent.id] = row.info
        elif (pending := self.pending_launches.at(pane.id)) and self._is_for(pending, kind):
            self.forget(pending.id)
            agent = LiveAgent(pending.id, pending.name, kind, pane, process, self._table)
            agent.set_origin(pending.origin)
        else:
            name = names.lowest_free(kind, self._names())
            agent = LiveAgent(str(uuid.uuid4()), name, kind, pane, process, self._table)
        self._agents[agent.id] = agent
        self._by_pane.setdefault(pane.id, []).append(agent)
        return agent

    def remembered_in(self, pane: str) -> list[AgentInfo]:
        """List the agents that an earlier sidecar knew in this pane, and this one does not yet."""
        return [row.info for row in self._remembered.values() if row.info.pane == pane]

    def has_had(self, agent_id: str) -> bool:
        """Whether this agent is live, or exited only a few seconds ago."""
        return agent_id in self._agents or agent_id in self._exit_timers

    def gone_meanwhile(self) -> list[AgentInfo]:
        """Close the rows of agents that ended while no sidecar watched."""
        gone = []
        for pid, born in list(self._remembered):
            process = self._table.get(pid)
            if process is None or process.born != born:
                gone.append(self._record_exit(self._remembered.pop((pid, born)), "quit"))
        return gone

    def close_unmatched(self) -> None:
        """Close the rows of an earlier sidecar's agents that the first look did not find."""
        while self._remembered:
            self._record_exit(self._remembered.popitem()[1], "quit")

    def rename(self, agent: LiveAgent, name: str) -> None:
        names.check_free(name, set(self._names()) - {agent.name})
        agent.set_name(name)
        self.update(agent)

    def mark_seen(self, agent: LiveAgent) -> None:
        agent.mark_seen()
        self.update(agent)

    def update(self, agent: LiveAgent) -> None:
        """Every change to a live agent is stored and announced here."""
        info, before = describe(agent), self.infos.get(agent.id)
        agent.wake_waiters()
        has_moved = agent.origin.place != agent.pane.place
        if has_moved:
            agent.set_origin(replace(agent.origin, place=agent.pane.place))
        if info == before:
            if has_moved:
                self._rows.save(self._row(agent, info))
            return
        if before is None or (before.state, before.reason) != (info.state, info.reason):
            log.info("%s %s %s: %s", info.pane, info.name, info.state, agent.verdict.why)
        self.infos[agent.id] = info
        self._announce(before, self._row(agent, info))

    def follow_clock(self, set_back_by: float) -> None:
        """Keep every timer at its reading after the clock has been set back."""
        for agent in self:
            agent.follow_clock(set_back_by)
            self.update(agent)

    def expect_end(self, agent: LiveAgent, *, expected: bool) -> None:
        """Store that the user is ending it, so that it is not taken for lost."""
        self.set_origin(agent, replace(agent.origin, ending=expected))

    def set_origin(self, agent: LiveAgent, origin: Origin) -> None:
        agent.set_origin(origin)
        if info := self.infos.get(agent.id):
            self._rows.save(self._row(agent, info))

    def retire(self, agent: LiveAgent) -> None:
        del self._agents[agent.id]
        agent.mark_gone()
        self._by_pane[agent.pane.id].remove(agent)
        if not self._by_pane[agent.pane.id]:
            del self._by_pane[agent.pane.id]
        before = self.infos.pop(agent.id, None)
        info = before or describe(agent)
        if agent.token_counter and agent.origin.records:
            agent.count_tokens()
            info = replace(info, tokens=agent.tokens, warning=agent.warning)
        # On its way out, its screen may no longer have said which conversation it had.
        info = replace(info, conversation_id=info.conversation_id or agent.last_conversation)
        log.info("%s %s exited", info.pane, info.name)
        row = _exited(self._row(agent, info), "stopped" if agent.stopping else None)
        self._announce(before, row)
        if not agent.stopping:
            later = asyncio.get_running_loop().call_later
            self._exit_timers[agent.id] = later(_OUTLIVED, self._record_exit, row, "quit")

    def _is_for(self, pending: PendingLaunch, kind: str) -> bool:
        return pending.kind == kind and pending.id not in self._agents

    def _row(self, agent: LiveAgent, info: AgentInfo) -> StoredAgent:
        origin = agent.origin
        if agent.last_conversation:
            origin = replace(origin, last_conversation=agent.last_conversation)
        if agent.found:
            rules, words = agent.found.profile.launch, agent.found.invocation.arguments
            origin = replace(
                origin,
                flags=launch_flags.repeatable(rules, words),
                withheld=launch_flags.withheld(rules, words),
            )
        return StoredAgent(info, self.server, agent.process.born, agent.verdict, origin)

    def _record_exit(self, row: StoredAgent, reason: str) -> AgentInfo:
        self._exit_timers.pop(row.info.id, None)
        exited = _exited(row, reason)
        self._announce(row.info, exited)
        return exited.info

    def _announce(self, before: AgentInfo | None, row: StoredAgent) -> None:
        self.revision += 1
        self._rows.save(row)
        if row.info.state is State.EXITED:
            self.exited.note_change()
        before = before or self._inherited.pop(row.info.id, None)
        self._events.agent_changed.announce(AgentChange(before, row.info))

    def _names(self) -> list[str]:
        remembered = (row.info for row in self._remembered.values())
        reserved = [pending.name for pending in self.pending_launches.held.values()]
        return [agent.name for agent in self] + [info.name for info in remembered] + reserved


def _last_known(row: StoredAgent) -> StoredAgent:
    """An agent that dies with its server can remove its status file first."""
    conversation = row.info.conversation_id or row.origin.last_conversation
    info = replace(row.info, conversation_id=conversation)
    return replace(row, info=info, origin=replace(row.origin, last_seen=row.verdict.since))


def _exited(row: StoredAgent, reason: str | None) -> StoredAgent:
    since = row.verdict.since if row.info.state is State.EXITED else time.time()
    info = replace(
        row.info,
        state=State.EXITED,
        reason=reason,
        detail=None,
        resets_at=None,
        will_continue=False,
        source=Source.PROCESS,
        since=int(since),
        unseen=False,
        background=False,
        attention=False,
        queued=0,
        subagents_running=row.info.subagents_running and 0,
    )
    return replace(row, info=info, verdict=replace(row.verdict, since=since))
