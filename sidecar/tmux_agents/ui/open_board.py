"""The `board` command, and the board's popup."""

from __future__ import annotations

import sys

from tmux_agents.core.errors import Failure
from tmux_agents.ui.call import Call, own_pane


def board(call: Call) -> int:
    if call.as_json:
        return call.show(call.sidecar.ask("overview", {"dialogs": True}))
    return open_board(call, None, own_pane(call))


def open_board(call: Call, popup_client: str | None, pane: str | None) -> int:
    """Run the board in this terminal. `pane` is where it runs, or where its key was pressed."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Failure("usage", "the board needs a terminal; in a script, use `board --json`")
    from tmux_agents.ui.board.app import BoardApp

    BoardApp(call, popup_client, pane).run()
    return 0
