"""A stand-in Codex that holds a rollout open."""

import json
import os
import shlex
from datetime import datetime, timezone

from benchmarks.servers import Server, stand_in, wait_for

_CALL = {"input_tokens": 1000, "cached_input_tokens": 400, "output_tokens": 50}
_CALL_TOKENS = 1050


class Rollout:
    """In the scratch home, so that it is deleted with the server."""

    def __init__(self, server: Server, number: int) -> None:
        self._server, self.pane, self._calls = server, "", 0
        self._thread = f"01900000-0000-7000-8000-{number:012}"
        day = server.home / ".codex/sessions/2026/01/01"
        day.mkdir(parents=True, exist_ok=True)
        self._path = day / f"rollout-2026-01-01T00-00-00-{self._thread}.jsonl"
        meta = {"id": self._thread, "cwd": str(server.work), "cli_version": "0.177.3"}
        self._path.write_bytes(_line("session_meta", meta) + self._call())

    @property
    def total(self) -> int:
        return self._calls * _CALL_TOKENS

    def fill(self, whole: int, long_line: int) -> None:
        """One model call for each 8 kB of tool output."""
        output = _output(8 << 10)
        with self._path.open("ab") as file:
            for size, then in ((whole // 2, _output(long_line)), (whole, b"")):
                while file.tell() < size:
                    file.write(output + self._call())
                file.write(then)
            # Writing it back would otherwise go on during the measurements.
            os.fsync(file.fileno())

    def open(self) -> None:
        words = (shlex.quote(str(path)) for path in (stand_in.install(self._server), self._path))
        self.pane = self._server.window("exec {} 3>>{}".format(*words))
        wait_for(lambda: self._server.option(self.pane, "@agent-state") == "idle")

    def tokens(self) -> dict[str, int]:
        return dict(self._server.agent(self.pane)["tokens"])

    def append(self) -> None:
        with self._path.open("ab") as file:
            file.write(self._call())

    def _call(self) -> bytes:
        self._calls += 1
        so_far = {name: count * self._calls for name, count in _CALL.items()}
        usage = {"thread_id": self._thread, "usage": _CALL, "thread_token_usage": so_far}
        info = {"total_token_usage": so_far, "last_token_usage": _CALL}
        count = {"type": "token_count", "info": info}
        return _line("token_usage_record", usage) + _line("event_msg", count)


def _line(kind: str, payload: object) -> bytes:
    now = datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    record = {"timestamp": now, "ordinal": 0, "type": kind, "payload": payload}
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def _output(size: int) -> bytes:
    row = 'tests/test_parser.py:41: assert parse("a token") == expected\n'
    text = row * (size // len(row))
    return _line("response_item", {"type": "function_call_output", "output": text})
