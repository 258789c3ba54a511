"""Common entry types for every agent's record, and the conversation that they add up to."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tmux_agents.core.evidence import Turn
from tmux_agents.core.quota_reading import QuotaReading
from tmux_agents.core.states import Ending
from tmux_agents.core.text import error_line, excerpt, headline


@dataclass(frozen=True)
class Began:
    """A turn is under way. With `always` it counts as new even if the last one never ended."""

    at: float
    always: bool = False


@dataclass(frozen=True)
class Prompt:
    """A prompt was submitted. `waiting` is true while it is only in the agent's own queue."""

    text: str
    at: float
    waiting: bool = False


@dataclass(frozen=True)
class Refused:
    """The agent turned down a prompt or a command. `text` is that prompt, if the record has it."""

    words: str
    at: float
    text: str | None = None


@dataclass(frozen=True)
class ToolCall:
    """A tool call has begun. `subject` is what the tool is used on."""

    tool: str
    subject: str = ""
    # A call with an id is open until its `ToolResult` comes, or its turn ends.
    id: str | None = None
    # The whole shell command, if it is certain that the call runs exactly that.
    command: str = ""


@dataclass(frozen=True)
class ToolResult:
    id: str | None


@dataclass(frozen=True)
class Ended:
    at: float
    ending: Ending
    reply: str | None = None
    reason: str | None = None
    doubtful: bool = False
    # The text of the error, for a turn that has failed.
    error: str | None = None


@dataclass(frozen=True)
class UsageLimit:
    """The plan's allowance is used up until `resets_at`. The turn may still go on, on credits."""

    resets_at: float
    # The model or the family, if it covers only that. An empty name means the conversation's.
    model: str | None = None


@dataclass(frozen=True)
class OwnWait:
    """The agent has begun to wait for a limit's reset, to continue by itself, or has stopped."""

    at: float
    is_on: bool
    # It was the user who stopped it.
    is_cancelled: bool = False


@dataclass(frozen=True)
class RunDetails:
    """Holds facts about a conversation. A field that is None leaves the earlier value as it was."""

    title: str | None = None
    model: str | None = None
    effort: str | None = None
    permissions: str | None = None
    # The number of tokens in the context, and the size of the context window.
    context: int | None = None
    window: int | None = None
    # Any command runs unasked, whatever mode a flag or a key has chosen.
    always_skips: bool = False

    def over(self, base: RunDetails) -> RunDetails:
        merged = replace(base, **{name: value for name, value in vars(self).items() if value})
        return replace(merged, permissions="skip") if merged.always_skips else merged


_Step = Began | Prompt | Refused | ToolCall | ToolResult | Ended
Entry = _Step | UsageLimit | QuotaReading | OwnWait | RunDetails
_RECENT = 5
_OPEN_CALLS = 64
_WINDOWS = 16


@dataclass(frozen=True)
class TurnSummary:
    """Summarizes a turn that has ended."""

    at: float
    ending: Ending
    prompt: str | None
    result: str | None


@dataclass(frozen=True)
class Conversation:
    """The state of a conversation after the entries read so far."""

    turn: Turn | None = None
    began: float | None = None
    prompt: str | None = None
    prompted_at: float = 0.0
    # The latest reply, and whether it is the last turn's.
    reply: str | None = None
    replied: bool = False
    noted: RunDetails = RunDetails()
    doing: str | None = None
    open_calls: tuple[ToolCall, ...] = ()
    recent: tuple[TurnSummary, ...] = ()
    unanswered: bool = False
    # The limit that the last turn met, whether the agent waits for its reset, and when the user
    # last cancelled such a wait.
    limit: UsageLimit | None = None
    has_own_wait: bool = False
    wait_cancelled_at: float = 0.0
    # The last reading of each window of the plan's allowance.
    quotas: tuple[QuotaReading, ...] = ()

    @property
    def task(self) -> str | None:
        return headline(self.noted.title or "") or self.prompt

    def after(self, entry: Entry) -> Conversation:
        match entry:
            case Began(at, always) if always or self.turn is None or self.turn.ending:
                fresh = replace(self, replied=False, doing=None, open_calls=(), limit=None)
                return replace(fresh, turn=Turn(at), began=at, has_own_wait=False)
            case Prompt(text, at, waiting=False):
                return replace(self, prompt=headline(text), prompted_at=at, unanswered=True)
            case ToolCall(tool, subject, call_id):
                doing = headline(f"{tool}: {subject}" if subject else tool)
                calls = (*self._without(call_id), entry) if call_id else self.open_calls
                return replace(self, doing=doing, open_calls=calls[-_OPEN_CALLS:])
            case ToolResult(call_id):
                return replace(self, open_calls=self._without(call_id))
            case Ended(at, ending, reply, reason, doubtful, error):
                turn = Turn(at, ending, reason, doubtful, error=error_line(error or ""))
                # One prompt can end twice: for each block of a reply, or after a subagent's result.
                earlier = self.recent if self.unanswered else self.recent[:-1]
                recent = (*earlier, TurnSummary(at, ending, self.prompt, excerpt(reply or "", 160)))
                return replace(
                    self,
                    turn=turn,
                    reply=reply or self.reply,
                    replied=bool(reply),
                    recent=recent[-_RECENT:],
                    unanswered=False,
                    open_calls=(),
                )
            case UsageLimit(resets_at, model):
                model = self.noted.model if model == "" else model
                return replace(self, limit=UsageLimit(resets_at, model))
            case QuotaReading() if any(map(entry.repeats, self.quotas)):
                return self
            case QuotaReading() if entry.holds_at(entry.at):
                others = (each for each in self.quotas if each.window != entry.window)
                return replace(self, quotas=(*others, entry)[-_WINDOWS:])
            case OwnWait(at, is_on, is_cancelled):
                cancelled_at = at if is_cancelled else self.wait_cancelled_at
                return replace(self, has_own_wait=is_on, wait_cancelled_at=cancelled_at)
            case RunDetails():
                return replace(self, noted=entry.over(self.noted))
        return self

    def _without(self, call_id: str | None) -> tuple[ToolCall, ...]:
        return tuple(call for call in self.open_calls if call.id != call_id)
