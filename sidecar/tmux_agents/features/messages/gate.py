"""Whether keys may go to an agent now."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.clock_changes import is_ahead
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.layout import TYPING
from tmux_agents.core.message import BACKOFF, Message
from tmux_agents.core.screens.reading import Reading
from tmux_agents.core.states import Composer, State

# After an interrupt or a refusal, the person gets this long to speak first.
FIRST_WORD = 30.0
# A screen must have read the same for this long: one frame can be half drawn.
STEADY = 0.1
_CATCHING_UP = 1.0


@dataclass(frozen=True)
class Situation:
    verdict: Verdict
    reading: Reading
    reading_since: float
    in_foreground: bool
    deaf: bool
    # When a person last pressed a key in this pane.
    typed_at: float | None
    # Whether the agent has a queue for what is typed during a turn.
    queues: bool = False
    # The pane shows a subagent or a side thread.
    other_view: bool = False


@dataclass(frozen=True)
class Hold:
    reason: str
    # It may end after this many seconds, with nothing to announce it.
    retry: float | None = None
    # The evidence is only settling, which is not worth telling the sender.
    brief: bool = False
    # It ends at this time of day, and nothing in the pane can end it sooner.
    until: float | None = None


def awaits_command(verdict: Verdict) -> bool:
    """A command continues a paused recovery, while a prompt would abandon it."""
    return verdict.state is State.PAUSED and verdict.reason == "recovery"


def obstacle(situation: Situation, now: float) -> Hold | None:
    """Find what forbids any key at all, whatever the composer holds."""
    verdict, reading = situation.verdict, situation.reading
    if verdict.state is State.PAUSED and verdict.reason not in ("goal", "recovery"):
        return Hold("paused")
    if verdict.state in (State.BLOCKED, State.STARTING):
        return Hold(str(verdict.state))
    if situation.deaf:
        return Hold("copy_mode")
    if situation.other_view:
        return Hold("other_view")
    if not (situation.in_foreground and reading.takes_keys) or verdict.state is State.UNKNOWN:
        return Hold("unknown_screen")
    typed_at = situation.typed_at
    if typed_at and not is_ahead(typed_at, now) and (left := typed_at + TYPING - now) > 0:
        return Hold("typing", min(left, TYPING))
    return None


def backoff(message: Message, now: float) -> Hold | None:
    """Hold a retry that is planned for later."""
    until = message.retry.not_before if message.retry else 0
    is_early = now < until and not is_ahead(message.created, now)
    return Hold(BACKOFF, until=until) if is_early else None


def hold(message: Message, situation: Situation, now: float) -> Hold | None:
    """Say why the message must wait, or return None if it may be pasted now."""
    verdict, reading = situation.verdict, situation.reading
    running = verdict.state is State.RUNNING
    if running and not ((message.now and situation.queues) or reading.other_view):
        return Hold("busy")
    if awaits_command(verdict) and not message.command:
        return Hold("paused")
    found = obstacle(situation, now)
    if reading.composer is Composer.DRAFT and (found is None or found.reason == "typing"):
        return Hold("draft")
    if found:
        return found
    if running:
        return None
    interrupted = verdict.interrupted_at
    if (
        interrupted
        and not message.ahead
        and not is_ahead(interrupted, now)
        and (message.created < interrupted or is_ahead(message.created, now))
        and (left := interrupted + FIRST_WORD - now) > 0
    ):
        return Hold("interrupted", left)
    if not reading.ready:
        # A status file is ahead of the screen by a frame or two.
        recent = abs(now - verdict.since) < _CATCHING_UP
        reason = "busy" if reading.state is State.RUNNING else "unknown_screen"
        return Hold(reason, 0.04 if recent else None, brief=recent)
    if verdict.recheck is not None or 0 <= now - situation.reading_since < STEADY:
        return Hold("busy", 0.04, brief=True)
    return None
