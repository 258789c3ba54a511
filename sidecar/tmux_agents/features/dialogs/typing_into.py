"""Passes on what a person types into an agent's pane from the board."""

from __future__ import annotations

from tmux_agents.core.dialog import CONSENTS
from tmux_agents.core.errors import Failure
from tmux_agents.features.dialogs.keys import Input, PersonsKeys
from tmux_agents.watcher.guarded_input import until
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# How long a dialog gets to show the effect of one key, before the next may follow.
_EFFECT = 0.4


async def type_into(
    watcher: Watcher, agent: LiveAgent, what: Input, drawn: str | None, client: str | None
) -> None:
    """`drawn` is the id of the dialog that the person saw, or None if they saw none."""

    def check() -> None:
        if agent.gone:
            raise Failure("agent_exited", f"{agent.name} has exited, so the key was not sent")
        showing = agent.dialog_history.showing
        if drawn not in ((showing.dialog.id, *showing.earlier) if showing else (None,)):
            what_now = "a new dialog" if showing else "that dialog no more"
            raise Failure("dialog_changed", f"{agent.name} shows {what_now}; the key was not sent")

    async with agent.acting:
        await PersonsKeys(watcher, agent, client).send(what, check)
        if (showing := agent.dialog_history.showing) and showing.dialog.reason in CONSENTS:
            # A repeated key must not reach what comes after this dialog.
            before = showing.sighting.reading
            await until(watcher, agent, lambda: not _still_shows(agent, before), _EFFECT)


def _still_shows(agent: LiveAgent, reading: object) -> bool:
    showing = agent.dialog_history.showing
    return showing is not None and showing.sighting.reading == reading
