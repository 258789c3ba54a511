"""Keeps the watcher's copy of one host's agents, also while that host cannot be reached."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Callable
from dataclasses import replace

from tmux_agents.core.agent_activity import AgentActivity
from tmux_agents.core.agent_info import AgentInfo, agent_info_of
from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import HOST_DOWN, without_host
from tmux_agents.core.message import Message
from tmux_agents.core.states import State
from tmux_agents.features.hosts.link import UNREADABLE
from tmux_agents.features.hosts.serving import EXITED_SENT
from tmux_agents.host.paths import make_private
from tmux_agents.host.private_files import replace_private
from tmux_agents.watcher.host_agents import HostAgents, latest_first

# The most that one host's agents may take, with their dialogs. An agent has about 1,000 characters.
_MOST_CHARACTERS = 4 << 20


class Mirror:
    """`waiting` lists the messages in our own outbox that wait for an agent."""

    def __init__(
        self, host: str, shown: HostAgents, folder: str, waiting: Callable[[str], list[Message]]
    ) -> None:
        self._host, self._shown, self._waiting = host, shown, waiting
        self._file = os.path.join(folder, "hosts", f"{host}.json")
        # The live agents as the host described them, and how large each description was.
        self._live: dict[str, AgentActivity] = {}
        self._sizes: dict[str, int] = {}
        # While the host lists its agents: the ids of those that it has not named yet.
        self._unlisted: set[str] | None = None
        self._saved: object = None

    @property
    def count(self) -> int:
        return len(self._live)

    @property
    def known(self) -> list[AgentInfo]:
        """List the live agents, and then the latest that have exited."""
        exited = (each for each in self._shown.exited.values() if each.host == self._host)
        return [*(each.info for each in self._live.values()), *latest_first(exited)]

    def has_name(self, name: str) -> bool:
        return any(without_host(each.name) == name for each in self.known)

    def load(self) -> None:
        """Show the agents that an earlier sidecar knew, so that they can be sent messages."""
        with contextlib.suppress(OSError, *UNREADABLE), open(self._file, "rb") as file:
            for info in [agent_info_of(each) for each in json.load(file)]:
                self._show(AgentActivity(_out_of_reach(info)))

    def begin_listing(self) -> None:
        self._unlisted = set(self._live)

    def take(self, agent: AgentActivity, size: int) -> None:
        self._sizes[agent.info.id] = size
        if sum(self._sizes.values()) > _MOST_CHARACTERS:
            del self._sizes[agent.info.id]
            raise ValueError("its agents take more than 4 MiB")
        self._show(agent)
        if self._unlisted is None:
            self._save()
        else:
            self._unlisted.discard(agent.info.id)

    def end_listing(self) -> None:
        for agent_id in self._unlisted or ():
            self._end(agent_id)
        self._unlisted = None
        self._save()

    def lose_touch(self) -> None:
        for agent in list(self._live.values()):
            if agent.info.reason != HOST_DOWN:
                self._show(AgentActivity(_out_of_reach(agent.info), turn=agent.turn))

    def lose_all(self) -> None:
        """The host's tmux server has ended, and its agents with it."""
        self.begin_listing()
        self.end_listing()

    def forget(self, like: Mirror | None = None) -> None:
        """Drop all of the agents, or those that another name for the same host now shows."""
        shared = {without_host(each.id) for each in (like or self).known}
        for info in [each for each in self.known if without_host(each.id) in shared]:
            self._end(info.id)
            if info.id in self._shown.exited:
                self._shown.forget(info.id)
            self._save()

    def recount(self, agent_id: str) -> None:
        if agent := self._live.get(agent_id):
            self._show(agent)

    def _end(self, agent_id: str) -> None:
        if agent := self._live.get(agent_id):
            ended = replace(_out_of_reach(agent.info), state=State.EXITED, reason=None)
            self._show(AgentActivity(ended))

    def _show(self, agent: AgentActivity) -> None:
        info = agent.info
        if info.state is not State.EXITED:
            self._live[info.id] = agent
            # While it can be reached, the host counts those that it has taken.
            here = sum(info.reason == HOST_DOWN or not m.is_taken for m in self._waiting(info.id))
            counted = (
                replace(agent, info=replace(info, queued=info.queued + here)) if here else agent
            )
            self._shown.put(counted)
            return
        self._live.pop(info.id, None)
        self._sizes.pop(info.id, None)
        self._shown.put(agent)
        for old in self.known[self.count + EXITED_SENT :]:
            self._shown.forget(old.id)

    def _save(self) -> None:
        """Like the store, the file has no text from a transcript. Losing it loses no message."""
        infos = [agent.info for agent in self._live.values()]
        names = [(each.id, each.name, each.takes_messages) for each in infos]
        if names != self._saved:
            self._saved = names
            kept = [replace(each, task=None, detail=None).as_fields() for each in infos]
            with contextlib.suppress(OSError, Failure):
                make_private(os.path.dirname(self._file))
                replace_private(self._file, json.dumps(kept))


def _out_of_reach(info: AgentInfo) -> AgentInfo:
    """Keep what says which agent it is, and nothing that may have changed since."""
    return replace(
        info,
        state=State.UNKNOWN,
        reason=HOST_DOWN,
        since=int(time.time()),
        detail=None,
        resets_at=None,
        will_continue=False,
        unseen=False,
        background=False,
        attention=False,
        queued=0,
        subagents_running=None,
    )
