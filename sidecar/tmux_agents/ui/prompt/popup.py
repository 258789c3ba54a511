"""Starts the prompt in its popup, without losing what is typed meanwhile."""

from __future__ import annotations

import os
import select
import termios
import tty
from concurrent.futures import ThreadPoolExecutor

from tmux_agents.features.plugin import early_keys
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.call import Call

_BRACKET_PASTES = b"\x1b[?2004h"
# A longer gap than this ends a paste that has no brackets.
_QUIET_SECONDS = 0.03


def run_prompt(call: Call, client: str, pane: str, first: str | None) -> None:
    """Run the prompt. `first` is the id of the agent to select at the start."""
    tty.setcbreak(0, termios.TCSANOW)
    os.write(1, _BRACKET_PASTES)
    from tmux_agents.ui.recipients import RecipientList, list_targets

    # The imports take longest, so tmux and the sidecar answer meanwhile.
    with ThreadPoolExecutor(1) as pool:
        queued = pool.submit(_queued_keys, call)
        targets = pool.submit(list_targets, call)
        recall = pool.submit(call.sidecar.ask, "recall")
        from tmux_agents.ui.prompt.draft import Draft
        from tmux_agents.ui.prompt.editor import PromptEditor

    choice = RecipientList(targets.result(), [first, pane, recall.result()["last_target"]])
    draft = Draft(call.paths.state)
    prompt = PromptEditor(call, client, choice, draft, recall.result()["texts"])
    typed = (queued.result() + _waiting_keys()).decode(errors="replace")
    prompt.run(early_keys.as_meant(typed, after_draft=bool(draft.text)))


def _queued_keys(call: Call) -> bytes:
    name = early_keys.VARIABLE
    commands = [f"show-environment -gh {name}", f"set-environment -gu {name}"]
    return early_keys.collected(Tmux(call.paths.tmux_socket).ask(commands)[0])


def _waiting_keys() -> bytes:
    typed = b""
    while select.select([0], [], [], _QUIET_SECONDS if typed else 0)[0]:
        if not (more := os.read(0, 1 << 16)):
            break
        typed += more
    return typed
