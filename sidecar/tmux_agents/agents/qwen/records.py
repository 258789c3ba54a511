"""Follows the conversation that a running Qwen Code has open."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from dataclasses import replace

from tmux_agents.agents.jsonc import object_or_empty
from tmux_agents.agents.records import (
    PaneObservation,
    ProcessStart,
    RecordFacts,
    moment_at,
    number_at,
    text_at,
)
from tmux_agents.agents.tied import TiedAdapter, TiedRecords
from tmux_agents.core.conversation import Ended, Entry, Prompt
from tmux_agents.core.decide import IN_A_TURN
from tmux_agents.core.hook_reports import Tie
from tmux_agents.core.message import comparable
from tmux_agents.core.states import Ending
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record
from tmux_agents.host.processes import ProcessTable

# It starts itself again as a child, up to this many times. The last one names its conversation.
_RELAUNCHES = 2
# A process's start time is known only to within this many seconds.
_CLOCK_SLACK = 2.0


class QwenRecords(TiedRecords):
    """Takes the conversation from the file that each Qwen Code keeps under its pid."""

    def __init__(
        self, adapter: TiedAdapter, launch: ProcessStart, table: ProcessTable, home: str
    ) -> None:
        super().__init__(adapter, launch, home)
        self._launch, self._table = launch, table
        self._pid: int | None = None
        self._named: Record = {}
        self._prompt = ""
        # When the last cancelled turn was first seen to be so, by the time at which it began.
        self._cancelled: dict[float | None, float] = {}

    def translate(self, record: Record) -> Iterator[Entry]:
        for entry in super().translate(record):
            if isinstance(entry, Prompt):
                self._prompt = entry.text
            yield entry

    def read(self, sight: PaneObservation) -> RecordFacts:
        self._read_session_file()
        name = as_path(self._named.get("sessionId"))
        facts = super().read(replace(sight, tie=Tie(name)) if name else sight)
        own_file = [_session_file(self._home, self._pid)] if self._pid else []
        return replace(
            self._without_cancelled_turn(facts, sight),
            version=text_at(self._named, "qwenVersion"),
            watched=(*own_file, *facts.watched),
        )

    def _read_session_file(self) -> None:
        # The file is deleted as the agent exits, and what it said still holds then.
        known = [self._pid] if self._pid and self._table.get(self._pid) else None
        for pid in known or self._own_pids():
            if found := _session_of(self._table, self._home, pid):
                self._pid, self._named = pid, found
                return

    def _own_pids(self) -> Iterator[int]:
        """Yield the agent and its relaunches. A command that it runs has a group of its own."""
        agent, pids = self._table.get(self._launch.pid), [self._launch.pid]
        for _ in range(_RELAUNCHES + 1):
            yield from pids
            children = (self._table.get(each) for pid in pids for each in self._table.children(pid))
            pids = [each.pid for each in children if each and agent and each.group == agent.group]

    def _without_cancelled_turn(self, facts: RecordFacts, sight: PaneObservation) -> RecordFacts:
        """End a turn that was cancelled before its first word, of which nothing is recorded.

        Its prompt goes back to the composer, so the turn before it would pass for its result.
        A screen at rest proves nothing, since the record can be seconds behind it.
        """
        conversation, reading = facts.conversation, sight.reading
        if conversation.turn is None or conversation.turn.ending or reading.state in IN_A_TURN:
            return facts
        began, draft = conversation.began, comparable(reading.draft)
        if draft and comparable(self._prompt).endswith(draft):
            self._cancelled = {began: self._cancelled.get(began, sight.now)}
        if began not in self._cancelled:
            return facts
        ended = Ended(self._cancelled[began], Ending.INTERRUPTED)
        return replace(facts, conversation=conversation.after(ended))


def open_conversations(home: str, table: ProcessTable) -> Iterator[object]:
    """Yield the id of the conversation that each running Qwen Code has open."""
    for path in glob.iglob(os.path.join(glob.escape(home), "sessions", "*.json")):
        if (name := os.path.basename(path).removesuffix(".json")).isdecimal():
            yield _session_of(table, home, int(name)).get("sessionId")


def _session_file(home: str, pid: int) -> str:
    return os.path.join(home, "sessions", f"{pid}.json")


def _session_of(table: ProcessTable, home: str, pid: int) -> Record:
    """Return what a process says of itself. The file outlives SIGKILL, and a pid is used again."""
    found, process = object_or_empty(_session_file(home, pid)), table.get(pid)
    if process is None or number_at(found, "pid") != pid:
        return {}
    is_current = moment_at(found, "startedAt", 1000) >= table.started(process) - _CLOCK_SLACK
    return {key: found.get(key) for key in ("sessionId", "qwenVersion")} if is_current else {}
