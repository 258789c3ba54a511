"""Stores live and exited agents. No text from a conversation is kept."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass, replace
from typing import Any

from tmux_agents.core.agent_info import AgentInfo, agent_info_of
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.core.layout import Place
from tmux_agents.core.origin import Origin
from tmux_agents.core.states import State
from tmux_agents.store.history import KEPT
from tmux_agents.store.store import Store

_REMEMBERED = ("since", "turn", "interrupted_at", "failed_at", "resting_screen", "cleared_at")


@dataclass(frozen=True)
class StoredAgent:
    info: AgentInfo
    # Pane ids and pids repeat, so a row names its tmux server and its process's start.
    server: str
    born: int
    verdict: Verdict
    origin: Origin


class AgentRows:
    def __init__(self, store: Store) -> None:
        self._store = store

    def save(self, agent: StoredAgent) -> None:
        """Save an agent. An exited agent counts as live until it is known why it exited."""
        info = replace(agent.info, task=None, detail=None)
        live = info.state is not State.EXITED or info.reason is None
        exited = agent.verdict.since if info.state is State.EXITED else None
        memory = {name: getattr(agent.verdict, name) for name in _REMEMBERED}
        place = agent.origin.place
        origin = {**vars(agent.origin), "place": vars(place) if place else None}
        texts = map(json.dumps, (info.as_fields(), memory, origin))
        row = (info.id, agent.server, live, exited, agent.born, *texts)
        self._store.pin("agents", info.id, wanted=False)
        self._store.write(("INSERT OR REPLACE INTO agents VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row))
        self._store.pin("agents", info.id, wanted=live)

    def delete(self, agent_id: str) -> None:
        self._store.pin("agents", agent_id, wanted=False)
        self._store.write(("DELETE FROM agents WHERE id = ?", (agent_id,)))

    def live(self) -> list[StoredAgent]:
        return self._select("live")

    def exited(self, start: int = 0, count: int = -1) -> list[StoredAgent]:
        """Return the agents that have exited, most recent first. By default that is all of them."""
        ordered = "exited >= ? ORDER BY exited DESC LIMIT ? OFFSET ?"
        return self._select(ordered, time.time() - KEPT, count, start)

    def lost(self) -> list[StoredAgent]:
        """Return the agents that ended with a tmux server, without parsing any other row."""
        # A quote inside a value is escaped, so only the key itself can match.
        condition = """exited >= ? AND instr(info, '"reason": "lost"') ORDER BY exited DESC"""
        return self._select(condition, time.time() - KEPT)

    def config_dirs(self) -> list[tuple[str, str]]:
        """Return each kind with each config folder that a variable has chosen for it."""
        columns = "json_extract(info, '$.kind'), json_extract(origin, '$.home')"
        has_one = """instr(origin, '"home": "') AND json_valid(info) AND json_valid(origin)"""
        each_once = f"{has_one} GROUP BY {columns}"
        return self._store.read(
            "agents", columns, each_once, (), lambda *row: (str(row[0]), str(row[1]))
        )

    def count_exited(self) -> int:
        return self._store.count("agents", "exited >= ?", [time.time() - KEPT])

    def get(self, agent_id: str) -> StoredAgent | None:
        return next(iter(self._select("id = ?", agent_id)), None)

    def _select(self, condition: str, *values: object) -> list[StoredAgent]:
        columns = "server, born, info, memory, origin"
        return self._store.read("agents", columns, condition, values, _agent)


def origin_of(fields: dict[str, Any]) -> Origin:
    words = {key: tuple(fields.get(key, ())) for key in ("kept", "records", "withheld")}
    flags = tuple(map(tuple, fields.get("flags", ())))
    place = from_known_fields(Place, fields["place"]) if fields.get("place") else None
    return from_known_fields(Origin, fields, flags=flags, place=place, **words)


def _agent(
    server: str, born: int, info_json: str, memory_json: str, origin_json: str
) -> StoredAgent:
    info = agent_info_of(json.loads(info_json))
    memory = json.loads(memory_json)
    verdict = from_known_fields(
        Verdict, memory, state=info.state, source=info.source, reason=info.reason
    )
    return StoredAgent(info, server, born, verdict, origin_of(json.loads(origin_json)))
