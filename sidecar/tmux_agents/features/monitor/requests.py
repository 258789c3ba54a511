"""The monitor's requests. They only read what the watcher knows, and the agents' records."""

from __future__ import annotations

import asyncio
from dataclasses import asdict, dataclass

from tmux_agents.core.conversation import Conversation
from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.core.text import excerpt
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.monitor.activity import now_of
from tmux_agents.host.tmux_snapshot import take_snapshot
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.past_conversation import past_conversation
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class AgentIdRequest(Request):
    id: str


@dataclass(frozen=True, kw_only=True)
class OverviewRequest(Request):
    live_only: bool = False
    dialogs: bool = False


@dataclass(frozen=True, kw_only=True)
class ExitedRequest(Request):
    start: int = 0
    count: int = 100


class MonitorRequests:
    def __init__(self, watcher: Watcher, outbox: Outbox) -> None:
        self._watcher, self._roster, self._outbox = watcher, watcher.roster, outbox
        self.handlers: Handlers = {
            "overview": self._overview,
            "exited": self._exited,
            "details": self._details,
            "screen": self._screen,
        }

    async def _overview(self, request: OverviewRequest) -> Answer:
        """List the live agents by need and then the exited ones, each with what it does `now`."""
        agents = []
        for info in await self._roster.listed(with_exited=not request.live_only):
            agent = self._roster.get(info.id)
            now = now_of(info, agent.facts.conversation) if agent else None
            agents.append({**info.as_json(), "now": now})
            if request.dialogs:
                agents[-1] |= _dialog_fields(agent, with_earlier=request.live_only)
        history = {"history": self._roster.exited.revision} if request.live_only else {}
        return {"agents": agents, **history}

    async def _exited(self, request: ExitedRequest) -> Answer:
        exited = self._roster.exited
        agents = [info.as_json() for info in exited.latest(request.count, request.start)]
        return {"agents": agents, "total": exited.count()}

    async def _details(self, request: AgentIdRequest) -> Answer:
        info, agent = self._roster.info_of(request.id), self._roster.get(request.id)
        conversation = agent.facts.conversation if agent else await self._past(info.id)
        troubled = [m for m in self._outbox.troubled.values() if m.agent == info.id]
        return {
            "agent": {**info.as_json(), "task": info.task or conversation.task},
            "now": now_of(info, conversation) if agent else None,
            "recent": [asdict(each) for each in reversed(conversation.recent)],
            "result": excerpt((agent.last_reply() if agent else conversation.reply) or ""),
            "context": {"used": conversation.noted.context, "window": agent and agent.window},
            "subagents": _subagents(agent),
            "messages": [m.as_json() for m in (*self._outbox.waiting(info.id), *troubled)],
        }

    async def _screen(self, request: AgentIdRequest) -> Answer:
        """Give the screen with its colours, or None for an agent whose pane is never read."""
        agent = self._roster.get(request.id)
        if agent is None or agent.profile is None:
            return {"screen": None}
        found = await asyncio.to_thread(take_snapshot, self._watcher.tmux, [agent.pane.id])
        capture = found.captures.get(agent.pane.id)
        return {"screen": capture.view.screen if capture else None}

    async def _past(self, agent_id: str) -> Conversation:
        return await past_conversation(self._watcher.config, self._roster.stored(agent_id))


def _dialog_fields(agent: LiveAgent | None, *, with_earlier: bool) -> Answer:
    """Give its `dialog`. An open board also needs the ids that this had before it was typed in."""
    showing = agent.dialog_history.showing if agent and agent.dialog else None
    if showing is None:
        return {"dialog": None}
    earlier = {"earlier_dialogs": showing.earlier} if with_earlier else {}
    return {"dialog": showing.dialog.as_json(), **earlier}


def _subagents(agent: LiveAgent | None) -> list[Answer]:
    return [
        {"name": each.name, "state": each.state, "tokens": used.total}
        for each, used in (agent.token_counter.subagents() if agent and agent.token_counter else ())
    ]
