"""The request that turns lists of names into agents' ids, before anything is done to them.

A front end repeats a request if the sidecar dies. With ids, the repeat reaches no new agent.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import host_of
from tmux_agents.core.protocol import Answer, Handlers, TargetRequest
from tmux_agents.core.states import State
from tmux_agents.features.teamwork.callers import caller_of, is_an_agent
from tmux_agents.features.teamwork.target_lists import ALL, is_list, targets_in
from tmux_agents.watcher.description import describe
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class FindTargetsRequest(TargetRequest):
    # The agents that a message is to wait for, as a list like `target`.
    after: str | None = None
    # If set, `@all` leaves out the agents that we never type into.
    to_type: bool = False


class TargetRequests:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self.handlers: Handlers = {"find_targets": self._find_targets}

    async def _find_targets(self, request: FindTargetsRequest) -> Answer:
        entries = targets_in(request.target)
        after_entries = [] if request.after is None else targets_in(request.after)
        if ALL in entries and ALL in after_entries:
            raise Failure("usage", "all agents cannot wait for each other; name some of them")
        if not (is_list(request.target) or host_of(request.target)):
            # A single target must be live.
            await self._watcher.find(request.target)
        named = {each: await self._find(each) for each in entries + after_entries if each != ALL}
        everyone = await self._everyone(request) if ALL in entries + after_entries else []
        if after_entries:
            everyone = _on_one_host(named.values(), everyone)

        # On either side, `@all` leaves out those on the other, which would wait for themselves.
        rest = _without(everyone, [named[each] for each in after_entries if each != ALL])
        left_out = [each for each in rest if request.to_type and not each.takes_messages]
        targets = _expanded(entries, named, _without(rest, left_out))
        after = _expanded(after_entries, named, _without(everyone, targets))

        left_out = _without(left_out, targets) if ALL in entries else []
        warnings = [f"{ALL} leaves out {each.name}, {_why_no_keys(each)}" for each in left_out]
        if not targets:
            none = "no other agent is running" if self._roster.infos else "no agent is running"
            raise Failure("not_found", f"{ALL} matches no agent: {'; '.join(warnings) or none}")
        if after_entries and not after:
            raise Failure("not_found", "no other agent is running, so there is none to wait for")
        for each in after:
            if each.state is State.EXITED:
                raise Failure("agent_exited", f"{each.name} has exited, so nothing can wait for it")
        return {
            "targets": [each.id for each in targets],
            "agents": [each.as_json() for each in targets],
            "after": [each.id for each in after],
            "warnings": warnings,
        }

    async def _find(self, target: str) -> AgentInfo:
        """An agent that has exited is no misspelling, and gets a result of its own."""
        found = self._watcher.host_agents.find(target) if host_of(target) else None
        found = found or await self._watcher.find_live_or_exited(target)
        return found or describe(self._roster.resolve(target))

    async def _everyone(self, request: FindTargetsRequest) -> list[AgentInfo]:
        """List the live agents by name, without the one that asks."""
        await self._watcher.observe(rescan=True)
        await self._watcher.observe(list(self._watcher.panes))
        caller = await caller_of(self._watcher, request.peer)
        others = [describe(each) for each in self._roster if not caller or each.id != caller.id]
        on_hosts = self._watcher.host_agents.infos
        if on_hosts and not await is_an_agent(self._watcher, request.peer):
            others += on_hosts
        return sorted(others, key=lambda each: (each.host or "", each.name.casefold()))


def _on_one_host(named: Collection[AgentInfo], everyone: list[AgentInfo]) -> list[AgentInfo]:
    """Check that a chain stays within one host, and return what `@all` means in it."""
    first = next(iter(named))
    if other := next((each for each in named if each.host != first.host), None):
        cause = f"{first.name} and {other.name} are on different machines"
        raise Failure(
            "usage", f"{cause}, and --after works only within one; use `wait`, then `send`"
        )
    return [each for each in everyone if each.host == first.host]


def _expanded(
    entries: Iterable[str], named: dict[str, AgentInfo], everyone: list[AgentInfo]
) -> list[AgentInfo]:
    """List the agents that the entries mean, in order, and each only once."""
    groups = (everyone if entry == ALL else [named[entry]] for entry in entries)
    return list({agent.id: agent for group in groups for agent in group}.values())


def _without(agents: Iterable[AgentInfo], others: Collection[AgentInfo]) -> list[AgentInfo]:
    ids = {other.id for other in others}
    return [agent for agent in agents if agent.id not in ids]


def _why_no_keys(agent: AgentInfo) -> str:
    if agent.remote:
        return f"which is behind {agent.remote} and has not been adopted"
    return "which only reports a state"
