"""The notice in the summary that agents were lost, and which keys open the menu to restore them."""

from __future__ import annotations

import asyncio

from tmux_agents.core.quoting import command
from tmux_agents.core.tmux_options import assign_hidden
from tmux_agents.features.menu.lost_wording import KEY_SETTINGS, menu_keys, notice_texts
from tmux_agents.features.restore.offer import RestoreOffer
from tmux_agents.host.tmux import show
from tmux_agents.watcher.badges import Notice
from tmux_agents.watcher.watcher import Watcher

# While this hidden variable is set, each listing also reads the keys. That starts no process.
_WANTED = "TMUX_AGENTS_LOST"
_READ_KEYS = command(
    "if-shell", "-F", f"#{{{_WANTED}}}", f"{show(KEY_SETTINGS)} ; list-keys -T prefix"
)
# Keys are bound a moment after their option has changed.
_REBINDING = 1.5


class LostNotice:
    def __init__(self, watcher: Watcher, offer: RestoreOffer) -> None:
        self._watcher, self._offer = watcher, offer
        # These are None until a listing has read the keys.
        self._settings: str | None = None
        self._keys: str | None = None
        self._shown: Notice | None = None
        offer.changed.subscribe(self._update)
        watcher.ask_with_each_listing([_READ_KEYS]).subscribe(self._listed)

    def _listed(self, answers: list[str]) -> None:
        settings, _, bindings = answers[0].partition("\n")
        if settings and settings != self._settings:
            asyncio.get_running_loop().call_later(_REBINDING, self._watcher.schedule.rescan)
        self._settings = settings or None
        self._keys = menu_keys(settings, bindings) if settings else None
        self._update()

    def _update(self) -> None:
        names, publisher = [agent.name for agent in self._offer.agents], self._watcher.publisher
        if bool(names) != (self._settings is not None):
            publisher.send_with_badges(assign_hidden(_WANTED, "1" if names else "0"))
            # The listing that may be under way comes too early, and this one follows the batch.
            self._watcher.in_background(self._list_again())
        notice = None
        if names and self._settings is not None:
            text, long = notice_texts(names, self._keys)
            notice = Notice(text, long=long, stays=True)
        if notice != self._shown:
            self._shown = notice
            publisher.show_notice("lost", notice, last=True)

    async def _list_again(self) -> None:
        await self._watcher.observe()
        self._watcher.schedule.rescan()
