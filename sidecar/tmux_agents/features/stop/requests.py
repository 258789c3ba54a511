"""The requests behind `interrupt` and `stop`."""

from __future__ import annotations

import os
import shlex
from dataclasses import dataclass
from functools import partial

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.protocol import Answer, Handlers, Request, TargetRequest
from tmux_agents.core.text import counted
from tmux_agents.features.messages.dispatcher import Dispatcher
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.stop.interrupt import interrupt
from tmux_agents.features.stop.stop import stop
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.features.teamwork.policy_checks import PolicyChecks
from tmux_agents.features.teamwork.target_results import result_for_each
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class StopRequest(Request):
    # This is an id, so that a repeated request cannot stop another agent of the same name.
    target: str
    force: bool = False


@dataclass(frozen=True, kw_only=True)
class StopEachRequest(Request):
    # These are ids, from `find_targets`.
    targets: tuple[str, ...]
    force: bool = False


class StopRequests:
    def __init__(
        self, watcher: Watcher, policy: PolicyChecks, outbox: Outbox, dispatcher: Dispatcher
    ) -> None:
        self._watcher, self._roster, self._policy = watcher, watcher.roster, policy
        self._outbox, self._dispatcher = outbox, dispatcher
        self.handlers: Handlers = {
            "interrupt": self._interrupt,
            "stop": self._stop,
            "stop_each": self._stop_each,
        }

    async def _interrupt(self, request: TargetRequest) -> Answer:
        agent = await self._watcher.find(request.target)
        caller = await caller_of(self._watcher, request.peer)
        self._policy.check_stop(caller, agent)
        ended, withdrawn = await self._watcher.run_to_end(self._end_turn(agent))
        warnings = [] if ended else [f"{agent.name} was in no turn, and was left alone"]
        warnings += [
            f"message {each} came back, and is withdrawn; `tmux-agents outbox resend {each}` has it"
            for each in withdrawn
        ]
        if not ended and self._outbox.is_retrying(agent.id):
            cancel = f"tmux-agents outbox cancel {self._outbox.last_retries[agent.id].id}"
            warnings.append(f"a retry is planned; `{cancel}` calls it off")
        for message_id in withdrawn if caller is None else ():
            self._outbox.mark_told(message_id)
        info = self._roster.info_of(agent.id)
        return {"agent": info.as_json(), "interrupted": ended, "warnings": warnings}

    async def _end_turn(self, agent: LiveAgent) -> tuple[bool, list[str]]:
        """Return whether there was a turn, and the ids of the messages that came back."""
        async with self._dispatcher.interrupting(agent) as interruption:
            ended = await interrupt(self._watcher, agent)
        return ended, [delivery.message.id for delivery in interruption.withdrawn]

    async def _stop(self, request: StopRequest) -> Answer:
        caller = await caller_of(self._watcher, request.peer)
        return await self._end_agent(caller, request.target, force=request.force)

    async def _stop_each(self, request: StopEachRequest) -> Answer:
        caller = await caller_of(self._watcher, request.peer)
        end_agent = partial(self._end_agent, caller, force=request.force)
        return await result_for_each(self._roster, request.targets, end_agent)

    async def _end_agent(self, caller: Caller | None, agent_id: str, *, force: bool) -> Answer:
        agent, warnings = self._roster.get(agent_id), []
        if agent:
            self._policy.check_stop(caller, agent)
            unsent = [each for each in self._outbox.waiting(agent.id) if not each.retry]
            warnings = await stop(self._watcher, agent, force=force)
            if unsent:
                hint = f"`tmux-agents outbox {agent.name}` lists them, to resend or cancel"
                warnings.append(f"it had {counted(len(unsent), 'message')} waiting; {hint}")
        info = self._roster.info_of(agent_id)
        return {"agent": info.as_json(), "warnings": [*warnings, *self._left_behind(info)]}

    def _left_behind(self, stopped: AgentInfo) -> list[str]:
        worktree = stopped.worktree
        in_use = [each.worktree.path for each in self._roster.infos.values() if each.worktree]
        if worktree is None or worktree.path in in_use or not os.path.isdir(worktree.path):
            return []
        name = shlex.quote(worktree.branch or stopped.name)
        ways = f"`tmux-agents diff {name}` shows its work, and `worktree merge` takes it"
        return [f"its worktree stays, in {worktree.path}; {ways}"]
