"""Follows Codex's rollouts, found among the open files of the process that runs its threads."""

from __future__ import annotations

import os

from tmux_agents.agents.codex.daemon import (
    daemon_pid,
    prompt_shows,
    single_out,
    successor,
    title_has_name,
)
from tmux_agents.agents.codex.footer import directory_shown
from tmux_agents.agents.codex.rollout import Thread, open_thread, translate
from tmux_agents.agents.record_check import RecordCheck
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
        # The screen's last turn, when that was last seen, and the times between which it came.
        self._last_turn, self._seen_at = "", launch.started
        self._change = (0.0, 0.0)
        self._check = RecordCheck()

    def read(self, sight: PaneObservation) -> RecordFacts:
        # `--worktree` and `/cd` change its directory, but not that of its process.
        shown = directory_shown(sight)
        self._cwd = shown or self._cwd
        self._names |= thread_names(self._index)
        self._read_threads(sight, anywhere=shown is None)
        current = self._choose(sight)
        if current and current is not self._current:
            self._cwd = shown or current.cwd or self._cwd
        self._current = current
        grew_at = self._touched[current.path] if current else 0.0
        return self._check.checked(self._facts(current), sight, grew_at)

    def _facts(self, current: Thread | None) -> RecordFacts:
        threads = self._threads.values()
        behind = any(thread.file.lines.behind for thread in threads)
        if current is None:
            return RecordFacts(cwd=self._cwd, shared=self._shared, behind=behind)
        family = [thread for thread in threads if thread.root == current.id]
        conversation = current.file.since(self._launch.started)
        has_turns = bool(current.file.conversation.turn or conversation.recent)
        only_earlier = conversation.turn is None and has_turns
        # Its subagents use the same allowance, and it may record nothing while it waits for them.
        readings = [reading for thread in family for reading in thread.file.conversation.quotas]
        for reading in sorted(readings, key=lambda each: each.at) if family[1:] else ():
            conversation = conversation.after(reading)
        return RecordFacts(
            conversation=conversation.after(RunDetails(title=self._names.get(current.id))),
            conversation_id=current.id,
            record=current.file.record,
            # The daemon carries a turn on from one pane to the next.
            resumed=only_earlier and not (self._shared and current.is_working),
            cwd=self._cwd,
            version=current.version,
            subagents=sum(self._is_at_work(thread) for thread in family if thread is not current),
            shared=self._shared,
            relatives=tuple(thread.path for thread in family),
            threads=tuple(thread.id for thread in family),
            watched=tuple(thread.path for thread in family),
            behind=behind,
        )

    def _read_threads(self, sight: PaneObservation, *, anywhere: bool) -> None:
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
                named = anywhere and title_has_name(self._names.get(thread.root), sight.view.title)
                if not self._shared or named or self._may_be_ours(thread):
                    grew, now = thread.file.read(), sight.now
                    self._touched[path] = now if grew else self._touched.get(path, now)
        self._touched = {path: at for path, at in self._touched.items() if path in self._threads}

    def _choose(self, sight: PaneObservation) -> Thread | None:
        if self._shared and self._current and sight.reading.state is State.UNKNOWN:
            return self._current
        roots = [t for t in self._threads.values() if t.root == t.id and t.path in self._touched]
        # After a rewind, a thread goes on in a new file.
        by_age = sorted(roots, key=lambda t: (t.created, t.file.record is not None))
        roots = list({thread.id: thread for thread in by_age}.values())
        # After `/new` the old rollout stays open, and the new one does not exist yet.
        if sight.reading.last_turn:
            self._showed_a_turn = True
        elif sight.redrawing:
            self._showed_a_turn = False
        elif sight.reading.ready and self._showed_a_turn:
            self._showed_a_turn = False
            self._left = {t.path: t.file.conversation.began for t in roots if not t.is_working}
        if (back := self._returned_to(roots, sight)) and back is not self._current:
            self._left.pop(back.path, None)
            self._touched[back.path] = sight.now
        roots = [t for t in roots if self._left.get(t.path, -1) != t.file.conversation.began]
        if self._shared:
            return self._choose_shared(roots, sight)
        return max(roots, key=lambda t: (self._touched[t.path], _last_turn(t)), default=None)

    def _returned_to(self, roots: list[Thread], sight: PaneObservation) -> Thread | None:
        """Find the one thread that the title names, as `/resume` writes nothing to an open one."""
        named = [t for t in roots if title_has_name(self._names.get(t.id), sight.view.title)]
        if len(named) != 1 or not sight.reading.ending:
            return None
        # A new thread's name can reach the title before the index.
        newer = (t for t in roots if t.active_at > named[0].active_at)
        return named[0] if all(thread.id in self._names for thread in newer) else None

    def _choose_shared(self, roots: list[Thread], sight: PaneObservation) -> Thread | None:
        if sight.reading.last_turn not in ("", self._last_turn) and not sight.redrawing:
            self._change = (self._seen_at, sight.now)
        if sight.reading.last_turn:
            self._last_turn, self._seen_at = sight.reading.last_turn, sight.now
        held = next((t for t in roots if self._current and t.id == self._current.id), None)
        if held and held.cwd != self._cwd:
            # `/cd` forks the thread. The status line says where to, even if no prompt shows.
            moved = [t for t in roots if t.parent == held.id and t.cwd == self._cwd]
            if heir := single_out(moved, self._names, sight, None):
                return heir
        if held and (heir := successor(roots, self._names, sight, held, self._change)):
            return heir
        near = [thread for thread in roots if self._may_be_ours(thread)]
        if held is None and "fork" in self._launch.arguments:
            # A fork looks like its parent, until one of them has a turn.
            parents = {t.parent for t in near if t.created > self._launch.started}
            near = [thread for thread in near if thread.id not in parents]
        if found := single_out(near, self._names, sight, held):
            return found
        # The status line may not say where the pane has gone, so the prompt must.
        return single_out([t for t in roots if prompt_shows(t, sight)], self._names, sight, None)

    def _may_be_ours(self, thread: Thread) -> bool:
        is_held = self._current is not None and self._current.id == thread.root
        return is_held or thread.cwd == self._cwd or thread.root in self._launch.arguments

    def _is_at_work(self, thread: Thread) -> bool:
        return thread.is_working and _last_turn(thread) > self._launch.started


def thread_names(index: JsonLines) -> dict[str, str]:
    """Return the thread names that were added to the index since it was last read."""
    return {text_at(r, "id") or "": text_at(r, "thread_name") or "" for r in index.read()}


def _last_turn(thread: Thread) -> float:
    turn = thread.file.conversation.turn
    return turn.at if turn else 0.0
