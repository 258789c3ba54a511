"""Sending the badges and the notices to tmux, in one batch after each look."""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from tmux_agents.core.layout import Pane
from tmux_agents.core.tmux_options import GLOBAL
from tmux_agents.host.tmux import Tmux
from tmux_agents.watcher.badges import QUOTAS, Badges, Notice, wanted_options
from tmux_agents.watcher.external_reports import ExternalReports
from tmux_agents.watcher.host_agents import HostAgents
from tmux_agents.watcher.roster import Roster
from tmux_agents.watcher.schedule import Schedule


class Publisher:
    def __init__(
        self,
        tmux: Tmux,
        roster: Roster,
        host_agents: HostAgents,
        reports: ExternalReports,
        schedule: Schedule,
    ) -> None:
        self._tmux, self._roster, self._reports, self._schedule = tmux, roster, reports, schedule
        self._host_agents = host_agents
        self._badges = Badges()
        self._notices: dict[str, Notice] = {}
        self._last_notices: dict[str, Notice] = {}
        self._nearly_full: frozenset[str] = frozenset()
        self._quotas = ""
        self._unsent: list[str] = []
        # Everything that the last batch was computed from. None makes the next one start anew.
        self._published: object = None

    def show_notice(self, topic: str, notice: Notice | None, *, last: bool = False) -> None:
        """Replace this topic's notice in the summary. None takes it down.

        A notice that may stay for days is put `last`, so that it hides no later one.
        """
        self._notices.pop(topic, None)
        self._last_notices.pop(topic, None)
        if notice:
            (self._last_notices if last else self._notices)[topic] = notice
        self._schedule.publish()

    def mark_nearly_full(self, agent_ids: Iterable[str]) -> None:
        """Put the context warning on the badges of these agents, and on no others."""
        self._nearly_full = frozenset(agent_ids)

    def show_quotas(self, text: str) -> None:
        """Set the text of the quotas' badge. It is a format, which tmux expands once."""
        if text != self._quotas:
            self._quotas = text
            self.recompute()

    def send_with_badges(self, command: str) -> None:
        """Add a tmux command to the next batch, so that it causes no redraw of its own."""
        self._unsent.append(command)

    def recompute(self) -> None:
        """Work out every badge again next time, although no agent has changed."""
        self._published = None

    def rewrite(self, leftovers: Iterable[str] = ()) -> None:
        """Write every option again next time, also on these panes, windows and sessions."""
        self._badges.distrust(leftovers)
        self.recompute()

    async def publish(
        self, panes: Mapping[str, Pane], flags: Collection[str], appearance: str
    ) -> None:
        # These are kept until tmux has taken them.
        self._unsent += self._reports.take_withdrawals()
        commands = list(self._unsent)
        carried = len(commands)
        flagged = {holder: panes.get(holder) for holder in flags}
        by_jmux = set(self._reports.flagged_by_jmux)
        notices, full = [*self._notices.values(), *self._last_notices.values()], self._nearly_full
        agents = (self._roster.revision, self._host_agents.revision)
        revision = (agents, flagged, by_jmux, notices, full, appearance)
        if revision != self._published:
            self._published = revision
            infos = list(self._roster.infos.values())
            shown = {self._roster.in_pane(info.pane)[0].id for info in infos}
            # A pane that is attached to another host's agent carries that agent's badge.
            views = self._host_agents.views
            shown |= views.keys()
            for info in self._host_agents.infos:
                infos.append(replace(info, pane=views[info.id]) if info.id in views else info)
            wanted = wanted_options(infos, shown, panes, flagged, by_jmux, notices, full)
            wanted[GLOBAL] |= {QUOTAS: self._quotas} if self._quotas else {}
            commands += self._badges.changes(wanted, appearance)
        if commands:
            await asyncio.to_thread(self._tmux.batch, commands)
        del self._unsent[:carried]
