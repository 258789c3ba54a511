"""Follows agents whose files name no process, so a launch flag or hook must identify the file."""

from __future__ import annotations

import math
import re
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Literal

from tmux_agents.agents.adapter import Adapter, PastConversation
from tmux_agents.agents.record_check import RecordCheck
from tmux_agents.agents.records import ConversationFile, PaneObservation, ProcessStart, RecordFacts
from tmux_agents.core.conversation import Conversation, Entry
from tmux_agents.core.decide import IN_A_TURN, SETTLED
from tmux_agents.core.hook_reports import Tie
from tmux_agents.core.identify import invocation, last_value
from tmux_agents.core.states import State
from tmux_agents.host.json_lines import Record
from tmux_agents.host.processes import ProcessTable

_LOADING = 30.0
# The screen rule for an agent's list of conversations, and how long the chosen one takes to show.
_PICKER, _PICK_SECONDS = "conversation-menu", 10.0


class TiedAdapter(Adapter):
    # A string that occurs in the path of the agent's program.
    marker: str
    # Whether its hooks report at once that it has started another conversation.
    tells_of_changes = True
    # Whether its composer shows before the conversation that it resumes or forks has loaded.
    loads_late = True

    def named(self, arguments: Sequence[str]) -> str | None:
        """Return the id of the conversation that a launch line opens, with the usual flags."""
        name = last_value(arguments, "--session-id", "--resume", "-r")
        return name if name and re.fullmatch(self.id_form, name) else None

    @abstractmethod
    def translate(self, record: Record) -> Iterable[Entry]: ...

    @abstractmethod
    def header(self, path: str) -> tuple[str, str | None] | None:
        """Return a conversation's id and directory, or None if a person did not start it."""

    def version(self, path: str) -> str | None:
        return None

    def forked(self, arguments: Sequence[str]) -> str | None:
        """Return how a launch line names the conversation that it copies, if it is a fork."""
        return None

    def copies(self, home: str, original: str) -> Iterable[tuple[float, str]]:
        """Yield when each fork of that conversation was made, and its id."""
        return ()

    def locate(self, home: str, tie: Tie) -> str | None:
        """Find a conversation's file.

        A hook may name a file that does not exist, or one outside the usual folder.
        """
        found = sorted(self.conversations(home, tie.conversation), reverse=True)
        # Gemini opens a second file on resume, and goes on in the first.
        found.sort(key=lambda each: self.past(home, each[1]) is None)
        for path in (*(path for _, path in found), tie.path):
            if path and (header := self.header(path)) and header[0] == tie.conversation:
                return path
        return None

    def records(self, launch: ProcessStart, table: ProcessTable, home: str) -> TiedRecords:
        return TiedRecords(self, launch, home)

    def past(self, home: str, path: str) -> PastConversation | None:
        header, followed = self.header(path), ConversationFile(path, self.translate, self.lines)
        followed.read()
        if header is None or followed.conversation.turn is None:
            return None
        return PastConversation(header[0], path, header[1], followed.conversation)

    def holder(
        self, home: str, past: PastConversation, table: ProcessTable
    ) -> Literal["agent"] | None:
        for called in filter(None, map(invocation, map(table.argv, table.pids()))):
            if self.marker in called.path and self.named(called.arguments) == past.id:
                return "agent"
        return None


