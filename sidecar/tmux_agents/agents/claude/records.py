"""Reads Claude Code's status file and transcript, which it writes without any set-up."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator

from tmux_agents.agents.claude.transcript import translate
from tmux_agents.agents.records import (
    ConversationFile,
    PaneObservation,
    ProcessStart,
    RecordFacts,
    moment_at,
    text_at,
)
from tmux_agents.core.conversation import Conversation
from tmux_agents.core.evidence import Status
from tmux_agents.core.states import State
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record, first_record

_WAITING_FOR = {"permission prompt": "permission", "input needed": "question"}
_STATES = {
    "idle": State.IDLE,
    "shell": State.IDLE,
    "busy": State.RUNNING,
    "waiting": State.BLOCKED,
}
_SEARCH_GAP = 5.0


class ClaudeRecords:
    translate = staticmethod(translate)

    def __init__(self, launch: ProcessStart, home: str) -> None:
        self._launch = launch
        self._home = home
        self._status_file = os.path.join(self._home, "sessions", f"{launch.pid}.json")
        self._last: Record = {}
        self._session: str | None = None
        self._session_since = launch.started
        self._transcript: ConversationFile | None = None
        self._searched_at = 0.0

    def read(self, sight: PaneObservation) -> RecordFacts:
        session = self._read_status()
        self._follow(session, sight.now)
        transcript = self._transcript
        if transcript:
            transcript.read()
        return RecordFacts(
            status=_status(session),
            conversation=transcript.since(self._session_since) if transcript else Conversation(),
            conversation_id=self._session,
            record=transcript.lines.path if transcript else None,
            cwd=as_path(session.get("cwd")),
            version=text_at(session, "version"),
            watched=(self._status_file, *([transcript.lines.path] if transcript else [])),
            behind=transcript is not None and transcript.lines.behind,
        )

    def _read_status(self) -> Record:
        found = first_record(self._status_file)
        if found is None:
            # The file is rewritten in place, so it can be caught empty.
            return self._last if os.path.exists(self._status_file) else {}
        # The file outlives SIGKILL, and its pid can be given to a later Claude.
        left_over = 0 < moment_at(found, "startedAt", 1000) < self._launch.started - 2
        if left_over and found.get("procStart") != str(self._launch.born):
            return {}
        if job := found.get("parkedJobId"):
            found = self._parked(job)
        self._last = found
        return found

    def _parked(self, job: object) -> Record:
        """Return the status of a session that moved to Claude's daemon, which has its own file."""
        return next((each for each in status_files(self._home) if each.get("jobId") == job), {})

    def _follow(self, session: Record, now: float) -> None:
        name = as_path(session.get("sessionId"))
        if name and name != self._session:
            if self._session:
                self._session_since = now - 1
            self._session, self._transcript, self._searched_at = name, None, 0.0
        if self._session and not self._transcript:
            path = self._find(f"{self._session}.jsonl", text_at(session, "cwd") or "", now)
            self._transcript = ConversationFile(path, translate) if path else None

    def _find(self, name: str, cwd: str, now: float) -> str | None:
        projects = os.path.join(self._home, "projects")
        usual = os.path.join(projects, re.sub(r"[^A-Za-z0-9]", "-", cwd), name)
        if os.path.exists(usual):
            return usual
        # A session resumed elsewhere keeps its old folder. Searching every folder is slow, and
        # finds nothing until the first prompt.
        if now - self._searched_at < _SEARCH_GAP and "promptedAt" not in self._last:
            return None
        self._searched_at = now
        pattern = os.path.join(glob.escape(projects), "*", glob.escape(name))
        return next(glob.iglob(pattern), None)


def status_files(home: str) -> Iterator[Record]:
    files = glob.iglob(os.path.join(glob.escape(home), "sessions", "*.json"))
    return filter(None, map(first_record, files))


def _status(session: Record) -> Status | None:
    word = text_at(session, "status") or ""
    if word not in _STATES:
        return None
    waiting_for = _WAITING_FOR.get(text_at(session, "waitingFor") or "", "dialog")
    return Status(
        _STATES[word],
        moment_at(session, "statusUpdatedAt", 1000),
        reason=waiting_for if word == "waiting" else None,
        background=word == "shell",
    )
