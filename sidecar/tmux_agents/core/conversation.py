"""Any agent's record, in one vocabulary."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tmux_agents.core.evidence import Turn
from tmux_agents.core.states import Ending
from tmux_agents.core.text import headline


@dataclass(frozen=True)
class Began:
    """A turn is under way. With `always` it is a new one, even if the last was never closed."""

    at: float
    always: bool = False


@dataclass(frozen=True)
class Prompt:
    """Text from the composer. `waiting` while it is only in the agent's own queue."""

    text: str
    at: float
    waiting: bool = False


@dataclass(frozen=True)
class Ended:
    at: float
    ending: Ending
    reply: str | None = None
    reason: str | None = None
    doubtful: bool = False


@dataclass(frozen=True)
class Noted:
    """Facts about the conversation. None leaves a fact as it was."""

    title: str | None = None
    model: str | None = None
    effort: str | None = None
    permissions: str | None = None

    def over(self, base: Noted) -> Noted:
        return replace(base, **{name: value for name, value in vars(self).items() if value})


Entry = Began | Prompt | Ended | Noted


@dataclass(frozen=True)
class Conversation:
    """Where a conversation stands after the entries read so far."""

    turn: Turn | None = None
    began: float | None = None
    prompt: str | None = None
    # The latest reply, and whether it is the last turn's.
    reply: str | None = None
    replied: bool = False
    noted: Noted = Noted()

    @property
    def task(self) -> str | None:
        return headline(self.noted.title or "") or self.prompt

    def after(self, entry: Entry) -> Conversation:
        match entry:
            case Began(at, always) if always or self.turn is None or self.turn.ending:
                return replace(self, turn=Turn(at), began=at, replied=False)
            case Prompt(text=text, waiting=False):
                return replace(self, prompt=headline(text))
            case Ended(at, ending, reply, reason, doubtful):
                turn = Turn(at, ending, reason, doubtful)
                return replace(self, turn=turn, reply=reply or self.reply, replied=bool(reply))
            case Noted():
                return replace(self, noted=entry.over(self.noted))
        return self
