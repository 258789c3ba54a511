"""Reads Codex's token counts. Version 0.177 records each call, and 0.144 a running total."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator

from tmux_agents.agents.codex.rollout import is_subagent, open_thread, translate
from tmux_agents.agents.codex.rollout_names import is_first_rollout, rollouts_of, thread_in
from tmux_agents.agents.records import number_at, table_at, text_at, time_of
from tmux_agents.agents.token_counter import Subagent
from tmux_agents.core.conversation import Began, Ended
from tmux_agents.core.text import headline
from tmux_agents.core.tokens import ModelCall, Usage
from tmux_agents.host.json_lines import Record, first_record


class CodexMetering:
    def meter(self, path: str) -> _Meter:
        return _Meter(path)

    def relatives(self, home: str, record: str, *, again: bool) -> Iterator[str | None]:
        """Search once for the files from before a rewind, and for earlier subagents' files.

        A running Codex holds newer ones open.
        """
        if again:
            return
        root = thread_in(record)
        own = [] if is_first_rollout(record) or not root else list(rollouts_of(home, root))
        yield from own
        first_day = min(map(os.path.dirname, (record, *own)))
        for day in glob.iglob(os.path.join(glob.escape(home), "sessions", "*", "*", "*")):
            pattern = os.path.join(glob.escape(day), "rollout-*.jsonl")
            for path in glob.iglob(pattern) if day >= first_day else ():
                # Ids sort by time.
                if thread_in(path) > root:
                    yield path if _root_of(path) == root else None


def _root_of(path: str) -> str | None:
    thread = open_thread(path)
    return thread.root if thread else None


class _Meter:
    needles: tuple[bytes, ...] = (b'"token_', b'"task_started', b'"task_complete', b'"turn_aborted')

    def __init__(self, path: str) -> None:
        first = first_record(path) or {}
        meta = table_at(first, "payload")
        self._thread = text_at(meta, "id") or ""
        name = text_at(meta, "agent_path") or text_at(meta, "agent_nickname") or ""
        self.subagent = Subagent(headline(name) or "subagent") if is_subagent(meta) else None
        # A fork or a subagent starts with copies of its ancestors' turns, totals included.
        self._inherited = is_subagent(meta) or bool(meta.get("forked_from_id"))
        self._by_call = "ordinal" in first
        self._total = Usage()

    def read(self, record: Record) -> ModelCall | None:
        payload = table_at(record, "payload")
        if payload.get("type") == "task_started":
            self._inherited &= (text_at(payload, "turn_id") or "") < self._thread
            self._by_call = "ordinal" in record
        if self.subagent and not self._inherited:
            for entry in translate(record):
                if isinstance(entry, Began | Ended):
                    self.subagent.state = str(getattr(entry, "ending", "running"))
                    self.subagent.active_at = entry.at
        if record.get("type") == "token_usage_record":
            self._by_call, self._total = True, _usage(table_at(payload, "thread_token_usage"))
            own = payload.get("thread_id", self._thread) == self._thread
            return self._call(record, _usage(table_at(payload, "usage"))) if own else None
        total = table_at(payload, "info", "total_token_usage")
        if payload.get("type") != "token_count" or not total or self._by_call:
            return None
        # Totals repeat, so only the rise counts. A full context resets them.
        before, self._total = self._total, _usage(total)
        rise = self._total - before
        counts = not self._inherited and min(rise.input, rise.output) >= 0
        return self._call(record, rise) if counts else None

    def _call(self, record: Record, usage: Usage) -> ModelCall:
        at = time_of(record)
        return ModelCall(at, usage, f"{self._thread} {at} {self._total.total}")


def _usage(counts: Record) -> Usage:
    names = ("input_tokens", "cached_input_tokens", "output_tokens")
    return Usage(*(number_at(counts, name) for name in names))
