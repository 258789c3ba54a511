"""Holding agents to the rules for agents, the same over MCP and from their shells."""

from __future__ import annotations

import asyncio
import time

from tmux_agents.agents.profiles import Profile
from tmux_agents.core.errors import Failure
from tmux_agents.core.mcp import AgentPolicy
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.features.teamwork import agent_policy
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.watcher.badges import Notice
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

_NOTICE, _NOTICE_SECONDS = "rate limit", 600


class PolicyChecks:
    """A person's `caller` is None, and a check that takes None always lets a person pass."""

    def __init__(self, watcher: Watcher, messages: MessageRows) -> None:
        self._watcher, self._messages = watcher, messages
        # Subscribers get the names of the sender and the recipient of the refused message.
        self.rate_limited: Subscribers[[str, str]] = Subscribers()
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
        agent_policy.check_other(caller, target.id, target.name)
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
            pending = roster.pending_launches.held.values()
            spawned |= {each.id for each in pending if each.origin.parent}
            agent_policy.check_spawn(self._rules(), len(spawned))

    def check_launch(
        self,
        caller: Caller,
        profile: Profile,
        *,
        skips: bool,
        own_arguments: bool,
        has_effort: bool,
    ) -> None:
        """`skips` says whether the new agent would run without permission prompts."""
        self.check_may_launch(caller)
        rules = self._rules()
        agent_policy.check_reach(rules, caller, f"that {profile.kind}", target_skips=skips)
        if own_arguments:
            agent_policy.check_arguments(rules, caller)
        if profile.launch.asks_effort and not has_effort:
            efforts = ", ".join(profile.launch.efforts[:4])
            raise Failure("effort_required", f"{profile.label} needs an effort, such as {efforts}")

    def check_stop(self, caller: Caller | None, target: LiveAgent) -> None:
        if caller:
            agent_policy.check_stop(self._rules(), caller, target.name, target.origin.parent)

    def _rules(self) -> AgentPolicy:
        """Read the rules afresh, since the user may have just changed one after a refusal."""
        self._watcher.check_config()
        return self._watcher.config.policy

    def _tell_of_limit(self, caller: Caller, target: LiveAgent) -> None:
        self._end_notice()
        detail = f"{caller.name} and {target.name} were cut off"
        self._watcher.publisher.show_notice(_NOTICE, Notice(_NOTICE, detail, urgent=True))
        timer = asyncio.get_running_loop().call_later(_NOTICE_SECONDS, self._end_notice)
        self._cut_off = ({caller.id, target.id}, timer)
        self.rate_limited.announce(caller.name, target.name)

    def _end_notice(self) -> None:
        if self._cut_off:
            self._cut_off[1].cancel()
            self._cut_off = None
            self._watcher.publisher.show_notice(_NOTICE, None)
