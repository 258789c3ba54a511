"""The description of an agent that users and scripts see."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tmux_agents.core.host_names import on_host
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.core.states import USAGE_LIMIT, Source, State
from tmux_agents.core.text import place_of
from tmux_agents.core.tokens import Tokens
from tmux_agents.core.worktree_info import WorktreeInfo


@dataclass(frozen=True)
class AgentInfo:
    """Describes an agent as the AGENT object of the JSON output. Unknown values are None."""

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
    # The text of its error, or `retrying 6/10`.
    detail: str | None = None
    # When the usage limit that ended its turn resets, if its record says so.
    resets_at: int | None = None
    # Its failed turn will be continued, by a retry that is planned or by the agent itself.
    will_continue: bool = False
    window: str | None = None
    session: str | None = None
    unseen: bool = False
    background: bool = False
    attention: bool = False
    cwd: str | None = None
    branch: str | None = None
    # The main checkout of the repository that it is in, and its linked worktree if it is in one.
    repository: str | None = None
    worktree: WorktreeInfo | None = None
    task: str | None = None
    conversation_id: str | None = None
    resumed_from: str | None = None
    # The agent that it was forked or handed over from, or else that conversation's id.
    forked_from: str | None = None
    model: str | None = None
    effort: str | None = None
    permissions: str | None = None
    version: str | None = None
    queued: int = 0
    # How many subagents this launch has had, and how many of them are running.
    subagents: int | None = None
    subagents_running: int | None = None
    context_percent: int | None = None
    tokens: Tokens = field(default_factory=Tokens)
    # Set for a version of the agent that its profile was not tested with.
    warning: str | None = None
    # How a remote agent is reached, such as `ssh`. `pid` is then that program's pid.
    remote: str | None = None
    # Whether we may type into the agent. A remote agent must be adopted first.
    takes_messages: bool = True
    # The name in `[hosts]` of the machine that it runs on. It then has no pane and no pid here.
    host: str | None = None

    @property
    def place(self) -> str:
        return place_of(self.cwd, self.branch, self.repository if self.worktree else None)

    @property
    def worktree_key(self) -> str | None:
        """Its worktree's path, with its host in front, as two machines can have the same path."""
        return on_host(self.host, self.worktree.path) if self.worktree else None

    @property
    def is_at_usage_limit(self) -> bool:
        return self.reason == USAGE_LIMIT or self.resets_at is not None

    def as_fields(self) -> dict[str, object]:
        worktree = vars(self.worktree) if self.worktree else None
        return {**vars(self), "tokens": vars(self.tokens), "worktree": worktree}

    def as_json(self) -> dict[str, object]:
        if self.host:
            return {**self.as_fields(), **dict.fromkeys(("pane", "window", "session", "pid"))}
        # A script must not signal the connection in place of the agent.
        return {**self.as_fields(), "pid": None if self.remote else self.pid}


def agent_info_of(fields: Mapping[str, Any]) -> AgentInfo:
    """Read an agent back from its fields, which another release may have written."""
    worktree = fields.get("worktree")
    return from_known_fields(
        AgentInfo,
        fields,
        state=State(fields["state"]),
        source=Source(fields["source"]),
        tokens=from_known_fields(Tokens, fields["tokens"]),
        worktree=from_known_fields(WorktreeInfo, worktree) if worktree else None,
    )
