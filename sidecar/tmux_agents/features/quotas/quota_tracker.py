"""Follows each account's quotas, for the status line and for notifications."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Sequence
from dataclasses import replace

from tmux_agents.agents.adapter import Adapter
from tmux_agents.agents.config_dirs import find_config_dirs
from tmux_agents.features.quotas.quota_news import QuotaNews
from tmux_agents.features.quotas.readings import AccountReadings, Quota
from tmux_agents.features.quotas.recorded import accounts_in, newest_conversations
from tmux_agents.features.quotas.status_text import status_text
from tmux_agents.features.quotas.wording import account_names
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# The sidecar looks more often than this in any case, so a later reset needs no timer yet. A long
# timer would also stand still in a suspend.
_TIMED_AHEAD = 60.0


class QuotaTracker:
    """It reads a folder's newest records once, and after that only what its live agents record."""

    def __init__(self, watcher: Watcher, news: QuotaNews) -> None:
        self._watcher, self._news = watcher, news
        self._accounts: dict[tuple[type, str], AccountReadings] = {}
        # Until a folder's records are read, a resumed conversation's old reading would pass for
        # its latest. This and the names go by kind and folder.
        self._unread: set[tuple[str, str]] = set()
        self._names: dict[tuple[str, str], str] = {}
        self._timer: asyncio.TimerHandle | None = None
        watcher.events.agent_read.subscribe(self._read)
        watcher.events.looked.subscribe(self._show)

    def recover(self) -> None:
        """Find the quotas of the accounts that have no live agent."""
        config = self._watcher.config
        # Finding the other kinds' folders would import their adapters.
        profiles = {k: p for k, p in config.profiles.items() if p.records and p.records.has_quotas}
        config_dirs = find_config_dirs(replace(config, profiles=profiles), os.environ)
        for account, adapter in accounts_in(config_dirs):
            if os.path.isdir(account.account):
                self._account(account.kind, adapter, account.account)

    def _account(self, kind: str, adapter: Adapter, folder: str) -> AccountReadings:
        if (account := self._accounts.get((type(adapter), folder))) is None:
            account = self._accounts[type(adapter), folder] = AccountReadings(kind, folder)
            self._unread.add((kind, folder))
            self._watcher.in_background(self._read_folder(account, adapter))
        return account

    async def _read_folder(self, account: AccountReadings, adapter: Adapter) -> None:
        try:
            found = await in_own_thread(
                lambda: list(newest_conversations(adapter, account.account, time.time()))
            )
            for conversation in found:
                account.take_in(conversation, time.time())
        finally:
            self._unread.discard((account.kind, account.account))
            if account.quotas(time.time()):
                self._watcher.schedule.publish()

    def _read(self, agent: LiveAgent) -> None:
        adapter = agent.profile.adapter if agent.profile else None
        if not (adapter and adapter.quota_needle and agent.home):
            return
        now, conversation = time.time(), agent.facts.conversation
        account = self._account(agent.kind, adapter, agent.home)
        account.take_in(conversation, now)
        name = self._name_of(account)
        # A resumed conversation brings readings from before this agent, and they are no news.
        own = {int(reading.at) for reading in conversation.quotas if reading.at >= agent.started}
        for quota in account.quotas(now) if own else ():
            if quota.recorded_at in own:
                self._news.review(quota, name, agent, now)

    def _name_of(self, account: AccountReadings) -> str:
        key = (account.kind, account.account)
        if key not in self._names:
            self._names = account_names([*self._names, key])
        return self._names[key]

    def _show(self) -> None:
        now, quotas = time.time(), []
        for account in sorted(self._accounts.values(), key=lambda each: (each.kind, each.account)):
            if own := account.quotas(now):
                self._name_of(account)
                quotas += own
        self._news.withdraw_all_but(quotas)
        shown = [quota for quota in quotas if (quota.kind, quota.account) not in self._unread]
        self._watcher.publisher.show_quotas(status_text(shown, self._names))
        self._wake_at_reset(quotas, now)

    def _wake_at_reset(self, quotas: Sequence[Quota], now: float) -> None:
        if self._timer:
            self._timer.cancel()
        left = min((quota.resets_at - now for quota in quotas), default=_TIMED_AHEAD)
        if left < _TIMED_AHEAD:
            later = asyncio.get_running_loop().call_later
            self._timer = later(left + 0.01, self._watcher.schedule.publish)
