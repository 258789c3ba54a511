"""The message type, and the rules for checking, typing and comparing a message's text."""

from __future__ import annotations

import math
import re
import unicodedata
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import host_of
from tmux_agents.core.limits import check_size
from tmux_agents.core.states import USAGE_LIMIT, Word

USER = "user"
# A message with one of these reasons holds up no other.
AGENT_QUEUE, FAILED_TURN, AFTER = "agent_queue", "failed_turn", "after"
# A message with one of these waits for a time, and only one that is marked `now` may pass it.
BACKOFF = "backoff"
TIMED = (USAGE_LIMIT, BACKOFF)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Shell escapes, slash commands, the words that quit, and a bare path that attaches a picture.
_PICTURE = r"[^\n]*\.(?:png|jpe?g|gif|webp)['\"]?"
_COMMAND = re.compile(rf"[!/].*|exit|quit|:w?q!?|{_PICTURE}", re.DOTALL | re.IGNORECASE)


class MessageStatus(Word):
    QUEUED = "queued"
    HELD = "held"
    SENDING = "sending"
    DELIVERED = "delivered"
    UNCONFIRMED = "unconfirmed"
    FAILED = "failed"
    CANCELLED = "cancelled"


WAITING = (MessageStatus.QUEUED, MessageStatus.HELD, MessageStatus.SENDING)
TROUBLED = (MessageStatus.FAILED, MessageStatus.UNCONFIRMED)
# No agent has the text of such a message, nor can be about to get it.
EDITABLE = (MessageStatus.QUEUED, MessageStatus.HELD, MessageStatus.FAILED, MessageStatus.CANCELLED)


@dataclass(frozen=True)
class Predecessor:
    """An agent that a chained message still waits for."""

    id: str
    name: str
    # Its messages that were sent up to this time are waited for too.
    until: float
    # The turn before the last of those, once that has been delivered.
    turn_before: str | None = None
    # The ids of those that it never got.
    lost: tuple[str, ...] = ()
    # It "has failed" or "was interrupted" in that turn, and has completed none since.
    setback: str | None = None
    setback_turn: str = ""


@dataclass(frozen=True)
class Retry:
    """What makes a message the continuation of a failed turn."""

    # Names that turn, as `Verdict.turn` does.
    turn: str
    # Once it has completed, the messages go that were held by failures from this time on.
    releases_from: float
    # It counts the retries in a row, of which each but this one has failed.
    attempt: int = 1
    not_before: float = 0.0
    # The reason of the failure, if `@agents-retry` has planned it and nobody has asked for it.
    automatic_for: str | None = None
    # Names the turn that it started, once that has ended.
    own_turn: str | None = None


