"""Reads what was said in Codex's rollouts.

Only its events are read. The items that it sends to the model repeat them, among boilerplate.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence

from tmux_agents.agents.codex.rollout_names import rollout_near
from tmux_agents.agents.records import content_text, number_at, table_at, text_at, time_of
from tmux_agents.agents.speech import Said, Speech, parsed, spoken
from tmux_agents.host.json_lines import Record, first_record
from tmux_agents.host.line_scan import Damage, scan_lines

_HEAD = 300
# A quote inside a JSON string is escaped, so no message can imitate these.
_SILENT = re.compile(
    rb"""
    "type":"(?:
        (?!event_msg")\w+","payload":
      | (?<="payload":\{"type":")(?!user_message|agent_message|item_completed|thread_rolled_back)
      | (?<="item":\{"type":")(?!UserMessage|AgentMessage)
    )
    """,
    re.VERBOSE,
)
# The editor extension puts the open files before this heading.
_REQUEST = "## My request for Codex:"


class CodexSpeech(Speech):
    def may_speak(self, line: bytes) -> bool:
        return _SILENT.search(line, 0, _HEAD) is None

    def said_in(self, record: Record) -> Said | None:
        event = _event(record)
        item = table_at(event, "item") if event.get("type") == "item_completed" else event
        text = content_text(item.get("message") or item.get("content"))
        match item.get("type"):
            case "user_message" | "UserMessage":
                return spoken("user", text.rpartition(_REQUEST)[2], time_of(record))
            case "agent_message" | "AgentMessage":
                return spoken("agent", text, time_of(record))
        return None

    def lines(self, paths: Sequence[str], damage: Damage) -> Iterator[bytes]:
        ends: dict[str, float] = {}
        for path in paths:
            for file, end in reversed(_history(path).items()):
                ends[file] = max(end, ends.get(file, 0))
        for file, end in ends.items():
            yield from scan_lines(file, damage, self.may_speak, end)

    def said(self, path: str) -> list[Said]:
        said: list[Said] = []
        for record in parsed(self.lines([path], Damage())):
            if message := self.said_in(record):
                said.append(message)
            elif _event(record).get("type") == "thread_rolled_back":
                # This is how 0.144 notes a rewind.
                prompts = [index for index, each in enumerate(said) if each.speaker == "user"]
                if prompts and (turns := number_at(_event(record), "num_turns")):
                    del said[prompts[-turns:][0] :]
        return said


def _event(record: Record) -> Record:
    return table_at(record, "payload") if record.get("type") == "event_msg" else {}


def _history(path: str) -> dict[str, float]:
    """Return a rollout and those that it continues, newest first, with where each one's part ends.

    In 0.177 a rewind or a fork starts a file that only points to the turns before it.
    """
    ends = {path: math.inf}
    while True:
        base = table_at(first_record(path) or {}, "payload", "history_base")
        name = text_at(base, "thread_id")
        earlier = rollout_near(path, name) if name else None
        if earlier is None or earlier in ends:
            return ends
        path, ends[earlier] = earlier, number_at(base, "end_byte_offset")
