"""Interprets the events that agents' hooks send, using the profile's `[hooks]` table."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from tmux_agents.core.evidence import Turn
from tmux_agents.core.states import Ending, Source
from tmux_agents.core.text import as_path

# A conversation id is used in file patterns and launch lines, so only safe characters pass.
_ID = re.compile(r"\w[\w-]{0,127}", re.ASCII)


@dataclass(frozen=True)
class HookRules:
    """Holds a profile's `[hooks]` table, which groups the agent's event names by meaning."""

    opened: tuple[str, ...] = ()
    running: tuple[str, ...] = ()
    permission: tuple[str, ...] = ()
    question: tuple[str, ...] = ()
    finished: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    interrupted: tuple[str, ...] = ()

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(event for events in vars(self).values() for event in events)


@dataclass(frozen=True)
class Tie:
    """The conversation that a process has open, and its file if the agent names one."""

    conversation: str
    path: str | None = None


@dataclass(frozen=True)
class HookReport:
    tie: Tie | None
    # None where a conversation has only been opened.
    turn: Turn | None


def read_hook(rules: HookRules, payload: Mapping[str, object], at: float) -> HookReport | None:
    """Interpret a hook's payload.

    Return None if it says nothing about the pane's own conversation.
    """
    event = payload.get("hook_event_name")
    meaning = next((word for word, events in vars(rules).items() if event in events), None)
    # A subagent's events must not end or restart its parent's turn.
    if meaning is None or payload.get("agent_id"):
        return None
    name = payload.get("session_id") or payload.get("conversation_id")
    path = as_path(payload.get("transcript_path"))
    known = isinstance(name, str) and _ID.fullmatch(name)
    tie = Tie(str(name), path) if known else None
    if meaning == "opened":
        return HookReport(tie, None)
    if meaning in ("running", "permission", "question"):
        reason = None if meaning == "running" else meaning
        return HookReport(tie, Turn(at, reason=reason, source=Source.HOOK))
    # Gemini's last event is the same after an error.
    return HookReport(tie, Turn(at, Ending(meaning), doubtful=True, source=Source.HOOK))
