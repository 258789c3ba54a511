"""When an agent is done for a message that waits for it, and which chains form a circle."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from tmux_agents.core.evidence import Verdict
from tmux_agents.core.limits import MESSAGE_BYTES
from tmux_agents.core.message import WAITING, Message, MessageStatus, Predecessor, without_controls
from tmux_agents.core.rest import is_at_rest
from tmux_agents.core.states import State

_CUT = "[The start of this reply was cut, to fit the message.]\n"


@dataclass(frozen=True)
class Progress:
    is_done: bool = False
    # Why it will not be done unless a person acts, in words that follow its name.
    trouble: str | None = None


def after_look(
    awaited: Predecessor, since: float, verdict: Verdict, *, has_replied: bool
) -> Predecessor:
    """Note a failure, or an interrupt `since` the chain began. Only a later reply makes up for it.

    The agent's state alone would not do, since a command such as /clear changes that.
    """
    if verdict.state is State.ERROR:
        return replace(awaited, setback="has failed", setback_turn=verdict.turn)
    if (verdict.interrupted_at or 0) > since:
        return replace(awaited, setback="was interrupted", setback_turn=verdict.turn)
    if verdict.state is State.COMPLETE and has_replied and verdict.turn != awaited.setback_turn:
        return replace(awaited, setback=None, setback_turn="")
    return awaited


def progress_of(
    awaited: Predecessor, verdict: Verdict, line: Iterable[Message], *, goes_on: bool
) -> Progress:
    """`goes_on` says that it waits for a limit or a retry."""
    owed = [message for message in line if message.created <= awaited.until]
    if awaited.lost:
        return Progress(trouble=f"did not get message {', '.join(awaited.lost)}")
    if any(message.needs_release for message in owed):
        return Progress(trouble="has failed")
    if any(message.is_stalled for message in owed):
        return Progress(trouble="is stalled too")
    if owed or goes_on or not is_at_rest(verdict) or verdict.turn == awaited.turn_before:
        return Progress()
    return Progress(is_done=not awaited.setback, trouble=awaited.setback)


def after_change(awaited: Predecessor, message: Message) -> Predecessor:
    """Note what has become of a message that was waiting for the predecessor, or was lost."""
    others = tuple(each for each in awaited.lost if each != message.id)
    if message.id in awaited.lost and message.status in WAITING:
        return replace(awaited, lost=others, until=max(awaited.until, message.created))
    if message.created > awaited.until or message.status in WAITING or message.retry:
        return awaited
    if message.status is not MessageStatus.DELIVERED:
        return replace(awaited, lost=(*others, message.id))
    turn_before = None if message.command else message.turn_before
    return replace(awaited, lost=others, turn_before=turn_before)


def paths_from(starts: Iterable[str], chained: Collection[Message]) -> dict[str, list[str]]:
    """Map these agents, and all that they wait for, to the agents on the way from one of them."""
    paths = {start: [start] for start in starts}
    unexplored = list(paths)
    while unexplored:
        agent = unexplored.pop()
        awaited = (each.id for m in chained if m.agent == agent for each in m.after)
        new = {each: [*paths[agent], each] for each in awaited if each not in paths}
        paths |= new
        unexplored += new
    return paths


def with_reply(text: str, name: str, reply: str | None, still_awaited: Sequence[object]) -> str:
    """Add a labelled reply. It takes no more than its share of the room, and keeps its end."""
    words = without_controls(reply or "").strip()
    label = f"\n\n[reply from {name}]\n" if words else f"\n\n[no reply from {name}]"
    share = (MESSAGE_BYTES - len(text.encode())) // (1 + len(still_awaited)) - len(label.encode())
    data = words.encode(errors="replace")
    if len(data) > share:
        kept = data[len(data) - max(0, share - len(_CUT)) :]
        return text + label + _CUT + kept.decode(errors="ignore")
    return text + label + data.decode()
