"""The requests behind `spawn`, `run` and `resume`."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Handlers
from tmux_agents.core.recipe import SPAWN_FLAGS, Recipe
from tmux_agents.core.states import State
from tmux_agents.features.launch.entries import entries_in
from tmux_agents.features.launch.launches import Launches, LaunchOrder, LaunchResult
from tmux_agents.features.launch.setup_progress import SetupProgress
from tmux_agents.features.launch.surroundings import SurroundingsRequest
from tmux_agents.features.messages.messenger import Messenger
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class RecipeRequest(SurroundingsRequest):
    # A kind or a preset. `spawn` takes several, with commas between them.
    what: str
    cwd: str | None = None
    name: str | None = None
    model: str | None = None
    effort: str | None = None
    permissions: str | None = None
    prompt: str | None = None
    role: str | None = None
    worktree: str | None = None
    new_worktree: bool = False
    # The form sets this to overrule a preset's worktree.
    no_worktree: bool = False
    base: str | None = None
    split: bool = False
    args: tuple[str, ...] = ()

    @property
    def recipe(self) -> Recipe:
        flags = {flag: getattr(self, flag) for flag in SPAWN_FLAGS}
        if self.new_worktree and self.worktree is not None:
            raise Failure("usage", "--new-worktree chooses the branch, so leave out --worktree")
        new = False if self.no_worktree else self.new_worktree or None
        return Recipe(**flags, new_worktree=new, split=self.split or None, args=self.args)


@dataclass(frozen=True, kw_only=True)
class SpawnRequest(RecipeRequest):
    # What to name new worktrees for, in place of the prompt.
    stem: str | None = None
    picker: bool = False
    wait: bool = False
    deadline: float | None = None


@dataclass(frozen=True, kw_only=True)
class ResumeRequest(SurroundingsRequest):
    # An exited agent, or a conversation's id.
    target: str
    kind: str | None = None
    name: str | None = None
    split: bool = False


class LaunchRequests:
    def __init__(self, watcher: Watcher, launches: Launches, messenger: Messenger) -> None:
        self._watcher, self._launches, self._messenger = watcher, launches, messenger
        self.handlers: Handlers = {"spawn": self._spawn, "resume": self._resume}

    async def _spawn(self, request: SpawnRequest) -> Answer:
        order, entries = await order_of(self._watcher, request), entries_in(request.what)
        results = await self._launches.spawn(
            order,
            entries,
            request.recipe,
            picker=request.picker,
            needs_prompt=request.wait,
            stem=request.stem,
        )
        started = [each for each in results if isinstance(each, LaunchResult)]
        if len(started) < len(results):
            raise self._failure(entries, results)
        answer_of = partial(answer_for, self._watcher, self._messenger, order)
        answers = await asyncio.gather(
            *(answer_of(each, wait=request.wait, deadline=request.deadline) for each in started)
        )
        agents = [answer["agent"] for answer in answers]
        if len(answers) == 1:
            return answers[0] | ({"agents": agents} if started[0].in_new_worktree else {})
        warnings = dict.fromkeys(each for answer in answers for each in answer["warnings"])
        return {"agents": agents, "results": answers, "warnings": list(warnings)}

    def _failure(
        self, entries: Sequence[str], results: Sequence[LaunchResult | Failure]
    ) -> Failure:
        """Say which of several did not start and why, and which did."""
        failed = [(e, r) for e, r in zip(entries, results, strict=True) if isinstance(r, Failure)]
        if len(entries) == 1:
            return failed[0][1]
        roster = self._watcher.roster
        started = [roster.info_of(r.agent.id) for r in results if isinstance(r, LaunchResult)]
        lines = [f"{entry} did not start: {failure}" for entry, failure in failed]
        lines += [
            f"{each.name} has started, in pane {each.pane} ({each.place})" for each in started
        ]
        detail: dict[str, object] = {
            "agents": [each.as_json() for each in started],
            "failed": [entry for entry, _ in failed],
        }
        # A script that tried again would start the others twice.
        detail |= {"retryable": False} if started else {}
        return Failure(failed[0][1].code, "\n".join(lines), detail)

    async def _resume(self, request: ResumeRequest) -> Answer:
        order = await order_of(self._watcher, request)
        launched = await self._launches.resume(
            order, request.target, kind=request.kind, name=request.name, split=request.split
        )
        return await answer_for(self._watcher, self._messenger, order, launched)


async def order_of(watcher: Watcher, request: SurroundingsRequest) -> LaunchOrder:
    """Take a fresh look at the config and the panes, and find out who is asking."""
    try:
        agent_id = uuid.UUID(request.peer.request_id, version=4)
    except ValueError:
        raise Failure("usage", "the `id` of this request must be 32 hex digits") from None
    watcher.check_config()
    await watcher.observe(rescan=True)
    caller = await caller_of(watcher, request.peer)
    publisher = watcher.publisher if request.client else None
    progress = SetupProgress(request.peer.stream, publisher)
    return LaunchOrder(agent_id, caller, request.surroundings(watcher), progress)


async def answer_for(
    watcher: Watcher,
    messenger: Messenger,
    order: LaunchOrder,
    launched: LaunchResult,
    *,
    wait: bool = False,
    deadline: float | None = None,
) -> Answer:
    """Describe an agent that has started, once its prompt is delivered or held."""
    agent, warnings = launched.agent, list(launched.warnings)
    answer: Answer = {}
    if launched.messages:
        last = launched.messages[-1]
        sent = await messenger.follow(order.caller, last, wait=wait, deadline=deadline)
        answer = sent.as_json()
    if agent.verdict.state in (State.STARTING, State.UNKNOWN):
        warnings.append(f"{agent.name} runs, but its composer does not show; look at its pane")
    warnings += answer.get("warnings", [])
    info = watcher.roster.info_of(agent.id)
    return {**answer, "agent": info.as_json(), "warnings": warnings}
