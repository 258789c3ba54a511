"""Tells the notifier of each overlap, and of each agent that shares a checkout, once."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.features.notifications.news import Clash
from tmux_agents.features.notifications.notifier import Notifier
from tmux_agents.features.worktrees.tracking.checkout_status import checkout_root
from tmux_agents.features.worktrees.tracking.measurement import Measurement
from tmux_agents.features.worktrees.tracking.repository_changes import RepositoryChanges
from tmux_agents.host.private_files import write_private
from tmux_agents.watcher.roster import Roster

_Pairs = set[tuple[str, ...]]
# The file's other keys are the repositories' folders.
_SHARED = "shared"


class ClashNews:
    def __init__(self, roster: Roster, notifier: Notifier, state_folder: str) -> None:
        self._roster, self._notifier = roster, notifier
        self._file = os.path.join(state_folder, "overlaps.json")

    @property
    def wants_overlaps(self) -> bool:
        return self._notifier.tells_of("overlap")

    def review_overlaps(self, common_dir: str, changes: RepositoryChanges) -> None:
        """A pair stays told until one of them is removed, or they are seen not to overlap."""
        existing, before = changes.identities(), self._told.get(common_dir, set())
        told = {pair for pair in before if existing.issuperset(pair)}
        linked = sorted(changes.linked, key=lambda each: each.identity)
        for one, other in itertools.combinations(linked, 2):
            pair = (one.identity, other.identity)
            if one.paths.isdisjoint(other.paths):
                told.discard(pair)
            elif pair not in told and self._tell_overlap(pair, one, other):
                told.add(pair)
        for gone in before - told:
            self._notifier.withdraw(gone)
        self._remember(common_dir, told)

    def review_sharing(self, agent: AgentInfo, shared: Mapping[str, Sequence[str]]) -> None:
        """Tell of an agent that is at work beside others. None of them is news there again."""
        root = checkout_root(agent) or ""
        ids = shared.get(root, ())
        if agent.id not in ids or not self._notifier.tells_of("shared"):
            return
        told, members = self._told.get(_SHARED, set()), {(each, root) for each in ids}
        if not members <= told:
            others = sorted(self._roster.infos[each].name for each in ids if each != agent.id)
            self._notifier.tell(Clash("shared", (agent.id, root), agent.id, tuple(others)))
            self._remember(_SHARED, told | members)

    def withdraw_sharing(self, shared: Mapping[str, Collection[str]]) -> None:
        """Take back the notices about agents that no longer share their checkout."""
        for agent_id, root in self._told.get(_SHARED, ()):
            if agent_id not in shared.get(root, ()):
                self._notifier.withdraw((agent_id, root))

    def forget_agent(self, agent_id: str) -> None:
        told = self._told.get(_SHARED, set())
        self._remember(_SHARED, {each for each in told if each[0] != agent_id})

    def _tell_overlap(self, pair: tuple[str, str], one: Measurement, other: Measurement) -> bool:
        """It is news of the agent there that changed last. With no agent, it has to wait."""
        opposite = {one.checkout.root: other, other.checkout.root: one}
        roots = {key: checkout_root(info) or "" for key, info in self._roster.infos.items()}
        there = [each for each in self._roster if roots.get(each.id) in opposite]
        if not (there and self.wants_overlaps):
            return False
        agent = max(there, key=lambda each: each.verdict.since)
        name = opposite[roots[agent.id]].name
        files = tuple(sorted(one.paths & other.paths))
        self._notifier.tell(Clash("overlap", pair, agent.id, (name,), files))
        return True

    @cached_property
    def _told(self) -> dict[str, _Pairs]:
        try:
            with open(self._file, encoding="utf-8") as file:
                return {key: set(map(tuple, pairs)) for key, pairs in json.load(file).items()}
        except (OSError, ValueError):
            return {}

    def _remember(self, key: str, told: _Pairs) -> None:
        if told == self._told.get(key, set()):
            return
        self._told[key] = told
        kept = {k: sorted(v) for k, v in self._told.items() if k == _SHARED or os.path.isdir(k)}
        # On a full disk, the worst outcome is that the next sidecar says it again.
        with contextlib.suppress(OSError):
            write_private(self._file, json.dumps(kept))
