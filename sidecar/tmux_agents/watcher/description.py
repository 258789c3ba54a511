"""A live agent as `list` shows it."""

from __future__ import annotations

import math

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.decide import IN_A_TURN
from tmux_agents.core.states import State
from tmux_agents.core.text import one_line
from tmux_agents.host.git import checkout_of
from tmux_agents.watcher.live_agent import LiveAgent


def describe(agent: LiveAgent) -> AgentInfo:
    verdict, facts = agent.verdict, agent.facts
    noted = agent.noted
    cwd = agent.cwd
    checkout = checkout_of(cwd) if cwd else None
    branch = checkout.head if checkout else None
    window = agent.window
    subagents = [each for each, _ in agent.token_counter.subagents()] if agent.token_counter else []
    counted = agent.token_counter is not None and not facts.untied
    running = [each for each in subagents if each.state == "running"]
    at_work = len(running) if verdict.state in IN_A_TURN else 0
    limit = agent.usage_limit if verdict.state is not State.IDLE else None
    goes_on = agent.has_retry or agent.reading.counts_down
    return AgentInfo(
        id=agent.id,
        name=agent.name,
        kind=agent.kind,
        state=verdict.state,
        reason=verdict.reason,
        detail=_detail(agent),
        resets_at=math.ceil(limit.resets_at) if limit else None,
        will_continue=goes_on and verdict.state is State.ERROR,
        source=verdict.source,
        since=int(verdict.since),
        started=int(agent.started),
        pane=agent.pane.id,
        pid=agent.process.pid,
        window=agent.pane.window,
        session=agent.pane.sessions[0],
        unseen=agent.unseen and verdict.state is State.COMPLETE,
        background=verdict.background,
        attention=agent.attention,
        cwd=cwd,
        branch=one_line(branch) if branch else None,
        repository=checkout.repository if checkout else None,
        worktree=checkout.worktree_info if checkout else None,
        task=facts.conversation.task,
        conversation_id=agent.conversation_id,
        resumed_from=agent.origin.resumed_from,
        forked_from=agent.origin.forked_from,
        model=noted.model,
        effort=noted.effort,
        permissions=noted.permissions,
        version=facts.version,
        queued=agent.queued,
        subagents=len(subagents) if counted else None,
        subagents_running=at_work if counted else None,
        context_percent=min(100, round(100 * noted.context / window))
        if noted.context and window
        else None,
        tokens=agent.tokens,
        warning=agent.warning,
        remote=agent.remote,
        takes_messages=agent.takes_messages,
    )


def _detail(agent: LiveAgent) -> str | None:
    state, reading, turn = agent.verdict.state, agent.reading, agent.facts.conversation.turn
    shown = reading.detail if reading.state is state else None
    recorded = turn.error if turn and state is State.ERROR else None
    return recorded or (shown if state in (State.ERROR, State.RUNNING) else None)
