"""Starts the prompt on this terminal, without losing what is typed meanwhile."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from tmux_agents.features.plugin import early_keys
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.call import Call
from tmux_agents.ui.prompt.terminal_state import reading_keys, waiting_keys


def run_prompt(call: Call, client: str | None, pane: str | None, first: str | None) -> None:
    """Run the prompt until it is closed. `first` is the id of the agent to select at the start.

    `client` and `pane` say where in tmux the user opened it, if they did.
    """
    with reading_keys():
        from tmux_agents.ui.prompt.selection import read_selection
        from tmux_agents.ui.recipients import RecipientList, list_targets

        tmux = Tmux(call.paths.tmux_socket)
        # The imports take longest, so tmux and the sidecar answer meanwhile.
        with ThreadPoolExecutor(1) as pool:
            queued = pool.submit(_queued_keys, tmux) if client else None
            selected = pool.submit(read_selection, tmux, pane) if pane else None
            targets = pool.submit(list_targets, call)
            recall = pool.submit(call.sidecar.ask, "recall")
            from tmux_agents.ui.prompt.draft import Draft
            from tmux_agents.ui.prompt.editor import PromptEditor

        choice = RecipientList(targets.result(), [first, pane, recall.result()["last_target"]])
        draft = Draft(call.paths.state)
        prompt = PromptEditor(call, client or "", pane, choice, draft, recall.result()["texts"])
        has_selection = selected is not None and prompt.start_with(selected.result)
        typed = ((queued.result() if queued else b"") + waiting_keys()).decode(errors="replace")
        prompt.run(
            early_keys.as_meant(typed, after_draft=bool(draft.text), with_selection=has_selection)
        )


def _queued_keys(tmux: Tmux) -> bytes:
    name = early_keys.VARIABLE
    commands = [f"show-environment -gh {name}", f"set-environment -gu {name}"]
    return early_keys.collected(tmux.ask(commands)[0])
