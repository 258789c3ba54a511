"""Knows what the agents have changed, and where they get in each other's way.

git runs only after a turn ends or when someone asks, and only if something can use its answer.
"""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Collection, Iterable, Iterator

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.states import State
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.features.worktrees.tracking.checkout_status import CheckoutStatus, checkout_root
from tmux_agents.features.worktrees.tracking.clash_news import ClashNews
from tmux_agents.features.worktrees.tracking.repository_changes import (
    RepositoryChanges,
    registered_in,
)
from tmux_agents.features.worktrees.tracking.work_places import WorkPlaces
from tmux_agents.host.git import Checkout, checkout_of
from tmux_agents.watcher.events import AgentChange
from tmux_agents.watcher.watcher import Watcher

# A board also has the repositories measured in whose worktrees this many agents last exited.
_EXITED = 100
_REPOSITORIES_AT_ONCE = 4
# What is asked for within this many seconds is done in one round.
_GATHERING = 0.1


class ChangeTracker:
    def __init__(self, watcher: Watcher, news: ClashNews) -> None:
        self._watcher, self._roster, self._news = watcher, watcher.roster, news
        # `statuses` may now give another answer.
        self.changed: Subscribers[[]] = Subscribers()
        self._places = WorkPlaces()
        self._shared: dict[str, list[str]] = {}
        # These go by the repositories' `common_dir`.
        self._repositories: dict[str, RepositoryChanges] = {}
        self._jobs: dict[str, asyncio.Task[None]] = {}
        self._turn = asyncio.Semaphore(_REPOSITORIES_AT_ONCE)
        self._boards = 0
        watcher.events.agent_changed.subscribe(self._on_agent_change)
        watcher.ask_with_each_listing([]).subscribe(self._on_listing)

    def statuses(self) -> dict[str, CheckoutStatus]:
        """Describe the checkouts, by their roots, from what is known already."""
        names = {
            root: tuple(sorted(self._roster.infos[each].name for each in ids))
            for root, ids in self._shared.items()
        }
        found = {root: CheckoutStatus(shared_by=sharing) for root, sharing in names.items()}
        for changes in self._repositories.values():
            for root, measured in changes.measurements.items():
                overlaps = tuple(changes.overlaps.get(root, ()))
                found[root] = CheckoutStatus(measured.totals, overlaps, names.get(root, ()))
        return found

    @contextlib.contextmanager
    def shown(self) -> Iterator[None]:
        """Inside this block someone sees the totals, so every turn's changes are measured."""
        self._boards += 1
        self._forget_the_removed()
        try:
            yield
        finally:
            self._boards -= 1
            for changes in self._repositories.values() if not self._boards else ():
                measured = changes.measurements.items()
                changes.forget([root for root, each in measured if not each.checkout.is_linked])

    def measure_all(self) -> list[asyncio.Task[None]]:
        """Start to measure every agent's checkout afresh, and the worktrees beside them."""
        exited = [each for each in self._roster.exited.latest(_EXITED) if each.worktree]
        by_repository: dict[str, list[Checkout]] = {}
        for checkout in _checkouts_of((*self._roster.infos.values(), *exited)):
            by_repository.setdefault(checkout.common_dir, []).append(checkout)
        return [self._start(key, each, everything=True) for key, each in by_repository.items()]

    def measure(self, agent: AgentInfo) -> list[asyncio.Task[None]]:
        return [self._start(each.common_dir, [each]) for each in _checkouts_of([agent])]

    def on_worktrees_changed(self, common_dir: str) -> None:
        """A worktree of this repository has been merged, removed or brought back."""
        changes = self._changes_in(common_dir)
        changes.forget_the_removed()
        if self._has_use(common_dir):
            agents = (each for each in self._roster.infos.values() if not each.worktree)
            main = [each for each in _checkouts_of(agents) if each.common_dir == common_dir]
            self._start(common_dir, main if self._boards else [])
        else:
            self._news.review_overlaps(common_dir, changes)

    def _on_agent_change(self, change: AgentChange) -> None:
        info, agent = change.after, self._roster.get(change.after.id)
        # A script that only reports a state is no agent that edits files.
        if agent and agent.profile is None:
            return
        ended_in = self._places.note(info, agent.verdict.turn if agent else "", time.time())
        shared_before, self._shared = self._shared, self._places.shared()
        if self._shared != shared_before:
            self._news.withdraw_sharing(self._shared)
        if info.state is State.EXITED:
            self._news.forget_agent(info.id)
        elif ended_in or info.state in (State.RUNNING, State.BLOCKED):
            self._news.review_sharing(info, self._shared)
        for checkout in filter(None, map(_checkout_at, ended_in)):
            self._after_turn_in(checkout)
        if self._shared or shared_before:
            self.changed.announce()

    def _after_turn_in(self, checkout: Checkout) -> None:
        common_dir = checkout.common_dir
        if self._boards or (checkout.is_linked and self._has_use(common_dir)):
            self._start(common_dir, [checkout])
        elif changes := self._repositories.get(common_dir):
            changes.forget([checkout.root])

    def _has_use(self, common_dir: str) -> bool:
        can_overlap = self._news.wants_overlaps and len(registered_in(common_dir)) > 1
        return bool(self._boards) or can_overlap

    def _on_listing(self, _answers: list[str]) -> None:
        if self._boards:
            self._forget_the_removed()

    def _forget_the_removed(self) -> None:
        for changes in self._repositories.values():
            changes.forget_the_removed()

    def _changes_in(self, common_dir: str) -> RepositoryChanges:
        if common_dir not in self._repositories:
            self._repositories[common_dir] = RepositoryChanges(common_dir, self.changed.announce)
        return self._repositories[common_dir]

    def _start(
        self, common_dir: str, checkouts: Collection[Checkout], *, everything: bool = False
    ) -> asyncio.Task[None]:
        self._changes_in(common_dir).ask_for(checkouts, everything=everything)
        if common_dir not in self._jobs:
            self._jobs[common_dir] = self._watcher.in_background(self._update(common_dir))
        return self._jobs[common_dir]

    async def _update(self, common_dir: str) -> None:
        changes = self._repositories[common_dir]
        try:
            while changes.is_due:
                await asyncio.sleep(_GATHERING)
                async with self._turn:
                    await changes.update()
                self._news.review_overlaps(common_dir, changes)
        finally:
            del self._jobs[common_dir]


def _checkouts_of(agents: Iterable[AgentInfo]) -> list[Checkout]:
    roots = dict.fromkeys(filter(None, map(checkout_root, agents)))
    return list(filter(None, map(_checkout_at, roots)))


def _checkout_at(root: str) -> Checkout | None:
    """A worktree that has gone must not be taken for the checkout around it."""
    checkout = checkout_of(root)
    return checkout if checkout and checkout.root == root else None
