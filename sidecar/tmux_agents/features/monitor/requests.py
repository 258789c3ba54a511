"""The monitor's requests. They only read what the watcher knows, and the agents' records."""

from __future__ import annotations

import asyncio
from dataclasses import asdict, dataclass, replace

from tmux_agents.core.agent_activity import AgentActivity
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.conversation import Conversation
from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.core.text import excerpt
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.monitor.activity import now_of
from tmux_agents.host.tmux_snapshot import take_snapshot
from tmux_agents.watcher.host_agents import latest_first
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
        others = self._watcher.host_agents
        for info in await self._watcher.listed(with_exited=not request.live_only):
            about = others.live.get(info.id) or with_activity(info, self._roster.get(info.id))
            agents.append({**info.as_json(), "now": about.now})
            if request.dialogs:
                agents[-1]["dialog"] = about.dialog and about.dialog.as_json()
            if request.dialogs and request.live_only and about.dialog:
                agents[-1]["earlier_dialogs"] = about.earlier_dialogs
            if request.live_only and info.id in others.views:
                agents[-1]["view"] = others.views[info.id]
        revision = self._roster.exited.revision + others.history
        return {"agents": agents, **({"history": revision} if request.live_only else {})}

    async def _exited(self, request: ExitedRequest) -> Answer:
        ours, others = self._roster.exited, self._watcher.host_agents.exited.values()
        # Those of other hosts can push each of ours down by at most their number.
        first = max(0, request.start - len(others))
        end = request.start + request.count - first
        merged = latest_first([*ours.latest(end, first), *others])
        page = merged[request.start - first : end]
        return {"agents": [info.as_json() for info in page], "total": ours.count() + len(others)}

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


def with_activity(info: AgentInfo, agent: LiveAgent | None) -> AgentActivity:
    if agent is None:
        return AgentActivity(info)
    found = AgentActivity(info, now_of(info, agent.facts.conversation), agent.verdict.turn)
    showing = agent.dialog_history.showing if agent.dialog else None
    return (
        replace(found, dialog=showing.dialog, earlier_dialogs=showing.earlier) if showing else found
    )


def _subagents(agent: LiveAgent | None) -> list[Answer]:
    return [
        {"name": each.name, "state": each.state, "tokens": used.total}
        for each, used in (agent.token_counter.subagents() if agent and agent.token_counter else ())
    ]
