"""The `board` command, and the board's popup."""

from __future__ import annotations

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

from tmux_agents.client.observer import Observer
from tmux_agents.core.agent_info import agent_info_of
from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.tracking.checkout_status import parse_statuses, status_of
from tmux_agents.ui.call import Call, own_pane
from tmux_agents.ui.monitor.feed import FeedUpdate, Focus, fetch
from tmux_agents.ui.monitor.history import PAGE


def board(call: Call) -> int:
    if call.as_json:
        return call.show(_as_json(call))
    return open_board(call, None, own_pane(call))


def open_board(
    call: Call,
    popup_client: str | None,
    pane: str | None,
    first: str | None = None,
    key: str | None = None,
) -> int:
    """Run the board in this terminal. `pane` is where it runs, or where its key was pressed.

    `first` is the id of the agent to start on, in place of the one that most needs the user,
    and `key` is that of an action to begin on it.
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Failure("usage", "the board needs a terminal; in a script, use `board --json`")
    observer = Observer(call.paths, popup_client)
    # The imports take longest, so the sidecar answers meanwhile.
    with ThreadPoolExecutor(1) as pool:
        fetched = pool.submit(fetch, observer, Focus(), PAGE, FeedUpdate([]))
        from tmux_agents.ui.board.app import BoardApp
        from tmux_agents.ui.board.board import Place

    BoardApp(Place(call, popup_client, pane), observer, fetched.result(), first, key).run()
    return 0


def _as_json(call: Call) -> dict[str, Any]:
    checkouts = parse_statuses(call.sidecar.ask("checkouts", timeout=None)["checkouts"])
    overview = call.sidecar.ask("overview", {"dialogs": True})
    for fields in overview["agents"]:
        agent = agent_info_of(fields)
        status = status_of(agent, checkouts)
        fields["changes"] = status.changes and asdict(status.changes)
        fields["overlaps"] = list(map(asdict, status.overlaps))
        fields["shared_with"] = status.others_than(agent)
    return overview
