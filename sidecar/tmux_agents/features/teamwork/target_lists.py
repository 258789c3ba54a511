"""Rules for naming several agents in one TARGET, as in `api,docs` or `@all`."""

from __future__ import annotations

from tmux_agents.core.errors import Failure

# No agent's name has an `@` or a comma.
ALL = "@all"


def is_list(target: str) -> bool:
    """Whether the answer has a result for each agent. That depends only on what was written."""
    return "," in target or target.strip().casefold() == ALL


def targets_in(text: str) -> list[str]:
    """Split a list. An empty entry is refused, since it is often a variable that was not set."""
    entries = [entry.strip() for entry in text.split(",")]
    if not all(entries):
        raise Failure("usage", f"{text!r} has an empty entry; write a list such as api,docs")
    return [ALL if entry.casefold() == ALL else entry for entry in entries]
