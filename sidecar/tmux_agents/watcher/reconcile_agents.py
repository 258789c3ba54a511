"""Keeping the roster true to what runs in each pane, and to what is reported there."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from tmux_agents.agents.discovery import FoundAgent, find_agents, rebound
from tmux_agents.agents.profiles import Profile
from tmux_agents.core.layout import Pane
from tmux_agents.host.processes import Process, ProcessTable
from tmux_agents.watcher.external_reports import ExternalReport, ExternalReports
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.remote_agents import RemoteAgents
from tmux_agents.watcher.roster import Roster


class Reconciler:
    def __init__(self, roster: Roster, reports: ExternalReports, table: ProcessTable) -> None:
        self._roster, self._reports, self._table = roster, reports, table
        self.remotes = RemoteAgents(roster, table)
        # For each pane, a launcher whose program has ended and which is about to follow.
        self._spent: dict[str, int] = {}
        # The pane that each session's own report was given to.
        self._stand_for: dict[str, str] = {}
        # Commands that only pass a report on, and so are not the job that it is about.
        self._reporters: set[int] = set()

    def reconcile(self, pane: Pane, profiles: Mapping[str, Profile]) -> None:
        if pane.dead or pane.ignored:
            self.vacate(pane.id)
            return
        local = find_agents(self._table, profiles.values(), pane.pid)
        found = {each.launcher: each for each in local}
        for agent in self._roster.in_pane(pane.id):
            agent.set_pane(pane)
            if not self._still_runs(agent, found, profiles):
                self.retire(agent)
        for each in found.values():
            if each.process.pid != self._spent.get(pane.id):
                agent = self._roster.admit(each.profile.kind, pane, each.process)
                agent.identify(each)
                agent.check_process()
        self.remotes.reconcile(pane, profiles)
        self._apply_report(pane)

    @contextmanager
    def reported_through(self, pid: int) -> Iterator[None]:
        """Inside this block, do not take that process for the job that its report is about."""
        self._reporters.add(pid)
        try:
            yield
        finally:
            self._reporters.discard(pid)

    def vacate(self, pane: str) -> None:
        for agent in self._roster.in_pane(pane):
            self.retire(agent)
        self._spent.pop(pane, None)
        self.remotes.forget_pane(pane)

    def _still_runs(
        self, agent: LiveAgent, found: dict[int, FoundAgent], profiles: Mapping[str, Profile]
    ) -> bool:
        if not agent.check_process():
            if agent.found and agent.found.launcher != agent.process.pid:
                self._spent[agent.pane.id] = agent.found.launcher
            return False
        if agent.found is None:
            return True
        if agent.remote:
            if agent.kind in profiles:
                agent.identify(rebound(agent.found, agent.process, profiles[agent.kind]))
            return agent.kind in profiles
        again = found.get(agent.found.launcher)
        if again and again.profile.kind == agent.kind:
            agent.identify(found.pop(again.launcher))
            return True
        # A process has no command line for an instant while it becomes another program.
        return not self._table.argv(agent.process.pid)

    def retire(self, agent: LiveAgent) -> None:
        if external := self._report_on(agent.pane):
            self._reports.end_report(external.holder)
        self.remotes.forget(agent)
        self._roster.retire(agent)

    def _apply_report(self, pane: Pane) -> None:
        external = self._report_on(pane)
        agents = self._roster.in_pane(pane.id)
        recognised = any(agent.found for agent in agents)
        for agent in agents:
            if agent.found:
                agent.set_report(external.report if external else None)
            elif recognised:
                self.retire(agent)
                external = None
            elif external is None or external.kind not in (agent.kind, "agent"):
                self._roster.retire(agent)
            else:
                agent.set_report(external.report)
        if external and not self._roster.in_pane(pane.id) and (job := self._job(pane)):
            self._roster.admit(external.kind, pane, job).set_report(external.report)

    def _report_on(self, pane: Pane) -> ExternalReport | None:
        """A session's report goes to the pane that was active when it came, not to all."""
        session = pane.sessions[0]
        shared = self._reports.on(session)
        if shared is None:
            self._stand_for.pop(session, None)
        elif session not in self._stand_for:
            if any(agent.found and session in agent.pane.sessions for agent in self._roster):
                shared = None
            elif pane.active and pane.window_active:
                self._stand_for[session] = pane.id
        own = self._reports.on(pane.id)
        return own or (shared if self._stand_for.get(session) == pane.id else None)

    def _job(self, pane: Pane) -> Process | None:
        """Find the process that a report ends with: the foreground job, or else the shell."""
        shell = self._table.get(pane.pid)
        leader = self._table.get(shell.foreground) if shell and shell.foreground else None
        if leader is None or leader.pid in self._reporters:
            return shell
        program = "".join(self._table.argv(leader.pid)[:1]).rpartition("/")[2]
        return shell if program in ("", "tmux") else leader
