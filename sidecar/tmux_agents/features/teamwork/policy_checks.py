"""Holding agents to the rules for agents, the same over MCP and from their shells."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

from tmux_agents.core.errors import Failure
from tmux_agents.core.mcp import AgentPolicy
from tmux_agents.features.launch.plan import Plan
from tmux_agents.features.plugin.config_reload import ConfigReload
from tmux_agents.features.teamwork import agent_policy
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.watcher.badges import Notice
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

_T = TypeVar("_T")
_NOTICE, _NOTICE_SECONDS = "rate limit", 600


class PolicyChecks:
    """Each check passes at once for a person, whose `caller` is None."""

    def __init__(
        self, watcher: Watcher, messages: MessageRows, config_reload: ConfigReload
    ) -> None:
        self._watcher, self._messages, self._config_reload = watcher, messages, config_reload
        # Who waits for whom, by a future that ends that wait.
        self._waits: dict[asyncio.Future[Failure], tuple[Caller, LiveAgent]] = {}
        # The two agents that the notice names, and the timer that takes it down.
        self._cut_off: tuple[set[str], asyncio.TimerHandle] | None = None

    def check_message(self, caller: Caller | None, target: LiveAgent, *, command: bool) -> None:
        if caller is None:
            if self._cut_off and target.id in self._cut_off[0]:
                self._end_notice()
            return
        if command:
            raise Failure(
                "not_permitted", "no setting lets an agent send a slash command; ask the user"
            )
        _check_other(caller, target)
        rules = self._rules()
        agent_policy.check_reach(
            rules, caller, target.name, target_skips=target.noted.permissions == "skip"
        )
        try:
            recent = self._messages.since(time.time() - rules.per_minutes * 60)
            agent_policy.check_rate(rules, caller, target.id, recent)
        except Failure:
            self._tell_of_limit(caller, target)
            raise

    def check_may_launch(self, caller: Caller | None) -> None:
        if caller:
            roster = self._watcher.roster
            spawned = {agent.id for agent in roster if agent.origin.parent}
            spawned |= {b.id for b in roster.pending_launches.held.values() if b.origin.parent}
            agent_policy.check_spawn(self._rules(), len(spawned))

    def check_launch(self, caller: Caller | None, plan: Plan, *, own_arguments: bool) -> None:
        if caller is None:
            return
        self.check_may_launch(caller)
        rules, profile = self._rules(), plan.profile
        skips = plan.expected.permissions == "skip"
        agent_policy.check_reach(rules, caller, f"that {profile.kind}", target_skips=skips)
        if own_arguments:
            agent_policy.check_arguments(rules, caller)
        if profile.launch.asks_effort and not (plan.recipe.effort or plan.origin.resumed_from):
            efforts = ", ".join(profile.launch.efforts[:4])
            raise Failure("effort_required", f"{profile.label} needs an effort, such as {efforts}")

    def check_stop(self, caller: Caller | None, target: LiveAgent) -> None:
        if caller:
            agent_policy.check_stop(self._rules(), caller, target.name, target.origin.parent)

    async def wait(
        self, caller: Caller | None, target: LiveAgent, job: Coroutine[Any, Any, _T]
    ) -> _T:
        """Await `job`, unless that makes agents wait for each other. Then all of them are told."""
        if caller is None:
            return await job
        broken = asyncio.Future[Failure]()
        task = asyncio.ensure_future(job)
        try:
            # A wait that is over at its first look holds nobody up.
            await asyncio.sleep(0)
            if task.done():
                return task.result()
            _check_other(caller, target)
            self._break_ring(caller, target)
            self._waits[broken] = (caller, target)
            either: list[asyncio.Future[Any]] = [task, broken]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise broken.result()
            return task.result()
        finally:
            task.cancel()
            self._waits.pop(broken, None)

    def _rules(self) -> AgentPolicy:
        """Read afresh, since the user may just have changed the setting that a refusal named."""
        self._config_reload.check_config()
        return self._watcher.config.policy

    def _break_ring(self, caller: Caller, target: LiveAgent) -> None:
        """Whoever would close a ring of waits gives way, and the others may wait again."""
        ring = self._path(target.id, caller.id, set())
        if not ring:
            return
        names = [caller.name, *(self._waits[wait][0].name for wait in ring)]
        for wait in ring:
            advice = f"{caller.name} has been told to finish its turn. Wait again; do not resend"
            wait.set_result(_deadlock(self._waits[wait][0].name, names, advice))
        advice = "Do not wait: give your answer and end your turn. What you sent stays queued"
        raise _deadlock(caller.name, names, advice)

    def _path(
        self, start: str, goal: str, seen: set[asyncio.Future[Failure]]
    ) -> list[asyncio.Future[Failure]] | None:
        """The waits that lead from one agent to another."""
        if start == goal:
            return []
        for wait, (caller, target) in self._waits.items():
            if caller.id == start and wait not in seen and not wait.done():
                rest = self._path(target.id, goal, seen | {wait})
                if rest is not None:
                    return [wait, *rest]
        return None

    def _tell_of_limit(self, caller: Caller, target: LiveAgent) -> None:
        self._end_notice()
        detail = f"{caller.name} and {target.name} were cut off"
        self._watcher.show_notice(_NOTICE, Notice(_NOTICE, detail, urgent=True))
        timer = asyncio.get_running_loop().call_later(_NOTICE_SECONDS, self._end_notice)
        self._cut_off = ({caller.id, target.id}, timer)
        self._watcher.events.emit("rate_limited", **{"from": caller.name, "to": target.name})

    def _end_notice(self) -> None:
        if self._cut_off:
            self._cut_off[1].cancel()
            self._cut_off = None
            self._watcher.show_notice(_NOTICE, None)


def _check_other(caller: Caller, target: LiveAgent) -> None:
    if caller.id == target.id:
        raise Failure("usage", f"you are {target.name}; choose another agent")


def _deadlock(you: str, ring: list[str], advice: str) -> Failure:
    others = " and ".join(name for name in ring if name != you)
    return Failure("deadlock", f"you and {others} are waiting for each other. {advice}")
