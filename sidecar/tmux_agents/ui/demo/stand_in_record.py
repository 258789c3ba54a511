"""Writes a stand-in's record, from which the board and the monitor tell what it is doing.

The record has Claude Code's format, so the demo needs no reader of its own.
"""

from __future__ import annotations

import json
import os
import time
import uuid
from datetime import datetime, timezone
from pathlib import Path

MODEL, CONTEXT_WINDOW = "scripted", 200_000
# Made-up token counts: what the context starts with, and what each step reads and writes.
_FIRST_CONTEXT, _READ_IN_A_STEP, _WRITTEN_IN_A_STEP = 9000, 1400, 180


class Record:
    """With no folder, it writes nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._id = folder, str(uuid.uuid4())
        self._started, self._prompted = time.time(), 0.0
        self._context, self._call = _FIRST_CONTEXT, ""
        self._set_status("idle")

    def prompt(self, text: str) -> None:
        self._prompted = time.time()
        self._add("user", {"content": text})
        self._set_status("busy")

    def call(self, tool: str, subject: str) -> None:
        self._call = str(uuid.uuid4())
        arguments = {"command" if tool == "Bash" else "file_path": subject}
        block = {"type": "tool_use", "id": self._call, "name": tool, "input": arguments}
        self._reply([block], "tool_use")

    def ask(self, *, for_permission: bool) -> None:
        self._set_status("waiting", "permission prompt" if for_permission else "input needed")

    def go_on(self) -> None:
        self._set_status("busy")

    def result(self) -> None:
        self._add("user", {"content": [{"type": "tool_result", "tool_use_id": self._call}]})

    def finish(self, reply: str) -> None:
        self._reply([{"type": "text", "text": reply}], "end_turn")
        self._set_status("idle")

    def fail(self, error: str) -> None:
        self._add("assistant", {"content": error}, isApiErrorMessage=True)
        self._set_status("idle")

    def interrupt(self) -> None:
        self._add("user", {"content": "[Request interrupted by user]"})
        self._set_status("idle")

    def _reply(self, content: object, stop_reason: str) -> None:
        usage = {
            "cache_read_input_tokens": self._context,
            "input_tokens": _READ_IN_A_STEP,
            "output_tokens": _WRITTEN_IN_A_STEP,
        }
        self._context = sum(usage.values())
        message = {"model": MODEL, "content": content, "stop_reason": stop_reason, "usage": usage}
        self._add("assistant", message)

    def _add(self, author: str, message: object, **more: object) -> None:
        now = datetime.now(timezone.utc).isoformat()
        entry = {"type": author, "uuid": str(uuid.uuid4()), "timestamp": now, "message": message}
        self._write(f"projects/demo/{self._id}.jsonl", "a", entry | more)

    def _set_status(self, status: str, waiting_for: str | None = None) -> None:
        times = {
            "startedAt": self._started,
            "promptedAt": self._prompted,
            "statusUpdatedAt": time.time(),
        }
        entry = {
            "pid": os.getpid(),
            "sessionId": self._id,
            "status": status,
            "waitingFor": waiting_for,
        }
        entry |= {name: int(seconds * 1000) for name, seconds in times.items()}
        self._write(f"sessions/{os.getpid()}.json", "w", entry)

    def _write(self, name: str, mode: str, entry: object) -> None:
        # When the demo has ended and removed the folder, it must not come back.
        if self._folder and self._folder.is_dir():
            path = self._folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(mode, encoding="utf-8") as file:
                file.write(json.dumps(entry) + "\n")
