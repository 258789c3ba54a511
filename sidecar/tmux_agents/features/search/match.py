"""A conversation that a search has found."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Match:
    conversation_id: str
    kind: str
    # The agent of ours that has it open, or had it last.
    name: str | None
    cwd: str | None
    branch: str | None
    # When its record was last written.
    time: int
    title: str | None
    excerpt: str
    is_live: bool = False

    def as_json(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "is_live"}
