"""Writes the lines in which Codex and Claude Code record a plan's limits."""

import json
import os
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

Line = dict[str, Any]
WEEK = 7 * 24 * 60


def line(kind: str, at: float, **fields: object) -> Line:
    stamp = datetime.fromtimestamp(at, timezone.utc).isoformat()
    return {"type": kind, "timestamp": stamp, **fields}


def window(used: object, resets_at: object, minutes: object = 300) -> Line:
    return {"used_percent": used, "window_minutes": minutes, "resets_at": resets_at}


def codex_reading(at: float, primary: object, secondary: object = None, **more: object) -> Line:
    limits = {"limit_id": "codex", "primary": primary, "secondary": secondary, **more}
    return line("event_msg", at, payload={"type": "token_count", "rate_limits": limits})


def codex_turn(at: float, turn_id: str) -> Line:
    return line("event_msg", at, payload={"type": "task_started", "turn_id": turn_id})


def claude_refusal(at: float, resets_at: float, limit: str = "five_hour") -> Line:
    quota = {"status": "rejected", "resetsAt": resets_at, "rateLimitType": limit}
    return line("assistant", at, isApiErrorMessage=True, apiErrorStatus=429, quotaLimits=quota)


def claude_turn(began: float, ended: float, model: str = "claude-opus-5-6") -> list[Line]:
    reply = {"model": model, "stop_reason": "end_turn", "content": "done"}
    return [line("user", began, message={"content": "go"}), line("assistant", ended, message=reply)]


def write_rollout(home: Path, thread: str, *lines: Line, **meta: object) -> Path:
    first = {**lines[0], "type": "session_meta", "payload": {"id": thread, **meta}}
    return _write(home / f"sessions/2026/01/01/rollout-2026-{thread}.jsonl", first, *lines)


def write_transcript(home: Path, session: str, *lines: Line) -> Path:
    return _write(home / f"projects/work/{session}.jsonl", *lines)


def _write(path: Path, *lines: Line) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each) + "\n" for each in lines))
    changed = datetime.fromisoformat(lines[-1]["timestamp"]).timestamp()
    os.utime(path, (changed, changed))
    return path
