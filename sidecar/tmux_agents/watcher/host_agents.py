"""The agents on other hosts, which are shown beside ours. The feature `hosts` puts them here."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from tmux_agents.core.agent_activity import AgentActivity
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.states import State
from tmux_agents.watcher.events import Events
from tmux_agents.watcher.schedule import Schedule


class HostAgents:
    """Both `live` and `exited` are keyed by id. Only a host's latest exited agents are here."""

    def __init__(self, events: Events, schedule: Schedule) -> None:
        self._events, self._schedule = events, schedule
        self.live: dict[str, AgentActivity] = {}
        self.exited: dict[str, AgentInfo] = {}
        # The pane on this server that is attached to an agent, by the agent's id.
        self.views: Mapping[str, str] = {}
        # The first changes with anything that badges show, and the second with `exited`.
        self.revision, self.history = 0, ""

    @property
    def infos(self) -> list[AgentInfo]:
        return [agent.info for agent in self.live.values()]

    def find(self, target: str) -> AgentInfo | None:
        """Find the live agent of this name or id, or else the last such one that exited."""
        if agent := self.live.get(target):
            return agent.info
        wanted = "".join(target.split()).casefold()
        known = (*self.infos, *latest_first(self.exited.values()))
        return next((each for each in known if wanted in (each.id, each.name.casefold())), None)

    def put(self, agent: AgentActivity) -> None:
        info, before = agent.info, self.live.get(agent.info.id)
        known = before.info if before else self.exited.get(info.id)
        if info.state is State.EXITED:
            self.live.pop(info.id, None)
            self.exited[info.id] = info
        else:
            self.exited.pop(info.id, None)
            self.live[info.id] = agent
        if info != known:
            self._note_change(info, known)
            # Like our own agents that exited long ago, a host's are not announced.
            if before or info.state is not State.EXITED:
                self._events.host_agent_changed.announce(info)
        self._events.host_heard.announce()

    def forget(self, agent_id: str) -> None:
        """Drop an exited agent from the history."""
        self._note_change(self.exited.pop(agent_id), None)

    def set_views(self, views: Mapping[str, str]) -> None:
        if views != self.views:
            self.views = views
            self.revision += 1

    def _note_change(self, info: AgentInfo, before: AgentInfo | None) -> None:
        self.revision += 1
        if State.EXITED in (info.state, before and before.state):
            self.history = os.urandom(8).hex()
        if info.id in self.views:
            # Whether this is news depends on where the user is now.
            self._schedule.rescan()
        else:
            self._schedule.publish()


def latest_first(exited: Iterable[AgentInfo]) -> list[AgentInfo]:
    return sorted(exited, key=lambda each: -each.since)
