"""Telling the user what happened to the agents that they are not looking at."""

from __future__ import annotations

import asyncio
import json
import logging
import os
import time
from collections.abc import Sequence

from tmux_agents.core.json_events import json_event
from tmux_agents.core.states import Source
from tmux_agents.core.text import shorten
from tmux_agents.core.tmux_options import assign_hidden
from tmux_agents.features.notifications.absence import Absence, Missed
from tmux_agents.features.notifications.alerts import (
    desktop_command,
    run_alert,
    terminal_codes,
    write_to_client,
)
from tmux_agents.features.notifications.news import (
    AgentUpdate,
    Clash,
    News,
    NewsTracker,
    QuotaWarning,
    in_sight,
)
from tmux_agents.features.notifications.notify_options import (
    NOTIFY_OPTIONS,
    WARNED,
    read_notify_options,
)
from tmux_agents.features.notifications.settings import NotifySettings
from tmux_agents.features.notifications.wording import after_absence, in_notification, in_summary
from tmux_agents.watcher.badges import ROOMY, Notice
from tmux_agents.watcher.watcher import Watcher

log = logging.getLogger(__name__)

# The cells that the window list, the rest of the summary and the user's own text are left.
_KEPT_FREE = 110
_LONGEST = 70
_COMPLAINT_LASTS = 20.0


