"""Gathers what the gate needs to know about a live agent."""

from __future__ import annotations

from tmux_agents.core.screens.classify import last_reply
from tmux_agents.core.states import State
from tmux_agents.core.text import as_drawn
from tmux_agents.features.messages.gate import Situation
from tmux_agents.watcher.guarded_input import clients_at
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# This many characters at the end of a reply on the screen are looked for in the recorded reply.
_COMPARED = 12


def situation_of(watcher: Watcher, agent: LiveAgent) -> Situation:
    return Situation(
        verdict=agent.verdict,
        reading=agent.reading,
        reading_since=agent.evidence.reading_since,
        in_foreground=agent.in_foreground,
        deaf=agent.capture.deaf,
        typed_at=last_key(watcher, agent),
        queues=bool(agent.profile and agent.profile.send.queue),
        other_view=agent.reading.other_view or _shows_unnamed_subagent(agent),
    )


def last_key(watcher: Watcher, agent: LiveAgent) -> float | None:
    """Return the second in which a person last pressed a key in the agent's pane."""
    keys = (client.activity for client in clients_at(watcher, agent))
    return max((at for at in keys if at > agent.excused_until), default=None)


def _shows_unnamed_subagent(agent: LiveAgent) -> bool:
    """Where the view's label is cut off, compare the screen with the main conversation."""
    if not (agent.reading.unnamed_view and len(agent.facts.relatives) > 1 and agent.profile):
        return False
    if agent.facts.subagents:
        return True
    conversation = agent.facts.conversation
    if agent.reading.state is State.RUNNING or not conversation.replied:
        return False
    shown = last_reply(agent.profile.screen, agent.capture.view)
    return not shown or as_drawn(shown)[-_COMPARED:] not in as_drawn(conversation.reply or "")
