"""A stand-in with Claude Code's records, whose vendor has usage limits and overloads."""

import json
import sys
import time
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from harness import composer
from harness.server import ROOT, Server
from harness.waiting import wait_for

PROGRAM = """
import json, os, re, sys, time
from pathlib import Path
sys.path.insert(0, {sidecar!r})
from tmux_agents.ui.demo import demo_stand_in, script, stand_in_record

HOME, NAME = Path(os.environ["CLAUDE_CONFIG_DIR"]), sys.argv[-1]

def read(name):
    return float((HOME / name).read_text()) if (HOME / name).exists() else 0

def steps_for(prompt, seconds, slow_seconds):
    if found := re.match(r"limit (\\d+)", prompt):
        (HOME / "reset").write_text(str(int(time.time()) + int(found[1])))
    refusal = "limit" if read("reset") > time.time() else "overload" if read("overloaded") else None
    call = dict(name=NAME, text=prompt.strip(), time=time.time(), refusal=refusal)
    with (HOME / "calls").open("a") as log:
        print(json.dumps(call), file=log)
    pause = read("pause") or 0.1
    if refusal:
        return [script.Think(pause), script.Fail(refusal)]
    return script.steps_for(prompt, pause, 300)

def fail(self, error):
    more = {{"apiErrorStatus": 529}} if error == "overload" else {{}}
    if error == "limit":
        quota = {{"status": "rejected", "resetsAt": read("reset")}}
        more = {{"apiErrorStatus": 429, "apiError": "usage_limit_reached"}}
        more |= {{}} if read("silent") else {{"quotaLimits": quota}}
    self._add("assistant", {{"content": error}}, isApiErrorMessage=True, **more)
    self._set_status("idle")

demo_stand_in.steps_for, stand_in_record.Record.fail = steps_for, fail
sys.argv[1:] = ["--record", str(HOME)]
demo_stand_in.main()
"""


class Account:
    """A prompt `limit N` uses up its allowance for N seconds. A turn takes 0.1 s."""

    def __init__(self, server: Server, name: str = "account") -> None:
        self._server, self._home = server, server.folder / name
        self._home.mkdir()
        (self._home / "calls").touch()
        self._program = server.folder / "subscriber.py"
        if not self._program.exists():
            self._program.write_text(PROGRAM.format(sidecar=str(ROOT / "sidecar")))
            screen = composer.profile_without_answers().replace("demo_stand_in", "subscriber")
            server.add_profile("subscriber", f'records = "claude"\n{screen}')
            server.load()

    def start(self, *names: str) -> list[str]:
        """Start agents of this account under these names, and return their panes."""
        server = self._server
        command = f"CLAUDE_CONFIG_DIR={self._home} {sys.executable} -I {self._program}"
        panes = [server.window(f"exec env {command} {name}") for name in names]
        for pane, name in zip(panes, names, strict=True):
            server.wait_state(pane, "idle")
            server.request("rename", {"target": pane, "name": name})
        return panes

    def set(self, **values: float) -> None:
        """Set `overloaded`, `reset`, the seconds of a turn's `pause`, or `silent` for no time."""
        for name, value in values.items():
            Path(self._home, "next").write_text(str(value))
            Path(self._home, "next").rename(self._home / name)

    def show(self, status: str, **more: object) -> None:
        """Change the status file of the account's only agent, as a dialog or a command would."""
        [file] = self._home.glob("sessions/*.json")
        changes = {"status": status, "statusUpdatedAt": int(time.time() * 1000), **more}
        file.write_text(json.dumps(json.loads(file.read_text()) | changes))

    def record(self, kind: str, **fields: object) -> None:
        """Add an entry to the account's only transcript."""
        [file] = self._home.glob("projects/demo/*.jsonl")
        entry = {"type": kind, "timestamp": datetime.now(timezone.utc).isoformat(), **fields}
        with file.open("a") as lines:
            print(json.dumps(entry), file=lines)

    def calls(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (self._home / "calls").read_text().split("\n")[:-1]]

    def prompts(self, name: str) -> list[str]:
        return [call["text"] for call in self.calls() if call["name"] == name]

    def wait_prompts(self, name: str, *expected: str, timeout: float = 30) -> None:
        """It reads only the vendor's log, so it wakes no sidecar."""
        __tracebackhide__ = True
        wait_for(lambda: len(self.prompts(name)) >= len(expected), timeout, self.calls)
        assert self.prompts(name) == list(expected)


def post(server: Server, target: str, text: str, **more: object) -> dict[str, Any]:
    """Send as `send` does, without the cost of starting it."""
    reply = server.request("send", {"target": target, "text": text, **more})
    assert "answer" in reply, reply
    return reply["answer"]["message"]


def outbox(server: Server, name: str | None = None) -> list[dict[str, Any]]:
    listed = server.request("outbox", {}).get("answer") or server.json("outbox")
    return [message for message in listed["messages"] if name in (None, message["to"])]


def wait_outbox(server: Server, name: str, *expected: tuple[str, str | None]) -> list[Any]:
    """Wait until an agent's undelivered messages have these statuses and reasons."""
    __tracebackhide__ = True

    def matching() -> list[Any] | None:
        left = [message for message in outbox(server, name) if message["status"] != "delivered"]
        return [left] if [(m["status"], m["reason"]) for m in left] == list(expected) else None

    return wait_for(matching, 30, lambda: outbox(server, name))[0]


def queue_behind_draft(server: Server, pane: str, *texts: str) -> None:
    """Send messages so that all of them are waiting when the first one goes."""
    server.tmux.text(pane, "draft")
    server.wait_text(pane, "draft")
    for text in texts:
        post(server, pane, text)
    server.keys(pane, "C-u")
