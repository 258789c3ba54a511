"""Has a hand-over written by a process of its own, which runs `work_so_far.py`."""

from __future__ import annotations

import json
import subprocess
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import counted
from tmux_agents.host.installation import launcher

_PATIENCE = 300


@dataclass(frozen=True)
class HandOverOrder:
    # These describe the agent whose work is handed over.
    kind: str
    label: str
    record: str
    directory: str
    # What its pane shows, which is used if it has no record.
    shown: str | None = None
    # Why its last turn is unfinished.
    unfinished: str | None = None
    next_step: str | None = None
    new_branch: str | None = None


def write_hand_over(order: HandOverOrder) -> tuple[str | None, list[str]]:
    """Return the text, or None if nothing that was said can be read, and warnings. This is slow."""
    command, given = [*launcher(), "fork", "--write-hand-over"], json.dumps(vars(order)).encode()
    try:
        ended = subprocess.run(
            command, input=given, capture_output=True, timeout=_PATIENCE, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure("internal", f"the hand-over could not be written: {error}") from error
    if ended.returncode:
        cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Failure("internal", f"the hand-over could not be written: {cause}")
    text, damaged = json.loads(ended.stdout)
    skipped = f"the hand-over skips {counted(damaged, 'damaged line')} of {order.record}"
    return text, [skipped] if damaged else []