class TiedRecords:
    def __init__(self, adapter: TiedAdapter, launch: ProcessStart, home: str) -> None:
        self._adapter, self._home = adapter, home
        named = adapter.named(launch.arguments)
        self._tie = Tie(named) if named else None
        # What a fork copies, and from when its copy is awaited, until the screen shows that.
        self._original = adapter.forked(launch.arguments)
        self._copy_from = launch.started if self._original else None
        self._trust_asked_at: float | None = None
        self._file: ConversationFile | None = None
        self._version: str | None = None
        self._since = launch.started
        self._grew_at = 0.0
        self._loading_until = launch.started + _LOADING
        self._running_since: float | None = None
        # The start time of the record's turn that the screen last showed running.
        self._seen_running: float | None = None
        self._showed_a_turn = False
        self._resting_turn = ""
        # Until this time, a different turn on the screen means that another conversation was
        # picked.
        self._picking_until = 0.0
        # Set when the pane leaves the conversation, to its last turn's start. A new turn ends that.
        self._left: tuple[float | None] | None = None
        self._check = RecordCheck()

    def translate(self, record: Record) -> Iterable[Entry]:
        return self._adapter.translate(record)

    def read(self, sight: PaneObservation) -> RecordFacts:
        facts = self._read(sight)
        # An agent that never named a conversation has no record to lose.
        is_named = self._file is not None or sight.tie is not None
        return self._check.checked(facts, sight, self._grew_at) if is_named else facts

    def _read(self, sight: PaneObservation) -> RecordFacts:
        self._find_copy(sight)
        self._follow(sight)
        tie, file = self._tie, self._file
        if tie is None or file is None:
            named = tie and (sight.tie or not sight.reading.last_turn)
            return RecordFacts(
                conversation_id=tie.conversation if tie and named else None,
                untied=not named,
                loading=self._copy_from is not None and sight.now < self._loading_until,
            )
        grew = file.read()
        # Gemini starts the file again, under a new name, when it restarts to trust a folder.
        if not file.record and (path := self._adapter.locate(self._home, tie)):
            grew = file.move_to(path)
        if grew:
            self._grew_at = sight.now
        conversation = file.since(self._since)
        self._match_turn(conversation, sight)
        would_tell = sight.tie and self._adapter.tells_of_changes
        if self._picked_another(sight) or (not would_tell and self._has_left(sight)):
            self._left = (file.conversation.began,)
        if self._left == (file.conversation.began,):
            return RecordFacts(watched=(file.lines.path,), untied=True)
        if sight.reading.last_turn and self._copy_from is None:
            self._loading_until = 0.0
        # The composer shows before a resumed conversation loads, and a message sent then would
        # start a new one.
        resumes = file.conversation.turn and not conversation.turn
        loads = self._copy_from is not None or bool(resumes and self._adapter.loads_late)
        return RecordFacts(
            conversation=conversation,
            resumed=bool(resumes),
            loading=loads and sight.now < self._loading_until,
            conversation_id=tie.conversation,
            record=file.record,
            version=self._version,
            watched=(file.lines.path,),
            behind=file.lines.behind,
        )

    def _find_copy(self, sight: PaneObservation) -> None:
        """Tie a fork to the copy that was made as it started, unless there were several.

        Its own copy is sure to be among them only once the screen shows it.
        """
        reading = sight.reading
        if self._original is None:
            return
        if reading.reason == "trust":
            self._trust_asked_at = self._trust_asked_at or sight.now
        elif self._trust_asked_at:
            # Gemini starts again to trust a folder, and makes another copy.
            self._copy_from, self._trust_asked_at = self._trust_asked_at, None
            self._loading_until = sight.now + _LOADING
        if self._copy_from is None or not (reading.last_turn and reading.takes_keys):
            return
        copies = self._adapter.copies(self._home, self._original)
        own = [name for made, name in copies if self._copy_from <= made < self._loading_until]
        self._tie = Tie(own[0]) if len(own) == 1 else None if own else self._tie
        self._file = self._copy_from = None

    def _follow(self, sight: PaneObservation) -> None:
        tie = sight.tie or self._tie
        if tie and self._tie and tie.conversation != self._tie.conversation:
            # A turn that has just ended may be the one whose hook reported the change.
            self._file = self._left = None
            self._picking_until = 0.0
            self._since = sight.now - SETTLED if self._grew_at else self._since
        self._tie = tie
        if tie and not self._file and (path := self._adapter.locate(self._home, tie)):
            self._file = ConversationFile(path, self.translate, self._adapter.lines)
            self._version = self._adapter.version(path)

    def _picked_another(self, sight: PaneObservation) -> bool:
        """Return whether the user picked another conversation from the agent's list.

        Gemini's and OpenCode's hooks do not report that until the next message.
        """
        reading = sight.reading
        if reading.rule == _PICKER:
            self._picking_until = math.inf
        elif reading.state is State.RUNNING:
            self._picking_until = 0.0
        elif reading.takes_keys:
            self._picking_until = min(self._picking_until, sight.now + _PICK_SECONDS)
        if not (reading.takes_keys and reading.ending):
            return False
        before, self._resting_turn = self._resting_turn, reading.last_turn
        return sight.now < self._picking_until and reading.last_turn != before

    def _match_turn(self, conversation: Conversation, sight: PaneObservation) -> None:
        """Count the record as active when the screen first shows its open turn.

        The screen can show a turn seconds after the record opened it and fell silent.
        """
        is_open = conversation.turn and conversation.turn.ending is None
        is_new = conversation.began != self._seen_running
        if is_open and is_new and sight.reading.state in IN_A_TURN:
            self._seen_running, self._grew_at = conversation.began, sight.now

    def _has_left(self, sight: PaneObservation) -> bool:
        """Return whether the screen was cleared, or shows a turn that the record lacks."""
        reading, showed = sight.reading, self._showed_a_turn
        if reading.last_turn or reading.ready or sight.redrawing:
            self._showed_a_turn = bool(reading.last_turn)
        if reading.state in IN_A_TURN and reading.reason in (None, "permission"):
            began = self._running_since = self._running_since or sight.now
            return self._grew_at < began - SETTLED and sight.now - began >= SETTLED
        began, self._running_since = self._running_since or 0.0, None
        cleared = showed and reading.ready and not (reading.last_turn or sight.redrawing)
        return cleared or self._grew_at < began - SETTLED
