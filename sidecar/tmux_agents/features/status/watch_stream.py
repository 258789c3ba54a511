"""The stream of JSON lines that `watch` prints."""

from __future__ import annotations

import asyncio

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.json_events import json_event
from tmux_agents.core.message import Message
from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.teamwork.policy_checks import PolicyChecks
from tmux_agents.watcher.events import AttentionChange
from tmux_agents.watcher.watcher import Watcher


class WatchStream:
    def __init__(self, watcher: Watcher, outbox: Outbox, policy: PolicyChecks) -> None:
        self._watcher = watcher
        self._readers: Subscribers[[Answer]] = Subscribers()
        self.handlers: Handlers = {"watch": self._watch}
        watcher.events.agent_changed.subscribe(lambda change: self._on_agent(change.after))
        watcher.events.host_agent_changed.subscribe(self._on_agent)
        watcher.events.attention_changed.subscribe(self._on_attention)
        outbox.changed.subscribe(self._on_message)
        policy.rate_limited.subscribe(self._on_rate_limit)

    async def _watch(self, request: Request) -> Answer:
        """Stream every agent and then every change, until the caller hangs up."""
        for agent in self._watcher.everyone():
            request.peer.stream(json_event("state", agent=agent.as_json()))
        with self._readers.subscribed(request.peer.stream):
            return await asyncio.Future[Answer]()

    def _on_agent(self, agent: AgentInfo) -> None:
        self._readers.announce(json_event("state", agent=agent.as_json()))

    def _on_attention(self, change: AttentionChange) -> None:
        place = {"pane" if change.holder[0] == "%" else "session": change.holder}
        self._readers.announce(json_event("attention", **place, raised=change.raised))

    def _on_message(self, message: Message) -> None:
        self._readers.announce(json_event("message", message=message.as_json()))

    def _on_rate_limit(self, sender: str, recipient: str) -> None:
        self._readers.announce(json_event("rate_limited", **{"from": sender, "to": recipient}))
