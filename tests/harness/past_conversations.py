"""Writes the records of conversations that no agent of ours had."""

import json
import os
import time
import uuid
from pathlib import Path


def write_record(path: Path, lines: list[dict | bytes], age: float = 0, **how: object) -> Path:
    """`how` goes to `json.dumps`. Bytes are written as they are."""
    how = {"separators": (",", ":"), "ensure_ascii": False, **how}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for line in lines:
            file.write(
                line if isinstance(line, bytes) else json.dumps(line, **how).encode() + b"\n"
            )
    os.utime(path, (time.time() - age,) * 2)
    return path


def claude_line(kind: str, content: object, **more: object) -> dict:
    message = {"role": kind, "content": content}
    return {"type": kind, "message": message, "cwd": "/src/shop", "gitBranch": "main", **more}


def claude_conversation(home: Path, *lines: str | dict | bytes, age: float = 0, **how) -> Path:
    """A text is a prompt. The file is named for the conversation's id."""
    records = [claude_line("user", each) if isinstance(each, str) else each for each in lines]
    return write_record(home / f".claude/projects/p/{uuid.uuid4()}.jsonl", records, age, **how)


def codex_event(kind: str, **fields: object) -> dict:
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def codex_conversation(
    home: Path, *prompts: str, age: float = 0, rollout: str = "", **meta: object
) -> str:
    """Return the thread's id. `rollout` is the id that a rewind adds to the file's name."""
    meta = {"id": str(uuid.uuid4()), "cwd": "/src/api", **meta}
    name = "_".join(filter(None, (meta["id"], rollout)))
    lines = [{"type": "session_meta", "payload": meta}]
    lines += [codex_event("user_message", message=prompt) for prompt in prompts]
    path = home / f".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{name}.jsonl"
    write_record(path, lines, age)
    return meta["id"]
