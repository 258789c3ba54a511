"""Reads nfx's state and past conversations from the record that the runner writes."""

from __future__ import annotations

import glob
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tmux_agents.agents.adapter import Adapter, PastConversation
from tmux_agents.agents.nfx import record
from tmux_agents.agents.records import (
    ConversationFile,
    PaneObservation,
    ProcessStart,
    RecordFacts,
    text_at,
)
from tmux_agents.core.conversation import Entry, RunDetails
from tmux_agents.core.evidence import Status
from tmux_agents.core.identify import options
from tmux_agents.core.states import State
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record
from tmux_agents.host.processes import ProcessTable

if TYPE_CHECKING:
    from tmux_agents.agents.speech import Speech

_RUNNER = str(Path(__file__).with_name("nfx_runner.py"))
# The state for each type of last line in the record. Any other type means that a run is under way.
_STATES = {"open": State.IDLE, "end": State.IDLE, "pause": State.PAUSED}


class NfxRecords:
    translate = staticmethod(record.translate)

    def __init__(self, path: str) -> None:
        self._followed = ConversationFile(path, self._take)
        self._last: Record = {}

    def read(self, sight: PaneObservation) -> RecordFacts:
        return self.facts()

    def facts(self) -> RecordFacts:
        followed, lines = self._followed, self._followed.lines
        followed.read()
        session = text_at(self._last, "session")
        if not (self._last and os.path.exists(lines.path)):
            return RecordFacts(conversation_id=session, watched=(lines.path,))
        state = _STATES.get(text_at(self._last, "t") or "", State.RUNNING)
        began = followed.conversation.began if state is State.RUNNING else None
        reason = "recovery" if state is State.PAUSED else None
        return RecordFacts(
            status=Status(state, began or record.moment_of(self._last), reason),
            conversation=followed.conversation,
            conversation_id=session,
            record=lines.path,
            cwd=as_path(self._last.get("cwd")),
            watched=(lines.path,),
            behind=lines.behind,
        )

    def _take(self, line: Record) -> Iterable[Entry]:
        self._last = line
        return record.translate(line)


class Nfx(Adapter):
    home_variable, default_home = "XDG_STATE_HOME", ".local/state"
    id_form = r"sess_[\w.:-]+"

    def program(self, command: Sequence[str]) -> list[str]:
        return [sys.executable, "-I", _RUNNER, str(len(command)), *command]

    def records(self, launch: ProcessStart, table: ProcessTable, home: str) -> NfxRecords:
        return NfxRecords(str(record.path_of(home, launch.pid, launch.born)))

    def flagged(self, arguments: Sequence[str]) -> RunDetails:
        words = options(arguments)
        return RunDetails(
            permissions="skip" if "--yolo" in words else "auto" if "--auto" in words else None
        )

    def speech(self) -> Speech:
        from tmux_agents.agents.nfx.speech import NfxSpeech

        return NfxSpeech()

    def record_files(self, home: str, conversation: str = "*") -> Iterable[str]:
        folder = glob.escape(str(record.folder_in(home)))
        return glob.iglob(os.path.join(folder, f"{conversation}.session"))

    def past(self, home: str, path: str) -> PastConversation | None:
        facts = NfxRecords(path).facts()
        return (
            PastConversation(Path(path).stem, path, facts.cwd, facts.conversation)
            if facts.record
            else None
        )

    def holder(
        self, home: str, past: PastConversation, table: ProcessTable
    ) -> Literal["agent"] | None:
        return "agent" if record.is_open(Path(past.path), table) else None

    def prune(self, home: str, table: ProcessTable, now: float) -> None:
        record.prune(home, table, now)
