"""Keeps what each checkout of one repository has changed, with as little git as will do."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping

from tmux_agents.features.worktrees.repository import Worktree, repository_at
from tmux_agents.features.worktrees.tracking.measurement import Measurement, identity, measure
from tmux_agents.features.worktrees.tracking.overlaps import Overlap, overlaps_of
from tmux_agents.host.git import Checkout
from tmux_agents.host.git_program import offline_environment
from tmux_agents.host.slow_work import in_own_thread


class RepositoryChanges:
    def __init__(self, common_dir: str, on_change: Callable[[], None]) -> None:
        self._repository, self._on_change = (
            repository_at(common_dir, offline_environment()),
            on_change,
        )
        # These go by the checkouts' roots.
        self.measurements: dict[str, Measurement] = {}
        self.overlaps: dict[str, list[Overlap]] = {}
        self._outdated: dict[str, Checkout] = {}
        self.is_due = self._are_all_outdated = False

    def ask_for(self, checkouts: Collection[Checkout], *, everything: bool = False) -> None:
        """Have `update` measure these, and the worktrees whose last result may no longer hold."""
        self._outdated |= {each.root: each for each in checkouts}
        self.is_due = True
        self._are_all_outdated |= everything

    def forget(self, roots: Collection[str]) -> None:
        if any(root in self.measurements for root in roots):
            self._keep({k: v for k, v in self.measurements.items() if k not in roots})

    def forget_the_removed(self) -> None:
        self.forget([root for root, each in self.measurements.items() if not each.is_in_place])

    @property
    def linked(self) -> list[Measurement]:
        return [each for each in self.measurements.values() if each.checkout.is_linked]

    def identities(self) -> set[str]:
        """Name the worktrees that exist, whether or not they have been measured."""
        common = self._repository.common_dir
        return {identity(Checkout("", git_dir, common)) for git_dir in registered_in(common)}

    async def update(self) -> None:
        """Do what has been asked for so far. Only one of these may run at a time."""
        asked, everything = self._outdated, self._are_all_outdated
        self._outdated, self.is_due, self._are_all_outdated = {}, False, False
        worktrees, bases = await in_own_thread(self._survey)
        before, left = self.measurements, []
        self.forget_the_removed()
        for main in (each for each in asked.values() if not each.is_linked):
            self._take(main.root, await in_own_thread(measure, main, "", None, None))
        for worktree in sorted(worktrees, key=lambda each: each.path not in asked):
            last = self.measurements.get(worktree.path)
            holds = last is not None and last.holds(bases[worktree.base])
            if everything or worktree.path in asked or not holds:
                await self._measure(worktree, bases)
            else:
                left.append(worktree)
        # Someone may have edited the others by hand, so a new overlap is checked from both sides.
        gained = {
            path
            for each in self.linked
            for path in each.paths - _paths_of(before.get(each.checkout.root))
        }
        for worktree in left:
            if not gained.isdisjoint(_paths_of(self.measurements.get(worktree.path))):
                await self._measure(worktree, bases)

    def _survey(self) -> tuple[list[Worktree], dict[str | None, str | None]]:
        """List the worktrees that can be measured, and the commit of each of their bases."""
        repository = self._repository
        # Until git has filled a new worktree, it has no index, and every file would seem deleted.
        found = [
            each
            for each in repository.worktrees()
            if each.is_present and os.path.exists(os.path.join(each.checkout.git_dir, "index"))
        ]
        bases = {each.base for each in found}
        return found, {base: repository.git.commit(base) if base else None for base in bases}

    async def _measure(self, worktree: Worktree, bases: Mapping[str | None, str | None]) -> None:
        checkout, base = worktree.checkout, worktree.base
        found = await in_own_thread(measure, checkout, worktree.name, base, bases[base])
        self._take(worktree.path, found)

    def _take(self, root: str, found: Measurement | None) -> None:
        if found and found.is_in_place:
            self._keep({**self.measurements, root: found})
        else:
            self.forget([root])

    def _keep(self, measurements: dict[str, Measurement]) -> None:
        self.measurements = measurements
        linked = self.linked
        self.overlaps = {
            own.checkout.root: overlaps_of(
                own.paths, {other.name: other.paths for other in linked if other is not own}
            )
            for own in linked
        }
        self._on_change()


def registered_in(common_dir: str) -> list[str]:
    """List git's folders for the repository's linked worktrees."""
    folder = os.path.join(common_dir, "worktrees")
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder)]
    except OSError:
        return []


def _paths_of(measurement: Measurement | None) -> frozenset[str]:
    return measurement.paths if measurement else frozenset()
