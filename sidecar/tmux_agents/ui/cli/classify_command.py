"""The `classify` command, which applies a profile to screens from stdin without using tmux."""

from __future__ import annotations

import json
import sys

from tmux_agents.agents.config import Config, load_config
from tmux_agents.core.errors import Failure
from tmux_agents.core.screens.classify import classify
from tmux_agents.core.screens.reading import View
from tmux_agents.ui.call import Call


def classify_screens(call: Call) -> int:
    """Print one line for each input line, even a wrong one, so that the two stay in step."""
    config, status = load_config(), 0
    call.warn(config.problems)
    for number, line in enumerate(sys.stdin.buffer, 1):
        if line.strip():
            try:
                answer = _classify_line(config, line)
            except Failure as failure:
                call.warn([f"line {number}: {failure}"])
                unknown = {"state": "unknown", "composer": "absent", "ready": False}
                answer, status = {**unknown, "reason": None, "rule": None, **failure.as_json()}, 1
            print(json.dumps(answer), flush=True)
    return status


def _classify_line(config: Config, line: bytes) -> dict[str, object]:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise Failure("usage", f"not JSON: {error}") from error
    match fields:
        case {"agent": str(kind), "screen": str(screen)}:
            profile = config.profiles.get(kind.lower())
        case _:
            raise Failure("usage", 'each line is an object with the strings "agent" and "screen"')
    if profile is None:
        raise Failure("not_found", f"no profile for {kind!r}; known: {', '.join(config.profiles)}")
    match fields.get("cursor"), fields.get("title") or "", fields.get("cursor_visible"):
        case (None | [int(), int()]) as cursor, str(title), (None | bool()) as visible:
            view = View(screen, title, (cursor[0], cursor[1]) if cursor else None, visible)
        case _:
            raise Failure("usage", '"title" is a string, "cursor" [x, y], "cursor_visible" a bool')
    reading = classify(profile.screen, view)
    return {key: getattr(reading, key) for key in ("state", "reason", "composer", "ready", "rule")}
