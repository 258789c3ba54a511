"""An agent as users and scripts see it."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.states import Source, State


@dataclass(frozen=True)
class AgentInfo:
    """The AGENT object of the JSON output. What is not known is None."""

    id: str
    name: str
    kind: str
    state: State
    reason: str | None
    source: Source
    since: int
    started: int
    pane: str
    pid: int
    window: str | None = None
    session: str | None = None
    unseen: bool = False
    background: bool = False
    attention: bool = False
    cwd: str | None = None
    branch: str | None = None
    task: str | None = None
    conversation_id: str | None = None
    resumed_from: str | None = None
    model: str | None = None
    effort: str | None = None
    permissions: str | None = None
    version: str | None = None
    queued: int = 0
    subagents: int | None = None
    context_percent: int | None = None

    def as_json(self) -> dict[str, object]:
        tokens = ("input", "cached", "output", "total", "lifetime_total", "partial")
        return {**vars(self), "tokens": dict.fromkeys(tokens)}
