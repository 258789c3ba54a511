"""Tells the notifier when a quota reaches a threshold, and remembers that for the next sidecar."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, astuple
from functools import cached_property

from tmux_agents.core.states import Ending
from tmux_agents.features.notifications.news import QuotaWarning
from tmux_agents.features.notifications.notifier import Notifier
from tmux_agents.features.quotas.readings import Quota
from tmux_agents.features.quotas.reset_time import reset_time
from tmux_agents.features.quotas.thresholds import Crossing, new_crossing, still_needed
from tmux_agents.features.quotas.wording import share, window_name
from tmux_agents.host.private_files import replace_private
from tmux_agents.watcher.live_agent import LiveAgent


class QuotaNews:
    def __init__(self, notifier: Notifier, state_folder: str) -> None:
        self._notifier = notifier
        self._file = os.path.join(state_folder, "quotas.json")
        # For each window, the crossing whose notice may still be in the summary.
        self._shown: dict[str, Crossing] = {}

    def review(self, quota: Quota, account_name: str, agent: LiveAgent, now: float) -> None:
        """Consider a reading that this agent has recorded since it was started."""
        crossing = new_crossing(quota, self._told)
        if crossing is None or not self._notifier.tells_of("quota"):
            return
        # A refusal has a notification of its own. Only the turn's end says if there was one.
        conversation, is_full = agent.facts.conversation, quota.used_percent >= 100
        ending = conversation.turn.ending if conversation.turn else None
        if is_full and ending is None:
            return
        self._remember(crossing, now)
        if is_full and not (conversation.replied or ending is Ending.INTERRUPTED):
            self._withdraw(crossing.window)
        else:
            self._shown[crossing.window] = crossing
            self._notifier.tell(_warning(quota, crossing, account_name, agent.id))

    def withdraw_all_but(self, quotas: Sequence[Quota]) -> None:
        """Take back the notices about windows that have reset."""
        for crossing in list(self._shown.values()):
            if not any(map(crossing.is_in, quotas)):
                self._withdraw(crossing.window)

    def _withdraw(self, window: str) -> None:
        self._shown.pop(window, None)
        self._notifier.withdraw(("quota", window))

    @cached_property
    def _told(self) -> list[Crossing]:
        try:
            with open(self._file, encoding="utf-8") as file:
                return [Crossing(str(row[0]), int(row[1]), int(row[2])) for row in json.load(file)]
        except (OSError, ValueError, TypeError, LookupError, OverflowError):
            return []

    def _remember(self, crossing: Crossing, now: float) -> None:
        self._told[:] = [*still_needed(self._told, now), crossing]
        # On a full disk, the worst outcome is that the next sidecar says it again.
        with contextlib.suppress(OSError):
            replace_private(self._file, json.dumps([astuple(each) for each in self._told]))


def _warning(quota: Quota, crossing: Crossing, account_name: str, agent_id: str) -> QuotaWarning:
    subject = f"{account_name} {window_name(quota.window_minutes, quota.model)} quota"
    return QuotaWarning(
        key=("quota", crossing.window),
        agent_id=agent_id,
        title=f"{subject} reached {share(quota.used_percent)}",
        short=f"{quota.kind} quota {crossing.threshold}%+",
        body=f"resets {reset_time(quota)}",
        fields={**asdict(quota), "threshold": crossing.threshold},
    )
