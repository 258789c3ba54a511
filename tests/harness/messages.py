"""Sending messages in a test, and the obstacles that real agents put in their way."""

import json
import struct
import zlib

from harness.lab import kind_of
from harness.settings import write
from harness.waiting import wait_for

# It logs each prompt that it is asked about, and refuses a secret the first time that it sees it.
_HOOK = """#!/bin/sh
asked=$(jq -c .prompt)
before=$(grep -cxF -- "$asked" "$0.log")
printf '%s\\n' "$asked" >>"$0.log"
case $asked in *PONDER*) sleep 3 ;; esac
case $before$asked in
0*SECRET*) echo "That holds a secret." >&2 && exit 2 ;;
*HALT*) echo '{"continue": false, "stopReason": "Not today."}' ;;
esac
"""


def send(server, pane, text, *flags):
    return json.loads(server.cli("send", pane, "--json", *flags, input=text, check=False).stdout)


def outcome(message):
    return message["status"], message["reason"]


def listed(server, message):
    return next(m for m in server.json("outbox")["messages"] if m["id"] == message["id"])


def wait_status(server, pane, message, status, reason=None):
    wait_for(
        lambda: outcome(listed(server, message)) == (status, reason),
        30,
        lambda: f"{listed(server, message)}\n{server.screen(pane)}",
    )


def composer_of(server, pane):
    return server.json("explain", pane)["evidence"]["reading"]["composer"]


def add_refusing_hook(lab, agent):
    hook = lab.folder / "hook"
    hook.write_text(_HOOK)
    hook.chmod(0o755)
    hook.with_suffix(".log").touch()
    kind = kind_of(agent)
    event = "BeforeAgent" if kind == "gemini" else "UserPromptSubmit"
    file = lab.home / f".{kind}" / ("hooks.json" if kind == "codex" else "settings.json")
    settings = json.loads(file.read_text()) if file.exists() else {}
    settings["hooks"] = {event: [{"hooks": [{"type": "command", "command": str(hook)}]}]}
    file.write_text(json.dumps(settings))


def ready_with_refusing_hook(lab, agent, files=None):
    lab.load()
    for name, content in (files or {}).items():
        write(lab, name, content)
    add_refusing_hook(lab, agent)
    pane = lab.start(agent)
    if kind_of(agent) == "codex":
        lab.trust_hooks(pane)
    lab.wait_state(pane, "idle", timeout=60)
    return pane


def asked_of_hook(lab):
    return [json.loads(line).strip() for line in (lab.folder / "hook.log").read_text().splitlines()]


def write_picture(path):
    def chunk(kind, data):
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes(4)))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))