@dataclass(frozen=True)
class Message:
    """A message without its text, which can be large and stays in the store."""

    id: str
    agent: str
    to: str
    sender: str
    created: float
    preview: str = ""
    # The sending agent's id; None for a person or a script.
    sender_id: str | None = None
    now: bool = False
    command: bool = False
    # It belongs to a denial that a person has just given, and goes before those that wait.
    ahead: bool = False
    status: MessageStatus = MessageStatus.QUEUED
    reason: str | None = None
    # Noted just before the paste: the time, the end of the agent's record, and its last turn.
    pasted_at: float | None = None
    record: str | None = None
    offset: int = 0
    turn_before: str = ""
    # Set from just before the paste until tmux has answered. A successor asks tmux if it has this.
    stamp: str | None = None
    # The file that holds the text, if the agent is told to read it from a file.
    file: str | None = None
    # The agent's own words if it refused the message, or more about `reason`.
    detail: str | None = None
    # Whoever sent it, or interrupted it, has been told that the agent handed it back.
    told: bool = False
    # A fingerprint of the agent just before the last submit key, or None before the first.
    before_key: str | None = None
    # How many messages with the same text were in the agent's own queue at the paste.
    copies_ahead: int = 0
    # When the turn failed that holds it, and when it was last released from such a hold.
    failed_at: float | None = None
    released_at: float = 0.0
    # That turn is being continued, or will be, so nobody needs to release it.
    awaits_continuation: bool = False
    # When its hold ends, if that is known.
    until: float | None = None
    after: tuple[Predecessor, ...] = ()
    with_reply: bool = False
    retry: Retry | None = None
    # For an agent on another host: when it was first sent there, and whether that host is known
    # to have it. From then on its status is the one that the host last gave.
    passed_at: float | None = None
    is_taken: bool = False

    @property
    def host(self) -> str | None:
        return host_of(self.agent)

    @property
    def is_in_agent_queue(self) -> bool:
        return self.status is MessageStatus.SENDING and self.reason == AGENT_QUEUE

    @property
    def is_behind_failure(self) -> bool:
        return self.status is MessageStatus.HELD and self.failed_at is not None

    @property
    def needs_release(self) -> bool:
        """Whether a failed turn holds it, and only a person can change that."""
        return (
            self.is_behind_failure and self.reason == FAILED_TURN and not self.awaits_continuation
        )

    @property
    def is_chained(self) -> bool:
        return self.status is MessageStatus.HELD and self.reason == AFTER

    @property
    def is_stalled(self) -> bool:
        """Whether it waits for an agent that has failed or was interrupted, as `detail` says."""
        return self.is_chained and self.detail is not None

    @property
    def is_open_retry(self) -> bool:
        """Whether it is a retry that has yet to be typed, or whose turn has yet to end."""
        is_live = self.status in (*WAITING, MessageStatus.DELIVERED)
        return is_live and self.retry is not None and self.retry.own_turn is None

    def as_json(self) -> dict[str, object]:
        is_held = self.status is MessageStatus.HELD
        return {
            "id": self.id,
            "to": self.to,
            "to_id": self.agent,
            "from": self.sender,
            "status": self.status,
            "reason": self.reason,
            "detail": self.detail,
            "created": round(self.created, 3),
            "preview": self.preview,
            "until": math.ceil(self.until) if self.until and is_held else None,
            "after": [each.name for each in self.after],
            "retry": self.retry.attempt if self.retry else None,
        }


def without_controls(text: str) -> str:
    """Remove control characters, which could end a paste early or act on a terminal."""
    return _CONTROL.sub("", re.sub(r"\r\n?", "\n", text))


def checked(text: str, *, command: bool) -> str:
    """Validate a message's text, and return it in the form in which it is stored."""
    check_size(text)
    text = without_controls(text).rstrip()
    if not comparable(text):
        raise Failure("usage", "the message is empty")
    if command and not re.fullmatch(r"/\S.*", text.strip()):
        raise Failure("usage", "--command takes one line that starts with /, such as /compact")
    return text.strip() if command else text


def check_with_reply(*, has_after: bool, command: bool) -> None:
    if not has_after:
        raise Failure("usage", "--with-reply goes with --after, which says whose reply to add")
    if command:
        raise Failure("usage", "--with-reply does not go with --command, which is one line")


def is_slash_command(text: str) -> bool:
    """Return whether the text reads as a command, such as `/compact`, and not as a path."""
    return re.fullmatch(r"/[^\W\d][\w:-]*(?:[ \t].*)?", text.strip()) is not None


def names_picture(line: str) -> bool:
    return re.fullmatch(_PICTURE, line.strip(), re.IGNORECASE) is not None


def to_type(message: Message, text: str) -> str:
    """Return the text to paste for a message.

    A sender label keeps the text from running as a command, and a final space keeps its last word
    from being completed.
    """
    if message.file:
        text = f"Read and follow {message.file}"
    is_command = _COMMAND.fullmatch(_visible(text).strip()) is not None
    if message.sender_id or (is_command and not message.command):
        text = f"[from {message.sender}] {text}"
    return text + " "


def comparable(text: str) -> str:
    """Normalize text for comparison, since agents alter tabs, line ends and invisible marks."""
    return unicodedata.normalize("NFC", "".join(_visible(text).split()))


def has_marker(reply: str, marker: str) -> bool:
    """Return whether a line of the reply is the marker, followed by at most one short word."""
    line = rf"^[ \t*_`#>-]*{re.escape(marker)}(?:[*_`]*[.:!]?|[*_`:]*[ \t]+\S{{1,16}})[ \t*_`]*$"
    return re.search(line, reply, re.MULTILINE) is not None


def _visible(text: str) -> str:
    marks = [c for c in set(text) if unicodedata.category(c) == "Cf" or "\ufe00" <= c <= "\ufe0f"]
    return text.translate(dict.fromkeys(map(ord, marks)))
