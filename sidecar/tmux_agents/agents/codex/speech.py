"""Reads what was said in Codex's rollouts.

Only its events are read. The items that it sends to the model repeat them, among boilerplate.
"""

from __future__ import annotations

import glob
import math
import os
from collections.abc import Iterable, Iterator, Sequence

from tmux_agents.agents.codex.rollout import is_subagent
from tmux_agents.agents.codex.rollout_names import rollout_near, thread_in
from tmux_agents.agents.records import content_text, number_at, table_at, text_at, time_of
from tmux_agents.agents.speech import Labels, Opening, Said, Speech, parsed, spoken
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record, first_record
from tmux_agents.host.line_scan import Damage, Noise, scan_lines

# The editor extension puts the open files before this heading.
_REQUEST = "## My request for Codex:"


class CodexSpeech(Speech):
    noise = Noise(
        rb"""
        \{"timestamp":"[^"]*",(?:"ordinal":[0-9]+,)?"type":"(?:
            (?!event_msg")
          | event_msg","payload":\{"type":"(?:
                (?!user_message|agent_message|item_completed|thread_rolled_back)
              | item_completed"[^{]*\{(?<="item":\{)"type":"(?!UserMessage|AgentMessage)
            )
        )
        """
    )

    def __init__(self) -> None:
        # The names of the threads, by the config folder and then by their ids.
        self._names: dict[str, dict[str | None, str | None]] = {}

    def conversation_id(self, path: str) -> str:
        return thread_in(path) or text_at(_meta(path), "id") or path

    def opening(self, path: str) -> Opening | None:
        meta = _meta(path)
        return Opening(as_path(meta.get("cwd")), is_subagent(meta)) if "id" in meta else None

    def labels(self, home: str, path: str) -> Labels:
        if home not in self._names:
            index = parsed(scan_lines(os.path.join(home, "session_index.jsonl"), Damage()))
            self._names[home] = {text_at(r, "id"): text_at(r, "thread_name") for r in index}
        title = self._names[home].get(self.conversation_id(path))
        return Labels(title, text_at(table_at(_meta(path), "git"), "branch"))

    def unreadable(self, home: str) -> Iterable[str]:
        """Codex can be set to compress its old rollouts."""
        return glob.iglob(os.path.join(glob.escape(home), "sessions/*/*/*/rollout-*.jsonl.zst"))

    def is_known(self, record: Record) -> bool:
        return isinstance(record.get("payload"), dict)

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
            yield from scan_lines(file, damage, self.noise, end)

    def said(self, path: str, damage: Damage) -> list[Said]:
        said: list[Said] = []
        for record in parsed(self.lines([path], damage)):
            if message := self.said_in(record):
                said.append(message)
            elif _event(record).get("type") == "thread_rolled_back":
                # This is how 0.144 notes a rewind.
                prompts = [index for index, each in enumerate(said) if each.speaker == "user"]
                if prompts and (turns := number_at(_event(record), "num_turns")):
                    del said[prompts[-turns:][0] :]
        return said


def _meta(path: str) -> Record:
    return table_at(first_record(path) or {}, "payload")


def _event(record: Record) -> Record:
    return table_at(record, "payload") if record.get("type") == "event_msg" else {}


def _history(path: str) -> dict[str, float]:
    """Return a rollout and those that it continues, newest first, with where each one's part ends.

    In 0.177 a rewind or a fork starts a file that only points to the turns before it.
    """
    ends = {path: math.inf}
    while True:
        base = table_at(_meta(path), "history_base")
        name = text_at(base, "thread_id")
        earlier = rollout_near(path, name) if name else None
        if earlier is None or earlier in ends:
            return ends
        path, ends[earlier] = earlier, number_at(base, "end_byte_offset")