class Notifier:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._tracker, self._absence = NewsTracker(), Absence()
        self._settings = NotifySettings()
        self._options: str | None = None
        self._reviewed: object = None
        self._names: dict[str, str] = {}
        self._notice: Notice | None = None
        self._due: float | None = None
        self._timer: asyncio.TimerHandle | None = None
        # The ids of the agents whose badges carry the context warning.
        self._warned: frozenset[str] = frozenset()
        watcher.ask_with_each_listing([NOTIFY_OPTIONS]).subscribe(self._follow_options)
        watcher.events.looked.subscribe(self._review)

    def tells_of(self, kind: str) -> bool:
        return bool(self._settings.ways) and kind in self._settings.kinds

    def tell(self, told: Clash | QuotaWarning) -> None:
        self._tracker.add(told)
        self._review_soon()

    def withdraw(self, key: tuple[str, ...]) -> None:
        if self._tracker.withdraw(key):
            self._review_soon()

    def _review_soon(self) -> None:
        self._reviewed = None
        self._watcher.schedule.rescan()

    def _review(self) -> None:
        watcher, now = self._watcher, time.time()
        clients = [(c.name, c.pane, c.zoomed, c.width, c.is_present(now)) for c in watcher.clients]
        seen = (watcher.roster.revision, watcher.host_agents.revision, clients, self._settings)
        if seen == self._reviewed and (self._due is None or now < self._due):
            return
        self._reviewed = seen
        updates = [
            AgentUpdate(info, agent.verdict.turn, watcher.is_watched(agent.pane, now))
            for agent in watcher.roster
            if (info := watcher.roster.infos.get(agent.id))
        ]
        updates += [
            AgentUpdate(each.info, each.turn, watcher.is_viewed(each.info.id, now))
            for each in watcher.host_agents.live.values()
        ]
        fresh = self._tracker.review(updates, self._settings, now)
        happened = [(news.kind, news.agent.name) for news in fresh if not news.reminder]
        self._absence.review(happened + self._exits(updates), watcher.clients, now)
        if burst := self._tracker.take_burst(now):
            self._send(burst)
        self._mark_contexts()
        notice = self._summary() if "summary" in self._settings.ways else None
        if notice != self._notice:
            self._notice = notice
            watcher.publisher.show_notice("news", notice)
        self._set_timer(now)

    def _follow_options(self, answers: list[str]) -> None:
        [options] = answers
        if options == self._options:
            return
        self._settings, warned = read_notify_options(options)
        if self._options is None:
            self._tracker, self._warned = NewsTracker(warned), frozenset(warned)
            self._watcher.publisher.mark_nearly_full(warned)
        self._options = options
        problem = "; ".join(self._settings.problems)
        if problem:
            log.warning("%s", problem)
        notice = Notice("bad option", problem, urgent=True) if problem else None
        self._watcher.publisher.show_notice("notify options", notice)

    def _exits(self, updates: Sequence[AgentUpdate]) -> list[Missed]:
        infos, before = {each.agent.id: each.agent for each in updates}, self._names
        self._names = {i.id: i.name for i in infos.values() if i.source is not Source.REPORT}
        return [("exited", name) for agent_id, name in before.items() if agent_id not in infos]

    def _mark_contexts(self) -> None:
        warned = frozenset(self._tracker.warned)
        if warned != self._warned:
            self._warned = warned
            self._watcher.publisher.mark_nearly_full(warned)
            self._watcher.publisher.send_with_badges(assign_hidden(WARNED, " ".join(warned)))

    def _summary(self) -> Notice | None:
        waiting = in_sight(self._tracker.waiting)
        if self._absence.report:
            short, long = after_absence(self._absence.report)
        elif waiting:
            ranked = self._watcher.everyone()
            short, long = in_summary(waiting, ranked[0].id if ranked else None)
        else:
            return None
        width = min((c.width for c in self._watcher.clients if c.width >= ROOMY), default=ROOMY)
        long = shorten(long, min(width - _KEPT_FREE, _LONGEST))
        yields = not self._absence.report and not any(news.is_warning for news in waiting)
        return Notice(short, long=long, awaits_visit=bool(waiting), yields=yields)

    def _set_timer(self, now: float) -> None:
        times = [self._tracker.next_review(self._settings, now)]
        times += [self._absence.until] if self._absence.report else []
        self._due = min(filter(None, times), default=None)
        if self._timer:
            self._timer.cancel()
        if self._due is not None:
            # A listing, because where the user is now decides what is still news.
            later = asyncio.get_running_loop().call_later
            self._timer = later(self._due - now + 0.01, self._watcher.schedule.rescan)

    def _send(self, burst: Sequence[News]) -> None:
        watcher, settings = self._watcher, self._settings
        title, body = in_notification(burst)
        if codes := terminal_codes(settings.ways, title, body):
            for client in watcher.clients:
                write_to_client(client.name, codes)
        if "desktop" in settings.ways:
            argv = desktop_command(title, body)
            watcher.in_background(self._run(argv[0], argv, ""))
        if settings.command:
            events = [self._event(news) for news in burst]
            told = {"v": 1, **json_event("notification", title=title, body=body, events=events)}
            argv = ["/bin/sh", "-c", settings.command]
            watcher.in_background(self._run("command", argv, json.dumps(told) + "\n"))

    def _event(self, news: News) -> dict[str, object]:
        watcher, agent_id = self._watcher, news.agent.id
        agent = watcher.roster.get(agent_id) or watcher.host_agents.live.get(agent_id)
        dialog = agent.dialog if agent and news.kind == "blocked" else None
        return {
            "event": news.kind,
            "reminder": news.reminder,
            "agent": news.agent.as_json(),
            "dialog": dialog.as_json() if dialog else None,
            **_clash_fields(news.clash),
            **({"quota": news.quota.fields} if news.quota else {}),
        }

    async def _run(self, what: str, argv: Sequence[str], data: str) -> None:
        # So that `tmux` and `tmux-agents` in the command mean this server.
        environment = {**os.environ, "TMUX": f"{self._watcher.tmux.socket},0,0"}
        environment.pop("TMUX_PANE", None)
        if problem := await run_alert(argv, data, environment):
            log.warning("cannot notify: %s: %s", what, problem)
            show = self._watcher.publisher.show_notice
            show("notify", Notice("notify failed", f"{what}: {problem}", urgent=True))
            asyncio.get_running_loop().call_later(_COMPLAINT_LASTS, show, "notify", None)


def _clash_fields(clash: Clash | None) -> dict[str, object]:
    if clash is None:
        return {}
    if clash.kind == "overlap":
        return {"overlap": {"branch": clash.others[0], "files": clash.files}}
    return {"shared_with": clash.others}
