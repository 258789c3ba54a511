"""A stand-in for nfx, written from its documentation. The prompt's first word picks the run."""

import json
from pathlib import Path
from typing import Any

from harness.server import Server

PROGRAM = r"""#!/usr/bin/env python3
import argparse, json, os, signal, subprocess, sys, time
parser = argparse.ArgumentParser()
parser.add_argument("--add-dir")
ask = parser.add_subparsers(required=True).add_parser("ask")
for flag in ("--stream-json", "--auto", "--yolo", "--no-save", "--continue-recovery"):
    ask.add_argument(flag, action="store_true")
ask.add_argument("--resume-id")
ask.add_argument("prompt", nargs="?")
given = parser.parse_args()
prompt = "continued" if given.continue_recovery else given.prompt or sys.stdin.read()
word, session = prompt.split()[0], given.resume_id or f"sess_Ab{os.getpid()}"
if word == "deaf":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
with open(os.path.expanduser("~/nfx-runs"), "a") as log:
    print(json.dumps({**vars(given), "prompt": prompt, "pid": os.getpid()}), file=log)

def emit(t, **fields):
    print(json.dumps({"v": 1, "t": t, **fields}), flush=True)

def end(status, output="", **fields):
    emit("run_end", output=output, exit_code=status, model="m-1", session_id=session, **fields)
    sys.exit(status)

mode = "yolo" if given.yolo else "auto" if given.auto else "ask"
emit("run_start", model="m-1", session_id=session, cwd=os.getcwd(), permission_mode=mode)
emit("step", n=1)
if word in ("slow", "deaf"):
    try:
        emit("tool_start", call_id="c", name="shell", args={"command": "make all"})
        time.sleep(300)
    except KeyboardInterrupt:
        sys.exit(130)
if word == "fail":
    end(1, error_detail={"code": "permission_required", "retryable": False})
if word == "pause":
    emit("recovery", state="paused", kind="network", attempt=3, attempt_limit=3, message="offline")
    end(1, error_detail={"code": "provider", "retryable": True})
if word == "noise":
    print("not json\n[1]\n{\"t\": \"text\", \"delta\": 5}\n" + "x" * (17 << 20), flush=True)
    os.write(2, b"a warning \xff\x1b[2J\n")
    emit("novelty")
    emit("text", delta="plain \x1b]2;a title\x07\x1b[3")
    emit("text", delta="1mwords")
    # This keeps the pipes open, and no run_end follows.
    subprocess.Popen(["sleep", "300"])
    sys.exit(0)
emit("text", delta=f"Got {prompt[:20]}")
end(0, f"Got {prompt[:20]}")
"""


def install(server: Server) -> None:
    program = server.folder / "bin" / "nfx"
    program.write_text(PROGRAM)
    program.chmod(0o755)


def runs(server: Server) -> list[dict[str, Any]]:
    return [json.loads(line) for line in Path(server.home, "nfx-runs").read_text().splitlines()]
