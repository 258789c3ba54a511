"""The name of our MCP server, and the user's settings for it."""

from __future__ import annotations

from dataclasses import dataclass

MCP_NAME = "tmux_agents"


@dataclass(frozen=True)
class AgentPolicy:
    """The `[mcp]` table of config.toml."""

    allow_spawn: bool = False
    max_spawned: int = 4
    allow_escalation: bool = False
    max_messages: int = 20
    per_minutes: int = 30
