"""Keeping agents from waiting for each other for ever."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from tmux_agents.core.errors import Failure
from tmux_agents.features.teamwork.agent_policy import Caller, check_other
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

_T = TypeVar("_T")
# Lists the ids of the agents that a wait now depends on.
_Awaited = Callable[[], list[str]]


class RingOfWaits(Failure):
    """Tells one of the agents that wait for each other."""

    def __init__(self, you: str, ring: list[str], advice: str) -> None:
        others = " and ".join(name for name in ring if name != you)
        super().__init__("deadlock", f"you and {others} are waiting for each other. {advice}")


class AgentWaits:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        # Who waits for whom. The key is a future that ends that wait.
        self._waits: dict[asyncio.Future[Failure], tuple[Caller, _Awaited]] = {}

    async def wait(
        self,
        caller: Caller | None,
        target: LiveAgent,
        job: Coroutine[Any, Any, _T],
        others: _Awaited = list,
    ) -> _T:
        """Await `job`, unless that makes agents wait for each other. Then all of them are told.

        `others` lists the agents that must be done before the target can begin, as in a chain.
        """
        if caller is None:
            return await job
        broken = asyncio.Future[Failure]()
        task = asyncio.ensure_future(job)
        try:
            # A wait that is over at its first look holds nobody up.
            await asyncio.sleep(0)
            if task.done():
                return task.result()
            check_other(caller, target.id, target.name)
            for agent_id in (target.id, *others()):
                self._break_ring(caller, agent_id)
            self._waits[broken] = (caller, lambda: [target.id, *others()])
            either: list[asyncio.Future[Any]] = [task, broken]
            with self._watcher.waiting(caller.id):
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise broken.result()
            return task.result()
        finally:
            task.cancel()
            self._waits.pop(broken, None)

    def _break_ring(self, caller: Caller, target_id: str) -> None:
        """Whoever would close a ring of waits gives way, and the others may wait again."""
        ring = self._path(target_id, caller.id, set())
        if not ring:
            return
        names = [caller.name, *(self._waits[wait][0].name for wait in ring)]
        for wait in ring:
            advice = f"{caller.name} has been told to finish its turn. Wait again; do not resend"
            wait.set_result(RingOfWaits(self._waits[wait][0].name, names, advice))
        advice = "Do not wait: give your answer and end your turn. What you sent stays queued"
        raise RingOfWaits(caller.name, names, advice)

    def _path(
        self, start: str, goal: str, seen: set[asyncio.Future[Failure]]
    ) -> list[asyncio.Future[Failure]] | None:
        """Find the waits that lead from one agent to another."""
        if start == goal:
            return []
        for wait, (caller, awaited) in self._waits.items():
            if caller.id == start and wait not in seen and not wait.done():
                seen.add(wait)
                for agent_id in awaited():
                    if (rest := self._path(agent_id, goal, seen)) is not None:
                        return [wait, *rest]
        return None
