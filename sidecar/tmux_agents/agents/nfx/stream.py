"""Reads one run's JSON stream, to show it in the pane, record it and tell how the run ended."""

from __future__ import annotations

import re
import signal
from collections.abc import Callable
from dataclasses import dataclass

from tmux_agents.agents.nfx.record import Recorder
from tmux_agents.agents.records import number_at, table_at, text_at
from tmux_agents.core.states import Ending
from tmux_agents.core.text import excerpt, headline, printable
from tmux_agents.host.json_lines import Record, parse

# A session id becomes a file's name and a flag's value, so only safe characters pass.
_SESSION = re.compile(r"\w[\w.:-]{0,199}", re.ASCII)
_CODE = re.compile(r"\w{1,40}", re.ASCII)
_PERMISSIONS = {"yolo": "skip", "auto": "auto", "ask": "ask"}
_SUBJECTS = ("command", "path", "pattern", "query", "url")
# In characters. With more, the record's line could be too long to read.
LONGEST_REPLY = 400_000


@dataclass(frozen=True)
class RunOutcome:
    # None where recovery has paused.
    ending: Ending | None
    reason: str | None = None


class Stream:
    """Handles one run's events. `say` shows a part of the reply, and `note` any other line."""

    def __init__(
        self, recorder: Recorder, say: Callable[[str], None], note: Callable[[str], None]
    ) -> None:
        self._recorder, self._say, self._note = recorder, say, note
        self._text = ""
        self._end: Record = {}
        self._paused = self._new_paragraph = False

    @property
    def reply(self) -> str | None:
        text = text_at(self._end, "output") or self._text
        return printable(text[-LONGEST_REPLY:]).strip() or None

    def take(self, line: bytes) -> None:
        event = parse(line)
        if event is None:
            self.aside(line)
            return
        match event.get("t"):
            case "run_start":
                self._record_run_details(event)
            case "text":
                self._add(text_at(event, "delta") or "")
            case "tool_start":
                self._begin_tool(event)
            case "tool_progress":
                self._note_event("│", event, "message")
            case "tool_end":
                self._note_event("└", event, "status", "summary")
            case "notice":
                self._note_event("!", event, "level", "text")
            case "recovery":
                self._paused = event.get("state") == "paused"
                tries = f"{number_at(event, 'attempt')}/{number_at(event, 'attempt_limit')}"
                self._note_event(f"! recovery {tries}", event, "state", "message")
            case "run_end":
                self._end = event
                self._record_run_details(event)
                if not self._text:
                    self._say(self.reply or "")

    def aside(self, line: bytes) -> None:
        """Show a line that is not a JSON event, such as one from stderr."""
        if text := excerpt(line[:8000].decode(errors="replace")):
            self._note(f"! {text}")

    def outcome(self, status: int, *, signalled: bool) -> RunOutcome:
        """Return how the run ended. The exit status decides, and `run_end` only adds to it."""
        detail = table_at(self._end, "error_detail")
        code = text_at(detail, "code") or ""
        failed = bool(status or detail or number_at(self._end, "exit_code"))
        cut_short = signalled and (failed or not self._end)
        if cut_short or code == "interrupted" or status in (128 + signal.SIGINT, -signal.SIGINT):
            return RunOutcome(Ending.INTERRUPTED)
        if self._paused:
            return RunOutcome(None, "recovery")
        if not failed:
            return RunOutcome(Ending.FINISHED)
        unnamed = "killed" if status < 0 else "failed"
        return RunOutcome(Ending.FAILED, code if _CODE.fullmatch(code) else unnamed)

    def _record_run_details(self, event: Record) -> None:
        recorder, session = self._recorder, text_at(event, "session_id") or ""
        found = {
            "model": headline(text_at(event, "model") or ""),
            "permissions": _PERMISSIONS.get(text_at(event, "permission_mode") or ""),
        }
        if recorder.saves and _SESSION.fullmatch(session):
            found["session"] = session
            recorder.claim(session)
        recorder.standing |= {name: value for name, value in found.items() if value}
        recorder.write("run")

    def _add(self, delta: str) -> None:
        gap = "\n\n" if self._new_paragraph and self._text and delta else ""
        if delta:
            self._new_paragraph = False
        self._text = (self._text + gap + delta)[-LONGEST_REPLY:]
        self._say(delta)

    def _begin_tool(self, event: Record) -> None:
        name, arguments = headline(text_at(event, "name") or "") or "tool", table_at(event, "args")
        subjects = (text_at(arguments, key) for key in _SUBJECTS)
        subject = headline(next(filter(None, subjects), text_at(event, "args") or ""))
        self._new_paragraph = True
        self._recorder.write("tool", name=name, text=subject)
        self._note(f"● {name} {subject or ''}")

    def _note_event(self, mark: str, event: Record, *keys: str) -> None:
        words = (excerpt(text_at(event, key) or "") for key in keys)
        self._note(f"{mark} {': '.join(filter(None, words))}")
