"""Tells an open monitor or board of each change, so that neither has to keep asking."""

from __future__ import annotations

import asyncio
import contextlib
from dataclasses import dataclass

from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.core.states import State
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.monitor.activity import now_of
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# The least time between two readings of a screen that is watched, and of one that is typed into.
_WATCHING, _TYPING = 0.15, 0.04
# A pane that has been read this many times with no change only redraws itself. In a turn that
# can end at any moment, so it is still read every `_WAITING_FOR_MORE` seconds.
_UNCHANGED, _WAITING_FOR_MORE = 5, 0.5


@dataclass(frozen=True, kw_only=True)
class FollowScreenRequest(Request):
    id: str
    # Whether a person is typing into the pane, and waits for the echo.
    typing: bool = False


class MonitorStreams:
    def __init__(self, watcher: Watcher, outbox: Outbox) -> None:
        self._watcher, self._roster, self._outbox = watcher, watcher.roster, outbox
        self.handlers: Handlers = {"changes": self._changes, "follow_screen": self._follow_screen}

    async def _changes(self, request: Request) -> Answer:
        """Stream an empty item now, and whenever the overview or a message has changed."""
        events, last = self._watcher.events, self._activities()

        def tell(_: object = None) -> None:
            request.peer.stream({})

        def compare() -> None:
            nonlocal last
            before, last = last, self._activities()
            if last != before:
                tell()

        tell()
        with (
            events.agent_changed.subscribed(tell),
            events.looked.subscribed(compare),
            events.host_heard.subscribed(tell),
            self._outbox.changed.subscribed(tell),
        ):
            return await asyncio.Future[Answer]()

    def _activities(self) -> list[object]:
        """List the parts of the overview that can change while the agents' fields do not."""
        return [
            (now_of(info, agent.facts.conversation), agent.dialog)
            for agent in self._roster
            if (info := self._roster.infos.get(agent.id))
        ]

    async def _follow_screen(self, request: FollowScreenRequest) -> Answer:
        """Stream the screen now and at each change. The last item is null, once it has none."""
        agent = self._roster.get(request.id)
        if agent and agent.profile:
            await self._stream_screen(agent, request)
        request.peer.stream({"screen": None, "cursor": None})
        return {}

    async def _stream_screen(self, agent: LiveAgent, request: FollowScreenRequest) -> None:
        schedule = self._watcher.schedule
        last, unchanged = None, 0
        schedule.look(agent.pane.id)
        while not agent.gone:
            view = agent.capture.view
            item = {"screen": view.screen, "cursor": view.cursor if view.cursor_visible else None}
            unchanged = unchanged + 1 if item == last else 0
            if not unchanged:
                request.peer.stream(last := item)
            pace = _TYPING if request.typing else _pace(agent.verdict.state, unchanged)
            with schedule.following(agent.pane.id, pace) if pace else contextlib.nullcontext():
                await agent.changed()


def _pace(state: State, unchanged: int) -> float | None:
    """Say how soon to read a watched pane after its output. None is the watcher's own pace."""
    if state is State.BLOCKED:
        # A dialog blinks for as long as it waits.
        return None
    if unchanged < _UNCHANGED:
        return _WATCHING
    return _WAITING_FOR_MORE if state is State.RUNNING else None
