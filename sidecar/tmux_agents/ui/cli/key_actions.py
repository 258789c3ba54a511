"""Runs the actions of the key bindings. Their stdout goes nowhere, so they answer in tmux."""

from __future__ import annotations

from tmux_agents.core.errors import Failure
from tmux_agents.ui.call import Call


def on_key(call: Call, action: str, client: str, pane: str, words: list[str]) -> int:
    if action == "board-form":
        # The board runs this in its own terminal, and shows any failure itself.
        from tmux_agents.ui.board.spawn_form import run_form

        return run_form(call, client, pane, float(words[0]) if words else 0)
    try:
        if action == "send":
            from tmux_agents.ui.prompt.popup import run_prompt

            run_prompt(call, client, pane, words[0] if words else None)
        elif action == "monitor":
            from tmux_agents.ui.open_monitor import open_monitor

            open_monitor(call, client)
        elif action == "board":
            from tmux_agents.ui.open_board import open_board

            open_board(call, client, pane, *words[:2])
        elif action == "spawn":
            from tmux_agents.host.tmux import Tmux

            request = {"client": client, "pane": pane, "page": int(words[0]) if words else 0}
            menu = call.sidecar.ask("menu", request, timeout=60)["command"]
            Tmux(call.paths.tmux_socket).show_menu(menu)
        elif action != "next":
            from tmux_agents.ui.menu.entry_actions import choose
            from tmux_agents.ui.menu.keypress import Keypress

            choose(Keypress(call, client, pane), action, words)
        elif not call.sidecar.ask("next", {"client": client})["pane"]:
            from tmux_agents.ui.tables import NOBODY_NEEDS_YOU

            answer_key(call, client, NOBODY_NEEDS_YOU, seconds=1)
    except Failure as failure:
        answer_key(call, client, f"tmux-agents: {failure}", seconds=8)
    return 0


def answer_key(call: Call, client: str, text: str, seconds: float) -> None:
    from tmux_agents.host.display_message import display_message
    from tmux_agents.host.tmux import Tmux

    display_message(Tmux(call.paths.tmux_socket), text, client, seconds)
