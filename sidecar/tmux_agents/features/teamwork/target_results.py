"""Doing one thing to several agents at the same time, with a result for each."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer
from tmux_agents.features.teamwork.deadlocks import RingOfWaits
from tmux_agents.watcher.roster import Roster

_CUT_SHORT = "this wait ended with the one that met a deadlock. Nothing was cancelled"


async def result_for_each(
    roster: Roster, agent_ids: Sequence[str], act: Callable[[str], Awaitable[Answer]]
) -> Answer:
    """Call `act` with each id, and answer in the shape that `spawn` gives for several agents.

    One agent's failure is only its own result. A deadlock among waits also ends the other waits,
    because the agents in the ring have been told that the caller is about to hear of it.
    """
    # An agent that dies as it starts is forgotten, and must still get its result.
    before = [roster.info_of(agent_id) for agent_id in agent_ids]
    jobs = [asyncio.ensure_future(act(agent_id)) for agent_id in agent_ids]
    try:
        for finished in asyncio.as_completed(jobs):
            try:
                await finished
            except RingOfWaits:
                break
            except Failure:
                continue
        results = [_result(roster, *pair) for pair in zip(before, jobs, strict=True)]
    finally:
        for job in jobs:
            job.cancel()
    return answer_for_several(results)


def answer_for_several(results: list[Answer]) -> Answer:
    warnings = [f"{each['agent']['name']}: {w}" for each in results for w in each["warnings"]]
    return {"agents": [each["agent"] for each in results], "results": results, "warnings": warnings}


def _result(roster: Roster, agent: AgentInfo, job: asyncio.Future[Answer]) -> Answer:
    try:
        answer = job.result() if job.done() else Failure("deadlock", _CUT_SHORT).as_json()
    except Failure as failure:
        answer = failure.as_json()
    with contextlib.suppress(Failure):
        agent = roster.info_of(agent.id)
    return {"agent": agent.as_json(), "warnings": [], **answer}
