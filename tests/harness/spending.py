"""Writes records of model calls into a scratch home, and runs `usage` on them in this process."""

import contextlib
import io
import json
import os
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from tmux_agents.host.paths import ServerPaths
from tmux_agents.ui.call import Call
from tmux_agents.ui.cli.parser import parse
from tmux_agents.ui.usage.command import usage

NOON = "2026-12-20T12:00:00.000Z"
# These have the same list prices in every version of the price list that we install.
OPUS, SONNET, GPT = "claude-opus-4-5", "claude-sonnet-4-5", "gpt-5.5"


def stamp(at: float) -> str:
    return datetime.fromtimestamp(at, timezone.utc).isoformat()


def claude_call(key: str, at: str = NOON, model: str = OPUS, cwd: object = "/", **counts: Any):
    counts = {"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 50, **counts}
    message = {"id": key, "role": "assistant", "model": model, "usage": counts}
    return {"message": message, "type": "assistant", "timestamp": at, "cwd": str(cwd)}


def write_lines(path: Path, *lines: object) -> Path:
    """Append records. Bytes are written as they are."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        for line in lines:
            is_raw = isinstance(line, bytes)
            file.write(line if is_raw else json.dumps(line, separators=(",", ":")).encode() + b"\n")
    return path


class Home:
    def __init__(self, folder: Path, monkeypatch) -> None:
        self.folder = folder
        for name in [name for name in os.environ if name.endswith(("_HOME", "_DIR"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HOME", str(folder))
        self.cache = folder / ".cache/tmux-agents/usage/calls-1.sqlite"

    def transcript(self, name: str, *lines: object) -> Path:
        return write_lines(self.folder / ".claude/projects/-work" / f"{name}.jsonl", *lines)

    def rollout(self, name: str, *lines: object) -> Path:
        day = self.folder / ".codex/sessions/2026/12/20"
        return write_lines(day / f"rollout-2026-12-20T12-00-00-{name}.jsonl", *lines)

    def configure(self, text: str) -> None:
        path = self.folder / ".config/tmux-agents/config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    def usage(self, *words: str) -> dict[str, Any]:
        call = Call(ServerPaths(str(self.folder / "no-server")), as_json=True, server_named=True)
        call.arguments = parse("usage", list(words))
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            assert usage(call) == 0
        return json.loads(printed.getvalue())

    def rows(self, field: str, *words: str) -> dict[str, Any]:
        return {row["key"]: row[field] for row in self.usage(*words)["rows"]}
