"""What is on another host is named with that host in front, as in `box:claude-1`."""

from __future__ import annotations

# The reason of an agent's `unknown`, and of a message's hold, while its host cannot be reached.
HOST_DOWN = "host_down"


def on_host(host: str | None, name: str) -> str:
    """Put the host in front of a name, an id or a path. What is on this machine has none."""
    return f"{host}:{name}" if host else name


def host_of(name: str) -> str | None:
    """No name of an agent, a branch or a session has a colon, and no id does."""
    host, colon, _ = name.partition(":")
    return host.strip().lower() if colon else None


def without_host(name: str) -> str:
    return name.partition(":")[2].strip() if ":" in name else name
