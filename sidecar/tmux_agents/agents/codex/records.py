"""Follows Codex's rollouts, found among the open files of the process that runs its threads."""

from __future__ import annotations

import os

from tmux_agents.agents.codex.daemon import daemon_pid, single_out
from tmux_agents.agents.codex.rollout import Thread, open_thread, translate
from tmux_agents.agents.records import PaneObservation, ProcessStart, RecordFacts, text_at
from tmux_agents.core.conversation import RunDetails
from tmux_agents.core.identify import flag_values, options
from tmux_agents.core.states import State
from tmux_agents.host.json_lines import JsonLines
from tmux_agents.host.processes import ProcessTable

_EMBEDDING = {"--no-daemon", "-c", "--config", "-p", "--profile"}


class CodexRecords:
    translate = staticmethod(translate)

    def __init__(self, launch: ProcessStart, table: ProcessTable, home: str) -> None:
        self._launch, self._table = launch, table
        self._home = home
        chosen = flag_values(launch.arguments, "-C", "--cd")[-1:]
        self._cwd = os.path.realpath(os.path.join(launch.cwd or "/", *chosen))
        self._index = JsonLines(os.path.join(self._home, "session_index.jsonl"))
        self._names: dict[str, str] = {}
        self._threads: dict[str, Thread] = {}
        # For each thread, when it was opened or last grew.
        self._touched: dict[str, float] = {}
        self._current: Thread | None = None
        self._shared = False
        self._may_share = _EMBEDDING.isdisjoint(options(launch.arguments))
        self._showed_a_turn = False
        # The threads that the pane has left behind, until they begin another turn.
        self._left: dict[str, float | None] = {}

    def read(self, sight: PaneObservation) -> RecordFacts:
        self._read_threads(sight.now)
        self._names |= thread_names(self._index)
        threads = self._threads.values()
        current = self._current = self._choose(sight)
        behind = any(thread.file.lines.behind for thread in threads)
        if current is None:
            return RecordFacts(cwd=self._cwd, shared=self._shared, behind=behind)
        family = [thread for thread in threads if thread.root == current.id]
        conversation = current.file.since(self._launch.started)
        only_earlier = conversation.turn is None and current.file.conversation.turn is not None
        return RecordFacts(
            conversation=conversation.after(RunDetails(title=self._names.get(current.id))),
            conversation_id=current.id,
            record=current.path,
            # The daemon carries a turn on from one pane to the next.
            resumed=only_earlier and not (self._shared and current.is_working),
            cwd=current.cwd,
            version=current.version,
            subagents=sum(self._is_at_work(thread) for thread in family if thread is not current),
            shared=self._shared,
            relatives=tuple(thread.path for thread in family),
            threads=tuple(thread.id for thread in family),
            watched=tuple(thread.path for thread in family),
            behind=behind,
        )

    def _read_threads(self, now: float) -> None:
        # Codex also opens other threads' files for a moment, but only to read them.
        paths = self._table.written_files(self._launch.pid)
        embedded = any("/rollout-" in path or "/thread-writer-locks/" in path for path in paths)
        daemon = None if embedded or not self._may_share else daemon_pid(self._home)
        self._shared = daemon is not None and self._table.get(daemon) is not None
        if daemon is not None:
            paths = self._table.written_files(daemon)
        # Codex closes its files some time before it exits.
        paths += [self._current.path] if self._current else []
        known, self._threads = self._threads, {}
        for path in dict.fromkeys(paths):
            if thread := known.get(path) or open_thread(path):
                self._threads[path] = thread
                if not self._shared or self._may_be_ours(thread):
                    grew = thread.file.read()
                    self._touched[path] = now if grew else self._touched.get(path, now)
        self._touched = {path: at for path, at in self._touched.items() if path in self._threads}

    def _choose(self, sight: PaneObservation) -> Thread | None:
        if self._shared and self._current and sight.reading.state is State.UNKNOWN:
            return self._current
        roots = [t for t in self._threads.values() if t.root == t.id and t.path in self._touched]
        # After `/new` the old rollout stays open, and the new one does not exist yet.
        if sight.reading.last_turn:
            self._showed_a_turn = True
        elif sight.redrawing:
            self._showed_a_turn = False
        elif sight.reading.ready and self._showed_a_turn:
            self._showed_a_turn = False
            self._left = {t.path: t.file.conversation.began for t in roots if not t.is_working}
        roots = [t for t in roots if self._left.get(t.path, -1) != t.file.conversation.began]
        if self._shared:
            return single_out(roots, self._names, sight, self._current)
        return max(roots, key=lambda t: (self._touched[t.path], _last_turn(t)), default=None)

    def _may_be_ours(self, thread: Thread) -> bool:
        return thread.cwd == self._cwd or thread.root in self._launch.arguments

    def _is_at_work(self, thread: Thread) -> bool:
        return thread.is_working and _last_turn(thread) > self._launch.started


def thread_names(index: JsonLines) -> dict[str, str]:
    """Return the thread names that were added to the index since it was last read."""
    return {text_at(r, "id") or "": text_at(r, "thread_name") or "" for r in index.read()}


def _last_turn(thread: Thread) -> float:
    turn = thread.file.conversation.turn
    return turn.at if turn else 0.0
