"""The requests that this sidecar answers when it is another machine's host."""

from __future__ import annotations

import asyncio
import os
import time
from dataclasses import dataclass, replace

from tmux_agents import __version__
from tmux_agents.core.agent_activity import AgentActivity
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import host_of
from tmux_agents.core.message import Message
from tmux_agents.core.protocol import Answer, Handlers, Request, TargetRequest
from tmux_agents.core.states import State
from tmux_agents.features.hosts.wire import PROTOCOL
from tmux_agents.features.messages.messenger import Messenger, SendOptions
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.messages.send_requests import TextRequest
from tmux_agents.features.monitor.requests import with_activity
from tmux_agents.features.reports.attention import lower_flag
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.host.clock import uptime
from tmux_agents.host.own_command import run_own_command
from tmux_agents.host.panes import uncover
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.watcher.watcher import Watcher

# This tells a sidecar that a host is itself, or that two hosts are one.
IDENTITY = os.urandom(16).hex()
EXITED_SENT = 20
_LONGEST_DIALOG = 64 << 10


@dataclass(frozen=True, kw_only=True)
class MirrorRequest(Request):
    # The ids of the messages that the caller has passed on, and wants the present status of.
    messages: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class TakeMessageRequest(TextRequest, TargetRequest):
    id: str


@dataclass(frozen=True, kw_only=True)
class FollowMessageRequest(Request):
    id: str
    wait: bool = False
    deadline: float | None = None


@dataclass(frozen=True, kw_only=True)
class ShowInViewRequest(TargetRequest):
    session: str


@dataclass(frozen=True, kw_only=True)
class DirectoryRequest(Request):
    candidates: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class HostDiffRequest(TargetRequest):
    here: str = "/"
    # This is `stat`, `patch` or `binary`.
    form: str = "patch"


@dataclass(frozen=True, kw_only=True)
class HostUsageRequest(TargetRequest):
    by: str | None = None
    since: str | None = None


class LinkRequests:
    def __init__(self, watcher: Watcher, outbox: Outbox, messenger: Messenger) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self._outbox, self._messenger = outbox, messenger
        self.handlers: Handlers = {
            "ping": self._ping,
            "mirror": self._mirror,
            "take_message": self._take_message,
            "follow_message": self._follow_message,
            "mark_seen": self._mark_seen,
            "show_in_view": self._show_in_view,
            "find_directory": self._find_directory,
            "host_diff": self._diff,
            "host_usage": self._usage,
        }

    async def _ping(self, request: Request) -> Answer:
        about = {"protocol": PROTOCOL, "version": __version__, "identity": IDENTITY}
        return {**about, "time": time.time(), "uptime": uptime()}

    async def _mirror(self, request: MirrorRequest) -> Answer:
        """Stream this server's own agents, and then each change to them or to a message.

        Those of our own hosts are left out, so machines can list each other. A change is sent at
        once, so that it arrives before the answer to the request that caused it.
        """
        stream, events = request.peer.stream, self._watcher.events
        sent: dict[str, AgentActivity] = {}
        read: set[str] = set()

        def send(info: AgentInfo) -> None:
            agent = with_activity(info, self._roster.get(info.id))
            if sent.pop(info.id, None) != agent:
                stream(_as_item(agent))
            if info.state is not State.EXITED:
                sent[info.id] = agent

        def send_those_read() -> None:
            for info in filter(None, map(self._roster.infos.get, read)):
                send(info)
            read.clear()

        def send_message(message: Message) -> None:
            if not message.host:
                stream({"message": message.as_json()})

        for info in (*self._roster.infos.values(), *self._roster.exited.latest(EXITED_SENT)):
            send(info)
        known = {each: self._outbox.rows.get(each) for each in request.messages}
        for message in filter(None, known.values()):
            send_message(message)
        stream({"listed": True, "unknown": [each for each in known if known[each] is None]})
        with (
            events.agent_changed.subscribed(lambda change: send(change.after)),
            events.agent_read.subscribed(lambda agent: read.add(agent.id)),
            events.looked.subscribed(send_those_read),
            self._outbox.changed.subscribed(send_message),
        ):
            return await asyncio.Future[Answer]()

    async def _take_message(self, request: TakeMessageRequest) -> Answer:
        caller = await caller_of(self._watcher, request.peer)
        message = self._outbox.rows.get(request.id)
        if message is None:
            agent, *after = map(self._roster.live, (request.target, *request.after))
            how = SendOptions(
                request.now, request.command, after=after, with_reply=request.with_reply
            )
            message = self._messenger.send(caller, agent, request.text, request.id, how)
        return {"message": message.as_json()}

    async def _follow_message(self, request: FollowMessageRequest) -> Answer:
        caller = await caller_of(self._watcher, request.peer)
        message = self._messenger.own_message(caller, request.id)
        sent = await self._messenger.follow(
            caller, message, wait=request.wait, deadline=request.deadline
        )
        return sent.as_json()

    async def _mark_seen(self, request: TargetRequest) -> Answer:
        agent = self._roster.live(request.target)
        self._roster.mark_seen(agent)
        await lower_flag(self._watcher, agent.pane.id)
        return {}

    async def _show_in_view(self, request: ShowInViewRequest) -> Answer:
        """Bring an agent to the front of its view, and say whether a client is still on that."""
        watcher = self._watcher
        pane = (await watcher.find(request.target)).pane
        session = watcher.session(request.session).id
        is_shown = session in pane.sessions and any(c.session == session for c in watcher.clients)
        if is_shown:
            commands = [f"select-window -t '{session}:{pane.window}'", uncover(pane.id)]
            await asyncio.to_thread(watcher.tmux.batch, commands)
        return {"is_shown": is_shown}

    async def _find_directory(self, request: DirectoryRequest) -> Answer:
        paths = map(os.path.expanduser, request.candidates)
        return {"path": await in_own_thread(next, filter(os.path.isdir, paths), None)}

    async def _diff(self, request: HostDiffRequest) -> Answer:
        self._refuse_other_hosts(request.target)
        return await self._run("for-host", "diff", request.form, request.here, request.target)

    async def _usage(self, request: HostUsageRequest) -> Answer:
        self._refuse_other_hosts(request.target)
        flags = {"agent": request.target, "by": request.by, "since": request.since}
        return await self._run("usage", *(f"--{k}={v}" for k, v in flags.items() if v is not None))

    def _refuse_other_hosts(self, target: str) -> None:
        """The front end would pass such a request on, as if a person here had made it."""
        if host_of(target) in self._watcher.config.hosts:
            raise Failure("not_found", f"{target} is on a host of this host; ask it directly")

    async def _run(self, *words: str) -> Answer:
        """Have a front end do what would cost the sidecar too much memory."""
        return await in_own_thread(lambda: run_own_command("-S", self._watcher.tmux.socket, *words))


def _as_item(agent: AgentActivity) -> Answer:
    dialog = agent.dialog
    if dialog and len(dialog.text) > _LONGEST_DIALOG:
        start = dialog.text[:_LONGEST_DIALOG]
        dialog = replace(dialog, text=start, summary=dialog.summary[:_LONGEST_DIALOG], cut=True)
    about = {"now": agent.now, "turn": agent.turn, "earlier_dialogs": agent.earlier_dialogs}
    return {"agent": agent.info.as_json(), "dialog": dialog and dialog.as_json(), **about}
