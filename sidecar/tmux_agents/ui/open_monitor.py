"""The `monitor` command. It is outside the monitor's package, which never gets the `Call`."""

from __future__ import annotations

import sys
from functools import partial

from tmux_agents.client.observer import Observer
from tmux_agents.core.errors import Failure
from tmux_agents.ui.call import Call
from tmux_agents.ui.monitor.feed import FeedUpdate, Focus, fetch
from tmux_agents.ui.monitor.history import PAGE
from tmux_agents.ui.usage.agent_cost import describe_cost


def monitor(call: Call) -> int:
    if call.as_json:
        return call.show(call.sidecar.ask("overview"))
    return open_monitor(call, None)


def open_monitor(call: Call, popup_client: str | None) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        raise Failure("usage", "the monitor needs a terminal; in a script, use `monitor --json`")
    observer = Observer(call.paths, popup_client)
    first = fetch(observer, Focus(), PAGE, FeedUpdate([]))

    from tmux_agents.ui.monitor.app import Monitor

    Monitor(
        observer, first, partial(describe_cost, call.paths), in_popup=popup_client is not None
    ).run()
    return 0
