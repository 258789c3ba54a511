"""The windows on this server that are attached to other hosts' agents."""

from __future__ import annotations

import asyncio
import contextlib
import os
import time

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import without_host
from tmux_agents.core.layout import VIEW_SESSION
from tmux_agents.core.quoting import command
from tmux_agents.core.tmux_options import assign
from tmux_agents.features.hosts.commands import command_for
from tmux_agents.features.hosts.host import Host
from tmux_agents.features.hosts.hosts import Hosts
from tmux_agents.features.launch.surroundings import Surroundings, target_near
from tmux_agents.host.panes import open_pane
from tmux_agents.watcher.watcher import Watcher

# A pane's option. It holds the agent's id, and a random word that names the session on its host.
_VIEW = "@agent-view"
_LISTING = command("list-panes", "-aF", f"#{{?{_VIEW},#{{pane_id}} #{{{_VIEW}}},}}")
# A window that closed at once would take ssh's error with it.
_KEEP_ERROR = ("/bin/sh", "-c", '"$@" || { echo "Press Enter to close this."; read -r _; }', "sh")
# A view that is younger than this many seconds may still be logging in.
_LOGGING_IN = 5.0


class Views:
    def __init__(self, watcher: Watcher, hosts: Hosts) -> None:
        self._watcher, self._hosts, self._agents = watcher, hosts, watcher.host_agents
        # By pane: the word that names its session, and when we last started its command.
        self._words: dict[str, str] = {}
        self._started: dict[str, float] = {}
        self._opening = asyncio.Lock()
        self._being_marked: set[str] = set()
        watcher.ask_with_each_listing([_LISTING]).subscribe(self._listed)
        watcher.events.looked.subscribe(self._mark_seen)
        watcher.schedule.rescan()

    async def open(self, agent: AgentInfo, client: str | None) -> str:
        """Return the pane that is attached to an agent. This never waits for its host."""
        watcher, host = self._watcher, self._hosts.of(agent.id)
        assert host is not None
        async with self._opening:
            await watcher.observe(rescan=True)
            if pane := self._agents.views.get(agent.id):
                watcher.in_background(self._mend(host, agent, pane))
                return pane
            session = target_near(watcher, Surroundings(client=client), split=False).beside
            home = os.path.expanduser("~")
            pane = await asyncio.to_thread(
                open_pane, watcher.tmux, session, agent.name, home, split=False
            )
            await self._start(host, agent, pane)
            return pane

    async def _start(self, host: Host, agent: AgentInfo, pane: str) -> None:
        word = os.urandom(4).hex()
        argv = command_for(host.settings, ["view", without_host(agent.id), word], terminal=True)
        self._started = {p: at for p, at in self._started.items() if p in self._watcher.panes}
        self._started[pane] = time.monotonic()
        commands = [
            # Its screen would otherwise be recognised, as a second agent behind ssh.
            assign(pane, "@agent-ignore", "on"),
            assign(pane, _VIEW, f"{agent.id} {word}"),
            command("respawn-pane", "-k", "-t", pane, "--", *_KEEP_ERROR, *argv),
        ]
        if errors := await asyncio.to_thread(self._watcher.tmux.batch, commands):
            raise Failure("spawn_failed", errors[0])
        await self._watcher.observe(rescan=True)

    async def _mend(self, host: Host, agent: AgentInfo, pane: str) -> None:
        """Attach again if the connection has ended, or the user has wandered off in it."""
        if time.monotonic() < self._started.get(pane, -_LOGGING_IN) + _LOGGING_IN:
            return
        word = self._words[pane]
        request = {"target": without_host(agent.id), "session": VIEW_SESSION + word}
        try:
            is_shown = (await host.ask("show_in_view", request, acts=True))["is_shown"]
        except Failure as failure:
            is_shown = failure.code != "not_found"
        if not is_shown and self._words.get(pane) == word:
            await self._start(host, agent, pane)

    def _listed(self, answers: list[str]) -> None:
        rows = [row for row in map(str.split, answers[0].splitlines()) if len(row) == 3]
        self._words = {pane: word for pane, _, word in rows}
        self._agents.set_views({agent_id: pane for pane, agent_id, _ in rows})

    def _mark_seen(self) -> None:
        """The host cannot tell whether its view is the window that the user is looking at."""
        for agent_id in self._agents.views.keys() - self._being_marked:
            agent, host = self._agents.live.get(agent_id), self._hosts.of(agent_id)
            has_news = agent is not None and (agent.info.unseen or agent.info.attention)
            if host and has_news and self._watcher.is_viewed(agent_id, time.time()):
                self._being_marked.add(agent_id)
                self._watcher.in_background(self._tell_seen(host, agent_id))

    async def _tell_seen(self, host: Host, agent_id: str) -> None:
        with contextlib.suppress(Failure):
            await host.ask("mark_seen", {"target": without_host(agent_id)}, acts=True)
        self._being_marked.discard(agent_id)
