"""The windows on this server that are attached to other hosts' agents."""

from __future__ import annotations

import asyncio
import contextlib
import os
import time
from dataclasses import dataclass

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

# A pane's option. It holds the agent's id, and then a random word that names the session on its
# host, or `_ENDED` once its connection has failed.
_VIEW, _ENDED = "@agent-view", "ended"
_LISTING = command("list-panes", "-aF", f"#{{?{_VIEW},#{{pane_id}} #{{{_VIEW}}},}}")
# A window that closed at once would take ssh's error with it. This asks for no key, since one that
# came just as the window was attached again would reach the agent.
_KEEP_OPEN = rf"""
tmux=$1 agent=$2
shift 2
"$@" && exit
printf '\033[?1049l\033[?1000l\033[?1002l\033[?1006l\033[m\n'
echo "Not connected. This tries again when the link is back, or you go to its agent."
"$tmux" set-option -p -t "$TMUX_PANE" {_VIEW} "$agent {_ENDED}"
while read -r _; do :; done
"""
# A view that is younger than this many seconds may still be logging in.
_LOGGING_IN = 5.0


@dataclass(frozen=True)
class _Start:
    at: float
    # The host's `attempts` then, which grow when its link is made anew.
    link: int


class Views:
    def __init__(self, watcher: Watcher, hosts: Hosts) -> None:
        self._watcher, self._hosts, self._agents = watcher, hosts, watcher.host_agents
        # By pane: the word in its option, and when we last started its command.
        self._words: dict[str, str] = {}
        self._started: dict[str, _Start] = {}
        self._opening = asyncio.Lock()
        self._being_marked: set[str] = set()
        watcher.ask_with_each_listing([_LISTING]).subscribe(self._listed)
        watcher.events.looked.subscribe(self._mark_seen)
        hosts.changed.subscribe(watcher.schedule.rescan)

    async def open(self, agent: AgentInfo, client: str | None) -> str:
        """Return the pane that is attached to an agent. This never waits for its host."""
        watcher, host = self._watcher, self._hosts.of(agent.id)
        assert host is not None
        async with self._opening:
            await watcher.observe(rescan=True)
            pane = self._agents.views.get(agent.id)
            if pane and self._words[pane] != _ENDED:
                watcher.in_background(self._bring_forward(host, agent.id, pane))
                return pane
            if pane is None:
                session = target_near(watcher, Surroundings(client=client), split=False).beside
                home = os.path.expanduser("~")
                pane = await asyncio.to_thread(
                    open_pane, watcher.tmux, session, agent.name, home, split=False
                )
            await self._start(host, agent.id, pane)
            return pane

    async def _start(self, host: Host, agent_id: str, pane: str) -> None:
        tmux, word = self._watcher.tmux, os.urandom(4).hex()
        argv = command_for(host.settings, ["view", without_host(agent_id), word], terminal=True)
        kept_open = ["/bin/sh", "-c", _KEEP_OPEN, "sh", tmux.argv[0], agent_id, *argv]
        commands = [
            # Its screen would otherwise be recognised, as a second agent behind ssh.
            assign(pane, "@agent-ignore", "on"),
            assign(pane, _VIEW, f"{agent_id} {word}"),
            command("respawn-pane", "-k", "-t", pane, "--", *kept_open),
        ]
        self._started[pane] = _Start(time.monotonic(), host.attempts)
        if errors := await asyncio.to_thread(tmux.batch, commands):
            raise Failure("spawn_failed", errors[0])
        await self._watcher.observe(rescan=True)

    async def _bring_forward(self, host: Host, agent_id: str, pane: str) -> None:
        """The user may have gone to another window or session of the host's tmux in this pane."""
        started, word = self._started.get(pane), self._words.get(pane, "")
        if started and time.monotonic() < started.at + _LOGGING_IN:
            return
        request = {"target": without_host(agent_id), "session": VIEW_SESSION + word}
        try:
            is_shown = (await host.ask("show_in_view", request, acts=True))["is_shown"]
        except Failure as failure:
            is_shown = failure.code != "not_found"
        if not is_shown and self._words.get(pane) == word:
            await self._start(host, agent_id, pane)

    def _listed(self, answers: list[str]) -> None:
        rows = [row for row in map(str.split, answers[0].splitlines()) if len(row) == 3]
        self._words = {pane: word for pane, _, word in rows}
        self._started = {p: each for p, each in self._started.items() if p in self._watcher.panes}
        self._agents.set_views({agent_id: pane for pane, agent_id, _ in rows})
        for pane, agent_id, word in rows:
            host, started = self._hosts.of(agent_id), self._started.get(pane)
            is_back = host and host.is_reachable and not (started and started.link == host.attempts)
            if host and is_back and word == _ENDED and agent_id in self._agents.live:
                self._watcher.in_background(self._start(host, agent_id, pane))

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
