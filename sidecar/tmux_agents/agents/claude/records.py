"""Reads Claude Code's status file and transcript, which it writes without any set-up."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Iterator

from tmux_agents.agents.claude.transcript import translate
from tmux_agents.agents.record_check import RecordCheck
from tmux_agents.agents.records import (
    ConversationFile,
    PaneObservation,
    ProcessStart,
    RecordFacts,
    moment_at,
    text_at,
)
from tmux_agents.core.clock_changes import is_ahead
from tmux_agents.core.conversation import Conversation
from tmux_agents.core.decide import FRAME_GAP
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
        self._grew_at = 0.0
        self._check = RecordCheck()
        # What the status file said when every project's folder was last searched.
        self._searched: Record | None = None
        self._is_awaited = False

    def read(self, sight: PaneObservation) -> RecordFacts:
        session = self._read_status()
        self._follow(session, sight.now)
        transcript, prompted_at = self._transcript, moment_at(session, "promptedAt", 1000)
        facts = RecordFacts(
            status=_status(session),
            conversation=transcript.since(self._session_since) if transcript else Conversation(),
            conversation_id=self._session,
            record=transcript.record if transcript else None,
            cwd=as_path(session.get("cwd")),
            version=text_at(session, "version"),
            watched=(self._status_file, *([transcript.lines.path] if transcript else [])),
            behind=transcript is not None and transcript.lines.behind,
        )
        # A session has no transcript until its first prompt, even if it shows inherited turns.
        if transcript or prompted_at:
            due = 0.0 if is_ahead(prompted_at, sight.now) else prompted_at - FRAME_GAP
            facts = self._check.checked(facts, sight, self._grew_at, due)
        self._is_awaited = facts.awaited
        return facts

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
            self._session, self._transcript, self._searched = name, None, None
            self._check = RecordCheck()
        transcript = self._transcript
        grew = transcript is not None and transcript.read()
        # Claude moves the transcript when it changes its directory or enters a worktree.
        is_astray = not (transcript and transcript.record) or self._check.is_lacking
        if is_astray and (path := self._find(session)):
            self._transcript = transcript or ConversationFile(path, translate)
            grew |= self._transcript.move_to(path)
        if grew:
            self._grew_at = now

    def _find(self, session: Record) -> str | None:
        if self._session is None:
            return None
        projects, name = os.path.join(self._home, "projects"), f"{self._session}.jsonl"
        folder = re.sub(r"[^A-Za-z0-9]", "-", text_at(session, "cwd") or "")
        if os.path.exists(usual := os.path.join(projects, folder, name)):
            return usual
        # A session resumed elsewhere keeps its old folder. Searching every folder is slow, so it
        # is repeated only when something has happened.
        is_coming = session.get("status") == "busy" and not self._check.is_lacking
        if session == self._searched and not (is_coming or self._is_awaited):
            return None
        self._searched = session
        found = glob.iglob(os.path.join(glob.escape(projects), "*", glob.escape(name)))
        with contextlib.suppress(OSError):
            return max(found, key=os.path.getmtime, default=None)
        return None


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
        prompted_at=moment_at(session, "promptedAt", 1000),
    )
