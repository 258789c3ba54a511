"""For tests that call the guarded keyboard themselves, with no sidecar."""

import time

from tmux_agents.host.keyboard import Guard
from tmux_agents.host.tmux_snapshot import take_snapshot


def guard_of(tmux, pane):
    seen = take_snapshot(tmux, [pane], layout=True)
    return Guard(seen.panes[pane], seen.captures[pane], 0, int(time.time()))
