"""Follows the conversation that one running Cline has open."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable
from dataclasses import replace

from tmux_agents.agents.cline import session
from tmux_agents.agents.cline.hub import HubClient
from tmux_agents.agents.record_check import RecordCheck
from tmux_agents.agents.records import (
    ConversationFile,
    PaneObservation,
    ProcessStart,
    RecordFacts,
    table_at,
    text_at,
)
from tmux_agents.core.conversation import Entry, Prompt
from tmux_agents.core.evidence import Status, Turn
from tmux_agents.core.identify import options
from tmux_agents.core.states import State
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record

STATES = {"idle": State.IDLE, "running": State.RUNNING, "pending": State.RUNNING}
_LEFT = ("completed", "cancelled")


class _OpenConversation:
    """Holds one conversation's messages, and what its manifest has said since the launch."""

    def __init__(self, folder: str, name: str, launched: float) -> None:
        self.name = name
        path = session.messages_path(folder, name)
        self.file = ConversationFile(path, session.translate, session.Messages)
        self.manifest_path = session.manifest_path(path)
        self.manifest: Record = {}
        self.status: Status | None = None
        self.running_since = 0.0
        self.is_left = False
        self._launched, self._modified = launched, 0.0

    def read(self) -> bool:
        """Return whether it has new messages. They are written first, so they are read last."""
        with contextlib.suppress(OSError):
            modified = os.stat(self.manifest_path).st_mtime
            if modified != self._modified and (found := session.read_object(self.manifest_path)):
                self.manifest, self._modified = found, modified
                if modified >= self._launched:
                    self._note(text_at(found, "status") or "", modified)
        return self.file.read()

    def _note(self, word: str, at: float) -> None:
        self.is_left = word in _LEFT
        # A resumed conversation keeps its first pid, so the hub marks it `failed` now and then.
        # That may have overwritten the end of a turn, so the screen decides until the next word.
        state = STATES.get(word)
        if state is State.RUNNING and not (self.status and self.status.state is state):
            self.running_since = at
        self.status = Status(state, at) if state else None


class ClineRecords:
    """The first Cline runs its turns itself, and starts the hub that runs those of later ones."""

    def __init__(self, launch: ProcessStart, home: str, resumed: str | None) -> None:
        self._launch, self._folder = launch, session.sessions_folder(home)
        self._hub = HubClient(home, launch)
        self._resumed = resumed
        # With these flags it works elsewhere, but its process stays where it was started.
        flags = {word.partition("=")[0] for word in options(launch.arguments)}
        self._works_elsewhere = not flags.isdisjoint(("-c", "--cwd", "--worktree"))
        self._others: set[str] = set()
        self._open: _OpenConversation | None = None
        self._since, self._grew_at = launch.started, 0.0
        self._check = RecordCheck()

    def translate(self, record: Record) -> Iterable[Entry]:
        return session.translate(record)

    def read(self, sight: PaneObservation) -> RecordFacts:
        self._follow(sight.now)
        opened, shared = self._open, self._hub.is_used
        if opened is None:
            return RecordFacts(shared=shared, untied=bool(sight.reading.last_turn))
        status, conversation = _believed(opened.status, sight), opened.file.since(self._since)
        origin = table_at(opened.manifest, "metadata", "sessionHistoryOrigin")
        watched = [opened.manifest_path, opened.file.lines.path]
        if shared and conversation.turn and sight.reading.ready and not sight.reading.last_turn:
            # `/clear` can empty the screen before the hub has heard of it.
            watched.append(self._hub.journal)
        facts = RecordFacts(
            status=status,
            conversation=conversation,
            conversation_id=opened.name,
            record=opened.file.record,
            cwd=as_path(opened.manifest.get("cwd")) if self._works_elsewhere else None,
            version=text_at(origin, "version"),
            shared=shared,
            watched=tuple(watched),
            resumed=bool(opened.file.conversation.turn and not conversation.turn),
            prompts_late=True,
        )
        if status and status.state is State.RUNNING:
            began = opened.running_since
            if not conversation.turn or conversation.turn.ending:
                # Until the model has answered once, only the title has the prompt.
                prompt = Prompt(sight.view.title.removeprefix("> "), began)
                conversation = replace(conversation.after(prompt), doing=None, replied=False)
            running = replace(conversation, turn=Turn(began), began=began)
            return replace(facts, conversation=running, resumed=False)
        checked = self._check.checked(facts, sight, self._grew_at)
        return replace(checked, status=None) if checked.lost else checked

    def _follow(self, now: float) -> None:
        self._hub.read()
        name = self._hub.conversation if self._hub.is_used else self._own_conversation()
        if name is None:
            self._open = None
            return
        if self._open is None or self._open.name != name:
            self._open = _OpenConversation(self._folder, name, self._launch.started)
            self._check = RecordCheck()
        if self._open.read():
            self._grew_at = now
        if self._open.is_left and not self._hub.is_used:
            self._others.add(name)
            self._open = self._resumed = None

    def _own_conversation(self) -> str | None:
        """Find the conversation whose manifest names this process. An id starts with its time."""
        if self._open:
            return self._open.name
        if self._resumed:
            exists = os.path.exists(session.messages_path(self._folder, self._resumed))
            return self._resumed if exists else None
        earliest = str(int((self._launch.started - 1) * 1000))
        with contextlib.suppress(OSError):
            names = {name for name in os.listdir(self._folder) if name >= earliest}
            for name in sorted(names - self._others, reverse=True):
                pid = session.manifest_of(session.messages_path(self._folder, name)).get("pid")
                if pid == self._launch.pid:
                    return name
                self._others |= {name} if pid else set()
        return None


def _believed(status: Status | None, sight: PaneObservation) -> Status | None:
    """Drop a status that the screen disproves. A hub that dies in a turn leaves `running`."""
    disproves = State.ERROR if status and status.state is State.RUNNING else State.RUNNING
    return None if sight.reading.state is disproves else status
