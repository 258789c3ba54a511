"""The watch loop: it lists the panes, looks at those that are due, and publishes the badges."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import itertools
import logging
import time
from collections.abc import Collection, Coroutine, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from tmux_agents.agents.config import config_stamp, load_config
from tmux_agents.agents.profiles import Profile
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import Client, Pane, Session
from tmux_agents.core.rollup import by_need
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.core.tmux_options import heartbeat
from tmux_agents.host.clock import Clock
from tmux_agents.host.processes import ProcessTable
from tmux_agents.host.tmux import Tmux
from tmux_agents.host.tmux_snapshot import take_snapshot
from tmux_agents.host.watches import Watches
from tmux_agents.store.store import Store
from tmux_agents.watcher.agent_watches import AgentWatches
from tmux_agents.watcher.badges import APPEARANCE, LEFT_OVER
from tmux_agents.watcher.description import describe
from tmux_agents.watcher.events import Events
from tmux_agents.watcher.external_reports import ExternalReports
from tmux_agents.watcher.host_agents import HostAgents, latest_first
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.live_controls import file_stamp
from tmux_agents.watcher.publisher import Publisher
from tmux_agents.watcher.reconcile_agents import Reconciler
from tmux_agents.watcher.roster import Roster
from tmux_agents.watcher.schedule import Schedule
from tmux_agents.watcher.seen_flags import SeenFlags, is_watched
from tmux_agents.watcher.tmux_server import TmuxServer
from tmux_agents.watcher.token_backlog import TokenBacklog
from tmux_agents.watcher.update_states import StateUpdater

log = logging.getLogger(__name__)

_T = TypeVar("_T")
_RETRY = 1.0


class Watcher:
    """Features read its attributes, call its methods and subscribe to its `events`.

    They never assign to its attributes, and it knows none of them.
    """

    def __init__(self, tmux: Tmux, server: TmuxServer, table: ProcessTable, store: Store) -> None:
        self.tmux, self.server, self.table = tmux, server, table
        self.watches = Watches()
        self.events = Events()
        self.roster = roster = Roster(store, server.id, table, self.events)
        self._config_stamp, self.config = config_stamp(), load_config()
        self.schedule = Schedule(self.watches)
        self.reports = ExternalReports(tmux)
        self.reconciler = Reconciler(roster, self.reports, table)
        self.host_agents = HostAgents(self.events, self.schedule)
        self.publisher = Publisher(tmux, roster, self.host_agents, self.reports, self.schedule)
        self.panes: dict[str, Pane] = {}
        self.sessions: dict[str, Session] = {}
        self.clients: list[Client] = []
        self._watches = AgentWatches(roster, self.schedule, self.watches)
        self._seen_flags = SeenFlags(roster, self.reports, self.events)
        self._turn = asyncio.Lock()
        token_backlog = TokenBacklog(roster, self._turn)
        self._updater = StateUpdater(
            tmux,
            table,
            roster,
            self.reconciler,
            self.schedule,
            token_backlog,
            self._watches,
            self.events,
        )
        self._clock = Clock()
        self._jobs: set[asyncio.Task[Any]] = set()
        self._questions: list[tuple[Sequence[str], Subscribers[[list[str]]]]] = []
        self._appearance = ""
        self._looked_at: dict[str, float] = {}

    async def start(self, spool: str) -> None:
        """Take the first look at everything, and go on where an earlier sidecar left off."""
        self.roster.load()
        self._watches.listen_for_pokes(spool)
        found = await asyncio.to_thread(take_snapshot, self.tmux, layout=True, extra=[LEFT_OVER])
        self.publisher.rewrite(found.extra[0].split())
        await self.reports.refresh(found.panes, found.sessions, time.time())
        for info in self.roster.gone_meanwhile():
            self.reports.end_report(info.pane)
        await self.observe(rescan=True)
        self.roster.close_unmatched()

    def everyone(self) -> list[AgentInfo]:
        """List the live agents of this server and of the other hosts, the most urgent first."""
        return by_need([*self.roster.infos.values(), *self.host_agents.infos])

    async def listed(self, *, with_exited: bool) -> list[AgentInfo]:
        """List `everyone`, and then those that have exited, the latest first."""
        live = self.everyone()
        if not with_exited:
            return live
        ids = {each.id for each in live}
        exited = [row.info for row in await self.roster.exited.all() if row.info.id not in ids]
        return live + latest_first([*exited, *self.host_agents.exited.values()])

    async def run(self) -> None:
        while True:
            panes, rescan = await self.schedule.next()
            with contextlib.suppress(Failure):
                await self.observe(panes, rescan=rescan)

    async def observe(self, panes: Collection[str] = (), *, rescan: bool = False) -> None:
        """Bring these panes' agents up to date, and with `rescan` the layout too."""
        # A caller that gives up must not leave a look half done, and its pane's badge stuck.
        await self.run_to_end(self._observe(panes, rescan=rescan))

    async def run_to_end(self, job: Coroutine[Any, Any, _T]) -> _T:
        """Wait for a job's result. The job goes on even if the caller stops waiting."""
        return await asyncio.shield(self.in_background(job))

    def in_background(self, job: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
        """Run a job to its end, even if nobody waits for it, and log its failure."""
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
            self._check_server_and_clock()
            try:
                due = set(panes) | (await self._list() if rescan else set())
                await self._look([self.panes[pane] for pane in _in_order(due & self.panes.keys())])
                self._seen_flags.notice(self.clients, time.time())
                self.events.looked.announce()
                self._watches.release_the_gone()
                await self.publisher.publish(self.panes, self._seen_flags.flagged, self._appearance)
            except Failure:
                # A failed listing never means that the agents have gone. Start afresh, shortly.
                self.publisher.rewrite()
                self._looked_at.clear()
                asyncio.get_running_loop().call_later(_RETRY, self.schedule.rescan)
                raise

    def _check_server_and_clock(self) -> None:
        if not self.server.lives(self.table):
            self.events.server_ended.announce()
            raise Failure("no_server", "the tmux server has ended")
        if seconds := self._clock.set_back_by():
            log.warning("the clock was set back by %d s", seconds)
            self.roster.follow_clock(seconds)
            self.events.clock_set_back.announce()

    async def find(self, target: str) -> LiveAgent:
        """Find the live agent that a user means, and take a fresh look at it."""
        await self.observe(rescan=True)
        try:
            panes = [self.roster.resolve(target).pane.id]
        except Failure:
            # A listing misses an agent that started in the same second as its pane's last look.
            vacant = (each for each in self.panes.values() if not self.roster.in_pane(each.id))
            panes = [each.id for each in vacant if self._has_written(each, or_may_have=True)]
        await self.observe(panes)
        return self.roster.resolve(target)

    async def find_live_or_exited(self, target: str) -> AgentInfo | None:
        """Describe the live agent that a user means, or else the last such one that exited."""
        try:
            return describe(await self.find(target))
        except Failure as failure:
            if failure.code != "not_found":
                raise
            return await self.roster.exited.find(target.strip())

    async def look(self, agent: LiveAgent) -> None:
        """Read this agent's process, screen and records afresh."""
        await self.observe([agent.pane.id])

    async def adopt(self, pane: Pane, profile: Profile) -> LiveAgent | None:
        """Vouch for the remote agent in this pane. Return None if its screen shows none."""
        async with self._turn:
            await self.table.read_foregrounds([pane.pid], afresh=True)
            found = await asyncio.to_thread(take_snapshot, self.tmux, [pane.id])
            capture = found.captures.get(pane.id)
            agent = self.reconciler.remotes.adopt(pane, profile, capture.view) if capture else None
        await self.observe([pane.id])
        return agent

    def check_config(self) -> None:
        """Load config.toml and the profiles again, if any of them has been saved since."""
        stamp = config_stamp()
        if stamp != self._config_stamp:
            self._config_stamp, self.config = stamp, load_config()
            self.events.config_changed.announce()
            for pane in self.panes:
                self.schedule.look(pane)

    def ask_with_each_listing(self, commands: Sequence[str]) -> Subscribers[[list[str]]]:
        """Add tmux commands to every listing, which costs no extra process.

        Subscribers to the result get one answer for each command.
        """
        answered: Subscribers[[list[str]]] = Subscribers()
        self._questions.append((commands, answered))
        return answered

    def set_queued(self, agent: LiveAgent, count: int, *, has_retry: bool) -> None:
        """Show how many messages wait for an agent, and whether one of them is a retry."""
        agent.set_queued(count, has_retry=has_retry)
        self.roster.update(agent)

    def set_awaited(self, agent: LiveAgent, *, is_awaited: bool) -> None:
        """While a message waits for its pane, read that without delay, and with each listing."""
        agent.set_awaited(is_awaited=is_awaited)
        self.schedule.be_patient(agent.pane.id, 0)

    @contextlib.contextmanager
    def waiting(self, agent_id: str | None) -> Iterator[None]:
        """Inside this block that agent, if it is one of ours, is not taken for finished."""
        agent = self.roster.get(agent_id or "")
        try:
            with agent.waits.one_more() if agent else contextlib.nullcontext():
                yield
        finally:
            if agent and not agent.gone:
                self.schedule.look(agent.pane.id)

    def excuse_keys(self, agent: LiveAgent, client: str) -> None:
        """Do not count this client's keys so far as typing, since they went to our own popup."""
        activity = (each.activity for each in self.clients if each.name == client)
        agent.excuse_keys_until(max(activity, default=agent.excused_until))

    def client(self, name: str | None) -> Client:
        """Return the client of that name, or with no name the one that was used last."""
        clients = [client for client in self.clients if name in (None, client.name)]
        if not clients:
            raise Failure("not_found", "no client is attached to this tmux server; attach first")
        return max(clients, key=lambda client: client.activity)

    def session(self, target: str) -> Session:
        for session in self.sessions.values():
            if target in (session.id, session.name):
                return session
        raise Failure("not_found", f"there is no session {target!r}")

    @property
    def is_blind(self) -> bool:
        """Whether anything cannot be watched, so that tmux must be asked every second."""
        unwatched = self.schedule.unwatched or self.schedule.blinded.is_set()
        return self._watches.is_blind or bool(unwatched)

    def poll(self) -> None:
        self.schedule.note_polled()
        self._watches.poll()
        self.schedule.retry_watches()
        self.schedule.rescan()

    def sweep(self) -> None:
        """Catch what writes nothing to a terminal: a silent start, SIGSTOP, a death unheard."""
        vacant = set(self.panes)
        for agent in self.roster:
            vacant.discard(agent.pane.id)
            if self.table.get(agent.process.pid) != agent.process:
                self.schedule.look(agent.pane.id)
        for pane in vacant:
            if not self.reconciler.remotes.is_unchanged(pane):
                self.schedule.look(pane)
        self.schedule.rescan()

    async def _list(self) -> set[str]:
        """Read the layout from tmux, and return the panes that need a look because of it."""
        now = time.time()
        questions = list(self._questions)
        asked = [command for commands, _ in questions for command in commands]
        extra = [APPEARANCE, *asked, heartbeat(now)]
        found = await asyncio.to_thread(take_snapshot, self.tmux, layout=True, extra=extra)
        answers = iter(found.extra)
        self._appearance = next(answers)
        before, self.panes = self.panes, found.panes
        self.sessions, self.clients = found.sessions, found.clients
        if _arrangement(before) != _arrangement(self.panes):
            # Linking a window or swapping two panes changes roll-ups and marks, and no agent.
            self.publisher.recompute()
        for pane in before.keys() - self.panes.keys():
            self.reconciler.vacate(pane)
            self.schedule.forget(pane)
            self._looked_at.pop(pane, None)
        due = await self.reports.refresh(self.panes, self.sessions, now)
        due.update(pane.id for pane in self.panes.values() if self._moved(pane, before))
        # Copy mode can end, or the user leave, without a byte to the pane's terminal.
        due.update(agent.pane.id for agent in self.roster if agent.is_awaited)
        # Most agents of a kind have the same files.
        stamp_of = functools.cache(file_stamp)
        due.update(each.pane.id for each in self.roster if each.live_controls.is_outdated(stamp_of))
        for commands, subscribers in questions:
            subscribers.announce(list(itertools.islice(answers, len(commands))))
        return due

    def _moved(self, pane: Pane, before: dict[str, Pane]) -> bool:
        old = before.get(pane.id)
        if old is None or (pane is not old and pane.standing != old.standing):
            return True
        return self._has_written(pane, or_may_have=pane.id in self.schedule.unwatched)

    def _has_written(self, pane: Pane, *, or_may_have: bool) -> bool:
        """Whether it has written since its last look, or may have in the second of that look."""
        looked_at = self._looked_at.get(pane.id)
        # Activity is in whole seconds. It also covers programs that write through /dev/tty.
        return looked_at is None or pane.activity > looked_at - or_may_have

    async def _look(self, panes: list[Pane]) -> None:
        self._looked_at.update((pane.id, time.time()) for pane in panes)
        clients = await self._updater.look(panes, self.config.profiles)
        self.clients = self.clients if clients is None else clients

    def is_watched(self, pane: Pane, now: float) -> bool:
        return is_watched(pane, self.clients, now)

    def is_viewed(self, agent_id: str, now: float) -> bool:
        """Whether the user is looking at the pane that is attached to another host's agent."""
        pane = self.panes.get(self.host_agents.views.get(agent_id, ""))
        return pane is not None and self.is_watched(pane, now)


def _arrangement(panes: dict[str, Pane]) -> list[object]:
    return [(pane.id, pane.window, pane.sessions) for pane in panes.values()]


def _in_order(panes: Iterable[str]) -> list[str]:
    """Sort the oldest first, so that agents found together are numbered as they were started."""
    return sorted(panes, key=lambda pane: int(pane[1:]))
