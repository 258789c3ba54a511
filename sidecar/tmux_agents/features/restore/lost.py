"""Which agents are still lost: nobody has continued them, and the user has not moved on."""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.core.states import State
from tmux_agents.store.agent_rows import StoredAgent
from tmux_agents.watcher.roster import Roster

# A server whose agents worked for this long was no false start.
_MOVED_ON = 3600


async def find_lost(roster: Roster) -> list[StoredAgent]:
    """List the lost agents, oldest first. Of the history, it reads only what followed a loss."""
    lost = still_lost(roster.exited.lost(), roster.server)
    if lost:
        lost = _not_superseded(lost, roster.live_rows(), roster.server)
    if lost:
        async for later in roster.exited.since(min(row.info.since for row in lost)):
            if not (lost := _not_superseded(lost, [later], roster.server)):
                break
    return lost


def still_lost(rows: Sequence[StoredAgent], server: str) -> list[StoredAgent]:
    """List those of these agents that are lost, oldest first. `server` is this one."""
    lost = [row for row in rows if row.info.reason == "lost" and not row.info.remote]
    lost.sort(key=lambda row: (row.info.started, row.born))
    return _not_superseded(lost, rows, server)


def _not_superseded(
    lost: Sequence[StoredAgent], others: Sequence[StoredAgent], server: str
) -> list[StoredAgent]:
    worked = [
        row.info.started
        for row in others
        if row.server != server
        and (row.origin.last_seen or row.info.since) - row.info.started > _MOVED_ON
    ]
    return [
        row
        for row in lost
        if not any(_continues(other, row) for other in others)
        and not any(started >= row.info.since for started in worked)
    ]


def heir_of(agent_id: str, rows: Sequence[StoredAgent]) -> str:
    """Find the latest agent that continues this one, since a save can predate a restore."""
    current = next((row for row in rows if row.info.id == agent_id), None)
    for row in sorted(rows, key=lambda row: (row.info.state is State.EXITED, row.verdict.since)):
        if current and row.info.state is State.EXITED and _continues(row, current):
            current = row
    return current.info.id if current else agent_id


def _continues(later: StoredAgent, row: StoredAgent) -> bool:
    ended_before = later.info.state is State.EXITED and later.verdict.since <= row.verdict.since
    if later.server == row.server or ended_before:
        return False
    conversation = row.info.conversation_id
    # Its records tell of a conversation that it has left since, with /clear or /new.
    had = (later.info.conversation_id or "", *later.origin.records)
    return later.origin.resumed_from == row.info.id or bool(
        conversation and any(conversation in each for each in had)
    )
