"""Reads Codex's token counts. Version 0.177 records each call, and 0.144 a running total."""

from __future__ import annotations

import glob
import operator
import os
import re
from collections.abc import Iterator

from msgspec.structs import astuple

from tmux_agents.agents.codex.rollout import is_subagent, open_thread, translate
from tmux_agents.agents.codex.rollout_names import is_first_rollout, rollouts_of, thread_in
from tmux_agents.agents.metering import (
    UNKNOWN_CALL,
    Calls,
    CallSetting,
    Count,
    Fields,
    Meter,
    Metering,
    ModelCall,
    RecordFile,
    Subagent,
    Timestamp,
    files_under,
    seconds,
)
from tmux_agents.agents.records import table_at, text_at
from tmux_agents.core.conversation import Began, Ended
from tmux_agents.core.text import headline
from tmux_agents.host.json_lines import Record, first_record
from tmux_agents.host.line_scan import Noise


class CodexMetering(Metering):
    def meter(self, path: str) -> _Meter:
        return _Meter(path)

    def files(self, home: str) -> Iterator[RecordFile]:
        # Codex can compress an old rollout, and then adds `.zst` to its name.
        found = files_under(home, "sessions/*/*/*/rollout-*", "archived_sessions/**/rollout-*")
        return (each for each in found if each.path.endswith((".jsonl", ".jsonl.zst")))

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


class _Counts(Fields):
    input_tokens: Count
    output_tokens: Count
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0


class _Info(Fields):
    total_token_usage: _Counts | None = None
    last_token_usage: _Counts | None = None


class _Settings(Fields):
    model: str | None = None
    model_provider_id: str | None = None
    service_tier: str | None = None
    cwd: str | None = None


class _Payload(_Settings):
    type: str | None = None
    turn_id: str | None = None
    thread_id: str | None = None
    thread_settings: _Settings | None = None
    usage: _Counts | None = None
    thread_token_usage: _Counts | None = None
    info: _Info | None = None


class _Line(Fields):
    type: str
    timestamp: Timestamp = None
    ordinal: int | None = None
    payload: _Payload | str | list[object] | None = None


_NO_COUNTS = rb"""
    \{"timestamp":"[^"]*",("ordinal":[0-9]+,)?"type":"
    (?: response_item" | event_msg","payload":\{"type":"(?: item_ | agent_ %b ) )
"""
_NOISE, _NOISE_WITH_TOTALS = (
    Noise(_NO_COUNTS % b""),
    Noise(_NO_COUNTS % b"| (?(1)token_count|(?!))"),
)
# From this version on, a numbered turn surely has a record for each call.
_RECORDS_EACH_CALL = (0, 177)


class _Meter(Meter[_Line]):
    line_type = _Line
    needles = (b'"token_', b'"task_started', b'"task_complete', b'"turn_aborted')

    def __init__(self, path: str) -> None:
        first = first_record(path) or {}
        meta = table_at(first, "payload")
        self._thread = text_at(meta, "id") or ""
        name = text_at(meta, "agent_path") or text_at(meta, "agent_nickname") or ""
        self.subagent = Subagent(headline(name) or "subagent") if is_subagent(meta) else None
        self.setting = CallSetting(None, text_at(meta, "model_provider"), cwd=text_at(meta, "cwd"))
        # A fork or a subagent starts with copies of its ancestors' turns, totals included.
        self._inherited = is_subagent(meta) or bool(meta.get("forked_from_id"))
        version = re.findall(r"[0-9]{1,9}", text_at(meta, "cli_version") or "")
        self._is_recent = tuple(map(int, version)) >= _RECORDS_EACH_CALL
        self.noise = _NOISE_WITH_TOTALS if self._is_recent else _NOISE
        self._by_call = self._is_recent and "ordinal" in first
        self._total = _Counts(0, 0)
        # A file that only points to earlier turns does not say what their total was.
        self._knows_total = not meta.get("history_base")

    def read(self, line: _Line) -> Calls:
        payload = line.payload
        if not isinstance(payload, _Payload):
            return ()
        if line.type == "token_usage_record":
            return self._recorded_call(line, payload)
        if payload.type == "token_count":
            return () if self._by_call or not payload.info else self._rise(line, payload.info)
        if payload.type == "task_started":
            self._inherited &= (payload.turn_id or "") < self._thread
            self._by_call = self._is_recent and line.ordinal is not None
        elif line.type == "turn_context":
            self._note(payload, payload.service_tier or self.setting.service)
        elif settings := payload.thread_settings:
            self._note(settings, settings.service_tier)
        return UNKNOWN_CALL if payload.usage else ()

    def follow(self, subagent: Subagent, record: Record) -> None:
        for entry in () if self._inherited else translate(record):
            if isinstance(entry, Began | Ended):
                subagent.state = str(getattr(entry, "ending", "running"))
                subagent.active_at = entry.at

    def _note(self, new: _Settings, service: str | None) -> None:
        model, provider, _, cwd = self.setting
        self.setting = CallSetting(
            new.model or model, new.model_provider_id or provider, service, new.cwd or cwd
        )

    def _recorded_call(self, line: _Line, payload: _Payload) -> Calls:
        if payload.usage is None:
            return UNKNOWN_CALL
        self._by_call = self._knows_total = True
        self._total = payload.thread_token_usage or self._total
        if payload.model and payload.model != self.setting.model:
            self.setting = self.setting._replace(model=payload.model)
        is_own = payload.thread_id in (None, self._thread)
        return [self._call(line, payload.usage)] if is_own else ()

    def _rise(self, line: _Line, info: _Info) -> Calls:
        """Totals repeat, so only the rise counts. A full context resets them."""
        if (total := info.total_token_usage) is None:
            return ()
        rise = _Counts(*map(operator.sub, astuple(total), astuple(self._total)))
        if not self._knows_total:
            rise = info.last_token_usage or rise
        self._total, self._knows_total = total, True
        has_risen = min(rise.input_tokens, rise.output_tokens) >= 0 and any(astuple(rise))
        return [self._call(line, rise)] if has_risen and not self._inherited else ()

    def _call(self, line: _Line, counts: _Counts) -> ModelCall:
        at = seconds(line.timestamp)
        return ModelCall(
            at,
            f"{self._thread} {int(at * 1000)} {self._total.input_tokens}",
            counts.input_tokens,
            counts.cached_input_tokens,
            counts.output_tokens,
            counts.cache_write_input_tokens,
        )
