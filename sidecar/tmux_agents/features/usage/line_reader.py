"""Reads a whole JSON Lines file for a meter, nearly as fast as the system gives the bytes."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec

from tmux_agents.agents.metering import Meter
from tmux_agents.host.json_lines import parse

_BUFFER = 1 << 17
_LONGEST_LINE = 8 << 20
_BRACE, _END = b"}\n"


class LineReader:
    def __init__(self, meter: Meter[Any]) -> None:
        self._meter, self._decode = meter, msgspec.json.Decoder(meter.line_type).decode
        self.damaged = 0
        # The last line is incomplete. That is no damage while the agent is still writing it.
        self.is_cut = False

    def read(self, path: str) -> Iterator[object]:
        """Yield the records, each as the meter's `line_type`."""
        decode, pattern = self._decode, self._meter.passed_over
        is_passed_over = pattern.match if pattern else lambda _: False
        with open(path, "rb", buffering=_BUFFER) as file:
            for line in iter(functools.partial(file.readline, _LONGEST_LINE), b""):
                if is_passed_over(line) and line[-2] == _BRACE and line[-1] == _END:
                    continue
                try:
                    yield decode(line)
                except (ValueError, RecursionError):
                    yield from self._unusual_line(line, file)

    def _unusual_line(self, line: bytes, file: BinaryIO) -> Iterator[object]:
        if len(line) == _LONGEST_LINE and not line.endswith(b"\n"):
            self.damaged += self._skip_long_line(line, file)
        elif record := parse(line):
            # JavaScript can cut a text between the halves of an emoji, which only msgspec refuses.
            try:
                yield self._decode(json.dumps(record, ensure_ascii=False).encode(errors="replace"))
            except (ValueError, RecursionError):
                self.damaged += 1
        elif line.endswith(b"\n"):
            self.damaged += not line.isspace()
        else:
            self.is_cut = not line.isspace()

    def _skip_long_line(self, piece: bytes, file: BinaryIO) -> bool:
        """Read to the end of the line, and return whether it may have held a call."""
        pattern, has_needle = self._meter.passed_over, False
        is_passed_over = pattern and pattern.match(piece)
        while piece:
            has_needle = has_needle or any(needle in piece for needle in self._meter.needles)
            piece = b"" if piece.endswith(b"\n") else file.readline(_BUFFER)
        return has_needle and not is_passed_over
