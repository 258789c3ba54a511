"""Runs a command of ours in a process of its own, which gives its memory back when it ends."""

from __future__ import annotations

import json
import subprocess

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer
from tmux_agents.host.installation import launcher


def run_own_command(*words: str, stdin: bytes = b"") -> Answer:
    """Return the command's JSON, or raise the failure that it reports."""
    argv = [*launcher(), "--json", *words]
    done = subprocess.run(argv, input=stdin, capture_output=True, cwd="/", check=False)
    answer: Answer = json.loads(done.stdout)
    if done.returncode:
        raise Failure(answer["error_detail"]["code"], answer["error"])
    return answer
