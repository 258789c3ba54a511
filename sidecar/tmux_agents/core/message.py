"""The message type, and the rules for checking, typing and comparing a message's text."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.limits import check_size
from tmux_agents.core.states import Word

USER = "user"
# A message with one of these reasons holds up no other.
AGENT_QUEUE, FAILED_TURN = "agent_queue", "failed_turn"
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
    # The file that holds the text, if the agent is told to read it from a file.
    file: str | None = None
    # The agent's own words, if it refused the message.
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

    @property
    def is_in_agent_queue(self) -> bool:
        return self.status is MessageStatus.SENDING and self.reason == AGENT_QUEUE

    @property
    def is_behind_failure(self) -> bool:
        return self.status is MessageStatus.HELD and self.reason == FAILED_TURN

    def as_json(self) -> dict[str, object]:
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
