"""The request behind `adopt`."""

from __future__ import annotations

import asyncio
import time
from dataclasses import dataclass

from tmux_agents.agents.profiles import Profile
from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import Pane
from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.core.states import State
from tmux_agents.features.teamwork.callers import caller_of, named_or_own_pane
from tmux_agents.watcher.watcher import Watcher

# An agent that was only just started gets this long to draw itself.
_DRAWN = 3.0


@dataclass(frozen=True, kw_only=True)
class AdoptRequest(Request):
    pane: str
    kind: str | None = None


class AdoptRequests:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self.handlers: Handlers = {"adopt": self._adopt}

    async def _adopt(self, request: AdoptRequest) -> Answer:
        self._watcher.check_config()
        pane = await named_or_own_pane(self._watcher, request.pane, request.peer)
        if await caller_of(self._watcher, request.peer):
            raise Failure("not_permitted", "no setting lets an agent adopt a pane; ask the user")
        if pane.ignored:
            raise Failure("not_permitted", f"pane {pane.id} is never read; unset @agent-ignore")
        await self._watcher.observe([pane.id])
        profile = self._profile(pane, request.kind)
        deadline = time.monotonic() + _DRAWN
        while not (agent := await self._watcher.adopt(pane, profile)):
            if time.monotonic() > deadline:
                cause = f"pane {pane.id} shows no composer or dialog of {profile.label}"
                raise Failure("not_found", f"{cause}; start it there first, or check --kind")
            await asyncio.sleep(0.2)
        while agent.verdict.state is State.STARTING and time.monotonic() < deadline:
            await agent.changed(0.2)
        return {"agent": self._roster.info_of(agent.id).as_json(), "warnings": []}

    def _profile(self, pane: Pane, named: str | None) -> Profile:
        """Find the profile of the kind that was named, or else of the one that the pane shows."""
        config = self._watcher.config
        shown = (agent.kind for agent in self._roster.in_pane(pane.id) if agent.found)
        kind = named or next(shown, "")
        if profile := config.profiles.get(kind.strip().lower()):
            return profile
        hint = "; ".join((f"give --kind one of {', '.join(config.profiles)}", *config.problems))
        if not kind:
            raise Failure("usage", f"no agent is recognised in pane {pane.id}; {hint}")
        raise Failure("not_found", f"{kind!r} is no kind of agent; {hint}")
