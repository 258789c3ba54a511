"""The watch loop: discover, observe, decide, publish."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Collection, Coroutine, Iterable
from typing import Any, TypeVar

from tmux_agents.agents.config import Config
from tmux_agents.agents.profiles import Profile
from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import Client, Pane, Session
from tmux_agents.core.tmux_options import HEARTBEAT, assign_hidden
from tmux_agents.features.notifications.notify_options import NOTIFY_OPTIONS
from tmux_agents.features.plugin.setup import SETTINGS
from tmux_agents.host.processes import ProcessTable
from tmux_agents.host.tmux import Tmux
from tmux_agents.host.tmux_snapshot import take_snapshot
from tmux_agents.watcher.agent_watches import AgentWatches
from tmux_agents.watcher.badges import APPEARANCE, LEFT_OVER, Badges, Notice, wanted_options
from tmux_agents.watcher.events import Events
from tmux_agents.watcher.external_reports import ExternalReports
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.reconcile_agents import Reconciler
from tmux_agents.watcher.roster import Roster
from tmux_agents.watcher.schedule import Schedule
from tmux_agents.watcher.seen_flags import SeenFlags, is_watched
from tmux_agents.watcher.token_backlog import TokenBacklog
from tmux_agents.watcher.update_states import StateUpdater

log = logging.getLogger(__name__)

_T = TypeVar("_T")
_RETRY = 1.0


class Watcher:
    def __init__(
        self,
        tmux: Tmux,
        table: ProcessTable,
        roster: Roster,
        events: Events,
        config: Config,
        *,
        polling: bool,
    ) -> None:
        self.tmux, self.table, self.roster, self.events = tmux, table, roster, events
        self.config, self.polling = config, polling
        self.schedule = Schedule(polling=polling)
        self.reports = ExternalReports(tmux)
        self.reconciler = Reconciler(roster, self.reports, table)
        self.panes: dict[str, Pane] = {}
        self.sessions: dict[str, Session] = {}
        self.clients: list[Client] = []
        # Called with the user's settings, each time the panes have been listed.
        self.after_listing: Callable[[list[str]], None] = lambda _: None
        self.before_looking: Callable[[], None] = lambda: None
        # Called after each look, so that what it adds goes out with the badges, in one redraw.
        self.before_publishing: Callable[[], None] = lambda: None
        self.with_next_badges: list[str] = []
        self.notify_options = ""
        # The ids of the agents whose badges carry the context warning.
        self.nearly_full: frozenset[str] = frozenset()
        self._badges = Badges()
        self._watches = None if polling else AgentWatches(roster, self.schedule)
        self._seen_flags = SeenFlags(roster, self.reports, events)
        self._turn = asyncio.Lock()
        token_backlog = TokenBacklog(roster, self._turn)
        self._updater = StateUpdater(
            tmux, roster, self.reconciler, self.schedule, token_backlog, self._watches
        )
        self._jobs: set[asyncio.Task[Any]] = set()
        self._appearance = ""
        self._notices: dict[str, Notice] = {}
        self._looked_at: dict[str, float] = {}
        self._published: object = None

    async def start(self, spool: str) -> None:
        """The first look at everything, picking up where an earlier sidecar left off."""
        if self._watches:
            self._watches.listen_for_pokes(spool)
        found = await asyncio.to_thread(take_snapshot, self.tmux, layout=True, extra=[LEFT_OVER])
        self._badges.distrust(found.extra[0].split())
        await self.reports.refresh(found.panes, found.sessions, time.time())
        for info in self.roster.gone_meanwhile():
            self.reports.end_report(info.pane)
        await self.observe(rescan=True)
        self.roster.forget_unclaimed()

    async def run(self) -> None:
        while True:
            panes, rescan = await self.schedule.next()
            with contextlib.suppress(Failure):
                await self.observe(panes, rescan=rescan)

    async def observe(self, panes: Collection[str] = (), *, rescan: bool = False) -> None:
        """Bring these panes' agents up to date, and with `rescan` the layout too."""
        # A caller that gives up must not leave a look half done, and its pane's badge stuck.
        await asyncio.shield(self.in_background(self._observe(panes, rescan=rescan)))

    def in_background(self, job: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
        """Run it to its end, whoever waits for it."""
        task = asyncio.ensure_future(job)
        self._jobs.add(task)
        task.add_done_callback(self._job_ended)
        return task

    def _job_ended(self, task: asyncio.Task[Any]) -> None:
        self._jobs.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.warning("%s", error, exc_info=None if isinstance(error, Failure) else error)

    async def _observe(self, panes: Collection[str], *, rescan: bool) -> None:
        async with self._turn:
            self.before_looking()
            try:
                due = set(panes) | (await self._list() if rescan else set())
                await self._look([self.panes[pane] for pane in _in_order(due & self.panes.keys())])
                self._seen_flags.notice(self.clients, time.time())
                self.before_publishing()
                await self._publish()
            except Failure:
                # A failed listing never means that the agents have gone. Start afresh, shortly.
                self._badges.distrust(())
                self._published = None
                self._looked_at.clear()
                asyncio.get_running_loop().call_later(_RETRY, self.schedule.rescan)
                raise

    async def find(self, target: str) -> LiveAgent:
        """The live agent that a user means, freshly looked at."""
        await self.observe(rescan=True)
        await self.observe([self.roster.resolve(target).pane.id])
        return self.roster.resolve(target)

    async def look(self, agent: LiveAgent) -> None:
        await self.observe([agent.pane.id])

    async def adopt(self, pane: Pane, profile: Profile) -> LiveAgent | None:
        """None while the pane does not show such an agent."""
        async with self._turn:
            capture = (await asyncio.to_thread(take_snapshot, self.tmux, [pane.id])).captures.get(
                pane.id
            )
            agent = self.reconciler.remotes.adopt(pane, profile, capture.view) if capture else None
        await self.observe([pane.id])
        return agent

    def show_notice(self, topic: str, notice: Notice | None) -> None:
        """Also publishes whatever else has changed."""
        self._notices.pop(topic, None)
        if notice:
            self._notices[topic] = notice
        self.schedule.publish()

    def excuse_keys(self, agent: LiveAgent, client: str) -> None:
        """This client's keys so far went to one of our menus, so they are no typing in the pane."""
        activity = (each.activity for each in self.clients if each.name == client)
        agent.excused_until = max(activity, default=agent.excused_until)

    def client(self, name: str | None) -> Client:
        """The client of that name, else the one last used."""
        clients = [client for client in self.clients if name in (None, client.name)]
        if not clients:
            raise Failure("not_found", "no client is attached to this tmux server; attach first")
        return max(clients, key=lambda client: client.activity)

    @property
    def is_blind(self) -> bool:
        """Whether anything has to be polled, for want of an alarm."""
        unwatched = self.schedule.unwatched or self.schedule.blinded.is_set()
        return self._watches is None or self._watches.is_blind or bool(unwatched)

    def poll(self) -> None:
        if self._watches:
            self._watches.poll()
        else:
            self.sweep(agents_only=True)
        self.schedule.retry_watches()
        self.schedule.rescan()

    def sweep(self, *, agents_only: bool = False) -> None:
        """Catch what writes nothing to a terminal: a silent start, SIGSTOP, a death unheard."""
        for pane in self.panes.values():
            agents = self.roster.in_pane(pane.id)
            process = self.table.get(agents[0].process.pid) if agents else None
            passed_over = agents_only or self.reconciler.remotes.is_unchanged(pane.id)
            if process != agents[0].process if agents else not passed_over:
                self.schedule.look(pane.id)
        self.schedule.rescan()

    async def _list(self) -> set[str]:
        """Take in the layout. Returns the panes that need a look because of it."""
        now = time.time()
        beat = assign_hidden(HEARTBEAT, str(int(now)))
        extra = [APPEARANCE, NOTIFY_OPTIONS, *SETTINGS, beat]
        found = await asyncio.to_thread(take_snapshot, self.tmux, layout=True, extra=extra)
        self._appearance, self.notify_options, *settings, _ = found.extra
        before, self.panes = self.panes, found.panes
        self.sessions, self.clients = found.sessions, found.clients
        if _arrangement(before) != _arrangement(self.panes):
            # Linking a window or swapping two panes changes roll-ups and marks, and no agent.
            self._published = None
        for pane in before.keys() - self.panes.keys():
            self.reconciler.vacate(pane)
            self.schedule.forget(pane)
            self._looked_at.pop(pane, None)
        due = await self.reports.refresh(self.panes, self.sessions, now)
        due.update(pane.id for pane in self.panes.values() if self._moved(pane, before))
        # Copy mode can end, or the user leave, without a byte to the pane's terminal.
        due.update(agent.pane.id for agent in self.roster if agent.queued)
        self.after_listing(settings)
        return due

    def _moved(self, pane: Pane, before: dict[str, Pane]) -> bool:
        old, looked_at = before.get(pane.id), self._looked_at.get(pane.id)
        if old is None or looked_at is None or pane.standing != old.standing:
            return True
        # Activity is in whole seconds. It also covers programs that write through /dev/tty.
        blind = self.polling or pane.id in self.schedule.unwatched
        return pane.activity > looked_at - blind

    async def _look(self, panes: list[Pane]) -> None:
        self._looked_at.update((pane.id, time.time()) for pane in panes)
        clients = await self._updater.look(panes, self.config.profiles)
        self.clients = self.clients if clients is None else clients

    def is_watched(self, pane: Pane, now: float) -> bool:
        return is_watched(pane, self.clients, now)

    async def _publish(self) -> None:
        # Kept until tmux has taken them.
        self.with_next_badges += self.reports.take_withdrawals()
        commands = list(self.with_next_badges)
        carried = len(commands)
        flagged = {holder: self.panes.get(holder) for holder in self._seen_flags.flagged}
        by_jmux = set(self.reports.flagged_by_jmux)
        notices = list(self._notices.values())
        full = self.nearly_full
        revision = (self.roster.revision, flagged, by_jmux, notices, full, self._appearance)
        if revision != self._published:
            self._published = revision
            infos = self.roster.infos.values()
            shown = {self.roster.in_pane(info.pane)[0].id for info in infos}
            wanted = wanted_options(infos, shown, self.panes, flagged, by_jmux, notices, full)
            commands += self._badges.changes(wanted, self._appearance)
            if self._watches:
                self._watches.release_the_gone()
        if commands:
            await asyncio.to_thread(self.tmux.batch, commands)
        del self.with_next_badges[:carried]


def _arrangement(panes: dict[str, Pane]) -> list[object]:
    return [(pane.id, pane.window, pane.sessions) for pane in panes.values()]


def _in_order(panes: Iterable[str]) -> list[str]:
    """Oldest first, so that agents found together are numbered as they were started."""
    return sorted(panes, key=lambda pane: int(pane[1:]))
