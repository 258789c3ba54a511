"""Reads the model calls of one record, in the compact form that the cache keeps."""

from __future__ import annotations

import functools
import itertools
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from tmux_agents.agents.metering import CallSetting, Meter, Metering, ModelCall, calls_in
from tmux_agents.host.json_lines import parse
from tmux_agents.host.line_scan import Damage, scan_lines

# Every time zone's days, and every change of a price, begin on a quarter of an hour.
QUARTER = 900
_LARGEST_BATCH = 1000
# Dates end with the year 9999, and the last day must exist in every time zone.
_LAST_MOMENT = 253e9
_CALLS = msgspec.msgpack.Decoder(list[ModelCall])


class Batch(NamedTuple):
    """Calls in a row that share their setting and their quarter of an hour."""

    start: int
    packed_setting: str
    packed_calls: bytes

    @property
    def setting(self) -> CallSetting:
        return _setting_in(self.packed_setting)

    @property
    def calls(self) -> list[ModelCall]:
        return _CALLS.decode(self.packed_calls)


@dataclass
class FileCalls:
    batches: list[Batch]
    # How many of its records are damaged, or hold a call in a form that we do not know.
    unread: int = 0
    is_cut: bool = False


def read_calls(metering: Metering, path: str) -> FileCalls:
    """Read a whole record. This raises OSError if the file cannot be read."""
    meter = metering.meter(path)
    found, damage = FileCalls([]), Damage()
    if (stored := metering.stored_records(path)) is None:
        read = map(meter.read, _decoded(path, meter, damage))
    else:
        read = map(functools.partial(calls_in, meter=meter), stored)
    start, setting = 0, CallSetting()
    calls: list[ModelCall] = []
    for call in itertools.chain.from_iterable(read):
        if not 0 < call.at < _LAST_MOMENT:
            found.unread += 1
            continue
        if not call.input + call.output:
            continue
        is_in_batch = start <= call.at < start + QUARTER and meter.setting == setting
        if not is_in_batch or len(calls) == _LARGEST_BATCH:
            found.batches += _packed(start, setting, calls)
            start, setting, calls = int(call.at // QUARTER * QUARTER), meter.setting, []
        calls.append(call)
    found.batches += _packed(start, setting, calls)
    if damage.files:
        raise OSError("it is not readable" if os.access(path, os.R_OK) else "permission denied")
    found.unread += damage.lines.total()
    found.is_cut = bool(damage.unfinished)
    return found


def _decoded(path: str, meter: Meter[Any], damage: Damage) -> Iterator[object]:
    decode = msgspec.json.Decoder(meter.line_type).decode
    for line in scan_lines(path, damage, meter.noise):
        try:
            yield decode(line)
        except (ValueError, RecursionError):
            # JavaScript can cut a text between the halves of an emoji, which only msgspec refuses.
            try:
                yield decode(json.dumps(parse(line), ensure_ascii=False).encode(errors="replace"))
            except (ValueError, RecursionError):
                damage.lines[path] += 1


def _packed(start: int, setting: CallSetting, calls: list[ModelCall]) -> list[Batch]:
    # Unlike msgpack, JSON can hold a directory's name that is not UTF-8.
    return [Batch(start, json.dumps(setting), msgspec.msgpack.encode(calls))] if calls else []


@functools.lru_cache(maxsize=256)
def _setting_in(packed: str) -> CallSetting:
    return CallSetting(*json.loads(packed))
