"""Looking after the store: telling the user of its troubles, and trying its file again."""

from __future__ import annotations

import asyncio

from tmux_agents.host.timeouts import within
from tmux_agents.store.store import Store
from tmux_agents.watcher.badges import Notice
from tmux_agents.watcher.watcher import Watcher

_RETRY = 2.0
_DAMAGE_SHOWN = 600.0


class StoreHealth:
    def __init__(self, watcher: Watcher, store: Store) -> None:
        self._watcher, self._store = watcher, store
        self._changed = asyncio.Event()
        store.changed.subscribe(self._changed.set)

    async def run(self) -> None:
        store, show, told = self._store, self._watcher.publisher.show_notice, 0
        while True:
            self._changed.clear()
            if store.times_damaged > told:
                told = store.times_damaged
                show("damage", Notice("store damaged", "see tmux-agents doctor", urgent=True))
                asyncio.get_running_loop().call_later(_DAMAGE_SHOWN, show, "damage", None)
            show("store", Notice("cannot save", store.trouble, True) if store.trouble else None)
            while not self._changed.is_set():
                await within(_RETRY if store.trouble else None, self._changed.wait())
                store.mend()
