"""Says what became of each member of a team, and takes the user there."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Mapping

from tmux_agents.agents.team_settings import Team
from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer
from tmux_agents.features.launch.launches import LaunchOrder, LaunchResult
from tmux_agents.features.launch.requests import answer_for
from tmux_agents.features.messages.messenger import Messenger
from tmux_agents.features.restore.lost import find_lost
from tmux_agents.features.restore.offer import is_offered
from tmux_agents.features.teams.session import TeamSession
from tmux_agents.features.teams.start import MemberResult
from tmux_agents.host.panes import go_to
from tmux_agents.watcher.watcher import Watcher


class Outcome:
    """Make this before the team starts, since it notes where the user is."""

    def __init__(
        self, watcher: Watcher, messenger: Messenger, team: Team, order: LaunchOrder
    ) -> None:
        self._watcher, self._messenger, self._team, self._order = watcher, messenger, team, order
        around = order.around
        clients = [
            each
            for each in watcher.clients
            if (each.name == around.client if around.client else each.pane == around.pane)
        ]
        client = max(clients, key=lambda each: each.activity, default=None)
        self._client = client if around.go and order.caller is None else None

    async def answer(self, members: Mapping[str, MemberResult], session: TeamSession) -> Answer:
        results = await asyncio.gather(*(self._result(*pair) for pair in members.items()))
        session_id, target = await asyncio.to_thread(session.destination)
        warnings = [warning for each in results for warning in each.pop("warnings", ())]
        answer = {
            "team": self._team.name,
            "session": session_id,
            "agents": [each["agent"] for each in results if each["agent"]],
            "results": results,
            "warnings": list(dict.fromkeys([*warnings, *await self._lost(members)])),
        }
        if failed := {m: each for m, each in members.items() if isinstance(each, Failure)}:
            lines = [f"{member} did not start: {failure}" for member, failure in failed.items()]
            lines += [_running(each) for each in results if each["agent"]]
            if answer["agents"]:
                again = f"`tmux-agents up {self._team.name}` tries the rest again"
                lines.append(f"`tmux-agents attach NAME` goes to an agent, and {again}")
            code = next(iter(failed.values())).code
            raise Failure(code, "\n".join(lines), {**answer, "failed": list(failed)})
        return {**answer, "target": target, "went": bool(target and await self._go(target))}

    async def _result(self, member: str, result: MemberResult) -> Answer:
        if isinstance(result, Failure):
            return {"preset": member, "status": "failed", "reason": str(result), "agent": None}
        if isinstance(result, LaunchResult):
            found = await answer_for(self._watcher, self._messenger, self._order, result)
            return {"preset": member, "status": "started", "reason": None, **found}
        agent = self._watcher.roster.info_of(result.id).as_json()
        return {"preset": member, "status": "running", "reason": None, "agent": agent}

    async def _lost(self, members: Mapping[str, MemberResult]) -> list[str]:
        """Warn of the lost members that a new agent has just taken the place of."""
        started = [member for member, each in members.items() if isinstance(each, LaunchResult)]
        rows = await find_lost(self._watcher.roster) if started else []
        hint = "`tmux-agents restore` brings back the one that was lost with the last tmux server"
        return [
            f"{row.origin.member} has a new conversation; {hint}"
            for row in rows
            if is_offered(row) and row.origin.team == self._team.key
            if row.origin.member in started
        ]

    async def _go(self, target: str) -> bool:
        """Switch the client, unless its user has moved on, whose keys must reach no agent."""
        if (was := self._client) is None:
            return False
        await self._watcher.observe(rescan=True)
        with contextlib.suppress(Failure):
            now = self._watcher.client(was.name)
            # After the menu, keys go on reaching the pane's program. After a command they wait.
            has_typed = self._order.around.client and now.activity != was.activity
            if now.pane == was.pane and not has_typed:
                await asyncio.to_thread(go_to, self._watcher.tmux, was.name, target)
                return True
        return False


def _running(result: Answer) -> str:
    agent = result["agent"]
    verb = "has started" if result["status"] == "started" else "was already running"
    return f"{agent['name']} {verb}, in pane {agent['pane']}"
